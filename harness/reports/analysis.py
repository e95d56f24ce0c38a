"""One result's scores by label and mistakes by kind, and what differs between two results."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from harness.hashes import gold_hash
from harness.reports.sheet import Sheet, percent
from harness.store.records import Record, Result
from harness.tasks.corpus import Corpus
from scorer import ConceptRelation, Document, Entity, InputError, errors
from scorer.concepts import mentions_of
from scorer.metrics import Item, LabelCount, Metric, Outcome, Rubric, Scores
from scorer.spans import ends


def only_counts(metric: Rubric) -> str:
    return (
        f"The {metric.name} metric gives only counts, so there are no scores by label and no errors to show. "
        "A method match would give them."
    )


def described(document: Document, item: Item | None, kind: str = "") -> str:
    """In words. `kind` is that of an error which it is part of, so that the cause is in view."""
    if item is None:
        return ""
    if isinstance(item, ConceptRelation):
        names = [_concept_name(document, id) for id in (item.source, item.target)]
    elif isinstance(item, Entity) and item.concepts:
        names = [f"{document.text_of(item)} [{item.separator.join(item.concepts)}]"]
    elif kind == "wrong entity label":
        names = [f"{document.text_of(entity)} [{entity.label}]" for entity in ends(item)]
    else:
        names = [document.text_of(entity) for entity in ends(item)]
    return f"{' → '.join(names)} ({item.label})"


def _concept_name(document: Document, id: str) -> str:
    mentions = mentions_of(document, id)
    return f"{document.text_of(mentions[0])} [{id}]" if mentions else id


@dataclass(frozen=True)
class Analysis:
    name: str
    result: Result
    gold: Sequence[Document] = field(repr=False)
    metric: Metric = field(repr=False)

    @classmethod
    def of(cls, corpus: Corpus, record: Record, result: Result) -> Analysis:
        """A stored result only describes its gold and its metric, so those come from the corpus."""
        if not isinstance(result.gold, str) and isinstance(result.metric, Metric):
            return cls(record.name, result, result.gold, result.metric)
        scenario = corpus.task.scenario(result.scenario)
        metric = corpus.metric_of(scenario)
        if metric != result.metric:
            raise InputError(
                f"{record.path}: the metric has changed since this was recorded, from {result.metric.title} "
                f"to {metric.title}. Restore it, or record again."
            )
        documents = corpus.documents(record.split, scenario)
        gold = list(filter(metric.is_scored, documents))
        if gold_hash(gold) != result.gold:
            raise InputError(
                f"{record.path}: the gold has changed since this was recorded. Restore it, or record again."
            )
        record.require_documents(result, (document.id for document in gold))
        return cls(record.name, result, gold, metric)

    def of_another(self, name: str, result: Result) -> Analysis:
        """Of a result with the same gold and the same metric."""
        return replace(self, name=name, result=result)

    @cached_property
    def outcomes(self) -> list[tuple[Document, list[Outcome]]]:
        """None at all, if the metric gives only counts."""
        if not self.metric.explains:
            return []
        judged = self.metric.outcomes(self.gold, self.result.predictions)
        return [(d, errors.within(self.metric, self.result.subtasks, own)) for d, own in judged]

    @cached_property
    def labels(self) -> list[LabelCount]:
        return errors.by_label(self.metric, (outcome for _, own in self.outcomes for outcome in own))

    @cached_property
    def mistakes(self) -> list[tuple[Document, errors.Mistake]]:
        return [(d, mistake) for d, own in self.outcomes for mistake in errors.mistakes(self.metric, own)]

    @cached_property
    def found(self) -> list[tuple[Document, Item]]:
        return [(d, o.gold) for d, own in self.outcomes for o in errors.right(self.metric, own) if o.gold]

    def found_beyond(self, other: Analysis) -> list[tuple[Document, Item]]:
        """The gold annotations that this result has right and the other does not."""
        theirs = {(document.id, item) for document, item in other.found}
        return [(document, item) for document, item in self.found if (document.id, item) not in theirs]

    def paired_p(self, other: Analysis) -> float:
        from harness.reports.samples import samples_of
        from scorer import statistics

        ours, theirs = samples_of([self.result, other.result], [document.id for document in self.gold])
        return statistics.paired_p(ours, [theirs])[0]


def breakdown(title: str, analyses: Sequence[Analysis], examples: int = 0) -> list[Sheet]:
    """The results side by side: by label, by kind of error, and with the first few errors of each kind."""
    metric = analyses[0].metric
    if not metric.explains:
        return [Sheet(f"{title} · errors", [], [], [only_counts(metric)])]
    sheets = [label_sheet(f"{title} · by label", analyses)]
    if metric.links_only:
        sheets.append(_ends_sheet(f"{title} · the links' ends alone", analyses))
    kinds = [Counter(mistake.kind for _, mistake in analysis.mistakes) for analysis in analyses]
    by_kind = [[kind, *(str(own[kind]) for own in kinds)] for kind in errors.KINDS]
    sheets.append(Sheet(f"{title} · errors by kind", ["Kind", *(own.name for own in analyses)], by_kind))
    if examples:
        sheets += [_examples_sheet(f"{title} · examples", analysis, examples) for analysis in analyses]
    return sheets


def _score_cells(analyses: Sequence[Analysis], of_each: Iterable[Scores | None]) -> dict[str, str]:
    cells = {}
    for analysis, scores in zip(analyses, of_each, strict=True):
        prefix = f"{analysis.name} " if analyses[1:] else ""
        for name, score in zip(("P", "R", "F1"), scores or (None,) * 3, strict=True):
            cells[prefix + name] = percent(score)
    return cells


def label_sheet(title: str, analyses: Sequence[Analysis]) -> Sheet:
    of_each = [{count[:2]: count for count in analysis.labels} for analysis in analyses]
    rows = [
        {"Label": count.label, "Gold": str(count.gold)}
        | _score_cells(analyses, (own[key].scores if key in own else None for own in of_each))
        for key, count in {key: count for own in of_each for key, count in own.items()}.items()
    ]
    return Sheet.of(title, rows)


def _ends_sheet(title: str, analyses: Sequence[Analysis]) -> Sheet:
    of_each = [
        errors.by_end(own.metric, own.gold, own.result.predictions) | {"links": own.result.scores}
        for own in analyses
    ]
    rows = [{"Scored": name} | _score_cells(analyses, (own[name] for own in of_each)) for name in of_each[0]]
    note = "A low score for an end is a fault of tagging. Links far below their ends are a fault of linking."
    return Sheet.of(title, rows, [note])


def quotes_corpus(sheet: Sheet) -> bool:
    """Whether it lists annotations, as the examples of errors do."""
    return {"Document", "Gold"} <= set(sheet.header)


def _examples_sheet(title: str, analysis: Analysis, most: int) -> Sheet:
    rows = [
        [kind, document.id, described(document, gold, kind), described(document, predicted, kind)]
        for kind in errors.KINDS
        for document, (_, gold, predicted) in [own for own in analysis.mistakes if own[1].kind == kind][:most]
    ]
    return Sheet(title, ["Kind", "Document", "Gold", analysis.name], rows)
