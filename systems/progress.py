"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("relboard")
_SECONDS_BETWEEN_LINES = 60
shares_terminal = False
"""Set in a process that runs beside others, whose bars would overwrite each other."""


@contextmanager
def progress(title: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with each amount of work done."""
    if sys.stderr.isatty() and log.isEnabledFor(logging.INFO) and not shares_terminal:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, speed_estimate_period=600) as bar:
            task = bar.add_task(escape(title), total=total, completed=done)
            yield lambda amount: bar.advance(task, amount)
        return

    started = reported = time.monotonic()
    gained = 0

    def advance(amount: int) -> None:
        nonlocal gained, reported
        gained += amount
        if gained and time.monotonic() - reported >= _SECONDS_BETWEEN_LINES:
            reported = time.monotonic()
            minutes_left = (reported - started) / gained * (total - done - gained) / 60
            log.info("%s: %d%%, %.0f min left", title, 100 * (done + gained) / total, minutes_left)

    yield advance
