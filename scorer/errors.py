"""Error analysis: scores by label, and mistakes by kind. Both follow from the metric's own verdicts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from scorer.documents import Entity, Link
from scorer.metrics import Metric, Outcome, Scores
from scorer.metrics.ehealthkd import overlap

KINDS = ("missed", "spurious", "wrong boundary", "wrong target", "wrong label", "reversed", "split", "merged")
_NEIGHBOURHOOD = 64

Item = Entity | Link


class Mistake(NamedTuple):
    kind: str
    gold: Item | None
    predicted: Item | None


class LabelScore(NamedTuple):
    label: str
    gold: int
    predicted: int
    scores: Scores


def within(metric: Metric, subtasks: str, outcomes: Iterable[Outcome]) -> list[Outcome]:
    return [outcome for outcome in outcomes if metric.verdicts[outcome.verdict].subtask in subtasks]


def by_label(metric: Metric, outcomes: Iterable[Outcome]) -> list[LabelScore]:
    """Commonest first. An entity with the wrong label costs its own label precision, and the right one recall."""
    sums: dict[str, list[float]] = defaultdict(lambda: [0, 0, 0])
    for verdict, gold, predicted in outcomes:
        weight = metric.verdicts[verdict]
        if predicted is not None:
            sums[predicted.label][1] += weight.predicted
        if gold is not None:
            sums[gold.label][0] += weight.credit
            sums[gold.label][2] += weight.gold
    scores = (LabelScore(label, int(s[2]), int(s[1]), Scores.of(*s)) for label, s in sums.items())
    return sorted(scores, key=lambda score: (-score.gold, score.label))


def found(metric: Metric, outcomes: Iterable[Outcome]) -> list[Item]:
    """The gold annotations that earned full credit."""
    return [o.gold for o in outcomes if o.gold is not None and metric.verdicts[o.verdict].credit == 1]


def mistakes(metric: Metric, outcomes: Sequence[Outcome]) -> list[Mistake]:
    """The mistakes in one document. A wrong prediction is set against the missed gold that it comes closest to."""
    result = [
        Mistake("wrong boundary" if metric.verdicts[verdict].credit else "wrong label", gold, predicted)
        for verdict, gold, predicted in outcomes
        if gold is not None and predicted is not None and metric.verdicts[verdict].credit < 1
    ]
    missed = [outcome.gold for outcome in outcomes if outcome.predicted is None and outcome.gold is not None]
    nearby = defaultdict(list)
    for position, gold in enumerate(missed):
        for place in _places(gold):
            nearby[place].append(position)

    explained: list[tuple[str, int, Item]] = []
    for wrong in (o.predicted for o in outcomes if o.gold is None and o.predicted is not None):
        neighbours = sorted({position for place in _places(wrong) for position in nearby.get(place, ())})
        if not (near := [(*how, at) for at in neighbours if (how := _resemblance(missed[at], wrong))]):
            result.append(Mistake("spurious", None, wrong))
            continue
        _, kind, closest = min(near)
        parts = [at for _, other, at in near if other == kind == "wrong boundary"]
        explained += [("merged", at, wrong) for at in parts] if parts[1:] else [(kind, closest, wrong)]
    pieces = Counter(at for kind, at, _ in explained if kind == "wrong boundary")
    for kind, at, wrong in explained:
        result.append(
            Mistake("split" if kind == "wrong boundary" and pieces[at] > 1 else kind, missed[at], wrong)
        )
    accounted = {at for _, at, _ in explained}
    return result + [Mistake("missed", gold, None) for at, gold in enumerate(missed) if at not in accounted]


def ends(item: Item) -> tuple[Entity, ...]:
    return (item.source, item.target) if isinstance(item, Link) else (item,)


def _places(item: Item) -> Iterator[int]:
    for start, end in (entity.extent for entity in ends(item)):
        yield from range(start // _NEIGHBOURHOOD, min(end, start + 10_000) // _NEIGHBOURHOOD + 1)


def _resemblance(gold: Item, wrong: Item) -> tuple[int, str] | None:
    """How a wrong prediction differs from a missed annotation, with the nearest misses ranked lowest."""
    ours, theirs = ends(gold), ends(wrong)
    if len(ours) != len(theirs):
        return None
    if all(map(overlap, ours, theirs)):
        same_spans = [entity.spans for entity in ours] == [entity.spans for entity in theirs]
        return (0, "wrong label") if same_spans or gold.label != wrong.label else (1, "wrong boundary")
    if all(map(overlap, ours, reversed(theirs))):
        return 2, "reversed"
    return (3, "wrong target") if overlap(ours[0], theirs[0]) and gold.label == wrong.label else None
