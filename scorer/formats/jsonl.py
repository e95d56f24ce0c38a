"""JSON Lines: a document on each line, with all of its annotations."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from scorer.documents import ConceptRelation, Document, Entity, Relation, Span
from scorer.files import File, composed, split_lines
from scorer.formats.matching import moved_onto, note_mismatched_ids, on_one_line
from scorer.formats.rows import annotations_as_json, impossible_annotation
from scorer.problems import Log, Official, Reading, quoted, some

_REQUIRED: Any = object()
_KINDS = {
    str: "text in quotes",
    int: "a whole number",
    float: "a number",
    list: "a list in [ ]",
    bool: "true or false",
}
_EXPECTED = 'Expected {"id": …, "text": …} on each line.'
NOT_IN_LINES = f"this is JSON, but not JSON Lines. {_EXPECTED}"


def write(documents: Iterable[Document]) -> Iterator[str]:
    for document in documents:
        data: dict[str, Any] = {"id": document.id, "text": document.text} | annotations_as_json(
            document, with_parts=True
        )
        for written, entity in zip(data["entities"], document.entities, strict=True):
            written["text"] = document.text_of(entity)
        if document.unordered:
            data["unordered"] = sorted(document.unordered)
        if document.roles:
            data["roles"] = sorted(document.roles)
        if document.title_length is not None:
            data["title_length"] = document.title_length
        if document.is_sentence:
            data["is_sentence"] = True
        yield json.dumps(data, ensure_ascii=False) + "\n"


def is_json(text: str) -> bool:
    """Whether a text is one JSON object or list."""
    try:
        return text.lstrip().startswith(("{", "[")) and bool(json.loads(text))
    except ValueError, RecursionError:
        return False


def is_jsonl(text: str) -> bool:
    """Whether a text starts with a line that is a JSON object."""
    text = text.lstrip()
    return text.startswith("{") and is_json(re.split(r"[\r\n]", text, maxsplit=1)[0])


def read(file: File, expected: Sequence[Document] | None = None) -> Reading:
    """Reads a JSON Lines file. `expected` is the input that it answers, if it is a prediction."""
    reading = Reading()
    log = reading.log(file.name)
    decoded = file.decode()
    decoded.note_encoding(log)
    if not is_jsonl(decoded.text) and is_json(decoded.text):
        log.refuse(None, NOT_IN_LINES)
        return reading
    inputs = {composed(document.id): document for document in expected or ()}
    first_lines: dict[str, int] = {}
    unread: Counter[str] = Counter()
    for number, line in enumerate(split_lines(decoded.text), 1):
        line = line.strip().lstrip("\ufeff")  # files that were joined keep their marks
        if not line:
            continue
        try:
            document, quotes = _document(_parse(line), unread, needs_text=expected is None)
            answered = inputs.get(composed(document.id))
            if expected is not None and answered is None and not document.text:
                document, quotes = document.annotated(), []  # it is not scored, and has no text to check
            document = _checked(document, quotes, answered, log, number)
        except _Fault as fault:
            log.refuse(number, str(fault))
            continue
        if (first := first_lines.setdefault(document.id, number)) != number:
            cause = f"document {document.id} is also on line {first}. Give each document its own id."
            log.refuse(number, cause, Official.MISREADS)
        reading.documents.append(document)
    if unread:
        keys = some([f"{key} ({count})" for key, count in unread.items()], most=20)
        log.note(
            None, f"these keys are not read: {keys}. If they hold annotations, use entities and relations."
        )
    if expected is not None:
        note_mismatched_ids(log, [document.id for document in expected], list(first_lines), exact=True)
    return reading


class _Fault(Exception):
    """Why a line is refused, and the remedy."""


def _parse(line: str) -> object:
    try:
        return _DECODER.decode(line)
    except (ValueError, RecursionError) as error:
        reason = f"{error.msg}, at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
        raise _Fault(f"this line is not valid JSON ({reason}). {_EXPECTED}") from None


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    data = dict(pairs)
    if len(data) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise _Fault(f"the key {repeated!r} occurs twice. Remove one.")
    return data


def _number(written: str) -> float:
    """pandas writes 7 as 7.0 where a column has gaps."""
    number = float(written)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _constant(written: str) -> float | None:
    """A row of pandas has NaN for a gap."""
    return None if written == "NaN" else float(written)


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_float=_number, parse_constant=_constant)


class _Fields:
    """A JSON object whose keys are taken out one by one, so that those left over can be named."""

    __slots__ = ("data", "where")

    def __init__(self, data: object, where: str = "") -> None:
        if not isinstance(data, dict):
            hint = f"Each of '{where[:-1]}' must be in {{ }}." if where else _EXPECTED
            raise _Fault(f"{quoted(json.dumps(data, ensure_ascii=False))} is no JSON object. {hint}")
        self.data, self.where = data, where

    def take(self, key: str, *kinds: type, default: Any = _REQUIRED) -> Any:
        value = self.data.pop(key, None)
        if type(value) in kinds:
            return value
        if value is not None:
            shown = quoted(json.dumps(value, ensure_ascii=False))
            raise _Fault(f"'{self.where}{key}' is {shown}. It must be {_KINDS[kinds[0]]}.")
        if default is _REQUIRED:
            others = f" The other keys are {some(list(self.data))}." if self.data else ""
            raise _Fault(f"'{self.where}{key}' is missing.{others} Add it, or rename a key.")
        return default

    def texts(self, key: str) -> tuple[str, ...]:
        values = self.take(key, list, default=())
        if values and not all(type(value) in (str, int) for value in values):
            raise _Fault(f"'{self.where}{key}' must be a list of texts in quotes.")
        return tuple(map(str, values))

    def objects(self, key: str) -> list[_Fields]:
        return [_Fields(item, f"{key}.") for item in self.take(key, list, default=())]


def _document(data: object, unread: Counter[str], needs_text: bool) -> tuple[Document, list[str | None]]:
    """The document, and the text that each of its entities claims to cover."""
    fields = _Fields(data)
    id = str(fields.take("id", str, int))
    text = fields.take("text", str, default=_REQUIRED if needs_text else "")
    entities, relations = fields.objects("entities") + _doccano_labels(fields), fields.objects("relations")
    concept_relations = fields.objects("concept_relations")
    names = {n: entity.take("id", int, str) for n, entity in enumerate(entities) if "id" in entity.data}
    document = Document(
        id,
        text,
        entities=tuple([_entity(entity, names.get(n)) for n, entity in enumerate(entities)]),
        relations=tuple([_relation(relation, names) for relation in relations]),
        unordered=frozenset(fields.texts("unordered")),
        roles=frozenset(map(_role, fields.take("roles", list, default=()))),
        concept_relations=tuple(map(_concept_relation, concept_relations)),
        title_length=fields.take("title_length", int, default=None),
        is_sentence=bool(fields.take("is_sentence", bool, int, default=False)),  # pandas may write 1.0
    )
    quotes = [entity.take("text", str, default=None) for entity in entities]
    for part in (fields, *entities, *relations, *concept_relations):
        if part.data:
            unread.update(
                part.where + key for key, value in part.data.items() if value not in (None, "", [], {})
            )
    return document, quotes


def _doccano_labels(fields: _Fields) -> list[_Fields]:
    """doccano lists spans as [start, end, label]. Under the same key it lists a whole text's classes."""
    found = []
    for key in ("label", "labels"):
        items = fields.data.get(key)
        if isinstance(items, list) and all(isinstance(item, list) and len(item) == 3 for item in items):
            found += [
                _Fields({"spans": [item[:2]], "label": item[2]}, f"{key}.") for item in fields.data.pop(key)
            ]
    return found


