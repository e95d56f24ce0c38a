"""Tells whether a training document is a copy of a scored one, whatever its id, format or small edits."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from heapq import nlargest

from scorer import Document

NEAR = 0.6
"""The share of the shorter text's three-word phrases that makes two documents near copies."""

_WORD = re.compile(r"[^\W\d_]+|\d+")
_ACCENT = re.compile("[\u0300-\u036f]")
_STOCK_PHRASES = 6  # a text with fewer phrases than this turns up inside long documents by chance
_CANDIDATES = 8

Phrase = tuple[str, str, str]


def words_of(text: str) -> list[str]:
    """Letters and digits alone, without case or accents."""
    return _WORD.findall(_ACCENT.sub("", unicodedata.normalize("NFKD", text)).casefold())


@dataclass(frozen=True)
class _Text:
    words: str
    phrases: frozenset[Phrase]
    is_sentence: bool


@lru_cache(maxsize=1024)  # folds look at the same documents again
def _text(text: str, is_sentence: bool) -> _Text:
    words = words_of(text)
    return _Text(" ".join(words), frozenset(zip(words, words[1:], words[2:], strict=False)), is_sentence)


class Originals:
    """The scored documents. Only their texts count, so a blind split gives the same training set."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self._texts = list(dict.fromkeys(_text(d.text, d.is_sentence) for d in documents))
        self._exact = {text.words for text in self._texts}
        self._holders: dict[Phrase, list[int]] = {}
        for position, text in enumerate(self._texts):
            for phrase in text.phrases:
                self._holders.setdefault(phrase, []).append(position)

    def is_copied_by(self, document: Document) -> bool:
        own = _text(document.text, document.is_sentence)
        return own.words in self._exact or any(_is_copy(document, own, text) for text in self._likeliest(own))

    def _likeliest(self, own: _Text) -> list[_Text]:
        """Rare phrases point the way. Following every stock phrase would take squared time."""
        evidence: dict[int, int] = defaultdict(int)
        for phrase in self._holders.keys() & own.phrases:
            holders = self._holders[phrase]
            for position in holders[:_CANDIDATES]:
                # In whole numbers, so that the order of a set cannot change a sum.
                evidence[position] += len(self._texts) // len(holders)

        def strength(position: int) -> tuple[float, int]:
            return evidence[position] / min(len(own.phrases), len(self._texts[position].phrases)), -position

        return [self._texts[position] for position in nlargest(_CANDIDATES, evidence, strength)]


def _is_copy(document: Document, own: _Text, original: _Text) -> bool:
    shared = len(own.phrases & original.phrases)
    if shared == len(own.phrases):
        return True
    if shared < _STOCK_PHRASES and len(own.phrases) > 3 * _STOCK_PHRASES:
        return False
    if shared == len(original.phrases):
        return True
    if own.is_sentence or original.is_sentence:  # one other word makes another sentence
        return False
    if shared >= NEAR * len(own.phrases):
        return _repeats_annotations(document, original)
    return shared >= NEAR * len(original.phrases)


def _repeats_annotations(document: Document, original: _Text) -> bool:
    """Two reports on one form share most of their words, and are no copies if the findings differ."""
    extents: list[tuple[int, ...]] = [(*link.source.extent, *link.target.extent) for link in document.links()]
    extents = extents or [entity.extent for entity in document.entities]
    passages = [" ".join(words_of(document.text[min(ends) : max(ends)])) for ends in extents]
    repeated = sum(f" {passage} " in f" {original.words} " for passage in passages)
    return 2 * repeated >= len(passages)
