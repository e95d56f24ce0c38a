"""From one format to another."""

import logging
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from harness import atomic
from scorer import Document, InputError
from scorer.files import is_archive
from scorer.formats import catalogue
from scorer.formats.catalogue import FORMATS, Format
from scorer.formats.losses import counting_losses
from scorer.problems import Handling

log = logging.getLogger("relboard")
_FOLDERS = ("brat", "brat-sentences")


def convert(
    source: str | Path, out: str | Path, *, from_format: str | None = None, to: str | None = None
) -> Counter[str]:
    """Returns, and reports, what the target format cannot hold."""
    source, out = Path(source), Path(out)
    format = format_for(out, to)
    refuse_overwriting(out, [source], format)
    reading = catalogue.read(source, from_format)
    if not reading.with_texts(source):
        raise InputError(f"{source}: found no documents. Check the path, or name the format with --from.")
    for problem in reading.problems:
        log.warning("%s %s", "Repaired" if problem.handling is Handling.REPAIRED else "Warning:", problem)
    for kind, count in reading.passed_over.items():
        log.warning("Not carried over: %d %s.", count, kind)
    return reading.passed_over + write_documents(reading.documents, out, format)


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


def refuse_overwriting(out: Path, sources: Iterable[Path], format: Format) -> None:
    """Output never replaces its own input, nor the annotations that lie beside it."""
    targets = {out.resolve()}
    if format.name in _FOLDERS and out.suffix.lower() in (".txt", ".ann"):
        targets = {out.with_suffix(suffix).resolve() for suffix in (".txt", ".ann")}
    for source in sources:
        taken = {source.resolve()}
        if source.is_file() and not is_archive(source):
            taken |= {
                source.with_suffix(s).resolve() for s in (".txt", ".ann") if source.with_suffix(s).exists()
            }
            taken |= {source.resolve().parent} if format.name in _FOLDERS else set()
        if targets & taken or any(
            t.exists() and t.suffix in (".txt", ".ann") and source.resolve() in t.parents for t in targets
        ):
            raise InputError(f"{out}: writing here would replace the input. Choose another place.")


def write_documents(
    documents: Iterable[Document], out: Path | None, format: Format, stem: str = "documents"
) -> Counter[str]:
    """Streams the documents out. Returns, and reports, what the format cannot hold."""
    assert format.write
    losses: Counter[str] = Counter()
    counted = counting_losses(documents, format.name, losses)
    if out is None:
        sys.stdout.writelines(text for _, text in format.write(counted, stem))
    elif format.name in _FOLDERS and out.suffix.lower() in (".txt", ".ann"):
        _write_pair(counted, out, format)
    elif format.name in _FOLDERS or out.is_dir() or is_archive(out):
        atomic.write_files(out, format.write(counted, stem))
    else:
        atomic.write_text(out, (text for _, text in format.write(counted, stem)))
    for what, count in (+losses).items():
        log.warning("%s cannot hold %s: %d.", format.name, what, count)
    return +losses


def _write_pair(documents: Iterator[Document], out: Path, format: Format) -> None:
    first = list(islice(documents, 2))
    if format.name == "brat" and first[1:] and not first[0].is_sentence:
        raise InputError(f"{out}: brat needs a pair of files for each document. Name a folder or a .zip.")
    write = FORMATS["brat-sentences"].write if first[1:] else format.write
    assert write
    atomic.write_files(
        out.parent, ((out.stem + name[-4:], text) for name, text in write(chain(first, documents), "_"))
    )
