"""What a paper's results section needs: one table for several tasks, curves, sweeps and their plots."""

import csv
import io
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import ROOT, SAMPLE, plugin, write
from matplotlib.figure import Figure

import harness
from harness.reports import plots
from harness.tasks.corpus import Corpus
from harness.tasks.training import Sample, TrainingData
from scorer import InputError

GOLD = SAMPLE / "train.pubtator"
# It notes each training in a file, and finds nothing.
COUNTING = """
from dataclasses import dataclass
from systems import System, option

class Mine(System):
    @dataclass(frozen=True)
    class Options:
        size: int = 1
        threshold: float = option(0.5, predict_only=True)

    def fit(self, documents):
        with open("trained.log", "a") as log:
            print(len(documents), file=log)

    def predict(self, documents):
        self.reported["threshold"] = round(10 * self.options.threshold)
        return list(documents)

    def save(self, folder): pass
    def load(self, folder): pass
"""


@pytest.fixture
def own_task():
    shutil.copytree(SAMPLE, "corpus")
    return write(
        "own.toml", 'language = "es"\ntrain = "corpus/train.pubtator"\ntest = "corpus/test.pubtator"'
    )


def cells_of(sheet):
    return {row[0]: dict(zip(sheet.header[1:], row[1:], strict=True)) for row in sheet.rows}


def test_a_summary_has_the_figures_of_each_tasks_own_table(own_task):
    report = harness.compare("sample,own.toml", "dictionary", "crf", summary=True)
    [sheet] = report.sheets()
    assert (sheet.title, sheet.header) == ("F1 · dev (for tuning)", ["System", "sample", "own", "Mean"])
    alone = {own["name"]: own["f1"] for own in harness.compare("sample", "dictionary", "crf").results}
    best, worse = (f"{100 * alone[name]:.1f}" for name in ("crf", "dictionary"))
    assert sheet.rows == [["crf", best, best, best], ["dictionary", f"{worse}†", f"{worse}†", worse]]

    assert f"| crf | **{best}** | **{best}** | **{best}** |" in report.render("md")
    assert rf"crf & \textbf{{{best}}}" in report.render("tex")
    assert list(csv.reader(io.StringIO(report.render("csv")))) == [
        ["F1 by system", *sheet.header[1:]],
        ["crf", *[best] * 3],
        ["dictionary", *[worse] * 3],
    ]
    assert json.loads(report.render("json"))["tables"][0]["bold"] == [[0, 1], [0, 2], [0, 3]]
    page = report.render("html")
    assert f"{worse}†" in page
    assert "Data: Invented Spanish cases" in page


def test_only_a_complete_row_has_a_mean_and_each_task_shows_its_headline_split(own_task):
    harness.compare(["sample", own_task], "dictionary", record=True)
    harness.run("sample", "dictionary", split="test", record=True)
    harness.run(own_task, plugin("list(documents)"), record=True)
    harness.score(own_task, GOLD, split="dev", record=True, name="a team")

    sheet = harness.leaderboard().sheets()[0]
    cells = cells_of(sheet)
    assert cells["mine.py:Mine"] == {"own dev (for tuning)": "0.0†", "sample test": "–", "Mean": ""}
    assert cells["dictionary"]["Mean"] and "a team" not in cells
    assert any("answer only one task (1)" in note for note in sheet.notes)
    assert f"| dictionary | {' | '.join(cells['dictionary'].values())} |" in Path(
        "leaderboards/README.md"
    ).read_text("utf-8").replace("**", "")
    assert list(cells_of(harness.leaderboard(own_task, summary=True).sheets()[0])) == [
        "a team",
        "dictionary",
        "mine.py:Mine",
    ]


def test_the_winner_is_no_baseline_and_stands_beside_the_best_published(monkeypatch):
    monkeypatch.chdir(ROOT)
    cells = cells_of(harness.leaderboard("bc5cdr", summary=True).sheets()[0])
    assert [cells["The task's winner"][f"scenario {n}"] for n in (1, 2)] == ["57.0", "–"]
    assert cells["Best published"]["scenario 2"] == "79.0"
    published = harness.leaderboard("testlink-eu", split="test").tables[0].rows
    assert [(row.rank, row.name) for row in published if row.is_winner] == [(3, "Simple Ideas")]


