"""What a format cannot hold of the documents that are written in it."""

from collections import Counter
from collections.abc import Iterator

from scorer.concepts import closest_mentions
from scorer.documents import Document
from scorer.formats.brat_sets import sets_and_rest
from scorer.formats.links import PERTAINS, RESULT, TEST
from scorer.spacy_docs import relatable

Losses = Iterator[tuple[str, int]]


def in_pubtator(document: Document) -> Losses:
    yield "the gaps of discontinuous entities", sum(len(entity.spans) > 1 for entity in document.entities)
    yield "labels of relations other than REL", sum(r.label != PERTAINS for r in document.relations)
    yield "which of the entities on one span a relation joins", _ambiguous_links(document)
    yield "line breaks, which became spaces", document.text.count("\n") + document.text.count("\r")
    yield from _direction(document)


def in_brat(document: Document) -> Losses:
    sets, rest = sets_and_rest(document)
    unmarked = document.unordered - {label for label, _ in sets}
    yield "that relations have no direction, where they make no set", sum(r.label in unmarked for r in rest)
    yield from _concepts(document)
    yield "where titles end", document.title_length is not None


def in_csv(document: Document) -> Losses:
    pairs = [closest_mentions(document, relation) for relation in document.concept_relations]
    ends = {entity for pair in pairs if pair for entity in pair}
    shown = _linked(document) | {n for n, entity in enumerate(document.entities) if entity in ends}
    yield "relations between concepts that have no mention", pairs.count(None)
    yield "the parts of composite mentions", sum(len(entity.parts) for entity in document.entities)
    yield "entities outside relations", len(document.entities) - len(shown)
    yield "the gaps of discontinuous entities", sum(len(document.entities[n].spans) > 1 for n in shown)
    yield from _direction(document)


def in_docbin(document: Document) -> Losses:
    entities = [entity for entity in document.entities if entity.extent[0] < entity.extent[1]]
    ends = set(relatable(entities))
    yield "entities without text", len(document.entities) - len(entities)
    yield "the gaps of discontinuous entities", sum(len(entity.spans) > 1 for entity in entities)
    yield (
        "relations of an entity that starts where a longer one does",
        sum(not {link.source, link.target} <= ends for link in document.links()),
    )
    yield "the parts of composite mentions", sum(len(entity.parts) for entity in entities)
    yield "relations between concepts", len(document.concept_relations)
    yield "where titles end", document.title_length is not None
    yield from _direction(document)


def unlinked_entities(document: Document) -> int:
    return len(document.entities) - len(_linked(document))


def _linked(document: Document) -> set[int]:
    return {end for relation in document.relations for end in (relation.source, relation.target)}


def _concepts(document: Document) -> Losses:
    yield "concept ids of entities", sum(len(entity.concepts) for entity in document.entities)
    yield "the parts of composite mentions", sum(len(entity.parts) for entity in document.entities)
    yield "relations between concepts", len(document.concept_relations)


def _direction(document: Document) -> Losses:
    labels = [r.label for r in document.relations] + [r.label for r in document.concept_relations]
    yield "that relations have no direction", sum(label in document.unordered for label in labels)


def _ambiguous_links(document: Document) -> int:
    """A PubTator link names spans, and so means the entity there with TESTLINK's label, or else the first."""
    on_span = Counter(entity.extent for entity in document.entities)
    return sum(
        any(
            on_span[end.extent] > 1 and end.label != label
            for end, label in ((k.source, RESULT), (k.target, TEST))
        )
        for k in document.links()
    )
