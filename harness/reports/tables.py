"""Records as leaderboard tables: one for each task, split, scenario and part.

Rows that were scored on other gold, or by another metric, are never in the same one.
"""

import csv
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.store.records import Record, Result
from harness.tasks.task import BUILTIN_FOLDER, find_task
from scorer import InputError
from scorer.metrics import Rubric, Scores

SIGNIFICANCE = 0.05
TITLE_SEPARATOR = " · "
_SPLIT_ORDER = {"test": 0, "holdout": 1, "dev": 3}


@dataclass
class Row:
    name: str
    runs: list[tuple[Record, Result]] = field(default_factory=list)
    """One for each seed. There are none for a published figure, or a scenario that the system cannot do."""
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None
    sd: float | None = None
    rank: int | None = None
    interval: tuple[float, float] | None = None
    p: float | None = None
    """Against the best row that has counts, Holm-corrected."""
    source: str = ""
    is_winner: bool = False
    """Of the shared task, in this scenario."""

    @classmethod
    def of(cls, name: str, runs: list[tuple[Record, Result]]) -> Row:
        scores = [result.scores for _, result in runs]
        mean = Scores.mean(scores)
        sd = math.sqrt(sum((s.f1 - mean.f1) ** 2 for s in scores) / (len(runs) - 1)) if runs[1:] else None
        return cls(name, runs, *mean, sd)

    @property
    def record(self) -> Record:
        """That of its first seed."""
        return self.runs[0][0]

    @property
    def is_ours(self) -> bool:
        """A system that relboard ran, as opposed to a prediction file or a published figure."""
        return bool(self.runs and self.record.system)

    @property
    def is_ranked(self) -> bool:
        return self.f1 is not None and not any(record.given for record, _ in self.runs)

    @property
    def is_below_best(self) -> bool:
        return self.p is not None and self.p < SIGNIFICANCE


@dataclass
class Table:
    task: str
    split: str
    scenario: int | None
    title: str
    rows: list[Row]
    is_published_only: bool = False
    tested_against: str | None = None
    part: str | None = None
    """`relations` or `entities`, where the two have a table each."""

    @property
    def metric(self) -> Rubric | None:
        return next((result.metric for row in self.rows for _, result in row.runs), None)

    def rank(self) -> None:
        self.rows.sort(key=lambda row: (not row.is_ranked, -(row.f1 if row.f1 is not None else -1), row.name))
        ranked = [row for row in self.rows if row.is_ranked]
        for position, row in enumerate(ranked):
            row.rank = (
                ranked[position - 1].rank if position and ranked[position - 1].f1 == row.f1 else position + 1
            )

    def add_statistics(self) -> None:
        # NumPy takes longer to import than a file takes to score.
        from harness.reports.samples import samples_of
        from scorer import statistics

        results = [result for row in self.rows for _, result in row.runs]
        samples = iter(samples_of(results, sorted(results[0].counts)))
        # A row's counts are averaged over its seeds.
        seeds = [(row, [next(samples) for _ in row.runs]) for row in self.rows if row.runs]
        counted = [(row, sum(own[1:], own[0]) / len(own)) for row, own in seeds]
        for (row, _), interval in zip(
            counted, statistics.intervals([data for _, data in counted]), strict=True
        ):
            row.interval = interval
        if len(ranked := [(row, data) for row, data in counted if row.is_ranked]) > 1:
            self.tested_against = ranked[0][0].name
            p_values = statistics.corrected_p(ranked[0][1], [data for _, data in ranked[1:]])
            for (row, _), p in zip(ranked[1:], p_values, strict=True):
                row.p = p


def title_of(
    task: str, split: str, scenario: int | None, part: str | None = None, *, is_short: bool = False
) -> str:
    parts = [task, f"{split.removeprefix('cv')}-fold" if split.startswith("cv") else split]
    if split == "dev" and not is_short:
        parts[-1] += " (for tuning)"
    if scenario:
        parts.append(f"scenario {scenario}")
    if scenario and not is_short:
        with suppress(InputError):  # a user's task is not known by its name
            parts[-1] += f": {find_task(task).scenario(scenario).title}"
    return TITLE_SEPARATOR.join([*parts, part] if part else parts)


def _row_names(records: Sequence[Record]) -> dict[str, str]:
    """The name to show, by `Record.row`. Of the rows that share a name, the system's latest keeps it."""
    rows: dict[str, list[Record]] = defaultdict(list)
    for record in sorted(records, key=lambda own: (own.system is not None, own.created), reverse=True):
        rows[record.row].append(record)
    names, taken = {}, set()
    for row, seeds in rows.items():
        first = seeds[0]
        numbers = ", ".join(map(str, sorted(record.seed or 0 for record in seeds)))
        detail = f"earlier version, seed {numbers}" if first.system else "file"
        is_taken = (first.task, first.split, first.name) in taken
        names[row] = f"{first.name} ({detail})" if is_taken else first.name
        taken.add((first.task, first.split, first.name))
    return names


