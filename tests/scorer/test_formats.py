import subprocess
import sys
import unicodedata
from dataclasses import replace
from pathlib import Path, PurePosixPath

import pytest
from helpers import file_of, linked, pairs_in, write, zip_of

from scorer import Document, Entity, InputError, files
from scorer.files import open_tree, tree_of
from scorer.formats import brat, catalogue, collection, pubtator, tokens, xmi
from scorer.problems import Handling, Official

CLEAN = "7|t|Urea de 41 mg/dl.\n7\tREL\t8-16\t0-4\t41 mg/dl\tUrea\n"
INPUT = [Document("7", "Urea de 41 mg/dl.")]


@pytest.mark.parametrize(
    ("line", "official"),
    [
        ("7\t\tREL\t8-16\t0-4", Official.MISREADS),
        ("7\tREL\t\t8-16\t0-4", Official.MISREADS),
        ("7\tREL \t8-16\t0-4", Official.MISREADS),
        ("7\tREL\t8–16\t0-4", Official.MISREADS),
        ("7\tREL\t8-16 \t0-4", Official.MISREADS),
        ("7\tREL\t8 - 16\t0-4", Official.MISREADS),
        ("7\tREL\t8-16\t0-4\xa0", Official.MISREADS),
        ("07\tREL\t8-16\t0-4", Official.MISREADS),
        ("7 \tREL\t8-16\t0-4", Official.MISREADS),
        ("\ufeff7\tREL\t8-16\t0-4", Official.MISREADS),
        ("7\tREL\t8-16\t0-4\t41 mg/dl\tUrea\ta|t|b", Official.MISREADS),
        ("7\tREL\t8-16 0-4", Official.STOPS),
        ("# by hand\n7\tREL\t8-16\t0-4", Official.STOPS),
    ],
)
def test_pubtator_slips_are_repaired_and_reported(line, official):
    reading = pubtator.read(file_of(line), INPUT)
    assert pairs_in(reading.usable()[0]) == [("41 mg/dl", "Urea")]
    assert [(p.line, p.official, p.handling) for p in reading.problems] == [(1, official, Handling.REPAIRED)]


@pytest.mark.parametrize(
    "extra",
    ["id\ttype\tsource\ttarget", "7\t0\t4\tUrea\tEVENT", "7\tREL\tMESH:8-16\t0-4", "7|a|", "system\tcrf"],
)
def test_pubtator_lines_that_the_official_scorer_takes_in_its_stride(extra):
    reading = pubtator.read(file_of(CLEAN + extra), INPUT)
    assert len(reading.usable()[0].relations) == 1
    assert not any(problem.is_fault for problem in reading.problems)


def test_a_bad_span_is_refused_with_file_line_and_remedy():
    with pytest.raises(InputError) as error:
        pubtator.read(file_of(CLEAN + "7\tREL\t0-4\t84-8", "run1.txt")).usable()
    assert (
        str(error.value)
        == "run1.txt:3: the target span 84-8 ends before it starts. Expected START-END, such as 84-87."
    )


@pytest.mark.parametrize("extra", ["wrapped onto a new line", "7\tREL\t8-16", "7|t|Another text."])
def test_pubtator_lines_of_unknown_meaning_are_refused(extra):
    with pytest.raises(InputError, match=r"file\.txt:3: "):
        pubtator.read(file_of(CLEAN + extra)).usable()


def test_a_prediction_needs_no_text_and_may_be_cp1252():
    for content in (b"7|t|\n7\tREL\t8-16\t0-4", CLEAN.encode() + b"7\tREL\t8-16\t0-4\t\t\t\t\xf1"):
        assert not any(problem.is_fault for problem in pubtator.read(file_of(content), INPUT).problems)


def test_mismatched_ids_are_named():
    causes = [p.cause for p in pubtator.read(file_of(CLEAN + "9|t|x"), [*INPUT, Document("8", "y")]).problems]
    assert causes == [
        "documents of the input are absent: 8.",
        "documents that the input lacks are not scored: 9.",
    ]


