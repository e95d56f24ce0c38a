import json
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import ROOT, SAMPLE, commit_all, plugin, write

import harness
from harness.reports.leaderboards import overview, page_of
from harness.store.record_format import dumps, loads

RECORD = Path("leaderboards/sample/dev/word2vec.seed0.json")
WORSE = ("--set", "exact_matches=false")


@pytest.fixture
def recorded():
    harness.compare("sample", ["word2vec", "dictionary"], record=True)


def test_passes_unchanged_and_fails_on_a_drop(cli, recorded):
    assert cli("check").status == 0
    ran = cli("check", "sample", "word2vec", *WORSE, "--out", "report.md")
    assert (ran.status, "DROP" in ran.out, "lost" in ran.out) == (1, True, True)
    assert "| DROP |" in Path("report.md").read_text("utf-8")


def _scripted(documents_lost, repeatable=True):
    """A system that looks the answers up, and leaves out as many documents as its seed and a file say."""
    write("lost.txt", str(documents_lost))
    fit = "from harness.tasks.corpus import Corpus; self.gold = {d.id: d for d in Corpus('sample').pool}"
    lost = "int(open('lost.txt').read()) + self.seed"
    system = plugin(f"[d if n < {lost} else self.gold[d.id] for n, d in enumerate(documents)]", fit=fit)
    write("mine.py", Path("mine.py").read_text() + f"    repeatable = {repeatable}\n")
    return system


@pytest.mark.parametrize(
    ("repeatable", "seeds", "lost", "tolerance", "passed"),
    [
        (True, 1, 1, 0, False),
        (True, 1, 1, 0.1, True),
        (True, 1, 8, 1, False),  # a significant drop always fails
        (False, 1, 1, 0, True),
        (False, 1, 3, 0, False),  # not significant, but over five points with no spread to excuse it
        (False, 1, 3, 0.3, True),
        (False, 1, 8, 0, False),
        (False, 2, 3, 0, False),  # not significant, but outside the spread over seeds
        (False, 4, 1, 0, True),
    ],
)
def test_what_counts_as_a_drop(repeatable, seeds, lost, tolerance, passed):
    harness.run("sample", _scripted(0, repeatable), seeds=seeds, record=True)
    outcome = harness.check("sample", _scripted(lost, repeatable), tolerance=tolerance)
    assert (outcome.errors, outcome.passed, bool(outcome)) == ([], passed, passed)


def _with_defaults(on=True, train_on=("train",)):
    """The example system, which finds nothing unless it is `on` and has seen 20 documents."""
    source = f"""{(ROOT / "examples/previous_word.py").read_text()}
import dataclasses

class Mine(PreviousWord):
    train_on = {train_on}

    @dataclasses.dataclass(frozen=True)
    class Options:
        on: bool = {on}
        size: int = 1

    def fit(self, documents):
        super().fit(documents if self.options.on and len(documents) > 20 else [])
"""
    return f"{write('mine.py', source)}:Mine"


@pytest.mark.parametrize(("settings", "status"), [({}, 1), ({"size": 2}, 1), ({"on": True}, 0)])
def test_it_reruns_todays_defaults_with_only_what_the_user_set(cli, settings, status):
    harness.run("sample", _with_defaults(), settings=settings, record=True)
    _with_defaults(on=False)
    ran = cli("check")
    assert (ran.status, "on=False (was True)" in ran.out) == (status, bool(status))


@pytest.mark.parametrize(("train_on", "passed"), [(None, False), ("train", True)])
def test_the_training_data_is_a_default_too(train_on, passed):
    task = write("t.toml", f"train = '{SAMPLE}/train.pubtator'\ndev = '{SAMPLE}/test.pubtator'")
    harness.run(task, _with_defaults(), split="holdout", train_on=train_on, record=True)
    _with_defaults(train_on=("dev",))
    assert harness.check().passed == passed


@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_sweep_over_the_default_value_does_not_pin_it(is_recorded):
    if is_recorded:
        harness.run("sample", _with_defaults(), record=True)
        harness.run("sample", _with_defaults(), settings={"on": True}, record=True)
    harness.run("sample", _with_defaults(), sweep={"on": [True, False]}, record=True)
    _with_defaults(on=False)
    assert [change.name for change in harness.check().changes if change.is_drop] == ["mine.py:Mine"]


def test_a_recorded_setting_whose_option_is_gone_is_an_error(cli):
    harness.run("sample", _with_defaults(), settings={"size": 2}, record=True)
    write("mine.py", Path("mine.py").read_text().replace("size:", "width:"))
    ran = cli("check", "--record")
    assert (ran.status, "size set" in ran.err, len(list(Path("leaderboards").rglob("*.json")))) == (
        2,
        True,
        1,
    )


def test_another_checkout_reruns_its_own_files_though_the_paths_were_absolute(monkeypatch, tmp_path):
    write("one/t.toml", f"train = '{SAMPLE}/train.pubtator'")
    monkeypatch.chdir("one")
    _with_defaults()
    system = f"{Path.cwd()}/mine.py:Mine"
    harness.compare(Path.cwd() / "t.toml", [system, "dictionary"], record=True)
    assert harness.check(Path.cwd() / "t.toml", system)
    monkeypatch.chdir(shutil.copytree(tmp_path / "one", tmp_path / "two"))
    _with_defaults(on=False)
    outcome = harness.check("t.toml")
    assert (outcome.errors, outcome.passed) == ([], False)


