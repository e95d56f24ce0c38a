"""The formats by name, and which of them some files are in."""

import os
import unicodedata
from pathlib import Path

from scorer.extensions import Registry, file_of
from scorer.files import Tree, folder_of, is_archive, open_tree, zip_around
from scorer.formats import builtin, sorting, tables
from scorer.formats.base import Expected, Format
from scorer.problems import InputError, Reading

JSON_LINES = builtin.JsonLines()
"""It holds the whole document model, and so stands in for a format that cannot be written."""

FORMATS: dict[str, Format] = {
    format.name: format
    for format in (
        builtin.PubTator(),
        builtin.Brat(),
        builtin.BratSentences(),
        builtin.Xmi(),
        JSON_LINES,
        builtin.SpacyDocBin(),
        builtin.Csv(),
        builtin.Text(),
        builtin.Ddi(),
        builtin.DdiPairs(),
        builtin.PubTatorCdr(),
        builtin.BratSentences2021(),
    )
}
REGISTRY = Registry("format", Format, FORMATS)
PAIRED = (".txt", *sorting.STANDOFF)
"""The endings of a text and of the annotations that lie beside it."""


def readable(reference: str, source: object, folder: Path = Path()) -> Format:
    """The format of this name, in which to read `source`."""
    format = REGISTRY.find(reference, folder)
    if format is FORMATS["csv"]:
        raise tables.refusal(str(source))
    if not format.can_read:
        raise InputError(f"{source}: {format.name} cannot be read. Give the class a `documents` method.")
    return format


def by_suffix(suffix: str) -> Format | None:
    return next((format for format in FORMATS.values() if suffix.lower() in format.suffixes), None)


def for_output(out: Path | None, name: str | None) -> Format:
    """By name, or else by the ending. A folder or a zip gets brat, and standard output JSON Lines."""
    if name:
        format: Format | None = REGISTRY.find(name)
    elif out is None:
        format = JSON_LINES
    elif out.is_dir() or out.suffix.lower() in ("", ".zip"):
        format = FORMATS["brat"]
    else:
        format = FORMATS["pubtator"] if out.suffix.lower() == ".txt" else by_suffix(out.suffix)
    if name and file_of(name) and format and not format.can_write:
        raise InputError(f"{name} cannot be written. Give the class a `lines` method.")
    if format is None or not format.can_write or (out is None and (format.is_folder or format.is_binary)):
        fitting = (own for own in FORMATS.values() if out or not (own.is_folder or own.is_binary))
        writable = ", ".join(
            [*(own.name for own in fitting if own.can_write), "csv", "tsv", *["xlsx", "parquet"] * bool(out)]
        )
        raise InputError(
            f"{out or 'standard output'}: cannot write this format there. Give --to, one of: {writable}."
        )
    return format


def files_at(path: Path, *, keep_clutter: bool = False) -> Tree:
    """What a path names: a folder's or zip's files, or one file together with the rest of its brat document."""
    tree = open_tree(path, keep_clutter=keep_clutter)
    if path.is_dir() or is_archive(path) or path.suffix.lower() not in PAIRED:
        return tree
    if zip_around(path):
        beside = open_tree(path.parent).items()
        stem = next(iter(tree)).with_suffix("")
        return tree | {
            name: file
            for name, file in beside
            if name.with_suffix("") == stem and name.suffix.lower() in PAIRED
        }
    stems = dict.fromkeys((path.stem, *(unicodedata.normalize(form, path.stem) for form in ("NFC", "NFD"))))
    for suffix in (other for other in PAIRED if other != path.suffix.lower()):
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


def detect(tree: Tree) -> Format | None:
    """The one format that the annotations are in, if there are any."""
    annotated = {name: own for name, own in _sorted(tree).by_format.items() if name != "text"}
    if len(annotated) > 1:
        examples = " and ".join(f"{name} ({next(iter(own))})" for name, own in annotated.items())
        raise InputError(
            f"{folder_of(tree)}: this holds several formats, {examples}. "
            "Make one corpus of them with `convert`, or choose one with 'format' in the task file."
        )
    return next(map(FORMATS.get, annotated), None)


def read(path: Path, format: str | None = None, expected: Expected = None) -> Reading:
    """Reads a file, folder or zip: in the format named, or else in all the formats that it holds."""
    tree = files_at(path)
    if format:
        return readable(format, path).read(tree, expected)
    by_format, others = _sorted(tree)
    reading = Reading.joined(
        (f"{path} ({name})", FORMATS[name].read(own, expected)) for name, own in by_format.items()
    )
    sorting.note_others(others, " or ".join(by_format) or "corpus", reading.log(str(path)))
    return reading
