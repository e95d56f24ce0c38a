"""A record replaces only an earlier one of the same thing, and a row averages only seeds of one thing."""

import json
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import ROOT, SAMPLE, plugin, write

import harness
from harness.store import shelf
from harness.store.record_format import dumps, loads
from scorer import InputError

GOLD = (SAMPLE / "test.pubtator").read_text("utf-8")
WORSE = "\n".join(line for line in GOLD.split("\n") if "mg/dl\t" not in line)


def rows(task="sample"):
    return {row.name: (round(row.f1, 2), len(row.runs)) for row in harness.leaderboard(task).tables[0].rows}


@pytest.mark.parametrize("theirs", [WORSE, GOLD])
def test_another_teams_file_of_the_same_name_replaces_nothing(cli, theirs):
    harness.score("sample", write("alice/run1.txt", GOLD), record=True)
    ran = cli("score", "sample", write("bob/run1.txt", theirs), "--record")
    assert (ran.status, "alice/run1.txt" in ran.err, "--name" in ran.err) == (2, True, True)
    harness.score("sample", "bob/run1.txt", record=True, name="bob")
    assert (rows()["run1"], "bob" in rows()) == ((1, 1), True)


def test_the_same_file_or_the_same_chosen_name_replaces_its_record():
    harness.score("sample", write("alice/run1.txt", GOLD), record=True)
    harness.score("sample", write("alice/run1.txt", WORSE).absolute(), record=True)
    assert rows()["run1"][0] < 1
    harness.score("sample", write("alice/final.txt", GOLD), record=True, name="run1")
    assert rows() == {"run1": (1, 1)}


def test_a_runs_scenarios_join_however_they_are_reached():
    harness.submit("sample-brat", "dictionary", "team")
    for part in ("scenario1-main/scenario.ann", "scenario2-taskA", ""):
        harness.score("sample-brat", f"team/test/run1/{part}", record=True)
    assert [len(record.results) for record in shelf.load_all()] == [3]


def test_another_task_file_of_the_same_name_replaces_nothing(cli):
    for folder, corpus in (("es", "train"), ("eu", "test")):
        write(f"{folder}/task.toml", f"train = '{SAMPLE / corpus}.pubtator'")
    harness.run("es/task.toml", "dictionary", record=True)
    before = shelf.load_all()
    for command in ("run eu/task.toml dictionary --record", "leaderboard eu/task.toml", "check eu/task.toml"):
        ran = cli(*command.split())
        assert (ran.status, "es/task.toml" in ran.err, "name =" in ran.err) == (2, True, True)
    shutil.move("es", "moved")
    assert cli("run", "eu/task.toml", "dictionary", "--record").status == 2
    assert shelf.load_all() == before
    assert cli("run", "moved/task.toml", "dictionary", "--record").status == 0


@pytest.mark.parametrize("fix", ["code", "helper"])
def test_seeds_of_other_code_are_another_row(fix):
    write("example.py", (ROOT / "examples/previous_word.py").read_text())
    fit = "import rules, example; self.on = rules.ON; self.own = example.PreviousWord(); self.own.fit(documents)"
    write("rules.py", "ON = False")
    mine = plugin("self.own.predict(documents) if self.on else documents", fit=fit)
    harness.run("sample", mine, seeds=3, record=True)
    assert rows() == {"mine.py:Mine": (0, 3)}
    write("rules.py", "ON = True") if fix == "helper" else plugin("self.own.predict(documents)", fit=fit)
    harness.run("sample", mine, record=True)
    assert rows() == {"mine.py:Mine": (0.65, 1), "mine.py:Mine (earlier version, seed 1, 2)": (0, 2)}


def test_seeds_on_other_training_data_are_another_row():
    shutil.copy(SAMPLE / "train.pubtator", "train.txt")
    write("t.toml", f"train = 'train.txt'\ndev = '{SAMPLE / 'test.pubtator'}'")
    harness.run("t.toml", "dictionary", record=True)
    write("train.txt", Path("train.txt").read_bytes().partition(b"\n\n")[2])
    harness.run("t.toml", "dictionary", seed=1, record=True)
    assert [seeds for _, seeds in rows("t.toml").values()] == [1, 1]


def test_a_file_is_no_seed_of_the_system_that_it_is_named_after():
    harness.run("sample", "dictionary", split="test", record=True)
    harness.score("sample", write("dictionary.txt", GOLD), record=True)
    assert {name: seeds for name, (_, seeds) in rows().items()} == {"dictionary": 1, "dictionary (file)": 1}


def test_a_leaderboard_never_pairs_its_counts_with_the_predictions_of_a_later_record():
    harness.score("sample", write("run1.txt", GOLD), record=True)
    earlier = harness.leaderboard("sample").tables[0].rows[0].record
    (kept,) = shelf.load_all("sample")
    harness.score("sample", write("run1.txt", WORSE), record=True)
    with pytest.raises(InputError, match="has changed since it was read"):
        len(earlier.results[0].predictions)
    assert sum(len(d.relations) for d in kept.results[0].predictions) == GOLD.count("\tREL\t")


