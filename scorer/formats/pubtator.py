"""TESTLINK's PubTator: `ID|t|text`, then one tab-separated line for each relation."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from scorer.documents import PERTAINS, RESULT, TEST, Document, Entity, Link, Span
from scorer.files import File, split_lines
from scorer.formats.matching import note_mismatched_ids
from scorer.problems import InputError, Log, Official, Reading, quoted

TEXT_LINE = re.compile(r"^[\x00-\x20]*([^\t|\r\n]*)\|([ta])\|", re.IGNORECASE | re.MULTILINE)
_TEXT_MARK = re.compile(r"\|[ta]\|", re.IGNORECASE)
_SPAN = re.compile(r"(?:MESH:)?([0-9]{1,12})\s*[-\u2010-\u2015\u2212]\s*([0-9]{1,12})")
_LOOSE_SPAN = r"([0-9]+\s*[-\u2010-\u2015\u2212]\s*[0-9]+|\S+)"
_LOOSE_RELATION = re.compile(rf"\s*(\S+)\s+(REL)\s+{_LOOSE_SPAN}\s+{_LOOSE_SPAN}(?:\s|$)", re.IGNORECASE)
_is_plain = re.compile(r"(?:MESH:)?(?:0|[1-9][0-9]*)-(?:0|[1-9][0-9]*)").fullmatch
_MENTION_OFFSET = re.compile(r"[0-9]{1,12}")
# The official scorer trims these and no other white space.
_TRIMMED = "".join(map(chr, range(0x21)))
_BREAKS = str.maketrans("\r\n", "  ")
_COLUMN_BREAKS = str.maketrans("\r\n\t", "   ")


@dataclass(slots=True)
class _Row:
    line: int
    spans: tuple[Span, Span]
    quotes: list[str]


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
        if head := TEXT_LINE.match(line):
            self._take_text(number, head[1].strip(), head[2].lower(), line[head.end() :])
            return
        columns = trimmed.split("\t")
        if len(columns) >= 4 and columns[1] == PERTAINS and _is_plain(columns[2]) and _is_plain(columns[3]):
            if _TEXT_MARK.search(trimmed):
                self.log.repair(number, "'|t|' or '|a|' hides this line. Remove it.", Official.MISREADS)
            self._take_relation(number, columns[0], columns[2], columns[3], columns[4:])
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
        if self._take_relation(number, loose[1], loose[3], loose[4], []):
            self.log.repair(number, cause, official)

    def _take_relation(self, number: int, written: str, source: str, target: str, quotes: list[str]) -> bool:
        spans = self._span(number, "source", source), self._span(number, "target", target)
        if spans[0] is None or spans[1] is None:
            return False
        id = self._id(written)
        if id != written:
            self.log.repair(number, f"the document id is written {written!r}. Write {id}.", Official.MISREADS)
        self.drafts.setdefault(id, _Draft()).rows.append(_Row(number, (spans[0], spans[1]), quotes))
        return True

    def _span(self, number: int, role: str, written: str) -> Span | None:
        match = _SPAN.fullmatch(written)
        if match and int(match[1]) <= int(match[2]):
            return int(match[1]), int(match[2])
        fault = "ends before it starts" if match else "is malformed"
        cause = f"the {role} span {written[:30]} {fault}. Expected START-END, such as 84-87."
        self.log.refuse(number, cause, Official.MISREADS)
        return None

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
    text = draft.text
    if answered is not None and answered.text:
        text = answered.text.translate(_BREAKS)
        if draft.text and draft.text.rstrip() != text.rstrip():
            spans = [span for row in draft.rows for span in row.spans]
            moved = any(draft.text[start:end] != text[start:end] for start, end in spans)
            cause = f"the text of document {id} is not the input's. Offsets must count the input's text."
            log.note(draft.line, cause, Official.MISREADS if moved else Official.READS)
    elif text and _quotes_fit(draft.rows, composed := unicodedata.normalize("NFC", text), text):
        log.repair(
            draft.line, "the offsets count composed accents, so the text is read with those.", Official.READS
        )
        text = composed
    links = []
    for row in draft.rows:
        if text:
            _check_against_text(row, text, log)
        source, target = row.spans
        result = Entity(draft.mentions.get(source, RESULT), (source,))
        links.append(Link(PERTAINS, result, Entity(draft.mentions.get(target, TEST), (target,))))
    mentions = (Entity(label, (span,)) for span, label in draft.mentions.items())
    return Document(id, text or "").annotated(mentions, links)


def _quotes_fit(rows: Sequence[_Row], text: str, better_than: str) -> bool:
    def fit(form: str) -> int:
        quoted_spans = (pair for row in rows for pair in zip(row.spans, row.quotes, strict=False))
        return sum(
            form[start:end] == unicodedata.normalize("NFC", quote) for (start, end), quote in quoted_spans
        )

    return text != better_than and fit(text) > fit(better_than)


def _check_against_text(row: _Row, text: str, log: Log) -> None:
    for start, end in row.spans:
        if end > len(text):
            log.note(row.line, f"the span {start}-{end} runs past the text's {len(text)} characters.")
            return
    for (start, end), quote in zip(row.spans, filter(None, row.quotes), strict=False):
        if text[start:end] != quote and _quote(text[start:end]).strip() != quote.strip():
            cause = f"the span {start}-{end} holds {quoted(text[start:end])}, not {quoted(quote)}."
            log.note(row.line, f"{cause} Only the offsets count.")


def _quote(text: str) -> str:
    return _TEXT_MARK.sub(lambda mark: mark[0].replace("|", "¦"), text.translate(_COLUMN_BREAKS))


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
        yield f"{id}|t|{text.translate(_BREAKS)}\n{''.join(rows)}\n"
