"""A huge note is annotated in parts, because its words take many times the memory of its text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from harness.extraction.tables import Note
from scorer import Document, Entity, Relation
from systems.text.tokeniser import tokenised

_LONGEST = 1_000_000
_SEARCHED_FOR_A_CUT = 10_000


def in_parts(notes: Iterable[Note]) -> Iterator[Note]:
    """One that comes with entities or tokens stays whole."""
    for note in notes:
        text, start = note.document.text, 0
        if len(text) <= _LONGEST or note.document.entities or note.document.sentences:
            yield note
            continue
        while start < len(text):
            end = _cut_before(text, start + _LONGEST)
            title_length = None if start else note.document.title_length
            part = replace(note.document, text=text[start:end], title_length=title_length)
            share, is_continued = note.share * (end - start) / len(text), end < len(text)
            yield note._replace(document=part, share=share, offset=start, is_continued=is_continued)
            start = end


def _cut_before(text: str, limit: int) -> int:
    """The start of the last sentence that begins nearby, or else of the last word."""
    if limit >= len(text):
        return len(text)
    nearby = limit - _SEARCHED_FOR_A_CUT
    if not (sentences := tokenised(Document("", text[nearby:limit])).sentences):
        return limit
    start, _ = sentences[-1][0] if len(sentences) > 1 else sentences[0][-1]
    return nearby + start


def rejoined(notes: Iterable[Note]) -> Iterator[Note]:
    """The reverse of `in_parts`, for annotated notes. One that was cut comes back without its tokens."""
    parts: list[Document] = []
    for note in notes:
        if note.is_continued or parts:
            entities = tuple([entity.shifted(note.offset) for entity in note.document.entities])
            parts.append(replace(note.document, sentences=(), entities=entities))
        if not note.is_continued:
            yield note._replace(document=_whole(parts), offset=0) if parts else note
            parts = []


def _whole(parts: Sequence[Document]) -> Document:
    entities: list[Entity] = []
    relations: list[Relation] = []
    for part in parts:
        first = len(entities)
        entities += part.entities
        relations += (
            Relation(r.label, r.source + first, r.target + first, r.confidence) for r in part.relations
        )
    # Of a relation that several parts state, the surest stays.
    stated = sorted((r for part in parts for r in part.concept_relations), key=lambda r: -(r.confidence or 0))
    return replace(
        parts[0],
        text="".join(part.text for part in parts),
        entities=tuple(entities),
        relations=tuple(relations),
        concept_relations=tuple(dict.fromkeys(stated)),
    )
