"""Picks out the lines of a large `.ann` that bear on a few sentences, without parsing the others.

eHealth-KD hides its scored sentences among thousands of unscored ones, so most of a submission counts for
nothing. Regular expressions do the searching, because they pass over a line several times faster than a loop
in Python. Lines are only chosen here, and `standoff` parses them. A line is known by the index of its start.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from scorer.documents import Span

_ENTITY = re.compile(r"T(?P<number>[0-9]{1,12})\t\S+ (?P<offset>[0-9]{1,12}) ")
_LAST_CHARACTERS = 4000


def relevant_lines(content: str, ranges: Sequence[Span]) -> Iterator[tuple[int, str]]:
    """Numbered lines: entities that start in the sorted `ranges`, all that names them, and anything odd."""
    content = "\n" + content.removesuffix("\n") + "\n"  # now every line lies between two line feeds
    range_starts = [start for start, _ in ranges]

    def is_in_range(offset: int) -> bool:
        nearest = bisect_right(range_starts, offset) - 1
        return nearest >= 0 and offset < ranges[nearest][1]

    chosen: set[int] = set()
    entity_numbers: set[str] = set()
    for line in _nearby_entities_and_odd_lines(content, ranges):
        entity = _ENTITY.match(content, line)
        if entity is None:
            chosen.add(line)
        elif is_in_range(int(entity["offset"])):
            chosen.add(line)
            entity_numbers.add(entity["number"])
    chosen.update(_lines_that_name(entity_numbers, content))
    chosen.update(_last_entities(content))
    return _numbered(chosen, content)


def _nearby_entities_and_odd_lines(content: str, ranges: Sequence[Span]) -> list[int]:
    """A first, coarse cut. An offset is nearby if it is in the same hundred as some part of a range."""
    hundreds = {str(n) for start, end in ranges for n in range(start // 100, end // 100 + 1)}
    nearby_offset = rf"{_any_of(hundreds)}\d\d "
    distant_entity = rf"T\d+\t\S+ (?!{nearby_offset})[1-9]\d\d"  # an offset under 100 is never ruled out
    dependent_line = "[R*A#]"  # a relation, group, attribute or note matters only if it names a chosen entity
    others = re.compile(rf"\n(?!{distant_entity}|{dependent_line}|\Z)", re.ASCII)
    return [line_feed.end() for line_feed in others.finditer(content)]


def _lines_that_name(entity_numbers: Collection[str], content: str) -> list[int]:
    ids = re.finditer(rf"T{_any_of(entity_numbers)}\b", content, re.ASCII)
    return [content.rindex("\n", 0, id.start()) + 1 for id in ids]


def _last_entities(content: str) -> list[int]:
    """Offsets that count CRs or blank lines drift most at the end, where the text columns give them away."""
    found = re.compile(r"\nT").finditer(content, max(len(content) - _LAST_CHARACTERS, 0))
    return [match.start() + 1 for match in found]


def _numbered(lines: Iterable[int], content: str) -> Iterator[tuple[int, str]]:
    number = previous = 0
    for line in sorted(lines):
        number += content.count("\n", previous, line)
        yield number, content[line : content.index("\n", line)]
        previous = line


def _any_of(numbers: Collection[str]) -> str:
    """A pattern for just these numbers: 7, 120 and 121 give `(?:12[01]|[7])`.

    `7|120|121` would do, but the engine tries each alternative in turn. Where they share their first digits,
    it rules out most at a glance. Last digits share a class, because a long pattern is slow to compile.
    """
    if not numbers:
        return "(?!)"  # matches nothing
    last_digits = ""
    rests_after: dict[str, list[str]] = defaultdict(list)
    for number in sorted(numbers):
        if len(number) == 1:
            last_digits += number
        else:
            rests_after[number[0]].append(number[1:])
    alternatives = [digit + _any_of(rests) for digit, rests in rests_after.items()]
    if last_digits:
        alternatives.append(f"[{last_digits}]")
    return alternatives[0] if len(alternatives) == 1 else f"(?:{'|'.join(alternatives)})"
