"""Scores prediction files."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from harness.failures import Failure
from harness.reports.report import Report
from harness.store.records import Record
from harness.submissions.scoring import scored_files
from harness.tasks.corpus import Corpus
from scorer import InputError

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
    """Scores anyone's predictions, as the organisers did.

    Args:
        task: A task's name or file.
        predictions: A file, a run folder, a zip, or a folder of teams' zips or folders. One team that
            cannot be read joins the report's `failures`.
        split: What they answer. By default, it is told from their documents.
        scenario: Only this scenario.
        gold: Score against this file in place of the task's gold.
        record: Keep the result in `leaderboards/`.
        name: The name of its row, which replaces a recorded file of that name.
        errors: Add scores by label, and errors by kind.
        intervals: Add intervals and paired tests.

    Example:
        >>> score("testlink-es", "run1.txt", split="dev").results[0]["f1"]
    """
    if not isinstance(predictions, str | PathLike):
        raise InputError(
            "`score` reads one file, folder or zip. Write the predictions there, and give its path."
        )
    if record and gold:
        raise InputError(
            "a score on other gold cannot join the leaderboard. Drop --gold, or make it a task of your own."
        )
    corpus = Corpus(task, with_tokens=False)
    failures: list[Failure] = []
    scored = scored_files(corpus, Path(predictions), split, scenario, failures, gold=gold, thorough=record)
    if name and len(scored) == 1:
        scored = [replace(scored[0], name=name, source=None)]
    elif name:
        if len({run.name.rpartition("/")[0] for run in scored}) > 1:
            raise InputError(
                f"{predictions} holds several teams, and --name names one. Drop it, or score one team."
            )
        scored = [replace(run, name=f"{name}/{run.name.rpartition('/')[2]}", source=None) for run in scored]
    if record and scored:
        _keep(corpus, scored, are_whole=scenario is None)
    report = Report.of(scored, failures, statistics=intervals)
    if errors:
        from harness.reports.analysis import Analysis, breakdown

        for table in report.tables:
            for row in table.rows:
                analysis = Analysis.of(corpus, *row.runs[0])
                report.extras += breakdown(f"{table.title} · {row.name}", [analysis], _EXAMPLES)
    return report


def _keep(corpus: Corpus, scored: Sequence[Record], are_whole: bool) -> None:
    from harness.reports import leaderboards
    from harness.store import shelf

    shelf.refuse_namesake(corpus.task)
    leaderboards.keep(scored, are_whole=are_whole)
