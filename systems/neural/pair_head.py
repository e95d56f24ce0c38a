"""`joint`'s scorer of pairs, which needs no pass of the encoder of its own."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from systems.neural.encoder import range_means
from systems.text.sentences import Mention, Sentence

_DISTANCES = (1, 2, 3, 4, 5, 7, 10, 15, 25, 40)
_MOST_COUNTED = 3
_MOST_ENTITIES = 8
_SIDE, _HIDDEN, _RECURRENT, _MESSAGE = 256, 384, 128, 96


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
        self,
        width: int,
        labels: Sequence[str],
        classes: int,
        recurrent: bool,
        neighbours: bool,
        more_facts: Sequence[int] = (),
    ) -> None:
        """`more_facts` says how many values each of the caller's own facts has."""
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
            *more_facts,
        )
        self.firsts = [0, *accumulate(sizes)]
        self.facts = nn.Embedding(self.firsts[-1], _HIDDEN)
        nn.init.normal_(self.facts.weight, std=0.1)
        self.hidden = nn.Linear(4 * _SIDE, _HIDDEN)
        self.output = nn.Linear(_HIDDEN, classes)
        self.neighbours = Neighbours() if neighbours else None

    def describe(
        self,
        sentence: Sentence,
        tagged: Sequence[Mention],
        pairs: Sequence[tuple[Mention, Mention]],
        row: int,
        more_facts: Sequence[Sequence[int]] = (),
    ) -> list[list[int]]:
        """For each pair: its six word positions, counted from `row`, and then its facts."""
        commas = [0, *accumulate(word in ",;" for word in sentence.words)]
        starts = sorted(mention.first for mention in tagged)
        described = []
        for n, (source, target) in enumerate(pairs):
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
                *(more_facts[n] if more_facts else ()),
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
