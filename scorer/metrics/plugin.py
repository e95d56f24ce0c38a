"""Somebody's own metric, held to the interface: its crash or its impossible answer becomes a message."""

import ast
import hashlib
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any, Self

from scorer.documents import Document
from scorer.extensions import blamed_on, file_of
from scorer.metrics.base import Item, Metric, Outcome
from scorer.metrics.rubric import Counts, Options, Weight
from scorer.problems import InputError, unknown

_DECLARED = (
    *("name", "verdicts", "unofficial", "subtasks_apart", "beside", "labels"),
    *("takes", "links_only", "on_concepts", "has_direction"),
)


class Plugin(Metric):
    def __init__(self, own: Metric, reference: str, folder: Path) -> None:
        self._own, self._reference = own, reference
        for key in _DECLARED:
            setattr(self, key, getattr(own, key))
        self._refuse_bad_verdicts()
        # The class nearest to the user's decides: a `match` from further up knows nothing of its `counts`.
        defined = next(vars(cls) for cls in type(own).__mro__ if {"counts", "match"} & vars(cls).keys())
        if defined.get("match") is Metric.match:
            raise InputError(
                f"{reference} scores nothing. Give it a method counts(self, gold, predicted) "
                "that returns (tp, fp, fn) for one document."
            )
        self.explains = "match" in defined
        self.code = _code_hash(type(own), reference, folder)

    def _refuse_bad_verdicts(self) -> None:
        weights = list(self.verdicts.values()) if isinstance(self.verdicts, Mapping) else []
        if not weights or not all(isinstance(weight, Weight) for weight in weights):
            raise InputError(
                f"{self._reference}: 'verdicts' must give a Weight for each verdict's name, "
                'as in {"tp": Weight(credit=1, predicted=1, gold=1), …}.'
            )
        if self.unofficial is not None and self.unofficial not in self.verdicts:
            cause = unknown("verdict", self.unofficial, self.verdicts)
            raise InputError(f"{self._reference}: in 'unofficial', {cause}")

    def with_options(self, options: Options) -> Self:
        if options.average == "macro" and not self.explains:
            raise InputError(
                f"a macro average needs counts for each label, and {self._reference} gives only totals. "
                "Give it a method match, or remove 'average' from the task file."
            )
        adjusted = super().with_options(options)
        with blamed_on(self._reference):
            adjusted._own = self._own.with_options(options)
        return adjusted

    def _no_use_for(self, key: str) -> str:
        return (
            f"{self._reference} does not say that it heeds '{key}'. Remove that key from the task file, "
            f'or add "{key}" to the attribute takes of a class that follows self.options.{key}.'
        )

    def _culprit(self, document: Document) -> str:
        return f"{self._reference}, on document {document.id}"

    @contextmanager
    def _guarded(self, document: Document) -> Iterator[None]:
        with blamed_on(self._culprit(document)), redirect_stdout(sys.stderr):  # a print would spoil --json
            yield

    def is_scored(self, gold: Document) -> bool:
        with self._guarded(gold):
            return self._own.is_scored(gold)

    def has_gold(self, document: Document) -> bool:
        with self._guarded(document):
            return self._own.has_gold(document)

    def normalised(self, document: Document) -> Document:
        with self._guarded(document):
            normalised: object = self._own.normalised(document)
        if not isinstance(normalised, Document):
            raise InputError(f"{self._culprit(document)}: normalised gave {normalised!r}. Return a Document.")
        return normalised

    def counts(self, gold: Document, predicted: Document) -> Counts:
        matched = self.tally(self.match(gold, predicted)) if self.explains else None
        if matched is not None and type(self._own).counts is Metric.counts:
            return matched
        with self._guarded(gold):
            given: Any = self._own.counts(gold, _as_recorded(predicted, gold))
        numbers = list(given) if isinstance(given, tuple | list) else []
        are_whole = all(isinstance(number, Integral) for number in numbers)
        if len(numbers) != len(self.verdicts) or not are_whole or min(numbers) < 0:
            raise InputError(
                f"{self._culprit(gold)}: counts gave {given!r}. "
                f"Return ({', '.join(self.verdicts)}), as whole numbers from 0 up."
            )
        counts = tuple(map(int, numbers))
        if matched not in (None, counts):
            raise InputError(
                f"{self._culprit(gold)}: counts gave {counts}, but the verdicts of match add up to {matched}. "
                "Make them agree, or remove counts, which follows from match."
            )
        return counts

    def match(self, gold: Document, predicted: Document) -> list[Outcome]:
        with self._guarded(gold):
            outcomes = list(self._own.match(gold, _as_recorded(predicted, gold)))
        for outcome in outcomes:
            if fault := self._fault_of(outcome):
                raise InputError(f"{self._culprit(gold)}: match gave {outcome!r}. {fault}")
        return [Outcome(*outcome) for outcome in outcomes]

    def _fault_of(self, outcome: object) -> str | None:
        if not isinstance(outcome, tuple) or len(outcome) != 3:
            return "Yield Outcome(verdict, gold, predicted)."
        verdict, gold, predicted = outcome
        if not isinstance(verdict, str) or verdict not in self.verdicts:
            return f"The verdict must be one of: {', '.join(self.verdicts)}."
        weight = self.verdicts[verdict]
        for side, item, is_needed in (
            ("gold", gold, weight.gold or weight.credit),
            ("predicted", predicted, weight.predicted),
        ):
            if not isinstance(item, Item) and (is_needed or item is not None):
                return f"Its {side} must be an Entity, a Link (see Document.links) or a ConceptRelation."
        return None


