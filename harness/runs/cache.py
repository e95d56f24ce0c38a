"""Predictions and slow systems' models, kept in `runs/` under their jobs' keys."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from harness.places import runs_folder
from harness.runs.job import Job, Output
from harness.runs.tracing import Loaded
from harness.store import models
from harness.store.writing import Writer
from scorer import InputError
from scorer.formats.rows import annotations_as_json, document_from_json


def output_of(job: Job) -> Output | None:
    with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
        stored = json.loads(_output_path(job).read_bytes())
        predictions = [list(map(document_from_json, part)) for part in stored["predictions"]]
        output = Output(**stored | {"predictions": predictions, "loaded": Loaded(**stored["loaded"])})
        return output if output.loaded.is_current() else None
    return None


def keep_output(job: Job, output: Output) -> None:
    predictions = [[annotations_as_json(d, with_parts=True) for d in part] for part in output.predictions]
    stored = vars(output) | {"predictions": predictions, "loaded": asdict(output.loaded)}
    Writer().text(_output_path(job), json.dumps(stored))


def drop_output(job: Job) -> None:
    with suppress(OSError):
        _output_path(job).unlink()


def _output_path(job: Job) -> Path:
    return runs_folder() / "predictions" / f"{job.key}.json"


def model_folder(job: Job) -> Path:
    return runs_folder() / "models" / job.model_key


def workspace(job: Job) -> Path:
    return runs_folder() / "checkpoints" / job.model_key


def replies_folder() -> Path:
    return runs_folder() / "replies"


def manifest_of(job: Job, occasion: str | None) -> dict[str, Any] | None:
    """That of the job's model, if there is one to reuse. Given an occasion, it must stem from that."""
    with suppress(InputError, TypeError, KeyError):
        manifest = models.read_manifest(model_folder(job))
        if occasion in (None, manifest["occasion"]) and Loaded(**manifest["loaded"]).is_current():
            return manifest
    return None
