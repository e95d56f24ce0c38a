"""Commands that run systems and read their records."""

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click import argument, command, option

import harness
from harness.cli import shared
from harness.cli.shared import show_as, show_sheets

if TYPE_CHECKING:
    from harness.reports.report import Report


def _sweeps(
    context: click.Context, parameter: click.Parameter, written: Iterable[str]
) -> dict[str, list[str]]:
    return {key: values.split(",") for key, values in shared.pairs(context, parameter, written).items()}


_force = option("--force", is_flag=True, help="Let --out replace a file that is no earlier report.")
_REPORT_OPTIONS = [
    option("--summary", is_flag=True, help="One table, of systems by tasks and scenarios."),
    option("--format", help="md, tex, csv, html or json. Default: by --out."),
    option("--out", type=Path, help="Write to this file."),
    _force,
    option("--plot", type=Path, help="Draw it in this .svg, .pdf or .png file."),
    option("--plot-kind", metavar="KIND", help="intervals, precision-recall, curve or sweep."),
    option("--show-test", is_flag=True, help="Let an HTML page quote a test set that is not public."),
    option("--no-text", is_flag=True, help="Let an HTML page quote no corpus text."),
    shared.as_json,
]
_RUN_OPTIONS = [
    option("--split", default="dev", help="dev, holdout or test."),
    option("--folds", type=int, help="Cross-validate over this many folds."),
    shared.train_on,
    option("--train-share", default="1", metavar="A,B", help="Train on these shares, such as 0.1,0.5,1."),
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
    *_REPORT_OPTIONS,
]


_Command = Callable[..., None]
_TASKS_AND_SYSTEM = f"{shared.TASK} Several are joined by commas. {shared.SYSTEM}"


def _with(options: Sequence[Callable[[_Command], _Command]]) -> Callable[[_Command], _Command]:
    """Applies them as stacked decorators would, from the last."""
    return lambda function: reduce(lambda own, add_option: add_option(own), reversed(options), function)


def _report(verb: Callable[..., Report], as_json: bool, format: str | None, **choices: Any) -> None:
    format = "json" if as_json else format
    show_as(verb(format=format, **choices), None if choices["out"] else format or "text")


@command(epilog=_TASKS_AND_SYSTEM)
@argument("task")
@argument("systems", nargs=-1, metavar="[SYSTEM]...")
@_with(_RUN_OPTIONS)
def compare(as_json: bool, **choices: Any) -> None:
    """Run systems, score them, and print the leaderboard.

    With no SYSTEM, it runs every system that needs no download.
    """
    _report(harness.compare, as_json, **choices)


@command(epilog=_TASKS_AND_SYSTEM)
@argument("task")
@argument("system")
@_with(_RUN_OPTIONS)
def run(system: str, as_json: bool, **choices: Any) -> None:
    """Run one system, and print its scores."""
    # `harness.run` raises where a system fails, and would print nothing of the seeds that did not.
    _report(harness.compare, as_json, systems=[system], **choices)


@command(epilog=f"{shared.TASK} Several are joined by commas. SYSTEM is a recorded system, or a row's name.")
@argument("task", required=False)
@argument("systems", nargs=-1, metavar="[SYSTEM]...")
@shared.split
@option("--history", is_flag=True, help="F1 by version, from git.")
@_with(_REPORT_OPTIONS)
def leaderboard(as_json: bool, **choices: Any) -> None:
    """Render the recorded runs, with the published results.

    With no TASK, it renders those of every task, after a summary.
    """
    _report(harness.leaderboard, as_json, **choices)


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
@_force
@option("--show-test", is_flag=True, help="List the changes in a test set that is not public.")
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
