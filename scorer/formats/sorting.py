"""Which files of a folder belong to which format."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import PurePosixPath
from typing import NamedTuple

from scorer.files import File, Tree
from scorer.formats import brat_files, ddi_pairs, inception, jsonl, pubtator, tables
from scorer.problems import InputError, Log, some

STANDOFF = brat_files.SUFFIXES
_PAPERWORK = ("readme", "license", "licence", "copying", "changelog")
PROJECT_FOLDERS = ("annotation", "annotation_ser", "curation", "curation_ser", "source", "log", "kb")
_SAMPLE = 100_000  # characters: enough to tell a format by


class Sorted(NamedTuple):
    by_format: dict[str, Tree]
    others: list[PurePosixPath]


def with_endings(tree: Tree, endings: Collection[str]) -> Tree:
    left_out = paperwork(tree)
    return {
        path: file for path, file in tree.items() if path.suffix.lower() in endings and path not in left_out
    }


def sort(tree: Tree, *, is_lone: bool) -> Sorted:
    """By their endings, their neighbours and their lines. A file that was named alone may have any ending."""
    project = project_files(tree)
    readmes = set() if is_lone else paperwork(tree)
    annotated = _annotated_stems(tree)
    groups: dict[str, Tree] = defaultdict(dict)
    for path, file in tree.items():
        suffix = path.suffix.lower()
        if suffix == ".xml" and path not in project and _is_ddi(file):
            format = "ddi"
        elif path in project or suffix in inception.SUFFIXES:
            format = "xmi"
        elif path in readmes:
            continue
        elif suffix in STANDOFF or (suffix == ".txt" and path.with_suffix("") in annotated):
            format = "brat"
        elif suffix == ".pubtator":
            format = "pubtator"
        elif suffix in (".jsonl", ".ndjson"):
            format = "jsonl"
        elif suffix == ".spacy":
            format = "spacy"
        elif suffix == ".conf" and annotated:
            format = "brat"
        else:
            may_be_text = suffix == ".txt" or (is_lone and suffix != ".zip")
            format = _by_content(path, file) if may_be_text else ""
        groups[format][path] = file

    others = groups.pop("", {})
    if len(groups) > 1 and "xmi" in groups and not project and not any(map(_is_xmi, groups["xmi"].values())):
        others |= groups.pop("xmi")
    if "xmi" in groups or not groups:  # INCEpTION exports each document as a zip
        for path in [path for path in others if path.suffix.lower() == ".zip"]:
            groups["xmi"][path] = others.pop(path)
    if not groups and (table := next((p for p in others if p.suffix.lower() in tables.SUFFIXES), None)):
        raise tables.refusal(tree[table].name)
    if set(groups) <= {"text"}:  # among notes, it may be one
        others |= {path: tree[path] for path in sorted(readmes)}
    return Sorted(dict(groups), list(others))


def project_files(tree: Tree) -> Tree:
    """Those of WebAnno or INCEpTION project exports, whose `.txt` files are no documents of their own."""
    manifests = set(filter(inception.is_project_file, tree))
    roots = {path.parent for path in manifests} | {
        path.parents[2]
        for path in tree
        if len(path.parts) > 2
        and path.parts[-3] in ("annotation", "curation")
        and path.suffix.lower() == ".xmi"
    }
    folders = {root / name for root in roots for name in PROJECT_FOLDERS}
    if not folders:
        return {}
    return {
        path: file for path, file in tree.items() if path in manifests or folders.intersection(path.parents)
    }


def note_others(others: list[PurePosixPath], format: str, log: Log) -> None:
    if others:
        cause = f"these are not read, as they are no {format} files: {some(list(map(str, others)))}."
        is_table = any(path.suffix.lower() in tables.SUFFIXES for path in others)
        log.note(None, f"{cause} {tables.REMEDY if is_table else 'Convert them, or move them away.'}")


def _annotated_stems(tree: Tree) -> set[PurePosixPath]:
    return {path.with_suffix("") for path in tree if path.suffix.lower() in STANDOFF}


def paperwork(tree: Tree) -> set[PurePosixPath]:
    """A README and its like, unless somebody annotated it."""
    found = {
        path
        for path in tree
        if path.stem.lower() in _PAPERWORK and path.suffix.lower() in ("", ".md", ".txt")
    }
    annotated = _annotated_stems(tree) if found else set()
    return {path for path in found if path.with_suffix("") not in annotated}


def _head(file: File) -> bytes:
    return file.read()[:_SAMPLE].replace(b"\0", b"")


def _is_xmi(file: File) -> bool:
    return b"XMI" in _head(file)


def _is_ddi(file: File) -> bool:
    return bool(re.search(rb"<document\s[^>]*>\s*<sentence\s", _head(file)))


def _by_content(path: PurePosixPath, file: File) -> str:
    """A table counts as `csv`, and JSON that is not a document on each line is refused."""
    if path.suffix.lower() in tables.SUFFIXES:
        return "csv"
    text = file.decode().text
    if jsonl.is_jsonl(text):
        return "jsonl"
    if path.suffix.lower() == ".json" or jsonl.is_json(text):
        raise InputError(f"{file.name}: {jsonl.NOT_IN_LINES}")
    if pubtator.is_pubtator(text[:_SAMPLE]):
        return "pubtator"
    if ddi_pairs.is_pairs(text[:_SAMPLE]):
        return "ddi-pairs"
    return "csv" if tables.is_table(text[:_SAMPLE]) else "text"
