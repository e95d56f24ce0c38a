"""A record replaces only an earlier one of the same thing, and a row averages only seeds of one thing."""

import shutil
from pathlib import Path

import pytest
from helpers import ROOT, SAMPLE, plugin, write

import harness
from harness.store import shelf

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
