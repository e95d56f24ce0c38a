"""The page's plots, as inline SVG that takes its colours from the page's theme."""

import io
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from harness.reports.sheet import printable
from harness.reports.standings import mean_of
from harness.reports.tables import Row

# Placeholders, which become the page's CSS variables.
_INK, _GRID, _SERIES = "#000001", "#000002", ("#000003", "#000004", "#000005", "#000006")
_VARIABLES = {_INK: "--ink", _GRID: "--line"} | {colour: f"--series{n}" for n, colour in enumerate(_SERIES)}
_MARKERS = "osD^vP*X"
_WIDTH = 5.4
_STYLE: Any = {
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), _INK),
    **dict.fromkeys(("axes.edgecolor", "grid.color"), _GRID),
    **{"svg.fonttype": "none", "svg.hashsalt": "relboard", "text.parse_math": False, "font.size": 10},
    **{"axes.spines.top": False, "axes.spines.right": False, "axes.grid": True, "axes.axisbelow": True},
    **{"xtick.major.size": 0, "ytick.major.size": 0, "legend.frameon": False},
}


@dataclass(frozen=True)
class Plot:
    caption: str
    svg: str


def _short(name: str, most: int = 26) -> str:
    return printable(name if len(name) <= most else f"{name[: most - 9]}…{name[-8:]}")


def _plot(
    caption: str, draw: Callable[[Axes], None], height: float, left: float = 0.6, top: float = 0.15
) -> Plot:
    """Margins are in inches and fixed, because measuring the text would take longer than drawing it."""
    with (
        matplotlib.rc_context(_STYLE),
        warnings.catch_warnings(action="ignore"),
    ):  # the browser has the glyphs
        figure = Figure(figsize=(_WIDTH, height))
        axes = figure.add_axes(
            (left / _WIDTH, 0.5 / height, (_WIDTH - left - 0.25) / _WIDTH, (height - 0.5 - top) / height)
        )
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        # Fixed places for the titles, for the same reason.
        axes.xaxis.set_label_coords(0.5, -0.26 / (height - 0.5 - top))
        axes.yaxis.set_label_coords(-0.09, 0.5)
        axes.set_title("", y=1)
        draw(axes)
        buffer = io.StringIO()
        figure.savefig(
            buffer,
            format="svg",
            transparent=True,
            metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")),
        )
    svg = buffer.getvalue()
    svg = re.sub(r"(?s)<style.*?</style>", "", svg[svg.index("<svg") :])
    return Plot(caption, re.sub(r"(?<=: )#00000[1-6]", lambda colour: f"var({_VARIABLES[colour[0]]})", svg))


def _scatter(axes: Axes, rows: Sequence[Row], points: Sequence[tuple[float, float]]) -> None:
    """Points carry their rank, which the table explains; names would overlap."""
    for row, point in zip(rows, points, strict=True):
        axes.plot(*point, **_look(row))
    axes.margins(0.12)
    axes.autoscale_view()
    clusters: list[tuple[tuple[float, float], float, float, list[str]]] = []  # close points share a label
    for row, point, (x, y) in zip(rows, points, axes.transData.transform(points), strict=True):
        if not (near := [ranks for _, a, b, ranks in clusters if abs(a - x) < 26 and abs(b - y) < 14]):
            clusters.append((point, x, y, []))
        (near[0] if near else clusters[-1][3]).append(str(row.rank or "–"))
    for point, _, _, ranks in clusters:
        axes.annotate(
            ",".join(ranks), point, xytext=(0, 6), textcoords="offset points", ha="center", fontsize=9
        )


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    """As text beside the axes: a tick takes ten times as long to make."""
    axes.yaxis.set_major_locator(NullLocator())
    axes.set(xlabel="F1", ylim=(len(names) - 0.4, -0.6))
    axes.hlines(
        range(len(names)), 0, 1, transform=axes.get_yaxis_transform(), color=_GRID, linewidth=0.5, zorder=0
    )
    for place, name in enumerate(names):
        axes.text(-0.02, place, name, transform=axes.get_yaxis_transform(), ha="right", va="center")


