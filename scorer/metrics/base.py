"""What every metric is: a matcher for one pair of documents, and a way to sum up its verdicts."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from scorer.documents import Document, Entity, Link

Counts = tuple[int, ...]
"""How often each of a metric's verdicts was given, in the order of `Metric.verdicts`."""


class Outcome(NamedTuple):
    verdict: str
    gold: Entity | Link | None
    predicted: Entity | Link | None


class Weight(NamedTuple):
    """What one verdict adds to the numerator, and to the denominators of precision and recall."""

    credit: float
    predicted: int
    gold: int
    subtask: str


class Scores(NamedTuple):
    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, credit: float, predicted: float, gold: float) -> "Scores":
        precision = credit / predicted if predicted else 0.0
        recall = credit / gold if gold else 0.0
        return cls(precision, recall, 2 * precision * recall / (precision + recall) if credit else 0.0)


class Metric(ABC):
    """Subtask A is about entities and B about relations."""

    name: str
    verdicts: Mapping[str, Weight]
    links_only = False
    """It looks at nothing but the two spans of each relation, so a submission holds nothing else."""
    unofficial: str | None = None
    """A verdict on wrong predictions that the official scorer leaves uncounted."""

    @abstractmethod
    def match(self, gold: Document, predicted: Document) -> Iterator[Outcome]:
        """A verdict on every gold and every predicted annotation."""

    def is_scored(self, gold: Document) -> bool:
        return True

    def normalised(self, document: Document) -> Document:
        """The form in which a document can be matched without its text."""
        return document

    def outcomes(
        self, gold: Iterable[Document], predicted: Iterable[Document]
    ) -> Iterator[tuple[Document, list[Outcome]]]:
        """Each scored gold document with its outcomes. A document that is absent predicted nothing."""
        by_id = {document.id: document for document in predicted}
        for document in filter(self.is_scored, gold):
            answer = by_id.get(document.id) or Document(document.id, "")
            yield document, list(self.match(self.normalised(document), self.normalised(answer)))

    def count(self, gold: Iterable[Document], predicted: Iterable[Document]) -> dict[str, Counts]:
        """The counts of each scored gold document, by its id."""
        return {document.id: self.tally(found) for document, found in self.outcomes(gold, predicted)}

    def tally(self, outcomes: Iterable[Outcome]) -> Counts:
        return tuple(map([outcome.verdict for outcome in outcomes].count, self.verdicts))

    def total(self, counts: Iterable[Sequence[int]]) -> dict[str, int]:
        sums = [sum(column) for column in zip(*counts, strict=True)] or [0] * len(self.verdicts)
        return dict(zip(self.verdicts, sums, strict=True))

    def weights(self, subtasks: str) -> list[tuple[float, int, int]]:
        return [weight[:3] if weight.subtask in subtasks else (0, 0, 0) for weight in self.verdicts.values()]

    def scores(self, total: Mapping[str, int], subtasks: str = "AB", *, strict: bool = False) -> Scores:
        rows = list(zip((total[verdict] for verdict in self.verdicts), self.weights(subtasks), strict=True))
        credit, predicted, gold = (sum(count * weight[i] for count, weight in rows) for i in range(3))
        return Scores.of(
            credit, predicted + (total[self.unofficial] if strict and self.unofficial else 0), gold
        )
