"""The lines of a PubTator file: what each one is, and which document it belongs to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from scorer.documents import ConceptRelation, Document, Entity, Span
from scorer.files import composed
from scorer.formats.links import PERTAINS
from scorer.problems import Log, Official, quoted

TEXT_LINE = re.compile(r"[\x00-\x20]*([^\t|\r\n]*)\|([ta])\|", re.IGNORECASE)
TEXT_MARK = re.compile(r"\|[ta]\|", re.IGNORECASE)
SPAN = re.compile(r"(?:MESH:)?([0-9]{1,12})\s*[-\u2010-\u2015\u2212]\s*([0-9]{1,12})")
_LOOSE_SPAN = r"([0-9]+\s*[-\u2010-\u2015\u2212]\s*[0-9]+|\S+)"
LOOSE_LINK = re.compile(rf"\s*(\S+)\s+(REL)\s+{_LOOSE_SPAN}\s+{_LOOSE_SPAN}(?:\s|$)", re.IGNORECASE)
_NUMBER = "(0|[1-9][0-9]{0,11})"
_PLAIN_LINK = re.compile(
    rf"([^\t]*)\tREL\t(?:MESH:)?{_NUMBER}-{_NUMBER}\t(?:MESH:)?{_NUMBER}-{_NUMBER}(?:\t(.*))?"
)
_OFFSET = re.compile(r"[0-9]{1,12}")
_IDS = re.compile(r"-1|[A-Za-z][^\s\d]*\d\S*")  # as opposed to a label, a name or a score
# The id of a gene variant has bars of its own, as in `p|SUB|V|600|E`.
_VARIANT = re.compile(r"(?:tmVar:)?[a-z]?\|[A-Za-z]{2,6}\|")
# The official scorer trims these and no other white space.
_TRIMMED = "".join(map(chr, range(0x21)))


class Passage(NamedTuple):
    line: int
    text: str


class MentionLine(NamedTuple):
    line: int
    entity: Entity
    quote: str


LinkLine = tuple[int, Span, Span, str]
"""The line's number, source, target and text columns. A plain tuple, as files have very many."""


@dataclass(slots=True)
class Draft:
    """All the lines of one document."""

    passages: dict[str, Passage] = field(default_factory=dict)
    """The title under `t`, and the abstract under `a`."""
    mentions: list[MentionLine] = field(default_factory=list)
    links: list[LinkLine] = field(default_factory=list)
    concept_relations: list[ConceptRelation] = field(default_factory=list)