def _entity(fields: _Fields, name: object) -> Entity:
    id = name if isinstance(name, str) else ""  # a number only serves the file's own relations
    if "start_offset" in fields.data:  # doccano
        spans = [[fields.take("start_offset", int), fields.take("end_offset", int)]]
    else:
        spans = fields.take("spans", list)
    label = fields.take("label", str)
    confidence = fields.take("confidence", float, int, default=None)
    if fields.data.keys().isdisjoint(("concepts", "parts", "separator")):  # as in most corpora
        return Entity(label, tuple(map(_span, spans)), confidence, id=id)
    concepts, parts = fields.texts("concepts"), fields.texts("parts")
    separator = fields.take("separator", str, default="|")
    if separator not in ("|", ","):
        raise _Fault(f"the separator of concept ids is {quoted(separator)}. It must be '|' or ','.")
    return Entity(label, tuple(map(_span, spans)), confidence, concepts, parts, separator, id)


def _span(written: object) -> Span:
    if not isinstance(written, list) or len(written) != 2:
        raise _Fault(f"{quoted(json.dumps(written))} is no span. Write spans as [[8, 16]].")
    return written[0], written[1]


def _relation(fields: _Fields, names: dict[int, object]) -> Relation:
    """`names` holds the ids of those entities that have one, by their position."""
    fields.data.pop("id", None)  # nothing refers to a relation
    if "from_id" in fields.data:  # doccano
        source, target = (_position(fields.take(key, int, str), names) for key in ("from_id", "to_id"))
        return Relation(fields.take("type", str), source, target)
    label, source, target = fields.take("label", str), fields.take("source", int), fields.take("target", int)
    if names and any(name == end != n for n, name in names.items() for end in (source, target)):
        raise _Fault(
            "'source' and 'target' are positions from 0, but the entities have other ids. If they mean those ids, "
            "write 'from_id', 'to_id' and 'type' in their place. If they are positions, drop the ids."
        )
    return Relation(label, source, target, fields.take("confidence", float, int, default=None))


