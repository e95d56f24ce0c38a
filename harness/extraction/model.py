"""A kept model at work: on documents, and on texts in Python."""

from __future__ import annotations  # `inspect.signature` would look up names that only mypy imports

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.extraction.parts import in_parts
from harness.extraction.rows import Cells, Shape
from harness.extraction.tables import Columns, Note
from harness.runs import kept
from harness.runs.recipe import Recipe, Settings
from harness.runs.stored_recipe import recipe_of
from harness.store import models
from scorer import Document, InputError
from scorer.documents import Given
from scorer.formats.matching import free_id
from systems.batching import in_batches
from systems.text.tokeniser import tokenised
from systems.voting import vote

if TYPE_CHECKING:
    import pandas as pd

_CHARACTERS_AT_ONCE = 200_000


@dataclass(frozen=True)
class Model:
    folder: Path
    manifest: dict[str, Any]
    recipe: Recipe

    @classmethod
    def at(cls, folder: Path, system: str | None, settings: Settings) -> Model:
        """Its systems are loaded on first use, so until then it can be sent to another process."""
        manifest = models.read_manifest(folder)
        return cls(folder, manifest, recipe_of(folder, manifest, system, settings))

    @cached_property
    def _members(self) -> list[kept.Annotator]:
        return [
            kept.annotator(member, models.member_folder(self.folder, position), seed)
            for position, (member, seed) in enumerate(self.recipe.seeded(self.manifest.get("seed", 0)))
        ]

    @cached_property
    def is_lab(self) -> bool:
        return models.links_lab_results(self.folder, self.manifest)

    def __call__(self, documents: Sequence[Document]) -> list[Document]:
        """Each document with the model's annotations."""
        documents = [documents] if isinstance(documents, str | Document) else list(documents)
        if not all(isinstance(document, Document) for document in documents):
            raise InputError(
                "a model is called with a list of Documents. For plain texts, use model.extract(texts)."
            )
        language, given = str(self.manifest.get("language", "xx")), self.manifest.get("given", "")
        ready: dict[str, Document] = {}
        for position, document in enumerate(documents):
            # A system tells its inputs apart by their ids.
            id = document.id if document.id and document.id not in ready else free_id(str(position), ready)
            ready[id] = tokenised(_as_input(replace(document, id=id), given).in_language(language))
        answers = [member(list(ready.values())) for member in self._members]
        combined = vote(answers, voting) if (voting := self.recipe.vote) else answers[0]
        return [replace(answer, id=own.id) for own, answer in zip(documents, combined, strict=True)]

    def annotated(self, notes: Sequence[Note]) -> list[Note]:
        answers = self([note.document for note in notes])
        return [note._replace(document=answer) for note, answer in zip(notes, answers, strict=True)]

    def rows(self, shape: Shape, notes: Sequence[Note]) -> list[Cells]:
        return [cells for note in self.annotated(notes) for cells in shape.rows(note)]

    def relations_of(self, answer: Document) -> list[dict[str, Any]]:
        """The table's rows for one annotated document, without its id."""
        shape = Shape(self.is_lab)
        names = list(shape.columns)[1:]
        return [dict(zip(names, cells[1:], strict=True)) for cells in shape.rows(Note(answer))]

    def extract(
        self, texts: Any, *, id_column: str | None = None, text_column: str | None = None
    ) -> pd.DataFrame:
        """The table that `predict` writes, with a row for each relation.

        Args:
            texts: A string, a list, a Series or a DataFrame. Without an id column, the index gives the ids.
            id_column: Of a DataFrame. By default, the one called `id`.
            text_column: Of a DataFrame. By default, the one called `text`.

        Example:
            >>> load_model("model").extract("Troponina <0,01 ng/ml.")[["test_name", "comparator", "value"]]
        """
        from harness.extraction.frames import Frame  # pandas is slow to import

        frame = Frame.of(texts, Columns(id_column, text_column))
        shape = Shape(self.is_lab, dict.fromkeys(frame.others.columns))
        return frame.table(
            shape, [cells for batch in batches(frame.notes()) for cells in self.rows(shape, batch)]
        )


def _as_input(document: Document, given: Given) -> Document:
    """Where the task always supplies the entities, those of the input are the system's to use."""
    return document.without_gold(given if document.entities else "")


def batches(notes: Iterable[Note]) -> Iterator[list[Note]]:
    return in_batches(in_parts(notes), lambda note: len(note.document.text) + 100, _CHARACTERS_AT_ONCE)
