"""Carries out runs: from the cache where it can, and so that one failure costs no other result."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.runs import executors
from harness.runs.jobs import Job, Output, cache_output, cached_output
from harness.runs.plan import Run
from scorer import InputError

log = logging.getLogger("relboard")


@dataclass(frozen=True)
class Workers:
    jobs: int = 1
    scheduler: str | None = None
    fresh: bool = False
    """Pass over cached predictions."""


def carry_out(runs: Sequence[Run], workers: Workers) -> Iterator[tuple[Run, dict[str, Output] | Exception]]:
    """Each run as soon as it is complete, with its jobs' outputs by key, or with what stopped it."""
    jobs: dict[str, Job] = {job.key: job for run in runs for own in run.jobs for job in own}
    outputs = {
        key: output for key, job in jobs.items() if not workers.fresh and (output := cached_output(job))
    }
    waiting = {
        id(run): (run, {job.key for own in run.jobs for job in own}.difference(outputs)) for run in runs
    }

    def complete() -> Iterator[tuple[Run, dict[str, Output]]]:
        for handle in [handle for handle, (_, keys) in waiting.items() if not keys]:
            yield waiting.pop(handle)[0], outputs

    yield from complete()
    pending = [job for key, job in jobs.items() if key not in outputs]
    for number, (job, result) in enumerate(executors.outputs(pending, workers.jobs, workers.scheduler), 1):
        needed_by = [handle for handle, (_, keys) in waiting.items() if job.key in keys]
        if not needed_by:
            continue
        log.info("[%d/%d] %s, seed %d", number, len(pending), waiting[needed_by[0]][0].name, job.seed)
        try:
            outputs[job.key] = result()
        except Exception as error:
            log.debug("The failure in full:", exc_info=True)
            yield from ((waiting.pop(handle)[0], error) for handle in needed_by)
            continue
        try:
            cache_output(job, outputs[job.key])
        except InputError as error:
            log.warning("The result is not cached. %s", error)
        for handle in needed_by:
            waiting[handle][1].discard(job.key)
        yield from complete()
