import gzip
import struct
import unicodedata

import pytest
from helpers import ROOT, span_of, write

from scorer import Document, Entity, InputError
from systems import registry

ROWS = ["hepatitis 1 0 0", "gripe 1 .1 0", "produce 0 1 0", "dañó .1 1 0"]
LABELS = {"Gripe": "Concept", "dañó": "Action"}


def _text(rows, count=None):
    return f"{count or len(rows)} 3\n" + "".join(f"{row}\n" for row in rows)


def _binary(rows):
    entries = (
        word.encode() + b" " + struct.pack("<3f", *map(float, rest)) for word, *rest in map(str.split, rows)
    )
    return f"{len(rows)} 3\n".encode() + b"\n".join(entries)


def _labels(content, name="v.vec"):
    text = "La Hepatitis produce"
    entities = [
        Entity(label, (span_of(text, word),))
        for word, label in (("Hepatitis", "Concept"), ("produce", "Action"))
    ]
    system = registry.find("word2vec").create({"vectors": write(name, content)})
    system.fit([Document("1", text, "es").annotated(entities)])
    (answer,) = system.predict([Document("2", "La Gripe dañó", "es")])
    return {answer.text_of(entity): entity.label for entity in answer.entities}


CLEAN = _text(ROWS)
SAVED = {
    "capitalised.vec": CLEAN.title(),
    "upper-case.bin": _binary([row.upper() for row in ROWS]),
    "lower-case-wins.vec": _text(["Gripe 0 1 0", *ROWS]),
    "first-wins.vec": _text([*ROWS, "GRIPE 0 1 0"]).replace("gripe", "Gripe"),
    "decomposed.vec": unicodedata.normalize("NFD", CLEAN),
    "mark.vec": CLEAN.encode("utf-8-sig"),
    "crlf.vec": CLEAN.replace("\n", " \r\n"),
    "cr.vec": CLEAN.replace("\n", "\r"),
    "blank-lines.vec": "\n" + CLEAN.replace("\n", "\n\n"),
    "tabs.tsv": CLEAN.replace(" ", "\t"),
    "glove.txt": "\n".join(ROWS),
    "odd-words.vec": _text(["dolor agudo 0 0 1", "\xa0 0 0 1", "  0 0 1", "12 0 0 1", *ROWS]),
    "added-rows.vec": _text(ROWS, count=2),
    "text.bin": CLEAN,
    "V.BIN": _binary(ROWS),
    "packed.vec.gz": gzip.compress(CLEAN.encode()),
    "packed.bin.gz": gzip.compress(_binary(ROWS)),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_vector_file_gives_the_same_labels_however_it_was_saved(name):
    assert _labels(SAVED[name], name) == LABELS


def test_a_word_cut_in_mid_letter_spoils_no_other(cli):
    folder = ROOT / "tests/faults/cut-vector-word"
    ran = cli("run", folder / "t.toml", "word2vec", "--set", f"vectors={folder / 'cut.bin'}")
    assert ran.status == 0, ran.err
    assert "1 word(s), such as 'inyecci" in ran.err

    assert _labels(_text([*ROWS, "inyecci? 0 0 1"]).encode().replace(b"?", b"\xc3")) == LABELS


REFUSED = {
    "utf-16.vec": (CLEAN.encode("utf-16"), "in UTF-8"),
    "cp1252.vec": (_text([*ROWS, "niño 0 0 1", "día 0 0 1"]).encode("cp1252"), "Save it as UTF-8"),
    "lone-number.vec": (_text([*ROWS, "tos 1"]), r":6: 'tos 1' is not a word and then 3 numbers"),
    "extra-number.vec": (_text([*ROWS, "tos 1 0 0 0"]), ":6: "),
    "no-word.vec": (_text([*ROWS, "1 0 0"]), ":6: "),
    "commas.vec": (CLEAN.replace(".", "0,"), ":3: "),
    "nan.vec": (_text([*ROWS, "tos nan 0 0"]), "'tos' holds NaN"),
    "nan.bin": (_binary([*ROWS, "tos nan 0 0"]), "'tos' holds NaN"),
    "cut.vec": (_text(ROWS, count=9), "announces 9 words, but 4 follow"),
    "cut.bin": (_binary(ROWS)[:-3], "cannot be read as a vector file"),
    "empty.vec": ("", "holds no vectors"),
    "binary.w2v": (_binary(ROWS), r"name that ends in \.bin"),
    "cc.es.bin": (struct.pack("<3i", 793712314, 12, 300), r"fastText model\. Give the \.vec"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_faulty_vector_file_is_refused_with_the_cause(name):
    content, message = REFUSED[name]
    with pytest.raises(InputError, match=message):
        _labels(content, name)


def test_vectors_for_none_of_the_training_entities_are_reported(caplog):
    assert _labels(_text(["Grippe 1 0 0"])) == {}
    assert "no training entity has a vector" in caplog.text
