"""The formats by name: how to tell them, read them and write them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from scorer.documents import Document
from scorer.files import File, Tree, is_archive, open_tree
from scorer.formats import brat, brat_files, collection, inception, plain, pubtator, rows
from scorer.problems import InputError, Reading, unknown

Expected = Sequence[Document] | None
Output = Iterator[tuple[str, str]]
"""Pieces of text, each with the name of the file that it goes to. A file's pieces are consecutive."""


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    read: Callable[[Tree, Expected, bool], Reading] | None
    """From the files, the input that they answer if any, and whether unscored lines may go unchecked."""
    write: Callable[[Iterable[Document], str], Output] | None
    """From the documents and a name for the file, without its ending."""


def _each_file(
    read: Callable[[PurePosixPath, File, Expected], Reading], *suffixes: str
) -> Callable[[Tree, Expected, bool], Reading]:
    def read_all(tree: Tree, expected: Expected, quick: bool) -> Reading:
        whole = Reading()
        files = {
            path: file for path, file in tree.items() if len(tree) == 1 or path.suffix.lower() in suffixes
        }
        origin: dict[str, str] = {}
        for path, file in files.items():
            part = read(path, file, expected)
            for document in part.documents:
                if origin.setdefault(document.id, file.name) != file.name:
                    cause = f"document {document.id} is also in {origin[document.id]}. Give each its own id."
                    part.log(file.name).refuse(None, cause)
            whole.documents += part.documents
            whole.problems += part.problems
        return whole

    return read_all


def _read_collection(tree: Tree, expected: Expected, quick: bool) -> Reading:
    if len(tree) == 1 and expected is None and next(iter(tree)).suffix.lower() == ".txt":
        return collection.read(next(iter(tree.values())), None)
    unpaired = Reading()
    pairs = list(brat.file_pairs(tree, unpaired).values())
    if len(pairs) > 1:
        raise InputError(f"{pairs[1][0].name}: a collection is one .txt with its .ann. Name the one to read.")
    return collection.read(*pairs[0], expected, quick=quick) if pairs else unpaired


def _write_collection(documents: Iterable[Document], stem: str) -> Output:
    yield from zip((f"{stem}.txt", f"{stem}.ann"), collection.write(list(documents)), strict=True)


def _read_xmi(tree: Tree, expected: Expected, quick: bool) -> Reading:
    from scorer.formats import xmi  # lxml is slow to import, and scoring rarely needs it

    return xmi.read(tree)


def _one_file(
    write: Callable[[Iterable[Document]], Iterator[str]], suffix: str
) -> Callable[[Iterable[Document], str], Output]:
    def write_all(documents: Iterable[Document], stem: str) -> Output:
        yield stem + suffix, ""
        yield from ((stem + suffix, piece) for piece in write(documents))

    return write_all


FORMATS = {
    format.name: format
    for format in (
        Format(
            "pubtator",
            (".pubtator",),
            _each_file(lambda _, file, expected: pubtator.read(file, expected), ".pubtator", ".txt"),
            _one_file(pubtator.write, ".txt"),
        ),
        Format(
            "brat",
            brat_files.SUFFIXES,
            lambda tree, expected, _: brat.read(tree, expected),
            lambda d, _: brat.write(d),
        ),
        Format("brat-sentences", (), _read_collection, _write_collection),
        Format("xmi", (".xmi", ".xml"), _read_xmi, None),
        Format(
            "jsonl",
            (".jsonl",),
            _each_file(lambda _, file, expected: rows.read_jsonl(file), ".jsonl"),
            _one_file(rows.write_jsonl, ".jsonl"),
        ),
        Format("csv", (".csv",), None, _one_file(rows.write_csv, ".csv")),
        Format("text", (), _each_file(lambda path, file, _: plain.read(path, file), ".txt"), None),
    )
}


def named(name: str) -> Format:
    if name not in FORMATS:
        raise InputError(unknown("format", name, FORMATS))
    return FORMATS[name]


def by_suffix(suffix: str) -> Format | None:
    return next((format for format in FORMATS.values() if suffix.lower() in format.suffixes), None)


def files_at(path: Path, *, keep_clutter: bool = False) -> Tree:
    """What a path names: a folder's or zip's files, or one file together with the rest of its brat document."""
    tree = open_tree(path, keep_clutter=keep_clutter)
    if path.is_dir() or is_archive(path):
        return tree
    suffixes = [".txt", *brat_files.SUFFIXES]
    if path.suffix.lower() in suffixes:
        for other in (path.with_suffix(s.upper() if path.suffix.isupper() else s) for s in suffixes):
            if other.suffix.lower() != path.suffix.lower() and other.is_file():
                tree |= open_tree(other)
    return tree


def detect(tree: Tree) -> Format:
    """By the files' endings. A `.txt` is brat beside an `.ann`, PubTator if it has `|t|` lines, else text."""
    if inception.holds_export(tree):
        return FORMATS["xmi"]
    suffixes = {path.suffix.lower() for path in tree}
    for format in FORMATS.values():
        if format.read and suffixes.intersection(format.suffixes):
            return format
    texts = [file for path, file in tree.items() if len(tree) == 1 or path.suffix.lower() == ".txt"]
    return FORMATS["pubtator" if texts and pubtator.TEXT_LINE.search(texts[0].decode().text) else "text"]


def read(path: Path, format: str | None = None, expected: Expected = None) -> Reading:
    """Reads a file, folder or zip."""
    tree = files_at(path)
    chosen = named(format) if format else detect(tree)
    if chosen.read is None:
        raise InputError(f"{path}: {chosen.name} can be written but not read.")
    return chosen.read(tree, expected, False)
