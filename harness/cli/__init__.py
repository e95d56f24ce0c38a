"""The command line: a thin layer over the Python API.

An argument or option has the name of the verb's parameter, so that a command passes it on as it is.
"""

import atexit
import gc
import logging
import signal
import sys

import click

from harness.cli import corpora, files, runs
from harness.version import VERSION

_COMMANDS = [
    runs.compare, runs.run, files.score, runs.leaderboard, files.diff, files.submit, files.validate,
    files.host, runs.check, corpora.train, corpora.predict, corpora.convert, corpora.available, corpora.data,
]  # fmt: skip


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order of use, where click would sort them."""
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # click would exit with 1, which here means that a check failed
            sys.exit(128 + signal.SIGINT)


@click.group(cls=_Commands, commands=_COMMANDS, context_settings={"show_default": True})
@click.option("--quiet", "-q", is_flag=True, help="Show no progress.")
@click.option("--debug", is_flag=True, help="Show the traceback of a system that crashes.")
@click.version_option(VERSION, message="relboard %(version)s", help="Show the version.")
def relboard(quiet: bool, debug: bool) -> None:
    """Run, score and compare systems on clinical relation extraction shared tasks."""
    log = logging.getLogger("relboard")
    log.handlers = [logging.StreamHandler()]
    log.propagate = False
    log.setLevel(logging.DEBUG if debug else logging.WARNING if quiet else logging.INFO)


def main() -> None:
    from scorer import InputError
    from systems.base import SystemFailure

    # Documents are many small objects with no cycles, which the collector would scan again and again.
    gc.set_threshold(1_000_000, 20, 20)
    atexit.register(gc.freeze)  # nor need it sweep anything when the process ends
    for name in ("SIGTERM", "SIGHUP"):  # as on Ctrl-C, drafts with a user's texts are then removed
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        relboard(prog_name="relboard")
    except (InputError, SystemFailure, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(1 if isinstance(error, SystemFailure) else 2)
