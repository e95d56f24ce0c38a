"""The lines of an `.ann` as brat and the BioNLP tasks mean them, where eHealth-KD's scorer differs."""

import re
from collections.abc import Iterator, Sequence

from scorer.formats.standoff import Arc, Mention, Parser, Standoff
from scorer.problems import Log, Official

_ID = re.compile(r"[*#].*|[A-Za-z]+[0-9].*|[TRE].*|.")
_ARGUMENTS = re.compile(r"(?:\s*(?:\S+:)?[TE][0-9]+\b)+\s*")
_TABBED_ENTITY = re.compile(r"(T\S+)\t(\S+) ([0-9]{1,12} [0-9]{1,12}(?:;[0-9]{1,12} [0-9]{1,12})*)\t(.*)")
_ONE_FRAGMENT = re.compile(r"T\S+\t\S+ ([0-9]{1,12}) ([0-9]{1,12})\t(.*)")
_MOST_WRAPPED_LINES = 50


def parse(lines: Sequence[str], log: Log) -> Standoff:
    return _BratParser(log).parse(_unwrapped(lines, log))


def _unwrapped(lines: Sequence[str], log: Log) -> Iterator[tuple[int, str]]:
    """Numbered lines. A text column that was written with its line breaks is put back on one line."""
    at = 0
    while at < len(lines):
        line, at = lines[at], at + 1
        entity = _ONE_FRAGMENT.fullmatch(line)
        lacking = int(entity[2]) - int(entity[1]) - len(entity[3]) if entity else 0
        rest = _continuation(lines[at : at + _MOST_WRAPPED_LINES], lacking) if lacking > 0 else []
        if rest:
            cause = "the text column runs over a line break. Write a fragment for each line: 0 5;6 9."
            log.repair(at, cause, Official.STOPS)
        yield at, " ".join([line, *rest])
        at += len(rest)


def _continuation(lines: Sequence[str], lacking: int) -> Sequence[str]:
    """The first of `lines`, if they and their line ends are just the characters that a text column lacks."""
    for count, line in enumerate(lines, 1):
        if re.match(r"(?:[A-Z#]\w*[0-9]|\*)\t", line):
            break
        lacking -= len(line)
        if lacking in (count, 2 * count) and line.strip():
            return lines[:count]
    return []


class _BratParser(Parser):
    def __init__(self, log: Log) -> None:
        super().__init__(log)
        self.relation_ids: set[str] = set()

    def _take(self, number: int, line: str) -> None:
        if entity := _TABBED_ENTITY.fullmatch(line):  # its text may hold tabs, or be blank
            self._add_mention(number, entity)
            if not entity[4].strip():
                self.result.mentions[-1] = self.result.mentions[-1]._replace(quote=None)
        elif line.strip() and not _ID.fullmatch(line.split()[0]):  # prose, which may start with A, M or N
            self._other(number, line, [])
        else:
            super()._take(number, self._without_comment(line))

    def _without_comment(self, line: str) -> str:
        """brat lets anything follow a second tab."""
        id, _, rest = line.partition("\t")
        data, _, tail = rest.partition("\t")
        if id[:1] not in ("R", "E", "*") or not tail.strip() or not re.search(r"[ :][TE][0-9]", data):
            return line
        if _ARGUMENTS.fullmatch(tail):
            return line
        self.result.passed_over["comments at the ends of lines"] += 1
        return f"{id}\t{data}"

    def _relation(self, number: int, line: str, fields: list[str]) -> None:
        self.relation_ids.add(fields[0])
        super()._relation(number, line, fields)

    def _named_relation(self, arc: Arc) -> None:
        self.arcs.append(arc)

    def _group(self, number: int, line: str, fields: list[str]) -> None:
        if len(fields) < 3:
            super()._group(number, line, fields)
        elif len(set(fields[2:])) == 1:
            self.result.passed_over["sets of one member"] += 1
        else:
            self.arcs += (Arc(number, fields[1], fields[2], other, is_in_set=True) for other in fields[3:])

    def _event(self, number: int, line: str, fields: list[str]) -> None:
        if len(fields) == 4 and ":" not in fields[1]:  # some BioNLP tasks write relations so
            self._relation(number, line, fields)
        elif fields[0] in self.triggers:
            self.log.refuse(number, f"relations cannot tell the two {fields[0]} apart. Give each its own id.")
        else:
            super()._event(number, line, fields)

    def _counted_arguments(self, number: int, arguments: list[tuple[str, str]]) -> list[tuple[str, str]]:
        return arguments

    def _repeated_id(self, mention: Mention, first_line: int) -> None:
        self.log.refuse(
            mention.line, f"relations cannot tell the two {mention.id} apart. Give each its own id."
        )

    def _finish(self) -> Standoff:
        passed_over = self.result.passed_over
        for arcs in (self.arcs, self.event_arcs):
            direct = [arc for arc in arcs if self.relation_ids.isdisjoint((arc.source, arc.target))]
            passed_over["links to relations"] += len(arcs) - len(direct)
            arcs[:] = direct
        triggers = {trigger for _, trigger in self.triggers.values()}
        passed_over["distinctions between events with one trigger"] += len(self.triggers) - len(triggers)
        return super()._finish()
