"""Applies a kept model to one's own texts."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from harness.converting import format_for, refuse_overwriting, write_documents
from harness.keeping import load_model
from harness.runs.recipe import Settings
from scorer import Document, InputError
from scorer.files import MAX_FILE_BYTES, File, Tree, open_tree
from scorer.formats import catalogue, standoff
from scorer.problems import some

log = logging.getLogger("relboard")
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
    trees = [_standard_input() if str(path) == "-" else open_tree(path) for path in paths]
    annotate = load_model(model, system=system, settings=settings)
    documents = _documents(list(zip(paths, trees, strict=True)), from_format)
    answers = (answer for batch in _batches(documents) for answer in annotate(batch))
    write_documents(
        _sparing_annotations(answers, target) if target and format.name == "brat" else answers, target, format
    )


def _sparing_annotations(answers: Iterable[Document], out: Path) -> Iterator[Document]:
    """Predictions never replace other annotations, which may have been made by hand."""
    for answer in answers:
        path = out.with_suffix(".ann") if out.suffix in (".txt", ".ann") else out / f"{answer.id}.ann"
        if path.is_file() and path.read_bytes() not in (b"", "".join(standoff.lines_of([answer])).encode()):
            raise InputError(
                f"{path}: this holds other annotations. Move them away, or choose another --out."
            )
        yield answer


def _standard_input() -> Tree:
    data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"standard input is over the limit of {MAX_FILE_BYTES >> 20} MiB. Split it.")
    return {PurePosixPath("stdin.txt"): File("standard input", lambda: data)}


def _documents(inputs: Sequence[tuple[Path, Tree]], from_format: str | None) -> Iterator[Document]:
    taken: set[str] = set()
    for path, tree in inputs:
        suffixes = (".txt", ".pubtator", ".jsonl", ".xmi", ".xml")
        names = [
            name for name in tree if name.suffix.lower() in suffixes or (len(tree) == 1 and not path.is_dir())
        ]
        if not names:
            raise InputError(f"{path}: found no texts. Expected files that end in {', '.join(suffixes)}.")
        if others := [
            str(name) for name in tree if name.suffix.lower() not in (*suffixes, ".ann") and len(tree) > 1
        ]:
            log.warning("%s: passed over %s, for their endings.", path, some(others))
        for name in names:
            one = {name: tree[name]}
            format = catalogue.named(from_format) if from_format else catalogue.detect(one)
            if format.read is None or format.name == "brat":  # only the text is wanted
                one = (
                    {name.with_suffix(".txt"): File.at(path.with_suffix(".txt"))}
                    if name.suffix == ".ann"
                    else one
                )
                format = catalogue.FORMATS["text"]
            assert format.read
            for document in format.read(one, None, False).usable():
                id, copy = document.id, 1
                while id in taken:  # two inputs may both hold a notes.txt
                    copy += 1
                    id = f"{document.id}-{copy}"
                taken.add(id)
                yield replace(document, id=id)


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
