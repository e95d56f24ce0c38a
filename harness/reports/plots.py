"""Each kind of plot of a table's rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullLocator

from harness.reports import series
from harness.reports.canvas import GRID, INK, SERIES, Plot
from harness.reports.series import Family
from harness.reports.sheet import percent, printable
from harness.reports.standings import mean_of
from harness.reports.tables import Row
from harness.store.records import setting_text

_MARKERS = "osD^vP*X"
_NEAR = 26, 14  # pixels across and up, within which two points share a label

Point = tuple[float, float]


def of_table(rows: Sequence[Row]) -> list[Plot]:
    """Those of the page."""
    return [plot for kind in (intervals, precision_and_recall, speed) if (plot := kind(rows))]


def intervals(rows: Sequence[Row]) -> Plot | None:
    rows = [row for row in rows if row.f1 is not None]
    if not rows:
        return None
    names = [_short(row.name) for row in rows]

    def draw(axes: Axes) -> None:
        for place, row in enumerate(rows):
            if row.interval:
                axes.plot([100 * end for end in row.interval], [place] * 2, color=SERIES[0], linewidth=1.5)
            axes.plot(_f1(row), place, **_look(row))
        _name_rows(axes, names)

    return Plot(
        f"F1 with its 95% interval.{_about_diamonds(rows)}",
        _listed(rows, lambda row: " to ".join(map(percent, row.interval or (row.f1,)))),
        draw,
        height=max(0.8 + 0.22 * len(rows), 2.2),
        left=0.3 + 0.075 * max(map(len, names)),
    )


def precision_and_recall(rows: Sequence[Row]) -> Plot | None:
    rows = [row for row in rows if row.precision is not None]

    def draw(axes: Axes) -> None:
        _scatter(axes, rows, list(map(_recall_and_precision, rows)))
        axes.set(xlabel="Recall", ylabel="Precision")

    told = _listed(rows, lambda row: f"precision {percent(row.precision)}, recall {percent(row.recall)}")
    caption = f"Precision against recall. Numbers are ranks.{_about_diamonds(rows)}"
    return Plot(caption, told, draw) if rows else None


def speed(rows: Sequence[Row]) -> Plot | None:
    def seconds(row: Row) -> float | None:
        return mean_of(row, lambda _, result: result.predict_seconds)

    rows = [row for row in rows if seconds(row) is not None]

    def draw(axes: Axes) -> None:
        axes.set(xscale="log", xlabel="Seconds to predict", ylabel="F1")
        _scatter(axes, rows, [(max(seconds(row) or 0, 0.001), _f1(row)) for row in rows])
        low, high = axes.get_xlim()
        axes.set_xlim(low / 3, high * 3)
        _plain_numbers(axes)

    told = _listed(rows, lambda row: f"{percent(row.f1)} in {seconds(row):.3g} s")
    return Plot("F1 against prediction time. Numbers are ranks.", told, draw) if rows else None


def curve(rows: Sequence[Row]) -> Plot | None:
    family = series.by_share(rows)
    return _f1_along(family, "Share of the training documents") if family else None


def sweep(rows: Sequence[Row]) -> Plot | None:
    family = series.by_option(rows)
    return _f1_along(family, family.varied) if family else None


def trade_off(rows: Sequence[Row]) -> Plot | None:
    """Precision against recall, to be read without a table. The runs of a sweep are joined by a line."""
    if not (ranked := precision_and_recall(rows)):
        return None
    family = series.by_option(rows) or Family("", {})
    values = {row.name: setting_text(value) for line in family.lines.values() for value, row in line.items()}
    rows = [row for row in rows if row.precision is not None]

    def draw(axes: Axes) -> None:
        for line, look in zip(family.lines.values(), _line_looks(), strict=False):
            points = [_recall_and_precision(line[value]) for value in family.values if value in line]
            axes.plot(*zip(*points, strict=True), **look)
        if values:
            _legend(axes, family)
        for row in (row for row in rows if row.name not in values):
            axes.plot(*_recall_and_precision(row), marker=_look(row)["marker"], color=INK)
        labels = [values.get(row.name) or _short(row.name) for row in rows]
        _label_points(axes, list(map(_recall_and_precision, rows)), labels)
        axes.set(xlabel="Recall", ylabel="Precision")

    swept = f" Points on a line are values of {family.varied}." if values else ""
    return Plot(f"Precision against recall.{swept}{_about_diamonds(rows)}", ranked.description, draw)


KINDS: Mapping[str, Callable[[Sequence[Row]], Plot | None]] = {
    "intervals": intervals,
    "curve": curve,
    "sweep": sweep,
    "precision-recall": trade_off,
}


def _f1_along(family: Family, axis: str) -> Plot:
    values = family.values
    rows = [row for line in family.lines.values() for row in line.values()]
    has_seeds = all(row.sd is not None for row in rows)
    places: list[Any] = values if all(map(series.is_number, values)) else list(range(len(values)))

    def band(row: Row) -> Point:
        f1, sd = row.f1 or 0, row.sd or 0
        low, high = (f1 - sd, f1 + sd) if has_seeds or not row.interval else row.interval
        return 100 * low, 100 * high

    def draw(axes: Axes) -> None:
        for line, look in zip(family.lines.values(), _line_looks(), strict=False):
            own = {place: line[value] for place, value in zip(places, values, strict=True) if value in line}
            axes.plot(list(own), list(map(_f1, own.values())), **look)
            lows, highs = zip(*map(band, own.values()), strict=True)
            axes.fill_between(list(own), lows, highs, color=look["color"], alpha=0.15, linewidth=0)
        if places[0] > 0 and places[-1] > 20 * places[0]:  # as learning rates do
            axes.set_xscale("log")
            _plain_numbers(axes)
        if len(values) <= 8:
            axes.set_xticks(places, [_short(setting_text(value), 16) for value in values])
        axes.set(xlabel=axis, ylabel="F1")
        _legend(axes, family)

    spread = "one standard deviation over the seeds" if has_seeds else "the 95% interval"
    return Plot(f"The band is {spread}.", _listed(rows, lambda row: percent(row.f1)), draw)


def _f1(row: Row) -> float:
    return 100 * (row.f1 or 0)


def _recall_and_precision(row: Row) -> Point:
    return 100 * (row.recall or 0), 100 * (row.precision or 0)


def _short(name: str, most: int = 30) -> str:
    return printable(name if len(name) <= most else f"{name[: most - 9]}…{name[-8:]}")


def _listed(rows: Sequence[Row], figure: Callable[[Row], str]) -> str:
    return "; ".join(f"{row.name}: {figure(row)}" for row in rows) + "."


def _about_diamonds(rows: Sequence[Row]) -> str:
    return "" if all(row.runs for row in rows) else " Diamonds are published figures."


def _look(row: Row) -> dict[str, Any]:
    return (
        {"marker": "o", "color": SERIES[0]}
        if row.runs
        else {"marker": "D", "color": SERIES[1], "mfc": "none"}
    )


def _line_looks() -> Iterator[dict[str, Any]]:
    """Markers tell the lines apart in print too."""
    return ({"marker": marker, "color": colour} for marker, colour in zip(cycle(_MARKERS), cycle(SERIES)))


def _legend(axes: Axes, family: Family) -> None:
    names = [_short(name, 32) for name in family.lines]
    axes.legend(axes.lines, names, loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2, fontsize=9)


def _plain_numbers(axes: Axes) -> None:
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_locator(NullLocator())


def _scatter(axes: Axes, rows: Sequence[Row], points: Sequence[Point]) -> None:
    """Points carry their rank, which the table explains; names would overlap."""
    for row, point in zip(rows, points, strict=True):
        axes.plot(*point, **_look(row))
    _label_points(axes, points, [str(row.rank or "–") for row in rows])


def _label_points(axes: Axes, points: Sequence[Point], labels: Sequence[str]) -> None:
    axes.margins(0.12)
    axes.autoscale_view()
    pixels = axes.transData.transform(points)
    clusters: dict[int, list[str]] = {}  # by the position of the first point
    for position, label in enumerate(labels):
        near = (first for first in clusters if (abs(pixels[first] - pixels[position]) < _NEAR).all())
        clusters.setdefault(next(near, position), []).append(label)
    for first, own in clusters.items():
        axes.annotate(
            ", ".join(own), points[first], xytext=(0, 6), textcoords="offset points", ha="center", fontsize=9
        )


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    """As text beside the axes: a tick takes ten times as long to make."""
    axes.yaxis.set_major_locator(NullLocator())
    axes.set(xlabel="F1", ylim=(len(names) - 0.4, -0.6))
    axes.hlines(
        range(len(names)), 0, 1, transform=axes.get_yaxis_transform(), color=GRID, linewidth=0.5, zorder=0
    )
    for place, name in enumerate(names):
        axes.text(-0.02, place, name, transform=axes.get_yaxis_transform(), ha="right", va="center")
