"""The command line: a thin layer over the Python API."""

import gc
import logging
import sys
from typing import Annotated

import typer

from harness.cli import corpora, files, runs
from harness.version import VERSION

app = typer.Typer(
    help="Run, score and compare systems on clinical relation extraction shared tasks.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # rich's help would take longer to load than all else
    pretty_exceptions_enable=False,
)
for command in (
    runs.compare,
    runs.run,
    files.score,
    runs.leaderboard,
    files.diff,
    files.submit,
    files.validate,
):
    app.command()(command)
for other in (runs.check, corpora.train, corpora.predict, corpora.convert):
    app.command()(other)
app.command("list")(corpora.available)
app.add_typer(corpora.data, name="data")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"relboard {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")] = False,
    debug: Annotated[
        bool, typer.Option("--debug", help="Show the traceback of a system that crashes.")
    ] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    log = logging.getLogger("relboard")
    log.handlers = [logging.StreamHandler()]
    log.propagate = False
    log.setLevel(logging.DEBUG if debug else logging.WARNING if quiet else logging.INFO)


def main() -> None:
    from scorer import InputError
    from systems.base import SystemFailure

    # Documents are many small objects with no cycles, which the collector would scan again and again.
    gc.set_threshold(1_000_000, 20, 20)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="relboard")
    except (InputError, SystemFailure, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(1 if isinstance(error, SystemFailure) else 2)
