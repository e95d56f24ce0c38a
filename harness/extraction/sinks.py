"""Writes a table of results as CSV, Excel or Parquet, a few rows at a time."""

import codecs
import csv
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from harness.extraction.grids import Grid, grids_of, text_of
from harness.extraction.rows import Cells, Shape, are_lab_links
from harness.extraction.tables import Note, head_of
from harness.store.exports import counting_losses, reported, write_documents
from harness.store.writing import Writer, other_content
from scorer import Document, InputError
from scorer.formats import Format
from scorer.formats.catalogue import FORMATS
from scorer.formats.rows import inert

_ROWS_AT_ONCE = 20_000
_EXCEL_ROWS, _EXCEL_CHARACTERS = 2**20, 32_767

Types = Mapping[str, Any]


def kind_of(out: Path | None, to: str | None) -> str | None:
    """The kind of table that is asked for, if any."""
    kind = to or (out.suffix.lower().lstrip(".") if out and not out.is_dir() else None)
    if kind in ("xlsx", "parquet") and out is None:
        raise InputError(f"{kind} cannot go to standard output. Name a file with --out.")
    return kind if kind in _SINKS else None


def _holds_just(path: Path, columns: Types) -> bool:
    """Whether a table is an earlier one of these results. Any other may hold notes, or somebody's review."""
    names = [list(columns), list(map(inert, columns))]

    def is_ours(grid: Grid) -> bool:
        header = next((list(row.cells) for row in head_of(grid)), [])
        if len(header) <= 5 or all(header != own[: len(header)] for own in names):
            return False
        # A remark may stand in a column that nobody gave a heading.
        return bool(grid.types) or not any(any(row.cells[len(header) :]) for row in grid.rows())

    try:
        grids = grids_of(path.name, lambda: path.open("rb"))
        return sum(bool(grid.sheet) for grid in grids) < 2 and any(map(is_ours, grids))
    except InputError:
        return False


def write_table(writer: Writer, out: Path | None, kind: str, shape: Shape, rows: Iterable[Cells]) -> None:
    if out and out.is_dir():
        out = out / f"documents.{kind}"
    if out and out.is_file() and out.stat().st_size and not (writer.force or _holds_just(out, shape.columns)):
        writer.check(out)
        raise other_content(out)
    with writer.stream(out) if out else nullcontext(sys.stdout.buffer) as stream:
        _SINKS[kind](stream, shape.columns, rows)
        stream.flush()


def _separated(mark: str, stream: IO[bytes], columns: Types, rows: Iterable[Cells]) -> None:
    def shown(cell: object) -> str:
        return inert(cell) if isinstance(cell, str) else text_of(cell)

    writer = csv.writer(codecs.getwriter("utf-8")(stream), delimiter=mark)
    writer.writerow(map(inert, columns))
    writer.writerows(map(shown, cells) for cells in rows)


def _excel(stream: IO[bytes], columns: Types, rows: Iterable[Cells]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    def cell_of(value: object) -> object:
        if isinstance(value, int | float) and abs(value) < 10**15:  # Excel would round a longer id
            return value
        if len(text := text_of(value)) > _EXCEL_CHARACTERS:
            raise InputError(
                f"Excel holds {_EXCEL_CHARACTERS:,} characters in a cell. Write .csv or .parquet."
            )
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", text))
        cell.data_type = "s"  # never a formula
        return cell if text else None

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("results")
    sheet.append(list(map(cell_of, columns)))
    try:
        for number, cells in enumerate(rows, 2):
            if number > _EXCEL_ROWS:
                raise InputError(f"Excel holds {_EXCEL_ROWS:,} rows. Write .csv or .parquet.")
            sheet.append(list(map(cell_of, cells)))
    finally:
        workbook.save(stream)  # which also removes its scratch file


def _parquet(stream: IO[bytes], columns: Types, rows: Iterable[Cells]) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    own = {str: pa.string(), int: pa.int64(), float: pa.float64()}
    schema, remaining = pa.schema({name: own.get(kind, kind) for name, kind in columns.items()}), iter(rows)
    with parquet.ParquetWriter(stream, schema) as writer:
        while batch := list(islice(remaining, _ROWS_AT_ONCE)):
            arrays = [
                list(map(text_of, cells)) if kind is str else cells
                for kind, cells in zip(columns.values(), zip(*batch, strict=True), strict=True)
            ]
            writer.write_batch(pa.record_batch(arrays, schema=schema))


_SINKS: dict[str, Callable[[IO[bytes], Types, Iterable[Cells]], None]] = {
    "csv": partial(_separated, ","),
    "tsv": partial(_separated, "\t"),
    "xlsx": _excel,
    "parquet": _parquet,
}


def write_corpus(
    writer: Writer, documents: Sequence[Document], out: Path | None, kind: Format | str
) -> Counter[str]:
    """In a format, or as a kind of table. Returns, and reports, what that cannot hold."""
    if isinstance(kind, Format):
        return write_documents(writer, documents, out, kind)
    losses: Counter[str] = Counter()
    shape = Shape(are_lab_links(documents))
    counted = counting_losses(documents, FORMATS["csv"], losses)
    write_table(writer, out, kind, shape, (cells for d in counted for cells in shape.rows(Note(d))))
    return reported(losses, kind)
