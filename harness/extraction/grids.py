"""The rows of a table's file, read a few at a time and as they were written: no cell's type is guessed."""

import codecs
import csv
import io
import logging
import math
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, time
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from scorer.files import MAX_FILE_BYTES, MAX_UNPACKED_BYTES, File, composed, with_line_feeds
from scorer.problems import InputError, Log

log = logging.getLogger("relboard")
_BYTES_AT_ONCE = 2**20
_ROWS_AT_ONCE = 512
_UNREAD_KINDS = (".xls", ".ods", ".feather")

Opener = Callable[[], IO[bytes]]


class BadQuotes(InputError):
    """Under this separator, a row's quotation marks make no sense."""


class Row(NamedTuple):
    line: int
    cells: Sequence[Any]
    share: float
    """Roughly, how much of the file it is."""


@dataclass(frozen=True)
class Grid:
    """One way to see a file as rows: with one separator, or one of its sheets."""

    rows: Callable[[], Iterator[Row]]
    sheet: str = ""
    separator: str = ""
    types: Sequence[Any] = ()
    """For Parquet, each column's Arrow type. Otherwise all cells are text."""


def grids_of(name: str, opener: Opener) -> list[Grid]:
    suffix = Path(name).suffix.lower()
    if suffix in _UNREAD_KINDS:
        raise InputError(f"{name}: a {suffix} file cannot be read. Save it as .xlsx, .csv or .parquet.")
    with _blamed(name), opener() as stream:
        if suffix == ".parquet":
            return [_parquet(name, opener, stream)]
        if suffix in (".xlsx", ".xlsm"):
            return [Grid(partial(_sheet, name, opener, own), own) for own in _workbook(stream).sheetnames]
        size = max(stream.seek(0, io.SEEK_END), 1)
    warned: list[object] = []
    return [Grid(partial(_separated, name, opener, mark, size, warned), separator=mark) for mark in ",;\t|"]


def text_of(cell: object) -> str:
    """As a spreadsheet shows it: 7 and not 7.0, a date without midnight."""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0")
    if isinstance(cell, datetime) and cell.time() == time() and not cell.tzinfo:
        return cell.date().isoformat()
    if isinstance(cell, bytes):
        return cell.hex()
    return "" if cell is None else str(cell)


@contextmanager
def _blamed(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # each library has its own way to say that a file is damaged
        raise InputError(f"{name}: this table cannot be read ({error}). Export it again.") from error


def _separated(name: str, opener: Opener, mark: str, size: int, warned: list[object]) -> Iterator[Row]:
    # Not pandas, whose reader in chunks cuts a row that has too many cells without a word.
    csv.field_size_limit(MAX_FILE_BYTES)
    with _blamed(name), opener() as stream:
        reader = csv.reader(_lines(name, stream, warned), delimiter=mark, skipinitialspace=True, strict=True)
        line = 1
        try:
            for cells in reader:
                yield Row(
                    line, [composed(with_line_feeds(cell)) for cell in cells], sum(map(len, cells)) / size
                )
                line = reader.line_num + 1
        except csv.Error:
            raise BadQuotes(
                f"{name}:{line}: a quotation mark opens a cell here and does not close it. "
                'Put the whole cell in quotation marks, and write each one inside it as "".'
            ) from None


def _lines(name: str, stream: IO[bytes], warned: list[object]) -> Iterator[str]:
    is_utf16 = stream.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    stream.seek(0)
    if is_utf16:  # its bytes cannot be cut at line feeds
        yield from io.TextIOWrapper(stream, "utf-16", newline="")
        return
    while block := b"".join(stream.readlines(_BYTES_AT_ONCE)):
        decoded, notes = File(name, partial(bytes, block)).decode(), Log(name, [])
        decoded.note_encoding(notes)
        if notes.problems and not warned:
            warned += notes.problems
            log.warning("Warning: %s", notes.problems[0])
        yield from io.StringIO(decoded.text, newline="")


def _workbook(stream: IO[bytes]) -> Any:
    import openpyxl

    if sum(entry.file_size for entry in zipfile.ZipFile(stream).infolist()) > MAX_UNPACKED_BYTES:
        raise ValueError(f"it is over the limit of {MAX_UNPACKED_BYTES >> 20} MiB unpacked")
    return openpyxl.load_workbook(stream, read_only=True, data_only=True)


def _sheet(name: str, opener: Opener, title: str) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    def shown(cell: Any) -> str:
        is_padded = isinstance(cell.value, int) and re.fullmatch("0+", cell.number_format)
        return str(cell.value).zfill(len(cell.number_format)) if is_padded else unescape(text_of(cell.value))

    with _blamed(name), opener() as stream:
        if not hasattr(sheet := _workbook(stream)[title], "iter_rows"):  # a chart
            return
        share = 1 / (sheet.max_row or 1)
        sheet.reset_dimensions()  # some exporters state a size that is too small
        for line, cells in enumerate(sheet.iter_rows(), 1):
            yield Row(line, list(map(shown, cells)), share)


def _parquet(name: str, opener: Opener, stream: IO[bytes]) -> Grid:
    from pyarrow import parquet

    schema = parquet.ParquetFile(stream).schema_arrow

    def rows() -> Iterator[Row]:
        yield Row(0, schema.names, 0)
        with _blamed(name), opener() as again:
            file, line = parquet.ParquetFile(again, buffer_size=_BYTES_AT_ONCE, pre_buffer=False), 0
            for batch in file.iter_batches(_ROWS_AT_ONCE, use_threads=False):
                for cells in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    yield Row(line := line + 1, cells, 1 / file.metadata.num_rows)

    return Grid(rows, types=schema.types)
