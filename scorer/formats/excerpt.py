"""Picks out the lines of a large `.ann` that bear on a few sentences, without parsing the others.

Two scans by regular expression do it: the engine passes over a line several times faster than Python
can look at it. Lines are only chosen here; the one parser reads them.
"""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from scorer.documents import Span

_ENTITY_HEAD = re.compile(r"T([0-9]{1,12})\t\S+ ([0-9]{1,12}) ")
_TAIL = 4000


def relevant_lines(content: str, ranges: Sequence[Span]) -> Iterator[tuple[int, str]]:
    """Numbered lines: entities that start in the sorted `ranges`, all that names them, and anything odd."""
    content = "\n" + content.removesuffix("\n")
    starts = [start for start, _ in ranges]
    hundreds = {n for start, end in ranges for n in range(start // 100, end // 100 + 1)}
    elsewhere = rf"T\d+\t\S+ (?!{_any_of(hundreds)}\d\d )[1-9]\d\d"

    chosen: set[int] = set()
    ids: set[str] = set()
    for match in re.finditer(rf"\n(?!{elsewhere}|[R*A#])", content, re.ASCII):
        if head := _ENTITY_HEAD.match(content, match.end()):
            nearest = bisect_right(starts, int(head[2])) - 1
            if nearest < 0 or int(head[2]) >= ranges[nearest][1]:
                continue
            ids.add(head[1])
        chosen.add(match.end())
    for match in re.finditer(rf"T({_any_of(ids)})\b", content, re.ASCII):
        chosen.add(content.rindex("\n", 0, match.start()) + 1)
    # Offsets that count CRs or blank lines drift most at the end, where the text columns give them away.
    tail = re.compile(r"\nT").finditer(content, max(len(content) - _TAIL, 0))
    chosen.update(match.start() + 1 for match in tail)

    number = cursor = 0
    for start in sorted(chosen):
        number += content.count("\n", cursor, start)
        cursor, end = start, content.find("\n", start)
        yield number, content[start:end] if end >= 0 else content[start:]


def _any_of(numbers: Collection[int] | Collection[str]) -> str:
    """A pattern for these numbers, as a tree of digits, so that the engine rules out most at a glance."""

    def branch(endings: list[str]) -> str:
        # Last digits go into one class, because compiling the pattern takes as long as scanning with it.
        last = "".join(ending for ending in endings if len(ending) == 1)
        groups = groupby((ending for ending in endings if len(ending) > 1), key=itemgetter(0))
        options = [digit + branch([ending[1:] for ending in group]) for digit, group in groups]
        options += [f"[{last}]"] if last else []
        return options[0] if len(options) == 1 else f"(?:{'|'.join(options)})"

    return branch(sorted(map(str, numbers))) if numbers else "(?!)"
