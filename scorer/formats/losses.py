"""What a format cannot hold of the documents that are written in it."""

from collections import Counter
from collections.abc import Iterable, Iterator

from scorer.documents import PERTAINS, RESULT, TEST, Document


def counting_losses(documents: Iterable[Document], format: str, losses: Counter[str]) -> Iterator[Document]:
    for document in documents:
        if format != "jsonl":
            for what, count in _losses(document, format):
                losses[what] += count
        yield document


def _losses(document: Document, format: str) -> Iterator[tuple[str, int]]:
    entities, relations = document.entities, document.relations
    linked = {end for relation in relations for end in (relation.source, relation.target)}
    if format == "pubtator":
        yield "the gaps of discontinuous entities", sum(len(entity.spans) > 1 for entity in entities)
        yield "labels of relations other than REL", sum(relation.label != PERTAINS for relation in relations)
        yield "which of the entities on one span a relation joins", _ambiguous_links(document)
        yield "line breaks, which became spaces", document.text.count("\n") + document.text.count("\r")
    else:
        yield "concept ids of entities", sum(len(entity.concepts) for entity in entities)
        yield "the parts of composite mentions", sum(len(entity.parts) for entity in entities)
        yield "relations between concepts", len(document.concept_relations)
    if format == "csv":
        yield "entities outside relations", len(entities) - len(linked)
        yield "the gaps of discontinuous entities", sum(len(entities[n].spans) > 1 for n in linked)
    elif format != "pubtator":
        yield "where titles end", document.title_length is not None
    if format in ("pubtator", "csv"):
        labels = [r.label for r in relations] + [r.label for r in document.concept_relations]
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
