"""The TESTLINK organisers' supervised baseline: a tagger, and a classifier over each pair of entities."""

import random
from collections.abc import Sequence
from itertools import islice
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from systems.neural.encoder import Encoder
from systems.neural.network import Network
from systems.neural.options import MbertOptions
from systems.neural.pieces import Pieces
from systems.neural.system import NeuralSystem
from systems.neural.tagger import Tagged, Tagger
from systems.text.linking import pair_classes, typed_arcs
from systems.text.sentences import Mention, Sentence, candidate_pairs, untagged
from systems.text.tags import tag_set


class Pair(NamedTuple):
    pieces: Pieces
    """With a marker before and after each mention."""
    openers: list[int]
    relation: int


class PairClassifier(Network):
    def __init__(self, encoder: Encoder, classes: int) -> None:
        super().__init__(encoder, classes=classes)
        self.head = nn.Sequential(nn.Dropout(0.1), nn.Linear(2 * encoder.width, classes))

    def forward(self, batch: Sequence[Pair]) -> Tensor:
        states = self.encoder([pair.pieces for pair in batch])
        openers = torch.tensor([pair.openers for pair in batch], device=self.device)
        logits: Tensor = self.head(states.take_along_dim(openers.unsqueeze(-1), dim=1).flatten(1))
        return logits

    def loss(self, batch: Sequence[Pair]) -> Tensor:
        wanted = torch.tensor([pair.relation for pair in batch], device=self.device)
        return nn.functional.cross_entropy(self(batch), wanted, reduction="sum")


class Mbert(NeuralSystem):
    Options = MbertOptions
    options: MbertOptions
    networks: ClassVar[dict[str, type[Network]]] = {"tagger": Tagger, "classifier": PairClassifier}
    tagger: Tagger
    classifier: PairClassifier

    def learn(self, sentences: list[Sentence]) -> None:
        tags = tag_set([mention for sentence in sentences for mention in sentence.mentions])
        self.tagger = Tagger.fresh(self.options, self.seed, tags=tags)
        encoded = self.tagger.encoder.split(sentences)
        tagged = [Tagged(pieces, sentence.mentions) for sentence, pieces in zip(sentences, encoded, strict=True)]
        self.train("tagger", [tagged] * self.options.epochs)

        self.classifier = PairClassifier.fresh(self.options, self.seed, classes=len(self.schema.relation_labels) + 1)
        pairs = [pair for s, pieces in zip(sentences, encoded, strict=True) for pair in self._pairs(s, pieces).values()]
        related, unrelated = [p for p in pairs if p.relation], [p for p in pairs if not p.relation]
        ratio = self.options.negative_ratio
        drawn = len(unrelated) if ratio is None else min(round(ratio * len(related)), len(unrelated))
        rng = random.Random(self.seed)
        self.train("classifier", [related + rng.sample(unrelated, drawn) for _ in range(self.options.epochs)])

    def _pairs(self, sentence: Sentence, pieces: Pieces) -> dict[tuple[int, int], Pair]:
        pairs = list(candidate_pairs(sentence.mentions, self.schema))
        classes = pair_classes(sentence, pairs, self.schema.relation_labels)
        return {
            (source, target): self._wrap(pieces, sentence.mentions[source], sentence.mentions[target], relation)
            for (source, target), relation in zip(pairs, classes, strict=True)
        }

    def _wrap(self, pieces: Pieces, source: Mention, target: Mention, relation: int) -> Pair:
        # More context than a window holds would never reach the markers.
        context = self.tagger.encoder.framing.room if self.options.context is None else self.options.context
        first = max(min(source.first, target.first) - context, 0)
        pieces = pieces.only(first, min(max(source.last, target.last) + context, len(pieces.words) - 1))
        (a, b), (c, d) = ((pieces.words[m.first - first][0], pieces.words[m.last - first][1]) for m in (source, target))
        marked, stands = pieces.marked([(b, 1), (d, 3), (a, 0), (c, 2)])  # closers first, for adjacent mentions
        return Pair(marked, stands[2:], relation)

    def annotate(self, sentences: list[Sentence]) -> None:
        unknown = untagged(sentences)
        for sentence, found in zip(unknown, self.tagger.tag(self.tagger.encoder.split(unknown)), strict=True):
            sentence.mentions = found
        asked = [self._pairs(s, p) for s, p in zip(sentences, self.tagger.encoder.split(sentences), strict=True)]
        examples = [pair for pairs in asked for pair in pairs.values()]
        odds = iter(self.classifier.over(examples, lambda batch: self.classifier(batch).softmax(-1).tolist()))
        for sentence, pairs in zip(sentences, asked, strict=True):
            scored = zip(pairs, islice(odds, len(pairs)), strict=True)
            sentence.arcs = typed_arcs(scored, self.schema.relation_labels, self.options.threshold)
