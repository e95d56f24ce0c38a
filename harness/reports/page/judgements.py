"""The metric's verdict on every annotation, packed for the error browser. `scripts/passages.js` unpacks it."""

from collections.abc import Hashable, Sequence, Set
from typing import Any

from harness.reports.analysis import Analysis
from scorer import Document, Entity, Link, errors
from scorer.concepts import bare
from scorer.metrics import Item, Metric, Outcome

Judgement = int | tuple[int, int | None, int | None]
"""A kind, then the gold and the prediction as positions among the document's marks.

Kind 0 is right, and the others follow `errors.KINDS`. Where the two are the same mark, its position is enough.
"""
_KINDS = {kind: number for number, kind in enumerate(errors.KINDS, 1)}


class _Positions(dict[Hashable, int]):
    """Numbers things in the order in which they are first asked for."""

    def __missing__(self, key: Hashable) -> int:
        return self.setdefault(key, len(self))


class Texts:
    """Each document's text once, however many tabs show it, with the mentions of its concepts."""

    def __init__(self) -> None:
        self._positions = _Positions()
        self.packed: list[dict[str, Any]] = []

    def position(self, document: Document) -> int:
        position = self._positions[document.id, document.text]
        if position == len(self.packed):
            mentions = [[*own.extent, *map(bare, own.concepts)] for own in document.entities if own.concepts]
            self.packed.append(
                {
                    "id": document.id,
                    "text": document.text,
                    "isSentence": document.is_sentence,
                    "mentions": mentions,
                }
            )
        return position


def packed_judgements(analyses: Sequence[Analysis], texts: Texts, hidden: Set[str]) -> dict[str, Any]:
    """The documents in which the gold or some system has anything, with a list of judgements for each system."""
    metric, labels, documents = analyses[0].metric, _Positions(), []
    for of_each in zip(*(analysis.outcomes for analysis in analyses), strict=True):
        document = of_each[0][0]
        marks = _Marks(metric, document, labels)
        answers = [_judgements(metric, outcomes, marks) for _, outcomes in of_each]
        if any(answers) and document.id not in hidden:
            documents.append({"text": texts.position(document), "marks": list(marks.all), "answers": answers})
    return {"kinds": errors.KINDS, "labels": list(labels), "documents": documents}


class _Marks:
    """A document's annotations, each once, whoever made it. A mark starts with the position of its label.

    - An entity goes on with its spans and any concept ids.
    - A link goes on with the positions of its two ends, and 1 if it has a direction.
    - A relation between concepts is like a link, with two ids for the ends.
    """

    def __init__(self, metric: Metric, document: Document, labels: _Positions) -> None:
        self.metric, self.document, self.labels = metric, document, labels
        self.all = _Positions()

    def position(self, item: Item | None) -> int | None:
        if item is None:
            return None
        if isinstance(item, Entity):
            label = "" if self.metric.links_only else item.label
            return self.all[self.labels[label], item.spans, *map(bare, item.concepts)]
        source, target = (
            map(self.position, item[1:3]) if isinstance(item, Link) else (item.source, item.target)
        )
        is_directed = not self.metric.is_unordered(item.label, self.document)
        return self.all[self.labels[item.label], source, target, int(is_directed)]


def _judgements(metric: Metric, outcomes: Sequence[Outcome], marks: _Marks) -> list[Judgement]:
    judgements: list[Judgement] = []
    # What is right need not be the gold itself: a metric may accept a synonym, or spans that only overlap.
    for _, gold, predicted in errors.right(metric, outcomes):
        wanted, given = marks.position(gold), marks.position(predicted)
        judgements.append(wanted if wanted is not None and wanted == given else (0, wanted, given))
    for kind, gold, predicted in errors.mistakes(metric, outcomes):
        judgements.append((_KINDS[kind], marks.position(gold), marks.position(predicted)))
    return judgements
