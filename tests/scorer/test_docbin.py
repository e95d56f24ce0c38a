"""spaCy's DocBin as a format."""

import subprocess
import sys

import pytest
import spacy
from helpers import SAMPLE, linked, pairs_in, results_of, write
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import DocBin

from scorer import ConceptRelation, Document, Entity, InputError, Link
from scorer.files import tree_of
from scorer.formats import catalogue, docbin
from scorer.spacy_docs import RELATIONS

FORMAT = catalogue.FORMATS["spacy"]
NLP = spacy.blank("es")


def read_back(*documents):
    return FORMAT.read(tree_of(FORMAT.write(documents, "x"))).usable()


def foreign(text, *spans):
    doc = NLP(text)
    doc.ents = [doc.char_span(*span) for span in spans]
    return doc


def file_with(*docs, name="theirs.spacy"):
    return write(name, DocBin(docs=docs, store_user_data=True).to_bytes())


@given(st.text("ab ñ😀.\r\n\t\xa0", min_size=1, max_size=20), st.data())
def test_any_text_and_any_spans_come_back_exactly(text, data):
    spans = st.sets(st.integers(0, len(text)), min_size=2, max_size=2).map(
        lambda ends: (tuple(sorted(ends)),)
    )
    entities = data.draw(st.lists(st.builds(Entity, st.sampled_from("AB"), spans, st.none()), max_size=4))
    (document,) = read_back(Document("7", text).annotated(entities))
    assert (document.id, document.text, set(document.entities)) == ("7", text, set(entities))


def test_empty_files_and_texts():
    assert read_back() == []
    assert read_back(Document("1", "")) == [Document("1", "")]


def test_spacy_finds_the_annotations_where_it_trains_from():
    (doc,) = (
        DocBin().from_bytes(docbin.write([linked("Urea de 41 mg", ("41 mg", "Urea"))])).get_docs(NLP.vocab)
    )
    assert [(span.text, span.label_) for span in doc.ents] == [("Urea", "EVENT"), ("41 mg", "RML")]
    assert (len(doc.spans["sc"]), doc.user_data[RELATIONS]) == (2, {(2, 0): {"REL": 1.0}})


def test_what_it_cannot_hold_is_counted_and_never_moved_to_another_entity():
    short, long = Entity("A", ((0, 1),), concepts=("D1", "D2")), Entity("A", ((0, 1), (2, 3)))
    other = Entity("B", ((4, 5),))
    links = [Link("r", short, other), Link("s", long, other)]
    document = Document("1", "a b c").annotated([], links, [ConceptRelation("CID", "D1", "D2")])
    (back,) = read_back(document)
    assert ([r.label for r in back.relations], back.entities[0].concepts) == (["s"], ("D1", "D2"))
    assert {what for what, count in FORMAT.losses(document) if count} == {
        "the gaps of discontinuous entities",
        "relations of an entity that starts where a longer one does",
        "relations between concepts",
    }


def test_a_file_that_spacy_wrote():
    doc = NLP.create_pipe("sentencizer")(foreign("Urea alta. Bien.", (0, 4, "EVENT"), (5, 9, "RML")))
    doc.user_data[RELATIONS] = {(1, 0): {"REL": 0.9}, (0, 1): {"REL": 0.1}}
    doc.spans["other"] = [doc[:1]]
    reading = catalogue.read(file_with(doc))
    (document,) = reading.usable()
    assert (document.id, pairs_in(document), len(document.sentences)) == ("theirs-1", [("alta", "Urea")], 2)
    assert reading.passed_over == {"spans of the group other": 1}


def test_predictions_without_ids_are_known_by_their_texts():
    path, inputs = file_with(foreign("Dos"), foreign("Uno")), [Document("a", "Uno"), Document("b", "Dos")]
    assert [document.id for document in catalogue.read(path, expected=inputs).usable()] == ["b", "a"]
    assert "theirs-1" in str(catalogue.read(path, expected=inputs[:1]).problems)


def test_bad_files_are_refused(monkeypatch):
    doc = foreign("Urea alta", (0, 4, "EVENT"))
    doc.user_data[RELATIONS] = {(1, 0): {"REL": 1.0}}
    with pytest.raises(InputError, match=r"in document theirs-1, doc._.rel must"):
        catalogue.read(file_with(doc)).usable()
    for content in (b"", b"text", file_with(doc).read_bytes()[:-9]):
        with pytest.raises(InputError, match="no whole DocBin"):
            catalogue.read(write("bad.spacy", content))
    monkeypatch.setattr(docbin, "MAX_UNPACKED_BYTES", 10)
    with pytest.raises(InputError, match="Split it"):
        catalogue.read(file_with(doc))


def test_a_converted_corpus_is_a_task(cli):
    for split in ("train", "test"):
        assert cli("convert", SAMPLE / f"{split}.pubtator", f"{split}.spacy").status == 0
    task = write("t.toml", 'train = "train.spacy"\ntest = "test.spacy"\nmetric = "testlink"')
    own, original = (results_of(cli("run", t, "crf", "--split", "test", "--json")) for t in (task, "sample"))
    assert own[0]["counts"] == original[0]["counts"]
    assert cli("submit", task, "crf", "--out", "runs.zip").status == 0
    assert results_of(cli("score", task, "runs.zip", "--json"))[0]["counts"] == own[0]["counts"]


def test_it_is_not_written_to_a_terminal():
    with pytest.raises(InputError, match="standard output"):
        catalogue.for_output(None, "spacy")


def test_other_work_loads_neither_spacy_nor_openai():
    code = "import sys, harness; harness.compare('sample', 'dictionary'); print({'spacy', 'openai'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
