"""F1 by version, as tables."""

from harness.reports.sheet import Sheet, percent
from harness.reports.tables import title_of
from harness.store.history import Revision


def history_sheets(found: list[Revision]) -> list[Sheet]:
    tables: dict[tuple[str, str, int], list[dict[str, str]]] = {}
    before: dict[object, float] = {}
    for revision in sorted(found, key=lambda revision: (revision.record.name, revision.record.seed or 0)):
        record = revision.record
        for result in record.results:
            f1, series = result.scores.f1, (record.path, result.scenario, result.gold_hash)
            row = {
                "System": record.name,
                "Seed": str(record.seed or ""),
                "Version": record.version,
                "Commit": revision.commit,
                "Date": revision.date,
                "F1": percent(f1),
                "Change": f"{100 * (f1 - before[series]):+.1f}" if series in before else "",
            }
            before[series] = f1
            tables.setdefault((record.task, record.split, result.scenario or 0), []).append(row)
    return [Sheet.of(f"{title_of(*key)} · history", rows) for key, rows in sorted(tables.items())]
