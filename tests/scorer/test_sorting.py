"""Telling formats apart: every file is read as what it is, or is named."""

import io
import sys
from pathlib import Path

import pytest
from helpers import write

from harness.extraction.notes import Notes
from scorer import InputError
from scorer.formats import catalogue

PUBTATOR = "7|t|Urea de 41 mg/dl.\n7\tREL\t8-16\t0-4\n"
JSONL = '{"id": "j", "text": "Sodio 140"}\n'
BRAT = {"b.txt": "Urea", "b.ann": "T1\tTest 0 4\tUrea\n"}
ROWS = [("id", "texto"), ("1", "Urea de 41 mg/dl"), ("2", "Sodio de 140 mmol/l")]
PROSE = "Acude a urgencias con fiebre y una urea de 41 mg/dl"


def _folder(contents, name="corpus"):
    for path, content in contents.items():
        write(Path(name, path), content)
    return Path(name)


def _table(rows, delimiter):
    return "".join(delimiter.join(row) + "\r\n" for row in rows)


def _texts(*paths, format=None):
    return {note.document.id: note.document.text for note in Notes(list(map(Path, paths)), format)}


def test_a_folder_of_mixed_formats_is_read_whole():
    folder = _folder(BRAT | {"a.PubTator": PUBTATOR, "p.txt": PUBTATOR.replace("7", "8"), "c.jsonl": JSONL})
    ids = {document.id for document in catalogue.read(folder).usable()}
    assert ids == set(_texts(folder)) == {"7", "8", "b", "j"}


def test_notes_beside_annotated_files_are_read():
    folder = _folder({"a.txt": "Una nota.", "b.txt": PUBTATOR, "c.jsonl": JSONL})
    assert {document.id for document in catalogue.read(folder).usable()} == {"a", "7", "j"}


def test_a_task_takes_one_format_and_names_what_it_leaves(cli):
    _folder(BRAT | {"c.jsonl": JSONL})
    ran = cli("data", "inspect", write("a.toml", 'train = "corpus"'))
    assert (ran.status, "brat (b.ann) and jsonl (c.jsonl)" in ran.err) == (2, True)
    ran = cli("data", "inspect", write("a.toml", 'train = "corpus"\nformat = "brat"'))
    assert "no brat files: c.jsonl" in ran.err


def test_files_of_no_format_are_named(cli):
    ran = cli("convert", _folder(BRAT | {"scan.pdf": "%PDF", "stats.xml": "<stats/>"}), "out.jsonl")
    assert (ran.status, "scan.pdf, stats.xml" in ran.err) == (0, True)


def test_brats_settings_and_a_readme_are_no_other_format():
    folder = _folder(BRAT | {"annotation.conf": "[entities]\nTest\n", "README.txt": "Ours.", "LICENSE": "CC"})
    for reading in (catalogue.read(folder), catalogue.read(folder, "brat")):
        assert ([document.id for document in reading.documents], reading.problems) == (["b"], [])


@pytest.mark.parametrize(
    ("names", "format"),
    [
        (["a.txt", "a.a1", "a.a2", "README"], "brat"),
        (["exportedproject.json", "source/a.txt", "annotation/a.txt/admin.zip", "log/event.log"], "xmi"),
        (["p/source/a.txt", "p/annotation/a.txt/admin.xmi", "p/annotation/a.txt/TypeSystem.xml"], "xmi"),
        (["a.zip"], "xmi"),
    ],
)
def test_an_export_of_many_kinds_of_file_is_one_format(names, format):
    assert catalogue.detect(catalogue.files_at(_folder(dict.fromkeys(names, "x")))).name == format


@pytest.mark.parametrize(
    "contents",
    [
        {"a.pubtator": PUBTATOR, "b.jsonl": JSONL.replace('"j"', "7")},
        {"a.jsonl": JSONL, "b.jsonl": JSONL},
        {"j.txt": "Una nota.", "a.jsonl": JSONL},
    ],
)
def test_one_id_in_two_files_never_becomes_one_document(cli, caplog, contents):
    assert len(_texts(_folder(contents))) == 2
    assert "too, so this one is" in caplog.text
    ran = cli("convert", "corpus", "out")
    assert (ran.status, "its own id" in ran.err, Path("out").exists()) == (2, True, False)


def test_predict_refuses_one_id_twice_in_a_file():
    with pytest.raises(InputError, match="also on line 1"):
        _texts(write("a.jsonl", JSONL * 2))


