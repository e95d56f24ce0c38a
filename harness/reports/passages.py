"""The error browser's data: short passages with their gold, and each system's predictions and mistakes."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypedDict

from harness.reports.analysis import Analysis, described
from scorer import ConceptRelation, Document, Span, errors
from scorer.concepts import closest_mentions
from scorer.metrics import Item, Metric, Outcome
from scorer.spans import ends

_BOUNDARY = re.compile(r"(?<=[.!?])\s+(?![a-z0-9])|\n\s*")

Mark = list[str | int | None]
"""An annotation as the page draws it: its label, then the start and end of each of its mentions.

A relation between concepts also has a caption, and null for the offsets if a concept has no mention.
"""


class Wrong(NamedTuple):
    kind: int
    """A position in `errors.KINDS`."""
    gold: int | None
    """A position in the passage's gold."""
    predicted: Mark | None


class Answer(TypedDict):
    right: list[int]
    """Positions in the passage's gold."""
    wrong: list[Wrong]


class Passage(TypedDict):
    id: str
    text: str
    gold: list[Mark]
    systems: list[Answer]


def browser_data(analyses: Sequence[Analysis]) -> dict[str, Any]:
    passages = []
    for position, (document, _) in enumerate(analyses[0].outcomes):
        of_each = [analysis.outcomes[position][1] for analysis in analyses]
        passages += _passages_of(document, analyses[0].metric, of_each)
    return {"systems": [analysis.name for analysis in analyses], "kinds": errors.KINDS, "passages": passages}


def _passages_of(document: Document, metric: Metric, of_each: Sequence[Sequence[Outcome]]) -> list[Passage]:
    """From each system's outcomes in one document."""
    gold = list(dict.fromkeys(o.gold for outcomes in of_each for o in outcomes if o.gold is not None))
    mistakes = [errors.mistakes(metric, outcomes) for outcomes in of_each]
    wrong = [mistake.predicted for own in mistakes for mistake in own if mistake.predicted is not None]

    passages = _Passages(document, gold + wrong, systems=len(of_each))
    for item in sorted(gold, key=passages.extent):
        passages.add_gold(item)
    for system, outcomes in enumerate(of_each):
        for item in errors.found(metric, outcomes):
            passages.add_right(system, item)
        for mistake in mistakes[system]:
            passages.add_mistake(system, mistake)
    return passages.in_order()


class _Passages:
    """A document, cut at the sentence boundaries that no annotation crosses. A passage is known by its start."""

    def __init__(self, document: Document, items: Iterable[Item], systems: int) -> None:
        self.document, self.systems = document, systems
        self.starts = [0, *self._cuts(items)]
        self.filled: dict[int, Passage] = {}
        self.gold_positions: dict[Item, int] = {}

    def _cuts(self, items: Iterable[Item]) -> list[int]:
        if self.document.is_sentence:
            return []
        cuts = [match.end() for match in _BOUNDARY.finditer(self.document.text)]
        crossed: set[int] = set()
        for start, end in map(self.extent, items):
            crossed.update(cuts[bisect_right(cuts, start) : bisect_right(cuts, end - 1)])
        return [cut for cut in cuts if cut not in crossed]

    def extent(self, item: Item) -> Span:
        """A relation between concepts holds for the whole text."""
        spans = [entity.extent for entity in ends(item)] or [(0, len(self.document.text))]
        return min(start for start, _ in spans), max(end for _, end in spans)

    def add_gold(self, item: Item) -> None:
        marks = self._passage_of(item)["gold"]
        self.gold_positions[item] = len(marks)
        marks.append(self._mark(item))

    def add_right(self, system: int, item: Item) -> None:
        self._passage_of(item)["systems"][system]["right"].append(self.gold_positions[item])

    def add_mistake(self, system: int, mistake: errors.Mistake) -> None:
        """It is shown where the prediction is, and names its gold only if that is there too."""
        kind, gold, predicted = mistake
        shown = predicted or gold
        assert shown is not None
        position = None
        if gold is not None and self._start_of(gold) == self._start_of(shown):
            position = self.gold_positions[gold]
        mark = None if predicted is None else self._mark(predicted)
        self._passage_of(shown)["systems"][system]["wrong"].append(
            Wrong(errors.KINDS.index(kind), position, mark)
        )

    def in_order(self) -> list[Passage]:
        return [self.filled[start] for start in sorted(self.filled)]

    def _start_of(self, item: Item) -> int:
        return self.starts[max(bisect_right(self.starts, self.extent(item)[0]) - 1, 0)]

    def _passage_of(self, item: Item) -> Passage:
        start = self._start_of(item)
        if start not in self.filled:
            following = bisect_right(self.starts, start)
            end = self.starts[following] if following < len(self.starts) else None
            answers = [Answer(right=[], wrong=[]) for _ in range(self.systems)]
            text = self.document.text[start:end].rstrip()
            self.filled[start] = Passage(id=self.document.id, text=text, gold=[], systems=answers)
        return self.filled[start]

    def _mark(self, item: Item) -> Mark:
        if isinstance(item, ConceptRelation):
            mentions = closest_mentions(self.document, item) or ()
            offsets = [offset for mention in mentions for offset in mention.extent]
            return [item.label, *(offsets or (None,) * 4), described(self.document, item)]
        start = self._start_of(item)
        return [item.label, *(offset - start for entity in ends(item) for offset in entity.extent)]
