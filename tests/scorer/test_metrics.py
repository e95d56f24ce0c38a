import numpy as np
import pytest
from helpers import linked

from scorer import Document, Entity, Link, errors, statistics
from scorer.metrics import METRICS

TESTLINK, EHEALTH, STRICT = (METRICS[name] for name in ("testlink", "ehealthkd", "strict"))


def _total(metric, gold, predicted):
    return {name: n for name, n in metric.total(metric.count([gold], [predicted]).values()).items() if n}


def _entities(*written, text="la tos seca y fuerte"):
    return Document(
        "1", text, entities=tuple(Entity(label, ((start, end),)) for label, start, end in written)
    )


def test_one_prediction_over_two_entities_matches_one_even_at_offset_zero():
    total = _total(EHEALTH, _entities(("A", 0, 2), ("A", 3, 6)), _entities(("A", 0, 6)))
    assert total == {"partial_A": 1, "missing_A": 1}


def test_a_prediction_off_token_boundaries_is_counted():
    assert _total(STRICT, _entities(("A", 3, 6)), _entities(("A", 4, 6))) == {"spurious_A": 1, "missing_A": 1}


def test_strict_takes_words_and_their_whole_span_as_the_same():
    in_words = Document("1", "la tos seca", entities=(Entity("A", ((3, 6), (7, 11))),))
    assert _total(STRICT, in_words, _entities(("A", 3, 11))) == {"correct_A": 1}


def test_the_strict_figure_counts_what_testlink_ignores():
    gold = [linked("Urea alta", ("alta", "Urea")), linked("Tos leve", id="2")]
    total = TESTLINK.total(
        TESTLINK.count(gold, [gold[0], linked("Tos leve", ("leve", "Tos"), id="2")]).values()
    )
    assert (TESTLINK.scores(total).f1, TESTLINK.scores(total, strict=True).f1) == (1, pytest.approx(2 / 3))


TEXT = "masa de 29 x 27 x 16 cm y urea de 41"


@pytest.mark.parametrize(
    ("gold", "predicted", "kinds"),
    [
        ([("41", "urea")], [], ["missed"]),
        ([("41", "urea")], [("41", "urea"), ("29", "masa")], ["spurious"]),
        ([("16 cm", "masa")], [("16", "masa")], ["wrong boundary"]),
        ([("41", "urea")], [("41", "masa")], ["wrong target"]),
        ([("41", "urea")], [("urea", "41")], ["reversed"]),
        ([("29 x 27 x 16 cm", "masa")], [("29 x 27", "masa"), ("16 cm", "masa")], ["split"] * 2),
        ([("29 x 27", "masa"), ("16 cm", "masa")], [("29 x 27 x 16 cm", "masa")], ["merged"] * 2),
    ],
)
def test_kinds_of_error(gold, predicted, kinds):
    outcomes = list(TESTLINK.match(linked(TEXT, *gold), linked(TEXT, *predicted)))
    assert [mistake.kind for mistake in errors.mistakes(TESTLINK, outcomes)] == kinds


def test_a_wrong_label_is_one_error_that_costs_both_labels():
    a, b = Entity("A", ((0, 2),)), Entity("B", ((3, 6),))
    gold, predicted = (Document("1", "la tos").annotated(links=[Link(label, a, b)]) for label in "xy")
    outcomes = list(EHEALTH.match(gold, predicted))
    assert [mistake.kind for mistake in errors.mistakes(EHEALTH, outcomes)] == ["wrong label"]
    by_label = {s.label: (s.gold, s.predicted, s.scores.f1) for s in errors.by_label(EHEALTH, outcomes)}
    assert by_label == {"A": (1, 1, 1), "B": (1, 1, 1), "x": (1, 0, 0), "y": (0, 1, 0)}


def _simulated(rng, gold, recall):
    found = rng.binomial(gold, recall)
    counts = np.column_stack([found, rng.poisson(1, len(gold)), gold - found, 0 * gold])
    return statistics.sufficient(TESTLINK, "AB", counts)


def test_a_system_against_itself_has_p_of_one():
    system = _simulated(np.random.default_rng(0), np.full(30, 5), 0.7)
    assert statistics.paired_p(system, [system]) == [1.0]


def test_equally_good_systems_are_called_different_one_time_in_twenty():
    rng = np.random.default_rng(0)
    gold = rng.poisson(7, 60)
    called = [
        statistics.paired_p(_simulated(rng, gold, 0.7), [_simulated(rng, gold, 0.7)], 499, n)[0] <= 0.05
        for n in range(1000)
    ]
    assert 0.03 < np.mean(called) < 0.07
    assert statistics.paired_p(_simulated(rng, gold, 0.8), [_simulated(rng, gold, 0.5)])[0] < 0.001


def test_intervals_cover_the_true_micro_f1():
    rng = np.random.default_rng(0)
    truth = 2 * 4.9 / (4.9 + 1 + 7)
    found = statistics.intervals([_simulated(rng, rng.poisson(7, 80), 0.7) for _ in range(300)], 1000)
    assert 0.91 < np.mean([low <= truth <= high for low, high in found]) < 0.985


def test_holm():
    assert statistics.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
