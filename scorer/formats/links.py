"""TESTLINK's annotation, which PubTator's `REL` lines and E3C's XMI both hold: a result pertains to a test."""

from collections.abc import Sequence
from dataclasses import replace

from scorer.documents import Document, Entity

RESULT, TEST, PERTAINS = "RML", "EVENT", "REL"


def is_link_corpus(documents: Sequence[Document]) -> bool:
    """Whether it has such links, and no other relations between mentions, or nothing at all."""
    labels = {relation.label for document in documents for relation in document.relations}
    return labels == {PERTAINS} or not (labels or any(d.entities or d.concept_relations for d in documents))


def links_only(document: Document) -> Document:
    """All that a TESTLINK submission holds: links, from a result's span to a test's."""
    links = (
        link._replace(source=Entity(RESULT, link.source.spans), target=Entity(TEST, link.target.spans))
        for link in document.links()
    )
    return replace(document.annotated(links=links), title_length=None)
