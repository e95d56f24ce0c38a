"""Each measurement has a process of its own, so that nothing is warm and peak memory is its alone."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

_COMMAND = str(Path(sys.executable).with_name("relboard"))
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024
_TIMED_CALL = """
import time, harness
harness.{verb}
started = time.perf_counter()
harness.{call}
print(time.perf_counter() - started)
"""


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def _process(arguments: Sequence[str]) -> Usage:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(arguments, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = status
        for stream in (output, errors):
            stream.seek(0)
        if status:
            raise RuntimeError(f"{arguments} failed: {errors.read()}")
        return Usage(seconds, usage.ru_maxrss * _MAXRSS_UNIT / 2**20, output.read())


def command(line: str, repeats: int = 1) -> Usage:
    """The whole process; the fastest of the repeats."""
    return min(_process([_COMMAND, *line.split()]) for _ in range(repeats))


def call(expression: str) -> float:
    """Seconds for a call of the Python API, once its module is imported."""
    code = _TIMED_CALL.format(verb=expression.partition("(")[0], call=expression)
    return float(_process([sys.executable, "-c", code]).output.split()[-1])


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
