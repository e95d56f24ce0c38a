"""A plot, and the two places that it is drawn on: the HTML page, and a file of its own."""

import io
import re
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from harness.reports.sheet import printable

INK, GRID, SERIES = "#1c2230", "#d9dde5", ("#1f63c6", "#b85c00", "#0b7f62", "#9a3fa8", "#b3264a", "#596275")
_VARIABLES = {INK: "--ink", GRID: "--line"} | {colour: f"--series{n}" for n, colour in enumerate(SERIES)}
_WIDTH = 5.4
_LETTERS_TO_AN_INCH = 12
_STYLE: Any = {
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
    **dict.fromkeys(("axes.edgecolor", "grid.color"), GRID),
    **{"svg.fonttype": "none", "svg.hashsalt": "relboard", "text.parse_math": False, "font.size": 10},
    **{"axes.spines.top": False, "axes.spines.right": False, "axes.grid": True, "axes.axisbelow": True},
    **{"xtick.major.size": 0, "ytick.major.size": 0, "legend.frameon": False},
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
}
# Without a date, the same results give the same file.
_METADATA: dict[str, dict[str, Any]] = {
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
}


@dataclass(frozen=True)
class Plot:
    caption: str
    description: str
    """What it shows, for those who cannot see it."""
    draw: Callable[[Axes], None]
    height: float = 3.2
    left: float = 0.6
    """Inches, like the height: the room for what is written beside the axes."""

    @property
    def svg(self) -> str:
        """For the page, whose theme may change the colours. Measuring the margins would double the time."""
        with _styled():
            figure = Figure(figsize=(_WIDTH, self.height))
            inner = self.height - 0.65
            axes = figure.add_axes(
                (self.left / _WIDTH, 0.5 / self.height, 1 - (self.left + 0.25) / _WIDTH, inner / self.height)
            )
            axes.xaxis.set_label_coords(0.5, -0.26 / inner)
            axes.yaxis.set_label_coords(-0.09, 0.5)
            axes.set_title("", y=1)
            self.draw_on(axes)
            svg = _saved(figure, "svg", transparent=True).decode()
        svg = re.sub(r"(?s)<style.*?</style>", "", svg[svg.index("<svg") :])
        return re.sub(f"(?<=: )({'|'.join(_VARIABLES)})", lambda c: f"var({_VARIABLES[c[0]]}, {c[0]})", svg)

    def draw_on(self, axes: Axes) -> None:
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        self.draw(axes)


def image(panels: Mapping[str, Plot], format: str) -> bytes:
    """One file of plots by their titles, two to a row, above their captions."""
    columns = min(len(panels), 2)
    rows = -(-len(panels) // columns)
    captions = " ".join(dict.fromkeys(plot.caption for plot in panels.values()))
    with _styled():
        height = max(plot.height for plot in panels.values()) + 0.3
        figure = Figure(figsize=(_WIDTH * columns, height * rows + 0.3), layout="constrained")
        for position, (title, plot) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, columns, position)
            room = int(_LETTERS_TO_AN_INCH * (_WIDTH - plot.left))
            axes.set_title(textwrap.fill(printable(title), room), fontsize=10, loc="left")
            plot.draw_on(axes)
        figure.supxlabel(textwrap.fill(printable(captions), 80 * columns), fontsize=8)
        return _saved(figure, format, dpi=200)


@contextmanager
def _styled() -> Iterator[None]:
    with (
        matplotlib.rc_context(_STYLE),
        warnings.catch_warnings(action="ignore"),
    ):  # of glyphs that a font lacks
        yield


def _saved(figure: Figure, format: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=format, metadata=_METADATA.get(format), **options)
    return buffer.getvalue()
