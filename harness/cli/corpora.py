"""Commands on corpora, models and one's own texts."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import harness
from harness.cli import shared
from harness.cli.shared import pairs, show_sheets

data = typer.Typer(help="Fetch and inspect corpora.", no_args_is_help=True, rich_markup_mode=None)


@data.command()
def fetch(
    task: shared.Task,
    submissions: Annotated[bool, Option("--submissions", help="Also the participants' submissions.")] = False,
) -> None:
    """Download a corpus, and check its hashes."""
    print(harness.fetch(task, submissions=submissions))


@data.command()
def inspect(task: shared.Task) -> None:
    """Show a corpus's sizes, labels and flaws."""
    show_sheets(harness.inspect(task))


def train(
    task: shared.Task,
    system: shared.System,
    out: Annotated[Path, Option(help="The model's folder.")],
    train_on: shared.TrainOn = None,
    seed: shared.Seed = 0,
    settings: shared.Settings = None,
) -> None:
    """Train a system, and keep the model in a folder."""
    print(harness.train(task, system, out, train_on=train_on, seed=seed, settings=pairs(settings)))


def predict(
    model: Annotated[Path, Argument(help="A folder from `train`.")],
    inputs: Annotated[
        list[str] | None, Argument(help="Files, folders or zips. Default: standard input.")
    ] = None,
    out: Annotated[Path | None, Option(help="Default: JSON Lines on standard output.")] = None,
    from_format: shared.From = None,
    to: shared.To = None,
    system: Annotated[str | None, Option(help="file.py:Class, for a model of your own system.")] = None,
    settings: shared.Settings = None,
    force: shared.Force = False,
) -> None:
    """Apply a model to your own texts."""
    harness.predict(
        model,
        inputs or ["-"],
        out and str(out),
        from_format=from_format,
        to=to,
        system=system,
        settings=pairs(settings),
        force=force,
    )


def convert(
    source: Annotated[Path, Argument(help="A file, a folder or a zip.")],
    out: Annotated[Path, Argument(help="A file or, for brat, a folder.")],
    from_format: shared.From = None,
    to: shared.To = None,
    force: shared.Force = False,
) -> None:
    """Convert between formats, and say what the target cannot hold."""
    harness.convert(source, out, from_format=from_format, to=to, force=force)


def available(system: Annotated[str | None, Argument(help="Show this system's options.")] = None) -> None:
    """List the tasks and the systems."""
    show_sheets(harness.available(system))