class Parser:
    def __init__(self, log: Log, expected: Sequence[Document] | None) -> None:
        self.log = log
        self.drafts: dict[str, Draft] = {}
        self.is_prediction = expected is not None
        self.texts = {document.id: document.text for document in expected or ()}
        self.ids_by_gist = {_gist(id): id for id in self.texts}

    def take(self, number: int, line: str) -> None:
        trimmed = line.strip(_TRIMMED)
        if not trimmed:
            return
        has_bar = "|" in trimmed
        if has_bar and (head := TEXT_LINE.match(line)):
            self._take_text(self._id(head[1]), head[2].lower(), Passage(number, line[head.end() :]))
        elif plain := _PLAIN_LINK.fullmatch(trimmed):
            if has_bar and TEXT_MARK.search(trimmed):
                self.log.repair(number, "'|t|' or '|a|' hides this line. Remove it.", Official.MISREADS)
            id, a, b, c, d, quotes = plain.groups("")
            self._take_link(id, (number, (int(a), int(b)), (int(c), int(d)), quotes))
        elif loose := LOOSE_LINK.match(trimmed):
            self._take_loose_link(number, trimmed.split("\t"), loose)
        else:
            self._take_other(number, trimmed, trimmed.split("\t"))

    def _id(self, written: str) -> str:
        id = written.strip().lstrip("\ufeff")
        if id in self.texts or id in self.drafts:
            return id
        return self.ids_by_gist.get(_gist(id), id)

    def _draft(self, number: int, written: str, official: Official) -> Draft:
        """`official` is what the official scorer makes of this kind of line under a miswritten id."""
        if draft := self.drafts.get(written):
            return draft
        id = self._id(written)
        if id != written:
            self.log.repair(number, f"the document id is written {written!r}. Write {id}.", official)
        return self.drafts.setdefault(id, Draft())

    def _take_text(self, id: str, kind: str, passage: Passage) -> None:
        first = self.drafts.setdefault(id, Draft()).passages.setdefault(kind, passage)
        if first is passage:
            return
        if first.text != passage.text:
            cause = f"document {id} has another text on line {first.line}. Give each document its own id."
            self.log.refuse(passage.line, cause, Official.MISREADS)
        elif self.is_prediction:  # the input says how many documents there are
            self.log.note(
                passage.line, f"document {id} is also on line {first.line}. Both count as one answer."
            )
        else:
            cause = f"document {id} is also on line {first.line}. Remove one, or give each its own id."
            self.log.refuse(passage.line, cause, Official.MISREADS)

    def _take_loose_link(self, number: int, columns: list[str], loose: re.Match[str]) -> None:
        official = Official.MISREADS
        if len(columns) == 1 or (columns[1] == PERTAINS and len(columns) < 4):
            official, cause = Official.STOPS, "spaces stand for tabs. Put one tab between columns."
        elif loose[2] != PERTAINS:
            cause = f"the type is written '{loose[2]}'. Write REL."
        elif "" in columns[:4]:
            cause = "a doubled tab makes an empty column. Put one tab between columns."
        else:
            cause = "a column is not written plainly. Use START-END with no spaces, zeros or other dashes."
        spans = []
        for role, written in (("source", loose[3]), ("target", loose[4])):
            if not (match := SPAN.fullmatch(written)):
                self._refuse_span(number, f"{role} span {written[:30]} is malformed")
                return
            spans.append((int(match[1]), int(match[2])))
        self.log.repair(number, cause, official)
        self._take_link(loose[1], (number, spans[0], spans[1], ""))

    def _take_link(self, id: str, link: LinkLine) -> None:
        number, source, target, _ = link
        if source[0] > source[1] or target[0] > target[1]:
            role, (start, end) = ("source", source) if source[0] > source[1] else ("target", target)
            self._refuse_span(number, f"{role} span {start}-{end} ends before it starts")
        else:
            self._draft(number, id, Official.MISREADS).links.append(link)

    def _refuse_span(self, number: int, fault: str) -> None:
        self.log.refuse(number, f"the {fault}. Expected START-END, such as 84-87.", Official.MISREADS)

    def _take_other(self, number: int, line: str, columns: list[str]) -> None:
        cells = self._without_doubled_tabs([columns[0], *map(str.strip, columns[1:])])
        if len(cells) > 1 and _OFFSET.fullmatch(cells[1]):
            self._take_mention(number, cells, is_plain=cells[1] == columns[1])
        elif self._is_concept_relation(cells):
            if cells[:4] != columns[:4]:
                cause = "there is stray white space between the columns. Put one tab between them."
                self.log.repair(number, cause, Official.MISREADS)
            relation = ConceptRelation(cells[1], cells[2], cells[3], "\t".join(cells[4:]))
            self._draft(number, cells[0], Official.MISREADS).concept_relations.append(relation)
        else:
            self._report_unknown(number, line, columns)

    def _without_doubled_tabs(self, cells: list[str]) -> list[str]:
        """A later column may be empty by right, so it is dropped only if what follows looks like its value."""
        if "" not in cells:
            return cells
        filled = [cells[0], *filter(None, cells[1:])]
        if "" in cells[1:3]:
            return filled
        if len(filled) < 4:
            return cells
        if not (_OFFSET.fullmatch(cells[1]) and _OFFSET.fullmatch(cells[2])):
            return filled if not cells[3] and _IDS.fullmatch(filled[3]) else cells
        if len(filled) < 5 or _IDS.fullmatch(filled[4]):  # it would have no label
            return cells
        if not cells[3]:
            is_text = filled[3] == self._text_of(cells[0])[int(cells[1]) : int(cells[2])]
            return filled if is_text else cells
        has_late_ids = filled[5:] and not cells[5] and _IDS.fullmatch(filled[5])
        return filled if not cells[4] or has_late_ids else cells

    def _text_of(self, written: str) -> str:
        id = self._id(written)
        passages = self.drafts[id].passages if id in self.drafts else {}
        return self.texts.get(id) or " ".join([passages[kind].text for kind in "ta" if kind in passages])

    def _take_mention(self, number: int, cells: list[str], is_plain: bool) -> None:
        if len(cells) < 5 or not cells[4]:
            cause = "an entity line needs id, start, end, text and type. Complete it or remove it."
            self.log.repair(number, cause, Official.STOPS if is_plain and len(cells) < 5 else Official.READS)
            return
        id, start, end, quote, label, *more = cells
        if not _OFFSET.fullmatch(end) or int(end) < int(start):
            cause = f"an entity that starts at {start} cannot end at {quoted(end)}; the line is skipped."
            self.log.note(number, cause)
            return
        concepts, separator = _concept_ids(more[0] if more else "")
        parts = tuple(more[1].split("|")) if more[1:] and more[1] else ()
        if not concepts and parts and parts[0].isdecimal():
            self.log.note(
                number, f"this mention has no id. If {parts[0]} is its id, remove the tab before it."
            )
        if more[2:]:
            self.log.note(
                number, f"the columns after the seventh are not read: {quoted(' '.join(more[2:]))}."
            )
        entity = Entity(label, ((int(start), int(end)),), None, concepts, parts, separator)
        self._draft(number, id, Official.READS).mentions.append(MentionLine(number, entity, quote))

    def _is_concept_relation(self, cells: list[str]) -> bool:
        if len(cells) < 4 or not cells[3] or cells[1].upper() == PERTAINS:
            return False
        if SPAN.fullmatch(cells[2]) or SPAN.fullmatch(cells[3]):
            return False
        id = self._id(cells[0])
        # A prediction needs no text lines. Its first line differs from a header by a digit in some id.
        has_digit = any(map(str.isdigit, id)) or any(cell[-3:].isdigit() for cell in cells[2:4])
        return id in self.drafts or id in self.texts or (has_digit and not id.startswith("#"))

    def _report_unknown(self, number: int, line: str, columns: list[str]) -> None:
        official = Official.STOPS if len(columns) == 1 or columns[1] == PERTAINS else Official.MISREADS
        if line.startswith("#") or not line.strip("\ufeff").strip():
            if len(columns) == 1:
                self.log.repair(number, "this line is no text and no relation. Remove it.", Official.STOPS)
        elif (
            official is Official.MISREADS and "REL" not in line.upper().split()[1:2] and not SPAN.search(line)
        ):
            self.log.note(number, f"{quoted(line)} is no text, entity or relation, and is skipped.")
        elif len(columns) >= 4 and columns[1].strip().upper() not in (PERTAINS, ""):
            cause = f"the relation type is {quoted(columns[1])}. Only REL joins spans: write REL or drop the line."
            self.log.refuse(number, cause, official)
        else:
            cause = (
                f"cannot read {quoted(line)}. Expected ID|t|TEXT on one line, or columns with tabs between: "
                "ID, REL, START-END and START-END, or those of a mention or a relation between concepts."
            )
            self.log.refuse(number, cause, official)


def _gist(id: str) -> str:
    """What is left of an id whichever way a spreadsheet or a Mac wrote it."""
    return composed(id).lstrip("0")


def _concept_ids(column: str) -> tuple[tuple[str, ...], str]:
    """The ids in a column, and what stands between them."""
    separator = "," if "," in column or _VARIANT.match(column) else "|"
    ids = tuple(map(str.strip, column.split(separator))) if column else ()
    return ids, separator if len(ids) > 1 else "|"
