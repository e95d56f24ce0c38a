"""F1 by version, as tables."""

from harness.reports.sheet import Sheet, percent
from harness.reports.tables import title_of
from harness.store.history import Revision


def history_sheets(found: list[Revision]) -> list[Sheet]:
    tables: dict[tuple[str, str, int, str | None], list[dict[str, str]]] = {}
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
    sheets = []
    for key in sorted(tables, key=lambda key: (key[:3], key[3] == "entities")):
        rows = tables[key]
        if len({row["Metric"] for row in rows}) == 1:  # it is worth a column only if it changed
            rows = [row | {"Metric": ""} for row in rows]
        sheets.append(Sheet.of(f"{title_of(*key)} · history", rows))
    return sheets
