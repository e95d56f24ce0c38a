"""The `llm` system, against servers on loopback."""

import json
import re
import shlex
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest
from chat_server import Raw, completion, knowing, serving
from concept_task import concept_task
from helpers import ROOT, pairs_in, results_of, write

import harness
from harness.store import shelf
from harness.tasks.corpus import Corpus
from scorer import Document

pytest.importorskip("openai", reason="needs the llm extra")
SENTENCES = 28  # distinct ones in the sample's dev split
KEY = "sk-kept-from-view"


def gold_of(task, split="dev"):
    corpus = Corpus(task)
    return knowing([d for scenario in corpus.scenarios(split) for d in corpus.documents(split, scenario)])


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda answer: stack.enter_context(serving(answer))


@pytest.fixture
def server(serve):
    return serve(gold_of("sample"))


def options(server, **more):
    settings = {"base_url": server.url, "model": "m"} | more
    return [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


@pytest.fixture
def run(cli):
    return lambda server, *flags, task="sample", **more: cli(
        "run", task, "llm", "--json", *flags, *options(server, **more)
    )


def test_the_example_in_the_docs_reaches_a_leaderboard_with_its_tokens(cli, server):
    example = re.search(r"^relboard (compare .*)", (ROOT / "docs/llm.md").read_text("utf-8"), re.M)[1]
    ran = cli(*shlex.split(example.replace("http://localhost:8080/v1", server.url)))
    assert ran.status == 0, ran.err
    (record,) = [record for record in shelf.load_all() if record.system == "llm"]
    assert record.results[0].scores.f1 == 1
    assert record.reported == {"requests": SENTENCES, "prompt tokens": 280, "answer tokens": 84}
    assert "prompt tokens: 280" in Path("leaderboards/sample.md").read_text("utf-8")


def test_the_request_holds_the_labels_the_shots_and_a_schema(run, server):
    results_of(run(server, shots=2))
    request = server.requests[0]
    assert [turn["role"] for turn in request["messages"]] == ["system", *["user", "assistant"] * 2, "user"]
    assert "EVENT, RML" in request["messages"][0]["content"]
    assert request["response_format"]["json_schema"]["schema"]["required"] == ["entities", "relations"]
    results_of(run(server, json_schema=False, temperature=None, max_tokens=None))
    assert set(server.requests[-1]) == {"model", "messages", "seed"}


def test_edited_guidelines_are_asked_about_again(run, server):
    for text in ("Mark β-hCG.\r\nNo more.", "Mark nothing."):
        results_of(run(server, guidelines=write("guide.txt", text.encode("utf-16"))))
        assert server.requests[-1]["messages"][0]["content"].endswith(text.replace("\r", ""))
    assert "guide.txt: this file is empty" in run(server, guidelines=write("guide.txt", " \n")).err


def test_typed_relations_and_given_entities(run, serve):
    results = results_of(run(serve(gold_of("sample-brat", "test")), "--split", "test", task="sample-brat"))
    assert {result["scenario"]: result["f1"] for result in results} == {1: 1, 2: 1, 3: 1}


@pytest.mark.parametrize("scenario", ['[[scenario]]\nsubtasks = "B"\ngiven = "entities"', ""])
def test_relations_between_concepts(run, serve, scenario):
    task = concept_task(scenario)
    server = serve(gold_of(task))
    assert [result["f1"] for result in results_of(run(server, task=task))] == [1]
    assert len(server.requests) == 1


@pytest.mark.parametrize("task", ["testlink-es", "testlink-eu", "ehealthkd-2020"])
def test_the_ceiling_of_the_placing(run, serve, real_data, task):
    results = results_of(run(serve(gold_of(task)), task=task, shots=1))
    assert min(result["f1"] for result in results) >= 0.97


def test_requests_run_side_by_side(run, serve):
    gold, together = gold_of("sample"), threading.Barrier(4, timeout=20)

    def answer(text, number):
        if number <= 4:
            together.wait()
        return gold(text)

    assert results_of(run(serve(answer), retries=0))[0]["f1"] == 1


def test_a_429_is_retried(run, serve):
    gold, busy = gold_of("sample"), Raw(429, "slow down", (("retry-after-ms", "1"),))
    server = serve(lambda text, number: busy if number in (2, 3, 9) else gold(text))
    assert results_of(run(server))[0]["f1"] == 1
    assert len(server.requests) == SENTENCES + 3


def test_a_lasting_429_gives_no_score_and_the_next_run_asks_only_for_the_rest(run, serve):
    gold, busy = gold_of("sample"), Raw(429, "slow down", (("retry-after-ms", "1"),))
    server = serve(lambda text, number: busy if 14 < number <= 17 else gold(text))
    ran = run(server, "--record", concurrency=1, retries=2)
    assert ran.status and not shelf.load_all()
    assert "HTTP 429" in ran.err and f"14 of {SENTENCES} replies are kept" in ran.err
    (result,) = results_of(run(server))
    assert (result["f1"], result["reported"]["prompt tokens"], len(server.requests)) == (
        1,
        280,
        SENTENCES + 3,
    )


def test_a_failed_fresh_run_resumes_with_none_of_the_old_replies(run, serve):
    gold, nothing = gold_of("sample"), '{"entities": [], "relations": []}'
    server = serve(lambda *_: nothing)
    assert results_of(run(server))[0]["f1"] == 0
    server.answer = lambda text, number: Raw(500) if number == SENTENCES + 15 else gold(text)
    assert "without --fresh" in run(server, "--fresh", concurrency=1, retries=0).err
    assert (results_of(run(server, concurrency=1, retries=0))[0]["f1"], len(server.requests)) == (
        1,
        2 * SENTENCES + 1,
    )


def test_an_answer_in_parts_after_a_brace_and_without_counts_is_read(run, serve):
    gold = gold_of("sample")

    def answer(text, _):
        parts = [{"type": "thinking"}, {"text": "In the form {entities}: "}, {"text": gold(text)}]
        usage = {"prompt_tokens": 1, "completion_tokens": None}
        return Raw(200, json.dumps({"choices": [{"message": {"content": parts}}], "usage": usage}))

    assert results_of(run(serve(answer)))[0]["f1"] == 1


def test_a_key_that_the_server_repeats_with_escapes_is_not_printed(run, serve, monkeypatch):
    monkeypatch.setenv("RELBOARD_LLM_API_KEY", "sk-abc/DEF+123456")
    assert "'[the key] is wrong'" in run(serve(lambda *_: Raw(401, r"sk-abc\/DEF+123456 is wrong"))).err


def test_a_time_out_is_retried_and_else_fails_the_run(run, serve):
    gold, released = gold_of("sample"), threading.Event()

    def answer(text, number):
        if number <= 2:
            released.wait(20)
        return gold(text)

    server = serve(answer)
    ran = run(server, timeout=0.3, retries=0, concurrency=1)
    assert ran.status and "gave no answer in 0.3 s" in ran.err
    assert results_of(run(server, timeout=1))[0]["f1"] == 1
    released.set()


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (completion("I found no results."), "answers that were not the JSON asked for"),
        (completion(None, "content_filter"), "answers that were not the JSON asked for"),
        (completion('{"entities": [{"id": 1, "lab', "length"), "answers that were cut off"),
    ],
)
def test_an_unreadable_answer_is_counted_and_shown_even_from_the_cache(cli, run, serve, reply, fault):
    gold = gold_of("sample")
    server = serve(lambda text, _: reply if "Hemoglobina" in text or "mg/dl" in text else gold(text))
    (result,) = results_of(run(server))
    assert 0 < result["recall"] < 1
    shown = " ".join(cli("run", "sample", "llm", *options(server)).out.split())
    assert f"{fault}: {result['reported'][fault]}" in shown


