"""Commands on corpora, models and one's own texts."""

from pathlib import Path
from typing import Any

from click import argument, command, group, option

import harness
from harness.cli import shared
from harness.cli.shared import show_sheets


@group()
def data() -> None:
    """Fetch, inspect and export corpora."""


@data.command(epilog=shared.TASK)
@argument("task")
@option("--submissions", is_flag=True, help="Also the participants' submissions.")
def fetch(**choices: Any) -> None:
    """Download a corpus, and check its hashes."""
    print(harness.fetch(**choices))


@data.command(epilog=shared.TASK)
@argument("task")
def inspect(task: str) -> None:
    """Show a corpus's sizes, labels and flaws."""
    show_sheets(harness.inspect(task))


@data.command(epilog=shared.TASK)
@argument("task")
@option("--split", default="dev", help="dev, holdout, test or train.")
@option("--out", metavar="PATH", help="With - or by default, JSON Lines go to standard output.")
@option("--blind", is_flag=True, help="Leave the gold out, as a system gets it.")
@option("--training", is_flag=True, help="In place of the split, what a system trains on for it.")
@shared.scenario
@shared.to
@shared.force
def export(**choices: Any) -> None:
    """Write a split's documents, for a system that runs elsewhere."""
    harness.export(**choices)


@command(epilog=shared.TASK_AND_SYSTEM)
@argument("task")
@argument("system")
@option("--out", type=Path, required=True, help="The model's folder.")
@shared.train_on
@shared.seed
@shared.settings
def train(**choices: Any) -> None:
    """Train a system, and keep the model in a folder."""
    print(harness.train(**choices))


@command()
@argument("model", type=Path)
@argument("inputs", nargs=-1)
@option("--out", metavar="PATH", help="With - or by default, JSON Lines go to standard output.")
@option("--id-column", metavar="NAME", help="Of a table. Default: id.")
@option("--text-column", metavar="NAME", help="Of a table. Default: text.")
@shared.from_format
@shared.to
@option("--system", help="A system file or file.py:Class, for a model of your own system.")
@shared.settings
@option("--jobs", default=1, help="Share the notes among this many processes.")
@shared.force
def predict(inputs: tuple[str, ...], **choices: Any) -> None:
    """Apply a model to your own texts.

    MODEL is a folder from `train`. INPUTS are files, folders, zips or tables of notes; with none, it reads
    standard input. An --out that ends in .csv, .xlsx or .parquet gets a table with a row for each relation.
    """
    harness.predict(inputs=inputs or ["-"], **choices)


@command()
@argument("source", type=Path)
@argument("out", type=Path)
@shared.from_format
@shared.to
@shared.force
def convert(**choices: Any) -> None:
    """Convert between formats, and say what the target cannot hold.

    SOURCE is a file, a folder or a zip. OUT is a file or, for brat, a folder.
    """
    harness.convert(**choices)


@command("list")
@argument("system", required=False)
def available(system: str | None) -> None:
    """List the tasks and the systems, or one SYSTEM's options."""
    show_sheets(harness.available(system))
