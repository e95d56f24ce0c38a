"""The leaderboard as one self-contained HTML page."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from harness.reports import plots
from harness.reports.analysis import Analysis, only_counts
from harness.reports.disclosure import Disclosure
from harness.reports.passages import browser_data
from harness.reports.sheet import Sheet
from harness.reports.standings import sheet_of
from harness.reports.tables import Table
from harness.store import history
from harness.store.records import Record, Result
from harness.tasks.corpus import Corpus
from scorer import InputError

log = logging.getLogger("relboard")
_TEMPLATES = Path(__file__).parent / "templates"
_MOST_SERIES = 8


def page(
    tables: Sequence[Table], extras: Sequence[Sheet], task_files: Mapping[str, Path], disclosure: Disclosure
) -> str:
    tasks = list(dict.fromkeys(table.task for table in tables))
    corpus = cache(lambda task: Corpus(task, with_tokens=False))
    revisions: list[history.Revision] = []
    with suppress(InputError):  # outside a repository there is no history
        revisions = [revision for task in tasks for revision in history.revisions(task)]

    sections = []
    for table in tables:
        analyses, notes = [], []
        if table.metric and not table.metric.explains:
            notes = [only_counts(table.metric)]
        else:
            try:
                analyses = _analyses(table, corpus, task_files.get(table.task))
            except InputError as error:
                log.warning("%s has no error browser. %s", table.title, error)
                notes = [
                    "There is no error browser, because the gold or the metric of these runs is not at hand."
                ]
        sections.append(_section(table, analyses, revisions) | {"notes": notes})

    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(_TEMPLATES), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment.get_template("page.html").render(
        title=", ".join(tasks), sections=sections, extras=extras
    )


def _analyses(table: Table, corpus_of: Callable[[str], Corpus], named: Path | None) -> list[Analysis]:
    """Of each row's first seed. A table's rows share their gold and their metric."""
    firsts = {row.name: row.runs[0] for row in table.rows if row.runs}
    if not firsts:
        return []
    record, result = next(iter(firsts.values()))
    corpus = corpus_of(str(named or record.task_file or record.task))
    if isinstance(result.gold, str) and corpus.task.code and not (named or corpus.task.is_builtin):
        raise InputError(
            f"It would run {corpus.task.code[0]}, which a record may not ask for. "
            f"If you trust that, name the task file: leaderboard {corpus.task.file}"
        )
    first = Analysis.of(corpus, record, result)
    return [first.of_another(name, own) for name, (_, own) in firsts.items()]


def _earlier(old: Record, record: Record, result: Result) -> Result | None:
    """The counterpart of a result in an old record, if the two can be compared."""
    is_same_run = (old.task, old.split, old.seed) == (record.task, record.split, record.seed)
    view = old.view_like(result) if is_same_run else None
    return view if view and (view.gold_hash, view.metric) == (result.gold_hash, result.metric) else None


def _section(
    table: Table, analyses: Sequence[Analysis], revisions: Sequence[history.Revision]
) -> dict[str, Any]:
    figures = plots.of_table(table.rows)

    return {
        "sheet": sheet_of(table, provenance=True),
        "plots": figures,
        "ours": next(
            (n for n, row in enumerate(r for r in table.rows if r.runs) if n and row.runs[0][0].system), 1
        ),
        "browser": analyses and browser_data(analyses),
    }
