"""Joins what a wrapped line or padding has parted.

Most line breaks and wide gaps end an item or a cell, and the next one holds another number. So a gap is closed
only where the words on one side cannot stand without the other.
"""

import re
from collections.abc import Sequence

from scorer import Span

_GAP = re.compile(r"\s{2,}|[\t\r\n]")
_LINKING = r"(?:y|e|and|eta|o|or|edo|baino)"
_UNFINISHED = re.compile(rf"(?:\s(?:{_LINKING}|a|to|x|×|±)|\d ?[-–]|\d,|\w/)$")
_CONTINUATION = re.compile(rf"{_LINKING}\s|[x×]\s*10|10\^|000\b|[^\W\d]*/[^\W\d]|mm\s?Hg")
_IN_A_PHRASE = re.compile(r"(?:[^\W\d]|[<>≤≥=])\s+\w")


def rejoined(text: str, result: Span, places: Sequence[int]) -> tuple[str, list[int]]:
    """The text with one space for each such gap, and where the places then are."""
    moved = list(places)

    def close(gap: re.Match[str]) -> str:
        if not _parts_one_expression(gap, result):
            return gap[0]
        for n, place in enumerate(places):
            moved[n] -= max(min(place, gap.end()) - gap.start() - 1, 0)
        return " "

    return _GAP.sub(close, text), moved


def _parts_one_expression(gap: re.Match[str], result: Span) -> bool:
    text, (start, end) = gap.string, gap.span()
    line_breaks = gap[0].count("\n") or gap[0].count("\r")
    if line_breaks > 1 or not start:
        return False
    if (result[0] < start and end < result[1]) or _CONTINUATION.match(text, end):
        return True
    # Among capitals, one at the start of a line says nothing.
    if line_breaks and text[end : end + 1].isupper() and not text[start - 1].isupper():
        return False
    leads_up_to_it = end <= result[0] and _IN_A_PHRASE.match(text, start - 1)
    return bool(leads_up_to_it or _UNFINISHED.search(text, max(start - 8, 0), start))
