"""A task brings its own format, metric and layout, and says in its file what real tasks need."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from helpers import ROOT, SAMPLE, SAMPLE_BRAT, linked, plugin, results_of, unzipped, write, zip_of

import harness
from harness.tasks.corpus import Corpus
from harness.tasks.training import TrainingData

EXAMPLE = ROOT / "examples/adverse_effects"
PAGE = (ROOT / "docs/adding-a-task.md").read_text("utf-8")
TASK = "examples/adverse_effects/task.toml"
TRAIN, TEST = SAMPLE / "train.pubtator", SAMPLE / "test.pubtator"


@pytest.fixture
def example():
    return Path(shutil.copytree(EXAMPLE, "examples/adverse_effects"))


def test_the_worked_example(cli, example):
    shown = [(EXAMPLE / name).read_text("utf-8") for name in ("task.toml", "spert.py")]
    assert all(text in PAGE for text in shown)
    assert "".join(shown).count("\n") < 60
    commands = re.findall(r"^relboard (.* examples/.*)", PAGE, re.MULTILINE)
    assert [cli(*shlex.split(command)).status for command in commands] == [0] * 5
    best = harness.leaderboard(TASK).results[0]
    assert best["counts"] == harness.score(TASK, "run.jsonl").results[0]["counts"]
    assert 0 < best["f1_low"] <= best["f1"]


def test_a_prediction_in_the_tasks_own_format_is_scored_and_checked(cli, example):
    sentences = json.loads((example / "dev.json").read_text())
    related = [sentence for sentence in sentences if sentence["relations"]]
    related[0]["relations"] = []
    (result,) = results_of(cli("score", TASK, write("theirs.json", json.dumps(sentences)), "--json"))
    assert (result["split"], result["counts"]) == ("dev", {"tp": len(related) - 1, "fp": 0, "fn": 1})
    sentences[0]["tokens"].append("!")
    ran = cli("score", TASK, write("theirs.json", json.dumps(sentences)))
    assert (ran.status, "not the input's" in ran.err) == (2, True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('["tokens"]', '["words"]', "train.json: Spert cannot read it: KeyError: 'words' (spert.py:17)"),
        ("] - 1)", "] + 99)", "is no span"),
        ('str(sentence.get("orig_id", position))', '"1"', "occur twice"),
        ('str(sentence.get("orig_id", position))', "position", "ids are strings"),
        ("class Spert(Format)", "class Spert", "Make it a subclass of scorer.formats.Format"),
        ("class Spert(", "class Sprt(", "Did you mean 'Sprt'?"),
        ("def documents", "def read_them", "Give the class a `documents` method"),
        ("import json", "import json,", "SyntaxError"),
    ],
)
def test_a_fault_in_a_reader_is_named(cli, example, old, new, message):
    write(example / "spert.py", (example / "spert.py").read_text().replace(old, new))
    ran = cli("compare", TASK, "dictionary")
    assert (ran.status, message in ran.err) == (2, True), ran.err


LINES = """
import helper
from scorer import Document
from scorer.formats import Format

class Lines(Format):
    suffixes = (".lines",)
    def documents(self, text, name):
        return [Document(f"{name}{n}", helper.MARK + line) for n, line in enumerate(text.splitlines())]
    def lines(self, documents):
        return (document.text + "\\n" for document in documents)
    def losses(self, document):
        yield "entities", len(document.entities)
