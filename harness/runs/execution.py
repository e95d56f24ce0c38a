"""Trains a system and predicts with it, in whichever process a job was sent to."""

import shutil
import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from harness.runs import cache, tracing
from harness.runs.answers import checked_predictions
from harness.runs.environment import describe_environment
from harness.runs.job import Job, Output, with_annotations
from harness.runs.member import Member
from harness.runs.process import guarded
from harness.runs.secrecy import masked
from harness.runs.tracing import Loaded
from harness.store import models
from harness.store.writing import Writer
from scorer import Document, InputError
from systems import System
from systems.text.tokeniser import tokenised


class Trained(NamedTuple):
    system: System
    seconds: float
    loaded: Loaded
    """How long its training took and what that loaded, whenever it was."""


def execute(job: Job, occasion: str | None = None) -> Output:
    """Needs nothing from the caller's disk but the system's own code and files.

    A command that must train afresh names an `occasion`, and its jobs share only the models of that.
    """
    with guarded(job.member.secrets.values()):
        model = trained(job, occasion)
        model.system.reported = Counter()  # from here on, since a cached model skips `fit`
        model.system.reply_cache, model.system.asks_afresh = cache.replies_folder(), occasion is not None
        predictions: dict[str, list[Document]] = {}
        seconds: dict[str, float] = {}
        for key, part in dict(zip(job.input_hashes, job.inputs, strict=True)).items():
            documents = list(map(tokenised, part))
            started = time.perf_counter()
            answers = checked_predictions(model.system, documents)
            seconds[key] = round(time.perf_counter() - started, 3)
            predictions[key] = [with_annotations(Document(answer.id, ""), answer) for answer in answers]
    loaded = model.loaded | tracing.loaded()
    return Output(
        [predictions[key] for key in job.input_hashes],
        round(model.seconds, 3),
        [seconds[key] for key in job.input_hashes],
        describe_environment(job.member.entry.needs_download) | model.system.ran_with,
        loaded,
        {
            masked(str(name), job.member.secrets.values()): int(count)
            for name, count in model.system.reported.items()
            if count
        },
    )


def trained(job: Job, occasion: str | None = None) -> Trained:
    entry = job.member.entry
    if not (entry.can_save and (entry.needs_download or job.shares_model)):
        return _fit(job, None)
    from filelock import FileLock

    folder = cache.model_folder(job)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if manifest := cache.manifest_of(job, occasion):
            system = load(job.member, folder, job.seed)
            return Trained(system, manifest["train_seconds"], Loaded(**manifest["loaded"]))
        model = _fit(job, cache.workspace(job))
        with Writer().folder(folder) as draft:
            model.system.save_to_cache(draft)
            models.write_manifest(
                draft,
                system=entry.name,
                options=job.member.options,
                train_seconds=model.seconds,
                loaded=asdict(tracing.loaded()),
                occasion=occasion,
            )
        shutil.rmtree(cache.workspace(job), ignore_errors=True)
        return model


def _fit(job: Job, workspace: Path | None) -> Trained:
    system = job.member.create(job.seed, workspace)
    ready = list(map(tokenised, job.training))
    started = time.perf_counter()
    system.fit(ready)
    return Trained(system, time.perf_counter() - started + system.resumed_seconds, Loaded())


def load(member: Member, folder: Path, seed: int = 0) -> System:
    system = member.create(seed)
    system.reply_cache = cache.replies_folder()
    try:
        system.load(folder)
    except InputError:
        raise
    except NotImplementedError:
        raise InputError(
            f"{member.entry.name} has no `load`. Add one, or name the model's own system."
        ) from None
    except Exception as error:  # each library has its own way to say that a file is damaged
        raise InputError(f"{folder}: the model cannot be loaded ({error!r}). Train it again.") from error
    return system
