"""A metric in a user's file or package, and the two tables of `strict`."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import SAMPLE, commit_all, plugin, results_of, write

import harness
from harness.store import shelf
from scorer import InputError

HEAD = "from scorer.metrics import Metric, Outcome\n\nclass Score(Metric):\n"
COUNTS = """    def counts(self, gold, predicted):
        a, b = ({(d.text_of(k.source), d.text_of(k.target)) for k in d.links()} for d in (gold, predicted))
        return len(a & b), len(b - a), len(a - b)
"""
MATCH = """    def match(self, gold, predicted):
        a, b = ({(d.text_of(k.source), d.text_of(k.target)): k for k in d.links()} for d in (gold, predicted))
        for key in a | b:
            yield Outcome("fp" if key not in a else "tp" if key in b else "fn", a.get(key), b.get(key))
"""
SILENT = "documents"


def task_with(methods, keys="", folder="."):
    write(f"{folder}/official.py", HEAD + methods)
    return task_of(f'metric = "official.py:Score"\n{keys}', folder)


def task_of(keys, folder="."):
    splits = f"train = '{SAMPLE / 'train.pubtator'}'\ndev = '{SAMPLE / 'test.pubtator'}'\n"
    return write(f"{folder}/lab.toml", splits + keys)


@pytest.mark.parametrize("methods", [COUNTS, MATCH, COUNTS + MATCH], ids=["counts", "match", "both"])
def test_a_metric_gets_every_command(cli, methods):
    task, explains = task_with(methods), "def match" in methods
    best, worst = results_of(cli("compare", task, "dictionary", plugin(SILENT), "--record", "--json"))
    assert best["f1_low"] < best["f1"] < best["f1_high"]
    assert (list(best["counts"]), worst["p_against_best"] < 0.05) == (["tp", "fp", "fn"], True)
    assert harness.check().passed
    for command in (
        ["diff", task, "dictionary", "mine.py:Mine"],
        ["score", task, SAMPLE / "test.pubtator", "--errors"],
    ):
        out = cli(*command).out
        assert ("· by label" in out, "gives only counts" in out) == (explains, not explains)
    page = harness.leaderboard(task).render("html")
    assert ('<div class="browser"' in page, "gives only counts" in page) == (explains, not explains)


@pytest.mark.parametrize("methods", [COUNTS, MATCH], ids=["counts", "match"])
def test_a_record_renders_without_the_code(methods):
    f1 = harness.run(task_with(methods), "dictionary", record=True).results[0]["f1"]
    write("official.py", "open('imported', 'w')")
    report = harness.leaderboard()
    assert f"{100 * f1:.1f}" in report.render("html")
    assert ([r["f1"] for r in report.results if r["task"] == "lab"], Path("imported").exists()) == (
        [f1],
        False,
    )


def test_check_runs_no_metric_from_elsewhere_unless_named(monkeypatch):
    task = task_with(COUNTS, folder="theirs").resolve()
    Path("mine").mkdir()
    monkeypatch.chdir("mine")
    harness.run(task, "dictionary", record=True)
    assert "outside the working folder" in harness.check().errors[0]
    assert harness.check(task).passed


@pytest.mark.parametrize("change", ["code", "helper", "key"])
def test_a_changed_metric_is_another_table_and_fails_the_check(change):
    write("helper.py", "")
    methods = MATCH + "import helper\n"
    task = task_with(methods)
    harness.run(task, "dictionary", record=True)
    if change == "helper":
        write("helper.py", "LIMIT = 2")
    else:
        task_with(methods + "LIMIT = 2") if change == "code" else task_with(methods, 'average = "macro"')
    harness.score(task, SAMPLE / "test.pubtator", record=True)
    first, second = harness.leaderboard(task).tables
    assert (len(first.rows), len(second.rows), first.title != second.title) == (1, 1, True)
    assert "the metric has changed" in harness.check().errors[0]
    with pytest.raises(InputError, match="was scored by"):
        harness.diff(task, *shelf.paths_of("lab"))
    assert harness.check(record=True).passed
    assert len(harness.leaderboard(task).tables) == 1


def test_a_moved_project_keeps_its_metric(monkeypatch):
    task_with(COUNTS, folder="here")
    monkeypatch.chdir("here")
    harness.run("lab.toml", "dictionary", record=True)
    monkeypatch.chdir(shutil.copytree(".", "../there"))
    write("official.py", (HEAD + COUNTS).replace("\n", "\r\n"))
    assert harness.check().passed


def test_a_package_offers_a_metric(monkeypatch):
    write("site/lab_metrics.py", HEAD + COUNTS)
    write("site/lab-1.dist-info/METADATA", "Name: lab\nVersion: 1\n")
    write("site/lab-1.dist-info/entry_points.txt", "[relboard.metrics]\nwords = lab_metrics:Score\n")
    monkeypatch.syspath_prepend(Path("site").resolve())
    (result,) = harness.score(task_of('metric = "words"'), SAMPLE / "test.pubtator").results
    assert (result["f1"], result["metric"].startswith("words (code ")) == (1, True)


def _returning(method, value):
    return f"    def {method}(self, gold, predicted):\n        return {value}\n"


@pytest.mark.parametrize(
    ("methods", "keys", "message"),
    [
        (_returning("counts", "1 / 0"), "", "ZeroDivisionError: division by zero (official.py:5)"),
        *(
            (_returning("counts", bad), "", "Return (tp, fp, fn)")
            for bad in ("1, 2", "1, -1, 0", "0.5, 0, 0", "None")
        ),
        (_returning("count", "1, 0, 0"), "", "scores nothing"),
        (_returning("match", "[('yes', None, None)]"), "", "one of: tp, fp, fn"),
        (_returning("match", "[('tp', 1, 1)]"), "", "must be an Entity"),
        (_returning("counts", "0, 0, 0") + MATCH, "", "Make them agree"),
        (COUNTS + "    verdicts = ['tp']", "", "must give a Weight"),
        (COUNTS, 'average = "macro"', "gives only totals"),
        (MATCH, "symmetric = true", "heeds 'symmetric'"),
    ],
)
def test_a_faulty_metric_is_a_message(cli, methods, keys, message):
    ran = cli("score", task_with(methods, keys), SAMPLE / "test.pubtator")
    assert (ran.status, "official.py:Score" in ran.err, message in ran.err) == (2, True, True)


def test_a_metrics_prints_do_not_spoil_json(cli):
    task = task_with(_returning("counts", "print('hello') or (1, 0, 0)"))
    assert results_of(cli("score", task, SAMPLE / "test.pubtator", "--json"))[0]["f1"] == 1


def test_strict_shows_relations_and_then_entities_everywhere():
    task, parts = task_of('metric = "strict"'), ["relations", "entities"]
    report = harness.run(task, "dictionary", record=True)
    commit_all()
    assert [r["part"] for r in json.loads(report.render("json"))["results"]] == parts
    assert list(report.frame()["part"]) == parts
    assert report.render("html").count('<div class="browser"') == 2
    for titles in (
        [sheet.title for sheet in harness.leaderboard(task).sheets()],
        [
            sheet.title.removesuffix(" · history")
            for sheet in harness.leaderboard(task, history=True).sheets()
        ],
        [difference.title for difference in harness.diff(task, "dictionary", SAMPLE / "test.pubtator")],
        [change.where for change in harness.check().changes],
    ):
        assert [title.rpartition(" · ")[2] for title in titles] == parts


def test_check_sees_relations_fall_while_entities_stand():
    fit = "from systems.dictionary import Dictionary; self.own = Dictionary(); self.own.fit(documents)"
    harness.run(task_of('metric = "strict"'), plugin("self.own.predict(documents)", fit=fit), record=True)
    plugin("[d.annotated(d.entities) for d in self.own.predict(documents)]", fit=fit)
    assert [(change.now == 0, change.is_drop) for change in harness.check().changes] == [
        (True, True),
        (False, False),
    ]


def test_a_corpus_without_relations_gets_only_the_entities():
    write("train.pubtator", "1|t|Urea alta.\n1\t0\t4\tUrea\tTest\n")
    task = write("a.toml", 'train = "train.pubtator"\nmetric = "strict"')
    results = harness.score(task, "train.pubtator", split="train").results
    assert [(r["part"], r["f1"]) for r in results] == [("entities", 1)]
