"""What `crf` looks at: features of a word for the tagger, and of a pair for the classifier."""

from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate

from systems.text.sentences import Mention
from systems.text.shapes import plain, shape

_STEM = 6
_WINDOW = 3
_EDGE = "¶"
_DISTANCES = (1, 2, 3, 4, 5, 7, 10, 15, 25)


@lru_cache(maxsize=2**15)
def _seen_from(word: str) -> tuple[tuple[str, ...], ...]:
    """A word's features as seen from each position of the window around it."""
    form, look = plain(word), shape(word)
    affixes = [f"p{n} {form[:n]}" for n in (3, 4, 5, 6) if len(form) >= n]
    affixes += [f"x{n} {form[-n:]}" for n in (1, 2, 3, 4) if len(form) > n]
    by_distance = (
        ("bias", f"w {form}", f"s {look}", f"n {min(len(word), 8)} {look[:1]}", *affixes),
        (f"w {form}", f"s {look}", f"p4 {form[:4]}", f"x2 {form[-2:]}"),
        (f"w {form}", f"s {look}"),
        (f"w {form}", f"s {look}"),
    )
    return tuple(tuple(f"{d}{f}" for f in by_distance[abs(d)]) for d in range(-_WINDOW, _WINDOW + 1))


@lru_cache(maxsize=2**15)
def _letter_groups(form: str) -> tuple[str, ...]:
    return tuple(f"g {form[n : n + 4]}" for n in range(len(form) - 3))


def stem(word: str) -> str:
    return plain(word)[:_STEM]


def _is_wordy(word: str) -> bool:
    """Likelier a content word than a function word, in any language."""
    return word[0].isalpha() and (len(word) > 3 or not word.islower())


def word_features(
    words: Sequence[str], cues: Container[str] | None, names: Iterable[Mention]
) -> list[list[str]]:
    """`cues` are the stems of known targets, which announce a result. `names` are where known names stand."""
    padded = [_EDGE] * _WINDOW + list(words) + [_EDGE] * _WINDOW
    seen = list(map(_seen_from, padded))
    forms, looks = list(map(plain, padded)), list(map(shape, padded))
    rows = []
    heading, cue, depth = _EDGE, -99, 0
    for i in range(_WINDOW, len(padded) - _WINDOW):
        form, look = forms[i], looks[i]
        row = [
            *seen[i - 3][0], *seen[i - 2][1], *seen[i - 1][2], *seen[i][3],
            *seen[i + 1][4], *seen[i + 2][5], *seen[i + 3][6],
            f"sss {looks[i - 1]} {look} {looks[i + 1]}",
            f"ws {forms[i - 1]} {look}",
            f"sw {look} {forms[i + 1]}",
            f"ww {forms[i - 1]} {form}",
            f"sww {looks[i - 2]} {forms[i - 1]} {look}",
        ]  # fmt: skip
        if cues is not None:
            since = bisect_right((2, 3, 5, 9, 20), i - cue)
            row += (f"cue {since} {look[0]}", f"is {form[:_STEM] in cues}")
            if look[0] == "0":
                row += (
                    f"head {heading}",
                    f"depth {depth > 0} {since}",
                    f"unit {forms[i + 1]} {forms[i + 2]} {forms[i + 3]}",
                )
                row += [f"left {before[:_STEM]}" for before in forms[max(i - 7, 0) : i] if len(before) > 3]
            if form[:_STEM] in cues:
                cue = i
            heading = form[:_STEM] if _is_wordy(padded[i]) else heading
            depth += (form == "(") - (form == ")")
        rows.append(row)
    for name in names:
        for word in name.words:
            place = f"{name.label} {word == name.first} {word == name.last}"
            rows[word] += (f"name {place}", f"name {place} {looks[word + _WINDOW]}")
    return rows