def test_a_leaderboard_finds_its_predictions_from_another_folder(monkeypatch):
    harness.score("sample", write("elsewhere/run1.txt", GOLD), record=True)
    record = harness.leaderboard("sample").tables[0].rows[0].record
    monkeypatch.chdir("elsewhere")
    assert sum(len(d.relations) for d in record.results[0].predictions) == GOLD.count("\tREL\t")


@pytest.mark.parametrize("value", [float("inf"), "caf\udce9", 10**30], ids=["infinite", "no-unicode", "huge"])
def test_a_record_opens_whatever_its_options_hold(value):
    record = harness.run("sample", "dictionary").tables[0].rows[0].record
    opened = loads(dumps(replace(record, options={"most": value})), "record.json")
    assert (opened.options, opened.results[0].counts) == ({"most": value}, record.results[0].counts)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (r'"counts":\[\d+,', '"counts":['),
        (r'"counts":\[\d+', '"counts":["many"'),
        (r"\]\n}\n", ""),
        ("(?s).*", "[]"),
        ('"name": "dictionary"', '"name": null'),
        ('"seed": 0', '"seed": "first"'),
        ('"subtasks": "[AB]*"', '"subtasks": null'),
        (r'(?m)^\{"id":.*,\n', r"\g<0>\g<0>"),
    ],
    ids=[
        "a-count-less",
        "no-number",
        "cut-short",
        "no-object",
        "no-name",
        "seed",
        "subtasks",
        "twice",
    ],
)
def test_a_damaged_record_is_named(old, new):
    harness.run("sample", "dictionary", record=True)
    (path,) = shelf.paths_of("sample")
    path.write_text(re.sub(old, new, path.read_text(), count=1))
    with pytest.raises(InputError, match=r"dictionary\.seed0\.json: this is not a whole run record"):
        harness.leaderboard("sample")


def _records_that_git_adds():
    subprocess.run(["git", "add", "--all", "leaderboards"], check=True)
    listed = subprocess.run(["git", "ls-files", "leaderboards"], check=True, capture_output=True, text=True)
    return {Path(name).parent.name for name in listed.stdout.split() if name.endswith(".json")}


@pytest.mark.parametrize(
    ("gold", "is_committed"),
    [("gold.txt", True), ("ignored/gold.txt", False), ("inner/gold.txt", False), ("../gold.txt", False)],
)
def test_git_takes_the_records_of_a_hidden_test_set_only_with_its_gold(
    gold, is_committed, monkeypatch, caplog
):
    for repository in ("work", "work/inner"):
        subprocess.run(["git", "init", "--quiet", repository], check=True)
    monkeypatch.chdir("work")
    write(".gitignore", "ignored/")
    write(gold, GOLD)
    write("lab.toml", f'train = "{(SAMPLE / "train.pubtator").as_posix()}"\ntest = "{gold}"')
    harness.run("lab.toml", "dictionary", record=True)
    harness.score("lab.toml", write("run1.txt", WORSE), split="test", record=True)
    assert _records_that_git_adds() == ({"dev", "test"} if is_committed else {"dev"})
    assert ("Git will ignore" in caplog.text) != is_committed
    assert "run1" in Path("leaderboards/lab.md").read_text("utf-8")

    Path("leaderboards/lab/test/.gitignore").unlink(missing_ok=True)
    harness.run("lab.toml", "dictionary", split="test", record=True)
    assert _records_that_git_adds() == {"dev", "test"}


def test_git_takes_the_records_of_a_public_test_set():
    subprocess.run(["git", "init", "--quiet"], check=True)
    harness.run("sample", "dictionary", split="test", record=True)
    assert _records_that_git_adds() == {"test"}


@pytest.mark.parametrize("task", ["sample", "sample-brat"])
def test_a_record_gives_the_same_scores_after_a_formatter_has_sorted_its_keys(task):
    harness.compare(task, "crf", seeds=2, record=True)
    before = harness.leaderboard(task).results
    path = shelf.paths_of(task)[0]
    path.write_text(json.dumps(json.loads(path.read_text()), sort_keys=True, indent=2))
    assert harness.leaderboard(task).results == before
    assert harness.check(task)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (r'(?m)^\{"id":.*,\n', ""),
        (r'"source":\d+', '"source":99'),
        (r'"spans":\[\[\d+,\d+\]\]', '"spans":[]'),
    ],
    ids=["a-document-less", "no-such-entity", "no-span"],
)
@pytest.mark.parametrize(
    "command", ["leaderboard sample --out page.html", "check sample", "diff sample crf {}"]
)
def test_a_record_with_damaged_predictions_is_named(old, new, command, cli):
    harness.compare("sample", "crf", "dictionary", record=True)
    path = shelf.paths_of("sample")[1]
    path.write_text(re.sub(old, new, path.read_text(), count=1))
    ran = cli(*command.format(path).split())
    assert "dictionary.seed0.json: this is not a whole run record" in ran.err
    assert ran.status == 2 or "has no error browser" in ran.err


def test_a_record_without_results_opens_but_passes_no_check():
    harness.run("sample", "dictionary", record=True)
    (path,) = shelf.paths_of("sample")
    path.write_text(dumps(replace(shelf.load(path), results=[])))
    assert shelf.load(path).results == []
    assert "holds no result" in harness.check().errors[0]
