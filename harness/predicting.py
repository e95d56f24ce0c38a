"""Applies a kept model to one's own texts."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from harness.converting import format_for, refuse_overwriting, write_documents
from harness.keeping import load_model
from harness.runs.recipe import Settings
from scorer import Document, InputError
from scorer.formats.brat_writing import annotation_file
from scorer.formats.texts import read_texts

_CHARACTERS_AT_ONCE = 200_000


def predict(
    model: str | Path,
    inputs: str | Path | Sequence[str | Path],
    out: str | Path | None = None,
    *,
    from_format: str | None = None,
    to: str | None = None,
    system: str | None = None,
    settings: Settings | None = None,
) -> None:
    """Annotates files, folders or standard input (`-`), a few documents at a time."""
    paths = [Path(path) for path in ([inputs] if isinstance(inputs, str | Path) else inputs)]
    target = None if out in (None, "-") else Path(out or "")
    format = format_for(target, to)
    if target:
        refuse_overwriting(target, paths, format)
    documents = read_texts(paths, from_format)
    annotate = load_model(model, system=system, settings=settings)
    answers = (answer for batch in _batches(documents) for answer in annotate(batch))
    write_documents(
        _sparing_annotations(answers, target) if target and format.name == "brat" else answers, target, format
    )


def _sparing_annotations(answers: Iterable[Document], out: Path) -> Iterator[Document]:
    """Predictions never replace other annotations, which may have been made by hand."""
    for answer in answers:
        path = out.with_suffix(".ann") if out.suffix in (".txt", ".ann") else out / f"{answer.id}.ann"
        if path.is_file() and path.read_bytes() not in (b"", annotation_file(answer).encode()):
            raise InputError(
                f"{path}: this holds other annotations. Move them away, or choose another --out."
            )
        yield answer


def _batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch: list[Document] = []
    size = 0
    for document in documents:
        batch.append(document)
        if (size := size + len(document.text) + 100) >= _CHARACTERS_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
