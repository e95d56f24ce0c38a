"""Files as brat, the BioNLP tasks, WebAnno and INCEpTION leave them, through the command line."""

import re
import shutil
from pathlib import Path

import pytest
from helpers import ROOT, pairs_in, results_of, write

from scorer.formats import catalogue


@pytest.fixture
def case():
    return lambda name: shutil.copytree(ROOT / "tests/faults" / name, ".", dirs_exist_ok=True)


@pytest.fixture
def converted(cli):
    def convert(source, out):
        ran = cli("convert", source, out)
        assert ran.status == 0, ran.err
        return catalogue.read(Path(out)).usable()

    return convert


@pytest.fixture
def f1(cli):
    def score(path):
        return results_of(cli("score", "t.toml", path, "--gold", "gold", "--json"))[0]["f1"]

    return score


@pytest.mark.parametrize(("source", "out"), [("unzipped", "out"), ("project.zip", "out.jsonl")])
def test_documents_with_the_same_file_name(case, converted, source, out):
    case("same-file-names")
    pairs = {document.id: pairs_in(document) for document in converted(source, out)}
    assert pairs == {"one": [("140", "Sodio")], "two": [("30", "Urea")]}


@pytest.mark.parametrize(
    ("source", "labels"),
    [("basic/0.xmi", ["Value", "of", "Test"]), ("layer.xmi", ["RML", "PERTAINS", "EVENT"])],
)
def test_a_relation_layer(case, converted, source, labels):
    case("xmi-relation-layer")
    (document,) = converted(source, "out.jsonl")
    (link,) = document.links()
    assert [link.source.label, link.label, link.target.label] == labels
    assert pairs_in(document) == [("140", "Sodio")]


@pytest.mark.parametrize("task", ["sub.toml", "escaped.toml"])
def test_webanno_token_files(case, cli, task):
    case("webanno-subtokens")
    ran = cli("data", "inspect", task)
    assert ran.status == 0, ran.err
    assert ("rows for parts of tokens" in ran.out) == (task == "sub.toml")


def test_a_set_in_another_order(case, converted, f1):
    case("unordered-group")
    assert f1("pred") == 1
    converted("pred", "out")
    assert Path("out/a.ann").read_bytes() == Path("gold/a.ann").read_bytes()


def test_a_span_over_a_line_break(case, converted):
    case("span-over-line-break")
    converted("p.jsonl", "pred")
    assert Path("pred/a.ann").read_bytes() == Path("gold/a.ann").read_bytes()


@pytest.mark.parametrize("source", ["split", "split/a.txt", "split/a.a2"])
def test_bionlp_files(case, converted, source):
    case("bionlp-a1-a2")
    assert converted(source, "split.jsonl") == converted("one", "one.jsonl")


def test_bionlp_files_as_a_prediction(case, f1):
    case("bionlp-a1-a2")
    Path("one").rename("gold")
    write("t.toml", 'train = "gold"')
    assert f1("split") == 1


def test_offsets_in_utf16_units(case, converted, f1):
    case("utf16-offsets")
    assert f1("pred") == 1
    (document,) = converted("more", "out")
    assert list(map(document.text_of, document.entities)) == ["Sodio", "140", "urea", "30"]


def test_each_misaligned_span_is_listed(case, cli):
    case("misaligned-spans")
    rows = re.findall(r"(n\d) +(\d+-\d+) +Test +(\w+)", cli("data", "inspect", "t.toml").out)
    spans = [("12-14", "Hb"), ("20-28", "plaqueto")]
    assert sorted(rows) == [(f"n{number}", *span) for number in range(8) for span in spans]


def test_a_blind_split_needs_no_annotation_files(case, cli):
    case("misaligned-spans")
    write("blind/x.txt", "Anemia leve.")
    write("t.toml", 'train = "gold"\ntest = "blind"')
    ran = cli("submit", "t.toml", "dictionary", "--out", "out")
    assert ran.status == 0, ran.err
    assert "leve" in next(Path("out").rglob("x.ann")).read_text("utf-8")
    assert cli("score", "t.toml", "out", "--gold", "blind").status == 2
