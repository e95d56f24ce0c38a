"""A table as cells of plain text, and how it is written in each markup. Cells never become markup."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import TextIO

from scorer.formats.rows import inert

_NUMERIC = re.compile(r"[-+<≥\d.,±–*†% ]*(?: ?(?:s|min|h))?")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&#~$@]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*`'"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", '"': "{''}"},
    **{
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "-": "{-}",
        "–": "--",
        "…": r"\dots{}",
    },
    **{
        "±": r"$\pm$",
        "†": r"$^\dagger$",
        "≥": r"$\geq$",
        "→": r"$\rightarrow$",
        "ß": r"\ss{}",
        "·": r"$\cdot$",
    },
}
_LATEX_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u0327\u0326\u030c", "`'^~\"ccv", strict=True))


@dataclass(frozen=True)
class Sheet:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = field(default_factory=list)
    bold: frozenset[tuple[int, int]] = frozenset()
    """The row and the column of each cell that stands out."""

    @classmethod
    def of(cls, title: str, rows: Sequence[dict[str, str]], notes: Sequence[str] = ()) -> Sheet:
        """From rows with the same keys. A column that is empty throughout is left out."""
        header = [key for key in (rows[0] if rows else ()) if any(row[key] for row in rows)]
        return cls(title, header, [[row[key] for key in header] for row in rows], notes)

    @property
    def numeric(self) -> list[bool]:
        return [all(_NUMERIC.fullmatch(row[n]) for row in self.rows) for n in range(len(self.header))]

    def written[T](self, plain: Callable[[str], T], bold: Callable[[T], T]) -> list[list[T]]:
        """The header and the rows, in some markup."""
        rows = [
            [
                bold(plain(cell)) if (n, column) in self.bold else plain(cell)
                for column, cell in enumerate(row)
            ]
            for n, row in enumerate(self.rows)
        ]
        return [list(map(plain, self.header)), *rows]

    def _repr_html_(self) -> str:
        """How a notebook draws it."""
        sides = ["right" if numeric else "left" for numeric in self.numeric]

        def row(tag: str, cells: Iterable[str]) -> str:
            pairs = zip(sides, cells, strict=True)
            return "".join(f'<{tag} style="text-align: {side}">{cell}</{tag}>' for side, cell in pairs)

        header, *body = self.written(escape, "<b>{}</b>".format)
        rows = "".join(f"<tr>{row('td', cells)}</tr>" for cells in body)
        notes = "".join(f"<p><small>{escape(note)}</small></p>" for note in self.notes)
        table = f"<table><thead><tr>{row('th', header)}</tr></thead><tbody>{rows}</tbody></table>"
        # The classes keep a notebook from reading $…$ as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore"><h4>{escape(self.title)}</h4>{table}{notes}</div>'


class DrawnAsSheets:
    """A result that `print` and a notebook draw as its sheets."""

    def sheets(self) -> list[Sheet]:
        raise NotImplementedError

    def __str__(self) -> str:
        buffer = io.StringIO()
        print_sheets(self.sheets(), buffer)
        return buffer.getvalue()

    def _repr_html_(self) -> str:
        return "".join(sheet._repr_html_() for sheet in self.sheets())


def percent(value: float | None) -> str:
    return "" if value is None else f"{100 * value:.1f}"


def p_text(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def printable(text: str) -> str:
    return _CONTROL.sub(" ", text)


def print_sheets(sheets: Iterable[Sheet], file: TextIO | None = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(file=file, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 400  # a pipe has no width, and a wrapped row is hard to grep
    for sheet in sheets:
        console.print(printable(sheet.title), style="bold")
        if sheet.rows:
            table = Table(box=box.SIMPLE_HEAD, show_edge=False, collapse_padding=True)
            header, *rows = sheet.written(
                lambda cell: Text(printable(cell)), lambda cell: Text(cell.plain, "bold")
            )
            for name, numeric in zip(header, sheet.numeric, strict=True):
                table.add_column(
                    name, justify="right" if numeric else "left", overflow="fold", no_wrap=numeric
                )
            for row in rows:
                table.add_row(*row)
            console.print(table)
        for note in sheet.notes:
            console.print(printable(note), style="dim")
        console.print()


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))


def markdown(sheets: Iterable[Sheet]) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    blocks = []
    for sheet in sheets:
        blocks.append(f"## {markdown_text(sheet.title)}")
        if sheet.rows:
            header, *rows = map(line, sheet.written(markdown_text, "**{}**".format))
            blocks.append("\n".join([header, line("--:" if n else ":--" for n in sheet.numeric), *rows]))
        if sheet.notes:
            blocks.append("\n".join(f"- {markdown_text(note)}" for note in sheet.notes))
    return "\n\n".join(blocks) + "\n"


def csv_text(sheet: Sheet) -> str:
    """No cell becomes a formula in a spreadsheet."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(sheet.written(inert, str))
    return buffer.getvalue()


def latex_text(text: str) -> str:
    """Needs no package and no font: a character that plain LaTeX lacks is spelt as its code point."""

    def written(character: str) -> str:
        base, *marks = list(unicodedata.normalize("NFD", character))
        if character in _LATEX or character.isascii():
            return _LATEX.get(character, character)
        if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _LATEX_ACCENTS:
            return f"\\{_LATEX_ACCENTS[marks[0]]}{{{base}}}"
        return f"(U+{ord(character):04X})"

    escaped = "".join(map(written, unicodedata.normalize("NFC", printable(text))))
    return re.sub(r"(?<=\w)\{-\}(?=\w)", "-", escaped)  # only a run of hyphens would become a dash


def latex(sheets: Iterable[Sheet]) -> str:
    blocks = []
    for sheet in (sheet for sheet in sheets if sheet.rows):
        cells = sheet.written(latex_text, r"\textbf{{{}}}".format)
        header, *rows = (" & ".join(row) + r" \\" for row in cells)
        columns = "".join("r" if numeric else "l" for numeric in sheet.numeric)
        caption = latex_text(" ".join([f"{sheet.title}.", *sheet.notes]))
        lines = [
            r"\begin{table}[htbp]",
            r"\centering\small",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\hline",
            header,
        ]
        lines += [r"\hline", *rows, r"\hline", r"\end{tabular}", rf"\caption{{{caption}}}", r"\end{table}"]
        blocks.append("\n".join(lines) + "\n")
    return "\n".join(blocks)