def test_a_readme_of_the_users_own_stays():
    write("leaderboards/README.md", "Ours.")
    harness.run("sample", "dictionary", record=True)
    assert Path("leaderboards/README.md").read_text() == "Ours."


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_a_summary_of_three_tasks_and_four_systems_compiles(cli, monkeypatch, tmp_path):
    monkeypatch.chdir(ROOT)
    tasks, systems = "testlink-es,testlink-eu,clinkart-it", ["joint", "crf", "word2vec", "dictionary"]
    assert cli("leaderboard", tasks, *systems, "--summary", "--out", tmp_path / "table.tex") == (0, "", "")
    monkeypatch.chdir(tmp_path)
    assert Path("table.tex").read_text().count(r" \\") == 1 + len(systems)
    write("paper.tex", r"\documentclass{article}\begin{document}\input{table}\end{document}")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper.tex"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0 and "Overfull" not in done.stdout


def test_shares_are_nested_and_depend_on_the_seed_and_not_on_the_other_sources(own_task):
    def drawn(share, seed, sources=("train",)):
        documents = TrainingData(Corpus(own_task)).documents(sources, "test", None, Sample(share, seed))
        return [document.text for document in documents]

    whole = drawn(1, 0)
    tenth, half = drawn(0.1, 0), drawn(0.5, 0)
    assert (len(whole), len(half), len(tenth)) == (32, 16, 4)
    assert set(tenth) < set(half) and half == [text for text in whole if text in half]
    assert half != drawn(0.5, 1)
    assert drawn(0.5, 0, ("train", "sample-brat"))[: len(half)] == half


def test_a_learning_curve_is_recorded_averaged_over_seeds_and_checked():
    report = harness.run("sample", "dictionary", train_share="0.25,1", seeds=2, record=True, plot="curve.svg")
    rows = {row.name: row for row in harness.leaderboard("sample").tables[0].rows}
    assert {name: len(row.runs) for name, row in rows.items()} == {
        "dictionary": 2,
        "dictionary (train share 0.25)": 2,
    }
    part = rows["dictionary (train share 0.25)"]
    assert part.sd > 0 and part.recall < rows["dictionary"].recall
    assert cells_of(report.extras[0])["dictionary"]["0.25"] == f"{100 * part.f1:.1f} ± {100 * part.sd:.1f}"
    assert "one standard deviation over the seeds" in Path("curve.svg").read_text("utf-8")
    assert [change.now - change.before for change in harness.check("sample").changes] == [0] * 4

    axes = Figure().add_subplot()
    plots.curve(report.tables[0].rows).draw_on(axes)
    assert axes.lines[0].get_xydata().tolist() == [[0.25, 100 * part.f1], [1, 100 * rows["dictionary"].f1]]
    band = axes.collections[0].get_paths()[0].vertices
    assert min(y for x, y in band if x == 0.25) == pytest.approx(100 * (part.f1 - part.sd))


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_sweep_trains_once_for_each_value_that_bears_on_training(jobs):
    system = f"{write('counting.py', COUNTING)}:Mine"
    report = harness.run("sample", system, sweep={"threshold": [0.1, 0.9], "size": [1, 2]}, jobs=jobs)
    assert len(Path("trained.log").read_text().split()) == 2
    assert sorted((r["options"]["threshold"], r["reported"]["threshold"]) for r in report.results) == [
        *[(0.1, 1)] * 2,
        *[(0.9, 9)] * 2,
    ]


def test_tasks_with_the_same_training_data_share_a_model(own_task):
    harness.compare("sample,own.toml", f"{write('counting.py', COUNTING)}:Mine")
    assert len(Path("trained.log").read_text().split()) == 1


def test_a_shared_crf_predicts_what_one_trained_alone_does():
    swept = harness.run("sample", "crf", sweep={"threshold": [0.01, 0.99]}, plot="sweep.svg")
    alone = harness.run("sample", "crf", settings={"threshold": 0.99}, fresh=True).results[0]
    counts = {own["name"]: own["counts"] for own in swept.results}
    assert counts["crf (threshold=0.01)"] != counts["crf (threshold=0.99)"] == alone["counts"]
    assert ">threshold<" in Path("sweep.svg").read_text("utf-8")


