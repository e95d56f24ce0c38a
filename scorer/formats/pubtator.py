"""TESTLINK's PubTator: `ID|t|text`, then one tab-separated line for each relation."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from scorer.documents import PERTAINS, RESULT, TEST, Document, Entity, Relation, Span
from scorer.files import File, split_lines
from scorer.formats.matching import note_mismatched_ids
from scorer.problems import InputError, Log, Official, Reading, quoted

TEXT_LINE = re.compile(r"^[\x00-\x20]*([^\t|\r\n]*)\|([ta])\|", re.IGNORECASE | re.MULTILINE)
_TEXT_MARK = re.compile(r"\|[ta]\|", re.IGNORECASE)
_SPAN = re.compile(r"(?:MESH:)?([0-9]{1,12})\s*[-\u2010-\u2015\u2212]\s*([0-9]{1,12})")
_LOOSE_SPAN = r"([0-9]+\s*[-\u2010-\u2015\u2212]\s*[0-9]+|\S+)"
_LOOSE_RELATION = re.compile(rf"\s*(\S+)\s+(REL)\s+{_LOOSE_SPAN}\s+{_LOOSE_SPAN}(?:\s|$)", re.IGNORECASE)
_NUMBER = "(0|[1-9][0-9]{0,11})"
_PLAIN_RELATION = re.compile(
    rf"([^\t]*)\tREL\t(?:MESH:)?{_NUMBER}-{_NUMBER}\t(?:MESH:)?{_NUMBER}-{_NUMBER}(?:\t|$)"
)
_MENTION_OFFSET = re.compile(r"[0-9]{1,12}")
# The official scorer trims these and no other white space.
_TRIMMED = "".join(map(chr, range(0x21)))


_Row = tuple[int, Span, Span, list[str]]
"""A relation's line number, source, target and text columns."""


@dataclass(slots=True)
class _Draft:
    text: str | None = None
    line: int | None = None
    rows: list[_Row] = field(default_factory=list)
    mentions: dict[Span, str] = field(default_factory=dict)


def read(file: File, expected: Sequence[Document] | None = None) -> Reading:
    """Reads a PubTator file. `expected` is the input that it answers, if it is a prediction."""
    reading = Reading()
    log = reading.log(file.name)
    text, encoding, has_mark = file.decode()
    lines = split_lines(text)
    if encoding == "utf_16":
        log.repair(None, "the file is UTF-16. Save it as UTF-8.", Official.STOPS)
    elif has_mark and not TEXT_LINE.match(lines[0]):
        official = Official.MISREADS if "\t" in lines[0] else Official.STOPS
        log.repair(1, "a byte-order mark joins the first line. Save the file without it.", official)

    parser = _Parser(log, expected)
    for number, line in enumerate(lines, 1):
        parser.take(number, line)
    inputs = {document.id: document for document in expected or ()}
    reading.documents = [_build(id, draft, inputs.get(id), log) for id, draft in parser.drafts.items()]
    if expected is not None:
        note_mismatched_ids(log, list(inputs), list(parser.drafts))
    return reading


class _Parser:
    def __init__(self, log: Log, expected: Sequence[Document] | None) -> None:
        self.log = log
        self.drafts: dict[str, _Draft] = {}
        self.ids = {document.id for document in expected or ()}
        self.ids_without_zeros = {id.lstrip("0"): id for id in self.ids}

    def take(self, number: int, line: str) -> None:
        trimmed = line.strip(_TRIMMED)
        if not trimmed:
            return
        has_bar = "|" in trimmed
        if has_bar and (head := TEXT_LINE.match(line)):
            self._take_text(number, head[1].strip(), head[2].lower(), line[head.end() :])
            return
        columns = trimmed.split("\t")
        if plain := _PLAIN_RELATION.match(trimmed):
            if has_bar and _TEXT_MARK.search(trimmed):
                self.log.repair(number, "'|t|' or '|a|' hides this line. Remove it.", Official.MISREADS)
            id, a, b, c, d = plain.groups()
            self._take_relation(id, (number, (int(a), int(b)), (int(c), int(d)), columns[4:]))
        elif loose := _LOOSE_RELATION.match(trimmed):
            self._take_loose_relation(number, columns, loose)
        elif len(columns) > 1 and _MENTION_OFFSET.fullmatch(columns[1]):
            self._take_mention(number, columns)
        else:
            self._take_other(number, trimmed, columns)

    def _id(self, written: str) -> str:
        id = written.strip().lstrip("\ufeff")
        if id in self.ids or id in self.drafts:
            return id
        return self.ids_without_zeros.get(id.lstrip("0"), id)

    def _take_text(self, number: int, id: str, kind: str, text: str) -> None:
        draft = self.drafts.setdefault(self._id(id), _Draft())
        if draft.text is None:
            draft.text, draft.line = text, number
        elif kind == "a":
            draft.text += f" {text}" if text else ""
        elif draft.text != text:
            cause = f"document {id} has another text on line {draft.line}. Give each document its own id."
            self.log.refuse(number, cause, Official.MISREADS)

    def _take_loose_relation(self, number: int, columns: list[str], loose: re.Match[str]) -> None:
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
            if not (match := _SPAN.fullmatch(written)):
                self._refuse_span(number, f"{role} span {written[:30]} is malformed")
                return
            spans.append((int(match[1]), int(match[2])))
        self.log.repair(number, cause, official)
        self._take_relation(loose[1], (number, spans[0], spans[1], []))

    def _take_relation(self, id: str, row: _Row) -> None:
        number, source, target, _ = row
        if source[0] > source[1] or target[0] > target[1]:
            role, (start, end) = ("source", source) if source[0] > source[1] else ("target", target)
            self._refuse_span(number, f"{role} span {start}-{end} ends before it starts")
            return
        if id not in self.drafts:
            written, id = id, self._id(id)
            if id != written:
                self.log.repair(
                    number, f"the document id is written {written!r}. Write {id}.", Official.MISREADS
                )
            self.drafts.setdefault(id, _Draft())
        self.drafts[id].rows.append(row)

    def _refuse_span(self, number: int, fault: str) -> None:
        self.log.refuse(number, f"the {fault}. Expected START-END, such as 84-87.", Official.MISREADS)

    def _take_mention(self, number: int, columns: list[str]) -> None:
        if len(columns) < 5:
            cause = "an entity line needs id, start, end, text and type. Complete it or remove it."
            self.log.repair(number, cause, Official.STOPS)
        elif _MENTION_OFFSET.fullmatch(columns[2]):
            draft = self.drafts.setdefault(self._id(columns[0]), _Draft())
            draft.mentions[int(columns[1]), int(columns[2])] = columns[4]
        else:
            self.log.note(number, f"the entity's end {quoted(columns[2])} is no number; the line is skipped.")

    def _take_other(self, number: int, line: str, columns: list[str]) -> None:
        official = Official.STOPS if len(columns) == 1 or columns[1] == PERTAINS else Official.MISREADS
        if line.startswith("#") or not line.strip("\ufeff").strip():
            if len(columns) == 1:
                self.log.repair(number, "this line is no text and no relation. Remove it.", Official.STOPS)
        elif (
            official is Official.MISREADS
            and "REL" not in line.upper().split()[1:2]
            and not _SPAN.search(line)
        ):
            self.log.note(number, "this line holds no span, and is skipped as a header.")
        elif len(columns) >= 4 and columns[1].strip().upper() not in (PERTAINS, ""):
            cause = (
                f"the relation type is {quoted(columns[1])}. Only REL is scored: write REL or drop the line."
            )
            self.log.refuse(number, cause, official)
        else:
            cause = (
                f"cannot read {quoted(line)}. Expected ID|t|TEXT on one line, or "
                "ID, REL, START-END and START-END with tabs between."
            )
            self.log.refuse(number, cause, official)


