"""From one format to another."""

import logging
from collections import Counter
from pathlib import Path

from harness.extraction import sinks
from harness.store.protection import Protected
from harness.store.writing import Writer
from scorer import InputError
from scorer.extensions import files_of
from scorer.formats import catalogue
from scorer.problems import Handling

log = logging.getLogger("relboard")


def convert(
    source: str | Path,
    out: str | Path,
    *,
    from_format: str | None = None,
    to: str | None = None,
    force: bool = False,
) -> Counter[str]:
    """Writes documents in another format. Returns, and reports, what that cannot hold.

    Args:
        source: A file, a folder or a zip.
        out: A file or, for brat, a folder or a zip.
        from_format: The source's format, where its endings do not tell it.
        to: The output's format, where its ending does not tell it.
        force: In a folder, replace texts and annotations that have other content.

    Example:
        >>> convert("corpus", "corpus.jsonl")
    """
    source, out = Path(source), Path(out)
    format = sinks.kind_of(out, to) or catalogue.for_output(out, to)
    writer = Writer(Protected([source, *files_of(from_format, to)]), force)
    writer.check(out)
    reading = catalogue.read(source, from_format)
    if not reading.with_texts(source):
        raise InputError(f"{source}: found no documents. Check the path, or name the format with --from.")
    for problem in reading.problems:
        log.warning("%s %s", "Repaired" if problem.handling is Handling.REPAIRED else "Warning:", problem)
    for kind, count in reading.passed_over.items():
        log.warning("Not carried over: %d %s.", count, kind)
    return reading.passed_over + sinks.write_corpus(writer, reading.documents, out, format)
