"""A table of notes: where its header is, and which columns hold the id and the text."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from harness.extraction.grids import BadQuotes, Grid, Opener, Row, grids_of, text_of
from scorer import Document, InputError
from scorer.files import File, composed
from scorer.formats.matching import free_id
from scorer.formats.tables import ID
from scorer.problems import some

log = logging.getLogger("relboard")
_MOST_TITLE_ROWS = 30


class Note(NamedTuple):
    document: Document
    row: int | None = None
    """In a table, its number among the notes, from 1."""
    others: Mapping[str, Any] = {}
    share: float = 0.0
    """Roughly, how much of its file it is."""
    offset: int = 0
    """Where `document` is one part of a huge note: its start in the whole."""
    is_continued: bool = False
    """Whether another part follows."""


class Columns(NamedTuple):
    """The names that the user gave."""

    id: str | None = None
    text: str | None = None

    @property
    def names(self) -> tuple[str, str]:
        return "id" if self.id is None else self.id, "text" if self.text is None else self.text


def _key(name: object) -> str:
    return " ".join(composed(text_of(name)).casefold().split())


def position_of(name: str, header: Sequence[object], source: str) -> int | None:
    """Case and spacing count only where they tell two columns apart."""
    found = [n for n, own in enumerate(header) if own == name] or [
        n for n, own in enumerate(header) if _key(own) == _key(name)
    ]
    if found[1:]:
        raise InputError(f"{source}: {len(found)} columns are called '{name}'. Rename all but one.")
    return next(iter(found), None)


def no_column(source: str, name: str, header: Sequence[object], remedy: str) -> InputError:
    listed = some([own[:40] for own in map(text_of, header) if own.strip()], 30) or "(none)"
    return InputError(f"{source}: there is no column '{name}'. Its columns are: {listed}. {remedy}")


@dataclass(frozen=True)
class Table:
    name: str
    grid: Grid
    header: Row
    id: int | None
    text: int

    @classmethod
    def of(cls, name: str, opener: Opener, wanted: Columns) -> Table:
        """The header is the first row that names the text's column, so titles above it need no guessing."""
        heads = [(grid, head_of(grid)) for grid in grids_of(name, opener)]
        id_name, text_name = wanted.names
        found = [
            (grid, row)
            for grid, head in heads
            for row in head
            if position_of(text_name, row.cells, name) is not None
        ]
        remedy = "Name the right ones with --id-column and --text-column."
        if not found:
            rows = (_names_in(row.cells) for _, head in heads for row in head[:5])
            raise no_column(name, text_name, max(rows, key=len, default=()), remedy)
        if len(sheets := dict.fromkeys(grid.sheet for grid, _ in found)) > 1:
            raise InputError(f"{name}: the sheets {some(list(sheets))} all hold notes. Save each on its own.")
        grid, header = max(found, key=lambda own: position_of(id_name, own[1].cells, name) is not None)
        id, text = (position_of(own, header.cells, name) for own in (id_name, text_name))
        if id is None and (wanted.id or sum(bool(_key(cell)) for cell in header.cells) > 1):
            raise no_column(name, id_name, header.cells, remedy)
        assert text is not None
        if id is None and grid.separator:
            grid = heads[2][0]  # one column needs no separator, and a tab is the least likely in its cells
        return cls(name, grid, header, id, text)

    @property
    def _others(self) -> dict[str, int]:
        """The position of each further column that has a name."""
        others: dict[str, int] = {}
        for position, cell in enumerate(self.header.cells):
            if position not in (self.id, self.text) and (name := cell.strip()):
                others[free_id(name, others)] = position
        return others

    @property
    def types(self) -> dict[str, Any]:
        """Of the further columns. None stands for text."""
        return {name: self.grid.types[n] if self.grid.types else None for name, n in self._others.items()}

    def notes(self) -> Iterator[Note]:
        others, names = self._others, list(map(_key, self.header.cells))
        width = max(n for n, name in enumerate(names, 1) if name)
        unnamed = [n for n in range(width) if not names[n]]
        number, blank = 0, Counter[str]()
        for line, cells, share in self.grid.rows():
            if line <= self.header.line or _is_empty(cells) or self._repeats_header(line, cells):
                continue
            self._refuse_misfit(line, cells, width)
            cells, number = [*cells, *[""] * (width - len(cells))], number + 1
            if not _is_empty([cells[n] for n in unnamed]):
                log.warning("%s:%d: a column has no name, so it is not carried over.", self.name, line)
                unnamed = []
            id = str(number) if self.id is None else text_of(cells[self.id]).strip()
            document = Document(id, self._text(line, id, cells[self.text]))
            blank.update(["id"] * (not id) + ["text"] * (not document.text.strip()))
            yield Note(document, number, {name: cells[n] for name, n in others.items()}, share)
        if not number:
            raise InputError(f"{self.name}: there is a header, but no note below it. Check the export.")
        for what, count in blank.items():
            log.warning("%s: %d of the %d notes have no %s.", self.name, count, number, what)

    def _repeats_header(self, line: int, cells: Sequence[Any]) -> bool:
        """As joined exports do."""
        if not self.grid.separator or sorted(cells) != sorted(self.header.cells):
            return False
        if cells != self.header.cells:
            raise InputError(
                f"{self.name}:{line}: here the columns start again in another order. Split the file."
            )
        return True

    def _text(self, line: int, id: str, cell: object) -> str:
        if isinstance(cell, bytes):
            return File(f"{self.name}, row {line}", lambda: cell).decode().text
        _, *later = (text := text_of(cell)).split("\n")
        are_rows = later and self.grid.separator and all(map(self._is_row, later))
        if are_rows and not all(self._is_prose(own, id) for own in later):
            raise InputError(
                f"{self.name}:{line}: a quotation mark opens this note, and the lines up to the next one look like "
                "other notes. If they are, export it again with each text in quotation marks. If they are part of "
                "this note, export it as .xlsx or .parquet."
            )
        return text

    def _is_row(self, line: str) -> bool:
        cells = line.split(self.grid.separator)
        if self.id is None or not self.id < self.text < len(cells) or not ID.fullmatch(cells[self.id]):
            return False
        return not cells[self.text][:1].isdigit()  # 1,3 mg/dl is no id and text

    def _is_prose(self, line: str, id: str) -> bool:
        """As `B12, folato` is in note 7: a space follows the separator, and the id would be of another kind."""
        cells = line.split(self.grid.separator)
        first = cells[self.id or 0]
        is_other_kind = (id.isdigit() and not first.isdigit()) or ("/" in first and "/" not in id)
        return is_other_kind and cells[self.text].startswith(" ")

    def _refuse_misfit(self, line: int, cells: Sequence[Any], width: int) -> None:
        # After a separator inside the text, the cells that follow have all moved, even if the last is empty.
        may_have_moved = self.grid.separator and self.text < width - 1 and len(cells) > len(self.header.cells)
        if may_have_moved or not _is_empty(cells[width:]):
            raise InputError(
                f"{self.name}:{line}: this row has more cells than the header's {width}. "
                "Put a cell that holds the separator in quotation marks, or name every column."
            )
        # A sheet stores no empty cells at the end of a row.
        if len(cells) < width and not self.grid.sheet:
            raise InputError(
                f"{self.name}:{line}: this row has only {len(cells)} of the header's {width} cells. "
                "Put a cell that holds a line break in quotation marks, or remove the line."
            )


def head_of(grid: Grid) -> list[Row]:
    head: list[Row] = []
    rows = (row for row in grid.rows() if not _is_empty(row.cells))
    with suppress(BadQuotes):  # under another separator they may be right, and else reading the notes says so
        head.extend(islice(rows, 1 if grid.types else _MOST_TITLE_ROWS))
    return head


def _is_empty(cells: Sequence[object]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells)


def _names_in(cells: Sequence[str]) -> list[str]:
    """None unless the row looks like a header, so that a message shows no patient's text."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    return filled if all(len(cell.split()) <= 5 and not cell[0].isdigit() for cell in filled) else []
