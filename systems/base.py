"""The interface that every system implements."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from scorer import Document


class SystemFailure(Exception):
    """A system crashed, or answered with something impossible."""


@dataclass(frozen=True)
class NoOptions:
    pass


class System(ABC):
    """Subclass this with `fit` and `predict`. All else is optional."""

    Options: ClassVar[type[Any]] = NoOptions
    """A frozen dataclass, with a default for each field, that `--set key=value` fills."""
    reply_cache: Path | None = None
    """A folder that all runs share, for replies that cost time or money. The harness sets it for `predict`."""
    asks_afresh = False
    """Whether the user asked for a run that takes nothing from `reply_cache`."""

    def __init__(self, options: Any = None, seed: int = 0, workspace: Path | None = None) -> None:
        self.options = self.Options() if options is None else options
        self.seed = seed
        self.workspace = workspace
        """A folder that survives an interrupted `fit` of this very job, for checkpoints."""
        self.resumed_seconds = 0.0
        """Training time of earlier attempts whose checkpoints `fit` took up."""
        self.reported: Counter[str] = Counter()
        """What `predict` counts here, such as tokens used, goes into the record and under the tables."""
        self.ran_with: dict[str, str] = {}
        """What it chose by the hardware, such as a precision, for the record's `environment`."""

    @abstractmethod
    def fit(self, documents: Sequence[Document]) -> None:
        """Learns from annotated documents."""

    @abstractmethod
    def predict(self, documents: Sequence[Document]) -> list[Document]:
        """Returns each document with its predicted annotations, whatever other documents come with it."""

    def save(self, folder: Path) -> None:
        """Writes all that `predict` needs into an existing folder, as data: no pickle."""
        raise NotImplementedError

    def save_to_cache(self, folder: Path) -> None:
        """As `save`, but it may leave out the pretrained files that its options name, which the cache follows."""
        self.save(folder)

    def load(self, folder: Path) -> None:
        """Takes the place of `fit`, from what `save` wrote."""
        raise NotImplementedError
