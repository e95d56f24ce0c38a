"""BIO tagging on an encoder, with decoding held to valid tag sequences."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from systems.neural.encoder import Encoder
from systems.neural.network import Network
from systems.neural.pieces import Pieces
from systems.text import tags as bio
from systems.text.sentences import Mention

_PADDING = -100


class Tagged(NamedTuple):
    pieces: Pieces
    mentions: Sequence[Mention] = ()


class TagHead(nn.Module):
    def __init__(self, width: int, tags: Sequence[str]) -> None:
        super().__init__()
        self.tags = tags
        self.layers = nn.Sequential(nn.Dropout(0.1), nn.Linear(width, len(tags)))

    def loss(self, words: Tensor, gold: Iterable[Tagged]) -> Tensor:
        encoded = (bio.encode(mentions, len(pieces.words), self.tags) for pieces, mentions in gold)
        rows = [torch.tensor([self.tags.index(tag) for tag in tags]) for tags in encoded]
        wanted = pad_sequence(rows, batch_first=True, padding_value=_PADDING).to(words.device)
        return nn.functional.cross_entropy(
            self.layers(words).flatten(0, 1), wanted.flatten(), reduction="sum"
        )

    def probabilities(self, words: Tensor) -> Tensor:
        logits: Tensor = self.layers(words)
        return logits.softmax(-1)

    def mentions(self, probabilities: Tensor, batch: Iterable[Pieces]) -> list[list[Mention]]:
        scores = probabilities.clamp(min=1e-30).log().cpu().numpy()
        return [
            bio.likeliest(row[: len(pieces.words)], self.tags)
            for pieces, row in zip(batch, scores, strict=True)
        ]


class Tagger(Network):
    def __init__(self, encoder: Encoder, tags: Sequence[str]) -> None:
        super().__init__(encoder, tags=tags)
        self.head = TagHead(encoder.width, tags)

    def loss(self, batch: Sequence[Tagged]) -> Tensor:
        return self.head.loss(self.encoder.words([example.pieces for example in batch]), batch)

    def tag(self, sequences: Sequence[Pieces]) -> list[list[Mention]]:
        def step(batch: list[Tagged]) -> list[list[Mention]]:
            pieces = [example.pieces for example in batch]
            return self.head.mentions(self.head.probabilities(self.encoder.words(pieces)), pieces)

        return self.over([Tagged(pieces) for pieces in sequences], step)
