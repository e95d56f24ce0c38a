"""Larger inputs, made from real ones."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness.store.exports import write_documents
from harness.store.writing import Writer
from scorer import Document, Relation
from scorer.formats.catalogue import FORMATS
from scorer.formats.matching import on_one_line


def copies(documents: Sequence[Document], count: int) -> list[Document]:
    """Each has an id and a text of its own, so that no cache can answer for another.

    The leak guard still knows them for copies, so a task's splits must be made from different documents.
    """
    return [
        replace(document, id=f"{document.id}{n:03}", text=f"{document.text} {n}", sentences=())
        for n in range(count)
        for document in documents
    ]


def joined(documents: Sequence[Document], *, as_sentence: bool = False) -> Document:
    whole = Document("1", "")
    for part in documents:
        entities = tuple(entity.shifted(len(whole.text)) for entity in part.entities)
        first = len(whole.entities)
        relations = tuple(Relation(r.label, r.source + first, r.target + first) for r in part.relations)
        text = part.text.replace(".", ",") if as_sentence else part.text
        whole = Document(
            "1", f"{whole.text}{text} ", "xx", (), whole.entities + entities, whole.relations + relations
        )
    return replace(whole, text=whole.text.rstrip())


def save(documents: Sequence[Document], name: str, format: str = "pubtator") -> None:
    flattened = [replace(d, text=on_one_line(d.text)) for d in documents]
    write_documents(Writer(force=True), flattened, Path(name), FORMATS[format])