def _look(row: Row) -> dict[str, Any]:
    return (
        {"marker": "o", "color": _SERIES[0]}
        if row.runs
        else {"marker": "D", "color": _SERIES[1], "mfc": "none"}
    )


def of_table(rows: Sequence[Row]) -> list[Plot]:
    rows = [row for row in rows if row.f1 is not None]

    def f1(axes: Axes) -> None:
        for place, row in enumerate(rows):
            if row.interval:
                axes.plot([100 * end for end in row.interval], [place] * 2, color=_SERIES[0], linewidth=1.5)
            axes.plot(100 * (row.f1 or 0), place, **_look(row))
        _name_rows(axes, [_short(row.name) for row in rows])

    def precision_and_recall(axes: Axes) -> None:
        _scatter(axes, complete, [(100 * (row.recall or 0), 100 * (row.precision or 0)) for row in complete])
        axes.set(xlabel="Recall", ylabel="Precision")

    def speed(axes: Axes) -> None:
        axes.set(xscale="log", xlabel="Seconds to predict", ylabel="F1")
        _scatter(
            axes,
            [row for row, _ in timed],
            [(max(seconds, 0.001), 100 * (row.f1 or 0)) for row, seconds in timed],
        )
        low, high = axes.get_xlim()
        axes.set_xlim(low / 3, high * 3)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.xaxis.set_minor_locator(NullLocator())

    complete = [row for row in rows if row.precision is not None]
    timed = [
        (row, s) for row in rows if (s := mean_of(row, lambda _, result: result.predict_seconds)) is not None
    ]
    diamonds = " Diamonds are published figures." if not all(row.runs for row in rows) else ""
    plots = [
        _plot(
            f"F1 with its 95% interval.{diamonds}",
            f1,
            max(0.8 + 0.22 * len(rows), 2.2),
            left=min(0.3 + 0.075 * max(len(row.name) for row in rows), 2.2),
        )
    ]
    if complete:
        plots.append(_plot("Precision against recall. Numbers are ranks.", precision_and_recall, 3.2))
    if timed:
        plots.append(_plot("F1 against prediction time. Numbers are ranks.", speed, 3.2))
    return plots


def _series(axes: Axes, lines: Mapping[str, tuple[Sequence[float], Sequence[float]]], linestyle: str) -> None:
    drawn = [
        axes.plot(*points, marker=marker, color=colour, linestyle=linestyle, mfc="none", markeredgewidth=1.5)[
            0
        ]
        for points, marker, colour in zip(lines.values(), cycle(_MARKERS), cycle(_SERIES))
    ]
    names = [_short(name, 22) for name in lines]
    axes.figure.legend(drawn, names, loc="upper center", ncols=2, fontsize=9, borderaxespad=0)


def by_label(scores: Mapping[str, Mapping[str, float]]) -> Plot:
    """For the first few systems, from F1 by label for each."""
    shown = dict(list(scores.items())[: len(_SERIES)])
    labels = list(dict.fromkeys(label for own in shown.values() for label in own))[:30]

    def draw(axes: Axes) -> None:
        places = range(len(labels))
        _series(
            axes,
            {name: ([100 * own.get(label, 0) for label in labels], places) for name, own in shown.items()},
            "",
        )
        _name_rows(axes, [_short(label, 14) for label in labels])
        axes.set_xlim(-3, 103)

    return _plot("F1 by label, for the leading systems.", draw, 1.4 + 0.22 * len(labels), left=1.2, top=0.55)


def over_time(versions: Sequence[str], scores: Mapping[str, Mapping[int, float]]) -> Plot:
    """From each system's F1 at some positions of `versions`."""

    def draw(axes: Axes) -> None:
        _series(
            axes, {name: (list(own), [100 * f1 for f1 in own.values()]) for name, own in scores.items()}, "-"
        )
        step = len(versions) // 6 + 1
        axes.set_xticks(range(len(versions))[::step], list(versions)[::step], fontsize=8)
        axes.set(ylabel="F1", xlim=(-0.5, len(versions) - 0.5))

    top = 0.2 + 0.2 * ((len(scores) + 1) // 2)
    return _plot("F1 by version, from the records' git history.", draw, 2.8 + top, top=top)
