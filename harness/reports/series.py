"""A table's rows as series: runs of one system that differ only in their training share, or in one option."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from harness.reports.sheet import Sheet
from harness.reports.standings import f1_text
from harness.reports.tables import Row, Table
from harness.store.records import Record, setting_text, share_text


@dataclass(frozen=True)
class Family:
    varied: str
    lines: dict[str, dict[object, Row]]
    """By the name that a series' rows share, and then by the varied value."""

    @property
    def values(self) -> list[object]:
        """Numbers in their order, and then the rest."""
        found = dict.fromkeys(value for line in self.lines.values() for value in line)
        return sorted(found, key=lambda value: (0, value) if is_number(value) else (1, setting_text(value)))


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def by_share(rows: Sequence[Row]) -> Family | None:
    return _family("train share", rows, lambda record: (record.train_share, share_text(record.train_share)))


def by_option(rows: Sequence[Row]) -> Family | None:
    """By the option that takes the most values within one system."""
    records = [row.record for row in rows if row.is_ours]
    values = {(r.system, key, setting_text(value)) for r in records for key, value in r.options.items()}
    counts = Counter((system, key) for system, key, _ in sorted(values, key=str))
    if not counts:
        return None
    [((_, key), _)] = counts.most_common(1)

    def place(record: Record) -> tuple[object, str]:
        value = record.options[key]
        return setting_text(value) if isinstance(
            value, list | dict
        ) else value, f"{key}={setting_text(value)}"

    return _family(key, [row for row in rows if row.is_ours and key in row.record.options], place)


def _family(varied: str, rows: Sequence[Row], place: Callable[[Record], tuple[object, str]]) -> Family | None:
    """`place` gives a record's value, and how a row's name tells that value."""
    lines: dict[str, dict[object, Row]] = defaultdict(dict)
    for row in (row for row in rows if row.is_ours):
        value, told = place(row.record)
        lines[_without(row.name, told)][value] = row
    varying = {name: line for name, line in lines.items() if len(line) > 1}
    return Family(varied, varying) if varying else None


def _without(name: str, change: str) -> str:
    for written, left in (
        (f" ({change})", ""),
        (f"({change}, ", "("),
        (f", {change},", ","),
        (f", {change})", ")"),
    ):
        name = name.replace(written, left)
    return name


def curve_sheet(table: Table) -> Sheet | None:
    if not (family := by_share(table.rows)):
        return None
    shares = family.values
    rows = [
        [name, *(f1_text(line[share]) if share in line else "–" for share in shares)]
        for name, line in family.lines.items()
    ]
    header = ["System", *(f"{share:g}" for share in shares)]
    return Sheet(f"{table.title} · F1 by share of the training documents", header, rows)
