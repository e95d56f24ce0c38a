"""Scores prediction files: anyone's, as their author meant them."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness.records import Record, Result
from harness.reports.report import Failure, Report
from harness.submissions.layout import identify, is_lone_file, parts_of
from harness.submissions.layout_rules import layout_problems
from harness.tasks.corpus import Corpus
from scorer import Document, InputError
from scorer.formats import catalogue
from scorer.problems import Handling, Official, Problem

log = logging.getLogger("relboard")
_LISTED = 10
_EXAMPLES = 5


def score(
    task: str | Path,
    predictions: str | Path,
    *,
    split: str | None = None,
    scenario: int | None = None,
    gold: str | Path | None = None,
    record: bool = False,
    name: str | None = None,
    errors: bool = False,
    intervals: bool = False,
) -> Report:
    """Scores a file, a run folder, a zip, or a folder of teams."""
    if record and gold:
        raise InputError(
            "a score on other gold cannot join the leaderboard. Drop --gold, or make it a task of your own."
        )
    corpus = Corpus(task, with_tokens=False)
    failures: list[Failure] = []
    scored = scored_files(corpus, Path(predictions), split, scenario, failures, gold=gold, thorough=record)
    if name and len(scored) == 1:
        scored = [replace(scored[0], name=name)]
    elif name:
        if len({run.name.rpartition("/")[0] for run in scored}) > 1:
            raise InputError(
                f"{predictions} holds several teams, and --name names one. Drop it, or score one team."
            )
        scored = [replace(run, name=f"{name}/{run.name.rpartition('/')[2]}") for run in scored]
    if record:
        _keep(scored)
    report = Report.of(scored, failures, statistics=intervals)
    if errors:
        from harness.reports.analysis import Analysis, breakdown, gold_of

        for table in report.tables:
            for row in table.rows:
                analysis = Analysis(row.name, row.runs[0][1], gold_of(corpus, *row.runs[0]))
                report.extras += breakdown(f"{table.title} · {row.name}", [analysis], _EXAMPLES)
    return report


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
    tree = catalogue.files_at(path, keep_clutter=True)
    parts = parts_of(corpus, path, tree, split)
    _tell([problem for problem in layout_problems(corpus, path, tree, parts) if problem.is_fault])
    if scenario is not None and not is_lone_file(path):
        parts = [part for part in parts if part.scenario in (None, corpus.task.scenario(scenario))]
        if not parts:
            raise InputError(f"{path}: there is no folder for scenario {scenario}.")
    own_gold = _read_gold(corpus, Path(gold)) if gold else None

    runs: dict[tuple[str, str], list[Result]] = {}
    excerpts = 0
    for part in parts:
        if own_gold is None:
            found_split, answered = identify(corpus, part, split, scenario)
            documents = corpus.documents(found_split, answered)
            if not any(document.entities for document in documents):
                raise InputError(f"{corpus.no_gold(found_split)} Or give --gold FILE.")
        else:
            answered = (
                corpus.task.scenario(scenario)
                if scenario is not None
                else part.scenario or corpus.task.scenarios[0]
            )
            found_split, documents = split or "custom", own_gold
        try:
            reading = part.read(corpus, documents, quick=not thorough)
            predicted = reading.usable()
        except InputError as error:
            if len({part.run for part in parts}) == 1:
                raise
            failures.append(Failure(part.run, str(error), is_bad_input=True))
            continue
        _tell(reading.problems)
        excerpts += reading.is_excerpt
        result = Result.of(corpus.metric, answered, documents, predicted, problems=reading.problems)
        runs.setdefault((found_split, part.run), []).append(result)
        if result.metric.unofficial and result.total[result.metric.unofficial]:
            log.warning(
                "%s: the official scorer ignores its links in documents with no gold relation.", part.run
            )
    if excerpts:
        log.info("In large files only the scored sentences were checked. `validate` checks every line.")
    return [Record.of(corpus, found_split, run, results) for (found_split, run), results in runs.items()]


def _read_gold(corpus: Corpus, path: Path) -> list[Document]:
    is_xmi = (
        catalogue.detect(catalogue.files_at(path)).name == "xmi" if corpus.format.name == "xmi" else False
    )
    reading = catalogue.read(path, "xmi" if is_xmi else corpus.output_format.name)
    if corpus.format.name == "brat-sentences" and path.is_file() and len(catalogue.files_at(path)) == 1:
        raise InputError(f"{path}: gold needs its .txt and its .ann side by side.")
    documents = reading.usable()
    if corpus.format.name == "brat" and not any(document.entities for document in documents):
        raise InputError(f"{path}: this gold holds no annotations. Give the folder with the .ann files.")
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


def _keep(scored: Sequence[Record]) -> None:
    from harness import leaderboards

    for problem in (problem for record in scored for result in record.results for problem in result.problems):
        if problem.is_fault:
            raise InputError(
                f"not recorded, because the official scorer would not give these figures. {problem} "
                "Record the copy that `validate --fix` writes."
            )
    leaderboards.keep(scored)
