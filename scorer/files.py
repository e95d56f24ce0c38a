"""Files, folders and zips as one thing to read from, within the size limits."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import charset_normalizer

from scorer.problems import InputError

MAX_FILE_BYTES = 256 * 2**20
MAX_UNPACKED_BYTES = 2**30
MAX_ZIP_ENTRIES = 100_000
EMPTY = ".empty folder"
"""Stands in an empty folder, as clutter: such a folder can spoil a submission."""


class Decoded(NamedTuple):
    text: str
    encoding: str
    has_mark: bool


@dataclass(frozen=True, slots=True)
class File:
    name: str
    """How messages refer to it."""
    read: Callable[[], bytes]

    @classmethod
    def at(cls, path: Path) -> "File":
        return cls(str(path), partial(_read_path, path))

    def decode(self) -> Decoded:
        # Annotation files look like noise to a guesser of prose, so no reading is too messy, and the
        # first of these encodings that fits wins.
        match = charset_normalizer.from_bytes(
            self.read(),
            cp_isolation=[
                "utf_8",
                "utf_16",
                "cp1252",
                "latin_1",
            ],  # Windows writes five bytes that cp1252 lacks
            steps=1,
            chunk_size=1,
            threshold=100,
            preemptive_behaviour=False,
        ).best()
        if match is None or "\0" in str(match):
            raise InputError(f"{self.name}: this is not text in UTF-8, UTF-16 or cp1252. Save it as UTF-8.")
        return Decoded(str(match).removeprefix("\ufeff"), match.encoding, match.bom)


Tree = dict[PurePosixPath, File]
"""Files by their path inside a folder or zip."""


def tree_of(pieces: Iterable[tuple[str, str]]) -> Tree:
    """The files that a writer's named pieces of text would make."""
    texts: dict[str, list[str]] = {}
    for name, piece in pieces:
        texts.setdefault(name, []).append(piece)
    return {PurePosixPath(name): File(name, "".join(own).encode) for name, own in texts.items()}


def split_lines(text: str) -> list[str]:
    """Lines end at LF, CR or CRLF only; `str.splitlines` also cuts at characters that real texts hold."""
    return with_line_feeds(text).split("\n")


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def natural_order(name: str) -> list[str | tuple[int, str]]:
    """A sort key under which `doc9` comes before `doc10`."""
    parts = re.split(r"([0-9]+)", name)
    return [(len(part.lstrip("0")), part.lstrip("0")) if i % 2 else part for i, part in enumerate(parts)]


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and not path.is_dir()


def is_clutter(path: PurePosixPath) -> bool:
    """What file managers and version control leave behind."""
    return any(
        part.startswith(".") or part in ("__MACOSX", "Thumbs.db", "desktop.ini") for part in path.parts
    )


def open_tree(path: Path, *, keep_clutter: bool = False) -> Tree:
    """Everything in a folder or zip; for a lone file, that file. A zip is never unpacked to disk."""
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder.")
    if path.is_dir():
        tree: Tree = {}
        for folder, inner, names in os.walk(path):
            place = PurePosixPath(Path(folder).relative_to(path).as_posix())
            tree |= {place / name: File.at(Path(folder, name)) for name in names}
            if not names and not inner:
                tree[place / EMPTY] = File(folder, bytes)
    elif is_archive(path):
        tree = _open_zip(path)
    else:
        return {PurePosixPath(path.name): File.at(path)}
    in_order = sorted(tree, key=lambda name: natural_order(str(name)))
    return {name: tree[name] for name in in_order if keep_clutter or not is_clutter(name)}


def _read_path(path: Path) -> bytes:
    try:
        _check_size(str(path), path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from error


def _check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name}: the file is over the limit of {MAX_FILE_BYTES >> 20} MiB. Split it.")


_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError)


def unzipped(file: File) -> Tree:
    """The files of a zip that lies in a folder or in another zip."""
    return {
        name: own for name, own in _open_zip(Path(file.name), file.read()).items() if not is_clutter(name)
    }


def _open_zip(path: Path, content: bytes | None = None) -> Tree:
    try:
        _check_size(str(path), path.stat().st_size if content is None else len(content))
        archive = zipfile.ZipFile(path if content is None else io.BytesIO(content))
    except _ZIP_ERRORS as error:
        raise InputError(f"{path}: this is not a readable zip ({error}). Make it again.") from error
    entries = archive.infolist()
    if len(entries) > MAX_ZIP_ENTRIES or sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{path}: the zip is over the limit of {MAX_ZIP_ENTRIES:,} entries or "
            f"{MAX_UNPACKED_BYTES >> 20} MiB unpacked. Split it."
        )

    def read(entry: zipfile.ZipInfo, name: str) -> bytes:
        _check_size(name, entry.file_size)
        try:
            with archive.open(entry) as stream:
                return stream.read(entry.file_size + 1)  # never more than the entry declares
        except _ZIP_ERRORS as error:
            raise InputError(f"{name}: cannot be unpacked ({error}). Make the zip again.") from error

    tree: Tree = {}
    folders: set[PurePosixPath] = set()
    for entry in entries:
        inner = PurePosixPath(entry.filename.replace("\\", "/"))
        if inner.is_absolute() or ".." in inner.parts:
            raise InputError(f"{path}: the entry {entry.filename!r} points outside the zip. Make it again.")
        if entry.filename.endswith(("/", "\\")):
            folders.add(inner)
        else:
            tree[inner] = File(f"{path}/{inner}", partial(read, entry, f"{path}/{inner}"))
    empty = folders.difference(parent for inner in (*tree, *folders) for parent in inner.parents)
    return tree | {folder / EMPTY: File(f"{path}/{folder}", bytes) for folder in empty}
