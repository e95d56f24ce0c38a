"""Tokens and sentences for texts that come without them, cut the way TESTLINK's organisers cut theirs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from scorer import Document, Span

_LETTERS = r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f\xad])*"
# Letters stay together across - . and ', and digits across . , and ': "anti-HBc", "U.I.V", "3,2mg", "45%".
_TOKEN = re.compile(rf"(?:{_LETTERS}(?:[-–_.']{_LETTERS})*|\d+(?:[.,']\d+)*)+(?:(?<=\d)%)?|\S")
_PART = re.compile(r"[^-–]+|.")
_QUANTITY = re.compile(r"\d++(?:[.,]\d++)*+(?![.)/:-])")  # as in "Creat.⏎1,3", and no date or item number
_CLOSERS = frozenset(")]\"'”»’")


def tokenised(document: Document) -> Document:
    """The document with sentences and tokens: its own if it has any."""
    if document.sentences:
        return document
    tokens = [token.span() for token in _TOKEN.finditer(document.text)]
    sentences = [tuple(tokens)] if document.is_sentence else _sentences(document.text, tokens)
    return replace(document, sentences=tuple(filter(None, sentences)))


def cut_at_hyphens(document: Document) -> Document:
    """A tokenised document in which each hyphen is a token of its own."""
    sentences = (
        tuple([part.span() for start, end in tokens for part in _PART.finditer(document.text, start, end)])
        for tokens in document.sentences
    )
    return replace(document, sentences=tuple(sentences))


def _sentences(text: str, tokens: Sequence[Span]) -> Iterator[tuple[Span, ...]]:
    first = 0
    after_stop = False
    for position, (start, end) in enumerate(tokens[:-1]):
        word, next_start = text[start:end], tokens[position + 1][0]
        after_stop = word in ".!?…" or (after_stop and word in _CLOSERS)
        gap, following = text[end:next_start], text[next_start]
        opens = following.isupper() or following in '¿¡-*•("«“'
        line_breaks = gap.count("\n") or gap.count("\r")
        ends_at_stop = after_stop and gap and (opens or _is_wide(gap, text, next_start))
        # A lower-case word after a lone line break means a wrapped line.
        if ends_at_stop or line_breaks > 1 or (line_breaks and opens):
            yield tuple(tokens[first : position + 1])
            first = position + 1
    yield tuple(tokens[first:])


def _is_wide(gap: str, text: str, next_start: int) -> bool:
    """A narrow gap after a full stop may follow an abbreviation or a Basque ordinal ("3. egunean")."""
    if gap in ("\n", "\r\n", "\r"):
        return not _QUANTITY.match(text, next_start)
    return len(gap) > 1
