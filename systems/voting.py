"""A vote among several systems' predictions for the same documents."""

import math
from collections import ChainMap, defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from scorer import ConceptRelation, Document, Entity, InputError, Link
from scorer.concepts import bare, canonical
from scorer.spans import with_the_text
from systems.options import option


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


def vote(
    predictions: Sequence[Sequence[Document]],
    options: VoteOptions,
    is_symmetric: Callable[[str], bool] = lambda label: False,
) -> list[Document]:
    """Keeps each annotation whose share of the vote is above the quorum, and above its rivals'.

    The first member breaks a tie. Where the task or the document gives a label no direction, the votes for
    both directions add up.
    """
    weights = options.weight_of_each(len(predictions))
    quorum = options.quorum if options.quorum is not None else 0.4 if options.vote == "confidence" else 0.5

    def shares_of[K: Hashable](ballots: Sequence[dict[K, float | None]]) -> dict[K, float]:
        shares: dict[K, float] = defaultdict(float)
        for position, (weight, ballot) in enumerate(zip(weights, ballots, strict=True)):
            for item, confidence in ballot.items():
                sureness = confidence if options.vote == "confidence" and confidence is not None else 1.0
                if not 0 <= sureness <= 1:
                    raise InputError(
                        f"member {position + 1} of the vote gives a confidence of {sureness:g}, which is no "
                        "probability. Scale its confidences to lie from 0 to 1, or set vote=majority."
                    )
                shares[item] += weight * sureness + (2e-9 if position == 0 else 0)
        return {item: share for item, share in shares.items() if share > quorum + 1e-9}

    def combine(answers: Sequence[Document]) -> Document:
        def is_unordered(label: str) -> bool:
            return label in answers[0].unordered or is_symmetric(label)

        def key_of(link: Link) -> tuple[str, Entity, Entity]:
            label, source, target, _ = with_the_text(link) if is_unordered(link.label) else link
            return label, source, target

        entities, beaten = kept_and_beaten_entities(answers)
        linked = [
            {key_of(k): k.confidence for k in answer.links() if beaten.isdisjoint(k[1:3])}
            for answer in answers
        ]
        links = shares_of(linked)
        outvoted = _beaten(links, linked, lambda link: [frozenset(link[1:])])
        combined = answers[0].annotated(
            entities,
            (Link(*link, min(share, 1.0)) for link, share in links.items() if link not in outvoted),
        )
        return replace(
            combined,
            entities=_with_concepts(combined.entities, answers, weights),
            concept_relations=concept_relations(answers, is_unordered),
        )

    def kept_and_beaten_entities(answers: Sequence[Document]) -> tuple[Sequence[Entity], set[Entity]]:
        if answers[0].given == "entities":
            return answers[0].entities, set()
        named = [{entity: entity.confidence for entity in answer.entities} for answer in answers]
        shares = shares_of(named)
        beaten = _beaten(shares, named, lambda entity: (at for span in entity.spans for at in range(*span)))
        kept = [replace(e, confidence=min(share, 1.0)) for e, share in shares.items() if e not in beaten]
        return kept, beaten

    def concept_relations(
        answers: Sequence[Document], is_unordered: Callable[[str], bool]
    ) -> tuple[ConceptRelation, ...]:
        spelt = [{canonical(r, is_unordered(r.label)): r for r in a.concept_relations} for a in answers]
        shares = shares_of([{key: r.confidence for key, r in own.items()} for own in spelt])
        outvoted = _beaten(shares, spelt, lambda relation: [frozenset((relation.source, relation.target))])
        first_spelling = ChainMap(*spelt)
        return tuple(
            replace(first_spelling[relation], confidence=min(share, 1.0))
            for relation, share in shares.items()
            if relation not in outvoted
        )

    return [combine(answers) for answers in zip(*predictions, strict=True)]


def _with_concepts(
    entities: tuple[Entity, ...], answers: Sequence[Document], weights: Sequence[float]
) -> tuple[Entity, ...]:
    """Each entity gets the ids that have most weight among the members that gave it any."""
    offers: dict[Entity, list[tuple[float, list[Entity]]]] = defaultdict(list)
    for weight, answer in zip(weights, answers, strict=True):
        mentions = defaultdict(list)  # a corpus may list one mention twice, with other ids
        for entity in answer.entities:
            if entity.concepts:
                mentions[entity].append(entity)
        for entity, own in mentions.items():
            offers[entity].append((weight, own))

    def ids(mentions: list[Entity]) -> frozenset[str]:
        return frozenset(bare(id) for mention in mentions for id in mention.concepts)

    def winners(entity: Entity) -> list[Entity]:
        if entity not in offers:
            return [entity]
        support: dict[frozenset[str], float] = defaultdict(float)
        for weight, own in offers[entity]:
            support[ids(own)] += weight
        best = max((own for _, own in offers[entity]), key=lambda own: support[ids(own)])
        return [replace(mention, confidence=entity.confidence) for mention in best]

    chosen = list(map(winners, entities))
    # Relations point at positions, so repeated mentions go last.
    return (*(own[0] for own in chosen), *(mention for own in chosen for mention in own[1:]))


def _beaten[K: Hashable](
    shares: dict[K, float], ballots: Sequence[Container[K]], places: Callable[[K], Iterable[Hashable]]
) -> set[K]:
    """The items whose place a stronger one has taken. Two may share a place if some member gave both."""
    holders: dict[Hashable, list[K]] = defaultdict(list)
    beaten = set()
    for item in sorted(shares, key=lambda item: -shares[item]):
        rivals = {rival for place in places(item) for rival in holders[place]}
        if all(any(item in ballot and rival in ballot for ballot in ballots) for rival in rivals):
            for place in places(item):
                holders[place].append(item)
        else:
            beaten.add(item)
    return beaten
