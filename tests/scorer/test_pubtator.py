"""NCBI's full PubTator: titles and abstracts, mentions with ids, and relations between concepts."""

import unicodedata
from dataclasses import astuple, replace
from pathlib import Path

import pytest
from helpers import file_of, linked, plugin, results_of, write

import harness
from scorer import Document, Entity, InputError, Link
from scorer.formats import catalogue, pubtator
from scorer.formats.cdr import CdrParser
from scorer.formats.pubtator_lines import Parser

CDR = (
    "9|t|Litio y temblor.\n"
    "9|a|El litio dañó hígado y riñón.\n"
    "9\t0\t5\tLitio\tChemical\tMESH:D1\n"
    "9\t8\t15\ttemblor\tDisease\t-1\n"
    "9\t31\t45\thígado y riñón\tDisease\tD2|D3\thígado|riñón\n"
    "9\tCID\tD1\tD2\n"
    "9\tCID\tD1\tD3\t0.123456\n\n"
)
BIORED = (
    "10|t|BRAF T12A\n"
    "10|a|\n"
    "10\t0\t4\tBRAF\tGeneOrGeneProduct\t673,674\n"
    "10\t0\t4\tBRAF\tGeneOrGeneProduct\t675\n"
    "10\t0\t4\tBRAF\tCellLine\n"
    "10\t5\t9\tT12A\tSequenceVariant\tc|SUB|T|12|A\n"
    "10\t0\t9\tBRAF T12A\tSequenceVariant\tc|SUB|T|12|A,rs5\n"
    "10\tAssociation\t673\tc|SUB|T|12|A\tNovel\n\n"
)
TYPED = "7|t|Urea de 41 mg/dl hoy.\n7\t0\t4\tUrea\tTest\n7\t8\t16\t41 mg/dl\tValue\n7\t17\t20\thoy\tDate\n"
LINK = "7\tREL\t8-16\t0-4\t41 mg/dl\tUrea\n\n"


def _read(content, expected=None):
    return pubtator.read(file_of(content), expected)


def test_every_column_is_read():
    reading = _read(CDR + BIORED)
    cdr, biored = reading.documents
    assert reading.problems == []
    assert (cdr.text, cdr.title_length) == ("Litio y temblor. El litio dañó hígado y riñón.", 16)
    assert [entity.concepts for entity in cdr.entities] == [("MESH:D1",), ("-1",), ("D2", "D3")]
    assert cdr.entities[2].parts == ("hígado", "riñón")
    variant = "c|SUB|T|12|A"
    assert [e.concepts for e in biored.entities] == [
        ("673", "674"),
        ("675",),
        (),
        (variant,),
        (variant, "rs5"),
    ]
    assert list(map(astuple, biored.concept_relations)) == [("Association", "673", variant, "Novel", None)]


@pytest.mark.parametrize(
    "content", [CDR, BIORED, TYPED + LINK, "7|t|Urea de 41 mg/dl.\n" + LINK, "1|t|\n1|a|x\n\n"]
)
@pytest.mark.parametrize("by_way_of", ["b.PubTator", "b.jsonl"])
def test_a_file_is_written_back_byte_for_byte(content, by_way_of):
    assert not harness.convert(write("a.PUBTATOR", content), by_way_of)
    assert not harness.convert(by_way_of, "c.pubtator")
    assert Path("c.pubtator").read_bytes() == content.encode()


def test_all_of_bc5cdr_is_written_back(real_data):
    for path in (real_data / "bc5cdr").glob("**/*.txt"):
        written = "".join(pubtator.write(catalogue.read(path).usable()))
        assert written.split("\n") == [line.rstrip("\t") for line in path.read_text("utf-8").split("\n")]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "  \r\n"),
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.replace("9\t", "9\t\t"),
        lambda text: "id\ttype\tsource\ttarget\n" + text,
    ],
)
def test_a_file_that_an_editor_changed_reads_as_it_was_annotated(change):
    (document,), (clean,) = _read(change(CDR)).usable(), _read(CDR).documents
    assert replace(document, text=document.text.rstrip()) == clean


@pytest.mark.parametrize("dialect", [Parser, CdrParser])
def test_a_tab_may_be_doubled_anywhere_up_to_the_ids(dialect):
    (clean,) = pubtator.read(file_of(CDR), dialect=dialect).usable()
    for at in (n for n, character in enumerate(CDR) if character == "\t" and n != CDR.index("\thígado|")):
        (read,) = pubtator.read(file_of(f"{CDR[:at]}\t{CDR[at:]}"), dialect=dialect).usable()
        assert list(map(astuple, read.entities)) == list(map(astuple, clean.entities)), CDR[at:]
        assert read.concept_relations == clean.concept_relations


@pytest.mark.parametrize(
    ("columns", "concepts"), [("\tChemical\tD1", ("D1",)), ("\tChemical", ()), ("Litio\tChemical\t\t0.9", ())]
)
def test_a_mention_may_lack_its_text_or_its_ids(columns, concepts):
    (read,) = pubtator.read(file_of(f"9|t|Litio\n9\t0\t5\t{columns}\n")).usable()
    assert [(entity.label, entity.concepts) for entity in read.entities] == [("Chemical", concepts)]


