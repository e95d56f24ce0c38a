"""What can be wrong with a file, and what the official scorers would make of it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from scorer.documents import Document


class InputError(Exception):
    """Bad input or usage. The message gives the cause and the remedy."""


class Official(StrEnum):
    READS = "reads"
    MISREADS = "misreads"
    STOPS = "stops"


class Handling(StrEnum):
    NOTED = "noted"
    REPAIRED = "repaired"
    REFUSED = "refused"


@dataclass(frozen=True, slots=True)
class Problem:
    file: str
    line: int | None
    cause: str
    official: Official = Official.READS
    handling: Handling = Handling.NOTED

    @property
    def is_fault(self) -> bool:
        """Whether the official scorer would not take the file as it was meant."""
        return self.official is not Official.READS

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.cause}" if self.line else f"{self.file}: {self.cause}"


class Unusable(InputError):
    """Files that are refused. The message gives the first cause, and `problems` all of them."""

    def __init__(self, message: str, problems: Sequence[Problem] = ()) -> None:
        super().__init__(message)
        self.problems = problems


@dataclass(frozen=True, slots=True)
class Log:
    """Collects the problems of one file."""

    file: str
    problems: list[Problem]

    def note(self, line: int | None, cause: str, official: Official = Official.READS) -> None:
        self.problems.append(Problem(self.file, line, cause, official))

    def repair(self, line: int | None, cause: str, official: Official) -> None:
        self.problems.append(Problem(self.file, line, cause, official, Handling.REPAIRED))

    def refuse(self, line: int | None, cause: str, official: Official = Official.STOPS) -> None:
        self.problems.append(Problem(self.file, line, cause, official, Handling.REFUSED))


@dataclass(slots=True)
class Reading:
    """Documents as their author meant them, with everything that stood in the way."""

    documents: list[Document] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    passed_over: Counter[str] = field(default_factory=Counter)
    """Valid annotations that the document model has no place for, by kind."""
    is_excerpt: bool = False
    """Lines that cannot bear on the documents went unchecked."""
    label_features: dict[tuple[str, str], str] = field(default_factory=dict)
    """For XMI: the feature that the labels were taken from, by kind of layer and layer."""

    @classmethod
    def joined(cls, parts: Iterable[tuple[str, Reading]]) -> Reading:
        """One reading out of several, each with the name of its source."""
        whole = cls()
        origin: dict[str, str] = {}
        for source, part in parts:
            for document in part.documents:
                if (first := origin.setdefault(document.id, source)) != source:
                    part.log(source).refuse(
                        None, f"document {document.id} is also in {first}. Give each its own id."
                    )
            whole.documents += part.documents
            whole.problems += part.problems
            whole.passed_over += part.passed_over
        return whole

    def log(self, file: str) -> Log:
        return Log(file, self.problems)

    def refusals(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.handling is Handling.REFUSED]

    def usable(self) -> list[Document]:
        """The documents, unless the meaning of some line is unknown."""
        if refused := self.refusals():
            more = f" ({len(refused) - 1} more such problems follow.)" if len(refused) > 1 else ""
            raise Unusable(f"{refused[0]}{more}", refused)
        return self.documents

    def with_texts(self, source: object) -> list[Document]:
        """The usable documents, for work that needs more than offsets."""
        annotated = (d for d in self.usable() if d.entities or d.concept_relations)
        if textless := [document.id for document in annotated if not document.text]:
            raise InputError(
                f"{source}: there is no text for {some(textless)}. Add an ID|t|TEXT line for each."
            )
        return self.documents


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """A message for a name that is not among the known ones, with the nearest as a hint."""
    import difflib

    choices = list(known)
    nearest = difflib.get_close_matches(name, choices, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return f"unknown {kind} '{name}'.{hint} Choose from: {', '.join(choices) or '(none)'}."


def some(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def quoted(text: str, most: int = 50) -> str:
    return repr(text if len(text) <= most else text[:most] + "…")
