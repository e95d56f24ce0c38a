"""A task's documents, split by split."""

import logging
import re
from collections import Counter
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from harness.tasks.fetch import fetch_corpus, is_fetched
from harness.tasks.task import SPLITS, Scenario, Source, Task, find_task
from scorer import Document, InputError
from scorer.files import File, natural_order, open_tree
from scorer.formats import catalogue, tokens
from scorer.metrics import Metric, metric_for
from scorer.problems import Handling, Reading, Unusable, some, unknown

log = logging.getLogger("relboard")
FOLDS = 4
_DEFAULT_METRICS = {"pubtator": "testlink", "xmi": "testlink", "brat-sentences": "ehealthkd"}

Fold = tuple[int, int]
"""Fold k of K."""


class Corpus:
    """Reads each of a task's files once, when it is first needed."""

    def __init__(self, task: Task | str | Path, *, with_tokens: bool = True) -> None:
        self.task = task if isinstance(task, Task) else find_task(task)
        self.with_tokens = with_tokens
        self.readings: dict[Source, Reading] = {}

    @cached_property
    def format(self) -> catalogue.Format:
        if self.task.declared.format:
            return catalogue.FORMATS[self.task.declared.format]
        path = self.task.sources("train")[0].documents[0]
        if (found := catalogue.detect(catalogue.files_at(path))).name == "text":
            raise InputError(
                f"{path}: found no PubTator, brat or XMI annotations. Check 'train' in {self.task.file}."
            )
        return found

    @property
    def output_format(self) -> catalogue.Format:
        format = self.format if self.format.write else catalogue.FORMATS["pubtator"]
        is_testlink = format.name == "pubtator" and self.metric.name == "testlink"
        return catalogue.LINKS_ONLY if is_testlink else format

    @cached_property
    def metric(self) -> Metric:
        """It is held against the gold only where the task file sets `symmetric`, as that takes reading."""
        sources = (source for split in SPLITS for source in self.task.sources(split))
        gold = (document for source in sources for document in self.read(source))
        self._declared_metric.refuse_misfit([scenario.subtasks for scenario in self.task.scenarios], gold)
        return self._declared_metric

    @cached_property
    def _declared_metric(self) -> Metric:
        keys = self.task.declared
        reference = keys.metric or _DEFAULT_METRICS.get(self.format.name, "strict")
        return metric_for(
            reference, self.task.file.parent, symmetric=keys.symmetric, match=keys.match, average=keys.average
        )

    def read(self, source: Source) -> list[Document]:
        if source not in self.readings:
            self.readings[source] = self._read(source)
        return self.readings[source].documents

    def _read(self, source: Source) -> Reading:
        if self.task.download_to and not is_fetched(self.task, source):
            fetch_corpus(self.task)
        reading = catalogue.read(source.documents[0], self.format.name)
        if source.gold and source.gold.exists():
            gold = catalogue.read(source.gold, self.format.name, expected=reading.usable())
            if faults := [p for p in gold.problems if p.is_fault and p.handling is Handling.NOTED]:
                raise InputError(str(faults[0]))
            # Gold may leave out the documents that have no annotation; the input has them all.
            annotated = {document.id: document for document in gold.usable()}
            reading = replace(gold, documents=[annotated.get(d.id, d) for d in reading.documents])
        documents = [d.in_language(self.task.language) for d in reading.with_texts(source)]
        if not documents:
            raise InputError(f"{source}: found no {self.format.name} documents. Check {self.task.file}.")
        if repeated := [id for id, count in Counter(d.id for d in documents).items() if count > 1]:
            raise InputError(f"{source}: the ids {some(repeated)} occur twice. Give each document its own.")
        tokenised = Reading()
        if source.tokens and self.with_tokens:
            tokenised = tokens.read(open_tree(source.tokens), documents)
            documents = tokenised.usable()
        if source.agreement:
            documents = _with_agreement(documents, source.agreement)
        at_odds = [p for p in reading.problems if p.handling is Handling.NOTED and p.line]
        if len(at_odds) > max(sum(len(document.entities) for document in documents) / 4, 2):
            cause = "So many spans are off that the text must have been changed, or mixes encodings."
            raise Unusable(f"{at_odds[0]} {cause}", at_odds)
        reading.problems += tokenised.problems
        reading.passed_over += tokenised.passed_over
        unscored = sum(len(document.concept_relations) for document in documents)
        if unscored and self._declared_metric.on_concepts is False:
            log.warning(
                '%s: its %d relations between concepts are not scored. For those, write metric = "concepts".',
                source,
                unscored,
            )
        if problems := reading.problems:
            log.warning("%s (1 of %d problems, which `data inspect` lists)", problems[0], len(problems))
        return replace(reading, documents=documents)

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
            raise InputError(f"{self.task.name} has no {split} split. Use --split holdout.")
        return []

    def scenarios(self, split: str) -> list[Scenario]:
        if not self.folds_of(split) and split != "train":
            return [scenario for scenario in self.task.scenarios if split in scenario.sources]
        # On the training files, a transfer scenario would only repeat the main one.
        distinct = {(s.subtasks, s.given): s for s in reversed(self.task.scenarios)}
        return [scenario for scenario in self.task.scenarios if scenario in distinct.values()]

    def documents(self, split: str, scenario: Scenario) -> list[Document]:
        """All of a split, with whatever gold it has."""
        if folds := self.folds_of(split):
            return [d for i, d in enumerate(self.pool) if (i % folds[0][1], folds[0][1]) in folds]
        if split not in scenario.sources:
            raise InputError(f"scenario {scenario.number} of {self.task.name} has no {split} split.")
        return self.read(scenario.sources[split])

    def has_gold(self, split: str) -> bool:
        documents = (d for scenario in self.scenarios(split) for d in self.documents(split, scenario))
        return any(map(self.metric.has_gold, documents))

    def no_gold(self, split: str) -> str:
        sources = self.task.sources(split)
        place = f" To score it, save the gold as {sources[0].gold}." if sources and sources[0].gold else ""
        return f"The {split} split of {self.task.name} has no gold.{place}"


def _with_agreement(documents: list[Document], path: Path) -> list[Document]:
    try:
        numbers = map(float, File.at(path).decode().text.split())
        return [replace(document, silver=number) for document, number in zip(documents, numbers, strict=True)]
    except ValueError:
        raise InputError(f"{path}: expected one number for each of the {len(documents)} documents.") from None
