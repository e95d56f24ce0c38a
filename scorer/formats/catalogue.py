"""The formats by name: how to tell them, read them and write them."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from scorer.documents import Document
from scorer.files import File, Tree, is_archive, open_tree
from scorer.formats import brat, brat_files, collection, jsonl, plain, pubtator, rows, sorting, tables
from scorer.problems import InputError, Reading, some, unknown

Expected = Sequence[Document] | None
Output = Iterator[tuple[str, str]]
"""Pieces of text, each with the name of the file that it goes to. A file's pieces are consecutive."""
Reader = Callable[[Tree, Expected, bool], Reading]
"""From the files, the input that they answer if any, and whether unscored lines may go unchecked."""


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    read: Reader | None
    write: Callable[[Iterable[Document], str], Output] | None
    """From the documents and a name for the file, without its ending."""


def _accounting(name: str, read: Reader) -> Reader:
    """Makes a reader name the files that it leaves, and refuse two documents with one id."""

    def read_own(tree: Tree, expected: Expected, quick: bool) -> Reading:
        own, others = sorting.files_for(name, tree)
        reading = read(own[name], expected, quick)
        ids = [document.id for document in reading.documents]
        if len(set(ids)) < len(ids) and not reading.refusals():
            repeated = some([id for id, count in Counter(ids).items() if count > 1])
            cause = f"the ids {repeated} occur twice. Give each document its own."
            reading.log(_folder_of(tree)).refuse(None, cause)
        if others:
            sorting.note_others(others, name, reading.log(_folder_of(tree)))
            reading.problems.insert(0, reading.problems.pop())  # some commands show only the first
        return reading

    return read_own


def _folder_of(tree: Tree) -> str:
    path, file = next(iter(tree.items()))
    return file.name.removesuffix(str(path)).rstrip("/") or "."


def _each_file(read: Callable[[PurePosixPath, File, Expected], Reading]) -> Reader:
    return lambda tree, expected, _: _joined((f.name, read(path, f, expected)) for path, f in tree.items())


def _joined(parts: Iterable[tuple[str, Reading]]) -> Reading:
    """One reading out of several, each with the name of its source."""
    whole = Reading()
    origin: dict[str, str] = {}
    for source, part in parts:
        for document in part.documents:
            if (first := origin.setdefault(document.id, source)) != source:
                part.log(source).refuse(
                    None, f"document {document.id} is also in {first}. Give each its own id."
                )
        whole.documents += part.documents
        whole.problems += part.problems
        whole.passed_over += part.passed_over
    return whole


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


def _format(
    name: str,
    suffixes: tuple[str, ...],
    read: Reader,
    write: Callable[[Iterable[Document], str], Output] | None,
) -> Format:
    return Format(name, suffixes, _accounting(name, read), write)


_read_pubtator = _each_file(lambda _, file, expected: pubtator.read(file, expected))

FORMATS = {
    format.name: format
    for format in (
        _format("pubtator", (".pubtator",), _read_pubtator, _one_file(pubtator.write, ".txt")),
        _format(
            "brat",
            brat_files.SUFFIXES,
            lambda tree, expected, _: brat.read(tree, expected),
            lambda d, _: brat.write(d),
        ),
        _format("brat-sentences", (), _read_collection, _write_collection),
        _format("xmi", (".xmi", ".xml"), _read_xmi, None),
        _format(
            "jsonl",
            (".jsonl", ".ndjson"),
            _each_file(lambda _, file, expected: jsonl.read(file, expected)),
            _one_file(jsonl.write, ".jsonl"),
        ),
        Format("csv", (".csv",), None, _one_file(rows.write_csv, ".csv")),
        _format("text", (), _each_file(lambda path, file, _: plain.read(path, file)), None),
    )
}


def _read_links(tree: Tree, expected: Expected, quick: bool) -> Reading:
    reading = _read_pubtator(tree, expected, quick)
    for document in reading.documents:
        linked = {end for relation in document.relations for end in (relation.source, relation.target)}
        reading.passed_over["entities outside relations"] += len(document.entities) - len(linked)
    reading.passed_over = +reading.passed_over
    if labels := [relation.label for d in reading.documents for relation in d.concept_relations]:
        cause = f"{len(labels)} relations between concepts, such as {labels[0]}, are not scored. Only REL lines are."
        reading.log(next(iter(tree.values())).name).note(None, cause)
    return reading


LINKS_ONLY = replace(
    FORMATS["pubtator"],
    read=_accounting("pubtator", _read_links),
    write=_one_file(lambda documents: pubtator.write(map(pubtator.links_only, documents)), ".txt"),
)
"""PubTator as TESTLINK's organisers take it: texts and `REL` lines, whatever else a system predicted."""


def named(name: str) -> Format:
    if name not in FORMATS:
        raise InputError(unknown("format", name, FORMATS))
    return FORMATS[name]


def by_suffix(suffix: str) -> Format | None:
    return next((format for format in FORMATS.values() if suffix.lower() in format.suffixes), None)


def files_at(path: Path, *, keep_clutter: bool = False) -> Tree:
    """What a path names: a folder's or zip's files, or one file together with the rest of its brat document."""
    tree = open_tree(path, keep_clutter=keep_clutter)
    suffixes = (".txt", *sorting.STANDOFF)
    if path.is_dir() or is_archive(path) or path.suffix.lower() not in suffixes:
        return tree
    stems = dict.fromkeys((path.stem, *(unicodedata.normalize(form, path.stem) for form in ("NFC", "NFD"))))
    for suffix in (other for other in suffixes if other != path.suffix.lower()):
        spellings = (path.with_name(stem + ending) for stem in stems for ending in (suffix, suffix.upper()))
        if sibling := next(filter(os.path.isfile, spellings), None):
            tree |= open_tree(sibling)
    if len(tree) > 1 and (configuration := path.with_name("annotation.conf")).is_file():
        tree |= open_tree(configuration)
    return tree


def _sorted(tree: Tree) -> sorting.Sorted:
    found = sorting.sort(tree, is_lone=len(tree) == 1)
    if "csv" in found.by_format:
        if len(found.by_format) == 1:
            raise tables.refusal(next(iter(found.by_format["csv"].values())).name)
        found.others.extend(found.by_format.pop("csv"))
    if "brat" in found.by_format:  # among brat's files, a text alone has lost its annotations
        found.by_format["brat"] |= found.by_format.pop("text", {})
    return found


def detect(tree: Tree) -> Format:
    """The one format that the annotations are in, or `text` where there are none."""
    annotated = {name: own for name, own in _sorted(tree).by_format.items() if name != "text"}
    if len(annotated) > 1:
        examples = " and ".join(f"{name} ({next(iter(own))})" for name, own in annotated.items())
        raise InputError(
            f"{_folder_of(tree)}: this holds several formats, {examples}. "
            "Make one corpus of them with `convert`, or choose one with 'format' in the task file."
        )
    return FORMATS[next(iter(annotated), "text")]


def reader_of(name: str, source: object) -> Reader:
    if (read := named(name).read) is None:
        raise tables.refusal(str(source))
    return read


def read(path: Path, format: str | None = None, expected: Expected = None) -> Reading:
    """Reads a file, folder or zip: in the format named, or else in all the formats that it holds."""
    tree = files_at(path)
    if format:
        return reader_of(format, path)(tree, expected, False)
    by_format, others = _sorted(tree)
    reading = _joined(
        (f"{path} ({name})", reader_of(name, path)(own, expected, False)) for name, own in by_format.items()
    )
    sorting.note_others(others, " or ".join(by_format) or "corpus", reading.log(str(path)))
    return reading
