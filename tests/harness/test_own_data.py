import csv
import io
import json
import os
import re
import shlex
import sys
from pathlib import Path

import pytest
from helpers import ROOT, SAMPLE, SAMPLE_BRAT, plugin, results_of, write

import harness
from harness.runs import kept
from harness.store.writing import Writer
from scorer import InputError

NOTE = "Varón de 40 años.\r\nGlucemia 101 mg/dl, urea 38 mg/dl."


@pytest.fixture
def corpus():
    """An ordinary brat project: whole documents of several lines, with the user's own labels."""
    harness.convert(SAMPLE / "train.pubtator", "corpus")
    for path in Path("corpus").iterdir():
        text = path.read_text("utf-8")
        write(
            path,
            text.replace(". ", ".\n")
            if path.suffix == ".txt"
            else text.replace("RML", "Result").replace("EVENT", "Test").replace("REL", "of"),
        )
    write("lab.toml", 'train = "corpus"\nlanguage = "es"')


@pytest.fixture
def model(corpus):
    return harness.train("lab.toml", "crf", "model")


def test_the_commands_of_the_docs_page(cli, corpus):
    page = (ROOT / "docs/own-data.md").read_text("utf-8")
    write("lab.toml", re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    write("notes/ñ 1.txt", NOTE)
    write("export.csv", re.search(r"```\n(episodio.*?)```", page, re.DOTALL)[1])
    commands = re.findall(r"^relboard (.*)", page, re.MULTILINE)
    assert [cli(*shlex.split(command, comments=True)).status for command in commands] == [0] * len(commands)
    rows = list(csv.DictReader(io.StringIO(Path("results.csv").read_text("utf-8"))))
    assert [(row["document"], row["test"], row["result"]) for row in rows] == [
        ("ñ 1", "Glucemia", "101 mg/dl"),
        ("ñ 1", "urea", "38 mg/dl"),
    ]
    assert NOTE[int(rows[1]["result_start"]) : int(rows[1]["result_end"])] == "38 mg/dl"
    assert 0 < float(rows[0]["confidence"]) <= 1
    names = {}
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, names)
    shown = [["007", "Troponina", "<", 0.01, "ng/ml"], ["007", "Creatinina", "", 1.3, "mg/dl"]]
    assert names["results"][["document", "test_name", "comparator", "value", "unit"]].values.tolist() == shown


@pytest.mark.parametrize(
    ("metric", "count"), [("strict", "missing_A"), ("testlink", "tp"), ("ehealthkd", "partial_A")]
)
def test_a_brat_project_under_each_metric(cli, corpus, metric, count):
    write("lab.toml", f'train = "corpus"\nmetric = "{metric}"')
    result = results_of(cli("run", "lab.toml", "dictionary", "--json"))[0]
    assert result["f1"] > 0.4
    assert count in result["counts"]
    harness.submit("lab.toml", "dictionary", "out.zip", split="dev")
    assert harness.score("lab.toml", "out.zip").results[0]["counts"] == result["counts"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_project_saved_on_windows_gives_the_same_counts(corpus, encoding):
    clean = harness.run("lab.toml", "dictionary").results[0]["counts"]
    for path in Path("corpus").iterdir():
        write(Path("mí corpus", path.name), path.read_text("utf-8").replace("\n", "\r\n").encode(encoding))
    write("lab.toml", 'train = "mí corpus"\r\n'.encode(encoding))
    assert harness.run("lab.toml", "dictionary").results[0]["counts"] == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('trian = "corpus"', "unknown key 'trian'. Did you mean 'train'?"),
        ('train = "corpus"\nmetric = "strcit"', "Did you mean 'strict'?"),
        ('train = {pth = "corpus"}', "Did you mean 'path'?"),
        ("train = 3", "'train' must be text"),
        ("train = corpus", "line 1"),
        ('title = "x"', "'train' is missing"),
        ('train = "nowhere"', "nowhere: there is no such file"),
    ],
)
def test_mistakes_in_a_task_file(cli, content, message):
    ran = cli("compare", write("lab.toml", content))
    assert ran.status == 2
    assert message in ran.err


def test_a_corpus_that_mixes_encodings_is_refused(cli):
    write("mixed.txt", (SAMPLE / "train.pubtator").read_bytes() + "999|t|Niña sana.".encode("cp1252"))
    ran = cli("compare", write("a.toml", 'train = "mixed.txt"'))
    assert (ran.status, "mixes encodings" in ran.err) == (2, True)


@pytest.mark.parametrize("line", ["1\tREL\t8-16\t1-5\t41 mg/dl\tUrea\n", "1\tREL\t16-8\t0-4\n"])
def test_inspect_lists_every_cause_of_a_refusal(cli, line):
    write("train.txt", "1|t|Urea de 41 mg/dl hoy.\n" + line * 53)
    ran = cli("data", "inspect", write("a.toml", 'train = "train.txt"'))
    assert ran.status == 2
    assert all(f"train.txt:{number}: " in ran.err for number in range(2, 52))
    assert "And 3 more" in ran.err


