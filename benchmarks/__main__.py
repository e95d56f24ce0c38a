"""Prints each benchmark's table as Markdown."""

import contextlib
import os
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from harness.places import data_folder
from harness.reports.sheet import markdown

SUITES = ("targets", "scale", "encoder")


def main(
    suites: Annotated[list[str] | None, typer.Argument(help=f"Of {', '.join(SUITES)}. Default: all.")] = None,
    joint: Annotated[
        Path | None, typer.Option(help="A trained joint model, to race against --marker.")
    ] = None,
    marker: Annotated[Path | None, typer.Option(help="A trained marker model on the same encoder.")] = None,
) -> None:
    """Needs the corpora, and a machine that is otherwise idle."""
    if joint and marker:
        print(markdown(import_module("benchmarks.race").measure(joint, marker)), flush=True)
    os.environ["RELBOARD_DATA"] = str(data_folder().resolve())
    for suite in suites or (() if joint else SUITES):
        if suite not in SUITES:
            raise typer.BadParameter(f"choose from {', '.join(SUITES)}.")
        module = import_module(f"benchmarks.{suite}")
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            os.environ["RELBOARD_RUNS"] = str(Path(folder, "runs"))
            print(markdown(module.measure()), flush=True)


if __name__ == "__main__":
    typer.run(main)