"""


def test_convert_takes_a_format_whose_neighbours_are_its_own():
    write("a.lines", "Urea.\n")
    texts = []
    for folder, mark in (("one", "1"), ("two", "2"), ("one", "3")):
        write(f"{folder}/helper.py", f"MARK = '{mark}'")
        format = f"{write(f'{folder}/lines.py', LINES)}:Lines"
        harness.convert("a.lines", "b.lines", from_format=format, to=format)
        texts.append(Path("b.lines").read_text())
    assert texts == ["1Urea.\n", "2Urea.\n", "3Urea.\n"]
    assert harness.convert(TEST, "b.lines", to=format)["entities"] > 0


def test_a_package_offers_a_format_and_a_metric(example, monkeypatch, tmp_path):
    write("site/offered.py", (example / "spert.py").read_text())
    write("site/theirs-1.dist-info/METADATA", "Name: theirs\nVersion: 1")
    points = "[relboard.formats]\nspert = offered:Spert\n[relboard.metrics]\nends = offered:Boundaries"
    write("site/theirs-1.dist-info/entry_points.txt", points)
    monkeypatch.syspath_prepend(tmp_path / "site")
    task = write(
        example / "t.toml", 'format = "spert"\nmetric = "ends"\ntrain = "train.json"\ndev = "dev.json"'
    )
    assert harness.run(task, "crf").results[0]["counts"] == harness.run(TASK, "crf").results[0]["counts"]


def test_a_record_cannot_choose_a_tasks_code_from_elsewhere(cli, example, monkeypatch):
    Path("project").mkdir()
    monkeypatch.chdir("project")
    harness.run(f"../{TASK}", "dictionary", record=True)
    code = Path("..", example, "spert.py")
    write(code, code.read_text() + "\nopen('ran', 'w').close()")
    statuses = [cli("check").status, cli("leaderboard", "--out", "page.html").status]
    assert (statuses, Path("ran").exists()) == ([2, 0], False)
    cli("check", f"../{TASK}")
    assert Path("ran").exists()


def test_the_layout_of_the_docs_names_the_runs_and_finds_them_again(cli):
    write("layout.py", re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)[-1])
    task = write("t.toml", f"train = '{TRAIN}'\ntest = '{TEST}'\nlayout = 'layout.py:Numbered'\nmax_runs = 3")
    harness.submit(task, ["dictionary"] * 3, "out.zip")
    assert list(unzipped("out.zip")) == [f"task9_test_{run}.txt" for run in (1, 2, 3)]
    assert len(harness.score(task, "out.zip").results) == 3
    assert "at most 3 run" in cli("submit", task, *["dictionary"] * 4, "--out", "out.zip").err
    harness.submit(task, ["dictionary"] * 2, "folder")
    assert "task9_test_2.txt is left from another" in cli("submit", task, "dictionary", "--out", "folder").err


def test_a_training_set_of_two_collections():
    task = write(
        "t.toml", f"format = 'brat-sentences'\ntrain = ['{SAMPLE_BRAT}/train.ann', '{SAMPLE_BRAT}/dev.ann']"
    )
    sample = Corpus("sample-brat")
    both = sample.pool + sample.documents("dev", sample.task.scenarios[0])
    assert [(d.text, d.links()) for d in Corpus(task).pool] == [(d.text, d.links()) for d in both]


def test_two_corpora_with_the_same_ids_stay_apart(caplog):
    for name, text in (("a", "Urea alta."), ("b", "Sodio bajo.")):
        write(f"{name}.pubtator", f"1|t|{text}\n")
    pool = Corpus(write("t.toml", "train = ['a.pubtator', 'b.pubtator']")).pool
    assert [(d.id, d.text) for d in pool] == [("1", "Urea alta."), ("1-2", "Sodio bajo.")]
    assert "1-2" in caplog.text


def test_splits_inside_a_zip(cli):
    harness.convert(TRAIN, "brat")
    files = {f"Corpus/Train/{path.name}": path.read_bytes() for path in Path("brat").iterdir()}
    zip_of(
        "all.zip",
        files | {f"Lines/{name}": (SAMPLE_BRAT / name).read_bytes() for name in ("dev.txt", "dev.ann")},
    )
    zipped = write("t.toml", "train = 'all.zip/Corpus/Train'")
    assert Corpus(zipped).pool == Corpus(write("plain.toml", "train = 'brat'")).pool
    assert Corpus(write("lines.toml", "format = 'brat-sentences'\ntrain = 'all.zip/Lines/dev.ann'")).pool
    assert cli("submit", zipped, "dictionary", "--split", "dev", "--out", "all.zip").status == 2
    ran = cli("compare", write("t.toml", "train = 'all.zip/Train'"))
    assert (ran.status, "Corpus/Train" in ran.err) == (2, True)


def test_a_split_that_is_only_gold_exists_once_that_does(cli):
    task = write("t.toml", f"train = '{TRAIN}'\ntest = {{gold = 'gold.txt'}}")
    assert "Save its gold as gold.txt" in cli("run", task, "dictionary", "--split", "test").err
    shutil.copy(TEST, "gold.txt")
    own, builtin = (harness.run(name, "dictionary", split="test").results[0] for name in (task, "sample"))
    assert own["counts"] == builtin["counts"]


def test_related_tasks_are_found_beside_the_task_file():
    write("tasks/other.toml", f"train = '{TEST}'")
    data = TrainingData(Corpus(write("tasks/t.toml", f"train = '{TRAIN}'\nrelated = ['other.toml']")))
    assert (
        data.default(("train", "related"), "dev")
        == data.checked("train,related")
        == ("train", "tasks/other.toml")
    )
    assert data.default(("train",), "dev") == ("train",)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("match = 'overlaps'", "unknown match 'overlaps'. Did you mean 'overlap'?"),
        ("symmetric = 'yes'", "'symmetric' must be true or false or a list, not text in quotes"),
        ("max_runs = 0", "'max_runs' must be at least 1"),
        ("dev = []", "'dev' is empty"),
        ("dev = {tokens = 'x'}", "in dev, 'path' is missing"),
        ("dev = {path = 'x', whole = true}", "only train can stay whole"),
        ("[scenario]", "[[scenario]]"),
        (
            "[[scenario]]\n[[scenario]]\nsubtask = 'A'",
            "in scenario 2, unknown key 'subtask'. Did you mean 'subtasks'?",
        ),
        ("[[scenario]]\nsubtasks = 'C'", "in scenario 1, unknown subtasks 'C'"),
        ("format = 'brta'", "Did you mean 'brat'?"),
        ("layout = 'file'", "Did you mean 'files'?"),
        ("layout = 'scenarios'", "needs [[scenario]] tables"),
        ("layout = 'files'\n[[scenario]]\n[[scenario]]\ndev = 'x'", "one place for scenarios with"),
    ],
)
def test_mistakes_in_a_task_file(cli, lines, message):
    ran = cli("submit", write("t.toml", f"train = '{TRAIN}'\n{lines}"), "dictionary", "--out", "out")
    assert (ran.status, message in ran.err) == (2, True), ran.err


TABLES = """
from scorer import Document, Entity, Link
from scorer.formats import Format

