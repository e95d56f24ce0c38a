"""Run records: the per-document counts and predictions from which every figure derives."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from harness.hashes import digest, gold_hash
from harness.places import leaderboards_folder
from harness.tasks.corpus import Corpus
from harness.tasks.task import Scenario
from harness.version import VERSION
from scorer import Document
from scorer.errors import within
from scorer.metrics import Counts, LabelCount, Metric, Rubric, Scores
from scorer.metrics.rubric import summed
from scorer.problems import InputError, Problem, some

_PARTS = {"B": "relations", "A": "entities"}


def setting_text(value: object) -> str:
    """An option's value, as a record's name tells it."""
    return str(value).lower() if isinstance(value, bool | None) else str(value)


def share_text(share: float) -> str:
    return f"train share {share}"


@dataclass(frozen=True)
class Result:
    """One scenario of one run."""

    scenario: int | None
    subtasks: str
    metric: Rubric
    """Until the result has been stored, this is the whole `Metric`."""
    gold: Sequence[Document] | str = field(repr=False)
    """The scored documents, or just their hash once the result has been stored."""
    counts: dict[str, Counts] = field(repr=False)
    predictions: Sequence[Document] = field(repr=False)
    predict_seconds: float | None = None
    problems: Sequence[Problem] = ()
    label_counts: dict[str, list[LabelCount]] = field(default_factory=dict, repr=False)
    """Each document's counts by label, where the metric needs them."""

    @classmethod
    def of(
        cls,
        metric: Metric,
        scenario: Scenario,
        gold: Iterable[Document],
        predicted: Iterable[Document],
        **more: Any,
    ) -> Result:
        scored = list(filter(metric.is_scored, gold))
        ids = {document.id for document in scored}
        kept = [metric.normalised(document) for document in predicted if document.id in ids]
        counts = metric.count(scored, kept)
        if metric.counts_by_label:
            more["label_counts"] = {
                d.id: metric.tally_by_label(within(metric, scenario.subtasks, own))
                for d, own in metric.outcomes(scored, kept)
            }
        return cls(scenario.number, scenario.subtasks, metric, scored, counts, kept, **more)

    @property
    def views(self) -> list[Result]:
        """As tables show it: whole, or as its relations and then its entities."""
        # Not cached whole: a result that held itself would keep its documents until the collector ran.
        return [self] if self.scenario is not None or not self.metric.subtasks_apart else self._apart

    @cached_property
    def _apart(self) -> list[Result]:
        _, _, gold_relations = self.metric.sums(self.total, "B")
        shown = [subtask for subtask in ("BA" if gold_relations else "A") if subtask in self.subtasks]
        return [replace(self, subtasks=subtask) for subtask in shown or self.subtasks]

    @property
    def part(self) -> str | None:
        """For a view of one subtask, `relations` or `entities`."""
        return _PARTS.get(self.subtasks) if self.scenario is None and self.metric.subtasks_apart else None

    @cached_property
    def gold_hash(self) -> str:
        return self.gold if isinstance(self.gold, str) else gold_hash(self.gold)

    @cached_property
    def total(self) -> dict[str, int]:
        return self.metric.total(self.counts.values())

    def labels_in(self, id: str) -> list[LabelCount]:
        return [count for count in self.label_counts[id] if count.subtask in self.subtasks]

    @cached_property
    def scores(self) -> Scores:
        if not self.metric.is_macro:
            return self.metric.scores(self.total, self.subtasks)
        return Scores.mean([label.scores for label in self._label_totals])

    @cached_property
    def _label_totals(self) -> list[LabelCount]:
        return summed(count for id in self.label_counts for count in self.labels_in(id))

    @property
    def further_scores(self) -> dict[str, Scores]:
        """What the organisers report beside the ranked figure, by name."""
        metric = self.metric
        further = {name: metric.scores(self.total, subtask) for name, subtask in metric.beside.items()}
        if not metric.labels:
            return further
        seen = {count.label: count.scores for count in self._label_totals}
        by_label = {label: seen.get(label, Scores(0.0, 0.0, 0.0)) for label in metric.labels}
        return further | by_label | {"macro": Scores.of_means(list(by_label.values()))}

    @property
    def strict_f1(self) -> float | None:
        """F1 with the wrong predictions that the official scorer ignores, where they would change it."""
        if self.metric.is_macro:
            return None
        strict = self.metric.scores(self.total, self.subtasks, strict=True).f1
        return strict if strict != self.scores.f1 else None


@dataclass(frozen=True)
class Record:
    task: str
    split: str
    name: str
    """The system, with whatever sets this run apart from its defaults."""
    results: Sequence[Result]
    task_file: str | None = None
    system: str | None = None
    """None for a prediction file, which cannot be rerun."""
    source: str | None = None
    """Where a prediction file was, unless the user named its row."""
    options: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None
    train_on: Sequence[str] = ()
    train_share: float = 1.0
    """Of the training documents, for a learning curve."""
    settings: dict[str, Any] = field(default_factory=dict)
    chose_train_on: bool = False
    """What the user set. All else was a default, and a rerun takes the default of its own day."""
    given: str = ""
    repeatable: bool = True
    train_seconds: float | None = None
    hashes: dict[str, str] = field(default_factory=dict)
    """Of the system's code, the training data before any share was drawn, and the pretrained files."""
    environment: dict[str, Any] = field(default_factory=dict)
    reported: dict[str, int] = field(default_factory=dict)
    """What the system counted as it predicted, such as tokens used, over all folds and scenarios."""
    version: str = VERSION
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="milliseconds"))

    @classmethod
    def of(cls, corpus: Corpus, split: str, name: str, results: Sequence[Result], **more: Any) -> Record:
        task = corpus.task
        return cls(task.name, split, name, results, None if task.is_builtin else task.file.as_posix(), **more)

    def result(self, scenario: int | None) -> Result | None:
        return next((result for result in self.results if result.scenario == scenario), None)

    def require_documents(self, result: Result, ids: Iterable[str]) -> None:
        """A result counts every document of its gold, unless its record was edited or badly merged."""
        if absent := sorted(id for id in ids if id not in result.counts):
            raise InputError(
                f"{self.path}: this is not a whole run record, as it lacks the documents {some(absent)}. "
                "Restore it or remove it."
            )

    @property
    def views(self) -> list[Result]:
        return [view for result in self.results for view in result.views]

    def view_like(self, other: Result) -> Result | None:
        """That of the same scenario and part."""
        return next((v for v in self.views if (v.scenario, v.part) == (other.scenario, other.part)), None)

    @cached_property
    def row(self) -> str:
        """The same for two records only if they differ in nothing but their seeds."""
        about = self.task, self.split, self.name, self.system, self.options, list(self.train_on), self.hashes
        return digest(about)

    @property
    def path(self) -> Path:
        """Where it is kept in `leaderboards/`. Names that differ in any way get different files."""
        slug = re.sub(r"[^a-z0-9+]+", "-", self.name.lower()).strip("-")[:60]
        unique = slug if slug == self.name else f"{slug}-{digest(self.name)[:6]}"
        seed = "" if self.seed is None else f".seed{self.seed}"
        return leaderboards_folder() / self.task / self.split / f"{unique}{seed}.json"
