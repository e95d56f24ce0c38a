"""A task's documents, split by split."""

import logging
import re
from functools import cached_property
from pathlib import Path

from harness.tasks.fetch import fetch_corpus, is_fetched
from harness.tasks.sources import read_source
from harness.tasks.task import SPLITS, Scenario, Source, Task, find_task
from scorer import Document, InputError
from scorer.files import Tree, natural_order
from scorer.formats import Format, catalogue
from scorer.metrics import Metric, metric_for
from scorer.problems import Reading, unknown

log = logging.getLogger("relboard")
FOLDS = 4

Fold = tuple[int, int]
"""Fold k of K."""


class Corpus:
    """Reads each of a task's files once, when it is first needed."""

    def __init__(self, task: Task | str | Path, *, with_tokens: bool = True) -> None:
        self.task = task if isinstance(task, Task) else find_task(task)
        self.with_tokens = with_tokens
        self.readings: dict[Source, Reading] = {}
        self._metrics: dict[str, Metric] = {}

    @cached_property
    def format(self) -> Format:
        task, train = self.task, self.task.sources("train")[0]
        if task.declared.format:
            return catalogue.readable(task.declared.format, train, task.file.parent)
        if not (found := catalogue.detect(catalogue.files_at(train.documents[0]))):
            raise InputError(
                f"{train.documents[0]}: found no annotations in a known format. "
                f"Check 'train' in {task.file}, or name the 'format' there."
            )
        return found

    @cached_property
    def output_format(self) -> Format:
        """That of submissions."""
        format = self.format
        if reference := self.task.declared.submission_format:
            format = catalogue.readable(reference, self.task.file, self.task.file.parent)
            if not format.can_write:
                raise InputError(f"{self.task.file}: {reference} cannot be written, as a submission must be.")
        if (narrowed := format.for_links()) and self.metric.links_only:
            return narrowed
        return format if format.can_write else catalogue.JSON_LINES

    @cached_property
    def is_spread(self) -> bool:
        """Whether one split's documents lie in several files, as a prediction's in that format then do."""
        train = self.task.sources("train")[0]
        self.read(train)  # it may have to be fetched
        return len(self.format.own_files(catalogue.files_at(train.documents[0]))) > 1

    def format_of(self, files: Tree) -> Format:
        """Predictions and other gold come in the submission format, or in the corpus's own."""
        is_own = not self.format.can_write and any(
            path.suffix.lower() in self.format.suffixes for path in files
        )
        return self.format if is_own else self.output_format

    def following_train(self, format: Format) -> Format:
        """For any other files of this task: splits, gold and answers."""
        return format.following(lambda: self._reading(self.task.sources("train")[0]))

    @cached_property
    def metric(self) -> Metric:
        keys, train = self.task.declared, self.task.sources("train")[0]
        reference = keys.metric or self.format.default_metric(self.read(train))
        metric = metric_for(
            reference, self.task.file.parent, symmetric=keys.symmetric, match=keys.match, average=keys.average
        )
        # Lazily, since the metric looks at the gold only if the task file gives it a reason to.
        gold = (d for split in SPLITS for source in self.task.sources(split) for d in self.read(source))
        metric.refuse_misfit([own.subtasks for own in self.task.scenarios if not own.metric], gold)
        if not keys.metric and not metric.on_concepts and any(d.concept_relations for d in self.read(train)):
            log.warning(
                '%s: its relations between concepts are not scored. For those, write metric = "concepts".',
                train,
            )
        return metric

    def metric_of(self, scenario: Scenario) -> Metric:
        """The task's, unless the scenario names its own. The task file's `symmetric` and the like skip that."""
        if not scenario.metric:
            return self.metric
        if scenario.metric not in self._metrics:
            self._metrics[scenario.metric] = metric_for(scenario.metric, self.task.file.parent)
        self._metrics[scenario.metric].refuse_misfit([scenario.subtasks], ())
        return self._metrics[scenario.metric]

    def read(self, source: Source) -> list[Document]:
        return self._reading(source).documents

    def _reading(self, source: Source) -> Reading:
        if source not in self.readings:
            if self.task.download_to and not is_fetched(self.task, source):
                fetch_corpus(self.task)
            format = (
                self.format if source == self.task.sources("train")[0] else self.following_train(self.format)
            )
            self.readings[source] = read_source(self.task, source, format, with_tokens=self.with_tokens)
        return self.readings[source]

    @property
    def is_folded(self) -> bool:
        """Whether dev is cut from the training files."""
        return not self.task.sources("dev")

    @cached_property
    def pool(self) -> list[Document]:
        """The training files' documents, in id order."""
        documents = filter(self.metric.is_scored, self.read(self.task.sources("train")[0]))
        return sorted(documents, key=lambda document: natural_order(document.id))

    def fold(self, fold: Fold) -> list[Document]:
        return self.pool[fold[0] :: fold[1]]

    def folds_of(self, split: str) -> list[Fold]:
        """The folds that make up a split; none if it has files of its own."""
        if cross_validation := re.fullmatch(r"cv([0-9]+)", split):
            count = int(cross_validation[1])
            if not 2 <= count <= len(self.pool):
                raise InputError(f"--folds {count} will not do. Give a number from 2 to {len(self.pool)}.")
            return [(k, count) for k in range(count)]
        if split == "holdout" or (split == "dev" and self.is_folded):
            if len(self.pool) < 2:
                raise InputError(
                    f"{self.task.name} has too few documents to split. Add some, or name dev files."
                )
            return [(k, FOLDS) for k in ([0] if split == "dev" else range(1, min(FOLDS, len(self.pool))))]
        if split not in ("train", "dev", "test"):
            raise InputError(unknown("split", split, ("train", "dev", "holdout", "test")))
        if not self.task.sources(split):
            awaited = self.task.awaited.get(split)
            remedy = f"Save its gold as {awaited.gold}, or use" if awaited else "Use"
            raise InputError(f"{self.task.name} has no {split} split. {remedy} --split holdout.")
        return []

    def scenarios(self, split: str) -> list[Scenario]:
        if not self.folds_of(split) and split != "train":
            return [scenario for scenario in self.task.scenarios if split in scenario.sources]
        # On the training files, a transfer scenario would only repeat the main one.
        distinct = {(s.subtasks, s.given, s.metric): s for s in reversed(self.task.scenarios)}
        return [scenario for scenario in self.task.scenarios if scenario in distinct.values()]

    def documents(self, split: str, scenario: Scenario) -> list[Document]:
        """All of a split, with whatever gold it has."""
        if folds := self.folds_of(split):
            return [d for i, d in enumerate(self.pool) if (i % folds[0][1], folds[0][1]) in folds]
        if split not in scenario.sources:
            raise InputError(f"scenario {scenario.number} of {self.task.name} has no {split} split.")
        return self.read(scenario.sources[split])

    def to_predict(self, documents: list[Document]) -> list[Document]:
        """The scored ones. Of a blind file, any may be."""
        return list(filter(self.metric.is_scored, documents)) or documents

    def has_gold(self, split: str) -> bool:
        return any(self.has_gold_for(split, scenario) for scenario in self.scenarios(split))

    def has_gold_for(self, split: str, scenario: Scenario) -> bool:
        """The entities that a scenario supplies are part of its input."""
        annotated = filter(self.metric.has_gold, self.documents(split, scenario))
        return any(not scenario.given or d.relations or d.concept_relations for d in annotated)

    def no_gold(self, split: str) -> str:
        sources = self.task.sources(split)
        place = f" To score it, save the gold as {sources[0].gold}." if sources and sources[0].gold else ""
        return f"The {split} split of {self.task.name} has no gold for its metric, {self.metric.name}.{place}"
