"""The report that `compare`, `run`, `score` and `leaderboard` return."""

from __future__ import annotations  # `inspect.signature` would look up names that only mypy imports

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from harness.failures import Failure
from harness.reports import sheet
from harness.reports.disclosure import Disclosure
from harness.reports.series import curve_sheet
from harness.reports.sheet import DrawnAsSheets, Sheet
from harness.reports.standings import further_sheet, sheet_of
from harness.reports.summary import summary_sheets
from harness.reports.tables import Row, Table, tables_of, with_published
from harness.store.records import Record
from scorer.formats.rows import inert
from scorer.problems import Handling, InputError, unknown

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class Report(DrawnAsSheets):
    tables: list[Table]
    failures: list[Failure] = field(default_factory=list)
    extras: list[Sheet] = field(default_factory=list)
    """Further tables, such as an error analysis."""
    task_files: Mapping[str, Path] = field(default_factory=dict)
    """Those that the user named, by task. The page runs the code of no other, whatever a record says."""
    disclosure: Disclosure = field(default_factory=Disclosure)
    summary: Literal["none", "first", "alone"] = "none"
    """Where the table of systems by tasks and scenarios stands."""

    @classmethod
    def of(
        cls,
        records: Sequence[Record],
        failures: Iterable[Failure] = (),
        *,
        statistics: bool = True,
        published: Iterable[str] | None = None,
        order: Sequence[str] = (),
    ) -> Report:
        """`published`, even if empty, adds published figures to test tables; its tasks get theirs in any case.

        Tasks stand in the `order` given, or else in that of their names.
        """
        tables = tables_of(records)
        if published is not None:
            tables = with_published(tables, published)
        tables.sort(key=lambda table: order.index(table.task) if table.task in order else len(order))
        for table in tables:
            table.rank()
            if statistics and not table.is_published_only:
                table.add_statistics()
        extras = [own for table in tables for own in (further_sheet(table), curve_sheet(table)) if own]
        return cls(tables, list(failures), extras)

    @property
    def results(self) -> list[dict[str, Any]]:
        """One for each system, seed and table, with metrics from 0 to 1. Published rows have no counts."""
        return [found for table in self.tables for row in table.rows for found in _results(table, row)]

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        frame = pd.json_normalize(
            [{k: v for k, v in r.items() if k not in ("repairs", "options")} for r in self.results]
        )
        frame.columns = frame.columns.astype(str).str.removeprefix("counts.")
        return frame.convert_dtypes()

    def sheets(self, *, provenance: bool = False) -> list[Sheet]:
        opening = [] if self.summary == "none" else summary_sheets(self.tables)
        if self.summary == "alone":
            return opening
        return opening + [sheet_of(table, provenance) for table in self.tables] + self.extras

    def render(self, format: str) -> str:
        return renderer(format)(self)

    def _repr_html_(self) -> str:
        failed = [Sheet(f"{failure.name} failed", [], [], [failure.cause]) for failure in self.failures]
        return super()._repr_html_() + "".join(own._repr_html_() for own in failed)


def _results(table: Table, row: Row) -> Iterable[dict[str, Any]]:
    about = {
        "task": table.task,
        "system": row.name,
        "name": row.name,
        "split": table.split,
        "scenario": table.scenario,
        "part": table.part,
    }
    standing = {"rank": row.rank} | ({"source": row.source} if row.source else {})
    if not row.runs and row.f1 is not None:
        yield about | {"precision": row.precision, "recall": row.recall, "f1": row.f1} | standing
    for record, result in row.runs:
        yield about | standing | {
            "system": record.system or record.name,
            **result.scores._asdict(),
            "counts": {name: n for name, n in result.total.items() if name != result.metric.unofficial},
            **{name: own._asdict() for name, own in result.further_scores.items()},
            "metric": result.metric.title,
            "strict_f1": result.strict_f1,
            "f1_low": row.interval and row.interval[0],
            "f1_high": row.interval and row.interval[1],
            "f1_mean": row.f1,
            "f1_sd": row.sd,
            "p_against_best": row.p,
            "seed": record.seed,
            "options": record.options,
            "train_on": ",".join(record.train_on),
            "train_share": record.train_share,
            "train_seconds": record.train_seconds,
            "predict_seconds": result.predict_seconds,
            "repairs": [str(problem) for problem in result.problems if problem.handling is Handling.REPAIRED],
            "official_reads_as_meant": not any(problem.is_fault for problem in result.problems),
        } | ({"reported": record.reported} if record.reported else {})  # fmt: skip


def _json(report: Report) -> str:
    content: dict[str, Any] = {"results": report.results}
    if report.failures:
        content["failures"] = [
            {"system": failure.name, "cause": failure.cause} for failure in report.failures
        ]
    if further := report.sheets() if report.summary == "alone" else report.extras:
        content["tables"] = [vars(own) | {"bold": sorted(own.bold)} for own in further]
    return json.dumps(content, indent=1, default=str) + "\n"


def _csv(report: Report) -> str:
    if report.summary == "alone":
        return "".join(map(sheet.csv_text, summary_sheets(report.tables, as_numbers=True)))
    frame = report.frame()
    for column in frame.columns[frame.dtypes == "string"]:
        frame[column] = frame[column].map(inert, na_action="ignore")
    return frame.to_csv(index=False, lineterminator="\n")


def _html(report: Report) -> str:
    from harness.reports.page import page

    if report.summary == "alone":
        return page(report.tables, report.sheets(), report.task_files, report.disclosure, summary_alone=True)
    return page(report.tables, report.extras, report.task_files, report.disclosure)


def renderer(format: str) -> Callable[[Report], str]:
    if format not in _RENDERERS:
        raise InputError(unknown("format", format, _RENDERERS))
    return _RENDERERS[format]


_RENDERERS: dict[str, Callable[[Report], str]] = {
    "md": lambda report: sheet.markdown(report.sheets(provenance=True)),
    "tex": lambda report: sheet.latex(report.sheets()),
    "csv": _csv,
    "json": _json,
    "html": _html,
}
