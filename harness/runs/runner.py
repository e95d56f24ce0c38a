"""Carries out runs: from the cache where it can, and so that one failure costs no other result."""

import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.failures import Failure
from harness.runs import cache, executors
from harness.runs.executors import Workers
from harness.runs.job import Job, Output
from harness.runs.plan import Run
from harness.store.records import Record
from scorer import InputError
from systems.base import SystemFailure

log = logging.getLogger("relboard")


def carry_out(runs: Sequence[Run], workers: Workers) -> Iterator[tuple[Run, dict[str, Output] | Failure]]:
    """Each run as soon as it is complete, with its jobs' outputs by key, or with what stopped it."""
    jobs: dict[str, Job] = {job.key: job for run in runs for own in run.jobs for job in own}
    outputs = {
        key: output for key, job in jobs.items() if not workers.fresh and (output := cache.output_of(job))
    }
    waiting = {
        id(run): (run, {job.key for own in run.jobs for job in own}.difference(outputs)) for run in runs
    }

    def complete() -> Iterator[tuple[Run, dict[str, Output]]]:
        for handle in [handle for handle, (_, keys) in waiting.items() if not keys]:
            yield waiting.pop(handle)[0], outputs

    yield from complete()
    pending = _sharing_models([job for key, job in jobs.items() if key not in outputs])
    for job in pending if workers.fresh else ():  # if it fails, the next run must not find the old result
        cache.drop_output(job)
    occasion = os.urandom(8).hex() if workers.fresh else None
    for number, (job, result) in enumerate(executors.outputs(pending, workers, occasion), 1):
        needed_by = [handle for handle, (_, keys) in waiting.items() if job.key in keys]
        if not needed_by:
            continue
        log.info("[%d/%d] %s, seed %d", number, len(pending), waiting[needed_by[0]][0].name, job.seed)
        try:
            outputs[job.key] = result()
        except Exception as error:
            log.debug("The failure in full:", exc_info=True)
            stopped = [waiting.pop(handle)[0] for handle in needed_by]
            yield from [(run, Failure.of(run.name, error)) for run in stopped]
            continue
        try:
            cache.keep_output(job, outputs[job.key])
        except InputError as error:
            log.warning("The result is not cached. %s", error)
        for handle in needed_by:
            waiting[handle][1].discard(job.key)
        yield from complete()


def _sharing_models(jobs: Sequence[Job]) -> list[Job]:
    uses = Counter(job.model_key for job in jobs)
    return [replace(job, shares_model=True) if uses[job.model_key] > 1 else job for job in jobs]


def scored(runs: Sequence[Run], workers: Workers) -> Iterator[tuple[Run, Record | Failure]]:
    """Each run as soon as it is complete, with its record, or with what stopped it."""
    for run, outputs in carry_out(runs, workers):
        try:
            outcome = outputs if isinstance(outputs, Failure) else run.record(outputs)
        except (SystemFailure, InputError) as error:
            outcome = Failure.of(run.name, error)
        yield run, outcome
