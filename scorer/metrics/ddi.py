"""DDIExtraction 2013, task 9.2: which pairs of the given drugs interact, and in what way."""

from collections.abc import Hashable, Iterable, Iterator, Mapping

from scorer.documents import Document, Entity, Link
from scorer.metrics.base import Metric, Outcome
from scorer.metrics.rubric import LabelCount, Weight
from scorer.metrics.sets import compare, set_verdicts
from scorer.problems import InputError
from scorer.spans import with_the_text

TYPES = ("mechanism", "effect", "advise", "int")
NO_TYPE = "null"
"""The label of an interaction whose type is not given, which counts for detection alone."""
_SPELLINGS = {"": NO_TYPE, "none": NO_TYPE, "advice": "advise"}


def as_type(label: str) -> str:
    """A label as the organisers spell it."""
    return _SPELLINGS.get(label.lower(), label.lower())


class Ddi(Metric):
    """A pair has no direction. Detection is the same comparison without the types."""

    name = "ddi"
    takes = ()
    on_concepts = False
    has_direction = False
    verdicts: Mapping[str, Weight] = set_verdicts("B") | set_verdicts("D", "_detection")
    beside: Mapping[str, str] = {"detection": "D"}
    labels = TYPES

    def has_gold(self, document: Document) -> bool:
        return bool(document.relations)  # a blind test set gives the drugs

    def normalised(self, document: Document) -> Document:
        """The interactions alone, each running with the text."""
        entities = [Entity(entity.label, entity.spans) for entity in document.entities]
        links = (
            Link(as_type(r.label), entities[r.source], entities[r.target], r.confidence)
            for r in document.relations
        )
        return document.annotated(links=map(with_the_text, links))

    def match(self, gold: Document, predicted: Document) -> Iterator[Outcome]:
        def pairs(document: Document, is_typed: bool) -> Mapping[Hashable, Link]:
            return {(k.source.spans, k.target.spans, is_typed and k.label): k for k in document.links()}

        yield from compare(pairs(gold, True), pairs(predicted, True), ("tp", "fp", "fn"))
        detected = "tp_detection", "fp_detection", "fn_detection"
        yield from compare(pairs(gold, False), pairs(predicted, False), detected)

    def tally_by_label(self, outcomes: Iterable[Outcome]) -> list[LabelCount]:
        counts = super().tally_by_label(outcomes)
        if others := {count.label for count in counts if count.gold} - {*TYPES, NO_TYPE}:
            raise InputError(
                f"the gold has the label '{min(others)}', and the ddi metric averages over {', '.join(TYPES)}. "
                'For other labels, write metric = "strict" and symmetric = true in the task file.'
            )
        return counts
