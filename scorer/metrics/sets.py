"""Metrics that compare sets, with no partial credit."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Self

from scorer.concepts import canonical
from scorer.documents import Document, Entity, Link
from scorer.metrics.base import Item, Metric, Outcome
from scorer.metrics.overlapping import partners
from scorer.metrics.rubric import Options, Weight
from scorer.problems import InputError
from scorer.spans import overlap, with_the_text

_Items = Mapping[Hashable, Item]
_Links = Mapping[Hashable, Link]
_Partners = Mapping[Hashable, Hashable]


def set_verdicts(subtask: str, ending: str = "") -> dict[str, Weight]:
    weights = {"tp": (1, 1, 1), "fp": (0, 1, 0), "fn": (0, 0, 1)}
    return {verdict + ending: Weight(*weight, subtask) for verdict, weight in weights.items()}


def biocreative_verdicts(subtask: str) -> dict[str, Weight]:
    return set_verdicts(subtask) | {"ignored": Weight(0, 0, 0, subtask)}


def compare(
    gold: _Items, predicted: _Items, verdicts: tuple[str, str, str], paired: _Partners | None = None
) -> Iterator[Outcome]:
    """`paired` gives the gold key for each right prediction. By default, equal keys pair up."""
    right, wrong, lost = verdicts
    for key, item in predicted.items():
        partner = gold.get(key if paired is None else paired.get(key))
        yield Outcome(wrong if partner is None else right, partner, item)
    taken = predicted.keys() if paired is None else set(paired.values())
    yield from (Outcome(lost, item, None) for key, item in gold.items() if key not in taken)


def compare_as_biocreative(
    gold: Mapping[Any, Item], predicted: Mapping[Any, Item], *, paired: _Partners | None = None
) -> Iterator[Outcome]:
    """The scorer of CDR and TESTLINK never looks at a document that has no gold of the kind asked about."""
    return compare(gold, predicted, ("tp", "fp" if gold else "ignored", "fn"), paired)


def _ways(link: Link, is_unordered: bool) -> list[tuple[Entity, Entity]]:
    ends = link.source, link.target
    return [ends, ends[::-1]] if is_unordered else [ends]


class Testlink(Metric):
    """TESTLINK and CLinkaRT: a relation is its two spans. Labels play no part."""

    name = "testlink"
    takes = ("symmetric", "match")
    links_only = True
    on_concepts = False
    verdicts: Mapping[str, Weight] = biocreative_verdicts("B")
    unofficial = "ignored"

    def with_options(self, options: Options) -> Self:
        if isinstance(options.symmetric, tuple):
            raise InputError(
                f"the {self.name} metric ignores labels, so 'symmetric' cannot list any. "
                'Write symmetric = true, or metric = "strict".'
            )
        return super().with_options(options)

    def match(self, gold: Document, predicted: Document) -> Iterator[Outcome]:
        wanted, found = self._links(gold), self._links(predicted)
        paired = partners(wanted, found, self._fits) if self.options.match == "overlap" else None
        return compare_as_biocreative(wanted, found, paired=paired)

    def _links(self, document: Document) -> _Links:
        if self.options.symmetric:
            return {frozenset((k.source.extent, k.target.extent)): k for k in document.links()}
        extents = [entity.extent for entity in document.entities]
        ends = [(extents[relation.source], extents[relation.target]) for relation in document.relations]
        return dict(zip(ends, document.links(), strict=True))

    def _fits(self, gold: Link, predicted: Link) -> bool:
        def meet(one: Entity, other: Entity) -> bool:
            return overlap(Entity("", (one.extent,)), Entity("", (other.extent,)))

        ways = _ways(predicted, bool(self.options.symmetric))
        return any(meet(gold.source, source) and meet(gold.target, target) for source, target in ways)


class Strict(Metric):
    """Typed entities and typed relations: the spans and every label must be right."""

    name = "strict"
    takes = ("symmetric", "match", "average")
    subtasks_apart = True
    on_concepts = False
    verdicts: Mapping[str, Weight] = {
        f"{verdict}_{subtask}": Weight(*weight, subtask)
        for subtask in "AB"
        for verdict, weight in (("correct", (1, 1, 1)), ("spurious", (0, 1, 0)), ("missing", (0, 0, 1)))
    }

    def normalised(self, document: Document) -> Document:
        """Fragments with at most white space between them are one span, however they were written."""

        def joined(entity: Entity) -> Entity:
            spans = [min(entity.spans)]
            for start, end in sorted(entity.spans)[1:]:
                if start <= spans[-1][1] or document.text[spans[-1][1] : start].isspace():
                    spans[-1] = spans[-1][0], max(spans[-1][1], end)
                else:
                    spans.append((start, end))
            return Entity(entity.label, tuple(spans), concepts=entity.concepts)

        entities = list(map(joined, document.entities))
        links = (Link(r.label, entities[r.source], entities[r.target]) for r in document.relations)
        return document.annotated(entities, links)

    def match(self, gold: Document, predicted: Document) -> Iterator[Outcome]:
        def entities(document: Document) -> Mapping[Hashable, Entity]:
            return {entity: entity for entity in document.entities}

        def links(document: Document) -> _Links:
            turned = (with_the_text(k) if self.is_unordered(k.label, gold) else k for k in document.links())
            return {link[:3]: link for link in turned}

        def entity_fits(one: Entity, other: Entity) -> bool:
            return one.label == other.label and overlap(one, other)

        def link_fits(one: Link, other: Link) -> bool:
            return one.label == other.label and any(
                entity_fits(one.source, source) and entity_fits(one.target, target)
                for source, target in _ways(other, self.is_unordered(other.label, gold))
            )

        is_loose = self.options.match == "overlap"
        both_entities, both_links = (entities(gold), entities(predicted)), (links(gold), links(predicted))
        paired = partners(*both_entities, entity_fits) if is_loose else None
        yield from compare(*both_entities, ("correct_A", "spurious_A", "missing_A"), paired)
        paired = partners(*both_links, link_fits) if is_loose else None
        yield from compare(*both_links, ("correct_B", "spurious_B", "missing_B"), paired)


class Concepts(Metric):
    """BC5CDR and BioRED: a relation is a label and two concept ids, for a whole document."""

    name = "concepts"
    takes = ("symmetric", "average")
    on_concepts = True
    verdicts: Mapping[str, Weight] = set_verdicts("B")

    def has_gold(self, document: Document) -> bool:
        return bool(document.concept_relations)  # a blind test set may well give the mentions

    def normalised(self, document: Document) -> Document:
        """Without the relations' further columns, which may quote the text."""
        if not any(relation.detail for relation in document.concept_relations):
            return document
        relations = tuple(replace(relation, detail="") for relation in document.concept_relations)
        return replace(document, concept_relations=relations)

    def match(self, gold: Document, predicted: Document) -> Iterator[Outcome]:
        def triples(document: Document) -> _Items:
            spelt = (canonical(r, self.is_unordered(r.label, gold)) for r in document.concept_relations)
            return {relation: relation for relation in spelt}

        return compare(triples(gold), triples(predicted), ("tp", "fp", "fn"))
