"""What participants get, and when: the phases, and the documents that give no test gold away."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

from harness.tasks.copies import copies_among
from harness.tasks.corpus import Corpus
from harness.tasks.task import Scenario, Source
from scorer import Document, InputError
from scorer.problems import some

log = logging.getLogger("relboard")


@dataclass(frozen=True)
class Phase:
    name: str
    split: str
    scored: Sequence[Scenario]
    released: Sequence[Scenario]
    """The scenarios whose test input the participants have by then."""


class Plan:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus, task = corpus, corpus.task
        self._tested = [scenario for scenario in task.scenarios if "test" in scenario.sources]
        if not self._tested and not task.awaited:
            raise InputError(f"{task.name} has no test split to host. Name one with 'test' in a task file.")
        if not self._tested:
            raise InputError(
                f"{task.name} has no test gold. Save it as {next(iter(task.awaited.values())).gold}."
            )
        self.with_dev = [own for own in task.scenarios if corpus.is_folded or "dev" in own.sources]
        for split, scenarios in (("test", self._tested), ("dev", self.with_dev)):
            if not all(corpus.has_gold_for(split, scenario) for scenario in scenarios):
                raise InputError(corpus.no_gold(split))
        self._dev: dict[Source | None, list[Document]] = {}

    @cached_property
    def phases(self) -> list[Phase]:
        """A scenario whose supplied entities would answer another one waits for a phase of its own."""
        asked = self._scored([scenario for scenario in self._tested if not scenario.given])
        waiting = [own for own in self._tested if own.given and any(copies_among(self._scored([own]), asked))]
        first = [scenario for scenario in self._tested if scenario not in waiting]
        phases = [Phase("Development", "dev", self.with_dev, first), Phase("Test", "test", first, first)]
        if waiting:
            phases.append(Phase("Test with given entities", "test", waiting, self._tested))
        return phases

    @cached_property
    def train(self) -> list[Document]:
        corpus = self.corpus
        dev = corpus.documents("dev", self.with_dev[0]) if corpus.is_folded else []
        taken = {document.id for document in dev}
        return self._without_test("training", [d for d in corpus.pool if d.id not in taken])

    @cached_property
    def silver(self) -> list[Document]:
        sources = self.corpus.task.sources("silver")
        return self._without_test("silver", self.corpus.read(sources[0])) if sources else []

    def gold(self, split: str, scenario: Scenario) -> list[Document]:
        if split == "test":
            return self.corpus.documents(split, scenario)
        source = scenario.sources.get(split)
        if source not in self._dev:
            self._dev[source] = self._without_test(split, self.corpus.documents(split, scenario))
        return self._dev[source]

    def public(self, split: str, scenario: Scenario) -> list[Document]:
        """All of the test input, since it may be a secret which documents are scored."""
        gold = self.gold(split, scenario)
        return [document.without_gold(scenario.given) for document in gold] if split == "test" else gold

    def _scored(self, scenarios: Sequence[Scenario]) -> list[Document]:
        sources = dict.fromkeys(scenario.sources["test"] for scenario in scenarios)
        return [d for source in sources for d in self.corpus.to_predict(self.corpus.read(source))]

    def _without_test(self, kind: str, documents: list[Document]) -> list[Document]:
        """Even of a training set that is to stay whole."""
        is_copy = copies_among(documents, self._scored(self._tested))
        if all(is_copy):
            raise InputError(f"every {kind} document copies a test document. Check {self.corpus.task.file}.")
        if copies := [document.id for document in compress(documents, is_copy)]:
            log.warning(
                "Left out %d %s documents as copies of test ones: %s.", len(copies), kind, some(copies)
            )
        return [document for document, leaks in zip(documents, is_copy, strict=True) if not leaks]
