"""The order and the look of a table's columns on the page."""

from typing import NamedTuple

from harness.reports.sheet import Sheet

BADGE = "From"
"""This column of the standings stands beside the name, where it stays in view."""
_LEADING = {"#": "number rank", "System": "name", "F1": "number score"}


class Column(NamedTuple):
    position: int
    look: str
    """Its classes in the style sheet."""


def columns_of(sheet: Sheet, is_standings: bool) -> list[Column]:
    """Names lead every table. Standings put F1 next, as a narrow screen shows little more."""
    columns = [Column(n, "number" if numeric else "text") for n, numeric in enumerate(sheet.numeric)]
    if not is_standings:
        return [Column(0, "name"), *columns[1:]]
    leading = [Column(sheet.header.index(name), look) for name, look in _LEADING.items()]
    return leading + [own for own in columns if sheet.header[own.position] not in (*_LEADING, BADGE)]
