"""Tells a table of notes from a note. Read as one text, a table would merge its patients."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence

from scorer.problems import InputError

SUFFIXES = (".csv", ".tsv", ".tab", ".psv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".feather")
REMEDY = "Only `predict` reads a table of notes, where the table's own file is named."
_MOST_TITLE_ROWS = 5
ID = re.compile(r"[\w./-]*[0-9][\w./-]*")
_NAME_OF_TEXT = re.compile(
    r"(?<![a-z])(te[xs]t(o|ua|e)|text|not[ae]s?|informe|report|referto|body|content)(?![a-z])", re.IGNORECASE
)
_HEADED = re.compile(
    rf"\s*\w+(?P<mark>[\t;,|])(?:\w+(?P=mark))*(?:{_NAME_OF_TEXT.pattern})(?:(?P=mark)\w+)*\s*\n{ID.pattern}(?P=mark)",
    re.IGNORECASE,
)


def refusal(name: str) -> InputError:
    return InputError(
        f"{name}: this is a table, and as one text it would merge its rows. {REMEDY} "
        "If it is one note after all, give --from text."
    )


def is_table(text: str) -> bool:
    """Whether the text is rows and columns that hold prose. A note's own table of lab values holds none."""
    if _HEADED.match(text):  # however uneven its rows are
        return True
    return any(_holds_notes(_rows(text, delimiter), delimiter) for delimiter in "\t;,|" if delimiter in text)


def _rows(text: str, delimiter: str) -> list[list[str]]:
    """The rows below any title, if nearly all of them have the same number of columns."""
    try:
        rows = [row for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter) if any(row)]
    except csv.Error:
        return []
    # A spreadsheet pads its title to the table's width, with empty cells.
    widths = Counter(len(row) for row in rows if any(row[1:]))
    if not widths:
        return []
    width = widths.most_common(1)[0][0]
    start = next(n for n, row in enumerate(rows) if len(row) == width and any(row[1:]))
    even = [row for row in rows[start:] if len(row) == width]
    return even if start <= _MOST_TITLE_ROWS and len(even) >= 0.75 * len(rows[start:]) else []


def _holds_notes(rows: list[list[str]], delimiter: str) -> bool:
    if len(rows) < 2:
        return False
    header = rows[0]
    columns = list(zip(*rows[1:], strict=True))
    is_header = all(len(cell.split()) <= 3 and not cell.endswith((".", ":")) for cell in header)
    is_punctuation = delimiter in ",;" and header[1].startswith(" ")
    for name, cells in zip(header, columns, strict=True):
        if is_header and _NAME_OF_TEXT.search(name) and _is_prose(cells, words=2):
            return True
        if is_header and not is_punctuation and len(cells) > 1 and _is_prose(cells, words=6):
            return True
    # Whatever its header says, or with none, a table gives itself away by an id on each row.
    ids = [bool(ID.fullmatch(row[0].strip())) for row in rows]
    has_ids = all(ids[1:]) and sum(ids) > 1
    return has_ids and any(_is_prose(cells, words=3) for cells in columns[1:])


def _is_prose(cells: Sequence[str], words: int) -> bool:
    return sum(len(cell.split()) >= words for cell in cells) >= len(cells) / 2
