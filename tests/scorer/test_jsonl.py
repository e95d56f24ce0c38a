import json
import math
import unicodedata
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import file_of, linked, pairs_in, results_of, write

import harness
from scorer import Document, Entity, InputError
from scorer.formats import jsonl, rows

FIRST = linked("Varón.\nÚrea de 41 mg/dl.", ("41 mg/dl", "Úrea"), id="ñ1")
SECOND = linked("Sodio de 140.", ("140", "Sodio"), id="2")
CLEAN = "".join(jsonl.write([FIRST, SECOND]))


def _read(*lines, expected=None):
    content = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
    return jsonl.read(file_of(content, "a.jsonl"), expected)


@pytest.fixture
def task():
    write("gold.jsonl", CLEAN)
    return write("a.toml", 'train = "gold.jsonl"\ntest = "gold.jsonl"')


def test_entities_carry_their_text_but_never_in_a_record():
    assert [entity["text"] for entity in json.loads(CLEAN.split("\n")[0])["entities"]] == ["41 mg/dl", "Úrea"]
    assert rows.annotations_as_json(SECOND)["entities"][0] == {"label": "RML", "spans": ((9, 12),)}


def test_an_edited_corpus_is_noticed():
    with pytest.raises(InputError, match=r"a\.jsonl:2: the span 9-12 holds .* not '140'.* been edited"):
        _read(CLEAN.replace("Sodio de", "El sodio es de")).usable()


def test_a_corpus_whose_accents_were_decomposed_reads_as_it_was_annotated():
    assert pairs_in(_read(unicodedata.normalize("NFD", CLEAN)).usable()[0]) == [("41 mg/dl", "Úrea")]


def test_the_names_of_a_relations_ends_survive():
    document = replace(SECOND, roles=frozenset({("REL", "Value", "Test")}))
    assert _read(*jsonl.write([document])).usable()[0].roles == document.roles


def test_a_document_that_is_one_sentence_stays_one():
    read = _read(*jsonl.write([FIRST, replace(SECOND, is_sentence=True)])).usable()
    assert [document.is_sentence for document in read] == [False, True]


@pytest.mark.parametrize("kept", [(), ("text",), ("is_sentence",), ("text", "is_sentence")])
def test_an_answer_to_sentences_is_known_by_its_ids(kept):
    for split, document in {
        "train": FIRST,
        "dev": SECOND,
        "test": linked("Hb 9", ("9", "Hb"), id="3"),
    }.items():
        write(f"{split}.jsonl", "".join(jsonl.write([replace(document, is_sentence=True)])))
    task = write("a.toml", 'train = "train.jsonl"\ndev = "dev.jsonl"\ntest = "test.jsonl"')
    gold = json.loads(Path("dev.jsonl").read_text())
    write("run.jsonl", json.dumps({key: gold[key] for key in ("id", "entities", "relations", *kept)}))
    result = harness.score(task, "run.jsonl").results[0]
    assert (result["split"], result["f1"]) == ("dev", 1)


def test_an_answer_without_texts_is_not_taken_for_a_split_that_is_numbered_alike():
    other = linked("Cloro de 101 mEq/l.", ("101 mEq/l", "Cloro"), id="2")
    for split, document in {"train": FIRST, "dev": SECOND, "test": other}.items():
        write(f"{split}.jsonl", "".join(jsonl.write([document])))
    task = write("a.toml", 'train = "train.jsonl"\ndev = "dev.jsonl"\ntest = "test.jsonl"')
    write("run.jsonl", json.dumps({"id": "2"} | rows.annotations_as_json(SECOND)))
    with pytest.raises(InputError, match=r"run\.jsonl: it has no text.*Give --split"):
        harness.score(task, "run.jsonl")
    assert harness.score(task, "run.jsonl", split="dev").results[0]["f1"] == 1


def test_labels_with_no_direction_survive():
    document = replace(SECOND, unordered=frozenset({"REL", "same-as"}))
    assert _read(*jsonl.write([document])).usable()[0].unordered == {"REL", "same-as"}


@pytest.mark.parametrize("id", ["1", 1])
def test_two_documents_with_one_id_are_refused(id):
    with pytest.raises(InputError, match=r"a\.jsonl:2: document 1 is also on line 1"):
        _read({"id": "1", "text": "a"}, {"id": id, "text": "b"}).usable()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"id": "', '"id": "x', "no document is one of the input's"),
        ('"id": "2"', '"id": "02"', "the input has no document 02"),
        ('"id": "2"', '"id": "ñ1"', "document ñ1"),
        ("140.", "140. Alta.", "the text of document 2 is not the input's"),
        ("Varón", "Mujer", "the text of document ñ1 is not the input's"),
        ("[9, 12]", "[8, 11]", "holds ' 14', not '140'"),
    ],
)
def test_a_prediction_is_checked_against_the_input(cli, task, old, new, message):
    ran = cli("validate", task, write("run.jsonl", CLEAN.replace(old, new)))
    assert (ran.status, message in ran.out) == (1, True)
    assert message in cli("score", task, "run.jsonl", "--split", "test").err


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("Varón.\\n", "Varón. "),
        unicodedata.normalize("NFD", CLEAN),
        "\n".join(json.dumps(rows.annotations_as_json(document)) for document in (SECOND, FIRST)),
    ],
)
def test_a_prediction_may_lack_the_text_or_hold_it_as_saved_elsewhere(cli, task, content):
    assert cli("validate", task, write("run.jsonl", content)).status == 0
    assert results_of(cli("score", task, "run.jsonl", "--json"))[0]["f1"] == 1


