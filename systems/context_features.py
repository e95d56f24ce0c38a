"""What `crf` looks at where relations have no direction, as with drugs that interact.

Such a relation is told by the whole sentence, whatever the two names are. So each mention shrinks to one
word, and so does a list of them: "A, B and C raise D" reads alike for each of the three.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from systems.text.sentences import Mention
from systems.text.shapes import plain

_STEM = 6
_MENTION = "@"
_DISTANCES = (1, 2, 3, 5, 8, 12, 18, 28)
_REACH = 25
# Stems of English words. In another language a list is held together by its punctuation alone.
_JOINERS = frozenset(("and", "or", "e", "g", "i", "eg", "such", "as", "other", "includ", "like", "0"))


def _grams(name: str, words: Sequence[str]) -> Iterable[str]:
    yield from (f"{name} {word}" for word in words)
    yield from (f"{name} {one} {other}" for one, other in pairwise(words))


def _only_joins(words: Sequence[str]) -> bool:
    """Whether the words between two mentions make them members of one list."""
    return (
        ":" not in words and len(words) <= 6 and all(word in _JOINERS or not word.isalnum() for word in words)
    )


class ContextFeatures:
    """The features of pairs in one sentence."""

    def __init__(self, words: Sequence[str], mentions: Sequence[Mention]) -> None:
        self.stems = [plain(word)[:_STEM] for word in words]
        self.names = {mention: " ".join(words[n].lower() for n in mention.words) for mention in mentions}
        self.outline: list[str] = []
        self.place: dict[Mention, int] = {}
        self.lists: list[list[Mention]] = []
        done = 0
        for mention in sorted(mentions, key=lambda mention: mention.words):
            gap = self.stems[done : mention.first]
            if not (self.lists and _only_joins(gap)):
                self.outline += [*gap, _MENTION]
                self.lists.append([])
            self.lists[-1].append(mention)
            self.place[mention] = len(self.outline) - 1
            done = max(done, mention.last + 1)
        self.outline += self.stems[done:]
        self.list_of = {mention: own for own in self.lists for mention in own}
        self.places_of_name = defaultdict(set)
        for mention, place in self.place.items():
            self.places_of_name[self.names[mention]].add(place)

    def of(self, first: Mention, second: Mention) -> list[str]:
        start, end = self.place[first], self.place[second]
        before, between = self.outline[max(start - _REACH, 0) : start], self.outline[start + 1 : end]
        after = self.outline[end + 1 : end + 1 + _REACH]
        one, other = self.names[first], self.names[second]
        alike = "same" if one == other else "part" if one in other or other in one else "other"
        features = [f"names {alike}", f"labels {first.label} {second.label}"]
        if start == end:
            joint = " ".join(self.stems[first.last + 1 : second.first][:3])
            own = self.list_of[first]
            size = f"{min(len(own), 4)} {own[0] == first} {own[-1] == second}"
            features += [f"list {size}", f"list {joint}", f"list {size} {joint}"]
            kind = "two" if len(own) == 2 else "many"
            features += [*_grams(f"{kind} b", before[-6:]), *_grams(f"{kind} a", after[:15])]
        else:
            features += self._apart(first, second, before, between, after)
        return list(dict.fromkeys(features))

    def _apart(
        self, first: Mention, second: Mention, before: list[str], between: list[str], after: list[str]
    ) -> list[str]:
        others = min(between.count(_MENTION), 3)
        start, end = self.place[first], self.place[second]
        first_again = any(start < place <= end for place in self.places_of_name[self.names[first]])
        second_before = any(start <= place < end for place in self.places_of_name[self.names[second]])
        earlier, later = min(before.count(_MENTION), 2), min(after.count(_MENTION), 2)
        ends = ["¶", "¶", *before][-2:], [*after, "¶", "¶"][:2]
        return [
            f"distance {bisect_right(_DISTANCES, len(between))} {others}",
            f"others {earlier} {others} {later}",
            f"repeated {first_again} {second_before}",
            f"sizes {min(len(self.list_of[first]), 3)} {min(len(self.list_of[second]), 3)}",
            f"ranks {min(self.list_of[first].index(first), 2)} {min(self.list_of[second].index(second), 2)}",
            f"opens {between[0]}",
            f"opens {' '.join(between[:2])}",
            f"closes {between[-1]}",
            f"closes {' '.join(between[-2:])}",
            f"ends {between[0]} {between[-1]}",
            f"frame {ends[0][1]} {between[0]}",
            f"frame2 {between[-1]} {ends[1][0]}",
            f"left {ends[0][1]}",
            f"left {' '.join(ends[0])}",
            f"right {ends[1][0]}",
            f"right {' '.join(ends[1])}",
            *([f"gap {' '.join(between)}"] if len(between) <= 5 else []),
            *_grams("in" if not others else "over", between[: 2 * _REACH]),
            *(f"any {word}" for word in (*before, *between[: 2 * _REACH], *after)),
            *_grams("before", before[-6:]),
            *_grams("after", after[:8]),
            *(f"near {word}" for word in (after[:15] if len(between) <= 4 else ())),
        ]