def _position(name: object, names: dict[int, object]) -> int:
    found = [position for position, own in names.items() if own == name]
    if len(found) != 1:
        raise _Fault(f"a relation joins entity {name}, and {len(found)} have that id. Export it again.")
    return found[0]


def _role(written: object) -> tuple[str, str, str]:
    if not isinstance(written, list) or list(map(type, written)) != [str] * 3:
        raise _Fault("each of 'roles' must be three texts: a label, its source's name and its target's.")
    return written[0], written[1], written[2]


def _concept_relation(fields: _Fields) -> ConceptRelation:
    source, target = (str(fields.take(key, str, int)) for key in ("source", "target"))
    label, detail = fields.take("label", str), fields.take("detail", str, default="")
    return ConceptRelation(label, source, target, detail, fields.take("confidence", float, int, default=None))


def _checked(
    document: Document, quotes: list[str | None], answered: Document | None, log: Log, line: int
) -> Document:
    """The document on the text that its offsets count, which for a prediction is the input's."""
    text = document.text
    try:
        (document.id + text).encode()
    except UnicodeEncodeError:
        raise _Fault("the text holds half of a character, as an escape such as \\ud83d. Remove it.") from None
    if answered is not None:
        document = replace(document, id=answered.id, text=answered.text, title_length=answered.title_length)
        if text and text != answered.text:
            if _gist(text) != _gist(answered.text):
                raise _Fault(f"the text of document {document.id} is not the input's. Use that unchanged.")
            # Only white space or accents differ. The entities' texts may show which text the offsets count.
            own = replace(document, text=text)
            if all(quotes) and not impossible_annotation(own) and not _misquote(own, quotes):
                document = replace(document, entities=moved_onto(own, answered.text).entities)
            else:  # they must cover the same words in both
                _refuse_impossible(document)
                quotes = [quote or own.text_of(e) for quote, e in zip(quotes, own.entities, strict=True)]
    _refuse_impossible(document)
    if not (misquote := _misquote(document, quotes)):
        return document
    recomposed = replace(document, text=composed(text))
    if answered is not None or impossible_annotation(recomposed) or _misquote(recomposed, quotes):
        raise _Fault(
            f"{misquote} Has the text of document {document.id} been edited? Restore it, or mend the spans."
        )
    log.repair(line, "the offsets count composed accents, so the text is read so.", Official.READS)
    return recomposed


def _refuse_impossible(document: Document) -> None:
    if fault := impossible_annotation(document):
        raise _Fault(f"in document {document.id}, {fault}. Check the annotations against the text.")
    if not 0 <= (document.title_length or 0) <= len(document.text):
        raise _Fault(
            f"the text of document {document.id} has no room for its 'title_length'. Correct or drop it."
        )


def _misquote(document: Document, quotes: list[str | None]) -> str | None:
    for entity, quote in zip(document.entities, quotes, strict=True):
        if (
            quote is not None
            and quote != (covered := document.text_of(entity))
            and _gist(quote) != _gist(covered)
        ):
            start, end = entity.extent
            return f"the span {start}-{end} holds {quoted(covered)}, not {quoted(quote)}."
    return None


def _gist(text: str) -> str:
    return on_one_line(composed(text).replace("\r\n", "\n").replace("\xa0", " ")).rstrip()
