"""Each measurement has a process of its own, so that nothing is warm and peak memory is its alone."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

_COMMAND = str(Path(sys.executable).with_name("relboard"))
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024
# A child's peak memory starts from its parent's, so a small parent stands in between.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print("measured", time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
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
    done = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *arguments], capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise RuntimeError(f"{arguments} failed: {done.stderr}")
    output, _, figures = done.stdout.rpartition("measured")
    seconds, peak = map(float, figures.split())
    return Usage(seconds, peak * _MAXRSS_UNIT / 2**20, output)


def relboard(*arguments: str) -> Usage:
    return _process([_COMMAND, *arguments])


def command(line: str, repeats: int = 1) -> Usage:
    """The whole process; the fastest of the repeats."""
    return min(relboard(*line.split()) for _ in range(repeats))


def call(expression: str) -> float:
    """Seconds for a call of the Python API, once its module is imported."""
    code = _TIMED_CALL.format(verb=expression.partition("(")[0], call=expression)
    return float(_process([sys.executable, "-c", code]).output.split()[-1])


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
