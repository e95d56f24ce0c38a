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
from scorer.formats import catalogue
from scorer.formats.catalogue import FORMATS, Format
from scorer.formats.losses import counting_losses

log = logging.getLogger("relboard")
_FOLDERS = ("brat", "brat-sentences")


def format_for(out: Path | None, name: str | None) -> Format:
    """By name, or else by the ending. A folder or a zip gets brat, and standard output JSON Lines."""
    if name:
        format: Format | None = catalogue.named(name)
    elif out is None:
        format = FORMATS["jsonl"]
    elif out.is_dir() or out.suffix.lower() in ("", ".zip"):
        format = FORMATS["brat"]
    else:
        format = FORMATS["pubtator"] if out.suffix.lower() == ".txt" else catalogue.by_suffix(out.suffix)
    if format is None or format.write is None or (out is None and format.name in _FOLDERS):
        writable = ", ".join(name for name, format in FORMATS.items() if format.write)
        raise InputError(
            f"{out or 'standard output'}: cannot write this format there. Give --to, one of: {writable}."
        )
    return format


def write_documents(
    writer: Writer, documents: Iterable[Document], out: Path | None, format: Format, stem: str = "documents"
) -> Counter[str]:
    """Streams the documents out. Returns, and reports, what the format cannot hold."""
    assert format.write
    losses: Counter[str] = Counter()
    counted = counting_losses(documents, format.name, losses)
    if out is None:
        sys.stdout.writelines(text for _, text in format.write(counted, stem))
    elif format.name in _FOLDERS and out.suffix.lower() in (".txt", ".ann"):
        _write_pair(writer, counted, out, format)
    elif format.name in _FOLDERS or out.is_dir() or is_archive(out):
        writer.files(out, format.write(counted, stem))
    else:
        writer.text(out, (text for _, text in format.write(counted, stem)))
    for what, count in (+losses).items():
        log.warning("%s cannot hold %s: %d.", format.name, what, count)
    return +losses


def _write_pair(writer: Writer, documents: Iterator[Document], out: Path, format: Format) -> None:
    first = list(islice(documents, 2))
    if format.name == "brat" and first[1:] and not first[0].is_sentence:
        raise InputError(f"{out}: brat needs a pair of files for each document. Name a folder or a .zip.")
    write = FORMATS["brat-sentences"].write if first[1:] else format.write
    assert write
    pieces = write(chain(first, documents), "_")
    writer.beside(out.parent, ((out.stem + Path(name).suffix, text) for name, text in pieces))
