"""What `crf` looks at in a pair of concepts: their counts, their places, and the words around their mentions."""

from bisect import bisect_right
from collections import Counter
from itertools import pairwise

from systems.text.concept_pairs import Concept, ConceptPairs
from systems.text.sentences import Mention
from systems.text.shapes import plain

_COUNTS = (2, 3, 4, 6, 9)
_DISTANCES = (1, 2, 3, 5, 8, 13, 21, 40, 80)
_STEM = 6
_CLOSEST = 4  # pairs of mentions whose words count


def _few(count: int) -> int:
    return bisect_right(_COUNTS, count) + bool(count)


class ConceptFeatures:
    """The features of the pairs in one document."""

    def __init__(self, candidates: ConceptPairs) -> None:
        self.candidates, self.passage = candidates, candidates.passage
        self._sentence = candidates.sentence_of
        self.stems = [plain(word)[:_STEM] for word in self.passage.words]
        self.kinds = [*self.stems, "¶", "¶"]
        for mention in self.passage.mentions:
            for word in mention.words:
                self.kinds[word] = mention.label
        self.of_label = Counter(concept.label for concept in candidates.concepts)
        self.own = {concept[:2]: self._of_one(concept) for concept in candidates.concepts}

    def rows(self) -> list[list[str]]:
        return [self._of_pair(source, target) for source, target in self.candidates.pairs]

    def _standing(self, concept: Concept) -> tuple[int, bool]:
        """How many of its kind are mentioned more often, and whether the title names it."""
        others = (other for other in self.candidates.concepts if other.label == concept.label)
        rank = sum(len(other.mentions) > len(concept.mentions) for other in others)
        return min(rank, 3), self.candidates.is_in_title(concept)

    def _of_one(self, concept: Concept) -> list[str]:
        kinds, (rank, in_title) = self.kinds, self._standing(concept)
        others = [other for other in self.candidates.concepts if other.label == concept.label]
        place = sum(other.mentions[0].first < concept.mentions[0].first for other in others)
        to_end = len(self.passage.breaks) - self._sentence(concept.mentions[-1])
        words = {self.stems[n] for n in concept.mentions[0].words}
        is_general = any(words < {self.stems[n] for n in o.mentions[0].words} for o in others)
        features = [
            f"id {concept.id}",
            f"count {_few(len(concept.mentions))}",
            f"rank {rank} {_few(len(others))}",
            f"title {in_title} {any(map(self.candidates.is_in_title, others))}",
            f"place {min(place, 3)}",
            f"end {min(to_end, 2)}",
            f"start {min(self._sentence(concept.mentions[0]), 3)}",
            f"general {is_general}",
            *(f"word {word}" for word in sorted(words)),
        ]
        for mention in concept.mentions:
            before, after = mention.first - 1, mention.last + 1
            features += [
                f"before {kinds[before]}",
                f"before {kinds[before - 1]} {kinds[before]}",
                f"after {kinds[after]}",
                f"after {kinds[after]} {kinds[after + 1]}",
            ]
        return list(dict.fromkeys(features))

    def _of_pair(self, source: Concept, target: Concept) -> list[str]:
        pairs = self.candidates.mention_pairs(source, target)
        together = [(a, b) for a, b in pairs if self._sentence(a) == self._sentence(b)]
        shared = {self._sentence(a) for a, _ in together}
        apart = min(abs(self._sentence(a) - self._sentence(b)) for a, b in pairs)
        (source_rank, source_titled), (target_rank, target_titled) = map(self._standing, (source, target))
        distance = abs(pairs[0][0].first - pairs[0][1].first)
        features = [
            f"labels {source.label} {target.label}",
            f"ids {source.id} {target.id}",
            f"ranks {source_rank} {target_rank}",
            f"titled {source_titled} {target_titled}",
            f"shared {_few(len(shared))}",
            f"shared {bool(shared)} {source_rank} {source_titled}",
            f"last {len(self.passage.breaks) in shared}",
            f"apart {min(apart, 4)}",
            f"distance {bisect_right(_DISTANCES, distance)}",
            f"rivals {_few(self.of_label[source.label])} {_few(self.of_label[target.label])}",
            *(f"s {feature}" for feature in self.own[source[:2]]),
            *(f"t {feature}" for feature in self.own[target[:2]]),
        ]
        for a, b in together[:_CLOSEST]:
            features += self._between(a, b)
        if not together:
            features += self._around(target)
        return list(dict.fromkeys(features))

    def _between(self, source: Mention, target: Mention) -> list[str]:
        side, first, second = ("R", source, target) if source.first < target.first else ("L", target, source)
        kinds = self.kinds[first.last + 1 : second.first]
        gap = [kind for n, kind in enumerate(kinds) if not n or kind != kinds[n - 1]]
        features = [f"over {side} {source.label in gap} {target.label in gap}"]
        if len(gap) <= 4:
            features.append(f"gap {side} {self.kinds[first.first - 1]} | {' '.join(gap)}")
            features.append(f"gap {side} {' '.join(gap)}")
        if len(gap) <= 15:
            features += [f"in {side} {kind}" for kind in gap]
            features += [f"in {side} {one} {other}" for one, other in pairwise(gap)]
        return features + [f"lead {kind}" for kind in self.kinds[max(first.first - 4, 0) : first.first]]

    def _around(self, concept: Concept) -> list[str]:
        """With no sentence in common, what is said of the target must do."""
        first = concept.mentions[0].first
        return [f"near {kind}" for kind in self.kinds[max(first - 8, 0) : first + 8]]
