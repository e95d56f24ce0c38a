"""A vote among several systems' predictions for the same documents."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from scorer import Document, Entity, InputError, Link
from systems.options import option

K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True)
class VoteOptions:
    vote: Literal["confidence", "majority"] = option("confidence", "Whether a vote counts by its confidence")
    weights: str = option("", "One for each member, such as 2:1; equal if empty")
    quorum: float | None = option(
        None, "Share of the vote needed; none: 0.5, or 0.4 by confidence", least=0, most=1
    )

    def weight_of_each(self, members: int) -> list[float]:
        try:
            weights = (
                [float(part) for part in self.weights.replace(",", ":").split(":")]
                if self.weights
                else [1.0] * members
            )
        except ValueError:
            weights = []
        if len(weights) != members or min(weights) < 0 or not 0 < sum(weights) < math.inf:
            raise InputError(f"weights={self.weights} will not do. Give {members} numbers, such as 2:1.")
        return [weight / sum(weights) for weight in weights]


def vote(predictions: Sequence[Sequence[Document]], options: VoteOptions) -> list[Document]:
    """Keeps each entity and link whose share of the vote is above the quorum; the first member breaks a tie."""
    weights = options.weight_of_each(len(predictions))
    quorum = options.quorum if options.quorum is not None else 0.4 if options.vote == "confidence" else 0.5

    def winners(ballots: Iterable[dict[K, float | None]]) -> dict[K, float]:
        shares: dict[K, float] = defaultdict(float)
        for position, (weight, ballot) in enumerate(zip(weights, ballots, strict=True)):
            for item, confidence in ballot.items():
                sureness = confidence if options.vote == "confidence" and confidence is not None else 1.0
                shares[item] += weight * sureness + (2e-9 if position == 0 else 0)
        return {item: min(share, 1.0) for item, share in shares.items() if share > quorum + 1e-9}

    def combine(answers: Sequence[Document]) -> Document:
        entities = winners({entity: entity.confidence for entity in answer.entities} for answer in answers)
        links = winners({link[:3]: link.confidence for link in answer.links()} for answer in answers)
        kept: list[Entity] = [replace(entity, confidence=share) for entity, share in entities.items()]
        return answers[0].annotated(kept, (Link(*link, share) for link, share in links.items()))

    return [combine(answers) for answers in zip(*predictions, strict=True)]
