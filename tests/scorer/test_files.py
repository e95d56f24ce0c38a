"""Bytes to text, and file names as each system stores them."""

import os
import sys
import unicodedata
import zipfile
from pathlib import Path

import pytest
from helpers import SAMPLE, file_of, results_of, write, zip_of

from scorer import InputError
from scorer.files import File, open_tree, unzipped
from scorer.formats import catalogue

NAME = "niño Ángel"
NFD = unicodedata.normalize("NFD", NAME)
PAIR = {".txt": "Urea alta", ".ann": "T1\tTest 0 4\tUrea\n"}
keeps_names_as_given = pytest.mark.skipif(sys.platform != "linux", reason="other systems change such names")


@pytest.mark.parametrize(
    "text",
    ["…y urea “alta”", "–3 mmol/l", "€", "“SÍ”", "«NEGATIVÓ»", "SÃO", '{"id": "ñ", "spans": [[1, 2]]}'],
)
def test_cp1252_is_read_whatever_it_starts_with(text):
    assert file_of(text.encode("cp1252")).decode().text == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["βhCG con 41 mg/dl", "TNFα ↑GGT", "T1\tTest 0 5\tIL-1β\n", "{ñ}", "a"])
def test_valid_unicode_is_never_taken_for_cp1252(text, encoding):
    assert file_of(text.encode(encoding)).decode().text == text


@pytest.mark.parametrize(
    "content", ["Ácido úrico".encode() + b" a\xf1o", b"\x93alta\x94 \x81", "a".encode("utf-16-le")]
)
def test_bytes_that_fit_no_encoding_are_refused(content):
    with pytest.raises(InputError, match="Save it as UTF-8"):
        file_of(content).decode()


@pytest.mark.parametrize(
    ("name", "form"), [("a.txt", b"%s"), ("a.pubtator", b"1|t|%s"), ("a.jsonl", b'{"id": 1, "text": "%s"}')]
)
def test_one_cp1252_byte_in_utf8_is_refused(cli, name, form):
    ran = cli("convert", write(name, form % ("88 µmol/l.".encode() + b" A\xf1o")), "out.jsonl")
    assert (ran.status, [text in ran.err for text in (name, "Âµ", "mixes encodings")]) == (2, [True] * 3)


def test_a_nul_byte_is_named_with_its_line():
    with pytest.raises(InputError, match="line 2 holds a NUL"):
        file_of("Urea\r\nalta\0\0").decode()


def _zip_without_flag(stored, system):
    """`zipfile` flags every name beyond ASCII, so the bytes are put in afterwards."""
    stand_in = "x" * len(stored)
    with zipfile.ZipFile("run.zip", "w") as archive:
        for suffix, content in PAIR.items():
            entry = zipfile.ZipInfo(stand_in + suffix)
            entry.create_system = system
            archive.writestr(entry, content)
    return write("run.zip", Path("run.zip").read_bytes().replace(stand_in.encode(), stored))


def _folder(stored, folder="run"):
    for suffix, content in PAIR.items():
        write(Path(folder, os.fsdecode(stored) + suffix), content)
    return Path(folder)


@pytest.mark.parametrize(
    "make",
    [
        lambda: _folder(NFD.encode()),
        lambda: zip_of("run.zip", {NFD + suffix: content for suffix, content in PAIR.items()}),
        lambda: _zip_without_flag(NAME.encode(), system=3),
        lambda: _zip_without_flag(NFD.encode(), system=3),
        lambda: _zip_without_flag(NAME.encode(), system=0),
        lambda: _zip_without_flag(NAME.encode("latin-1"), system=3),
        lambda: _zip_without_flag(NAME.encode("cp850"), system=0),
        pytest.param(lambda: _folder(NAME.encode("latin-1")), marks=keeps_names_as_given),
        pytest.param(
            lambda: _folder(NAME.encode("latin-1"), os.fsdecode(b"a\xf1o")), marks=keeps_names_as_given
        ),
    ],
)
def test_a_name_finds_its_gold_however_it_is_stored(cli, make):
    _folder(NAME.encode(), "gold")
    task, run = write("a.toml", 'train = "gold"\ntest = "gold"'), make()
    assert results_of(cli("score", task, run, "--split", "test", "--json"))[0]["f1"] == 1
    assert cli("convert", run, "out.jsonl").status == 0
    assert f'"id": "{NAME}"' in Path("out.jsonl").read_text("utf-8")


@keeps_names_as_given
def test_a_run_is_recorded_under_its_readable_name(cli):
    run = write(os.fsdecode(b"a\xf1o.txt"), (SAMPLE / "test.pubtator").read_bytes())
    assert results_of(cli("score", "sample", run, "--record", "--json"))[0]["system"] == "año"


@keeps_names_as_given
def test_the_two_halves_of_a_document_may_store_their_name_differently():
    write(NFD + ".ann", PAIR[".ann"])
    assert len(catalogue.read(write(NAME + ".TXT", PAIR[".txt"])).usable()[0].entities) == 1


@keeps_names_as_given
def test_a_path_that_differs_only_in_its_accents_gets_a_hint():
    write(f"{NFD}/a.txt", "x")
    with pytest.raises(InputError, match="accents are stored in another way"):
        open_tree(Path(NAME, "a.txt"))


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("second", [NAME, NFD])
def test_two_files_with_one_name_are_refused(second):
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr(f"{NAME}.txt", "one patient")
        archive.writestr(f"{second}.txt", "another")
    with pytest.raises(InputError, match="two files are named"):
        open_tree(Path("a.zip"))


def test_a_link_to_a_folder_is_named(cli):
    write("notes/a.txt", "x")
    Path("notes/more").symlink_to(write("elsewhere/b.txt", "y").parent.resolve())
    assert "more" in cli("convert", "notes", "out.jsonl").err


def test_a_zip_inside_another_is_read_in_memory():
    inner = unzipped(File.at(zip_of("a.zip", {"b/c.txt": "x", ".DS_Store": ""})))
    assert [(str(name), file.name, file.read()) for name, file in inner.items()] == [
        ("b/c.txt", "a.zip/b/c.txt", b"x")
    ]