def test_accepting_a_run_that_new_defaults_rename_leaves_one_record():
    harness.run("sample", _with_defaults(on=False), settings={"on": True}, record=True)
    _with_defaults(on=True)
    assert harness.check(record=True)
    assert [result["name"] for result in harness.leaderboard("sample").results] == ["mine.py:Mine"]


def test_a_bare_check_reruns_the_files_of_the_working_folder(cli):
    harness.compare("sample", [plugin("documents"), "dictionary"], record=True)
    ran = cli("check")
    assert (ran.status, "mine.py:Mine" in ran.out, "not rerun" in ran.out) == (0, True, False)
    plugin("not python at all")
    ran = cli("check")
    assert (ran.status, "SyntaxError" in ran.err) == (2, True)


@pytest.mark.parametrize("name", ["../mine.py", "link.py"])
def test_a_record_cannot_make_check_run_a_file_elsewhere(cli, monkeypatch, name):
    plugin("documents")
    Path("project").mkdir()
    monkeypatch.chdir("project")
    Path("link.py").symlink_to("../mine.py")
    harness.run("sample", f"{name}:Mine", record=True)
    write("../mine.py", "open('ran', 'w')")
    ran = cli("check")
    assert (ran.status, "nothing was rerun" in ran.err, Path("ran").exists()) == (2, True, False)
    harness.run("sample", "dictionary", record=True)
    ran = cli("check")
    assert (ran.status, "not rerun" in ran.out, Path("ran").exists()) == (0, True, False)


def test_a_missing_record_and_a_crash_are_errors(cli):
    assert cli("check").status == 2
    harness.run("sample", plugin("documents"), record=True)
    assert cli("check", "sample", "crf").status == 2
    assert cli("check", "sample", plugin("1 / 0")).status == 2


def test_stored_predictions_must_give_the_stored_counts(cli, recorded):
    data = json.loads(RECORD.read_text())
    data["results"][0]["documents"][0]["counts"][2] += 1
    RECORD.write_text(json.dumps(data))
    ran = cli("check")
    assert (ran.status, "no longer give its counts" in ran.err) == (2, True)


def test_changed_gold_is_an_error_and_is_never_ranked_with_the_old(cli):
    gold = (SAMPLE / "train.pubtator").read_text("utf-8")
    write("corpus.txt", gold)
    write("own.toml", 'train = "corpus.txt"')
    harness.run("own.toml", "dictionary", record=True)
    write("corpus.txt", "\n".join(line for line in gold.split("\n") if "9,8 g/dl\tHemoglobina" not in line))
    ran = cli("check")
    assert (ran.status, "gold has changed" in ran.err) == (2, True)
    harness.run("own.toml", "word2vec", record=True)
    assert [[row.rank for row in table.rows] for table in harness.leaderboard("own.toml").tables] == [
        [1],
        [1],
    ]
    assert [cli("check", "--record").status, cli("check").status] == [0, 0]


def test_against_another_commit_and_history(cli):
    harness.run("sample", _scripted(0), record=True)
    commit_all()
    system = _scripted(1)
    assert [
        cli("check", "sample", system, *more).status for more in ([], ["--record"], [], ["--against", "HEAD"])
    ] == [1, 0, 0, 1]
    assert cli("check", "--against", "nowhere").status == 2
    commit_all()
    rows = harness.leaderboard("sample", history=True).sheets()[0].rows
    assert [row[-2:] for row in rows] == [["100.0", ""], ["95.8", "-4.2"]]


def test_in_a_shallow_clone_with_only_the_remotes_branch(cli, monkeypatch, recorded, tmp_path):
    commit_all()
    harness.run("sample", "dictionary", seed=1, record=True)
    commit_all()
    for command in (
        "branch -M main",
        f"clone -q --depth 1 {tmp_path.as_uri()} ci",
        "-C ci checkout -q --detach",
        "-C ci branch -q -D main",
    ):
        subprocess.run(["git", *command.split()], check=True)
    monkeypatch.chdir("ci")
    assert cli("check", "sample", "dictionary", "--against", "main").status == 0
    assert "shallow" in cli("check", "--against", "main~1").err
    assert "git fetch --unshallow" in cli("leaderboard", "sample", "--history").err


def test_a_record_holds_no_corpus_text_and_survives_a_round_trip(recorded):
    text = RECORD.read_text()
    assert not any(word in text for word in ("Hemoglobina", "mg/dl"))
    assert dumps(loads(text, "x")) == text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t[:-20], "not a whole"),
        (lambda t: t.replace('version": 2', 'version": 9'), "newer relboard"),
    ],
)
def test_a_record_that_cannot_be_trusted_is_named(cli, recorded, change, message):
    RECORD.write_text(change(RECORD.read_text()))
    ran = cli("leaderboard")
    assert (ran.status, message in ran.err, RECORD.name in ran.err) == (2, True, True)


def test_the_committed_pages_are_what_the_committed_records_give(monkeypatch):
    monkeypatch.chdir(ROOT)
    pages = {page.stem: page.read_text("utf-8") for page in Path("leaderboards").glob("*.md")}
    assert pages.pop("README") == overview()
    assert pages
    assert [task for task, text in pages.items() if text != page_of(task)] == []