def document(line):
    id, text, label = line.split("\\t")
    return Document(id, text).annotated(links=[Link(label, Entity("A", ((0, 1),)), Entity("B", ((2, 3),)))])

class Each(Format):
    suffixes = (".tsv",)
    def documents(self, text, name):
        return map(document, filter(None, text.split("\\n")))

class Together(Format):
    suffixes = (".tsv",)
    def documents_of_files(self, texts):
        return (document(line + "\\t" + texts["label.tsv"].strip()) for line in texts["texts.tsv"].splitlines())
"""


@pytest.mark.parametrize(
    ("format", "files"),
    [
        ("Each", {"1.tsv": "1\ta b\tR\n", "2.tsv": "2\tc d\tR\n"}),
        ("Together", {"texts.tsv": "1\ta b\n2\tc d\n", "label.tsv": "R\n"}),
    ],
)
def test_a_folder_in_the_tasks_own_format_is_one_run_however_its_lines_end(format, files):
    write("tables.py", TABLES)
    for name, text in files.items():
        write(f"gold/{name}", text)
        write(f"theirs/{name}", text.replace("\n", "\r\n"))
    task = write("t.toml", f"train = 'gold'\nformat = 'tables.py:{format}'")
    assert [result["f1"] for result in harness.score(task, "theirs", split="train").results] == [1, 1]
    assert harness.validate(task, "theirs", split="train").problems == []


def test_a_reader_is_not_written_over_and_a_copy_is_not_misnamed(cli, example):
    reader, dev = example / "spert.py", example / "dev.json"
    assert cli("convert", dev, reader, "--from", f"{reader}:Spert", "--to", "jsonl").status == 2
    assert "End its name in .jsonl" in cli("validate", TASK, dev, "--fix", "copy.json").err
    assert cli("diff", TASK, "dictionary", dev).status == 0


def test_a_label_that_the_task_lacks_is_named(cli, example):
    write("theirs.json", (example / "dev.json").read_text().replace("Adverse", "adverse"))
    assert "no label 'adverse'" in cli("validate", TASK, "theirs.json").out
    assert "no label 'adverse'" in cli("score", TASK, "theirs.json").err


def test_given_entities_earn_nothing_and_reach_a_kept_model():
    harness.convert(TRAIN, "corpus.jsonl")
    task = write("t.toml", "train = 'corpus.jsonl'\n[[scenario]]\ngiven = 'entities'")
    assert harness.run(task, plugin("documents")).results[0]["f1"] == 0
    note = linked("Xyz 12 abc.", ("abc", "Xyz"))
    (answer,) = harness.load_model(harness.train(task, "dictionary", "model"))([note])
    assert set(answer.entities) == set(note.entities)
