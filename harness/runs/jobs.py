"""A job trains one system once and predicts with it. Serial, parallel and cluster runs all call `execute`."""

import json
import sys
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from harness import atomic
from harness.hashes import digest, documents_hash
from harness.places import runs_folder
from harness.runs import models
from harness.runs.environment import describe_environment, library_versions
from harness.runs.recipe import Member
from scorer import Document, InputError
from scorer.formats.rows import annotations_as_json, document_from_json, impossible_annotation
from systems import System, options
from systems.base import SystemFailure
from systems.text.tokeniser import tokenised


@dataclass(frozen=True)
class Job:
    member: Member
    seed: int
    training: Sequence[Document]
    inputs: Sequence[Sequence[Document]]
    """Without gold; one list for each scenario."""

    @cached_property
    def hashes(self) -> dict[str, str]:
        return self.member.hashes | {"training_data": documents_hash(self.training)}

    @cached_property
    def model_key(self) -> str:
        chosen = self.member.options
        later = options.names(chosen, having="predict_only")
        trained_with = {key: value for key, value in asdict(chosen).items() if key not in later}
        entry = self.member.entry
        return digest(
            [entry.target, trained_with, self.seed, self.hashes, library_versions(entry.needs_download)]
        )

    @cached_property
    def input_hashes(self) -> list[str]:
        return [documents_hash(part) for part in self.inputs]

    @cached_property
    def key(self) -> str:
        return digest([self.model_key, asdict(self.member.options), self.input_hashes])


@dataclass(frozen=True)
class Output:
    predictions: list[list[dict[str, Any]]]
    train_seconds: float
    predict_seconds: list[float]
    environment: dict[str, Any]

    def documents(self, job: Job, part: int) -> list[Document]:
        return list(map(_with_annotations, job.inputs[part], self.predictions[part]))


def _with_annotations(document: Document, annotations: dict[str, Any]) -> Document:
    answer = document_from_json(annotations)
    return replace(document, entities=answer.entities, relations=answer.relations)


def execute(job: Job) -> Output:
    """Needs nothing from the caller's disk but the system's own code and files."""
    with guarded():
        system, train_seconds = models.trained(job.member, job.seed, job.training, job.model_key)
        done: dict[str, tuple[list[dict[str, Any]], float]] = {}
        keys = job.input_hashes
        for key, part in dict(zip(keys, job.inputs, strict=True)).items():
            documents = list(map(tokenised, part))
            started = time.perf_counter()
            predicted = checked_predictions(system, documents)
            done[key] = list(map(annotations_as_json, predicted)), round(time.perf_counter() - started, 3)
    environment = describe_environment(job.member.entry.needs_download)
    return Output(
        [done[key][0] for key in keys], round(train_seconds, 3), [done[key][1] for key in keys], environment
    )


@contextmanager
def guarded() -> Iterator[None]:
    """Around a system's own code: what it prints stays out of the results, and a crash becomes a message."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (InputError, SystemFailure):
        raise
    except (Exception, SystemExit) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        raise SystemFailure(
            f"{type(error).__name__}: {error} ({Path(frame.filename).name}:{frame.lineno})"
        ) from error


def checked_predictions(system: System, documents: Sequence[Document]) -> list[Document]:
    """The inputs with the system's annotations, in the inputs' order. Given entities are kept as they are."""
    returned = system.predict(list(documents))
    answers = {answer.id: answer for answer in returned or () if isinstance(answer, Document)}
    checked = []
    for document in documents:
        if document.id not in answers:
            raise SystemFailure(f"predict returned no Document for {document.id}. Return one for each input.")
        try:
            # Through JSON, so that NumPy numbers become plain ones and fresh output equals cached output.
            as_json = json.dumps(
                annotations_as_json(answers[document.id]), default=lambda number: number.item()
            )
            answer = _with_annotations(document, json.loads(as_json))
            fault = impossible_annotation(answer)
        except (TypeError, ValueError, AttributeError) as error:
            fault = f"the annotations are malformed ({error})"
        if fault:
            raise SystemFailure(f"in document {document.id}, {fault}.")
        if document.given == "entities":
            given = set(document.entities)
            answer = document.annotated(
                document.entities, (k for k in answer.links() if {k.source, k.target} <= given)
            )
        checked.append(answer)
    return checked


def _cache_path(job: Job) -> Path:
    return runs_folder() / "predictions" / f"{job.key}.json"


def cached_output(job: Job) -> Output | None:
    with suppress(OSError, ValueError, TypeError):
        return Output(**json.loads(_cache_path(job).read_bytes()))
    return None


def cache_output(job: Job, output: Output) -> None:
    atomic.write_text(_cache_path(job), json.dumps(vars(output)))
