"""From a span to a quotation and back. A language model can quote a text, but cannot count its characters."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from scorer import Span

GAP = " … "
"""Stands between the pieces of a discontinuous entity."""


class Quotation(NamedTuple):
    text: str
    occurrence: int
    """Which of the places where the text, or its first piece, stands. The first is 1."""


def quote(text: str, spans: Sequence[Span]) -> Quotation:
    pieces: list[Span] = []
    for start, end in sorted(spans):
        # eHealth-KD gives each word of an entity a span of its own.
        if pieces and not text[pieces[-1][1] : start].strip():
            start = pieces.pop()[0]
        pieces.append((start, end))
    quoted = [text[start:end] for start, end in pieces]
    earlier = [place for place in _places(quoted[0], text) if place[0] < pieces[0][0]]
    return Quotation(GAP.join(quoted), len(earlier) + 1)


def place(quotation: Quotation, text: str) -> tuple[Span, ...] | None:
    """The spans that it quotes. None if the text lacks them, or if it is unclear which are meant."""
    is_verbatim = quotation.text in text
    first, *others = [quotation.text] if is_verbatim else re.split(r"…|\.\.\.", quotation.text)
    places = _places(first, text)
    # Models often miscount, which does no harm where there is no choice.
    position = 0 if len(places) == 1 else quotation.occurrence - 1
    if not 0 <= position < len(places):
        return None
    spans = [places[position]]
    for piece in others:
        following = [span for span in _places(piece, text) if span[0] >= spans[-1][1]]
        if not following:
            return None
        spans.append(following[0])
    return tuple(spans)


def _places(piece: str, text: str) -> list[Span]:
    """Where it stands as whole words, or failing that in other letter case, or failing that inside a word."""
    if not (words := piece.split()):
        return []
    anywhere = r"\s+".join(map(re.escape, words))
    word_edge = r"(?:(?<!\w)|(?!\w))"
    as_words = word_edge + anywhere + word_edge
    for pattern in (as_words, f"(?i){as_words}", anywhere):
        if spans := [match.span() for match in re.finditer(pattern, text)]:
            return spans
    return []
