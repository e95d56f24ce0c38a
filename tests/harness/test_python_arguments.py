"""Values as they come in a script or a notebook, through runs, records and kept models."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, plugin, write

import harness
from scorer import Document, InputError

EXAMPLE = (ROOT / "examples/previous_word.py").read_text()
NOTE = Document("1", "Urea 38 mg/dl.")


def switched(is_on, options="", more="", name="mine.py"):
    """The example system, which answers only while the expression `is_on` holds."""
    source = f"""{EXAMPLE}
import dataclasses, enum, math, pathlib, sqlite3

Mode = enum.Enum("Mode", "ALL NONE")

class Mine(PreviousWord):
    @dataclasses.dataclass(frozen=True)
    class Options(PreviousWord.Options):
        {options or "pass"}

    {more}

    def predict(self, documents):
        own = self.options
        return super().predict(documents) if {is_on} else documents

    def save(self, folder): (folder / "state").write_text(" ".join(self.units))
    def load(self, folder): self.units = (folder / "state").read_text().split()
"""
    return f"{write(name, source)}:Mine"


def f1_of(system, **choices):
    return harness.run("sample", system, **choices).results[0]["f1"]


def links_of(system, **choices):
    (answer,) = harness.load_model("model", system=system, **choices)(NOTE)
    return len(answer.relations)


def test_a_kept_model_has_the_values_that_it_trained_with():
    fields = (
        "mode: Mode = Mode.ALL; chosen: Mode = Mode.NONE; unit: str = None; most: float = math.inf; "
        "share: int | float = 0.5; skip: frozenset[str] = frozenset(); "
        "table: dict[int, bool] = dataclasses.field(default_factory=lambda: {1: True})"
    )
    wanted = "(Mode.ALL, Mode.ALL, None, math.inf, 0.5, {'a,b', 'c'}, {1: True})"
    system = switched(
        f"(own.mode, own.chosen, own.unit, own.most, own.share, own.skip, own.table) == {wanted}", fields
    )
    harness.train("sample", system, "model", settings={"chosen": "ALL", "skip": {"a,b", "c"}})
    assert links_of(system) == 1


def test_a_set_is_recorded_so_that_check_reruns_it():
    system = switched("own.skip == {'b', 'a'}", "skip: frozenset[str] = frozenset()")
    (result,) = harness.run("sample", system, settings={"skip": {"b", "a"}}, record=True).results
    assert result["name"] == "mine.py:Mine (skip=['a', 'b'])"
    (change,) = harness.check("sample", system).changes
    assert change.now == change.before > 0


def test_an_array_is_known_by_all_of_its_content_and_must_be_given_again(caplog):
    system = switched("own.words[1000] == 0", "words: object = None")
    on, off = np.zeros(2000), np.eye(1, 2000, 1000)[0]
    report = harness.compare("sample", system, sweep={"words": [on, off]}, record=True)
    assert sorted(result["f1"] > 0 for result in report.results) == [False, True]
    assert (
        "words was set to a ndarray, which could not be stored" in harness.check("sample", system).errors[0]
    )

    assert harness.check("sample", settings={"words": on})

    harness.train("sample", system, "model", settings={"words": on})
    with pytest.raises(InputError, match="Give it again"):
        links_of(system)
    assert links_of(system, settings={"words": on}) == 1
    assert "seems to differ" not in caplog.text
    assert links_of(system, settings={"words": off}) == 0
    assert "words seems to differ from the ndarray that it was trained with" in caplog.text


def test_seeds_share_a_row_though_the_first_makes_a_cache():
    fit = "memo = __import__('pathlib').Path('memo'); memo.read_text() if memo.exists() else memo.write_text('x')"
    system = plugin("documents", fit=fit)
    for _ in range(2):
        (table,) = harness.compare("sample", system, seeds=3).tables
        assert [len(row.runs) for row in table.rows] == [3]


def test_a_file_that_is_read_in_append_mode_is_followed():
    system = switched("(file := open('switch', 'a+')).seek(0) == 0 and file.read() == 'on'")
    write("switch", "on")
    assert f1_of(system) > 0
    write("switch", "off")
    assert f1_of(system) == 0


def test_a_database_that_is_kept_open_is_followed():
    system = switched("sqlite3.connect('a.db').execute('select * from t').fetchall()")
    with closing(sqlite3.connect("a.db", isolation_level=None)) as database:
        database.executescript("pragma journal_mode=wal; create table t (x)")
        assert f1_of(system) == 0
        database.execute("insert into t values (1)")
        assert f1_of(system) > 0


def test_a_link_to_the_system_is_followed():
    for is_on in (True, False):
        switched(is_on, name=f"v{is_on}.py")
        Path("current.py").unlink(missing_ok=True)
        Path("current.py").symlink_to(f"v{is_on}.py")
        assert (f1_of("current.py:Mine") > 0) == is_on


def test_train_on_may_be_a_list():
    system = plugin("documents", more="train_on = ['train', 'dev']")
    (table, *_) = harness.run("sample-brat", system, split="test").tables
    assert list(table.rows[0].record.train_on) == ["train", "dev"]


def test_a_seed_of_numpys_draws_the_same_share():
    reports = [harness.run("sample", "dictionary", train_share=0.5, seed=seed) for seed in (1, np.int64(1))]
    assert reports[0].results == reports[1].results


@pytest.mark.parametrize("values", ["0.2,0.6", (0.2, 0.6), np.array([0.2, 0.6]), iter([0.2, 0.6])])
def test_a_sweep_takes_any_series_of_values(values):
    names = {result["name"] for result in harness.run("sample", "crf", sweep={"threshold": values}).results}
    assert names == {"crf (threshold=0.2)", "crf (threshold=0.6)"}


def test_a_system_may_be_a_path():
    file = write("mine.toml", 'system = "dictionary"')
    assert harness.compare("sample", file, record=True).results == harness.leaderboard("sample", file).results
    assert harness.check("sample", file)


def test_a_table_of_the_users_own_is_not_taken_for_a_summary():
    write("results.csv", "System,F1\nTheirs,91.2\n")
    with pytest.raises(InputError, match="other content"):
        harness.compare("sample", "dictionary", summary=True, out="results.csv")
    for _ in range(2):
        harness.compare("sample", "dictionary", summary=True, out="ours.csv")
    assert Path("ours.csv").read_text("utf-8-sig").splitlines() == ["F1 by system,F1", "dictionary,48.0"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: harness.compare("sample", Document), "Save the class in a file"),
        (lambda: harness.compare("sample", "crf", seeds=[0, 1]), "how many to run"),
        (lambda: harness.compare("sample", "crf", sweep={"threshold": []}), "has no values"),
        (
            lambda: harness.run("sample", "crf", sweep={"c": [1, 2]}, settings={"crf.c": 3}),
            "--set crf.c leaves nothing",
        ),
        (lambda: harness.predict("model", pd.DataFrame({"text": ["a"]})), r"\.extract\(texts\)"),
        (lambda: harness.predict("model", Path().glob("none*"), "out.csv"), "no input is named"),
        (lambda: harness.score("sample", [NOTE]), "give its path"),
        (
            lambda: harness.run("sample", plugin("documents", more="class Options: a: int = 1")),
            "no dataclass",
        ),
        (
            lambda: harness.run("sample", switched(True, "a: int = dataclasses.field(kw_only=True)")),
            "no default",
        ),
    ],
)
def test_an_argument_that_will_not_do_is_explained(call, message):
    with pytest.raises(InputError, match=message):
        call()
