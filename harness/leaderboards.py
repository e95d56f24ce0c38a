"""The `leaderboards/` folder: keeping records in it, and rendering them."""

from collections.abc import Sequence
from pathlib import Path

from harness import atomic, records
from harness.places import leaderboards_folder, runs_folder
from harness.records import Record
from harness.reports.report import Report
from harness.reports.sheet import markdown_text
from harness.tasks.task import builtin_names, find_task
from scorer import InputError
from scorer.problems import unknown


def recorded_name(task: str | Path) -> str:
    """A task's folder in `leaderboards/`. Once it has records, a user's task answers to its name too."""
    is_recorded = str(task) in (folder.name for folder in leaderboards_folder().glob("*/"))
    return str(task) if is_recorded else find_task(task).name


def leaderboard(task: str | Path | None = None, *, split: str | None = None, history: bool = False) -> Report:
    """The recorded runs of one task or of all, with the published results. `history` gives F1 by version."""
    name = recorded_name(task) if task else None
    found = records.load_all(name)
    splits = dict.fromkeys(["dev", "holdout", "test", *(record.split for record in found)])
    if split and split not in splits:
        raise InputError(unknown("split", split, splits))
    tasks = [name] if name else builtin_names()
    if history:
        from harness.history import history_sheets, revisions

        sheets = history_sheets([old for old in revisions(name) if split in (None, old.record.split)])
        if not sheets:
            raise InputError("no such record has been committed yet, so there is no history.")
        return Report([], extras=sheets)
    report = Report.of(
        [r for r in found if split in (None, r.split)], published=tasks if split in (None, "test") else ()
    )
    if not report.tables:
        raise InputError(
            f"{leaderboards_folder()} has no such records. Add some with `compare TASK --record`."
        )
    return report


def keep(new: Sequence[Record]) -> None:
    """Saves records, and renders their tasks' pages again."""
    from filelock import FileLock

    with FileLock(runs_folder() / "leaderboards.lock"):  # or a page could miss a record saved meanwhile
        for record in new:
            records.save(record)
        for task in dict.fromkeys(record.task for record in new):
            atomic.write_text(leaderboards_folder() / f"{task}.md", page_of(task))


def page_of(task: str) -> str:
    head = [task, "Rendered from the records in the folder of this name. Do not edit."]
    if task in builtin_names():
        head = [find_task(task).title, head[1], f"Data: {find_task(task).credit}"]
    return "# " + "\n\n".join(map(markdown_text, head)) + "\n\n" + leaderboard(task).render("md")
