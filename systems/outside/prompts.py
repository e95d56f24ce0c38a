"""What a language model is told, the form of its answer, and how that answer is read."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from scorer import Document, Entity, Link
from scorer.concepts import known_concepts
from systems.outside.quotations import GAP, Quotation, place, quote

_FIND_ENTITIES = (
    'Under "entities", list the entities in the text. Give each an "id", counting from 1, and a "label". '
    'Copy its "text" exactly. If the same words stand in the text several times, "occurrence" says which '
    f'is meant: 1 for the first, 2 for the second. Write "{GAP}" between the pieces of an interrupted entity.'
)
_FIND_RELATIONS = (
    'Under "relations", list the relations that the text states. '
    'Give each a "label", and the ids of its "source" and "target" entities.'
)


class Answer(NamedTuple):
    text: str
    is_cut_off: bool = False


class _QuotedEntity(msgspec.Struct):
    id: int | str
    label: str
    text: str
    occurrence: int = 0  # if it is left out, only a quotation that stands once can be placed


class _NumberedRelation(msgspec.Struct):
    label: str
    source: int | str
    target: int | str


@dataclass(frozen=True)
class Prompt:
    entity_labels: Sequence[str]
    relation_labels: Sequence[str]
    """Those between concepts included."""
    remarks: Sequence[str]
    """What else the model should know of the task, in paragraphs."""

    def wanted(self, passage: Document) -> list[str]:
        """The lists that the answer must hold. With none, there is nothing to ask."""
        if passage.given == "entities":
            return ["relations"] if self.relation_labels and passage.entities[1:] else []
        if not passage.text.strip():
            return []
        return ["entities", "relations"] if self.relation_labels else ["entities"]

    def messages(self, passage: Document, examples: Sequence[Document]) -> list[dict[str, str]]:
        wanted = self.wanted(passage)
        paragraphs = ["You annotate clinical and biomedical text. Answer with one JSON object alone."]
        if "entities" in wanted:
            paragraphs.append(f"{_FIND_ENTITIES} The labels are: {', '.join(self.entity_labels)}.")
        if "relations" in wanted:
            paragraphs.append(f"{_FIND_RELATIONS} The labels are: {', '.join(self.relation_labels)}.")
        turns = [("system", "\n\n".join([*paragraphs, *self.remarks]))]
        for example in examples:
            turns += [("user", _question(example, wanted)), ("assistant", answer_for(example, wanted))]
        turns.append(("user", _question(passage, wanted)))
        return [{"role": role, "content": content} for role, content in turns]

    def schema(self, passage: Document) -> dict[str, Any]:
        number, text = {"type": "integer"}, {"type": "string"}
        items = {
            "entities": _object(
                id=number, label=text | {"enum": self.entity_labels}, text=text, occurrence=number
            ),
            "relations": _object(label=text | {"enum": self.relation_labels}, source=number, target=number),
        }
        return _object(**{key: {"type": "array", "items": items[key]} for key in self.wanted(passage)})

    def read(self, answer: Answer, passage: Document, faults: Counter[str]) -> Document:
        """The passage with the answer's annotations. `faults` counts whatever is left out."""
        if (lists := _lists_in(answer.text, self.wanted(passage))) is None:
            faults[
                "answers that were cut off"
                if answer.is_cut_off
                else "answers that were not the JSON asked for"
            ] += 1
            return passage
        entities = {str(id): entity for id, entity in enumerate(passage.entities, 1)}
        for quoted in _well_formed(lists.get("entities", []), _QuotedEntity, faults):
            if quoted.label not in self.entity_labels:
                faults["annotations with unknown labels"] += 1
            elif str(quoted.id) in entities:
                faults["entities whose id was taken"] += 1
            elif spans := place(Quotation(quoted.text, quoted.occurrence), passage.text):
                entities[str(quoted.id)] = Entity(quoted.label, spans)
            else:
                faults["quotations that could not be placed"] += 1
        links = []
        for relation in _well_formed(lists.get("relations", []), _NumberedRelation, faults):
            source, target = entities.get(str(relation.source)), entities.get(str(relation.target))
            if relation.label not in self.relation_labels:
                faults["annotations with unknown labels"] += 1
            elif source and target and source != target:
                links.append(Link(relation.label, source, target))
            else:
                faults["relations without two placed entities"] += 1
        return passage.annotated(entities.values(), links)


def answer_for(passage: Document, wanted: Sequence[str]) -> str:
    """The right answer for an annotated passage."""
    relations = [_NumberedRelation(r.label, r.source + 1, r.target + 1) for r in passage.relations]
    lists = {"entities": _quoted_entities(passage), "relations": relations}
    return msgspec.json.encode({key: lists[key] for key in wanted}).decode()


def _quoted_entities(passage: Document) -> list[_QuotedEntity]:
    return [
        _QuotedEntity(id, entity.label, *quote(passage.text, entity.spans))
        for id, entity in enumerate(passage.entities, 1)
    ]


def _question(passage: Document, wanted: Sequence[str]) -> str:
    if "entities" in wanted:
        return passage.text
    lines = [passage.text, "", "Entities:"]
    for quoted, entity in zip(_quoted_entities(passage), passage.entities, strict=True):
        concepts = {"concepts": ids} if (ids := known_concepts(entity)) else {}
        lines.append(msgspec.json.encode(msgspec.structs.asdict(quoted) | concepts).decode())
    return "\n".join(lines)


def _object(**fields: object) -> dict[str, Any]:
    """Strict mode wants every field required, and no other allowed."""
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def _lists_in(answer: str, wanted: Sequence[str]) -> dict[str, list[Any]] | None:
    """A server that ignores the schema lets a model think aloud, or wrap its JSON in prose or a code block."""
    answer = answer.rpartition("</think>")[2]
    if not (opening := re.search(r'\{\s*"', answer)):  # prose may have a brace too
        return None
    try:
        found, _ = json.JSONDecoder().raw_decode(answer, opening.start())
    except ValueError:
        return None
    lists = {key: found.get(key) for key in wanted}
    return lists if all(isinstance(items, list) for items in lists.values()) else None


def _well_formed[Item](items: list[Any], kind: type[Item], faults: Counter[str]) -> list[Item]:
    """One by one, so that a bad item does not cost the others."""
    kept = []
    for item in items:
        try:
            kept.append(msgspec.convert(item, kind, strict=False))
        except msgspec.ValidationError:
            faults["malformed annotations"] += 1
    return kept