def test_offsets_that_count_other_line_ends_than_the_inputs_are_refused():
    answer = linked(FIRST.text.replace("\n", "\r\n") + "  ", ("41 mg/dl", "Úrea"), id="ñ1")
    line = rows.annotations_as_json(answer) | {"text": answer.text}
    with pytest.raises(InputError, match="not '41 mg/dl'"):
        _read(line, expected=[FIRST]).usable()


@pytest.mark.parametrize("key", ["label", "labels"])
def test_doccanos_spans_are_read(key):
    reading = _read({"id": 1, "text": "Urea alta", key: [[0, 4, "Test"]], "Comments": []})
    assert ([(e.label, e.spans) for e in reading.documents[0].entities], reading.problems) == (
        [("Test", ((0, 4),))],
        [],
    )


def test_doccanos_relations_are_read():
    entities = [
        {"id": 31, "label": "Test", "start_offset": 0, "end_offset": 4},
        {"id": 30, "label": "Value", "start_offset": 5, "end_offset": 9},
    ]
    relations = [{"id": 1, "from_id": 30, "to_id": 31, "type": "of"}]
    reading = _read({"id": 1, "text": "Urea alta", "entities": entities, "relations": relations})
    assert (pairs_in(reading.documents[0]), reading.problems) == ([("alta", "Urea")], [])


def test_other_keys_are_named(cli):
    entity = {"label": "A", "spans": [[0, 4]], "negated": False}
    line = {"id": 1, "text": "Urea", "label": ["urgent"], "spans": [{"start": 0}], "entities": [entity]}
    ran = cli("convert", write("a.jsonl", json.dumps(line)), "b.jsonl")
    assert all(f"{key} (1)" in ran.err for key in ("label", "spans", "entities.negated"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"id": null, "text": "a"}', "'id' is missing"),
        ('{"id": [1], "text": "a"}', "'id' is '[1]'. It must be text"),
        ('{"id": 1, "texto": "a"}', "'text' is missing. The other keys are texto"),
        ('{"id": 1, "text": "a", "text": "b"}', "'text' occurs twice"),
        ('{"id": 1, "text": "a", "entities": [{"label": "A", "spans": [0, 1]}]}', "[[8, 16]]"),
        ('{"id": 1, "text": "a", "entities": [{"label": "A", "spans": [[0, 2]]}]}', "is no span"),
        ('{"id": 1, "text": "\\ud83d"}', "half of a character"),
        ('"a"', "is no JSON object"),
        ('{"id": 1, "text": "a"', "not valid JSON"),
    ],
)
def test_a_faulty_line_is_refused_with_its_cause(line, message):
    with pytest.raises(InputError) as error:
        _read(line).usable()
    assert str(error.value).startswith("a.jsonl:1: ")
    assert message in str(error.value)


def test_whole_numbers_may_have_a_point():
    (document,) = _read(
        {"id": 7.0, "text": "Urea", "entities": [{"label": "A", "spans": [[0.0, 4.0]]}]}
    ).usable()
    assert (document.id, document.text_of(document.entities[0])) == ("7", "Urea")


def test_a_gap_that_pandas_filled_with_nan_is_a_gap():
    entity = {"label": "A", "spans": [[0, 4]], "confidence": math.nan}
    (document,) = _read({"id": 7, "text": "Urea", "entities": [entity], "relations": math.nan}).usable()
    assert (document.entities[0].confidence, document.relations) == (None, ())


@pytest.mark.parametrize("confidence", [math.nan, -math.inf])
def test_a_confidence_that_json_cannot_hold_is_left_out(confidence):
    (line,) = jsonl.write([Document("7", "Urea", entities=(Entity("A", ((0, 4),), confidence),))])
    assert json.loads(line)["entities"] == [{"label": "A", "spans": [[0, 4]], "text": "Urea"}]


def test_one_json_list_is_refused_once():
    (problem,) = _read(json.dumps([{"id": 1, "text": "a"}], indent=1)).refusals()
    assert "JSON, but not JSON Lines" in problem.cause


def test_joined_files_keep_their_byte_order_marks():
    write("a.jsonl", b"".join(f'{{"id": {n}, "text": "a"}}\r\n'.encode("utf-8-sig") for n in (1, 2)))
    harness.convert("a.jsonl", "b.jsonl")
    assert _read(Path("b.jsonl").read_text()).documents == [Document("1", "a"), Document("2", "a")]
