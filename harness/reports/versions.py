"""F1 by version, as tables."""

from collections.abc import Iterable
from dataclasses import replace

from harness.reports.sheet import Sheet, percent
from harness.reports.tables import Table, title_of
from harness.store.history import Revision

_Place = tuple[str, str, int, str | None]
"""The task, split, scenario and part."""


def history_sheets(found: Iterable[Revision]) -> list[Sheet]:
    return list(_by_place(found).values())


def history_of(table: Table, found: Iterable[Revision]) -> Sheet | None:
    """Of the systems that are in the table."""
    place = table.task, table.split, table.scenario or 0, table.part
    names = {record.name for row in table.rows for record, _ in row.runs}
    own = [old for old in found if (old.record.task, old.record.split) == place[:2]]
    sheet = _by_place(old for old in own if old.record.name in names).get(place)
    if sheet and place in _by_place(old for old in own if old.record.name not in names):
        return replace(sheet, notes=["`leaderboard --history` also has systems that are not in this table."])
    return sheet


def _by_place(found: Iterable[Revision]) -> dict[_Place, Sheet]:
    tables: dict[_Place, list[dict[str, str]]] = {}
    before: dict[object, float] = {}
    for revision in sorted(found, key=lambda revision: (revision.record.name, revision.record.seed or 0)):
        record = revision.record
        for result in record.views:
            f1 = result.scores.f1
            series = record.path, result.scenario, result.part, result.gold_hash, result.metric
            row = {
                "System": record.name,
                "Seed": str(record.seed or ""),
                "Version": record.version,
                "Commit": revision.commit,
                "Date": revision.date,
                "Metric": result.metric.title,
                "F1": percent(f1),
                "Change": f"{100 * (f1 - before[series]):+.1f}" if series in before else "",
            }
            before[series] = f1
            tables.setdefault((record.task, record.split, result.scenario or 0, result.part), []).append(row)
    sheets = {}
    for key in sorted(tables, key=lambda key: (key[:3], key[3] == "entities")):
        rows = tables[key]
        if len({row["Metric"] for row in rows}) == 1:  # it is worth a column only if it changed
            rows = [row | {"Metric": ""} for row in rows]
        sheets[key] = Sheet.of(f"{title_of(*key)} · history", rows)
    return sheets