def test_pubtator_lines_end_only_at_line_feeds_and_carriage_returns():
    assert pubtator.read(file_of("1|t|a\u2028b\x85c\fd  \r")).usable()[0].text == "a\u2028b\x85c\fd  "


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["año", "± 5 µg/l “así” ñ", "¿Tos?", "T1\tX 0 1\t%\n" * 40 + "é", "€€€ ½ ñ"])
def test_text_in_each_encoding(text, encoding):
    assert file_of(text.encode(encoding)).decode().text == text


@pytest.mark.parametrize("counted", ["\n", "\r\n"])
@pytest.mark.parametrize("saved", ["\n", "\r\n"])
def test_the_text_column_settles_how_brat_offsets_count_line_ends(counted, saved):
    start = len(f"Uno.{counted}Dos.{counted}")
    tree = tree_of(
        [("a.txt", f"Uno.{saved}Dos.{saved}Urea alta"), ("a.ann", f"T1\tTest {start} {start + 4}\tUrea\n")]
    )
    (document,) = brat.read(tree).usable()
    assert document.text_of(document.entities[0]) == "Urea"
    (aligned,) = brat.read(tree, [Document("a", "Uno.\nDos.\nUrea alta")]).usable()
    assert aligned.entities[0].spans == ((10, 14),)


@pytest.mark.parametrize(
    "change", [lambda text: text.replace("\n", "  \n"), lambda text: unicodedata.normalize("NFD", text)]
)
def test_a_text_that_an_editor_changed_reads_as_it_was_annotated(change):
    document = linked("Varón.\nAnálisis: úrea alta", ("alta", "úrea"))
    for format in (catalogue.FORMATS["brat"], catalogue.FORMATS["pubtator"]):
        pieces = [
            (name, change(text) if name.endswith(".txt") else text)
            for name, text in format.write([document], "a")
        ]
        assert pairs_in(format.read(tree_of(pieces), None, False).usable()[0]) == [("alta", "úrea")]


def test_a_brat_text_that_was_rewritten_is_refused():
    document = linked("urea alta, sodio bajo", ("alta", "urea"), ("bajo", "sodio"))
    with pytest.raises(InputError, match=r"Has 1\.txt been edited"):
        brat.read(
            tree_of((dict(brat.write([document])) | {"1.txt": f"Hoy: {document.text}"}).items())
        ).usable()


def test_ordinary_brat_may_hold_what_the_shared_task_forbids():
    annotations = (
        "T1\tTest 0 4\tUrea\n\nA1\tLevel T1 high\nN1\tReference T1 X:1\turea\n#1\tAnnotatorNotes T1\tok\n"
    )
    reading = brat.read(tree_of([("a.txt", "Urea"), ("a.ann", annotations)]))
    assert (reading.problems, reading.passed_over) == ([], {"attributes": 1, "normalisations": 1, "notes": 1})


def _collection(text, annotations, expected=None, **choices):
    return collection.read(file_of(text), file_of(annotations, "file.ann"), expected, **choices)


def test_a_relation_to_a_repeated_id_means_the_first_in_sorted_order():
    reading = _collection(
        "uno dos tres", "T1\tA 4 7\tdos\nT1\tA 0 3\tuno\nT2\tA 8 12\ttres\nR1\tx Arg1:T1 Arg2:T2\n"
    )
    assert pairs_in(reading.usable()[0]) == [("uno", "tres")]
    assert [problem.line for problem in reading.problems if problem.is_fault] == [2]


def test_a_group_relates_its_first_member_to_each_other():
    reading = _collection("a b c", "T1\tA 0 1\ta\nT2\tA 2 3\tb\nT3\tA 4 5\tc\n*\tsame-as T1 T2 T3\n")
    assert pairs_in(reading.usable()[0]) == [("a", "b"), ("a", "c")]


