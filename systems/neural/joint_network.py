"""`joint`'s network: one pass of the encoder feeds a tagger and a scorer of pairs."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from systems.neural.encoder import Encoder, range_means
from systems.neural.network import Network
from systems.neural.pieces import Pieces
from systems.neural.tagger import Tagged, TagHead
from systems.text.linking import Candidates
from systems.text.sentences import Sentence

_DISTANCES = (1, 2, 3, 4, 5, 7, 10, 15, 25, 40)
_MOST_COUNTED = 3
_MOST_ENTITIES = 8
_SIDE, _HIDDEN, _RECURRENT, _MESSAGE = 256, 384, 128, 96


class JointExample(NamedTuple):
    pieces: Pieces
    sentence: Sentence
    candidates: Candidates


class Neighbours(nn.Module):
    """Lets a pair see the other pairs of its two sides, as rivals or as members of one list."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(_HIDDEN)
        self.message = nn.Linear(_HIDDEN, 4 * _MESSAGE)
        self.update = nn.Sequential(
            nn.Linear(_HIDDEN + 4 * _MESSAGE, _HIDDEN),
            nn.GELU(),
            nn.Dropout(0.15),
            nn.Linear(_HIDDEN, _HIDDEN),
        )

    def forward(self, hidden: Tensor, sources: Tensor, targets: Tensor, words: int) -> Tensor:
        """`hidden` has a row for each pair; `sources` and `targets` say at which of the words its sides start."""

        def pass_on(messages: Tensor, left_at: Tensor, read_at: Tensor) -> Tensor:
            """Each pair leaves its message at one word, and reads the strongest of those left at one word."""
            places = left_at[:, None].expand_as(messages)
            strongest = messages.new_zeros(words, _MESSAGE).scatter_reduce(0, places, messages, "amax")
            return strongest.index_select(0, read_at)

        normal = self.norm(hidden)
        messages = self.message(normal).chunk(4, dim=-1)
        heard = (
            pass_on(messages[0], left_at=sources, read_at=sources),  # from pairs with the same source
            pass_on(messages[1], left_at=sources, read_at=targets),  # from pairs that start where this ends
            pass_on(messages[2], left_at=targets, read_at=sources),  # from pairs that end where this starts
            pass_on(messages[3], left_at=targets, read_at=targets),  # from pairs with the same target
        )
        update: Tensor = self.update(torch.cat([normal, *heard], dim=-1))
        return hidden + update


class PairHead(nn.Module):
    def __init__(
        self, width: int, labels: Sequence[str], classes: int, recurrent: bool, neighbours: bool
    ) -> None:
        super().__init__()
        self.labels = {label: n for n, label in enumerate(labels)}
        self.dropout = nn.Dropout(0.15)
        self.recurrent = (
            nn.GRU(width, _RECURRENT, batch_first=True, bidirectional=True) if recurrent else None
        )
        # A word as the first and last of a source, the first and last of a target, and as one in between.
        self.roles = nn.Linear(width + 2 * _RECURRENT * recurrent, 5 * _SIDE)
        sizes = (
            2 * len(_DISTANCES) + 2,
            2 * (_MOST_COUNTED + 1) ** 2,
            2 * _MOST_ENTITIES + 2,
            len(labels) ** 2,
        )
        self.firsts = [0, *accumulate(sizes)]
        self.facts = nn.Embedding(self.firsts[-1], _HIDDEN)
        nn.init.normal_(self.facts.weight, std=0.1)
        self.hidden = nn.Linear(4 * _SIDE, _HIDDEN)
        self.output = nn.Linear(_HIDDEN, classes)
        self.neighbours = Neighbours() if neighbours else None

    def describe(self, sentence: Sentence, candidates: Candidates, row: int) -> list[list[int]]:
        """For each pair: its six word positions, counted from `row`, and then its facts."""
        commas = [0, *accumulate(word in ",;" for word in sentence.words)]
        starts = sorted(mention.first for mention in candidates.tagged)
        described = []
        for source, target in candidates.pairs:
            after = target.first > source.first
            start, end = (source.last + 1, target.first) if after else (target.last + 1, source.first)
            end = max(start, end)
            others = bisect_left(starts, end) - bisect_left(starts, start)
            clutter = min(commas[end] - commas[start], _MOST_COUNTED) * (_MOST_COUNTED + 1) + min(
                others, _MOST_COUNTED
            )
            facts = (
                2 * bisect_right(_DISTANCES, end - start) + after,
                2 * clutter + after,
                2 * min(others, _MOST_ENTITIES) + after,
                self.labels.get(source.label, 0) * len(self.labels) + self.labels.get(target.label, 0),
            )
            positions = source.first, source.last, target.first, target.last, start, end
            described.append(
                [row + p for p in positions] + [a + b for a, b in zip(facts, self.firsts, strict=False)]
            )
        return described

    def forward(self, words: Tensor, lengths: Sequence[int], pairs: Tensor) -> Tensor:
        words = self.dropout(words)
        if self.recurrent:
            packed = pack_padded_sequence(
                words, torch.tensor(lengths), batch_first=True, enforce_sorted=False
            )
            read, _ = pad_packed_sequence(
                self.recurrent(packed)[0], batch_first=True, total_length=words.shape[1]
            )
            words = torch.cat([words, read], dim=-1)
        roles = self.roles(words.flatten(0, 1)).chunk(5, dim=-1)
        ends = [role.index_select(0, pairs[:, n]) for n, role in enumerate(roles[:4])]
        source, target = functional.gelu(ends[0] + ends[1]), functional.gelu(ends[2] + ends[3])
        between = range_means(roles[4].contiguous(), pairs[:, 4:6])
        hidden = self.hidden(torch.cat([source, target, source * target, between], dim=-1))
        hidden = functional.gelu(hidden + self.facts(pairs[:, 6:]).sum(1))
        if self.neighbours:
            hidden = self.neighbours(hidden, pairs[:, 0], pairs[:, 2], len(roles[0]))
        logits: Tensor = self.output(self.dropout(hidden))
        return logits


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
            for pair in self.pairs.describe(sentence, candidates, rank * words.shape[1])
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