def test_inspect_finds_flaws(cli):
    shared = "Hoy tiene urea de 41 mg."
    write("train.txt", f"1|t|{shared} Sale alta.\n1\tREL\t18-22\t10-14\t41 mg\turea\n1\tREL\t30-34\t10-14\n")
    write("dev.txt", f"2|t|{shared}\n")
    out = " ".join(
        cli("data", "inspect", write("a.toml", 'train = "train.txt"\ndev = "dev.txt"')).out.split()
    )
    assert all(
        text in out
        for text in (
            "off token boundaries 1",
            "across sentences 1",
            "train dev 1",
            "train.txt:2: the span 18-22 holds",
        )
    )


@pytest.mark.parametrize("out", ["out.pubtator", "out.jsonl", "folder", "out.zip", "out.ann"])
def test_predict_writes_each_format(model, out):
    harness.predict(model, write("note.txt", NOTE.encode("utf-16")), out)
    harness.convert(out, "rows.csv")
    assert ",urea,38 mg/dl,39,43,44,52," in Path("rows.csv").read_text("utf-8")


def test_predict_from_standard_input_with_a_vote_and_no_corpus(cli, corpus, monkeypatch):
    harness.train("lab.toml", "crf+word2vec", "model")
    Path("corpus").rename("gone")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(NOTE.encode())))
    assert len(json.loads(cli("predict", "model", "-").out)["relations"]) == 2


def test_predict_streams(model, monkeypatch):
    sizes = []
    monkeypatch.setattr("harness.extraction.model._CHARACTERS_AT_ONCE", 300)
    monkeypatch.setattr(
        kept, "checked_predictions", lambda _, documents: sizes.append(len(documents)) or documents
    )
    for number in range(10):
        write(f"notes/{number}.txt", NOTE)
    harness.predict(model, ["notes", "notes/1.txt"], "out.jsonl")
    assert max(sizes) == 2
    assert len({json.loads(line)["id"] for line in Path("out.jsonl").read_text("utf-8").splitlines()}) == 11


def test_output_never_replaces_input_or_a_foreign_folder(cli, model):
    before = {path: path.read_bytes() for path in Path("corpus").iterdir()}
    attempts = [
        "predict model corpus --out corpus",
        "predict model corpus/101.txt --out corpus",
        "predict model corpus --out corpus/101.txt",
    ]
    attempts += [
        "predict model corpus/101.txt --out corpus/101.ann",
        "convert corpus corpus",
        f"predict model {write('raw/101.txt', NOTE)} --out corpus",
        f"train lab.toml crf --out {write('model/notes.md', 'mine').parent}",
        "train lab.toml crf --out corpus",
    ]
    assert [cli(*attempt.split()).status for attempt in attempts] == [2] * len(attempts)
    assert {path: path.read_bytes() for path in Path("corpus").iterdir()} == before


def test_a_model_cannot_make_predict_run_a_file(cli):
    system = plugin("documents")
    write(
        "mine.py",
        Path("mine.py").read_text()
        + "    def save(self, folder): pass\n    def load(self, folder): open('ran', 'w').close()\n",
    )
    harness.train("sample", system, "model")
    assert (cli("predict", "model", write("note.txt", NOTE)).status, Path("ran").exists()) == (2, False)
    assert (cli("predict", "model", "note.txt", "--system", system).status, Path("ran").exists()) == (0, True)


@pytest.mark.parametrize("name", ["relboard-model.json", "system-1/tagger.crfsuite", "system-1/state.json"])
def test_a_damaged_model_is_named(cli, model, name):
    write(model / name, (model / name).read_bytes()[:60])
    ran = cli("predict", model, write("note.txt", NOTE))
    assert (ran.status, "again" in ran.err) == (2, True)


def test_convert_says_what_is_lost(cli):
    ran = cli("convert", SAMPLE_BRAT / "train.ann", "out.pubtator")
    assert all(text in ran.err for text in ("labels of relations", "line breaks"))
    assert cli("convert", "out.pubtator", "out.xmi").status == 2


@pytest.mark.parametrize("target", ["file.txt", "folder", "archive.zip"])
def test_a_failed_write_leaves_what_was_there(target, tmp_path):
    def attempt(pieces):
        if target == "file.txt":
            Writer().text(Path(target), (text for _, text in pieces))
        else:
            Writer(force=True).files(Path(target), pieces)

    def disk_fills_up():
        yield from (("a", "new"), ("b", "new"))
        raise OSError(28, os.strerror(28))

    attempt([("a", "old")])
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    with pytest.raises(InputError, match="No space left"):
        attempt(disk_fills_up())
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before
