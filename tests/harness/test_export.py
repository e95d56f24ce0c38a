"""Documents out with `data export`, and predictions back in any format."""

import json
from pathlib import Path

import pytest
from helpers import SAMPLE, results_of, write

import harness


def _without_texts(path):
    lines = (json.loads(line) | {"text": None} for line in Path(path).read_text("utf-8").splitlines())
    write(path, "\n".join(map(json.dumps, lines)))


def test_a_blind_split_keeps_only_what_the_scenario_supplies(cli):
    def annotations(*more):
        lines = cli("data", "export", "sample-brat", *more).out.splitlines()
        return [any(json.loads(line)[key] for line in lines) for key in ("entities", "relations")]

    assert annotations() == [True, True]
    assert annotations("--blind") == [False, False]
    assert annotations("--blind", "--scenario", 3) == [True, False]


def test_the_training_documents_leave_the_split_out(caplog):
    dev, training = (harness.export("sample", "out.jsonl", training=flag) for flag in (False, True))
    assert (len(dev), len(training), {d.id for d in dev} & {d.id for d in training}) == (8, 24, set())
    assert len(harness.export("sample", "out.jsonl", split="train")) == 32
    assert "include the dev documents" in caplog.text


@pytest.mark.parametrize(
    ("on_dev", "split", "count"), [("true", "test", 32), ("true", "dev", 24), ("false", "test", 24)]
)
def test_the_training_documents_include_dev_where_the_task_trains_on_it(on_dev, split, count):
    for name, choices in {"train": {"training": True}, "dev": {}, "test": {"split": "test"}}.items():
        harness.export("sample", f"{name}.jsonl", **choices)
    splits = "".join(f"{name} = '{name}.jsonl'\n" for name in ("train", "dev", "test"))
    write("lab.toml", f"{splits}train_on_dev = {on_dev}")
    assert len(harness.export("lab.toml", "out.jsonl", split=split, training=True)) == count


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--out corpus.pubtator", "read as input"),
        ("--split holdout --training", "no one training set"),
        ("--split tset", "Did you mean 'test'"),
        ("--scenario 2", "Drop --scenario"),
    ],
)
def test_bad_usage(cli, arguments, message):
    write("corpus.pubtator", (SAMPLE / "train.pubtator").read_bytes())
    ran = cli("data", "export", write("lab.toml", 'train = "corpus.pubtator"'), *arguments.split())
    assert (ran.status, message in ran.err) == (2, True)


@pytest.mark.parametrize("split", ["dev", "holdout", "test"])
@pytest.mark.parametrize("name", ["run.jsonl", "run.txt", "run", "run.zip", "bare.jsonl"])
def test_any_format_is_scored_and_votes(cli, split, name):
    harness.export("sample", name, split=split)
    if name == "bare.jsonl":
        _without_texts(name)
    (scored,) = results_of(cli("score", "sample", name, "--json"))
    vote = harness.run("sample", f"dictionary+{name}", split=split, settings={"weights": "1:9"})
    assert (scored["split"], scored["f1"], vote.results[0]["f1"]) == (split, 1, 1)


@pytest.mark.parametrize("name", ["run.jsonl", "run.txt", "run"])
def test_a_task_in_brat_takes_other_formats_too(name):
    harness.export("sample-brat", name, split="test")
    (result,) = harness.score("sample-brat", name, scenario=2).results
    assert (result["split"], result["f1"]) == ("test", 1)


def test_a_submission_votes_with_each_scenarios_own_answer():
    harness.submit("sample-brat", "dictionary", "run.zip")
    report = harness.compare("sample-brat", ["dictionary", "run.zip+run.zip"], split="test")
    system, files = (
        [r["counts"] for r in report.results if r["name"] == n] for n in ("dictionary", "run.zip+run.zip")
    )
    assert len(system) > 2 and files == system


def test_a_lone_file_answers_the_scenarios_that_have_its_documents():
    scenarios = "scenario = [{}, {given = 'entities'}, {dev = 'other.jsonl'}]"
    write("lab.toml", f"train = 'train.jsonl'\ndev = 'dev.jsonl'\n{scenarios}")
    for name, choices in {"train": {"training": True}, "dev": {}, "other": {"split": "test"}}.items():
        harness.export("sample", f"{name}.jsonl", **choices)
    report = harness.run("lab.toml", "dev.jsonl")
    assert {result["scenario"]: result["f1"] for result in report.results} == {1: 1, 2: 1}


def test_predictions_of_another_split_or_without_a_model_are_refused(cli):
    harness.export("sample", "run.jsonl", split="test")
    _without_texts("run.jsonl")
    assert "answers no document of the dev split" in cli("run", "sample", "dictionary+run.jsonl").err
    assert "has no model" in cli("train", "sample", "dictionary+run.jsonl", "--out", "model").err
