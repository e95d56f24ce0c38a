"""What `crf` looks at: features of a word for the tagger, and of a pair for the classifier."""

from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain, groupby
from typing import NamedTuple

from systems.text.sentences import Mention
from systems.text.shapes import plain, shape

_STEM = 6
WINDOW = 3
_EDGE = "¶"
_DISTANCES = (1, 2, 3, 4, 5, 7, 10, 15, 25)


@lru_cache(maxsize=2**15)
def seen_from(word: str) -> tuple[tuple[str, ...], ...]:
    """A word's features as seen from each position of the window around it."""
    form, look = plain(word), shape(word)
    affixes = [f"0p{n} {form[:n]}" for n in (3, 4, 5, 6) if len(form) >= n]
    affixes += [f"0x{n} {form[-n:]}" for n in (1, 2, 3, 4) if len(form) > n]
    return (
        (f"-3w {form}", f"-3s {look}"),
        (f"-2w {form}", f"-2s {look}"),
        (f"-1w {form}", f"-1s {look}", f"-1p4 {form[:4]}", f"-1x2 {form[-2:]}"),
        ("0bias", f"0w {form}", f"0s {look}", f"0n {min(len(word), 8)} {look[:1]}", *affixes),
        (f"1w {form}", f"1s {look}", f"1p4 {form[:4]}", f"1x2 {form[-2:]}"),
        (f"2w {form}", f"2s {look}"),
        (f"3w {form}", f"3s {look}"),
    )


@lru_cache(maxsize=2**15)
def _letter_groups(form: str) -> tuple[str, ...]:
    return tuple(f"g {form[n : n + 4]}" for n in range(len(form) - 3))


def stem(word: str) -> str:
    return plain(word)[:_STEM]


@lru_cache(maxsize=2**15)
def _is_wordy(word: str) -> bool:
    """Likelier a content word than a function word, in any language."""
    return word[0].isalpha() and (len(word) > 3 or not word.islower())


def padded(words: Sequence[str]) -> list[str]:
    return [*[_EDGE] * WINDOW, *words, *[_EDGE] * WINDOW]


def word_features(words: Sequence[str], in_context: Iterable[list[str]]) -> Iterator[list[str]]:
    """All of each word's features: those of the words in its window, and then the rest."""
    seen = list(map(seen_from, padded(words)))
    for start, row in enumerate(in_context):
        yield [*chain.from_iterable(seen[start + n][n] for n in range(2 * WINDOW + 1)), *row]


def in_context(
    words: Sequence[str], cues: Container[str] | None, names: Iterable[Mention]
) -> Iterator[list[str]]:
    """Each word's features that depend on several words.

    `cues` are the stems of known targets, which announce a result. `names` are where known names stand.
    """
    forms, looks = list(map(plain, padded(words))), list(map(shape, padded(words)))
    in_name = {
        n + WINDOW: f"{name.label} {n == name.first} {n == name.last}" for name in names for n in name.words
    }
    heading, cue, depth = _EDGE, -99, 0
    for i, word in enumerate(words, WINDOW):
        form, look = forms[i], looks[i]
        row = [
            f"sss {looks[i - 1]} {look} {looks[i + 1]}",
            f"ws {forms[i - 1]} {look}",
            f"sw {look} {forms[i + 1]}",
            f"ww {forms[i - 1]} {form}",
            f"sww {looks[i - 2]} {forms[i - 1]} {look}",
        ]
        if cues is not None:
            since, is_cue = bisect_right((2, 3, 5, 9, 20), i - cue), form[:_STEM] in cues
            row += (f"cue {since} {look[0]}", "is True" if is_cue else "is False")
            if look[0] == "0":
                row += (
                    f"head {heading}",
                    f"depth {depth > 0} {since}",
                    f"unit {forms[i + 1]} {forms[i + 2]} {forms[i + 3]}",
                )
                row += [f"left {before[:_STEM]}" for before in forms[max(i - 7, 0) : i] if len(before) > 3]
            if is_cue:
                cue = i
            heading = form[:_STEM] if _is_wordy(word) else heading
            depth += (form == "(") - (form == ")")
        if i in in_name:
            row += (f"name {in_name[i]}", f"name {in_name[i]} {look}")
        yield row


