"""The alignment between a sentence's words and an encoder's pieces."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from systems.text.sentences import Sentence


class Pieces(NamedTuple):
    ids: list[int]
    """Without the encoder's special tokens. Marker `n` is `-1 - n`, so no text can imitate one."""
    words: list[tuple[int, int]]
    """Each word's range of pieces, never empty. A piece such as `%)` belongs to both its words."""

    def marked(self, markers: Sequence[tuple[int, int]]) -> tuple["Pieces", list[int]]:
        """A copy with each (piece position, marker) put in, and where those markers now stand."""
        order = sorted(range(len(markers)), key=lambda i: markers[i][0])
        positions = [markers[i][0] for i in order]
        ids, stands = list(self.ids), [0] * len(markers)
        for rank, i in enumerate(order):
            stands[i] = positions[rank] + rank
            ids.insert(stands[i], -1 - markers[i][1])
        words = [(a + bisect_right(positions, a), b + bisect_left(positions, b)) for a, b in self.words]
        return Pieces(ids, words), stands

    def only(self, first: int, last: int) -> "Pieces":
        """The pieces of these words and of those between."""
        start, end = self.words[first][0], self.words[last][1]
        return Pieces(self.ids[start:end], [(a - start, b - start) for a, b in self.words[first : last + 1]])


def split(tokeniser: Any, sentences: Sequence[Sentence]) -> list[Pieces]:
    if not sentences:
        return []
    encoded = tokeniser(
        [sentence.text for sentence in sentences],
        add_special_tokens=False,
        return_offsets_mapping=True,
        split_special_tokens=True,
        verbose=False,
    )
    result = []
    for sentence, ids, offsets in zip(
        sentences, encoded["input_ids"], encoded["offset_mapping"], strict=True
    ):
        starts, ends = [start for start, _ in offsets], [end for _, end in offsets]
        words = []
        for start, end in sentence.spans:
            # A word that the tokeniser drops, such as a soft hyphen, borrows its neighbour's piece.
            first = min(bisect_right(ends, start), max(len(ids) - 1, 0))
            words.append((first, max(bisect_left(starts, end), first + 1)))
        result.append(Pieces(ids or [tokeniser.unk_token_id or 0], words))
    return result


class Window(NamedTuple):
    start: int
    end: int
    keep_from: int
    keep_to: int


def windows(length: int, size: int) -> Iterator[Window]:
    """Overlapping windows over a sequence. Each piece is kept from one, with context on both sides."""
    margin = size // 4
    kept = 0
    while kept < length:
        start = max(min(kept - margin, length - size), 0)
        end = min(start + size, length)
        yield Window(start, end, kept, kept := end if end == length else end - margin)
