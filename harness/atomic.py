"""Writing that either happens whole or not at all."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from scorer import InputError
from scorer.files import is_archive


@contextmanager
def _reporting(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{target}: cannot be written ({error.strerror or error}).") from error


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yields a hidden path to build a file or folder at, and moves it to `target` if all goes well."""
    target = target.resolve()
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.partial")
    old = draft.with_suffix(".old")
    try:
        with _reporting(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            yield draft
            if draft.is_dir() and target.is_dir():
                target.rename(old)
            draft.replace(target)
            shutil.rmtree(old, ignore_errors=True)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        elif draft.exists():
            draft.unlink()


def write_text(target: Path, pieces: str | Iterable[str]) -> None:
    texts = [pieces] if isinstance(pieces, str) else pieces
    if target.is_char_device() or target.is_fifo():  # /dev/stdout is written to, never replaced
        with _reporting(target), target.open("w", encoding="utf-8", newline="") as stream:
            stream.writelines(texts)
        return
    with staged(target) as draft:
        _write(draft, texts)


def write_files(target: Path, pieces: Iterable[tuple[str, str]]) -> None:
    """Writes named files as a zip, or into a folder, whose other files stay."""
    files = ((name, map(itemgetter(1), group)) for name, group in groupby(pieces, key=itemgetter(0)))
    if is_archive(target):
        with staged(target) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, texts in files:
                archive.writestr(name, "".join(texts))
        return
    if target.is_file():
        raise InputError(f"{target}: this is a file, and a folder or a .zip is needed. Choose another name.")
    if not target.is_dir():
        with staged(target) as draft:
            _fill(draft, files)
        return
    with _reporting(target), tempfile.TemporaryDirectory(prefix=".partial", dir=target) as hidden:
        for name in _fill(Path(hidden), files):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            Path(hidden, name).replace(target / name)


def _fill(folder: Path, files: Iterable[tuple[str, Iterable[str]]]) -> list[str]:
    folder.mkdir(exist_ok=True)
    names = []
    for name, texts in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        _write(folder / name, texts)
        names.append(name)
    return names


def _write(path: Path, pieces: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)
        file.flush()
        os.fsync(file.fileno())
