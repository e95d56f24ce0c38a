"""From the probabilities of candidate pairs to the arcs of a sentence."""

from collections.abc import Iterable, Sequence

from systems.text.schema import LinkLabels
from systems.text.sentences import Arc, Mention, Sentence

POINTER_REACH = 60
"""How many words from a result its test may stand."""


def pointer_candidates(sentence: Sentence, source: Mention, reach: int = POINTER_REACH) -> list[int]:
    words = range(max(source.first - reach, 0), min(source.last + reach + 1, len(sentence.spans)))
    return [word for word in words if not source.first <= word <= source.last]


def pointed_at(sentence: Sentence) -> dict[int, set[int]]:
    """For each source mention, the words of its targets. A longer target is stood for by its first word."""
    words: dict[int, set[int]] = {}
    for arc in sentence.arcs:
        words.setdefault(arc.source, set()).add(sentence.mentions[arc.target].first)
    return words


def point(
    sentence: Sentence,
    source: int,
    scored: Sequence[tuple[int, float]],
    labels: LinkLabels,
    thresholds: tuple[float, float],
) -> None:
    """Links a source to its likeliest word, above the first threshold, and to any others above the second."""
    best = max((probability for _, probability in scored), default=0.0)
    for word, probability in scored:
        if probability >= thresholds[probability < best]:
            sentence.mentions.append(Mention(labels.target, (word,), probability))
            confidence = probability * (sentence.mentions[source].confidence or 1.0)
            sentence.arcs.append(Arc(labels.relation, source, len(sentence.mentions) - 1, confidence))


def typed_arcs(
    scored: Iterable[tuple[tuple[int, int], Sequence[float]]], labels: Sequence[str], threshold: float
) -> list[Arc]:
    """Each pair's likeliest relation, in its stronger direction only. Probability 0 is that of no relation."""
    best: dict[frozenset[int], tuple[float, Arc]] = {}
    for pair, (_, *probabilities) in scored:
        probability = max(probabilities)
        if probability >= threshold and probability > best.get(frozenset(pair), (0.0,))[0]:
            best[frozenset(pair)] = probability, Arc(labels[probabilities.index(probability)], *pair, probability)
    return [arc for _, arc in best.values()]


def pair_classes(sentence: Sentence, pairs: Iterable[tuple[int, int]], labels: Sequence[str]) -> list[int]:
    """The class of each pair for `typed_arcs`: 0 for none, else one more than its label's position."""
    gold = {(arc.source, arc.target): labels.index(arc.label) + 1 for arc in sentence.arcs}
    return [gold.get(pair, 0) for pair in pairs]
