"""Short, stable fingerprints of data."""

import hashlib
import json
from collections.abc import Iterable

from scorer import Document


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def _annotations(document: Document) -> object:
    return [(e.label, e.spans) for e in document.entities], [
        (r.label, r.source, r.target) for r in document.relations
    ]


def _if_any(**values: object) -> list[object]:
    """What most corpora lack enters a hash only where it is present, so that their records stay valid."""
    present = {key: value for key, value in values.items() if value}
    return [present] if present else []


def _concept_relations(document: Document) -> list[tuple[str, ...]]:
    return [(r.label, r.source, r.target, r.detail) for r in document.concept_relations]


def documents_hash(documents: Iterable[Document]) -> str:
    """Of all that a system can see."""

    def content(d: Document) -> object:
        rarer = _if_any(
            concepts=[
                (n, e.concepts, e.parts, e.separator)
                for n, e in enumerate(d.entities)
                if e.concepts or e.parts
            ],
            concept_relations=_concept_relations(d),
            unordered=sorted(d.unordered),
            title_length=d.title_length,
            entity_ids=[entity.id for entity in d.entities if entity.id],
        )
        return (
            d.id,
            d.text,
            d.language,
            d.sentences,
            d.is_sentence,
            d.given,
            d.silver,
            _annotations(d),
            *rarer,
        )

    return digest(list(map(content, documents)))


def gold_hash(documents: Iterable[Document]) -> str:
    """Of all that a score depends on. The order of a file's lines is no part of it."""

    def content(document: Document) -> object:
        links = (
            (k.label, k.source.label, k.source.spans, k.target.label, k.target.spans)
            for k in document.links()
        )
        rarer = _if_any(
            concepts=sorted((e.label, e.spans, e.concepts) for e in document.entities if e.concepts),
            concept_relations=sorted(_concept_relations(document)),
            unordered=sorted(document.unordered),
        )
        return document.text, sorted((e.label, e.spans) for e in document.entities), sorted(links), *rarer

    return digest({document.id: content(document) for document in documents})
