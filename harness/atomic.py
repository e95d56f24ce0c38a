"""Writing that either happens whole or not at all."""

import os
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from scorer import InputError
from scorer.files import is_archive


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yields a hidden path to build a file or folder at, and moves it to `target` if all goes well."""
    target = target.resolve()
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.partial")
    old = draft.with_suffix(".old")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        if draft.is_dir() and target.is_dir():
            target.rename(old)
        draft.replace(target)
        shutil.rmtree(old, ignore_errors=True)
    except OSError as error:
        raise InputError(f"{target}: cannot be written ({error.strerror or error}).") from error
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        elif draft.exists():
            draft.unlink()


def write_text(target: Path, pieces: str | Iterable[str]) -> None:
    with staged(target) as draft:
        _write(draft, [pieces] if isinstance(pieces, str) else pieces)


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
    is_merge = target.is_dir()
    with staged(target / ".new" if is_merge else target) as draft:
        draft.mkdir()
        for name, texts in files:
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            _write(draft / name, texts)
        if is_merge:
            for file in [path for path in draft.rglob("*") if path.is_file()]:
                (target / file.relative_to(draft)).parent.mkdir(parents=True, exist_ok=True)
                file.replace(target / file.relative_to(draft))
    if is_merge:
        shutil.rmtree(target / ".new")


def _write(path: Path, pieces: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)
        file.flush()
        os.fsync(file.fileno())
