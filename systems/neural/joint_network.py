"""`joint`'s network: one pass of the encoder feeds a tagger and a scorer of pairs."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from systems.neural.encoder import Encoder
from systems.neural.network import Network
from systems.neural.pair_head import PairHead
from systems.neural.pieces import Pieces
from systems.neural.tagger import Tagged, TagHead
from systems.text.linking import Candidates
from systems.text.sentences import Sentence


class JointExample(NamedTuple):
    pieces: Pieces
    sentence: Sentence
    candidates: Candidates


class JointNetwork(Network):
    """When `pointing`, a pair is a result and any word, with one logit. Otherwise it is two entities."""

    def __init__(
        self,
        encoder: Encoder,
        tags: Sequence[str],
        labels: Sequence[str],
        classes: int,
        recurrent: bool,
        pointing: bool,
        neighbours: bool,
    ) -> None:
        super().__init__(
            encoder,
            tags=tags,
            labels=labels,
            classes=classes,
            recurrent=recurrent,
            pointing=pointing,
            neighbours=neighbours,
        )
        self.pointing = pointing
        self.tagger = TagHead(encoder.width, tags)
        self.pairs = PairHead(encoder.width, labels, 1 if pointing else classes, recurrent, neighbours)
        self.is_target = nn.Linear(encoder.width, 1)
        nn.init.constant_(self.is_target.bias, -3.0)  # few words are tests

    def _pair_logits(self, words: Tensor, batch: Sequence[JointExample]) -> Tensor:
        # Most clinical sentences hold no result, and the pair head need not read those.
        rows = [n for n, example in enumerate(batch) if example.candidates.pairs]
        described = [
            pair
            for rank, (_, sentence, candidates) in enumerate(batch[n] for n in rows)
            for pair in self.pairs.describe(
                sentence, candidates.tagged, candidates.pairs, rank * words.shape[1]
            )
        ]
        words, pairs = words[rows], torch.tensor(described, device=self.device)
        logits: Tensor = self.pairs(words, [len(batch[n].pieces.words) for n in rows], pairs)
        if self.pointing:
            logits = logits + self.is_target(words).flatten(0, 1).index_select(0, pairs[:, 2])
        return logits.float()

    def loss(self, batch: Sequence[JointExample]) -> Tensor:
        words = self.encoder.words([example.pieces for example in batch])
        loss = self.tagger.loss(
            words, (Tagged(example.pieces, example.candidates.tagged) for example in batch)
        )
        if self.pointing:
            loss = loss + self._target_loss(words, batch)
        if classes := [answer for example in batch for answer in example.candidates.classes]:
            logits, wanted = self._pair_logits(words, batch), torch.tensor(classes, device=self.device)
            if not self.pointing:
                return loss + functional.cross_entropy(logits, wanted, reduction="sum")
            loss = loss + functional.binary_cross_entropy_with_logits(
                logits[:, 0], wanted.float(), reduction="sum"
            )
            loss = loss + _listwise_loss(logits[:, 0], wanted, batch)
        return loss

    def _target_loss(self, words: Tensor, batch: Sequence[JointExample]) -> Tensor:
        wanted, counted = torch.zeros(2, *words.shape[:2])
        for row, (pieces, sentence, _) in enumerate(batch):
            wanted[row, [sentence.mentions[arc.target].first for arc in sentence.arcs]] = 1
            counted[row, : len(pieces.words)] = 1
        logits = self.is_target(words)[..., 0].float()
        wanted, counted = wanted.to(self.device), counted.to(self.device)
        return functional.binary_cross_entropy_with_logits(logits, wanted, counted, reduction="sum")

    def probabilities(self, words: Tensor, batch: Sequence[JointExample]) -> Tensor:
        """For each of the batch's pairs, the probability of each class; one if pointing."""
        if not any(example.candidates.pairs for example in batch):
            return words.new_zeros(0)
        logits = self._pair_logits(words, batch)
        return logits.sigmoid() if self.pointing else logits.softmax(-1)


def _listwise_loss(logits: Tensor, wanted: Tensor, batch: Sequence[JointExample]) -> Tensor:
    """Makes a result's candidates compete, so that its tests outscore every other word."""
    sizes = [
        len(list(own))
        for example in batch
        for _, own in groupby(example.candidates.keys, key=lambda key: key[0])
    ]
    shares = pad_sequence(list(logits.split(sizes)), batch_first=True, padding_value=-1e4).log_softmax(-1)
    right = pad_sequence(list(wanted.split(sizes)), batch_first=True)
    return -((shares * right).sum(-1) / right.sum(-1).clamp(min=1)).sum()