def _gold_identity(result: Result) -> object:
    return result.gold if isinstance(result.gold, str) else tuple(map(id, result.gold))


class _Place(NamedTuple):
    task: str
    split: str
    scenario: int | None


class _Terms(NamedTuple):
    """What the rows of one table have in common."""

    place: _Place
    part: str | None
    subtasks: str
    gold: str
    metric: Rubric


def tables_of(records: Sequence[Record]) -> list[Table]:
    groups: dict[_Terms, dict[str, list[tuple[Record, Result]]]] = defaultdict(dict)
    # Hashing the gold takes as long as scoring it, so it is done once, and only to tell two apart.
    golds = {_gold_identity(result): result for record in records for result in record.results}
    has_rivals = len(records) > 1 and len(golds) > 1  # one record's results are in different tables anyway
    hashes = {identity: result.gold_hash if has_rivals else "" for identity, result in golds.items()}
    names = _row_names(records)
    for record in records:
        for view in record.views:
            place = _Place(record.task, record.split, view.scenario)
            terms = _Terms(place, view.part, view.subtasks, hashes[_gold_identity(view)], view.metric)
            groups[terms].setdefault(names[record.row], []).append((record, view))

    tables = []
    for terms, runs in groups.items():
        task, split, scenario = terms.place
        _refuse_missing_documents([run for own in runs.values() for run in own])
        rows = [Row.of(name, own) for name, own in runs.items()]
        here = (
            r for r in records if (r.task, r.split) == (task, split) and r.system and not r.result(scenario)
        )
        rows += [
            Row(name) for name in dict.fromkeys(names[record.row] for record in here) if name not in runs
        ]
        table = Table(*terms.place, title_of(*terms.place, terms.part), rows, part=terms.part)
        rivals = [other for other in groups if other.place == terms.place]
        if any(other.gold != terms.gold for other in rivals):
            table.title += f" · gold {terms.gold[:8]}"
        if any(other.metric != terms.metric for other in rivals):
            table.title += f" · {terms.metric.title}"
        tables.append(table)
    return sorted(
        tables,
        key=lambda table: (table.task, _SPLIT_ORDER.get(table.split, 2), table.split, table.scenario or 0),
    )


def _refuse_missing_documents(runs: Sequence[tuple[Record, Result]]) -> None:
    ids = set().union(*(result.counts for _, result in runs))
    for record, result in runs:
        if len(result.counts) < len(ids):
            record.require_documents(result, ids)


def _published() -> dict[tuple[str, int | None], list[Row]]:
    """By task and scenario."""
    published = defaultdict(list)
    for path in sorted(BUILTIN_FOLDER.glob("*/published.csv")):
        for line in csv.DictReader(path.read_text("utf-8").splitlines()):
            precision, recall, f1 = (float(line[key]) if line[key] else None for key in Scores._fields)
            name = line["system"] + (" (after the task)" if line["kind"] == "later" else "")
            scenario = int(line["scenario"]) if line["scenario"] else None
            published[path.parent.name, scenario].append(
                Row(
                    name, [], precision, recall, f1, source=line["source"], is_winner=line["kind"] == "winner"
                )
            )
    return published


def with_published(tables: list[Table], apart: Iterable[str]) -> list[Table]:
    """Published figures join a test table. Those of the tasks in `apart` that have none get a table of their own."""
    extra = []
    for (task, scenario), rows in _published().items():
        own = [
            table for table in tables if (table.task, table.split, table.scenario) == (task, "test", scenario)
        ]
        own = [table for table in own if table.part == own[0].part]  # the headline
        if len(own) == 1:  # with two versions of the gold, there is no telling which is the official one
            own[0].rows += [row for row in rows if not _credit_submission(row, own[0].rows)]
        elif task in apart:
            extra.append(
                Table(task, "test", scenario, f"{title_of(task, 'test', scenario)} · published", rows, True)
            )
    return sorted(tables + extra, key=lambda table: table.task)


def _credit_submission(published: Row, rows: Sequence[Row]) -> bool:
    """Where a team's own file is recorded, its row stands for the published figure."""
    for row in rows:
        if row.name.partition("/")[0] == published.name and abs((row.f1 or 0) - (published.f1 or 0)) < 1e-5:
            row.source, row.is_winner = published.source, published.is_winner
            return True
    return False
