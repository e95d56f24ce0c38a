"""Predictions that were made elsewhere, standing in a system's place."""

import logging
from collections.abc import Sequence
from pathlib import Path

from harness.runs.answers import checked_answers
from harness.submissions.base import Submission
from harness.submissions.finding import layout_of, parts_in_any_format
from harness.tasks.corpus import Corpus
from harness.tasks.task import Scenario
from scorer import Document, InputError

log = logging.getLogger("relboard")


def answers_in(
    path: Path, corpus: Corpus, split: str, scenario: Scenario, inputs: Sequence[Document]
) -> list[Document]:
    """One for each input. As in `score`, a document that the file lacks has no annotations."""
    parts = parts_in_any_format(layout_of(corpus), Submission.at(corpus, path), split)
    parts = [part for part in parts if part.scenario in (None, scenario)]
    if len(parts) != 1:
        of_scenario = f" of scenario {scenario.number}" if scenario.number else ""
        raise InputError(f"{path} holds {len(parts)} runs{of_scenario}. Name a file or folder with one.")
    reading = parts[0].format(corpus).read(parts[0].files, corpus.documents(split, scenario))
    found = reading.usable()
    for problem in reading.problems[:2]:
        log.warning("Warning: %s", problem)
    if {document.id for document in found}.isdisjoint(document.id for document in inputs):
        raise InputError(f"{path} answers no document of the {split} split. Check --split.")
    return checked_answers([*inputs, *found], inputs)
