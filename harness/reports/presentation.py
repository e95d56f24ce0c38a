"""How a user wants a report shown, and the files that it goes to."""

from dataclasses import dataclass, replace
from pathlib import Path

from harness.failures import Failure
from harness.reports.destination import check_report_file
from harness.reports.disclosure import Disclosure
from harness.reports.report import Report, renderer
from harness.store.writing import Writer
from scorer.problems import InputError, unknown

_IMAGE_FORMATS = ("svg", "pdf", "png")
_PLOT_NEEDS = {
    "intervals": "a scored run",
    "precision-recall": "a scored run",
    "curve": "runs of one system with several values of --train-share",
    "sweep": "runs of one system with several values of an option, as --sweep makes",
}


@dataclass(frozen=True)
class Presentation:
    summary: bool
    out: str | Path | None
    format: str | None
    plot: str | Path | None
    plot_kind: str
    disclosure: Disclosure

    def check(self, writer: Writer) -> None:
        """Refuses before any slow work what `deliver` would refuse after it."""
        renderer(self._text_format)
        if self.plot_kind not in _PLOT_NEEDS:
            raise InputError(f"--plot-kind: {unknown('kind of plot', self.plot_kind, _PLOT_NEEDS)}")
        if self.plot and _ending(self.plot) not in _IMAGE_FORMATS:
            raise InputError(f"--plot {self.plot}: the name must end in .svg, .pdf or .png.")
        if self.plot and self.out and Path(self.plot).resolve() == Path(self.out).resolve():
            raise InputError(f"--plot and --out both name {self.out}. Give each a file of its own.")
        if self.out:
            check_report_file(writer, Path(self.out))
        if self.plot:
            writer.check(Path(self.plot))

    def deliver(self, report: Report, writer: Writer) -> Report:
        report = replace(
            report, disclosure=self.disclosure, summary="alone" if self.summary else report.summary
        )
        if not (report.tables or report.extras):  # every system failed, and an earlier file is worth more
            return report
        if self.out:
            writer.text(Path(self.out), report.render(self._text_format))
        if self.plot and (image := self._image(report, _ending(self.plot))):
            writer.text(Path(self.plot), [image])
        elif self.plot:  # raising would lose the table, and the failures that may be the cause
            cause = InputError(f"a plot of the kind {self.plot_kind} needs {_PLOT_NEEDS[self.plot_kind]}.")
            report.failures.append(Failure.of(str(self.plot), cause))
        return report

    @property
    def _text_format(self) -> str:
        return self.format or _ending(self.out or "") or "md"

    def _image(self, report: Report, format: str) -> bytes | None:
        from harness.reports import canvas, plots  # Matplotlib is slow to import

        tables = [table for table in report.tables if not table.is_published_only]
        panels = {table.title: plot for table in tables if (plot := plots.KINDS[self.plot_kind](table.rows))}
        return canvas.image(panels, format) if panels else None


def _ending(path: str | Path) -> str:
    return Path(path).suffix[1:].lower()
