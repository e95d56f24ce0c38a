"""Renders the recorded runs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness.places import leaderboards_folder
from harness.reports.disclosure import Disclosure
from harness.reports.presentation import Presentation
from harness.reports.report import Report
from harness.reports.versions import history_sheets
from harness.runs.comparison import Tasks, task_names
from harness.runs.references import records_named, system_names
from harness.store import shelf
from harness.store.history import revisions
from harness.store.protection import Protected
from harness.store.records import Record
from harness.store.writing import Writer
from harness.tasks.task import builtin_names
from scorer import InputError
from scorer.problems import unknown


def leaderboard(
    task: Tasks | None = None,
    systems: str | Sequence[str] = (),
    *,
    split: str | None = None,
    history: bool = False,
    summary: bool = False,
    out: str | Path | None = None,
    format: str | None = None,
    plot: str | Path | None = None,
    plot_kind: str | None = None,
    show_test: bool = False,
    no_text: bool = False,
    force: bool = False,
) -> Report:
    """The recorded runs, with the published results.

    Args:
        task: A task's name or file, or several. By default, every task, after a summary of them all.
        systems: Only these systems, or rows of these names.
        split: Only this split.
        history: F1 by version, from git, in place of the tables.
        summary: One table, of systems by tasks and scenarios.
        out: A file to write it to.
        format: That file's format: md, tex, csv, html or json. By default, its ending.
        plot: An SVG, PDF or PNG file to draw it in.
        plot_kind: `intervals`, which is the default, `precision-recall`, `curve` or `sweep`.
        show_test: Let the page quote a test set whose gold is not public.
        no_text: Let the page quote no corpus at all.
        force: Let `out` replace a file that is no earlier report.

    Example:
        >>> leaderboard(["testlink-es", "testlink-eu"], split="holdout", summary=True).render("tex")
    """
    if history and (summary or plot):
        raise InputError("--history has no summary and no plot. Drop it, or drop --summary and --plot.")
    folder_of = {name: shelf.recorded_name(name) for name in task_names(task)} if task else {}
    folders = list(dict.fromkeys(folder_of.values()))
    files = {folder: Path(name) for name, folder in folder_of.items() if Path(name).is_file()}
    found = [record for folder in folders or ["*"] for record in shelf.load_for_tables(folder)]
    splits = dict.fromkeys(["dev", "holdout", "test", *(record.split for record in found)])
    if split and split not in splits:
        raise InputError(unknown("split", split, splits))

    shown = Presentation(summary, out, format, plot, plot_kind or "intervals", Disclosure(show_test, no_text))
    writer = Writer(shelf.protection(found) | Protected(files.values()), force) if out or plot else Writer()
    shown.check(writer)
    names = system_names(systems)
    report = _history(folders, split, names) if history else _standing(folders, split, names, found)
    return shown.deliver(replace(report, task_files=files), writer)


def _history(folders: Sequence[str], split: str | None, names: Sequence[str]) -> Report:
    found = [old for folder in folders for old in revisions(folder)] if folders else list(revisions(None))
    wanted = {id(record) for record in _chosen([old.record for old in found], split, names)}
    if not (sheets := history_sheets([old for old in found if id(old.record) in wanted])):
        raise InputError("no such record has been committed yet, so there is no history.")
    return Report([], extras=sheets)


def _standing(folders: Sequence[str], split: str | None, names: Sequence[str], found: list[Record]) -> Report:
    apart = (folders or builtin_names()) if split in (None, "test") else ()
    report = Report.of(_chosen(found, split, names), published=None if names else apart, order=folders)
    absent = [folder for folder in folders if all(table.task != folder for table in report.tables)]
    if absent or not report.tables:
        whose = f" of {', '.join(absent)}" if absent else ""
        raise InputError(
            f"{leaderboards_folder()} has no such records{whose}. Add some with `compare TASK --record`."
        )
    return report if folders else replace(report, summary="first")


def _chosen(records: Sequence[Record], split: str | None, names: Sequence[str]) -> list[Record]:
    of_split = [record for record in records if split in (None, record.split)]
    named, absent = records_named(of_split, names)
    if absent:
        raise InputError(unknown("recorded system", absent[0], dict.fromkeys(r.name for r in of_split)))
    return named
