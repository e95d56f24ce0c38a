"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

log = logging.getLogger("relboard")
_SECONDS_BETWEEN_LINES = 60
_is_shown = ContextVar("is_shown", default=False)
shares_terminal = False
"""Set in a process that runs beside others, whose bars would overwrite each other."""


@contextmanager
def progress(title: str, total: float, done: float = 0) -> Iterator[Callable[[float], None]]:
    """Yields a function to call with each amount of work done. Work within other work is not shown."""
    if _is_shown.get():
        yield lambda amount: None
        return
    before = _is_shown.set(True)
    try:
        with _shown(title, total, done) as advance:
            yield advance
    finally:
        _is_shown.reset(before)


@contextmanager
def _shown(title: str, total: float, done: float) -> Iterator[Callable[[float], None]]:
    if sys.stderr.isatty() and log.isEnabledFor(logging.INFO) and not shares_terminal:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, speed_estimate_period=600) as bar:
            task = bar.add_task(escape(title), total=total, completed=int(done))
            yield lambda amount: bar.advance(task, amount)
        return

    started = reported = time.monotonic()
    gained = 0.0

    def advance(amount: float) -> None:
        nonlocal gained, reported
        gained += amount
        if gained and time.monotonic() - reported >= _SECONDS_BETWEEN_LINES:
            reported = time.monotonic()
            minutes_left = (reported - started) / gained * (total - done - gained) / 60
            log.info("%s: %d%%, %.0f min left", title, 100 * (done + gained) / total, minutes_left)

    yield advance
