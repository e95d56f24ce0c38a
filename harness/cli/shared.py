"""Arguments that several commands take, and how results are shown."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from harness.reports.report import Report
    from harness.reports.sheet import Sheet

Task = Annotated[str, Argument(help="A task's name, or a TOML file.")]
AnyTask = Annotated[str | None, Argument(help="A task's name, or a TOML file. Default: all.")]
System = Annotated[str, Argument(help="A system's name, A+B for a vote, or file.py:Class.")]
Split = Annotated[str, Option(help="dev, holdout or test.")]
AnySplit = Annotated[str | None, Option(help="dev, holdout, test or train.")]
Scenario = Annotated[int | None, Option(help="Only this scenario.")]
Gold = Annotated[Path | None, Option(help="Score against this file in place of the task's gold.")]
TrainOn = Annotated[str | None, Option(help="Splits and other tasks, such as train,dev,clinkart-it.")]
Seed = Annotated[int, Option(help="The first random seed.")]
Settings = Annotated[list[str] | None, Option("--set", metavar="[SYSTEM.]KEY=VALUE", help="Set an option.")]
Jobs = Annotated[int, Option(help="Run this many jobs at once, sharing the cores.")]
Record = Annotated[bool, Option("--record", help="Keep the result in leaderboards/.")]
Force = Annotated[bool, Option("--force", help="In a folder, replace texts and annotations that differ.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
From = Annotated[str | None, Option("--from", help="pubtator, brat, brat-sentences, xmi, jsonl or text.")]
To = Annotated[str | None, Option(help="pubtator, brat, brat-sentences, jsonl or csv.")]


def pairs(written: Iterable[str] | None) -> dict[str, str]:
    split = [item.partition("=") for item in written or ()]
    for key, sign, _ in split:
        if not sign:
            raise typer.BadParameter(f"'{key}' has no value. Expected KEY=VALUE.")
    return {key.strip(): value for key, _, value in split}


def show_sheets(sheets: Iterable["Sheet"]) -> None:
    from harness.reports.sheet import print_sheets

    print_sheets(sheets)


def show(report: "Report", as_json: bool) -> None:
    if as_json:
        sys.stdout.write(report.render("json"))
    else:
        show_sheets(report.sheets())
    for name, cause in dict.fromkeys((failure.name, failure.cause) for failure in report.failures):
        print(f"{name} failed: {cause}", file=sys.stderr)
    if report.failures:
        raise typer.Exit(2 if all(failure.is_bad_input for failure in report.failures) else 1)