def test_a_killed_run_resumes(run, serve):
    gold, stuck, released = gold_of("sample"), threading.Event(), threading.Event()

    def answer(text, number):
        if number == 11:
            stuck.set()
            released.wait(60)
        return gold(text)

    server = serve(answer)
    command = [sys.executable, "-m", "harness", "run", "sample", "llm", *options(server, concurrency=1)]
    with subprocess.Popen(command) as process:
        was_stuck = stuck.wait(60)
        process.kill()
    released.set()
    assert was_stuck and results_of(run(server))[0]["f1"] == 1
    assert len(server.requests) == SENTENCES + 1


def test_what_is_asked_again(run, server):
    def asked(*flags, **more):
        before = len(server.requests)
        results_of(run(server, *flags, **more))
        return len(server.requests) - before

    assert (asked(), asked("--seed", 1), asked(model="other"), asked("--fresh")) == (28, 0, 28, 28)
    assert asked("--seeds", 2, temperature=1) == 2 * SENTENCES
    for reply in Path("runs/replies").iterdir():
        reply.write_text("{")
    assert asked(retries=1) == SENTENCES


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Raw(404, "no such model"), "usually ends in /v1"),
        (Raw(400, "response_format is unknown"), "json_schema=false"),
        (Raw(200, "<html>Log in</html>"), "no chat completion"),
        (Raw(200, '{"choices": [], "error": "overloaded"}'), "overloaded"),
        (Raw(500), "HTTP 500"),
    ],
)
def test_a_failed_request_fails_the_run_and_stops_the_others(run, serve, reply, message):
    server = serve(lambda *_: reply)
    ran = run(server, retries=0)
    assert ran.status and message in ran.err
    assert len(server.requests) <= 4 and not Path("runs/replies").exists()


