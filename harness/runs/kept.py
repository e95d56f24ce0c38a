"""Systems on their way into a model folder, and out of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.runs import plugins
from harness.runs.answers import checked_predictions
from harness.runs.execution import load, trained
from harness.runs.job import Job
from harness.runs.member import Member
from harness.runs.process import guarded
from scorer import Document
from systems import System

Annotator = Callable[[Sequence[Document]], list[Document]]


def save(job: Job, folder: Path) -> None:
    folder.mkdir()
    plugins.call(job.member.entry, _train_into, job, folder)


def _train_into(job: Job, folder: Path) -> None:
    with guarded(job.member.secrets.values()):
        trained(job).system.save(folder)


def annotator(member: Member, folder: Path, seed: int) -> Annotator:
    """A user's system stays in a process of its own for as long as the function is kept."""
    kept = _Kept(member, folder.absolute(), seed)
    annotate: Annotator = kept if member.entry.is_builtin else plugins.process_for(member.entry, kept)
    annotate([])  # loads it, so that a damaged model is named before anything is written
    return annotate


@dataclass
class _Kept:
    member: Member
    folder: Path
    seed: int

    @cached_property
    def system(self) -> System:
        return load(self.member, self.folder, self.seed)

    def __call__(self, documents: Sequence[Document]) -> list[Document]:
        with guarded(self.member.secrets.values()):
            system = self.system
            return checked_predictions(system, documents) if documents else []
