"""`score` on a folder of what several teams sent."""

import json
from dataclasses import replace

import pytest
from helpers import ROOT, unzipped, write, zip_of

import harness
from harness.store import shelf
from harness.submissions.base import written_at
from harness.submissions.finding import layout_of
from harness.tasks.corpus import Corpus
from scorer.files import tree_of
from scorer.formats import catalogue

CLUTTER = {"__MACOSX/._run": b"\0\5", ".DS_Store": b"\0", "README.txt": "Our system", "paper.pdf": b"%PDF\0"}


def own_task(to, more=""):
    ending = {"brat": "", "jsonl": ".jsonl"}[to]
    for split in ("train", "test"):
        harness.export("sample-brat", split + ending, split=split, to=to)
    return write("lab.toml", f"train = 'train{ending}'\ntest = 'test{ending}'\n{more}")


TASKS = {
    "files": lambda: "sample",
    "scenarios": lambda: "sample-brat",
    "brat": lambda: own_task("brat"),
    "brat by scenario": lambda: own_task("brat", "scenario = [{}, {given = 'entities'}]"),
    "jsonl": lambda: own_task("jsonl"),
}


def answers(task, right, split="test"):
    """The files of a submission that has the gold of the first `right` documents."""
    corpus, files = Corpus(task), {}
    for own in corpus.scenarios(split):
        gold = corpus.documents(split, own)
        documents = gold[:right] + [document.without_gold(own.given) for document in gold[right:]]
        pieces = written_at(layout_of(corpus).stem(split, 1, own), corpus.output_format, documents)
        files |= {str(name): file.read() for name, file in tree_of(pieces).items()}
    return files


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def write_all(files):
    for name, content in files.items():
        write(name, content)


def zipped(files):
    return zip_of("scratch.zip", files).read_bytes()


def by_team(results):
    found = {}
    for result in results:
        found.setdefault(result["name"].removesuffix("/run1"), []).append(result["counts"])
    return found


@pytest.mark.parametrize("kind", TASKS)
def test_each_team_scores_as_it_would_alone(cli, kind):
    task = TASKS[kind]()
    sent = {team: answers(task, right) for team, right in {"a": 1, "b": 2, "c": 3, "d": 5, "é f": 99}.items()}
    garbled = dict.fromkeys(sent["a"], b"\x81\x00\x81")
    teams = {
        "a.zip": zipped(sent["a"] | CLUTTER),
        "b.ZIP": zipped(under("final/v2", sent["b"]) | CLUTTER),
        **under("c", sent["c"] | CLUTTER | {"code/main.py": "pass"}),
        "d/upload.zip": zipped({"inner.zip": zipped(sent["d"])}),
        **under("é f/results", sent["é f"]),
        "cut.zip": zipped(sent["a"])[:-30],
        "garbled.zip": zipped(garbled),
        "nothing.zip": zipped(CLUTTER),
        "escape.zip": zipped(under("..", sent["a"])),
        "late.rar": b"Rar!",
        **CLUTTER,
    }
    write_all(under("teams", teams))
    alone = {
        team: [result["counts"] for result in harness.score(task, zip_of("one.zip", files)).results]
        for team, files in sent.items()
    }
    assert len(set(map(str, alone.values()))) >= 4

    for path in ("teams", zip_of("all.zip", under("download", teams))):
        ran = cli("score", task, path, "--json")
        report = json.loads(ran.out)
        assert by_team(report["results"]) == alone
        failed = {failure["system"].partition("/")[0] for failure in report["failures"]}
        assert (ran.status, failed) == (2, {"cut", "garbled", "nothing", "escape"})
        assert "are not read: late.rar, paper.pdf." in ran.err


def test_runs_keep_their_teams_name_and_namesakes_stay_apart():
    task, files = own_task("brat"), answers("lab.toml", 2)
    write_all(under("teams/uno/run1", files) | under("teams/uno/run2", files) | under("teams/dos", files))
    zip_of("teams/dos.zip", files)
    names = {result["name"] for result in harness.score(task, "teams").results}
    assert names == {"uno/run1", "uno/run2", "dos", "dos.zip"}


def test_loose_files_stand_beside_zips():
    files = answers("sample", 3)
    write_all({"teams/uno.txt": files["run1.txt"], "teams/dos.zip": zipped(files), "teams/x.ann": ""})
    report = harness.score("sample", "teams")
    assert ({result["name"] for result in report.results}, report.failures) == ({"uno", "dos/run1"}, [])


def test_a_run_with_the_corpus_own_subfolders_is_one_run():
    documents = harness.export("sample-brat", "all.jsonl", split="test")
    wards = [replace(d, id=f"ward{n % 2}/{n // 2}") for n, d in enumerate(documents)]
    for folder in ("gold", "run"):
        write_all(under(folder, dict(catalogue.FORMATS["brat"].write(wards, ""))))
    report = harness.score(write("lab.toml", "train = 'gold'"), "run", split="train")
    assert {(result["name"], result["f1"]) for result in report.results} == {("run", 1)}


def test_answers_to_other_documents_are_listed_and_not_ranked():
    task, files = own_task("brat"), answers("lab.toml", 2)
    write_all(under("teams/uno", files) | under("teams/dos", {f"x{name}": v for name, v in files.items()}))
    report = harness.score(task, "teams")
    assert {result["name"] for result in report.results} == {"uno"}
    assert [(f.name, "no document is one of the input's" in f.cause) for f in report.failures] == [
        ("dos", True)
    ]


def test_a_faulty_upload_does_not_keep_the_others_from_being_recorded(cli):
    files = answers("sample", 3)
    faulty = {"run1.txt": files["run1.txt"].replace(b"REL", b"rel")}
    write_all({"teams/uno.zip": zipped(files), "teams/dos.zip": zipped(faulty)})
    ran = cli("score", "sample", "teams", "--record")
    assert ([record.name for record in shelf.load_all()], "dos/run1 failed" in ran.err) == (
        ["uno/run1"],
        True,
    )


