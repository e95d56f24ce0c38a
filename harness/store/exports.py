"""Writes documents in a format, to a file, a folder, a zip or standard output."""

import logging
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from harness.store.writing import Writer
from scorer import Document, InputError
from scorer.files import is_archive
from scorer.formats import Format

log = logging.getLogger("relboard")
DEFAULT_STEM = "documents"


def write_documents(
    writer: Writer, documents: Iterable[Document], out: Path | None, format: Format, stem: str = DEFAULT_STEM
) -> Counter[str]:
    """Streams the documents out. Returns, and reports, what the format cannot hold."""
    losses: Counter[str] = Counter()
    counted = counting_losses(documents, format, losses)
    if out is None:
        sys.stdout.writelines(str(text) for _, text in format.write(counted, stem))
    elif format.is_folder and out.suffix.lower() in format.endings:
        _write_pair(writer, counted, out, format)
    elif format.is_folder or out.is_dir() or is_archive(out):
        writer.files(out, format.write(counted, stem))
    else:
        writer.documents(out, (text for _, text in format.write(counted, stem)))
    return reported(losses, format.name)


def reported(losses: Counter[str], format: str) -> Counter[str]:
    for what, count in (+losses).items():
        log.warning("%s cannot hold %s: %d.", format, what, count)
    return +losses


def counting_losses(
    documents: Iterable[Document], format: Format, losses: Counter[str]
) -> Iterator[Document]:
    for document in documents:
        for what, count in format.losses(document):
            losses[what] += count
        yield document


def _write_pair(writer: Writer, documents: Iterator[Document], out: Path, format: Format) -> None:
    first = list(islice(documents, 2))
    if not (paired := format.as_pair(first)):
        raise InputError(f"{out}: {format.name} needs files for each document. Name a folder or a .zip.")
    pieces = paired.write(chain(first, documents), "_")
    writer.beside(out.parent, ((out.stem + Path(name).suffix, text) for name, text in pieces))
