"""Where jobs run: here, in local processes, or on a Dask cluster. Each is a `concurrent.futures.Executor`."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import contextmanager
from functools import partial

from harness.runs.environment import cores
from harness.runs.jobs import Job, Output, execute
from scorer import InputError


def outputs(
    jobs: Sequence[Job], processes: int, scheduler: str | None
) -> Iterator[tuple[Job, Callable[[], Output]]]:
    """Each job as it finishes, with a function that returns its output or raises its error."""
    if processes < 1:
        raise InputError(f"--jobs {processes} will not do. Give 1 or more.")
    workers = min(processes, len(jobs), cores())
    if not jobs or (scheduler is None and workers == 1):
        yield from ((job, partial(execute, job)) for job in jobs)
        return
    with _cluster(scheduler) if scheduler else _processes(workers) as executor:
        futures = {executor.submit(execute, job): job for job in jobs}
        try:
            yield from ((futures[future], future.result) for future in as_completed(futures))
        finally:
            for future in futures:
                future.cancel()


def _processes(workers: int) -> Executor:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    level = logging.getLogger("relboard").getEffectiveLevel()
    return ProcessPoolExecutor(workers, get_context("spawn"), _prepare_worker, (cores() // workers, level))


def _prepare_worker(threads: int, level: int) -> None:
    from threadpoolctl import threadpool_limits

    # The variables hold for libraries loaded later, and the call for those loaded already.
    os.environ.update(
        dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
    )
    threadpool_limits(threads)
    logging.getLogger("relboard").addHandler(logging.StreamHandler())
    logging.getLogger("relboard").setLevel(level)


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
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
    with client:
        yield client.get_executor(pure=False)