def _as_recorded(predicted: Document, gold: Document) -> Document:
    """A record keeps no text, so a prediction always gets the gold's, and scores alike from a record."""
    entities = tuple(replace(entity, parts=()) if entity.parts else entity for entity in predicted.entities)
    return replace(
        gold, entities=entities, relations=predicted.relations, concept_relations=predicted.concept_relations
    )


def _code_hash(cls: type, reference: str, folder: Path) -> str:
    """Of a file and the neighbours that it imports, or of an installed package. Where they lie is no part."""
    if file := file_of(reference.replace("\\", "/")):
        files = with_neighbours(folder / file)
    else:
        package = sys.modules[cls.__module__.partition(".")[0]]
        inside = [file for place in getattr(package, "__path__", ()) for file in Path(place).rglob("*.py")]
        files = inside or [Path(name) for name in [package.__file__] if name]
    sources = sorted(file.read_bytes().replace(b"\r\n", b"\n") for file in files)
    return hashlib.sha256(b"\0".join([cls.__name__.encode(), *sources])).hexdigest()[:16]


def with_neighbours(file: Path) -> list[Path]:
    """No other file of a package goes along, since a starter kit hands these out."""
    files = [file]
    for source in files:
        for module in _imported_by(source, file.parent):
            candidates = module.with_name(f"{module.name}.py"), module / "__init__.py"
            files += [found for found in candidates if found.is_file() and found not in files]
    return files


def _imported_by(source: Path, root: Path) -> Iterator[Path]:
    """Where each module would lie, and each package on the way to it."""
    try:
        nodes = list(ast.walk(ast.parse(source.read_bytes())))
    except SyntaxError, ValueError:  # so it cannot have been imported
        return
    package = source.parent.relative_to(root).parts
    for node in nodes:
        if isinstance(node, ast.Import):
            paths = [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            start = package[: max(len(package) - node.level + 1, 0)] if node.level else ()
            origin = [*start, *(node.module.split(".") if node.module else ())]
            paths = [[*origin, alias.name] for alias in node.names]
        else:
            continue
        for parts in paths:
            if parts[0] not in ("scorer", "systems", "harness"):
                yield from (root.joinpath(*parts[:end]) for end in range(1, len(parts) + 1))
