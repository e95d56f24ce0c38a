"""Predictions that were made elsewhere, standing in a system's place."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from harness.runs.answers import checked_answers
from harness.submissions.base import Layout, Part, Submission, sharing
from harness.submissions.finding import answering, identify, layout_of, parts_in_any_format, served
from harness.submissions.reading import read_part
from harness.tasks.corpus import Corpus
from harness.tasks.task import Scenario
from scorer import Document, InputError
from scorer.problems import Problem, Reading

log = logging.getLogger("relboard")


@dataclass(frozen=True)
class AnswerFile:
    path: Path
    corpus: Corpus
    split: str
    _readings: dict[object, Reading] = field(default_factory=dict, compare=False)

    @cached_property
    def _layout(self) -> Layout:
        return layout_of(self.corpus)

    @cached_property
    def _parts(self) -> list[Part]:
        submission = Submission.at(self.corpus, self.path)
        parts = parts_in_any_format(self._layout, submission, self.split)
        if len({part.run for part in parts}) > 1:
            raise InputError(f"{self.path} holds several runs. Name the file or folder of one.")
        return parts

    def part_for(self, scenario: Scenario) -> Part | None:
        """That in the scenario's place. A lone answer serves every scenario that has the same documents."""
        corpus, layout = self.corpus, self._layout
        parts = answering(layout, corpus, self._parts, scenario.number)
        if not parts or (first := parts[0]).scenario:
            return next(iter(parts), None)
        _, answered = identify(corpus, first, self.split, None)
        if sharing(layout, corpus.task.scenarios, answered)[1:]:  # the layout says what one file answers
            return (
                first
                if scenario in served(layout, corpus, answered, self._read(first, answered).usable())
                else None
            )
        return first if answered.sources.get(self.split) == scenario.sources.get(self.split) else None

    def _read(self, part: Part, scenario: Scenario) -> Reading:
        key = part.place, scenario.sources.get(self.split)
        if key not in self._readings:
            self._readings[key] = read_part(self.corpus, part, self.corpus.documents(self.split, scenario))
            for problem in self._readings[key].problems[:2]:
                log.warning("Warning: %s", problem)
        return self._readings[key]

    def _reading_for(self, scenario: Scenario) -> Reading:
        part = self.part_for(scenario)
        assert part
        return self._read(part, scenario)

    def problems(self, scenario: Scenario) -> list[Problem]:
        return self._reading_for(scenario).problems

    def answers(self, scenario: Scenario, inputs: Sequence[Document]) -> list[Document]:
        """One for each input. As in `score`, a document that the file lacks has no annotations."""
        found = self._reading_for(scenario).usable()
        if {document.id for document in found}.isdisjoint(document.id for document in inputs):
            raise InputError(f"{self.path} answers no document of the {self.split} split. Check --split.")
        return checked_answers(list({own.id: own for own in (*inputs, *found)}.values()), inputs)
