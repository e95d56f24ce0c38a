"""Scores prediction files: anyone's, as their author meant them."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness.failures import Failure
from harness.store.records import Record, Result
from harness.submissions.base import Layout, Part, Submission
from harness.submissions.finding import (
    answering,
    identify,
    layout_of,
    layout_problems,
    parts_in_any_format,
    served,
)
from harness.submissions.labels import note_miswritten_labels
from harness.submissions.reading import read_part
from harness.submissions.uploads import Upload, uploads_in
from harness.tasks.corpus import Corpus
from harness.tasks.task import Scenario
from scorer import Document, InputError
from scorer.formats import catalogue
from scorer.problems import Handling, Official, Problem, Reading

log = logging.getLogger("relboard")
_LISTED = 10


def scored_files(
    corpus: Corpus,
    path: Path,
    split: str | None,
    scenario: int | None,
    failures: list[Failure],
    *,
    gold: str | Path | None = None,
    thorough: bool = False,
) -> list[Record]:
    """A record for each run under a path. Among several, one that cannot be read joins `failures`."""
    submission = Submission.at(corpus, path)
    scoring = Scoring(split, scenario, _read_gold(corpus, Path(gold)) if gold else None, thorough)
    uploads = uploads_in(submission, failures, [Path(gold)] if gold else [])
    if uploads is None:
        return scoring.records(Upload("", submission), failures)
    records = []
    for upload in uploads:
        try:
            records += scoring.records(upload, failures)
        except InputError as error:
            failures.append(Failure.of(upload.name or path.name, error))
    return records


@dataclass(frozen=True)
class Scoring:
    """How to score. What is None is told from the submission, or taken from the task."""

    split: str | None = None
    scenario: int | None = None
    gold: list[Document] | None = None
    thorough: bool = False
    """Check every line, and refuse a run that the official scorer would misread, as a record demands."""

    def records(self, upload: Upload, failures: list[Failure]) -> list[Record]:
        """One for each of the upload's runs."""
        submission, corpus = replace(upload.submission, inputs=self.gold), upload.submission.corpus
        layout = layout_of(corpus)
        parts = self._parts(layout, submission)
        is_alone = not upload.name and len({part.run for part in parts}) == 1
        runs: dict[tuple[str, str], list[Result]] = {}
        sources: dict[str, str] = {}
        excerpts = 0
        for part in parts:
            run = upload.name_of(part)
            try:
                split, results, reading = self._scored(layout, corpus, part, run, is_alone)
            except InputError as error:
                if is_alone:
                    raise
                failures.append(Failure.of(run, error))
                continue
            excerpts += reading.is_excerpt
            runs.setdefault((split, run), []).extend(results)
            sources.setdefault(run, Path(os.path.relpath(layout.origin(submission, part))).as_posix())
        if excerpts:
            log.info("In large files only the scored sentences were checked. `validate` checks every line.")
        return [
            Record.of(corpus, split, run, sorted(results, key=lambda r: r.scenario or 0), source=sources[run])
            for (split, run), results in runs.items()
        ]

    def _parts(self, layout: Layout, submission: Submission) -> list[Part]:
        parts = parts_in_any_format(layout, submission, self.split)
        _tell([problem for problem in layout_problems(layout, submission, parts) if problem.is_fault])
        if self.scenario is not None and not submission.is_lone_file:
            parts = answering(layout, submission.corpus, parts, self.scenario)
            if not parts:
                raise InputError(f"{submission.path}: there is no folder for scenario {self.scenario}.")
        return parts

    def _gold_for(self, corpus: Corpus, part: Part) -> tuple[str, Scenario, list[Document]]:
        if self.gold is not None:
            chosen = part.scenario if self.scenario is None else corpus.task.scenario(self.scenario)
            return self.split or "custom", chosen or corpus.task.scenarios[0], self.gold
        split, answered = identify(corpus, part, self.split, self.scenario)
        if not corpus.has_gold_for(split, answered):
            raise InputError(f"{corpus.no_gold(split)} Or give --gold FILE.")
        return split, answered, corpus.documents(split, answered)

    def _scored(
        self, layout: Layout, corpus: Corpus, part: Part, run: str, is_alone: bool
    ) -> tuple[str, list[Result], Reading]:
        split, answered, documents = self._gold_for(corpus, part)
        reading = read_part(corpus, part, documents, quick=not self.thorough)
        predicted = reading.usable()
        if faults := [problem for problem in reading.problems if problem.is_fault]:
            # An answer to other documents would pass for a score of 0.
            if (predicted or not is_alone) and {d.id for d in predicted}.isdisjoint(d.id for d in documents):
                raise InputError(str(min(faults, key=lambda fault: fault.handling is Handling.REPAIRED)))
            if self.thorough and not is_alone:  # it would keep the other teams from being recorded
                raise InputError(f"{faults[0]} Record the copy that `validate --fix` writes.")
        note_miswritten_labels(corpus, documents, predicted, reading.log(run))
        _tell(reading.problems)
        results = [
            Result.of(corpus.metric_of(own), own, documents, predicted, problems=reading.problems)
            for own in (served(layout, corpus, answered, predicted) if self.scenario is None else [answered])
        ]
        if any(result.total.get(result.metric.unofficial or "") for result in results):
            log.warning("%s: the official scorer ignores its links in documents with no gold relation.", run)
        return split, results, reading


def _read_gold(corpus: Corpus, path: Path) -> list[Document]:
    files = catalogue.files_at(path)
    format = corpus.format_of(files)
    # `format_of` passes over zips, which among answers may be teams. In gold they are an export's documents.
    if not format.own_files(files) and corpus.format.own_files(files):
        format = corpus.format
    reading = corpus.following_train(format).read(files)
    documents = reading.usable()
    if format.is_folder and not any(name.suffix.lower() in format.suffixes for name in files):
        wanted = format.written_suffix
        raise InputError(
            f"{path}: this gold holds no annotations. It needs its texts and {wanted} files side by side."
        )
    if not documents:
        raise InputError(f"{path}: found no {format.name} documents. `convert` the gold to that format.")
    _tell([problem for problem in reading.problems if problem.is_fault])
    return documents


def _tell(problems: Sequence[Problem]) -> None:
    faults = [problem for problem in problems if problem.is_fault]
    for problem in faults[:_LISTED]:
        log.warning(
            "%s %s", "Repaired" if problem.handling is Handling.REPAIRED else "Left as it is:", problem
        )
    if faults:
        fate = "stopped at" if any(problem.official is Official.STOPS for problem in faults) else "misread"
        log.warning(
            "The official scorer would have %s this (%d faults). See `validate --fix`.", fate, len(faults)
        )
    if oddities := [problem for problem in problems if not problem.is_fault]:
        for problem in oddities[:2]:
            log.warning("Warning: %s", problem)
        if oddities[2:]:
            log.warning("`validate` lists %d more warnings.", len(oddities) - 2)
