"""The pairs of concepts in a document that a classifier is asked about, and the relations that its answers make."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import permutations, product
from typing import NamedTuple

from scorer import ConceptRelation, Document
from scorer.concepts import bare, known_concepts
from systems.text.schema import Schema
from systems.text.sentences import Mention, Sentence, passage_of

_MOST_CONCEPTS = 100  # the most mentioned ones; the pairs of a book would never end
_MOST_MENTIONS = 20


class Concept(NamedTuple):
    id: str
    label: str
    is_known: bool
    """Without an id, a name stands in for one. It can be in no relation, but it may outshine those that can."""
    mentions: list[Mention]
    """The first ones, in the text's order."""


@dataclass(frozen=True)
class ConceptPairs:
    schema: Schema
    passage: Sentence
    """The whole document."""
    concepts: list[Concept]
    pairs: list[tuple[Concept, Concept]]
    classes: list[int]
    """By the document's own relations: 0 for none, or else one more than its label's position."""

    @classmethod
    def of(cls, document: Document, schema: Schema) -> ConceptPairs:
        passage = passage_of(document, schema)
        mentions = defaultdict(list)
        for entity, mention in zip(passage.entities, passage.mentions, strict=True):
            ids = dict.fromkeys(known_concepts(entity))
            for id in ids:
                mentions[id, entity.label, True].append(mention)
            if not ids:
                mentions[document.text_of(entity).casefold(), entity.label, False].append(mention)
        commonest = sorted(mentions, key=lambda key: -len(mentions[key]))[:_MOST_CONCEPTS]
        concepts = [Concept(*key, mentions[key][:_MOST_MENTIONS]) for key in commonest]
        ends = {(kind.source, kind.target) for kind in schema.concept_kinds}
        pairs = [(a, b) for a, b in permutations(concepts, 2) if (a.label, b.label) in ends]
        numbers = {label: n for n, label in enumerate(schema.concept_labels, 1)}
        gold = {(bare(r.source), bare(r.target)): numbers.get(r.label, 0) for r in document.concept_relations}
        classes = [gold.get((bare(source.id), bare(target.id)), 0) for source, target in pairs]
        return cls(schema, passage, concepts, pairs, classes)

    @staticmethod
    def mention_pairs(source: Concept, target: Concept) -> list[tuple[Mention, Mention]]:
        """The closest first."""
        return sorted(product(source.mentions, target.mentions), key=lambda p: abs(p[0].first - p[1].first))

    def sentence_of(self, mention: Mention) -> int:
        return bisect_right(self.passage.breaks, mention.first)

    def is_in_title(self, concept: Concept) -> bool:
        """Where a document has no title, its first sentence stands for one."""
        passage, first = self.passage, concept.mentions[0]
        if (length := passage.document.title_length) is None:
            return self.sentence_of(first) == 0
        return passage.offset + passage.spans[first.first][0] < length

    def relations(
        self, odds: Iterable[Sequence[float]], threshold: float, for_best: float
    ) -> list[ConceptRelation]:
        """From each pair's class probabilities. The document's likeliest pair needs only `for_best`."""
        strongest: dict[frozenset[str], tuple[float, ConceptRelation | None]] = {}
        for (source, target), (_, *probabilities) in zip(self.pairs, odds, strict=True):
            probability, ids = max(probabilities), frozenset((source.id, target.id))
            if probability > strongest.get(ids, (-1.0,))[0]:
                label = self.schema.concept_labels[probabilities.index(probability)]
                found = ConceptRelation(label, source.id, target.id, confidence=probability)
                strongest[ids] = probability, found if source.is_known and target.is_known else None
        best = max((probability for probability, _ in strongest.values()), default=0.0)
        bar = min(threshold, max(best, for_best))
        return [relation for probability, relation in strongest.values() if relation and probability >= bar]
