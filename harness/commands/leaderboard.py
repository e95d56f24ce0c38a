"""Renders the recorded runs."""

from pathlib import Path

from harness.places import leaderboards_folder
from harness.reports.report import Report
from harness.reports.versions import history_sheets
from harness.store import shelf
from harness.store.history import revisions
from harness.store.protection import Protected
from harness.store.records import Record
from harness.store.writing import Writer
from harness.tasks.task import builtin_names
from scorer import InputError
from scorer.problems import unknown


def leaderboard(
    task: str | Path | None = None,
    *,
    split: str | None = None,
    history: bool = False,
    out: str | Path | None = None,
    format: str | None = None,
) -> Report:
    """The recorded runs, with the published results.

    Args:
        task: A task's name or file. By default, every task.
        split: Only this split.
        history: F1 by version, from git, in place of the tables.
        out: A file to write it to.
        format: That file's format: md, tex, csv, html or json. By default, its ending.

    Example:
        >>> leaderboard("testlink-es", split="holdout").render("tex")
    """
    name = shelf.recorded_name(task) if task else None
    found = shelf.load_all(name)
    splits = dict.fromkeys(["dev", "holdout", "test", *(record.split for record in found)])
    if split and split not in splits:
        raise InputError(unknown("split", split, splits))
    report = _history(name, split) if history else _standing(name, split, found)
    report.task_file = Path(task) if task and Path(task).is_file() else None
    if out:
        text = report.render(format or Path(out).suffix[1:].lower() or "md")
        named = Protected([Path(task)] if task else [])
        Writer(shelf.protection(found) | named).text(Path(out), text)
    return report


def _history(name: str | None, split: str | None) -> Report:
    sheets = history_sheets([old for old in revisions(name) if split in (None, old.record.split)])
    if not sheets:
        raise InputError("no such record has been committed yet, so there is no history.")
    return Report([], extras=sheets)


def _standing(name: str | None, split: str | None, found: list[Record]) -> Report:
    tasks = [name] if name else builtin_names()
    report = Report.of(
        [r for r in found if split in (None, r.split)], published=tasks if split in (None, "test") else ()
    )
    if not report.tables:
        raise InputError(
            f"{leaderboards_folder()} has no such records. Add some with `compare TASK --record`."
        )
    return report