@pytest.mark.parametrize(
    ("line", "read", "warnings"),
    [
        ("0\t7\tDisease\tDisease\t\t1", [("Disease", ())], 1),
        ("0\t7\tDisease\tDisease\t\t1e-05", [("Disease", ())], 0),
        ("0\t7\tDisease\tDisease\t\trenal|hepatic", [("Disease", ())], 0),
        ("0\t7\t\tDisease\tD2", [("Disease", ("D2",))], None),
        ("0\t7\tDisease\t\tD2", [], 1),
        ("Association\tD1\t\tNovel", [], 1),
    ],
)
def test_a_column_that_is_empty_by_right_is_not_filled_from_the_next(line, read, warnings):
    reading = pubtator.read(file_of(f"9|t|Disease\n9\t{line}\n"))
    (document,) = reading.documents
    assert [(entity.label, entity.concepts) for entity in document.entities] == read
    assert not document.concept_relations
    assert warnings in (None, len(reading.problems))


def test_concept_ids_are_no_part_of_an_entitys_equality():
    entity = Entity("A", ((0, 1),), concepts=("D1",))
    assert {entity} == {Entity("A", ((0, 1),))}
    assert entity.shifted(2).concepts == ("D1",)


def test_a_document_keeps_everything_in_another_language():
    (document,) = _read(CDR).documents
    assert document.in_language("es") == replace(document, language="es")


def test_a_system_sees_no_relation_between_concepts():
    (document,) = _read(BIORED).documents
    assert document.without_gold() == Document("10", "BRAF T12A", title_length=9)
    given = document.without_gold("entities")
    assert given.concept_relations == document.annotated().concept_relations == ()
    assert sorted(e.concepts for e in given.entities) == sorted(e.concepts for e in document.entities)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("9\t1\t6\tLitio\tChemical", "the span 1-6 holds 'itio ', not 'Litio'"),
        ("9\t0\t99\tLitio\tChemical", "runs past"),
        ("9\t5\t0\tLitio\tChemical", "cannot end at '0'"),
        ("9\t0\t5\tLitio\tChemical\tD1\t\tchecked", "not read: 'checked'"),
        ("9\tCID\tD1", "is skipped"),
        ("8|a|Otro resumen.", "an abstract and no title"),
    ],
)
def test_a_line_that_does_not_fit_is_named(line, message):
    (problem,) = _read(CDR + line).problems
    assert (problem.line, message in problem.cause) == (9, True)


def test_a_corpus_whose_mentions_are_off_is_refused(cli):
    write("train.pubtator", CDR.replace("|t|", "|t|1. "))
    ran = cli("data", "inspect", write("a.toml", 'train = "train.pubtator"'))
    assert (ran.status, "must have been changed" in ran.err) == (2, True)


def test_a_prediction_of_concepts_needs_no_text():
    for expected in (None, _read(CDR).documents):
        reading = _read("9\tCID\tD1\tD2\t0.5\n", expected)
        assert (reading.problems, len(reading.documents[0].concept_relations)) == ([], 1)


@pytest.mark.parametrize("second", [CDR, "9|t|Litio y temblor.\n9|a|Otro resumen.\n", "9|a|Otro resumen.\n"])
def test_two_documents_with_one_id_are_refused(second):
    with pytest.raises(InputError, match=r"file\.txt:\d+: document 9 .* its own id"):
        _read(CDR + second).usable()


def test_a_prediction_may_repeat_its_text_line_and_is_told_so():
    block = "7|t|Urea de 41 mg/dl.\n" + LINK
    (problem,) = _read(block * 2, _read(block).documents).problems
    assert ("also on line 1" in problem.cause, problem.is_fault) == (True, False)


@pytest.mark.parametrize("labels", [("Test", "Value", "Date"), ("EVENT", "RML", "EVENT")])
def test_a_perfect_system_is_perfect_under_strict(cli, labels):
    block = TYPED + LINK
    for old, new in zip(("Test", "Value", "Date"), labels, strict=True):
        block = block.replace(old, new)
    write("train.pubtator", block + "8|t|Sin datos.\n")
    task = write("a.toml", 'train = "train.pubtator"\nmetric = "strict"')
    test, value, date = map(Entity, labels, [((0, 4),), ((8, 16),), ((17, 20),)], strict=True)
    system = plugin(f"[d.annotated([{date}], [Link('REL', {value}, {test})]) for d in documents]")
    assert results_of(cli("run", task, system, "--json"))[0]["f1"] == 1


def test_a_testlink_submission_holds_only_texts_and_links():
    link = "Link('of', Entity('Value', ((2, 3),), concepts=('D1',)), Entity('Test', ((0, 1),)))"
    harness.submit(
        "sample", plugin(f"[d.annotated([Entity('X', ((4, 5),))], [{link}]) for d in documents]"), "r.txt"
    )
    lines = Path("r.txt").read_text("utf-8").splitlines()
    assert {line.split("\t")[1] for line in lines if line and "|t|" not in line} == {"REL"}


def test_concepts_that_no_metric_scores_are_named(cli):
    write("train.pubtator", CDR + TYPED + LINK)
    task = write("a.toml", 'train = "train.pubtator"')
    assert "2 relations between concepts" in cli("validate", task, "train.pubtator", "--split", "train").out
    assert "relations between concepts are not scored" in cli("data", "inspect", task).err


def test_what_other_formats_cannot_hold_is_counted():
    assert harness.convert(write("a.pubtator", CDR), "folder") == {
        "concept ids of entities": 4,
        "the parts of composite mentions": 2,
        "relations between concepts": 2,
        "where titles end": 1,
    }


def test_a_label_that_would_break_its_line_is_refused():
    document = linked("urea alta", ("alta", "urea"))
    odd = document.annotated(links=[Link("REL", Entity("a\tb", ((0, 4),)), document.entities[0])])
    with pytest.raises(InputError, match="cannot hold the tab"):
        list(pubtator.write([odd]))
