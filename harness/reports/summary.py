"""Several tables as one: a row for each system, and a column for each task or scenario."""

from collections.abc import Sequence

from harness.reports.sheet import Sheet, percent
from harness.reports.standings import f1_text
from harness.reports.tables import SIGNIFICANCE, TITLE_SEPARATOR, Row, Table

_WINNER, _BEST_PUBLISHED = "The task's winner", "Best published"

_Cells = list[Row | None]
"""What one line of the summary has in each column."""


def headline_tables(tables: Sequence[Table]) -> list[Table]:
    """Those of each task's first split that has runs."""
    scored = [table for table in tables if not table.is_published_only]
    headline = {table.task: table.split for table in reversed(scored)}
    return [table for table in scored if table.split == headline[table.task]]


def summary_sheets(tables: Sequence[Table], *, as_numbers: bool = False) -> list[Sheet]:
    """One sheet, or none if nothing was scored. For a spreadsheet, its cells can be bare numbers."""
    if not (columns := headline_tables(tables)):
        return []

    systems = _systems(columns)
    spans_tasks = columns[0].task != columns[-1].task
    # Across tasks, each team that entered just one of them would add a line that is nearly empty.
    lone_files = [name for name, cells in systems.items() if spans_tasks and _is_lone_file(cells)]
    lines = {name: cells for name, cells in systems.items() if name not in lone_files} | _published(columns)
    shared, header = _headings(columns)
    rows = [[name, *map(_number if as_numbers else _cell, cells)] for name, cells in lines.items()]
    figures = [[_ranked_f1(row) for row in cells] for cells in lines.values()]

    means = [_mean(cells) if name in systems else None for name, cells in lines.items()]
    if columns[1:] and any(figure is not None for figure in means):
        header.append("Mean")
        for row, own, figure in zip(rows, figures, means, strict=True):
            row.append(percent(figure))
            own.append(figure)
    notes = _notes(columns, rows, has_mean="Mean" in header, left_out=len(lone_files))
    title = TITLE_SEPARATOR.join(["F1", *shared])
    corner = "F1 by system" if as_numbers else "System"  # a spreadsheet has no title
    return [Sheet(title, [corner, *header], rows, notes, _best_places(figures))]


def _systems(columns: Sequence[Table]) -> dict[str, _Cells]:
    """The fullest lines come first, and of those the best."""
    by_name = [{row.name: row for row in table.rows if row.runs} for table in columns]
    lines = {name: [own.get(name) for own in by_name] for rows in by_name for name in rows}

    def standing(name: str) -> tuple[int, float]:
        figures = [row.f1 or 0 for row in lines[name] if row and row.is_ranked]
        return len(figures), sum(figures)

    return {name: lines[name] for name in sorted(lines, key=standing, reverse=True)}


def _is_lone_file(cells: _Cells) -> bool:
    rows = [row for row in cells if row]
    return not any(row.is_ours for row in rows) and len({row.record.task for row in rows}) == 1


def _published(columns: Sequence[Table]) -> dict[str, _Cells]:
    """Rows are in the order of their ranks, so the first with a source is the best."""
    winners = [next((row for row in table.rows if row.is_winner), None) for table in columns]
    best = [next((row for row in table.rows if row.source), None) for table in columns]
    lines = {_WINNER: winners} if any(winners) else {}
    return lines | ({_BEST_PUBLISHED: best} if best != winners else {})


def _headings(columns: Sequence[Table]) -> tuple[list[str], list[str]]:
    """The parts that all the tables' titles share, and a heading for each from the rest of its own."""
    titles = [[part.partition(": ")[0] for part in table.title.split(TITLE_SEPARATOR)] for table in columns]
    shared = [part for part in titles[0] if all(part in title for title in titles)]
    return shared, [" ".join(part for part in title if part not in shared) or "F1" for title in titles]


def _cell(row: Row | None) -> str:
    return f1_text(row) + "†" * row.is_below_best if row else "–"


def _number(row: Row | None) -> str:
    return percent(row.f1) if row else ""


def _ranked_f1(row: Row | None) -> float | None:
    return row.f1 if row and row.is_ranked else None


def _mean(cells: _Cells) -> float | None:
    figures = [row.f1 for row in cells if row and row.f1 is not None and row.is_ranked]
    return sum(figures) / len(cells) if len(figures) == len(cells) else None


def _best_places(figures: Sequence[Sequence[float | None]]) -> frozenset[tuple[int, int]]:
    """Figures that read the same are equally good. The sheet's first column holds the names."""
    places = set()
    for column, own in enumerate(zip(*figures, strict=True), 1):
        best = max((figure for figure in own if figure is not None), default=None)
        places |= {(n, column) for n, f in enumerate(own) if f is not None and percent(f) == percent(best)}
    return frozenset(places)


def _notes(
    columns: Sequence[Table], rows: Sequence[Sequence[str]], has_mean: bool, left_out: int
) -> list[str]:
    cells = "".join(cell for row in rows for cell in row[1:])
    notes = {
        "± is the standard deviation over seeds.": "±" in cells,
        f"† Below the best run on that column's data at p < {SIGNIFICANCE} (paired randomisation, Holm).": (
            "†" in cells
        ),
        "The mean is given only for systems that have every column.": has_mean,
        f"Prediction files that answer only one task ({left_out}) are in that task's own table.": left_out,
    }
    scenarios: dict[str, dict[str, None]] = {}
    for table in columns:
        for part in table.title.split(TITLE_SEPARATOR):
            if part.startswith("scenario ") and (title := part.partition(": ")[2]):
                scenarios.setdefault(table.task, {})[f"{table.scenario}, {title}"] = None
    titles = [f"The scenarios of {task}: {'; '.join(own)}." for task, own in scenarios.items()]
    return [note for note, applies in notes.items() if applies] + titles
