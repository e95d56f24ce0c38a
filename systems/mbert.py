"""The TESTLINK organisers' supervised baseline: a tagger, and a classifier over each pair of entities."""

import random
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import torch
from torch import Tensor, nn

from systems.neural.encoder import Encoder
from systems.neural.network import Network
from systems.neural.options import MbertOptions
from systems.neural.pieces import Pieces
from systems.neural.system import NeuralSystem
from systems.neural.tagger import Tagged, Tagger
from systems.text.linking import Candidates
from systems.text.sentences import Mention, Sentence, untagged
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
    tagger: Tagger
    classifier: PairClassifier

    def networks(self) -> dict[str, type[Network]]:
        return {"tagger": Tagger, "classifier": PairClassifier}

    def learn(self, sentences: list[Sentence]) -> None:
        tags = tag_set([mention for sentence in sentences for mention in sentence.mentions])
        self.tagger = Tagger.fresh(self.options, self.seed, tags=tags)
        encoded = self.tagger.encoder.split(sentences)
        tagged = [
            Tagged(pieces, sentence.mentions) for sentence, pieces in zip(sentences, encoded, strict=True)
        ]
        self.train("tagger", [tagged] * self.options.epochs)

        self.classifier = PairClassifier.fresh(
            self.options, self.seed, classes=len(self.schema.relation_labels) + 1
        )
        pairs = self._pairs([Candidates.of(sentence, self.schema) for sentence in sentences], encoded)
        related, unrelated = [p for p in pairs if p.relation], [p for p in pairs if not p.relation]
        ratio = self.options.negative_ratio
        drawn = len(unrelated) if ratio is None else min(round(ratio * len(related)), len(unrelated))
        rng = random.Random(self.seed)
        self.train("classifier", [related + rng.sample(unrelated, drawn) for _ in range(self.options.epochs)])

    def _pairs(self, asked: Sequence[Candidates], encoded: Sequence[Pieces]) -> list[Pair]:
        return [
            self._wrap(pieces, source, target, relation)
            for candidates, pieces in zip(asked, encoded, strict=True)
            for (source, target), relation in zip(candidates.pairs, candidates.classes, strict=True)
        ]

    def _wrap(self, pieces: Pieces, source: Mention, target: Mention, relation: int) -> Pair:
        # More context than a window holds would never reach the markers.
        context = self.tagger.encoder.framing.room if self.options.context is None else self.options.context
        first = max(min(source.first, target.first) - context, 0)
        pieces = pieces.only(first, min(max(source.last, target.last) + context, len(pieces.words) - 1))
        (a, b), (c, d) = (
            (pieces.words[m.first - first][0], pieces.words[m.last - first][1]) for m in (source, target)
        )
        marked, stands = pieces.marked(
            [(b, 1), (d, 3), (a, 0), (c, 2)]
        )  # closers first, for adjacent mentions
        return Pair(marked, stands[2:], relation)

    def annotate(self, sentences: list[Sentence]) -> None:
        unknown = untagged(sentences)
        for sentence, found in zip(unknown, self.tagger.tag(self.tagger.encoder.split(unknown)), strict=True):
            sentence.mentions = found
        asked = [Candidates.of(sentence, self.schema) for sentence in sentences]
        examples = self._pairs(asked, self.tagger.encoder.split(sentences))
        odds = iter(self.classifier.over(examples, lambda batch: self.classifier(batch).softmax(-1).tolist()))
        for sentence, candidates in zip(sentences, asked, strict=True):
            candidates.link(sentence, islice(odds, len(candidates.pairs)), self.options.threshold)