def test_openai_variables_and_plain_proxies_are_ignored(cli, run, serve, server, monkeypatch):
    other = serve(lambda *_: "")
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: ambient\nX-Team: ambient")
    monkeypatch.setenv("OPENAI_BASE_URL", other.url)
    monkeypatch.setenv("http_proxy", other.url.removesuffix("/v1"))
    monkeypatch.delenv("RELBOARD_LLM_API_KEY", raising=False)
    assert "no default server" in cli("run", "sample", "llm", "--set", "model=m").err
    results_of(run(server))
    assert not other.requests
    assert {name for sent in server.headers for name in sent} == {
        "Host",
        "Content-Type",
        "Content-Length",
        "User-Agent",
    }


def test_a_redirect_is_not_followed(run, serve, server):
    ran = run(serve(lambda *_: Raw(307, "", (("Location", f"{server.url}/chat/completions"),))))
    assert ran.status and "redirects to" in ran.err and not server.requests


def test_the_key_is_sent_but_never_stored_or_printed(run, serve, server, monkeypatch):
    monkeypatch.setenv("RELBOARD_LLM_API_KEY", f"{KEY}\n")
    ran = [run(server, "--record"), run(serve(lambda *_: Raw(401, f"{KEY} is wrong")))]
    results_of(run(serve(lambda *_: f"You sent {KEY}")))
    monkeypatch.setenv("RELBOARD_LLM_API_KEY", f"{KEY}\nmore")
    ran.append(run(server, "--fresh"))
    assert server.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert all("RELBOARD_LLM_API_KEY" in failed.err for failed in ran[1:])
    assert KEY not in str(ran)
    assert not [file for file in Path().rglob("*.*") if KEY in file.read_text("utf-8")]


def test_a_failure_inside_a_200_is_no_answer_and_is_not_kept(run, serve):
    ran = run(serve(lambda *_: completion("", finish_reason="error")))
    assert (ran.status, "failed while it answered" in ran.err) == (1, True)
    assert not list(Path("runs").glob("replies/*.json"))


@pytest.mark.parametrize("url", ["{}", "http://me:word@{}", "http://{}?key=word"])
def test_an_address_with_no_scheme_or_with_a_secret_is_refused(run, server, url):
    ran = run(server, base_url=url.format(server.url.removeprefix("http://")))
    assert ran.status == 2 and "base_url must look like" in ran.err and not server.requests


def test_a_record_cannot_choose_the_server_for_a_check(cli, run, server):
    results_of(run(server, "--record"))
    assert "not rerun" in cli("check", "--all").out and len(server.requests) == SENTENCES
    assert cli("check", "sample", "llm").status == 0 and len(server.requests) == 2 * SENTENCES


def test_a_kept_model_holds_its_guidelines_but_cannot_choose_the_server(cli, serve):
    entities = [{"id": 1, "label": "EVENT", "text": "Urea"}, {"id": 2, "label": "RML", "text": "38"}]
    answer = json.dumps({"entities": entities, "relations": [{"label": "REL", "source": 2, "target": 1}]})
    server, guide = serve(lambda *_: answer), write("guide.txt", "Mark results.")
    assert cli("train", "sample", "llm", "--out", "model", *options(server, guidelines=guide)).status == 0
    guide.unlink()
    assert "no default server" in cli("predict", "model", write("note.txt", "Urea 38.")).err
    annotate = harness.load_model("model", settings={"base_url": server.url})
    answers = annotate([Document("1", "Bien. Urea 38."), Document("2", " ")])
    assert list(map(pairs_in, answers)) == [[("38", "Urea")], []]
    assert answers[0].entities[0].spans == ((11, 13),)
    assert "Mark results." in server.requests[0]["messages"][0]["content"]
