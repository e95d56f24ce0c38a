"""Commands that run systems and read their records."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click
from click import argument, command, option

import harness
from harness.cli import shared
from harness.cli.shared import show, show_sheets


def _sweeps(
    context: click.Context, parameter: click.Parameter, written: Iterable[str]
) -> dict[str, list[str]]:
    return {key: values.split(",") for key, values in shared.pairs(context, parameter, written).items()}


_RUN_OPTIONS = [
    option("--split", default="dev", help="dev, holdout or test."),
    option("--folds", type=int, help="Cross-validate over this many folds."),
    shared.train_on,
    shared.seed,
    option("--seeds", default=1, help="Repeat with this many seeds."),
    shared.settings,
    option(
        "--sweep", multiple=True, callback=_sweeps, metavar="KEY=A,B", help="Try each value of an option."
    ),
    option("--gold-targets", is_flag=True, help="Supply the gold targets; not ranked."),
    shared.record,
    shared.jobs,
    option("--scheduler", metavar="ADDRESS", help="Run the jobs on a Dask cluster."),
    option("--fresh", is_flag=True, help="Train and predict again, whatever is cached."),
    shared.as_json,
]


def _run_options(function: Callable[..., None]) -> Callable[..., None]:
    for add_option in reversed(_RUN_OPTIONS):  # as stacked decorators apply, from the last
        function = add_option(function)
    return function


@command(epilog=shared.TASK_AND_SYSTEM)
@argument("task")
@argument("systems", nargs=-1, metavar="[SYSTEM]...")
@_run_options
def compare(as_json: bool, **choices: Any) -> None:
    """Run systems, score them, and print the leaderboard.

    With no SYSTEM, it runs every system that needs no download.
    """
    show(harness.compare(**choices), as_json)


@command(epilog=shared.TASK_AND_SYSTEM)
@argument("task")
@argument("system")
@_run_options
def run(system: str, as_json: bool, **choices: Any) -> None:
    """Run one system, and print its scores."""
    # `harness.run` raises where a system fails, and would print nothing of the seeds that did not.
    show(harness.compare(systems=[system], **choices), as_json)


@command(epilog=shared.TASK)
@argument("task", required=False)
@shared.split
@option("--format", help="md, tex, csv, html or json. Default: by --out.")
@option("--out", type=Path, help="Write to this file.")
@option("--history", is_flag=True, help="F1 by version, from git.")
@shared.as_json
def leaderboard(format: str | None, out: Path | None, as_json: bool, **choices: Any) -> None:
    """Render the recorded runs, with the published results.

    With no TASK, it renders those of every task.
    """
    format = "json" if as_json else format
    report = harness.leaderboard(out=out, format=format, **choices)
    if format and not out:
        sys.stdout.write(report.render(format))
    elif not out:
        show_sheets(report.sheets())


@command(epilog=shared.TASK_AND_SYSTEM)
@argument("task", required=False)
@argument("systems", nargs=-1, metavar="[SYSTEM]...")
@shared.split
@shared.settings
@option("--tolerance", default=0.0, help="The drop allowed, in F1 from 0 to 1.")
@option("--against", metavar="GIT_REF", help="Use the records at this commit.")
@option("--all", "everything", is_flag=True, help="Rerun the neural systems too.")
@option("--record", is_flag=True, help="Accept the new figures.")
@option("--format", type=click.Choice(["md"]), help="Print Markdown, for a pull request.")
@option("--out", type=Path, help="Also write the report here, as Markdown.")
@shared.jobs
def check(format: str | None, out: Path | None, **choices: Any) -> None:
    """Rerun the recorded systems, and fail if F1 has fallen.

    With no TASK, it checks every task, and with no SYSTEM, the quick systems.
    """
    from harness.reports.sheet import markdown

    outcome = harness.check(out=out, **choices)
    if format and not out:
        sys.stdout.write(markdown(outcome.sheets()))
    else:
        show_sheets(outcome.sheets())
    for error in outcome.errors:
        click.echo(error, err=True)
    sys.exit(2 if outcome.errors else int(not outcome.passed))
