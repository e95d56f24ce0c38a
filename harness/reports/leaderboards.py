"""Leaderboards of the recorded runs, and their pages in `leaderboards/`."""

from collections.abc import Sequence

from harness.places import leaderboards_folder, runs_folder
from harness.reports.report import Report
from harness.reports.sheet import markdown_text
from harness.store import shelf
from harness.store.records import Record
from harness.store.writing import Writer
from harness.tasks.task import builtin_names, find_task
from scorer import InputError


def keep(new: Sequence[Record], outdated: Sequence[Record] = ()) -> None:
    """Saves records, drops those that they stand in for under another name, and renders the pages again."""
    from filelock import FileLock

    for problem in (problem for record in new for result in record.results for problem in result.problems):
        if problem.is_fault:
            raise InputError(
                f"not recorded, because the official scorer would not give these figures. {problem} "
                "Record the copy that `validate --fix` writes."
            )
    with FileLock(runs_folder() / "leaderboards.lock"):  # or a page could miss a record saved meanwhile
        shelf.save(new)
        for path in {record.path for record in outdated} - {record.path for record in new}:
            path.unlink(missing_ok=True)
        for task in dict.fromkeys(record.task for record in new):
            Writer().text(leaderboards_folder() / f"{task}.md", page_of(task))


def page_of(task: str) -> str:
    head = [task, "Rendered from the records in the folder of this name. Do not edit."]
    if task in builtin_names():
        builtin = find_task(task)
        head = [builtin.title, head[1], f"Data: {builtin.credit}"]
    report = Report.of(shelf.load_all(task), published=[task])
    return "# " + "\n\n".join(map(markdown_text, head)) + "\n\n" + report.render("md")
