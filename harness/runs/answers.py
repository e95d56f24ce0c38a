"""What a system's `predict` returns, checked, and rebuilt of the plain values that the cache gives back."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from scorer import ConceptRelation, Document, Entity, Relation
from scorer.formats.rows import impossible_annotation, stored_confidence
from systems import System
from systems.base import SystemFailure

log = logging.getLogger("relboard")


def checked_predictions(system: System, documents: Sequence[Document]) -> list[Document]:
    return checked_answers(system.predict(list(documents)), documents)


def checked_answers(returned: Sequence[Document], documents: Sequence[Document]) -> list[Document]:
    """The inputs with the answers' annotations, in the inputs' order. Given entities are kept as they are."""
    answers: dict[str, Document] = {}
    for own in returned or ():
        if isinstance(own, Document) and answers.setdefault(own.id, own) != own:
            raise SystemFailure(
                f"document {own.id} has several answers. Return one Document with all of its annotations."
            )
    checked = []
    dropped: list[Relation] = []
    for document in documents:
        if document.id not in answers:
            raise SystemFailure(
                f"there is no answer for document {document.id}. Return a Document for each input."
            )
        try:
            answer = _rebuilt(answers[document.id], document)
            fault = _moved_text(answers[document.id].text, answer) or impossible_annotation(answer)
        except (TypeError, ValueError, AttributeError) as error:
            fault = f"the annotations are malformed ({error})"
        if fault:
            raise SystemFailure(f"in document {document.id}, {fault}.")
        checked.append(_among_given(answer, document, dropped) if document.given == "entities" else answer)
    if dropped:
        log.warning("%d relations are left out, as they join entities that were not given.", len(dropped))
    return checked


def _moved_text(own_text: str, answer: Document) -> str | None:
    """A system may leave the text out, or change it in ways that move no annotation."""
    if not own_text or len(own_text.rstrip()) == len(answer.text.rstrip()):
        return None
    spans = (slice(*span) for entity in answer.entities for span in entity.spans)
    if all(own_text[span].lower() == answer.text[span].lower() for span in spans):
        return None
    return "the offsets are those of a changed text. Count them in the text that the system was given"


def _among_given(answer: Document, document: Document, dropped: list[Relation]) -> Document:
    """An answer's entity stands for the given one that it equals, or else for the one in its place."""
    given = list(enumerate(document.entities))[::-1]
    exact, in_place = {entity: n for n, entity in given}, {entity.extent: n for n, entity in given}
    positions = [exact.get(entity, in_place.get(entity.extent)) for entity in answer.entities]
    relations = dict.fromkeys(
        replace(relation, source=source, target=target)
        for relation in answer.relations
        if (source := positions[relation.source]) is not None
        and (target := positions[relation.target]) is not None
    )
    dropped += (r for r in answer.relations if None in (positions[r.source], positions[r.target]))
    return replace(answer, entities=tuple(map(_entity, document.entities)), relations=tuple(relations))


def _rebuilt(answer: Document, document: Document) -> Document:
    relations = (
        Relation(_text(r.label), _number(r.source), _number(r.target), stored_confidence(r.confidence))
        for r in answer.relations
    )
    return replace(
        document,
        entities=tuple(map(_entity, answer.entities)),
        relations=tuple(relations),
        concept_relations=tuple(map(_concept_relation, answer.concept_relations)),
    )


def _entity(entity: Entity) -> Entity:
    spans = tuple([(_number(start), _number(end)) for start, end in entity.spans])
    concepts, parts = _texts(entity.concepts), _texts(entity.parts)
    confidence = stored_confidence(entity.confidence)
    return Entity(
        _text(entity.label), spans, confidence, concepts, parts, _text(entity.separator), _text(entity.id)
    )


def _concept_relation(relation: ConceptRelation) -> ConceptRelation:
    label, source, target = _texts((relation.label, relation.source, relation.target))
    if not (label and source and target):
        raise ValueError(f"{relation!r} needs a label and two concept ids")
    return ConceptRelation(
        label, source, target, _text(relation.detail), stored_confidence(relation.confidence)
    )


def _number(value: Any) -> Any:
    """NumPy's and torch's numbers become Python's."""
    return value.item() if hasattr(value, "item") else value


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"a label or an id must be a str, and {value!r} is not")
    return str.__str__(value)  # an enum's value, where str() would give its name


def _texts(values: Sequence[object]) -> tuple[str, ...]:
    if isinstance(values, str):
        raise TypeError(f"write ({values!r},) in place of {values!r}")
    return tuple(map(_text, values))
