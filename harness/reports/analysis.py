"""One result's scores by label and mistakes by kind, and what differs between two results."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from harness.hashes import gold_hash
from harness.reports.sheet import Sheet, percent
from harness.store.records import Record, Result
from harness.tasks.corpus import Corpus
from scorer import Document, InputError, errors
from scorer.metrics import Outcome


def gold_of(corpus: Corpus, record: Record, result: Result) -> Sequence[Document]:
    """The gold that a result was scored on, which a stored record knows only by its hash."""
    if not isinstance(result.gold, str):
        return result.gold
    documents = corpus.documents(record.split, corpus.task.scenario(result.scenario))
    gold = list(filter(result.metric.is_scored, documents))
    if gold_hash(gold) != result.gold or corpus.metric is not result.metric:
        raise InputError(
            f"{record.path}: the gold has changed since this was recorded. Restore it, or record again."
        )
    return gold


def described(document: Document, item: errors.Item | None) -> str:
    if item is None:
        return ""
    texts = " → ".join(document.text_of(entity) for entity in errors.ends(item))
    return f"{texts} ({item.label})"


@dataclass(frozen=True)
class Analysis:
    name: str
    result: Result
    gold: Sequence[Document]

    @cached_property
    def outcomes(self) -> list[tuple[Document, list[Outcome]]]:
        metric, subtasks = self.result.metric, self.result.subtasks
        return [
            (d, errors.within(metric, subtasks, own))
            for d, own in metric.outcomes(self.gold, self.result.predictions)
        ]

    @cached_property
    def labels(self) -> list[errors.LabelScore]:
        return errors.by_label(self.result.metric, (outcome for _, own in self.outcomes for outcome in own))

    @cached_property
    def mistakes(self) -> list[tuple[Document, errors.Mistake]]:
        return [
            (d, mistake) for d, own in self.outcomes for mistake in errors.mistakes(self.result.metric, own)
        ]

    def found_beyond(self, other: "Analysis") -> list[tuple[Document, errors.Item]]:
        """The gold annotations that this result has right and the other does not."""
        metric = self.result.metric
        theirs = {
            (document.id, item) for document, own in other.outcomes for item in errors.found(metric, own)
        }
        return [
            (d, item)
            for d, own in self.outcomes
            for item in errors.found(metric, own)
            if (d.id, item) not in theirs
        ]

    def paired_p(self, other: "Analysis") -> float:
        from scorer import statistics

        ours, theirs = (
            statistics.sufficient(r.metric, r.subtasks, [r.counts[document.id] for document in self.gold])
            for r in (self.result, other.result)
        )
        return statistics.paired_p(ours, [theirs])[0]


def breakdown(title: str, analyses: Sequence[Analysis], examples: int = 0) -> list[Sheet]:
    """The results side by side: by label, by kind of error, and with the first few errors of each kind."""
    labels = [{score.label: score for score in analysis.labels} for analysis in analyses]
    by_label = []
    for label, any_score in {label: score for own in labels for label, score in own.items()}.items():
        row = {"Label": label, "Gold": str(any_score.gold)}
        for analysis, own in zip(analyses, labels, strict=True):
            scores = own[label].scores if label in own else (None,) * 3
            prefix = f"{analysis.name} " if analyses[1:] else ""
            row |= {
                prefix + name: percent(score) for name, score in zip(("P", "R", "F1"), scores, strict=True)
            }
        by_label.append(row)
    kinds = [Counter(mistake.kind for _, mistake in analysis.mistakes) for analysis in analyses]
    by_kind = [[kind, *(str(own[kind]) for own in kinds)] for kind in errors.KINDS]
    sheets = [
        Sheet.of(f"{title} · by label", by_label),
        Sheet(f"{title} · errors by kind", ["Kind", *(analysis.name for analysis in analyses)], by_kind),
    ]
    for analysis in analyses if examples else ():
        rows = [
            [kind, document.id, described(document, mistake.gold), described(document, mistake.predicted)]
            for kind in errors.KINDS
            for document, mistake in [found for found in analysis.mistakes if found[1].kind == kind][
                :examples
            ]
        ]
        sheets.append(Sheet(f"{title} · examples", ["Kind", "Document", "Gold", analysis.name], rows))
    return sheets
