"""The texts to annotate, from whatever files hold them."""

import logging
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from scorer.documents import Document
from scorer.files import MAX_FILE_BYTES, File, Tree, open_tree
from scorer.formats import catalogue
from scorer.problems import InputError, some

log = logging.getLogger("relboard")


def read_texts(paths: Sequence[Path], from_format: str | None) -> Iterator[Document]:
    """Lists the files at once, and reads them one by one. The path `-` is standard input."""
    trees = [_standard_input() if str(path) == "-" else open_tree(path) for path in paths]
    return _documents(list(zip(paths, trees, strict=True)), from_format)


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
