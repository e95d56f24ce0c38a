"""Evens out white space, so that a wrapped line or padded columns read as one plain line does."""

import re
from collections.abc import Sequence

from scorer import Span

_UNEVEN = re.compile(r"\s{2,}|[\t\r\n]")
_BULLETS = "-‐‑‒–—*•"
_FLAG = re.compile(r"[HL](?!\S)")  # high or low, and not hours or litres


def evened(text: str, result: Span, places: Sequence[int]) -> tuple[str, list[int]]:
    """The text with one character for each gap, and where the places then are.

    A gap becomes `\\n` where it ends an item, `;` where it ends a cell, and else a space.
    """
    moved = list(places)

    def even(gap: re.Match[str]) -> str:
        for n, place in enumerate(places):
            moved[n] -= max(min(place, gap.end()) - gap.start() - 1, 0)
        is_in_result = result[0] < gap.start() and gap.end() < result[1]
        return _mark_for(gap, is_in_result)

    return _UNEVEN.sub(even, text).replace("\xa0", " "), moved


def _mark_for(gap: re.Match[str], is_in_result: bool) -> str:
    text = gap.string
    before, after = text[gap.start() - 1 : gap.start()], text[gap.end() : gap.end() + 1]
    line_breaks = gap[0].count("\n") or gap[0].count("\r")
    if not line_breaks:
        ends_cell = before.isdigit() and (after.isdigit() or _FLAG.match(text, gap.end()))
        return ";" if ends_cell else " "
    # In a text of capitals, one at the start of a line says nothing.
    is_new_sentence = after.isupper() and not before.isupper() and not is_in_result
    return "\n" if line_breaks > 1 or after in _BULLETS or is_new_sentence else " "
