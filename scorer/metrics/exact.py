"""Metrics that compare sets, with no partial credit."""

from collections.abc import Container, Hashable, Iterator, Mapping

from scorer.documents import Document, Entity, Link
from scorer.metrics.base import Metric, Outcome, Weight

_Items = Mapping[Hashable, Entity | Link]


def _compare(gold: _Items, predicted: _Items, right: str, wrong: str, lost: str) -> Iterator[Outcome]:
    for key, item in predicted.items():
        yield Outcome(right if key in gold else wrong, gold.get(key), item)
    yield from (Outcome(lost, item, None) for key, item in gold.items() if key not in predicted)


def _links(document: Document, unordered: Container[str]) -> _Items:
    """A link with no direction is turned to run with the text, so that its two spellings are equal."""

    def turned(link: Link) -> Link:
        source, target = sorted((link.source, link.target), key=lambda entity: (entity.spans, entity.label))
        return link._replace(source=source, target=target)

    links = (turned(link) if link.label in unordered else link for link in document.links())
    return {link[:3]: link for link in links}


class Testlink(Metric):
    """TESTLINK and CLinkaRT: a relation is its two spans. Labels play no part."""

    name = "testlink"
    links_only = True
    verdicts: Mapping[str, Weight] = {
        "tp": Weight(1, 1, 1, "B"),
        "fp": Weight(0, 1, 0, "B"),
        "fn": Weight(0, 0, 1, "B"),
        "ignored": Weight(0, 0, 0, "B"),
    }
    unofficial = "ignored"

    def match(self, gold: Document, predicted: Document) -> Iterator[Outcome]:
        def pairs(document: Document) -> _Items:
            extents = [entity.extent for entity in document.entities]
            ends = [(extents[relation.source], extents[relation.target]) for relation in document.relations]
            return dict(zip(ends, document.links(), strict=True))

        # The official scorer never looks at a document that has no gold relation.
        return _compare(pairs(gold), pairs(predicted), "tp", "fp" if gold.relations else "ignored", "fn")


class Strict(Metric):
    """Typed entities and typed relations: the spans and every label must be right."""

    name = "strict"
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
            return Entity(entity.label, tuple(spans))

        links = (Link(link.label, joined(link.source), joined(link.target)) for link in document.links())
        return document.annotated(map(joined, document.entities), links)

    def match(self, gold: Document, predicted: Document) -> Iterator[Outcome]:
        entities: list[_Items] = [{entity: entity for entity in d.entities} for d in (gold, predicted)]
        links = [_links(document, gold.unordered) for document in (gold, predicted)]
        yield from _compare(entities[0], entities[1], "correct_A", "spurious_A", "missing_A")
        yield from _compare(links[0], links[1], "correct_B", "spurious_B", "missing_B")
