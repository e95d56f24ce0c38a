"""Scores prediction files: anyone's, as their author meant them."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from harness.failures import Failure
from harness.store.records import Record, Result
from harness.submissions.base import Submission
from harness.submissions.finding import (
    answering,
    identify,
    layout_of,
    layout_problems,
    parts_in_any_format,
    served,
)
from harness.submissions.labels import note_miswritten_labels
from harness.tasks.corpus import Corpus
from scorer import Document, InputError
from scorer.formats import catalogue
from scorer.problems import Handling, Official, Problem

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
    layout, submission = layout_of(corpus), Submission.at(corpus, path)
    parts = parts_in_any_format(layout, submission, split)
    _tell([problem for problem in layout_problems(layout, submission, parts) if problem.is_fault])
    if scenario is not None and not submission.is_lone_file:
        parts = answering(layout, corpus, parts, scenario)
        if not parts:
            raise InputError(f"{path}: there is no folder for scenario {scenario}.")
    own_gold = _read_gold(corpus, Path(gold)) if gold else None

    runs: dict[tuple[str, str], list[Result]] = {}
    sources: dict[str, str] = {}
    excerpts = 0
    for part in parts:
        if own_gold is None:
            found_split, answered = identify(corpus, part, split, scenario)
            documents = corpus.documents(found_split, answered)
            if not any(map(corpus.metric.has_gold, documents)):
                raise InputError(f"{corpus.no_gold(found_split)} Or give --gold FILE.")
        else:
            answered = (
                corpus.task.scenario(scenario)
                if scenario is not None
                else part.scenario or corpus.task.scenarios[0]
            )
            found_split, documents = split or "custom", own_gold
        try:
            reading = part.format(corpus).read(part.files, documents, quick=not thorough)
            predicted = reading.usable()
        except InputError as error:
            if len({part.run for part in parts}) == 1:
                raise
            failures.append(Failure(part.run, str(error), is_bad_input=True))
            continue
        note_miswritten_labels(corpus, documents, predicted, reading.log(part.run))
        _tell(reading.problems)
        excerpts += reading.is_excerpt
        results = [
            Result.of(corpus.metric_of(own), own, documents, predicted, problems=reading.problems)
            for own in (served(layout, corpus, answered, predicted) if scenario is None else [answered])
        ]
        runs.setdefault((found_split, part.run), []).extend(results)
        sources.setdefault(part.run, Path(os.path.relpath(layout.origin(submission, part))).as_posix())
        if any(result.total.get(result.metric.unofficial or "") for result in results):
            log.warning(
                "%s: the official scorer ignores its links in documents with no gold relation.", part.run
            )
    if excerpts:
        log.info("In large files only the scored sentences were checked. `validate` checks every line.")
    return [
        Record.of(
            corpus, found_split, run, sorted(results, key=lambda r: r.scenario or 0), source=sources[run]
        )
        for (found_split, run), results in runs.items()
    ]


def _read_gold(corpus: Corpus, path: Path) -> list[Document]:
    files = catalogue.files_at(path)
    format = corpus.format_of(files)
    reading = format.read(files)
    documents = reading.usable()
    if format.is_folder and not any(name.suffix.lower() in format.suffixes for name in files):
        wanted = format.written_suffix
        raise InputError(
            f"{path}: this gold holds no annotations. It needs its texts and {wanted} files side by side."
        )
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
