"""Which files of a folder make up each brat document."""

from collections import defaultdict
from pathlib import PurePosixPath
from typing import NamedTuple

from scorer.files import File, Tree
from scorer.problems import Reading, some

PARTS = (".a1", ".a2", ".rel", ".co")
"""The BioNLP tasks spread a document's annotations over these. brat reads them where it finds no `.ann`."""
SUFFIXES = (".ann", *PARTS)


class Files(NamedTuple):
    text: File
    annotations: list[File]


def by_document(tree: Tree, reading: Reading, *, may_be_blind: bool = False) -> dict[PurePosixPath, Files]:
    """By their path without the ending. A blind split has texts alone; elsewhere a lone text is a slip."""
    found = _by_stem(tree, reading)
    is_blind = may_be_blind and all(list(own) == [".txt"] for own in found.values())
    documents = {}
    for stem, own in found.items():
        log = reading.log(next(iter(own.values())).name)
        parts = [own[suffix] for suffix in PARTS if suffix in own]
        if ".txt" not in own:
            log.refuse(None, f"{stem.name}.txt is missing. Put it beside this file.")
        elif len(own) == 1 and not is_blind:
            log.refuse(None, f"{stem.name}.ann is missing. Put it beside this file. An empty one will do.")
        else:
            documents[stem] = Files(own[".txt"], [own[".ann"]] if ".ann" in own else parts)
        for part in parts if ".ann" in own else ():
            cause = f"this is not read, because {stem.name}.ann stands beside it. Remove one of the two."
            reading.log(part.name).note(None, cause)
    _note_missing_halves(found, reading)
    return documents


def _by_stem(tree: Tree, reading: Reading) -> dict[PurePosixPath, dict[str, File]]:
    found: dict[PurePosixPath, dict[str, File]] = defaultdict(dict)
    for path, file in tree.items():
        if (suffix := path.suffix.lower()) == ".txt" or suffix in SUFFIXES:
            first = found[path.with_suffix("")].setdefault(suffix, file)
            if first is not file:
                cause = f"this and {first.name} would both be document {path.stem}. Rename one."
                reading.log(file.name).refuse(None, cause)
    return found


def _note_missing_halves(found: dict[PurePosixPath, dict[str, File]], reading: Reading) -> None:
    halves = {stem: own for stem, own in found.items() if ".a1" in own and ".ann" not in own}
    lacking = [own[".a1"].name for own in halves.values() if ".a2" not in own]
    if 0 < len(lacking) < len(halves):
        others = f" The same goes for {some(lacking[1:])}." if lacking[1:] else ""
        reading.log(lacking[0]).note(None, f"there is no .a2 beside this, as the others have.{others}")
