"""The one door to the disk. A write happens whole or not at all, and spares what must not be replaced."""

import filecmp
import os
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import IO

from harness.store.protection import Protected, is_text_or_half
from scorer import InputError
from scorer.files import encoded, is_archive, joined
from systems.staging import draft_in, move, reporting, staged

Pieces = Iterable[tuple[str, str | bytes]]
"""Pieces of text, each with the name of the file that it goes to. A file's pieces are consecutive."""


@dataclass(frozen=True)
class Writer:
    protected: Protected = field(default_factory=Protected)
    force: bool = False
    """Replace texts, and the files of a folder, that have other content."""

    def text(self, target: Path, pieces: str | Iterable[str | bytes]) -> None:
        with self.stream(target) as stream:
            stream.writelines(map(encoded, [pieces] if isinstance(pieces, str) else pieces))

    @contextmanager
    def stream(self, target: Path) -> Iterator[IO[bytes]]:
        """Yields a file to fill, which then takes the place of `target`."""
        if _is_stream(target):
            with reporting(target), target.open("wb") as stream:
                yield stream
            return
        self.protected.check(target)
        with staged(target) as draft, _new_file(draft) as stream:
            yield stream

    def documents(self, target: Path, pieces: Iterable[str | bytes]) -> None:
        """A named file replaces an earlier output, but a note or half of a brat pair only by force."""
        self.check(target)
        if not self.force and target.is_file() and target.stat().st_size and is_text_or_half(target):
            raise other_content(target)
        self.text(target, pieces)

    def files(self, target: Path, pieces: Pieces) -> None:
        """Writes named files as a zip, or into a folder, whose other files stay."""
        self.check(target)
        if is_archive(target):
            with staged(target) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, texts in _by_file(pieces):
                    archive.writestr(name, joined(texts))
        elif target.is_file():
            raise InputError(
                f"{target}: this is a file, and a folder or a .zip is needed. Choose another name."
            )
        elif target.is_dir():
            self.beside(target, pieces)
        else:
            with staged(target) as draft:
                self._fill(draft, target, pieces)

    def beside(self, folder: Path, pieces: Pieces) -> None:
        """Adds files to a folder. None is moved in until all are written and allowed."""
        with draft_in(folder, "files") as draft:
            for name in self._fill(draft, folder, pieces):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                move(draft / name, folder / name)

    @contextmanager
    def folder(self, target: Path) -> Iterator[Path]:
        """Yields an empty folder to fill, which then takes the place of `target` and of all that it held."""
        self.protected.check_contents(target)
        with staged(target) as draft:
            draft.mkdir()
            yield draft

    def check(self, target: Path) -> None:
        """Lets a command refuse its output before it does any slow work."""
        if not _is_stream(target):
            self.protected.check(target)

    def _fill(self, draft: Path, folder: Path, pieces: Pieces) -> list[str]:
        draft.mkdir()
        names = []
        for name, texts in _by_file(pieces):
            self.protected.check(folder / name)
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            with _new_file(draft / name) as file:
                file.writelines(map(encoded, texts))
            if not self.force and _would_lose(folder / name, draft / name):
                raise other_content(folder / name)
            names.append(name)
        return names


def _by_file(pieces: Pieces) -> Iterator[tuple[str, Iterator[str | bytes]]]:
    return ((name, map(itemgetter(1), own)) for name, own in groupby(pieces, key=itemgetter(0)))


def _is_stream(target: Path) -> bool:
    """Such as /dev/stdout, which is written to and never replaced."""
    return target.is_char_device() or target.is_fifo()


def _would_lose(old: Path, new: Path) -> bool:
    return old.exists() and old.stat().st_size > 0 and not filecmp.cmp(old, new, shallow=False)


def other_content(path: Path) -> InputError:
    return InputError(
        f"{path}: this file has other content. Choose another place, or add --force to replace it."
    )


@contextmanager
def _new_file(path: Path) -> Iterator[IO[bytes]]:
    # "x", so that two outputs cannot share a name on a disk that ignores letter case.
    with path.open("xb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
