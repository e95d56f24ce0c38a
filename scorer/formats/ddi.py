"""The XML of the DDI corpus: a document of sentences, each with its drugs and every pair of them.

The document's text is its sentences, one on each line.
"""

import re
from dataclasses import dataclass, field

from lxml import etree

from scorer.documents import Document, Entity, Relation, Span
from scorer.files import File, composed
from scorer.formats.markup import line_of, root_of
from scorer.formats.matching import on_one_line
from scorer.metrics.ddi import NO_TYPE
from scorer.problems import Log, Reading, quoted

_OFFSETS = re.compile(r"[0-9]{1,12}-[0-9]{1,12}(?:;[0-9]{1,12}-[0-9]{1,12})*")
_TOKEN = re.compile(r"\w+|\S")


class _Fault(Exception):
    """Why an element is refused, and the remedy."""


def read(file: File) -> Reading:
    reading = Reading()
    log = reading.log(file.name)
    decoded = file.decode()
    decoded.note_encoding(log)
    if (root := root_of(decoded.text.encode(), "utf-8", log)) is None:
        return reading
    elements = list(root.iter("document"))
    if not elements:
        log.refuse(None, "there is no <document> element, as the files of the DDI corpus have.")
    for element in elements:
        draft = _Draft(log)
        takers = {"sentence": draft.add_sentence, "entity": draft.add_entity, "pair": draft.add_pair}
        for part in element.iterdescendants(etree.Element):
            try:
                if part.tag in takers:
                    takers[part.tag](part)
                else:
                    reading.passed_over[f"<{part.tag}> elements"] += 1
            except _Fault as fault:
                log.refuse(line_of(part), str(fault))
        if not (id := element.get("id")):
            log.refuse(line_of(element), "this <document> has no 'id'. Add it.")
        reading.documents.append(draft.document(id or ""))
    return reading


@dataclass
class _Draft:
    log: Log
    lines: list[str] = field(default_factory=lambda: [""])
    """The last one is the sentence that is being read."""
    offset: int = -1
    tokens: list[tuple[Span, ...]] = field(default_factory=list)
    entities: list[Entity] = field(default_factory=list)
    positions: dict[str, int] = field(default_factory=dict)
    relations: list[Relation] = field(default_factory=list)

    def add_sentence(self, element: etree._Element) -> None:
        self.offset += len(self.lines[-1]) + 1
        self.lines.append(text := on_one_line(element.get("text", "")))
        # Tokens are the only way to tell systems where the corpus ends its sentences.
        words = (word.span() for word in _TOKEN.finditer(text))
        self.tokens.append(tuple([(self.offset + start, self.offset + end) for start, end in words]))

    def add_entity(self, element: etree._Element) -> None:
        id, label, offsets = _required(element, "id", "type", "charOffset")
        if id in self.positions:
            raise _Fault(f"{id} is defined twice. Give each entity its own id.")
        if not _OFFSETS.fullmatch(offsets):
            raise _Fault(f"the charOffset of {id} is {quoted(offsets)}. Expected FIRST-LAST, such as 0-7.")
        ends = (fragment.split("-") for fragment in offsets.split(";"))
        spans, sentence = [(int(first), int(last) + 1) for first, last in ends], self.lines[-1]
        if not all(start < end <= len(sentence) for start, end in spans):
            raise _Fault(f"{id} is at {offsets}, which is no place in its sentence. Correct its charOffset.")
        covered, quote = " ".join(sentence[start:end] for start, end in spans), element.get("text")
        if len(spans) == 1 and quote and composed(quote).split() != composed(covered).split():
            cause = f"{id} covers {quoted(covered)}, not {quoted(quote)}. Only the offsets count."
            self.log.note(line_of(element), cause)
        self.positions[id] = len(self.entities)
        self.entities.append(Entity(label, tuple(spans), id=id).shifted(self.offset))

    def add_pair(self, element: etree._Element) -> None:
        ends = _required(element, "e1", "e2")
        if absent := [id for id in ends if id not in self.positions]:
            raise _Fault(f"{absent[0]} is not defined before this pair. Define it or drop the pair.")
        interacts = element.get("ddi", "false").lower()  # a blind test set does not say
        if interacts not in ("true", "false"):
            raise _Fault(f"'ddi' is {quoted(interacts)}. Write true or false.")
        if interacts == "true":
            source, target = (self.positions[id] for id in ends)
            self.relations.append(Relation(element.get("type") or NO_TYPE, source, target))

    def document(self, id: str) -> Document:
        return Document(
            id,
            "\n".join(self.lines[1:]),
            sentences=tuple(filter(None, self.tokens)),
            entities=tuple(self.entities),
            relations=tuple(self.relations),
        )


def _required(element: etree._Element, *names: str) -> list[str]:
    if absent := [name for name in names if not element.get(name)]:
        raise _Fault(f"this <{element.tag}> has no '{absent[0]}'. Add it.")
    return [element.get(name, "") for name in names]
