"""Leaderboards of the recorded runs, and their pages in `leaderboards/`."""

import logging
from collections.abc import Sequence

from harness.places import leaderboards_folder, runs_folder
from harness.reports.disclosure import Disclosure
from harness.reports.report import Report
from harness.reports.sheet import markdown, markdown_text
from harness.reports.summary import headline_tables, summary_sheets
from harness.store import history, shelf
from harness.store.records import Record
from harness.store.writing import Writer
from harness.tasks.task import builtin_names, find_task
from scorer import InputError
from scorer.files import zip_around

log = logging.getLogger("relboard")
_OVERVIEW_HEAD = "Rendered from the records in this folder. Do not edit."
_NOT_FOR_GIT = "# These records give away much of the test gold. Delete this file to commit them.\n*\n"


def keep(new: Sequence[Record], outdated: Sequence[Record] = (), *, are_whole: bool = True) -> None:
    """Saves records, drops those that they stand in for under another name, and renders the pages again."""
    from filelock import FileLock

    for problem in (problem for record in new for result in record.results for problem in result.problems):
        if problem.is_fault:
            raise InputError(
                f"not recorded, because the official scorer would not give these figures. {problem} "
                "Record the copy that `validate --fix` writes."
            )
    with FileLock(runs_folder() / "leaderboards.lock"):  # or a page could miss a record saved meanwhile
        for record in new:
            _keep_hidden_gold_out_of_git(record)
        shelf.save(new, are_whole)
        for path in {record.path for record in outdated} - {record.path for record in new}:
            path.unlink(missing_ok=True)
        for task in dict.fromkeys(record.task for record in new):
            Writer().text(leaderboards_folder() / f"{task}.md", page_of(task))
        _renew_overview()


def _keep_hidden_gold_out_of_git(record: Record) -> None:
    """Only a new folder is marked, so that the user's choice stands afterwards."""
    folder = record.path.parent
    if folder.exists() or not Disclosure().hides_gold(record):
        return
    sources = find_task(record.task_file or record.task).sources("test")
    gold = [path for source in sources for path in ([source.gold] if source.gold else source.documents)]
    if not all(history.would_commit((zip_around(path) or path).resolve()) for path in gold):
        Writer().text(folder / ".gitignore", _NOT_FOR_GIT)
        log.warning(
            "Git will ignore %s, because those records give away test gold that is not in the repository. "
            "To commit them, delete the .gitignore there.",
            folder,
        )


def _renew_overview() -> None:
    """A README.md that someone wrote there stays."""
    path = leaderboards_folder() / "README.md"
    if not path.exists() or _OVERVIEW_HEAD.encode() in path.read_bytes():
        try:
            Writer().text(path, overview())
        except InputError as error:  # another task's damaged record must not stop this one's runs
            log.warning("%s is not renewed. %s", path, error)


def overview() -> str:
    records = shelf.load_for_tables()
    tables = headline_tables(Report.of(records, statistics=False, published=()).tables)
    for table in tables:
        table.add_statistics()
    links = ", ".join(
        f"[{markdown_text(task)}]({task}.md)" for task in dict.fromkeys(r.task for r in records)
    )
    return f"# Leaderboards\n\n{_OVERVIEW_HEAD} Each task has a page: {links}.\n\n{markdown(summary_sheets(tables))}"


def page_of(task: str) -> str:
    head = [task, "Rendered from the records in the folder of this name. Do not edit."]
    if task in builtin_names():
        builtin = find_task(task)
        head = [builtin.title, head[1], f"Data: {builtin.credit}"]
    report = Report.of(shelf.load_for_tables(task), published=[task])
    return "# " + "\n\n".join(map(markdown_text, head)) + "\n\n" + report.render("md")