class PairFeatures:
    """The features of pairs in one sentence, whose tagged mentions are known."""

    def __init__(self, words: Sequence[str], tagged: Sequence[Mention], cues: Container[str]) -> None:
        # The extra word at the end is also the one at position -1.
        self.words = [*words, _EDGE]
        self.forms, self.looks = list(map(plain, self.words)), list(map(shape, self.words))
        self.tagged = sorted(tagged, key=lambda mention: mention.first)
        self.starts = [mention.first for mention in self.tagged]
        self.inside = {word: mention.label for mention in tagged for word in mention.words}
        self.marks = {
            mark: [0, *accumulate(word in mark for word in words)] for mark in (",;", ":", "(", ")")
        }
        self.contents = [0, *accumulate(self._is_content(n) for n in range(len(words)))]
        self.cues = [
            0,
            *accumulate(n not in self.inside and stem(word) in cues for n, word in enumerate(words)),
        ]
        self.kinds = [self._kind(n) for n in range(len(self.words))]

    def _is_content(self, n: int) -> bool:
        return n not in self.inside and _is_wordy(self.words[n])

    def _kind(self, n: int) -> str:
        return self.inside.get(n) or ("W" if self._is_content(n) else self.forms[n])

    def _between(self, source: Mention, first: int, last: int) -> tuple[str, int, int]:
        if first > source.first:
            return "R", source.last + 1, max(first, source.last + 1)
        return "L", last + 1, max(source.first, last + 1)

    def _gap(self, side: str, start: int, end: int) -> tuple[str, int, int, str]:
        """The distance, the mentions and the commas in between, and the features that any pair has."""
        commas, colons, opens, closes = (counts[end] - counts[start] for counts in self.marks.values())
        others = bisect_left(self.starts, end) - bisect_left(self.starts, start)
        punctuation = f"{side} {min(colons, 1)} {max(min(opens - closes, 1), -1)}"
        return f"{side}{bisect_right(_DISTANCES, end - start)}", min(others, 4), min(commas, 3), punctuation

    def _path(self, start: int, end: int) -> str:
        """What stands in between, with content words and mentions reduced to their kind."""
        kinds = self.kinds[start : min(end, start + 12)]
        return " ".join([kind for n, kind in enumerate(kinds) if not n or kind != kinds[n - 1]][:6])

    def pointing(self, source: Mention, word: int) -> list[str]:
        """For a result and any word that might be its test."""
        forms, looks, kinds = self.forms, self.looks, self.kinds
        side, start, end = self._between(source, word, word)
        distance, others, commas, punctuation = self._gap(side, start, end)
        contents = min(self.contents[end] - self.contents[start], 5)
        form, kind = forms[word], kinds[word]
        numeric = any(character.isdigit() for n in source.words for character in forms[n])
        path = self._path(start, end)
        is_cue, rivals = self.cues[word + 1] > self.cues[word], min(self.cues[end] - self.cues[start], 2)
        is_alone = (
            self.cues[min(source.first + 1, len(self.cues) - 1)] == self.cues[max(source.first - 25, 0)]
        )
        return [
            *_letter_groups(form),
            *{
                f"in {side} {forms[n][:5]}": 0
                for n in range(start, min(end, start + 8))
                if n not in self.inside
            },
            f"opens {forms[source.first][:5]} {side} {min(contents, 2)} {min(others, 1)}",
            f"ends {forms[source.last][:4]} {form[:4]}",
            f"endsb {forms[source.last][:4]} {side} {kinds[word - 1]}",
            f"cue {is_cue} {side} {rivals} {min(others, 1)}",
            f"cued {is_cue} {distance} {numeric}",
            f"cueb {is_cue} {kinds[word - 1]}",
            f"cuep {is_cue} {rivals} {word > 0 and self.cues[word] > self.cues[word - 1]}",
            f"alone {is_alone} {is_cue} {side} {kind == 'W'}",
            f"first {self.contents[word] == 0} {kind == 'W'} {numeric} {min(others, 1)}",
            f"lead {side} {numeric} {forms[source.last + 1] if side == 'R' else ''} {kinds[word - 1]} {kind == 'W'}",
            *_seen_from(self.words[word])[_WINDOW],
            f"d {distance}",
            f"dk {distance} {kind}",
            f"dn {distance} {numeric}",
            f"oc {side} {others} {commas}",
            f"ocn {side} {min(others, 1)} {min(commas, 1)} {numeric} {kind == 'W'}",
            f"c {side} {contents} {kind == 'W'}",
            f"cb {side} {min(contents, 2)} {min(others, 1)} {kinds[word - 1]} {kind == 'W'}",
            f"punct {punctuation}",
            f"path {side} {path}",
            f"pathb {side} {kinds[word - 1]} | {kind} | {path}",
            f"b {forms[word - 1]}",
            f"a {forms[word + 1]}",
            f"bk {kinds[word - 1]} {kind}",
            f"ak {kind} {kinds[word + 1]}",
            f"bak {kinds[word - 1]} {kind} {kinds[word + 1]}",
            f"bs {looks[word - 1]} {looks[word]}",
            f"as {looks[word]} {looks[word + 1]}",
            f"ax {forms[word + 1][-2:]}",
            f"pn {form[:5]} {numeric}",
            f"unit {form[:5]} {forms[source.last]}",
            f"before {side} {min(contents, 2)} {min(others, 1)} {forms[source.first - 1]}",
            f"after {side} {min(contents, 2)} {kinds[source.last + 1]}",
        ]

    def typed(self, source: Mention, target: Mention) -> list[str]:
        """For two entities."""
        forms = self.forms
        side, start, end = self._between(source, target.first, target.last)
        distance, others, commas, punctuation = self._gap(side, start, end)
        labels = f"{side} {source.label} {target.label}"
        near = f"{labels} {min(others, 2)}"
        gap = [forms[n] for n in range(start, min(end, start + 12)) if n not in self.inside]
        features = [
            f"l {labels}",
            f"d {labels} {distance}",
            f"o {labels} {others}",
            f"oc {side} {others} {commas}",
            f"punct {punctuation}",
            f"path {side} {self._path(start, end)}",
            f"lpath {labels} {self._path(start, end)}",
            f"gap {labels} {' '.join(gap[:4])}",
            f"open {near} {forms[start] if end > start else ''}",
            f"close {near} {forms[end - 1] if end > start else ''}",
            *{f"in {side} {min(others, 2)} {form}": 0 for form in gap},
            *{
                f"over {labels} {self.inside[n]}": 0
                for n in range(start, min(end, start + 30))
                if n in self.inside
            },
        ]
        for role, mention in (("s", source), ("t", target)):
            head, before, after = forms[mention.first], forms[mention.first - 1], forms[mention.last + 1]
            features += [
                f"{role}w {head[:6]}",
                f"{role}ws {side} {min(others, 1)} {head[:5]}",
                f"{role}x {near} {forms[mention.last][-2:]}",
                f"{role}b {near} {before}",
                f"{role}bb {side} {forms[mention.first - 2]} {before}",
                f"{role}k {near} {self.kinds[mention.first - 2]} {self.kinds[mention.first - 1]}",
                f"{role}a {near} {after}",
                f"{role}rank {near} {min(bisect_left(self.starts, mention.first), 2)}",
            ]
        return features