def _running(counts: Iterable[int]) -> list[int]:
    """The total before each position, and then the whole."""
    return list(accumulate(counts, initial=0))


class _Gap(NamedTuple):
    """What lies between the ends of a pair. The counts are capped, and written out once for all features."""

    distance: str
    punctuation: str
    others: str
    """How many mentions, up to 4."""
    few_others: str
    any_others: str
    commas: str
    any_commas: str


@lru_cache(maxsize=2**12)
def _gap_of(side: str, length: int, others: int, commas: int, colons: int, depth: int) -> _Gap:
    counts = min(others, 4), min(others, 2), min(others, 1), min(commas, 3), min(commas, 1)
    punctuation = f"{side} {min(colons, 1)} {max(min(depth, 1), -1)}"
    return _Gap(f"{side}{bisect_right(_DISTANCES, length)}", punctuation, *map(str, counts))


@lru_cache(maxsize=2**12)
def _path_of(kinds: tuple[str, ...]) -> str:
    return " ".join([kind for kind, _ in groupby(kinds)][:6])


class PairFeatures:
    """The features of pairs in one sentence, whose tagged mentions are known."""

    def __init__(self, words: Sequence[str], tagged: Sequence[Mention], cues: Container[str]) -> None:
        # The extra word at the end is also the one at position -1.
        self.words = [*words, _EDGE]
        self.forms, self.looks = list(map(plain, self.words)), list(map(shape, self.words))
        self.tagged = sorted(tagged, key=lambda mention: mention.first)
        self.starts = [mention.first for mention in self.tagged]
        self.inside = {word: mention.label for mention in tagged for word in mention.words}
        self.commas, self.colons = _running(w in ",;" for w in words), _running(w == ":" for w in words)
        self.depths = _running((word == "(") - (word == ")") for word in words)
        self.contents = _running(map(self._is_content, range(len(words))))
        self.cues = _running(n not in self.inside and stem(word) in cues for n, word in enumerate(words))
        self.kinds = tuple(map(self._kind, range(len(self.words))))

    def _is_content(self, n: int) -> bool:
        return n not in self.inside and _is_wordy(self.words[n])

    def _kind(self, n: int) -> str:
        return self.inside.get(n) or ("W" if self._is_content(n) else self.forms[n])

    def _gap(self, source: Mention, first: int, last: int) -> tuple[str, int, int, _Gap]:
        """On which side of the source a target lies, and the start and end of the words in between."""
        words = source.words
        side, start, end = ("R", words[-1] + 1, first) if first > words[0] else ("L", last + 1, words[0])
        end = end if end > start else start
        others = bisect_left(self.starts, end) - bisect_left(self.starts, start)
        commas, colons = self.commas[end] - self.commas[start], self.colons[end] - self.colons[start]
        depth = self.depths[end] - self.depths[start]
        return side, start, end, _gap_of(side, end - start, others, commas, colons, depth)

    def _path(self, start: int, end: int) -> str:
        """What stands in between, with content words and mentions reduced to their kind."""
        return _path_of(self.kinds[start : min(end, start + 12)])

    def pointing(self, source: Mention, words: Iterable[int]) -> Iterator[list[str]]:
        """For a result and each word that might be its test."""
        forms, looks, kinds, cues = self.forms, self.looks, self.kinds, self.cues
        opening, ending = forms[source.first][:5], forms[source.last]
        before, after, kind_after = forms[source.first - 1], forms[source.last + 1], kinds[source.last + 1]
        numeric = str(any(character.isdigit() for n in source.words for character in forms[n]))
        is_alone = str(cues[source.first + 1] == cues[max(source.first - 25, 0)])
        for word in words:
            side, start, end, gap = self._gap(source, word, word)
            distance, others, path = gap.distance, gap.any_others, self._path(start, end)
            form, kind, previous = forms[word], kinds[word], kinds[word - 1]
            contents = self.contents[end] - self.contents[start]
            across = f"{side} {min(contents, 2)}"
            is_content, is_cue = str(kind == "W"), str(cues[word + 1] > cues[word])
            rivals = str(min(cues[end] - cues[start], 2))
            yield [
                *_letter_groups(form),
                *{f"in {side} {forms[n][:5]}": 0 for n in range(start, end)[:8] if n not in self.inside},
                f"opens {opening} {across} {others}",
                f"ends {ending[:4]} {form[:4]}",
                f"endsb {ending[:4]} {side} {previous}",
                f"cue {is_cue} {side} {rivals} {others}",
                f"cued {is_cue} {distance} {numeric}",
                f"cueb {is_cue} {previous}",
                f"cuep {is_cue} {rivals} {word > 0 and cues[word] > cues[word - 1]}",
                f"alone {is_alone} {is_cue} {side} {is_content}",
                f"first {self.contents[word] == 0} {is_content} {numeric} {others}",
                f"lead {side} {numeric} {after if side == 'R' else ''} {previous} {is_content}",
                *seen_from(self.words[word])[WINDOW],
                f"d {distance}",
                f"dk {distance} {kind}",
                f"dn {distance} {numeric}",
                f"oc {side} {gap.others} {gap.commas}",
                f"ocn {side} {others} {gap.any_commas} {numeric} {is_content}",
                f"c {side} {min(contents, 5)} {is_content}",
                f"cb {across} {others} {previous} {is_content}",
                f"punct {gap.punctuation}",
                f"path {side} {path}",
                f"pathb {side} {previous} | {kind} | {path}",
                f"b {forms[word - 1]}",
                f"a {forms[word + 1]}",
                f"bk {previous} {kind}",
                f"ak {kind} {kinds[word + 1]}",
                f"bak {previous} {kind} {kinds[word + 1]}",
                f"bs {looks[word - 1]} {looks[word]}",
                f"as {looks[word]} {looks[word + 1]}",
                f"ax {forms[word + 1][-2:]}",
                f"pn {form[:5]} {numeric}",
                f"unit {form[:5]} {ending}",
                f"before {across} {others} {before}",
                f"after {across} {kind_after}",
            ]

    def typed(self, source: Mention, target: Mention) -> list[str]:
        """For two entities."""
        forms, inside = self.forms, self.inside
        side, start, end, gap = self._gap(source, target.first, target.last)
        labels = f"{side} {source.label} {target.label}"
        near, path = f"{labels} {gap.few_others}", self._path(start, end)
        between = [forms[n] for n in range(start, end)[:12] if n not in inside]
        features = [
            f"l {labels}",
            f"d {labels} {gap.distance}",
            f"o {labels} {gap.others}",
            f"oc {side} {gap.others} {gap.commas}",
            f"punct {gap.punctuation}",
            f"path {side} {path}",
            f"lpath {labels} {path}",
            f"gap {labels} {' '.join(between[:4])}",
            f"open {near} {forms[start] if end > start else ''}",
            f"close {near} {forms[end - 1] if end > start else ''}",
            *{f"in {side} {gap.few_others} {form}": 0 for form in between},
            *{f"over {labels} {inside[n]}": 0 for n in range(start, end)[:30] if n in inside},
        ]
        for role, mention in (("s", source), ("t", target)):
            first, last = mention.first, mention.last
            head, before = forms[first], forms[first - 1]
            features += [
                f"{role}w {head[:6]}",
                f"{role}ws {side} {gap.any_others} {head[:5]}",
                f"{role}x {near} {forms[last][-2:]}",
                f"{role}b {near} {before}",
                f"{role}bb {side} {forms[first - 2]} {before}",
                f"{role}k {near} {self.kinds[first - 2]} {self.kinds[first - 1]}",
                f"{role}a {near} {forms[last + 1]}",
                f"{role}rank {near} {min(bisect_left(self.starts, first), 2)}",
            ]
        return features
