"""Prints each benchmark's table as Markdown."""

import contextlib
import os
import tempfile
from importlib import import_module
from pathlib import Path

import click

from harness.places import data_folder
from harness.reports.sheet import markdown

SUITES = ("targets", "scale", "tables", "encoder")


@click.command()
@click.argument("suites", nargs=-1, type=click.Choice(SUITES))
@click.option("--joint", type=Path, help="A trained joint model, to race against --marker.")
@click.option("--marker", type=Path, help="A trained marker model on the same encoder.")
def main(suites: tuple[str, ...], joint: Path | None, marker: Path | None) -> None:
    """Run the suites named, or else all. They need the corpora, and a machine that is otherwise idle."""
    if bool(joint) != bool(marker):
        raise click.UsageError("the race needs both --joint and --marker.")
    if joint:
        print(markdown(import_module("benchmarks.race").measure(joint, marker)), flush=True)
    os.environ["RELBOARD_DATA"] = str(data_folder().resolve())
    for suite in suites or (() if joint else SUITES):
        module = import_module(f"benchmarks.{suite}")
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            os.environ["RELBOARD_RUNS"] = str(Path(folder, "runs"))
            print(markdown(module.measure()), flush=True)


if __name__ == "__main__":
    main()