@pytest.mark.parametrize(
    ("text", "annotations", "is_fault"),
    [
        ("  Uno.\nLa tos.", "T1\tA 10 13\ttos\n", True),
        ("Uno.\n  \nLa tos.", "T1\tA 11 14\ttos\n", True),
        ("Uno.\nLa,  tos.", "T1\tA 10 13\ttos\n", True),
        ("Uno.\r\nLa tos.", "T1\tA 9 12\tx\n", True),
        ("Uno.\nLa tos.", "T1\tA 8 11\t\n", True),
        ("Uno.\nLa tos.", "T1 A 8 11 tos\n", True),
        ("Uno.\n\nLa tos.", "T1\tA 8 11\ttos\n", False),
        ("UNO\nLa tos\n\n", "T1\tA 7 10\ttos\n", False),
    ],
)
def test_entities_land_where_their_author_meant(text, annotations, is_fault):
    reading = _collection(text, annotations, [Document("1", "Uno."), Document("2", "La tos.")])
    assert reading.usable()[1].entities == (Entity("A", ((3, 6),)),)
    assert any(problem.is_fault for problem in reading.problems) == is_fault


@pytest.mark.parametrize(
    "damage",
    [
        lambda text, annotations: (text, annotations),
        lambda text, annotations: (text, annotations.replace("\n", "\r\n")),
        lambda text, annotations: (text, annotations + "T1\tA 0 3\tLas\nR0\tx Arg1:T1 Arg2:T6001\n"),
        lambda text, annotations: (text, "T6001\tA 0 3\tLas\n" + annotations),
        lambda text, annotations: (text, annotations.replace("T6001\t", "T6001 ")),
        lambda text, annotations: (text, annotations + "E1\tA:T6001 Role:T6002\n*\tsame-as T6002 T6001\n"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\n\n"])
def test_an_excerpt_reads_the_scored_sentences_as_the_whole_file_does(damage, line_end):
    documents = [linked(f"Las ureas {n} dieron alto.", ("alto", "ureas"), id=str(n + 1)) for n in range(4000)]
    gold = [d if 3000 <= n < 3004 else d.without_gold() for n, d in enumerate(documents)]
    padded = [replace(d, text=d.text + " " * (len(line_end) - 1)) for d in documents]
    text = "".join(d.text + line_end for d in documents)
    text, annotations = damage(text, "".join(collection.standoff.lines_of(padded)))
    quick, whole = (_collection(text, annotations, gold, quick=quick).usable() for quick in (True, False))
    assert quick == whole[3000:3004]
    assert pairs_in(quick[1]) == [("alto", "ureas")]


@pytest.mark.parametrize(
    ("damage", "is_excerpt"), [("T9999\tA 90000 90003\n", True), ("R0\tx Arg1:T1 Arg2:T6001\n", False)]
)
def test_an_excerpt_forgives_what_the_scorer_of_2021_does_but_no_id_from_beyond_it(damage, is_excerpt):
    documents = [
        linked(f"Las ureas {n:04} dieron alto.", ("alto", "ureas"), id=str(n + 1)) for n in range(4000)
    ]
    gold = [d if 3000 <= n < 3300 else d.without_gold() for n, d in enumerate(documents)]
    text, annotations = collection.write(documents)
    quick, whole = (
        collection.read(file_of(text), file_of(damage + annotations), gold, quick=quick, forgiving=True)
        for quick in (True, False)
    )
    assert quick.is_excerpt == is_excerpt
    assert quick.usable() == whole.usable()[3000:3300]
    assert quick.problems == whole.problems


def test_tokens_are_read_and_must_fit_their_text():
    document = Document("7", "Urea alta. Bien", sentences=(((0, 4), (5, 9), (9, 10)), ((11, 15),)))
    tree = tree_of([("folder/7.tsv", "1-1\t0-4\tUrea\n1-2\t5-9\talta\n1-3\t9-10\t.\n\n2-1\t11-15\tBien\n\n")])
    assert tokens.read(tree, [replace(document, sentences=())]).usable() == [document]
    with pytest.raises(InputError, match=r"7\.tsv:2: the text has 'baja'"):
        tokens.read(tree, [Document("7", "Urea baja. Bien")]).usable()


def _tokens_of(content):
    tree = {PurePosixPath("7.tsv"): file_of(content, "7.tsv")}
    return tokens.read(tree, [Document("7", "Niña sana.")]).usable()[0].sentences


@pytest.mark.parametrize("first", ["Niña\t_\tEVENT[1]", unicodedata.normalize("NFD", "Niña")])
def test_tokens_may_have_more_columns_and_other_accents(first):
    assert _tokens_of(f"#Text=Niña sana.\n1-1\t0-4\t{first}\n1-2\t5-9\tsana\n") == (((0, 4), (5, 9)),)


def test_a_token_file_cut_short_is_refused():
    with pytest.raises(InputError, match=r"7\.tsv: the tokens stop before 'sana\.'"):
        _tokens_of("1-1\t0-4\tNiña\n")


XMI = """<?xml version="1.0"?>{doctype}<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:cas="http:///uima/cas.ecore"
xmlns:custom="http:///webanno/custom.ecore"><custom:EVENT xmi:id="2" begin="4" end="8"/>{body}
<custom:RML xmi:id="3" begin="9" end="13" PERTAINSTO="4"/><custom:RMLPERTAINSTOLink xmi:id="4" target="2"/>
<cas:Sofa xmi:id="1" sofaString="🙂&#13;&#10;Urea alta"/></xmi:XMI>"""


def test_xmi_offsets_count_carriage_returns_and_utf16_units():
    (document,) = xmi.read(tree_of([("a.xmi", XMI.format(doctype="", body=""))])).usable()
    assert pairs_in(document) == [("alta", "Urea")]
    assert pairs_in(pubtator.read(file_of("".join(pubtator.write([document])))).usable()[0]) == [
        ("alta", "Urea")
    ]


def test_xmi_loads_no_external_entity():
    other = write("other.xml", '<Sofa sofaString="from another file"/>').resolve()
    doctype = f'<!DOCTYPE x [<!ENTITY other SYSTEM "{other.as_uri()}">]>'
    (document,) = xmi.read(tree_of([("a.xmi", XMI.format(doctype=doctype, body="&other;"))])).usable()
    assert document.text.endswith("Urea alta")


@pytest.mark.parametrize(
    ("contents", "named", "format"),
    [
        ({"a.txt": CLEAN}, "a.txt", "pubtator"),
        ({"a.txt": "x"}, "a.txt", "text"),
        ({"a.txt": "x", "a.ann": ""}, "a.txt", "brat"),
    ],
)
def test_a_txt_is_told_by_its_neighbours_and_its_lines(contents, named, format):
    for name, content in contents.items():
        write(name, content)
    assert getattr(catalogue.detect(catalogue.files_at(Path(named))), "name", "text") == format


def test_a_zip_from_a_mac_reads_as_its_folder():
    path = zip_of(
        "a.zip",
        {
            "mí corpus/a.txt": "x",
            "mí corpus/a.ann": "",
            "__MACOSX/mí corpus/._a.txt": "\0",
            ".DS_Store": "\0",
        },
    )
    assert catalogue.read(path).usable() == [Document("a", "x")]


@pytest.mark.parametrize(
    ("limit", "message"),
    [("MAX_ZIP_ENTRIES", "entries"), ("MAX_UNPACKED_BYTES", "unpacked"), ("MAX_FILE_BYTES", "limit")],
)
def test_limits(monkeypatch, limit, message):
    path = zip_of("a.zip", {"a.txt": "xx", "b.txt": "xx"})
    assert open_tree(path)[PurePosixPath("a.txt")].read() == b"xx"
    monkeypatch.setattr(files, limit, 1)
    with pytest.raises(InputError, match=message):
        open_tree(path)


def test_paths_never_lead_outside():
    with pytest.raises(InputError, match="outside the zip"):
        open_tree(zip_of("a.zip", {"../a.txt": "x"}))
    with pytest.raises(InputError, match="cannot name a file"):
        list(brat.write([Document("../a", "x")]))


def test_the_scorer_loads_no_heavy_library():
    code = "import sys, scorer.formats.catalogue; print({'pandas', 'spacy', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
