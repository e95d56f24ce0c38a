"""A file or folder is built under a hidden name and then moved into place, so nobody meets half of it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scorer import InputError


@contextmanager
def reporting(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{target}: cannot be written ({error.strerror or error}).") from error


@contextmanager
def draft_in(folder: Path, name: str) -> Iterator[Path]:
    """A hidden path in `folder`, and so on its disk, which is gone afterwards."""
    draft = folder / f".{name[:50]}.{os.urandom(4).hex()}.partial"
    try:
        with reporting(folder / name):
            folder.mkdir(parents=True, exist_ok=True)
            yield draft
    finally:
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        elif draft.exists():
            draft.unlink()


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yields a path to build a file or folder at, and moves it to `target` if all goes well."""
    target = target.resolve()
    with draft_in(target.parent, target.name) as draft:
        yield draft
        move(draft, target)


def move(draft: Path, target: Path) -> None:
    if target.exists():
        shutil.copymode(target, draft)  # a private file stays private
    if not (draft.is_dir() and target.is_dir()):
        draft.replace(target)
        return
    old = target.rename(target.with_name(f"{draft.name}.old"))
    try:
        draft.replace(target)
    except BaseException:
        old.rename(target)
        raise
    shutil.rmtree(old, ignore_errors=True)
