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


def documents_hash(documents: Iterable[Document]) -> str:
    """Of all that a system can see."""
    return digest(
        [
            (d.id, d.text, d.language, d.sentences, d.is_sentence, d.given, d.silver, _annotations(d))
            for d in documents
        ]
    )


def gold_hash(documents: Iterable[Document]) -> str:
    """Of all that a score depends on. The order of a file's lines is no part of it."""

    def content(document: Document) -> object:
        links = (
            (k.label, k.source.label, k.source.spans, k.target.label, k.target.spans)
            for k in document.links()
        )
        return document.text, sorted((e.label, e.spans) for e in document.entities), sorted(links)

    return digest({document.id: content(document) for document in documents})
