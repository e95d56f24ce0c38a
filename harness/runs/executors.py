"""Where jobs run: one by one, side by side in local processes, or on a Dask cluster."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from harness.runs import plugins
from harness.runs.environment import cores
from harness.runs.execution import execute
from harness.runs.job import Job, Output
from harness.runs.process import Process
from scorer import InputError

log = logging.getLogger("relboard")
_SECONDS_BETWEEN_REMINDERS = 60

Finished = tuple[Job, Callable[[], Output]]
"""A job, with a function that returns its output or raises its error."""


@dataclass(frozen=True)
class Workers:
    jobs: int = 1
    scheduler: str | None = None
    fresh: bool = False
    """Pass over cached predictions and models."""

    def __post_init__(self) -> None:
        if self.jobs < 1:
            raise InputError(f"--jobs {self.jobs} will not do. Give 1 or more.")


def outputs(jobs: Sequence[Job], workers: Workers, occasion: str | None) -> Iterator[Finished]:
    """Each job as it finishes."""
    at_once = min(workers.jobs, len(jobs), cores())
    if jobs and workers.scheduler:
        return _on_cluster(jobs, workers.scheduler, occasion)
    if at_once > 1:
        return _side_by_side(jobs, at_once, occasion)
    return ((job, partial(_run, job, occasion)) for job in jobs)


def _run(job: Job, occasion: str | None) -> Output:
    return plugins.call(job.member.entry, execute, job, occasion)


class _Processes:
    """A fresh process for each job of a user's system. Ours reuse theirs, and so import their libraries once."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.idle: list[Process[[Job, str | None], Output]] = []
        self.busy: set[Process[[Job, str | None], Output]] = set()
        self.lock = threading.Lock()

    def run(self, job: Job, occasion: str | None) -> Output:
        entry = job.member.entry
        with self.lock:
            can_reuse = entry.is_builtin and self.idle
            process = self.idle.pop() if can_reuse else plugins.process_for(entry, execute, self.threads)
            self.busy.add(process)
        is_reusable = False
        try:
            output = process(job, occasion)
            is_reusable = entry.is_builtin
            return output
        finally:
            with self.lock:
                self.busy.remove(process)
                if is_reusable:
                    self.idle.append(process)
            if not is_reusable:
                process.close()

    def close(self) -> None:
        with self.lock:
            busy, idle = list(self.busy), list(self.idle)
        for process in busy:
            process.stop()
        for process in idle:
            process.close()


def _side_by_side(jobs: Sequence[Job], at_once: int, occasion: str | None) -> Iterator[Finished]:
    from concurrent.futures import ThreadPoolExecutor, as_completed

    with ThreadPoolExecutor(at_once) as threads, closing(_Processes(cores() // at_once)) as processes:
        futures = {threads.submit(processes.run, job, occasion): job for job in jobs}
        try:
            yield from ((futures[future], future.result) for future in as_completed(futures))
        finally:
            threads.shutdown(wait=False, cancel_futures=True)


def _on_cluster(jobs: Sequence[Job], address: str, occasion: str | None) -> Iterator[Finished]:
    from concurrent.futures import FIRST_COMPLETED, Future, wait

    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs the cluster extra. In relboard's folder, run: pip install '.[cluster]'"
        ) from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"no Dask scheduler answers at {address}. Start one with `dask scheduler`."
        ) from error

    def received(future: Future[Output]) -> Output:
        # The cache is checked against this machine, which has its own copy of each library.
        output = future.result()
        return replace(output, loaded=output.loaded.stamped_here())

    with client:
        executor = client.get_executor(pure=False)
        waiting = {executor.submit(_run, job, occasion): job for job in jobs}
        try:
            while waiting:
                if not client.nthreads():
                    log.warning("%s has no workers. Waiting for one: dask worker %s", address, address)
                for future in wait(waiting, _SECONDS_BETWEEN_REMINDERS, FIRST_COMPLETED).done:
                    yield waiting.pop(future), partial(received, future)
        finally:
            for future in waiting:
                future.cancel()
