"""`joint`'s network for relations between concepts, which reads a whole document in one pass.

The pair head scores pairs of mentions. A pair of concepts gets the log-sum-exp of those scores: one clear
statement is enough, and several weak ones add up.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from systems.neural.encoder import Encoder
from systems.neural.network import Network
from systems.neural.pair_head import PairHead
from systems.neural.pieces import Pieces
from systems.text.concept_pairs import Concept, ConceptPairs
from systems.text.sentences import Mention

_SIGNS = "*#@$&^~"  # one stands before each mention and tells its label; even frozen layers know these
_CLOSEST = 24  # pairs of mentions, for each pair of concepts
_COUNTS = (2, 3, 5, 8)
_MOST_APART = 4
_FACT_SIZES = (_MOST_APART + 1, len(_COUNTS) + 1, len(_COUNTS) + 1, 4)


class ConceptExample(NamedTuple):
    pieces: Pieces
    candidates: ConceptPairs


class ConceptNetwork(Network):
    def __init__(self, encoder: Encoder, labels: Sequence[str], classes: int, recurrent: bool) -> None:
        super().__init__(encoder, labels=labels, classes=classes, recurrent=recurrent)
        # No relation needs no score of its own: it stands at zero.
        self.pairs = PairHead(encoder.width, labels, classes - 1, recurrent, False, _FACT_SIZES)

    def examples(self, documents: Sequence[ConceptPairs]) -> list[ConceptExample]:
        tokeniser = self.encoder.framing.tokeniser
        signs = [ids[-1] for ids in tokeniser(list(_SIGNS), add_special_tokens=False)["input_ids"]]
        examples = []
        for pieces, own in zip(self.encoder.split([d.passage for d in documents]), documents, strict=True):
            places = {
                (pieces.words[mention.first][0], self.pairs.labels.get(mention.label, 0) % len(signs))
                for mention in own.passage.mentions
            }
            marked, _ = pieces.marked(sorted(places))
            ids = [signs[-1 - id] if id < 0 else id for id in marked.ids]
            examples.append(ConceptExample(marked._replace(ids=ids), own))
        return examples

    def forward(self, batch: Sequence[ConceptExample]) -> Tensor:
        """The logits of each class, for each pair of concepts in the batch."""
        words = self.encoder.words([example.pieces for example in batch])
        described, sizes = [], []
        for row, (_, own) in enumerate(batch):
            mention_pairs, facts = [], []
            for concepts in own.pairs:
                closest = own.mention_pairs(*concepts)[:_CLOSEST]
                mention_pairs += closest
                facts += [_facts(own, concepts, mentions) for mentions in closest]
                sizes.append(len(closest))
            passage, start = own.passage, row * words.shape[1]
            described += self.pairs.describe(passage, passage.mentions, mention_pairs, start, facts)
        lengths = [len(example.pieces.words) for example in batch]
        scores = self.pairs(words, lengths, torch.tensor(described, device=self.device)).float()
        pooled = pad_sequence(list(scores.split(sizes)), batch_first=True, padding_value=-1e4).logsumexp(1)
        return functional.pad(pooled, (1, 0))

    def loss(self, batch: Sequence[ConceptExample]) -> Tensor:
        wanted = [answer for example in batch for answer in example.candidates.classes]
        return functional.cross_entropy(
            self(batch), torch.tensor(wanted, device=self.device), reduction="sum"
        )

    def probabilities(self, examples: Sequence[ConceptExample]) -> list[Tensor]:
        """For each document, those of each class for each of its pairs."""

        def step(batch: list[ConceptExample]) -> Sequence[Tensor]:
            logits: Tensor = self(batch)
            return list(logits.softmax(-1).split([len(example.candidates.pairs) for example in batch]))

        return self.over(examples, step)


def _facts(
    own: ConceptPairs, concepts: tuple[Concept, Concept], mentions: tuple[Mention, Mention]
) -> list[int]:
    source, target = concepts
    return [
        min(abs(own.sentence_of(mentions[0]) - own.sentence_of(mentions[1])), _MOST_APART),
        bisect_right(_COUNTS, len(source.mentions)),
        bisect_right(_COUNTS, len(target.mentions)),
        2 * own.is_in_title(source) + own.is_in_title(target),
    ]
