"""Predictions that were made elsewhere, standing in a system's place."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.runs.answers import checked_answers
from harness.submissions.base import Part, Submission
from harness.submissions.finding import answering, identify, layout_of, parts_in_any_format
from harness.tasks.corpus import Corpus
from harness.tasks.task import Scenario
from scorer import Document, InputError

log = logging.getLogger("relboard")


@dataclass(frozen=True)
class AnswerFile:
    path: Path
    corpus: Corpus
    split: str

    @cached_property
    def _parts(self) -> list[Part]:
        submission = Submission.at(self.corpus, self.path)
        parts = parts_in_any_format(layout_of(self.corpus), submission, self.split)
        if len({part.run for part in parts}) > 1:
            raise InputError(f"{self.path} holds several runs. Name the file or folder of one.")
        return parts

    def part_for(self, scenario: Scenario) -> Part | None:
        """That in the scenario's folder. A lone answer serves every scenario that has the same documents."""
        parts = answering(layout_of(self.corpus), self.corpus, self._parts, scenario.number)
        if not parts or (first := parts[0]).scenario:
            return next(iter(parts), None)
        _, answered = identify(self.corpus, first, self.split, None)
        return first if answered.sources.get(self.split) == scenario.sources.get(self.split) else None

    def answers(self, scenario: Scenario, inputs: Sequence[Document]) -> list[Document]:
        """One for each input. As in `score`, a document that the file lacks has no annotations."""
        part = self.part_for(scenario)
        assert part
        reading = part.format(self.corpus).read(part.files, self.corpus.documents(self.split, scenario))
        found = reading.usable()
        if {document.id for document in found}.isdisjoint(document.id for document in inputs):
            raise InputError(f"{self.path} answers no document of the {self.split} split. Check --split.")
        for problem in reading.problems[:2]:
            log.warning("Warning: %s", problem)
        return checked_answers([*inputs, *found], inputs)
