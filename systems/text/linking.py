"""The pairs that a classifier is asked about, and the arcs that its answers make."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from systems.text.schema import LinkLabels, Schema
from systems.text.sentences import Arc, Mention, Sentence

_Scored = Iterable[tuple[tuple[int, int], Sequence[float]]]


def suits_pointing(schema: Schema, sentences: Iterable[Sentence]) -> bool:
    """Whether a model may tag the sources alone, and let each point at single words as its targets."""
    long = [len(sentence.mentions[arc.target].words) > 1 for sentence in sentences for arc in sentence.arcs]
    return schema.only_linked and sum(long) <= 0.1 * len(long)


def tagged(sentence: Sentence, schema: Schema, pointing: bool) -> dict[int, Mention]:
    """The mentions that are a tagger's to find, by position."""
    only = schema.link.source if pointing and schema.link else None
    return {n: mention for n, mention in enumerate(sentence.mentions) if only in (None, mention.label)}


def mention_pairs(mentions: Sequence[Mention], schema: Schema, reach: int = 30) -> Iterator[tuple[int, int]]:
    """Ordered pairs that might be related. `reach`, in mentions, keeps a huge sentence from taking squared time."""
    order = sorted(range(len(mentions)), key=lambda i: mentions[i].words)
    for rank, source in enumerate(order):
        for target in order[rank if schema.with_the_text else max(rank - reach, 0) : rank + reach + 1]:
            if source != target and schema.may_relate(mentions[source].label, mentions[target].label):
                yield source, target


@dataclass(frozen=True)
class Candidates:
    schema: Schema
    pointing: bool
    tagged: list[Mention]
    keys: list[tuple[int, int]]
    """The positions of two mentions or, when pointing, of a mention and a word."""
    pairs: list[tuple[Mention, Mention]]
    classes: list[int]
    """By the sentence's own arcs: 0 for no relation, or else one more than its label's position."""

    @classmethod
    def of(cls, sentence: Sentence, schema: Schema, pointing: bool = False, reach: int = 60) -> "Candidates":
        """`reach` is how many words from a source it may point."""
        mentions, own = sentence.mentions, tagged(sentence, schema, pointing)
        if pointing and schema.link:
            keys = [
                (n, word)
                for n, source in own.items()
                for word in range(
                    max(source.first - reach, 0), min(source.last + reach + 1, len(sentence.spans))
                )
                if not source.first <= word <= source.last
            ]
            pairs = [(mentions[n], Mention(schema.link.target, (word,))) for n, word in keys]
            # A longer target is stood for by its first word.
            gold = {(arc.source, mentions[arc.target].first): 1 for arc in sentence.arcs}
        else:
            keys = list(mention_pairs(mentions, schema))
            pairs = [(mentions[source], mentions[target]) for source, target in keys]
            gold = {
                (arc.source, arc.target): schema.relation_labels.index(arc.label) + 1 for arc in sentence.arcs
            }
            if schema.with_the_text:  # two mentions that start together may stand in either order
                gold = {key[::-1]: answer for key, answer in gold.items()} | gold
        return cls(schema, pointing, list(own.values()), keys, pairs, [gold.get(key, 0) for key in keys])

    def link(
        self, sentence: Sentence, odds: Iterable[Sequence[float]], threshold: float, for_best: float = 1.0
    ) -> None:
        """Adds the arcs, from each pair's class probabilities. A source's likeliest word needs only `for_best`."""
        scored = zip(self.keys, odds, strict=True)
        if self.pointing and self.schema.link:
            _point(sentence, scored, self.schema.link, threshold, min(for_best, threshold))
        else:
            sentence.arcs = _strongest(scored, self.schema.relation_labels, threshold)

    def link_if_sure(self, sentence: Sentence, odds: Iterable[Sequence[float]], threshold: float) -> None:
        """As `link`, but doubt about a tagged end counts against the arc.

        A classifier that has seen only true mentions is as sure of a false one's relations.
        """
        self.link(sentence, odds, threshold)
        arcs = sentence.arcs
        if not self.pointing:  # a pointed arc has its source's doubt already, and no other tagged end
            sure = [mention.confidence or 1.0 for mention in sentence.mentions]
            arcs = [
                arc._replace(confidence=(arc.confidence or 0) * sure[arc.source] * sure[arc.target])
                for arc in arcs
            ]
        sentence.arcs = [arc for arc in arcs if (arc.confidence or 0) >= threshold]


def _point(
    sentence: Sentence, scored: _Scored, labels: LinkLabels, threshold: float, for_best: float
) -> None:
    mentions = sentence.mentions
    targets = {mention.first: n for n, mention in enumerate(mentions) if mention.label == labels.target}
    is_given = sentence.document.given == "entities"
    for source, group in groupby(scored, key=lambda item: item[0][0]):
        words = {word: odds[-1] for (_, word), odds in group if word in targets or not is_given}
        best = max(words.values(), default=0.0)
        for word, probability in words.items():
            if probability >= (threshold if probability < best else for_best):
                if targets.setdefault(word, len(mentions)) == len(mentions):
                    mentions.append(Mention(labels.target, (word,), probability))
                confidence = probability * (mentions[source].confidence or 1.0)
                sentence.arcs.append(Arc(labels.relation, source, targets[word], confidence))


def _strongest(scored: _Scored, labels: Sequence[str], threshold: float) -> list[Arc]:
    """Each pair's likeliest relation, in its stronger direction only."""
    best: dict[frozenset[int], tuple[float, Arc]] = {}
    for pair, (_, *probabilities) in scored:
        probability = max(probabilities)
        label = labels[probabilities.index(probability)]
        if probability >= threshold and probability > best.get(frozenset(pair), (0.0,))[0]:
            best[frozenset(pair)] = probability, Arc(label, *pair, probability)
    return [arc for _, arc in best.values()]