def test_teams_may_answer_in_the_tasks_own_format_or_in_json_lines():
    example = ROOT / "examples/adverse_effects"
    write("teams/uno/dev.json", (example / "dev.json").read_bytes())
    zip_of("teams/dos.zip", answers(example / "task.toml", 99, "dev"))
    results = harness.score(example / "task.toml", "teams").results
    assert {result["name"]: result["f1"] for result in results} == {"uno/dev": 1, "dos/run1": 1}


def counts(task, path, **choices):
    return [result["counts"] for result in harness.score(task, path, **choices).results]


def annotations(files):
    return {name: content for name, content in files.items() if name.endswith(".ann")}


@pytest.mark.parametrize("kind", ["brat", "files"])
def test_of_a_folder_for_each_split_the_splits_own_is_scored(kind):
    task = TASKS[kind]()
    sent = {split: answers(task, 2, split) for split in ("dev", "test")}
    alone = {split: counts(task, zip_of("one.zip", own), split=split) for split, own in sent.items()}
    both = under("dev", sent["dev"]) | under("test", sent["test"])
    assert alone["dev"] != alone["test"]
    for path in (zip_of("both.zip", both), zip_of("wrapped.zip", under("mine", both))):
        assert counts(task, path) == counts(task, path, split="test") == alone["test"]
        assert counts(task, path, split="dev") == alone["dev"]
    write_all({"teams/uno.zip": zipped(both), "teams/v1.2/upload.zip": zipped(both)})
    assert by_team(harness.score(task, "teams").results) == {"uno": alone["test"], "v1.2": alone["test"]}
    assert unzipped(harness.validate(task, "both.zip", fix="fixed.zip").fixed) == both


def test_ids_may_have_folders_that_are_named_as_splits_are():
    other = own_task("brat")
    documents = harness.export("sample-brat", "all.jsonl", split="test")
    named = [replace(d, id=f"{('dev', 'test')[n % 2]}/{n // 2}") for n, d in enumerate(documents)]
    write_all(under("gold", dict(catalogue.FORMATS["brat"].write(named, ""))))
    own = harness.score(write("own.toml", "train = 'gold'"), "gold", split="train")
    assert {result["f1"] for result in own.results + harness.score(other, "gold", gold="gold").results} == {1}
    assert harness.validate(other, "gold", input="gold").problems == []


@pytest.mark.parametrize("kind", ["files", "brat", "jsonl"])
def test_a_lone_answer_to_other_documents_gets_no_score(cli, kind):
    task = TASKS[kind]()
    others = {"brat": {"x.txt": "Uno.", "x.ann": ""}, "jsonl": {"run1.jsonl": '{"id": "x", "entities": []}'}}
    upload = zip_of("mine.zip", others.get(kind) or answers(task, 2, "dev"))
    ran = cli("score", task, upload, "--split", "test")
    assert (ran.status, ran.out, "no document is one of the input's" in ran.err) == (2, "", True)


@pytest.mark.parametrize("kind", ["brat", "brat by scenario"])
@pytest.mark.parametrize("split", ["dev", "test"])
def test_brat_annotations_need_no_texts(kind, split):
    task = TASKS[kind]()
    files = answers(task, 2, split)
    bare = zip_of("bare.zip", annotations(files))
    assert counts(task, bare, split=split) == counts(task, zip_of("full.zip", files), split=split)
    assert unzipped(harness.validate(task, bare, split=split, fix="fixed.zip").fixed) == files


def test_annotations_alone_must_name_their_texts():
    for split, ids in {"train": "abcd", "dev": "ef", "test": "fg"}.items():
        for id in ids:
            write_all({f"{split}/{id}.txt": f"{split} {id}", f"{split}/{id}.ann": f"T1\tX 0 3\t{split[:3]}"})
    task = write("lab.toml", "train = 'train'\ndev = 'dev'\ntest = 'test'")
    write_all({"teams/uno/e.ann": "T1\tX 0 3\tdev", "teams/dos/f.ann": "", "teams/tres/x.ann": ""})
    report = harness.score(task, "teams")
    assert {(r["name"], r["split"], r["precision"]) for r in report.results} == {("uno", "dev", 1)}
    causes = {failure.name: failure.cause for failure in report.failures}
    assert "Give --split" in causes["dos"] and "no document of the input has this name" in causes["tres"]


def test_a_run_with_the_wrong_ending_is_told_the_right_one():
    write("teams/uno.zip", zipped({"pred.tsv": answers("sample", 2)["run1.txt"]}))
    (failure,) = harness.score("sample", "teams").failures
    assert "end in .txt, and not pred.tsv" in failure.cause


def test_a_zip_named_for_a_split_belongs_to_the_team_whose_folder_it_is_in():
    upload = write("uno/dev.zip", zipped(answers("sample", 2, "dev")))
    assert [result["name"] for result in harness.score("sample", upload).results] == ["uno/run1"]


def test_a_replaced_upload_loses_the_scenarios_that_it_no_longer_answers():
    def recorded(*scenarios, **choices):
        files = answers("sample-brat", 3)
        zip_of("uno.zip", {n: own for n, own in files.items() if any(f"scenario{s}" in n for s in scenarios)})
        harness.score("sample-brat", "uno.zip", record=True, **choices)
        (record,) = shelf.load_all("sample-brat")
        return [result.scenario for result in record.results]

    assert recorded(1, 2) == recorded(1, 2, scenario=1) == [1, 2]
    assert recorded(1) == [1]
    assert recorded(3) == [1, 3]  # as in a later phase