def _build(id: str, draft: _Draft, answered: Document | None, log: Log) -> Document:
    text = draft.text or ""
    if answered is not None and answered.text:
        text = _on_one_line(answered.text)
        if draft.text and draft.text.rstrip() != text.rstrip():
            moved = any(draft.text[a:b] != text[a:b] for row in draft.rows for a, b in row[1:3])
            cause = f"the text of document {id} is not the input's. Offsets must count the input's text."
            log.note(draft.line, cause, Official.MISREADS if moved else Official.READS)
    at_odds = _at_odds(draft.rows, text) if text else []
    if at_odds and answered is None:
        composed = unicodedata.normalize("NFC", text)
        rows = [(*row[:3], [unicodedata.normalize("NFC", quote) for quote in row[3]]) for row in draft.rows]
        if composed != text and len(fewer := _at_odds(rows, composed)) < len(at_odds):
            log.repair(
                draft.line,
                "the offsets count composed accents, so the text is read so.",
                Official.READS,
            )
            text, at_odds = composed, fewer
    for number, cause in at_odds:
        log.note(number, cause)

    labels = draft.mentions
    position = {(label, span): n for n, (span, label) in enumerate(labels.items())}
    pairs = {
        (
            position.setdefault((labels.get(source, RESULT), source), len(position)),
            position.setdefault((labels.get(target, TEST), target), len(position)),
        ): None
        for _, source, target, _ in draft.rows
    }
    entities = tuple([Entity(label, (span,)) for label, span in position])
    return Document(
        id, text, entities=entities, relations=tuple([Relation(PERTAINS, *pair) for pair in pairs])
    )


def _at_odds(rows: Iterable[_Row], text: str) -> list[tuple[int, str]]:
    """The lines whose spans do not fit the text, and how."""
    found = []
    for number, (a, b), (c, d), quotes in rows:
        if b > len(text) or d > len(text):
            span = f"{a}-{b}" if b > len(text) else f"{c}-{d}"
            found.append((number, f"the span {span} runs past the text's {len(text)} characters."))
        elif quotes != [text[a:b], text[c:d]]:
            for (start, end), quote in zip(((a, b), (c, d)), filter(None, quotes), strict=False):
                if _quote(text[start:end]).strip() != _quote(quote).strip():
                    cause = f"the span {start}-{end} holds {quoted(text[start:end])}, not {quoted(quote)}."
                    found.append((number, f"{cause} Only the offsets count."))
    return found


def _on_one_line(text: str) -> str:
    return text.replace("\r", " ").replace("\n", " ")


def _quote(text: str) -> str:
    return _TEXT_MARK.sub(lambda mark: mark[0].replace("|", "¦"), _on_one_line(text).replace("\t", " "))


def write(documents: Iterable[Document]) -> Iterator[str]:
    """One block for each document. Line breaks become spaces, so that offsets hold."""
    for document in documents:
        id, text = document.id, document.text
        if id != id.strip() or re.search(r"[|\t\r\n]", id):
            raise InputError(f"PubTator cannot hold the document id {id!r}. Rename the document.")
        pairs = sorted({(link.source.extent, link.target.extent) for link in document.links()})
        rows = (
            f"{id}\tREL\t{a}-{b}\t{c}-{d}\t{_quote(text[a:b])}\t{_quote(text[c:d])}\n"
            for (a, b), (c, d) in pairs
        )
        yield f"{id}|t|{_on_one_line(text)}\n{''.join(rows)}\n"
