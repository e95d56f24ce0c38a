"""Applies a kept model to one's own texts."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness.extraction import sinks
from harness.extraction.model import Model, batches
from harness.extraction.notes import Notes
from harness.extraction.parts import rejoined
from harness.extraction.rows import Shape
from harness.extraction.tables import Columns, Note
from harness.runs.executors import Workers
from harness.runs.recipe import Settings
from harness.runs.streaming import mapped
from harness.store.exports import write_documents
from harness.store.protection import Protected
from harness.store.writing import Writer
from scorer import Document, InputError
from scorer.extensions import files_of
from scorer.formats import catalogue
from scorer.formats.matching import free_id
from scorer.problems import some
from systems.progress import progress

log = logging.getLogger("relboard")


def predict(
    model: str | Path,
    inputs: str | Path | Sequence[str | Path],
    out: str | Path | None = None,
    *,
    id_column: str | None = None,
    text_column: str | None = None,
    from_format: str | None = None,
    to: str | None = None,
    system: str | None = None,
    settings: Settings | None = None,
    jobs: int = 1,
    force: bool = False,
) -> None:
    """Annotates texts, a few at a time.

    Args:
        model: A folder that `train` wrote.
        inputs: Files, folders, zips, tables of notes, or `-` for standard input.
        out: A table, a file, a folder or a zip. By default, JSON Lines go to standard output.
        id_column: Of a table. By default, the one called `id`.
        text_column: Of a table. By default, the one called `text`.
        from_format: The inputs' format, where their endings do not tell it.
        to: The output's format, where its ending does not tell it.
        system: A system file or `file.py:Class`, for a model of your own system.
        settings: Options that need no retraining, such as a threshold.
        jobs: How many processes share the work. Each holds a copy of the model.
        force: Replace texts, annotations and tables that have other content.

    Example:
        >>> predict("model", "notes", "results.csv")
    """
    paths = _paths(inputs)
    target = None if out is None or out == "-" else Path(out)
    format, workers = sinks.kind_of(target, to) or catalogue.for_output(target, to), Workers(jobs)
    notes = Notes(paths, from_format, Columns(id_column, text_column))
    kept = Model.at(Path(model), system, settings or {})
    sources = [Path("/dev/stdin") if str(path) == "-" else path for path in paths]
    writer = Writer(Protected([*sources, Path(model), *kept.recipe.files, *files_of(from_format, to)]), force)
    if target:
        writer.check(target)
    if jobs == 1:
        kept([])  # loads it, so that a damaged model is named before anything is written

    with progress("Annotating", len(notes.parts)) as advance:
        if isinstance(format, str):
            shape = Shape(kept.is_lab, notes.other_columns)
            rows = _through(partial(kept.rows, shape), notes, workers, advance)
            sinks.write_table(writer, target, format, shape, rows)
            return
        if notes.other_columns:
            log.warning("Only a table carries over the columns %s.", some(list(notes.other_columns)))
        answers = rejoined(_through(kept.annotated, notes, workers, advance))
        write_documents(writer, _with_own_ids(answers), target, format)


def _paths(inputs: str | Path | Sequence[str | Path]) -> list[Path]:
    listed = [inputs] if isinstance(inputs, str | Path) else list(inputs)
    is_in_memory = hasattr(inputs, "columns") or not all(isinstance(own, str | Path) for own in listed)
    if is_in_memory:
        raise InputError(
            "`predict` reads files. For a DataFrame or texts, use load_model(model).extract(texts)."
        )
    if not listed:
        raise InputError("no input is named. Give files or folders.")
    return list(map(Path, listed))


def _through[T](
    work: Callable[[list[Note]], list[T]], notes: Notes, workers: Workers, advance: Callable[[float], None]
) -> Iterator[T]:
    shares: deque[float] = deque()

    def noting_share(batch: list[Note]) -> list[Note]:
        shares.append(sum(note.share for note in batch))
        return batch

    for done in mapped(work, map(noting_share, batches(notes)), workers.jobs):
        yield from done
        advance(shares.popleft())


def _with_own_ids(notes: Iterable[Note]) -> Iterator[Document]:
    """A table may repeat an id or lack one, which no other format allows."""
    taken: set[str] = set()
    for document, row, *_ in notes:
        is_usable = document.id and document.id not in taken
        id = document.id if is_usable else free_id(f"{document.id}-row{row or ''}".lstrip("-"), taken)
        taken.add(id)
        yield replace(document, id=id)


def load_model(model: str | Path, *, system: str | None = None, settings: Settings | None = None) -> Model:
    """A kept model, which annotates a list of documents when it is called. The arguments are those of `predict`.

    Example:
        >>> model = load_model("model")
        >>> (answer,) = model([Document("1", "Urea 38 mg/dl.")])
        >>> table = model.extract(["Urea 38 mg/dl.", "Sodio 140 mEq/l."])
    """
    kept = Model.at(Path(model), system, settings or {})
    kept([])  # loads it
    return kept
