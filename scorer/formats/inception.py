"""Which XMI files of a folder, or of a WebAnno or INCEpTION project export, are the documents.

A project keeps `annotation/NOTE.txt/USER.xmi` and `curation/NOTE.txt/CURATION_USER.xmi`, often each in a zip.
"""

from collections import Counter, defaultdict
from pathlib import PurePosixPath
from typing import NamedTuple

from scorer.files import File, Tree, unzipped
from scorer.problems import Reading, some

SUFFIXES = (".xmi", ".xml")
_SOURCE_SUFFIXES = (*SUFFIXES, ".txt", ".tsv", ".pdf", ".html", ".json", ".conll", ".conllu", ".tcf")
_CURATED, _UNTOUCHED = "CURATION_USER", "INITIAL_CAS"


class _Entry(NamedTuple):
    file: File
    names: list[str]
    """The ids that it could have, from the shortest to one that no other file can have."""


def documents_in(tree: Tree, reading: Reading) -> dict[str, File]:
    """The files to read, by the ids of their documents."""
    tree = _unpacked(tree, reading)
    projects = {path.parent for path in tree if is_project_file(path)}
    entries: list[_Entry] = []
    versions: dict[PurePosixPath, Tree] = defaultdict(dict)
    for path, file in tree.items():
        if not _is_xmi(path):
            continue
        if path.parent.name == "source" and path.parent.parent in projects:
            if path.suffix.lower() == ".xmi":  # other XML may have been imported as TEI, say
                versions[path.parent.parent / path.name][path] = file
        elif folder := _document_folder(path, projects):
            is_staged = folder.parent.name in ("annotation", "curation")
            versions[folder.parent.parent / folder.name if is_staged else folder][path] = file
        elif not projects.intersection(path.parents):  # a project's other files are its settings
            entries.append(_Entry(file, [path.stem, str(path.with_suffix("")), str(path)]))
    for document, own in versions.items():
        entries += _chosen_versions(document, own, reading)
    _note_lone_sources(tree, set(versions), reading)
    return _with_distinct_ids(entries)


def is_project_file(path: PurePosixPath) -> bool:
    return path.name.startswith("exportedproject") and path.suffix == ".json"


def _is_xmi(path: PurePosixPath) -> bool:
    return path.suffix.lower() in SUFFIXES and path.stem.lower() != "typesystem"


def _document_folder(path: PurePosixPath, projects: set[PurePosixPath]) -> PurePosixPath | None:
    """The folder that is named after a source document, and holds its annotators' files."""
    for folder in reversed(path.parents):
        is_staged = folder.parent.name in ("annotation", "curation") and folder.parent.parent in projects
        if is_staged or folder.suffix.lower() in _SOURCE_SUFFIXES:
            return folder
    return None


def _unpacked(tree: Tree, reading: Reading) -> Tree:
    """With the zips as folders. One that lies among plain documents is likely a copy of them, and stays shut."""
    for _ in ("a project's zip", "an annotator's zip"):
        projects = {path.parent for path in tree if is_project_file(path)}
        has_documents = bool(projects) or any(map(_is_xmi, tree))
        opened: Tree = {}
        for path, file in tree.items():
            if path.suffix.lower() == ".zip" and (not has_documents or _document_folder(path, projects)):
                opened |= {path / inner: own for inner, own in unzipped(file).items()}
            else:
                opened[path] = file
        tree = opened
    for path, file in tree.items():
        if path.suffix.lower() == ".zip":
            reading.log(file.name).note(None, "this zip is not read. Unpack it if it holds more documents.")
    return tree


def _chosen_versions(document: PurePosixPath, versions: Tree, reading: Reading) -> list[_Entry]:
    """The curated version; else every annotator's; else the document as it was imported."""
    curation = document.parent / "curation"
    curated = [path for path in versions if path.stem == _CURATED or curation in path.parents]
    imported = [path for path in versions if path.stem == _UNTOUCHED or path.parent.name == "source"]
    chosen = curated or [path for path in versions if path not in imported] or imported[:1]
    reading.passed_over.update(
        "documents as first imported" if path in imported else "annotators' versions of curated documents"
        for path in versions
        if path not in chosen
    )
    names = [document.stem, str(document.with_suffix("")), str(document)]
    if len(chosen) == 1:
        return [_Entry(versions[chosen[0]], [*names, str(chosen[0])])]
    cause = (
        f"{document.name} has {len(chosen)} annotators and no curated version, so each one's is a document. "
        "Curate it, or keep one annotator's file."
    )
    reading.log(versions[chosen[0]].name).note(None, cause)
    return [
        _Entry(versions[path], [*(f"{name}/{path.stem}" for name in names), str(path)]) for path in chosen
    ]


def _note_lone_sources(tree: Tree, exported: set[PurePosixPath], reading: Reading) -> None:
    for path, file in tree.items():
        if not is_project_file(path):
            continue
        project = path.parent
        sources = [source.name for source in tree if source.parent == project / "source"]
        if not any(document.parent == project for document in exported):
            cause = "this project holds no XMI. Export it again with UIMA CAS XMI as the secondary format."
            reading.log(file.name).refuse(None, cause)
        elif lone := [name for name in sources if project / name not in exported]:
            cause = f"these documents have no XMI, as when nobody has opened them, and are not read: {some(lone)}."
            reading.log(file.name).note(None, cause)


def _with_distinct_ids(entries: list[_Entry]) -> dict[str, File]:
    """Files whose ids would be equal, or differ only in letter case, take their longer names."""
    while True:
        uses = Counter(entry.names[0].lower() for entry in entries)
        clashing = [entry for entry in entries if uses[entry.names[0].lower()] > 1 and entry.names[1:]]
        if not clashing:
            return {entry.names[0]: entry.file for entry in entries}
        for entry in clashing:
            del entry.names[0]