@pytest.mark.parametrize(("name", "start"), [("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.svg", b"<?xml")])
def test_a_plot_has_the_format_of_its_name(name, start):
    harness.score("sample", GOLD, split="dev", record=True, name=r"$\oops{$")
    harness.leaderboard("sample", plot=name, plot_kind="precision-recall")
    assert Path(name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"train_share": "10,50"}, "above 0 and up to 1"),
        ({"train_share": "nan"}, "above 0 and up to 1"),
        ({"plot": "a.gif"}, "must end in .svg"),
        ({"plot": "a.svg", "plot_kind": "pie"}, "kind of plot"),
        ({"out": "a.docx"}, "format 'docx'"),
        ({"out": "corpus/train.pubtator", "format": "md"}, "read as input"),
    ],
)
def test_a_bad_choice_is_refused_before_anything_trains(own_task, choices, message):
    with pytest.raises(InputError, match=message):
        harness.run(own_task, f"{write('counting.py', COUNTING)}:Mine", **choices)
    assert not Path("trained.log").exists()


def test_two_tasks_of_one_name_are_not_mixed(own_task):
    write("other/own.toml", 'train = "../corpus/train.pubtator"')
    with pytest.raises(InputError, match="both called own"):
        harness.compare("own.toml,other/own.toml", "dictionary")


@pytest.mark.parametrize(("task", "is_public"), [("own.toml", False), ("sample", True)])
def test_check_lists_no_test_gold_that_is_not_public(own_task, task, is_public):
    harness.run(task, "crf", split="test", record=True)
    outcome = harness.check(task, settings={"threshold": 1}, out="report.md")
    lost = outcome.changes[0].lost[0]
    assert (lost in Path("report.md").read_text("utf-8")) == is_public
    harness.check(task, settings={"threshold": 1}, out="report.md", show_test=True)
    assert lost in Path("report.md").read_text("utf-8")


def test_the_documented_gate_passes_and_then_fails_on_a_worse_system():
    gate = {}
    exec(re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/leaderboards.md").read_text("utf-8"))[1], gate)
    harness.run("sample", "crf", record=True)
    gate["test_f1_has_not_fallen"]()
    gate["test_f1_is_high_enough"]()
    record = Path("leaderboards/sample/dev/crf.seed0.json")
    record.write_text(record.read_text().replace('"system": "crf"', '"system": "dictionary"'))
    with pytest.raises(AssertionError):
        gate["test_f1_has_not_fallen"]()


def test_a_test_document_is_not_quoted_through_its_copy_in_dev(own_task):
    test, training = (Path(f"corpus/{name}.pubtator").read_text("utf-8") for name in ("test", "train"))
    copied, public = test.split("\n\n")[0], training.split("\n\n")[0]
    secret, shown = (block.splitlines()[0].partition("|t|")[2] for block in (copied, public))
    write("dev.pubtator", f"{copied}\n\n{public}\n")
    write(own_task, own_task.read_text() + '\ndev = "dev.pubtator"')
    harness.run(own_task, "crf", record=True)

    page = harness.leaderboard(own_task).render("html")
    assert shown in page and secret not in page and "copy test documents (1)" in page
    assert secret in harness.leaderboard(own_task, show_test=True).render("html")
    outcome = harness.check(own_task, settings={"threshold": 1, "tag_threshold": 1}, out="report.md")
    assert outcome.changes[0].lost[0] not in Path("report.md").read_text("utf-8")


def test_a_plot_that_cannot_be_drawn_costs_neither_the_table_nor_a_crash_report(cli):
    crashing = COUNTING.replace(
        "return list(documents)", "return list(documents) * int(1 / self.options.size)"
    )
    ran = cli("run", "sample", f"{write('mine.py', crashing)}:Mine", "--sweep", "size=0,1", "--plot", "a.png")
    assert (ran.status, "mine.py:Mine" in ran.out, Path("a.png").exists()) == (1, True, False)
    assert "ZeroDivisionError" in ran.err and "a.png failed: a plot of the kind sweep needs" in ran.err


def test_a_named_task_without_records_is_not_passed_over(own_task):
    harness.run("sample", "dictionary", record=True)
    with pytest.raises(InputError, match="no such records of own"):
        harness.leaderboard("sample,own.toml", summary=True)
