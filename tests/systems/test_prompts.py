"""Placing quotations, and reading a language model's answers."""

import json
from collections import Counter

import pytest
from helpers import linked, pairs_in
from hypothesis import given
from hypothesis import strategies as st

from scorer import Document
from systems.outside.passages import Examples
from systems.outside.prompts import Answer, Prompt
from systems.outside.quotations import Quotation, place, quote

PROMPT = Prompt(["EVENT", "RML"], ["REL"], [])
PASSAGE = Document("1", "Urea alta y sodio alta")
UREA = {"id": 1, "label": "EVENT", "text": "Urea", "occurrence": 1}
HIGH = {"id": 2, "label": "RML", "text": "alta", "occurrence": 1}
LINK = {"label": "REL", "source": 2, "target": 1}
RIGHT = json.dumps({"entities": [UREA, HIGH], "relations": [LINK]})


@pytest.mark.parametrize(
    ("text", "quotation", "occurrence", "spans"),
    [
        ("K 5, Na 5", "K", 1, ((0, 1),)),
        ("K 5, Na 5", "5", 2, ((8, 9),)),
        ("K 55, Na 5", "5", 1, ((9, 10),)),
        ("K 5, Na 5", "5", 3, None),
        ("K 5, Na 5", "5", 0, None),
        ("K 5, Na 5", "Na", 7, ((5, 7),)),
        ("K 5, Na 5", "Cl", 1, None),
        ("K 5, Na 5", " ", 1, None),
        ("K 5, Na 5", "…", 1, None),
        ("Urea y urea", "urea", 1, ((7, 11),)),
        ("UREA alta", "urea", 1, ((0, 4),)),
        ("41\xa0\r\nmg", "41 mg", 1, ((0, 7),)),
        ("Hb12g", "12g", 1, ((2, 5),)),
        ("😀 PCR(+)", "(+)", 1, ((5, 8),)),
        ("fallo renal y fallo hepático", "renal … fallo", 1, ((6, 11), (14, 19))),
        ("fallo renal y hepático", "fallo ... hepático", 1, ((0, 5), (14, 22))),
        ("fallo renal y hepático", "hepático … fallo", 1, None),
        ("bien... mal", "bien... mal", 1, ((0, 11),)),
    ],
)
def test_placing(text, quotation, occurrence, spans):
    assert place(Quotation(quotation, occurrence), text) == spans


@given(st.lists(st.sampled_from(["5", "55", "mg", "Mg", "ñ", "(+)"]), min_size=1, max_size=9), st.data())
def test_any_word_is_placed_where_it_was_quoted(words, data):
    position = data.draw(st.integers(0, len(words) - 1))
    text, start = " ".join(words), sum(len(word) + 1 for word in words[:position])
    spans = ((start, start + len(words[position])),)
    assert place(quote(text, spans), text) == spans


def test_only_a_true_gap_is_quoted_as_one():
    assert quote("a b c d", [(0, 1), (2, 3), (6, 7)]) == ("a b … d", 1)


def read(text):
    faults = Counter()
    return pairs_in(PROMPT.read(Answer(text), PASSAGE, faults)), faults


@pytest.mark.parametrize("around", ["%s", "```json\n%s\n```", "Sure: %s Done {}", "<think>{x}</think>%s"])
def test_json_is_found_among_other_words(around):
    assert read(around % RIGHT) == ([("alta", "Urea")], {})


@pytest.mark.parametrize("text", ["", "None here.", "{}", "[]", '{"entities": []}', RIGHT[:-9]])
def test_what_is_not_the_answer_asked_for_does_not_pass_for_an_empty_one(text):
    assert read(text) == ([], {"answers that were not the JSON asked for": 1})


def test_each_bad_item_is_counted_and_costs_no_other():
    entities = [UREA, HIGH, "sodio", UREA | {"id": 3, "label": "DRUG"}, UREA, UREA | {"id": 4, "text": "Cl"}]
    relations = [LINK | {"source": "2"}, LINK | {"target": 4}, LINK | {"label": "x"}, LINK | {"target": 2}]
    assert read(json.dumps({"entities": entities, "relations": relations})) == (
        [("alta", "Urea")],
        {
            "malformed annotations": 1,
            "annotations with unknown labels": 2,
            "entities whose id was taken": 1,
            "quotations that could not be placed": 1,
            "relations without two placed entities": 2,
        },
    )


def test_the_most_similar_example_stands_last_with_its_answer():
    texts = ["Se pauta reposo", "Urea baja", "Urea alta hoy"]
    examples = Examples([linked(text, (text.split()[1], text.split()[0])) for text in texts])
    messages = [turn["content"] for turn in PROMPT.messages(PASSAGE, examples.like(PASSAGE.text, 2))]
    assert messages[1::2] == ["Urea baja", "Urea alta hoy", PASSAGE.text]
    assert read(messages[-2]) == ([("alta", "Urea")], {})