@pytest.mark.parametrize(
    "note",
    [
        "Grupo|A|Rh positivo.\nGlucosa\t90 mg/dl\nUrea\t41 mg/dl\n",
        "Grupo|A|Rh positivo.",
        "Linfocitos|T|CD4 bajos.\nLinfocitos\t1200\t3000\n",
        "Varón de 40 años.\nTroponina|t|0,01 ng/ml\nGlucosa\t90\n",
        "Prueba\tValor\tUnidad\nGlucosa\t90\tmg/dl\nUrea\t41\tmg/dl\n",
        "Prueba;Valor\nGlucosa;90 mg/dl\nUrea;41 mg/dl\n",
        f"Varón, fumador\n{PROSE}, y tos\n{PROSE}, y sed\n",
        "Glucosa 90,5 mg/dl en ayunas\nUrea 41,2 mg/dl en ayunas\n",
        "[Urgencias] Urea alta.",
    ],
)
def test_a_note_stays_whole(note):
    assert _texts(write("a.txt", note)) == {"a": note}


@pytest.mark.parametrize(
    "content",
    [
        "a|t|Urea alta\n",
        "# ours\n7|T|Urea alta\n",
        "a|t|Urea\nb|t|Sodio\nbajo\ny\nmás\n",
        "7\tREL\t8-16\t0-4\n",
    ],
)
def test_pubtator_is_known_without_annotations_or_without_texts(content):
    assert catalogue.detect(catalogue.files_at(write("a.txt", content))).name == "pubtator"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", _table(ROWS, ",")),
        ("a.CSV", "texto\nUrea 41\nSodio 140\n"),
        ("a.tsv", _table(ROWS, "\t")),
        ("a.xlsx", b"PK\x03\x04\0"),
        ("a.parquet", b"PAR1\0"),
        ("a.txt", _table(ROWS, "\t").encode("utf-16")),
        ("a.txt", _table(ROWS[1:], "\t")),
        ("a.txt", _table(ROWS[:2], ", ")),
        ("a.txt", "Notas de enero;\n\n" + _table(ROWS, ";")),
        ("a.dat", _table([("nombre", "historia"), ("Ana", f'"{PROSE},\ny tos"'), ("Eva", PROSE)], ",")),
        ("export", _table(ROWS, "|")),
    ],
)
def test_a_table_is_never_taken_for_one_note(cli, name, content):
    with pytest.raises(InputError, match=f"{name}: (there is no column 'text'|this table cannot be read)"):
        _texts(write(name, content))
    assert "this is a table" in cli("convert", name, "out.jsonl").err


def test_a_table_is_known_however_it_comes(monkeypatch, caplog):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(_table(ROWS, ",").encode())))
    folder = _folder({"a.csv": _table(ROWS, ",")})
    for path, format in (("-", None), (folder, None), (folder / "a.csv", "csv")):
        with pytest.raises(InputError, match=r"this is a table|there is no column 'text'"):
            _texts(path, format=format)
    assert list(_texts(folder / "a.csv", format="text")) == ["a"]
    assert list(_texts(_folder({"b.txt": "Urea"}))) == ["b"]
    assert "passed over a.csv" in caplog.text


@pytest.mark.parametrize("name", ["a.json", "a.ndjson", "a.txt"])
def test_json_under_another_name_is_never_one_note(name):
    assert _texts(write(name, JSONL + JSONL.replace('"j"', "2"))) == {"j": "Sodio 140", "2": "Sodio 140"}
    with pytest.raises(InputError, match="on each line"):
        _texts(write(name, f"[\n{JSONL}]"))


def test_predict_names_the_keys_that_it_leaves_and_stops_listing_after_a_few(caplog):
    _texts(_folder({f"{n}.jsonl": f'{{"id": {n}, "text": "a", "fecha": "hoy"}}' for n in range(13)}))
    assert (caplog.text.count("fecha"), "3 more warnings" in caplog.text) == (10, True)


def test_predict_names_a_file_without_documents(caplog):
    assert _texts(write("a.jsonl", "")) == {}
    assert "a.jsonl: found no jsonl documents" in caplog.text


def test_predict_takes_only_the_text_of_a_brat_document():
    folder = _folder(BRAT | {"b.txt": PUBTATOR})
    assert _texts(folder) == _texts(folder / "b.ann") == {"b": PUBTATOR}
