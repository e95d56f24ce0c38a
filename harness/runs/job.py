"""A job, which trains one system once and predicts with it, and what it gives."""

import os
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from harness.hashes import digest, documents_hash
from harness.runs.environment import library_versions
from harness.runs.member import Member
from harness.runs.tracing import Loaded
from scorer import Document
from systems.extras import WORD2VEC


@dataclass(frozen=True)
class Job:
    member: Member
    seed: int
    training: Sequence[Document]
    inputs: Sequence[Sequence[Document]]
    """Without gold; one list for each scenario."""
    shares_model: bool = False
    """Whether other jobs of its command need the same model, which is then kept even if it is quick to train."""

    @cached_property
    def hashes(self) -> dict[str, str]:
        return self.member.hashes | {"training_data": documents_hash(self.training)}

    def hashes_after(self, output: Output, made: Container[str]) -> dict[str, str]:
        """With the code that it loaded only as it ran. A file that another job `made`, such as a cache, is no code."""
        return self.hashes | {"code": self.member.code_hash(output.loaded.without(made))}

    @cached_property
    def model_key(self) -> str:
        member, entry = self.member, self.member.entry
        trained_with = {key: value for key, value in member.options.items() if key not in member.predict_only}
        # What only looks like a secret may bear on the result, so it has a part in this one-way hash.
        trained_with |= {k: v for k, v in member.secrets.items() if not member.description.options[k].secret}
        # From another place, the same plug-in may find other files under the same names.
        surroundings = [Path.cwd(), os.environ.get("PYTHONPATH"), sorted(member.description.loaded.files)]
        place = None if entry.is_builtin else surroundings
        libraries = library_versions(entry.needs_download)
        if entry.extra != WORD2VEC:  # installing it later must not cost hours of other systems' training
            libraries = {name: own for name, own in libraries.items() if name not in WORD2VEC.packages}
        return digest([entry.target, place, trained_with, self.seed, self.hashes, libraries])

    @cached_property
    def input_hashes(self) -> list[str]:
        return [documents_hash(part) for part in self.inputs]

    @cached_property
    def key(self) -> str:
        return digest([self.model_key, self.member.options, self.input_hashes])


@dataclass(frozen=True)
class Output:
    predictions: list[list[Document]]
    """For each scenario, the annotations alone: the job has the texts."""
    train_seconds: float
    predict_seconds: list[float]
    environment: dict[str, Any]
    loaded: Loaded = field(default_factory=Loaded)
    reported: dict[str, int] = field(default_factory=dict)

    def documents(self, job: Job, part: int) -> list[Document]:
        return list(map(with_annotations, job.inputs[part], self.predictions[part], strict=True))


def with_annotations(document: Document, answer: Document) -> Document:
    return replace(
        document,
        entities=answer.entities,
        relations=answer.relations,
        concept_relations=answer.concept_relations,
    )
