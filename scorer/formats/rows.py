"""Annotations as rows: JSON without the text, as records and the cache hold it, and cells for a spreadsheet."""

import math
import re
from typing import Any

from scorer.documents import ConceptRelation, Document, Entity, Relation

_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:[.,][0-9]+)?")


def stored_confidence(value: float | None) -> float | None:
    """JSON can hold neither NaN nor infinity, so those count as no confidence."""
    return round(float(value), 4) if value is not None and math.isfinite(float(value)) else None


def annotations_as_json(document: Document, *, with_parts: bool = False) -> dict[str, Any]:
    """The parts of a composite mention are words of the text, so they come only when asked for."""

    def with_confidence(item: Entity | Relation | ConceptRelation, **fields: object) -> dict[str, object]:
        confidence = stored_confidence(item.confidence)
        return {"label": item.label, **fields, **({} if confidence is None else {"confidence": confidence})}

    def of_entity(entity: Entity) -> dict[str, object]:
        data = with_confidence(entity, spans=entity.spans)
        if entity.concepts:
            data["concepts"] = entity.concepts
        if entity.parts and with_parts:
            data["parts"] = entity.parts
        if entity.separator != "|":
            data["separator"] = entity.separator
        if entity.id:
            data["id"] = entity.id
        return data

    data: dict[str, Any] = {
        "id": document.id,
        "entities": list(map(of_entity, document.entities)),
        "relations": [with_confidence(r, source=r.source, target=r.target) for r in document.relations],
    }
    if document.concept_relations:
        data["concept_relations"] = [
            with_confidence(r, source=r.source, target=r.target) | ({"detail": r.detail} if r.detail else {})
            for r in document.concept_relations
        ]
    return data


def document_from_json(data: dict[str, Any]) -> Document:
    def entity_of(e: dict[str, Any]) -> Entity:
        spans = tuple([(start, end) for start, end in e["spans"]])
        concepts, parts = tuple(e.get("concepts", ())), tuple(e.get("parts", ()))
        separator, id = e.get("separator", "|"), e.get("id", "")
        return Entity(e["label"], spans, e.get("confidence"), concepts, parts, separator, id)

    relations = tuple(
        Relation(r["label"], r["source"], r["target"], r.get("confidence")) for r in data.get("relations", ())
    )
    return Document(
        str(data["id"]),
        data.get("text", ""),
        entities=tuple(map(entity_of, data.get("entities", ()))),
        relations=relations,
        concept_relations=tuple(ConceptRelation(**r) for r in data.get("concept_relations", ())),
    )


def impossible_annotation(document: Document) -> str | None:
    """The first annotation that cannot be one of this document, in words."""
    if fault := malformed_annotation(document):
        return fault
    size = len(document.text)
    spans = (span for entity in document.entities for span in entity.spans)
    outside = next((span for span in spans if not 0 <= span[0] <= span[1] <= size), None)
    return f"{outside!r} is no span (start, end) of a text of {size} characters" if outside else None


def malformed_annotation(document: Document) -> str | None:
    """The first that cannot be one of any text."""
    for entity in document.entities:
        if not isinstance(entity, Entity) or not isinstance(entity.label, str) or not entity.spans:
            return f"{entity!r} is not an entity with a label and spans"
        for span in entity.spans:
            if not (isinstance(span, tuple) and len(span) == 2 and type(span[0]) is type(span[1]) is int):
                return f"{span!r} is no span (start, end) of two whole numbers"
    positions = range(len(document.entities))
    for relation in document.relations:
        if not isinstance(relation, Relation) or not isinstance(relation.label, str):
            return f"{relation!r} is not a relation with a label"
        source, target = relation.source, relation.target
        if not (type(source) is type(target) is int and source in positions and target in positions):
            return f"{relation!r} does not join two of the {len(positions)} entities"
    return None


def inert(cell: str) -> str:
    """Keeps a spreadsheet from running a text as a formula."""
    is_live = cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
    return f"'{cell}" if is_live and not _NEGATIVE_NUMBER.fullmatch(cell) else cell
