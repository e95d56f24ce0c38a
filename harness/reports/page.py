"""The leaderboard as one self-contained HTML page."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from harness.reports import plots
from harness.reports.analysis import Analysis, gold_of
from harness.reports.passages import browser_data
from harness.reports.report import Report, sheet_of
from harness.reports.tables import Table
from harness.store import history
from harness.tasks.corpus import Corpus
from scorer import InputError

log = logging.getLogger("relboard")
_TEMPLATES = Path(__file__).parent / "templates"
_MOST_SERIES = 8


def page(report: Report) -> str:
    tasks = list(dict.fromkeys(table.task for table in report.tables))
    corpus = cache(lambda task: Corpus(task, with_tokens=False))
    revisions: list[history.Revision] = []
    with suppress(InputError):  # outside a repository there is no history
        revisions = [revision for task in tasks for revision in history.revisions(task)]

    sections = []
    for table in report.tables:
        notes = []
        try:
            firsts = {row.name: row.runs[0] for row in table.rows if row.runs}
            record, result = next(iter(firsts.values()), (None, None))  # a table's rows share their gold
            gold = (
                gold_of(corpus(record.task_file or record.task), record, result) if record and result else []
            )
            analyses = [Analysis(name, own, gold) for name, (_, own) in firsts.items()]
        except InputError as error:
            log.warning("%s has no error browser. %s", table.title, error)
            analyses, notes = (
                [],
                ["There is no error browser, because the gold of these runs is not at hand."],
            )
        sections.append(_section(table, analyses, revisions) | {"notes": notes})

    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(_TEMPLATES), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment.get_template("page.html").render(
        title=", ".join(tasks), sections=sections, extras=report.extras
    )


def _section(
    table: Table, analyses: Sequence[Analysis], revisions: Sequence[history.Revision]
) -> dict[str, Any]:
    figures = plots.of_table(table.rows)
    if analyses:
        figures.append(
            plots.by_label({a.name: {s.label: s.scores.f1 for s in a.labels if s.gold} for a in analyses})
        )

    versions: dict[str, int] = {}
    scores: dict[str, dict[int, float]] = {
        row.name: {} for row in table.rows if row.runs and row.runs[0][0].system
    }
    seeds = {(row.name, row.runs[0][0].seed, row.runs[0][1].gold_hash) for row in table.rows if row.runs}
    for revision in revisions:
        record, result = revision.record, revision.record.result(table.scenario)
        is_here = (
            result and (record.task, record.split) == (table.task, table.split) and record.name in scores
        )
        if result and is_here and (record.name, record.seed, result.gold_hash) in seeds:
            place = versions.setdefault(f"{record.version}\n{revision.commit}", len(versions))
            scores[record.name][place] = result.scores.f1
    if versions:
        figures.append(
            plots.over_time(list(versions), dict([own for own in scores.items() if own[1]][:_MOST_SERIES]))
        )
    return {
        "sheet": sheet_of(table, provenance=True),
        "plots": figures,
        "ours": next(
            (n for n, row in enumerate(r for r in table.rows if r.runs) if n and row.runs[0][0].system), 1
        ),
        "browser": analyses and browser_data(analyses),
    }
