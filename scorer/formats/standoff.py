"""The lines of a brat `.ann` file, whatever kind of text they annotate."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from scorer.documents import Document, Span
from scorer.problems import InputError, Log, Official, quoted

_NUMBER = r"-?[0-9]{1,12}"
_PLAIN_ENTITY = re.compile(
    rf"(T[0-9]+)\t(\S+) ({_NUMBER} {_NUMBER}(?:;{_NUMBER} {_NUMBER})*)\t([^\S\t]*\S[^\t]*)"
)
_LOOSE_ENTITY = re.compile(
    rf"(T\S*)\s+(\S+)\s+({_NUMBER}\s+{_NUMBER}(?:\s*;\s*{_NUMBER}\s+{_NUMBER})*)(?:\s+(?!;)(.*))?"
)
_SPACES_FOR_BREAKS = str.maketrans(dict.fromkeys("\t\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029", " "))
_VOTERS = 200


class Mention(NamedTuple):
    line: int
    id: str
    label: str
    spans: tuple[Span, ...]
    quote: str | None


class Arc(NamedTuple):
    line: int
    label: str
    source: str
    target: str


@dataclass(slots=True)
class Standoff:
    mentions: list[Mention] = field(default_factory=list)
    arcs: list[Arc] = field(default_factory=list)
    """Between ids of mentions that exist; those of events come first, as the official scorer has them."""
    passed_over: Counter[str] = field(default_factory=Counter)
    beyond_2020: list[tuple[int, str]] = field(default_factory=list)
    """Lines that brat allows and that stop the eHealth-KD scorer."""


def parse(lines: Iterable[tuple[int, str]], log: Log) -> Standoff:
    parser = _Parser(log)
    for number, line in lines:
        parser.take(number, line)
    return parser.finish()


class _Parser:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.result = Standoff()
        self.event_arcs: list[Arc] = []
        self.arcs: list[Arc] = []
        self.triggers: dict[str, tuple[int, str]] = {}
        self.attributes: list[tuple[int, str]] = []

    def take(self, number: int, line: str) -> None:
        if plain := _PLAIN_ENTITY.fullmatch(line):
            self._add_mention(number, plain)
            return
        fields = line.split()
        if not fields:
            self.result.beyond_2020.append((number, "the line is empty. Remove it."))
            return
        if line[0].isspace():
            self.log.repair(number, "the line starts with white space. Remove it.", Official.STOPS)
        _KINDS.get(fields[0][0], _Parser._other)(self, number, line.strip(), fields)

    def _add_mention(self, number: int, match: re.Match[str]) -> None:
        id, label, written, quote = match.groups()
        offsets = map(int, written.replace(";", " ").split())
        self.result.mentions.append(
            Mention(number, id, label, tuple(zip(offsets, offsets, strict=True)), quote)
        )

    def _entity(self, number: int, line: str, fields: list[str]) -> None:
        if not (loose := _LOOSE_ENTITY.fullmatch(line)):
            cause = f"cannot read the entity {quoted(line)}. Expected T1<tab>LABEL START END<tab>TEXT."
            self.log.refuse(number, cause)
            return
        self._add_mention(number, loose)
        if loose[4] is None:
            self.log.repair(number, "the entity has no text column. Add it.", Official.STOPS)
        elif not _PLAIN_ENTITY.fullmatch(line):
            cause = "the entity is not written as T1<tab>LABEL START END<tab>TEXT. Use exactly two tabs."
            self.log.repair(number, cause, Official.STOPS)

    def _relation(self, number: int, line: str, fields: list[str]) -> None:
        if len(fields) != 4:
            cause = f"cannot read the relation {quoted(line)}. Expected R1<tab>LABEL Arg1:T1 Arg2:T2."
            self.log.refuse(number, cause)
            return
        first_name, _, first = fields[2].rpartition(":")
        second_name, _, second = fields[3].rpartition(":")
        if (first_name.lower(), second_name.lower()) == ("arg2", "arg1"):
            cause = "Arg2 stands before Arg1, and arguments are taken by position. Put Arg1 first."
            self.log.repair(number, cause, Official.MISREADS)
            first, second = second, first
        elif not (first_name and second_name):
            self.log.repair(number, "the arguments have no names. Write Arg1:T1 Arg2:T2.", Official.STOPS)
        self.arcs.append(Arc(number, fields[1], first, second))

    def _group(self, number: int, line: str, fields: list[str]) -> None:
        if len(fields) < 3:
            self.log.refuse(number, f"cannot read the group {quoted(line)}. Expected *<tab>LABEL T1 T2.")
        self.arcs.extend(Arc(number, fields[1], fields[2], other) for other in fields[3:])

    def _event(self, number: int, line: str, fields: list[str]) -> None:
        if len(fields) < 2 or any(argument.count(":") != 1 for argument in fields[1:]):
            self.log.refuse(
                number, f"cannot read the event {quoted(line)}. Expected E1<tab>LABEL:T1 ROLE:T2."
            )
            return
        self.triggers[fields[0]] = number, fields[1].partition(":")[2]
        roles = {role: id for role, _, id in (argument.partition(":") for argument in fields[2:])}
        if len(roles) < len(fields) - 2:
            cause = "a role occurs twice, and only its last argument counts. Number them: Target, Target2."
            self.log.note(number, cause, Official.MISREADS)
        for role, id in roles.items():
            self.event_arcs.append(Arc(number, re.sub(r"\d", "", role).lower(), fields[0], id))

    def _attribute(self, number: int, line: str, fields: list[str]) -> None:
        self.result.passed_over["attributes"] += 1
        if len(fields) == 3 and line[0] == "A":
            self.attributes.append((number, fields[2]))
        else:
            self.result.beyond_2020.append((number, "an attribute must be A1<tab>NAME T1, with no value."))

    def _note(self, number: int, line: str, fields: list[str]) -> None:
        self.result.passed_over["notes"] += 1

    def _normalisation(self, number: int, line: str, fields: list[str]) -> None:
        self.result.passed_over["normalisations"] += 1
        self.result.beyond_2020.append((number, "normalisation lines are not allowed. Remove it."))

    def _other(self, number: int, line: str, fields: list[str]) -> None:
        self.log.refuse(number, f"cannot read {quoted(line)}. A line starts with T, R, E, A, * or #.")

    def finish(self) -> Standoff:
        defined: dict[str, int] = {}
        for mention in self.result.mentions:
            if defined.setdefault(mention.id, mention.line) != mention.line:
                cause = f"{mention.id} is also defined on line {defined[mention.id]}. Give each its own id."
                self.log.note(mention.line, cause, Official.MISREADS)
        meaning = {id: id for id in defined}
        for event, (number, trigger) in self.triggers.items():
            meaning[event] = trigger
            if trigger not in defined:
                self.log.refuse(number, f"the trigger {trigger} is not defined. Define it or drop the event.")
        for number, label, source, target in self.event_arcs + self.arcs:
            if source not in meaning or target not in meaning:
                absent = target if source in meaning else source
                self.log.refuse(number, f"{absent} is not defined. Define it or drop the relation.")
            elif meaning[source] in defined and meaning[target] in defined:
                self.result.arcs.append(Arc(number, label, meaning[source], meaning[target]))
        for number, id in self.attributes:
            if id not in meaning:
                self.result.beyond_2020.append(
                    (number, f"the attribute's {id} is no entity. Remove the line.")
                )
        return self.result


_KINDS = {
    "T": _Parser._entity,
    "R": _Parser._relation,
    "*": _Parser._group,
    "E": _Parser._event,
    "A": _Parser._attribute,
    "M": _Parser._attribute,
    "N": _Parser._normalisation,
    "#": _Parser._note,
}


def counted_text(candidates: Sequence[str], mentions: Sequence[Mention]) -> str:
    """Which form of a text the offsets count (with or without CRs, say); the first, unless another fits better.

    The text columns decide. Where they cannot, spans that fall on word boundaries do.
    """
    if len(set(candidates)) == 1:
        return candidates[0]
    voters = mentions[:: -(len(mentions) // _VOTERS + 1)]

    def fit(text: str) -> tuple[int, int]:
        return sum(_quotes(m, text) for m in voters), sum(_is_whole_words(m.spans[0], text) for m in voters)

    return max(candidates, key=fit)


def _quotes(mention: Mention, text: str) -> bool:
    covered = " ".join([text[start:end] for start, end in mention.spans])
    return covered == mention.quote or covered.translate(_SPACES_FOR_BREAKS) == mention.quote


def _is_whole_words(span: Span, text: str) -> bool:
    start, end = span
    inside, around = text[start:end], text[max(start - 1, 0) : start] + text[end : end + 1]
    return bool(inside) and inside == inside.strip() and not any(map(str.isalnum, around))


def note_misquotes(mentions: Iterable[Mention], text: str, log: Log) -> list[int]:
    """Returns the lines of the mentions whose text column is not what their offsets cover."""
    lines = []
    for mention in mentions:
        if mention.quote is not None and not _quotes(mention, text):
            covered = " ".join(text[start:end] for start, end in mention.spans)
            if sorted(covered.split()) != sorted(mention.quote.split()):
                cause = f"{mention.id} covers {quoted(covered)}, not {quoted(mention.quote)}."
                log.note(mention.line, f"{cause} Only the offsets count.")
                lines.append(mention.line)
    return lines


def lines_of(documents: Iterable[Document]) -> Iterator[str]:
    """The `.ann` lines for the documents' texts joined by one character each."""
    offset = entities = relations = 0
    for document in documents:
        for number, entity in enumerate(document.entities, entities + 1):
            spans = ";".join(f"{start + offset} {end + offset}" for start, end in entity.spans)
            quote = document.text_of(entity).translate(_SPACES_FOR_BREAKS)
            yield f"T{number}\t{_label(entity.label)} {spans}\t{quote if quote.strip() else '_'}\n"
        for number, relation in enumerate(document.relations, relations + 1):
            source, target = relation.source + entities + 1, relation.target + entities + 1
            yield f"R{number}\t{_label(relation.label)} Arg1:T{source} Arg2:T{target}\n"
        offset += len(document.text) + 1
        entities += len(document.entities)
        relations += len(document.relations)


def _label(label: str) -> str:
    if label.split() != [label]:
        raise InputError(f"brat cannot hold the label {label!r}. Use a label without spaces.")
    return label
