from pathlib import Path

import pytest
from helpers import linked

from scorer import Document, Entity, Link, errors
from scorer.metrics import METRICS, metric_for

TEXT = "urea de 41 y sodio de 130 mEq"


def kinds(metric, gold, predicted):
    return [
        mistake.kind for mistake in errors.mistakes(METRICS[metric], METRICS[metric].match(gold, predicted))
    ]


def typed(label, source_label, source_span=(8, 10)):
    link = Link(label, Entity(source_label, (source_span,)), Entity("Test", ((0, 4),)))
    return Document("1", TEXT).annotated(links=[link])


@pytest.mark.parametrize("metric", ["ehealthkd", "strict"])
@pytest.mark.parametrize("span", [(8, 10), (5, 10)])
def test_a_relation_that_fails_by_an_entitys_label_says_so(metric, span):
    found = kinds(metric, typed("of", "Value"), typed("of", "Date", span))
    assert found.count("wrong entity label") == 1
    assert found.count("wrong label") <= 1  # the entity's own


def test_labels_are_never_the_cause_where_the_metric_ignores_them():
    assert kinds("testlink", typed("of", "Value"), typed("to", "Date", (5, 10))) == ["wrong boundary"]


def test_the_right_mention_with_another_id_is_no_wrong_label():
    gold, predicted = (
        Document("1", TEXT, entities=(Entity("Disease", ((0, 4),), concepts=(id,)),)) for id in ("D1", "D2")
    )
    assert kinds("cdr-disease-ids", gold, predicted) == ["wrong id"]


@pytest.mark.parametrize(
    ("pairs", "options", "f1"),
    [
        ([("41", "sodio"), ("130 mEq", "urea")], {}, {"results": 1, "tests": 1}),
        ([("41", "urea"), ("130", "sodio")], {}, {"results": 0.5, "tests": 1}),
        ([("41", "urea"), ("130", "sodio")], {"match": "overlap"}, {"results": 1, "tests": 1}),
        ([("41", "urea"), ("41", "sodio")], {}, {"results": 2 / 3, "tests": 1}),
        ([("urea", "41"), ("sodio", "130")], {"symmetric": True}, {"ends": 0.75}),
    ],
)
def test_the_ends_alone_tell_tagging_from_linking(pairs, options, f1):
    gold = linked(TEXT, ("41", "urea"), ("130 mEq", "sodio"))
    found = errors.by_end(metric_for("testlink", Path(), **options), [gold], [linked(TEXT, *pairs)])
    assert {name: scores.f1 for name, scores in found.items()} == pytest.approx(f1)
