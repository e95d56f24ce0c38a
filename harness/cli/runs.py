"""Commands that run systems and read their records."""

import inspect
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import harness
from harness.cli import shared
from harness.cli.shared import pairs, show, show_sheets

Systems = Annotated[list[str] | None, Argument(help="Default: every system that needs no download.")]


def compare(
    task: shared.Task,
    systems: Systems = None,
    split: shared.Split = "dev",
    folds: Annotated[int | None, Option(help="Cross-validate over this many folds.")] = None,
    train_on: shared.TrainOn = None,
    seed: shared.Seed = 0,
    seeds: Annotated[int, Option(help="Repeat with this many seeds.")] = 1,
    settings: shared.Settings = None,
    sweep: Annotated[list[str] | None, Option(metavar="KEY=A,B", help="Try each value of an option.")] = None,
    gold_targets: Annotated[
        bool, Option("--gold-targets", help="Supply the gold targets; not ranked.")
    ] = False,
    record: shared.Record = False,
    jobs: shared.Jobs = 1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run the jobs on a Dask cluster.")
    ] = None,
    fresh: Annotated[bool, Option("--fresh", help="Train and predict again, whatever is cached.")] = False,
    as_json: shared.Json = False,
) -> None:
    """Run systems, score them, and print the leaderboard."""
    report = harness.compare(
        task,
        systems or (),
        split=split,
        folds=folds,
        train_on=train_on,
        seed=seed,
        seeds=seeds,
        settings=pairs(settings),
        sweep={key: values.split(",") for key, values in pairs(sweep).items()},
        gold_targets=gold_targets,
        record=record,
        jobs=jobs,
        scheduler=scheduler,
        fresh=fresh,
    )
    show(report, as_json)


def run(**choices: object) -> None:
    """Run one system, and print its scores."""
    compare(systems=[choices.pop("system")], **choices)  # type: ignore[arg-type, list-item]


def _with_one_system() -> None:
    """Gives `run` the parameters of `compare`, so that the two cannot drift apart."""
    signature = inspect.signature(compare)
    task, systems, *options = signature.parameters.values()
    system = systems.replace(name="system", annotation=shared.System, default=inspect.Parameter.empty)
    run.__signature__ = signature.replace(parameters=[task, system, *options])  # type: ignore[attr-defined]


_with_one_system()


def leaderboard(
    task: shared.AnyTask = None,
    split: shared.AnySplit = None,
    format: Annotated[str | None, Option(help="md, tex, csv, html or json. Default: by --out.")] = None,
    out: Annotated[Path | None, Option(help="Write to this file.")] = None,
    history: Annotated[bool, Option("--history", help="F1 by version, from git.")] = False,
    as_json: shared.Json = False,
) -> None:
    """Render the recorded runs, with the published results."""
    format = "json" if as_json else format
    report = harness.leaderboard(task, split=split, history=history, out=out, format=format)
    if format and not out:
        sys.stdout.write(report.render(format))
    elif not out:
        show_sheets(report.sheets())


def check(
    task: shared.AnyTask = None,
    systems: Annotated[list[str] | None, Argument(help="Default: the quick ones.")] = None,
    split: shared.AnySplit = None,
    settings: shared.Settings = None,
    tolerance: Annotated[float, Option(help="The drop allowed, in F1 from 0 to 1.")] = 0.0,
    against: Annotated[str | None, Option(metavar="GIT_REF", help="Use the records at this commit.")] = None,
    everything: Annotated[bool, Option("--all", help="Rerun the neural systems too.")] = False,
    record: Annotated[bool, Option("--record", help="Accept the new figures.")] = False,
    format: Annotated[str | None, Option(help="md prints Markdown, for a pull request.")] = None,
    out: Annotated[Path | None, Option(help="Also write the report here, as Markdown.")] = None,
    jobs: shared.Jobs = 1,
) -> None:
    """Rerun the recorded systems, and fail if F1 has fallen."""
    from harness.reports.sheet import markdown

    if format not in (None, "md"):
        raise typer.BadParameter("the only --format is md.")
    outcome = harness.check(
        task,
        systems or (),
        split=split,
        settings=pairs(settings),
        tolerance=tolerance,
        against=against,
        everything=everything,
        record=record,
        jobs=jobs,
        out=out,
    )
    if format and not out:
        sys.stdout.write(markdown(outcome.sheets()))
    else:
        show_sheets(outcome.sheets())
    for error in outcome.errors:
        typer.echo(error, err=True)
    raise typer.Exit(2 if outcome.errors else int(not outcome.passed))
