"""The eHealth-KD 2020 metric. Matching is greedy, so every order below is part of the definition."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from scorer.documents import Document, Entity, Link, Relation, Span
from scorer.metrics.base import Metric, Outcome
from scorer.metrics.rubric import Weight
from scorer.spans import overlap

SAME_AS = "same-as"


def cut_at_spaces(entity: Entity, text: str) -> Entity:
    """A lone fragment becomes one for each word. Empty fragments, from runs of spaces, stay."""
    start, end = entity.spans[0]
    if len(entity.spans) > 1 or " " not in text[start:end]:
        return entity
    spans = []
    for word in text[start:end].split(" ")[:-1]:
        spans.append((start, start + len(word)))
        start += len(word) + 1
    return Entity(entity.label, (*spans, (start, end)), entity.confidence, entity.concepts)


def official_order(entity: Entity) -> tuple[int, ...]:
    if len(entity.spans) == 1:
        return entity.spans[0]
    starts, ends = zip(*entity.spans, strict=True)
    return starts + ends


class EHealthKD(Metric):
    name = "ehealthkd"
    takes = ()
    on_concepts = False
    verdicts: Mapping[str, Weight] = {
        "correct_A": Weight(1, 1, 1, "A"),
        "incorrect_A": Weight(0, 1, 1, "A"),
        "partial_A": Weight(0.5, 1, 1, "A"),
        "spurious_A": Weight(0, 1, 0, "A"),
        "missing_A": Weight(0, 0, 1, "A"),
        "correct_B": Weight(1, 1, 1, "B"),
        "spurious_B": Weight(0, 1, 0, "B"),
        "missing_B": Weight(0, 0, 1, "B"),
    }

    def is_scored(self, gold: Document) -> bool:
        return bool(gold.entities)

    def normalised(self, document: Document) -> Document:
        entities = tuple([cut_at_spaces(entity, document.text) for entity in document.entities])
        return document if entities == document.entities else replace(document, entities=entities)

    def match(self, gold: Document, predicted: Document) -> Iterator[Outcome]:
        partner: dict[int, int] = {}
        for verdict, g, p in _match_entities(gold.entities, predicted.entities):
            if g is not None and p is not None and verdict != "incorrect_A":
                partner[p] = g
            yield Outcome(
                verdict, None if g is None else gold.entities[g], None if p is None else predicted.entities[p]
            )
        for verdict, wanted, found in _match_relations(gold.relations, predicted.relations, partner):
            yield Outcome(verdict, _link(gold, wanted), _link(predicted, found))


def _link(document: Document, relation: Relation | None) -> Link | None:
    if relation is None:
        return None
    return Link(relation.label, document.entities[relation.source], document.entities[relation.target])


def _in_order(entities: Sequence[Entity]) -> list[int]:
    return sorted(range(len(entities)), key=list(map(official_order, entities)).__getitem__)


def _match_entities(
    gold: Sequence[Entity], predicted: Sequence[Entity]
) -> Iterator[tuple[str, int | None, int | None]]:
    open_gold = dict.fromkeys(_in_order(gold))
    at_spans: dict[tuple[Span, ...], list[int]] = defaultdict(list)
    for g in open_gold:
        at_spans[gold[g].spans].append(g)

    waiting = _in_order(predicted)
    for any_label in (False, True):
        unmatched = []
        for p in waiting:
            twins = at_spans.get(predicted[p].spans)
            same_label = bool(twins and gold[twins[0]].label == predicted[p].label)
            if twins and (same_label or any_label):
                del open_gold[twins[0]]
                # Equal labels in the second pass stop the official scorer; the entity is plainly right.
                yield "correct_A" if same_label else "incorrect_A", twins.pop(0), p
            else:
                unmatched.append(p)
        waiting = unmatched

    for p in waiting:
        entity = predicted[p]
        near = next(
            (g for g in open_gold if gold[g].label == entity.label and overlap(gold[g], entity)), None
        )
        if near is not None:
            del open_gold[near]
        yield "spurious_A" if near is None else "partial_A", near, p
    yield from (("missing_A", g, None) for g in open_gold)


def _same_as_classes(relations: Iterable[Relation]) -> dict[int, int]:
    """For each entity in a same-as relation, one member that stands for its class."""
    members: dict[int, set[int]] = {}
    for relation in relations:
        if relation.label == SAME_AS:
            ends = relation.source, relation.target
            merged = set(ends).union(*(members.get(end, ()) for end in ends))
            members.update(dict.fromkeys(merged, merged))
    return {entity: min(group) for entity, group in members.items()}


def _match_relations(
    gold: Sequence[Relation], predicted: Sequence[Relation], partner: Mapping[int, int]
) -> Iterator[tuple[str, Relation | None, Relation | None]]:
    leader = _same_as_classes(gold)
    open_gold = {(r.label, r.source, r.target): r for r in gold}
    by_class = defaultdict(list)
    for label, source, target in open_gold:
        by_class[label, leader.get(source, source), leader.get(target, target)].append(
            (label, source, target)
        )

    for (label, *ends), relation in {(r.label, r.source, r.target): r for r in predicted}.items():
        hit = None
        if ends[0] in partner and ends[1] in partner:
            source, target = partner[ends[0]], partner[ends[1]]
            tries = [(label, source, target)]
            if label == SAME_AS:
                tries.append((label, target, source))
            tries += by_class.get((label, leader.get(source, source), leader.get(target, target)), ())
            hit = next((open_gold.pop(key) for key in tries if key in open_gold), None)
        yield "spurious_B" if hit is None else "correct_B", hit, relation
    yield from (("missing_B", relation, None) for relation in open_gold.values())
