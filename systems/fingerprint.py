"""What a system's output depends on, beyond its options and data: its code and the files that it reads."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from scorer.problems import InputError
from systems import options
from systems.hub import hub_revision

_ROOT = Path(__file__).parent.parent
_OWN_IMPORT = re.compile(r"^\s*from ((?:systems|scorer)[\w.]*) import (\([^)]*\)|.+)", re.MULTILINE)
_MOST_BYTES_READ = 16 * 2**20


@cache
def code_hash(module: str) -> str:
    """Of one of relboard's own modules, and of all that it imports from relboard.

    It is taken once in a process, since Python imports a module once.
    """
    return _hash_of(sorted(map(of_path, own_files(module))))


def own_files(module: str) -> set[Path]:
    found: set[Path] = set()
    waiting = [module, "systems", "systems.text.tokeniser"]
    while waiting:
        base = _ROOT.joinpath(*waiting.pop().split("."))
        for file in (base.with_suffix(".py"), base / "__init__.py"):
            if file not in found and file.is_file():
                found.add(file)
                for package, members in _OWN_IMPORT.findall(file.read_text("utf-8")):
                    waiting += [package, *(f"{package}.{name}" for name in re.findall(r"\w+", members))]
    return found


def of_path(path: Path) -> str:
    """Of a file's content, or of the names in a folder. A large file is known by its size and time."""
    try:
        if path.is_dir():
            return _hash_of(sorted(name for name in os.listdir(path) if name != "__pycache__"))  # noqa: PTH208
        if not path.is_file() or path.stat().st_size > _MOST_BYTES_READ:
            return stamp(path)
        content = path.read_bytes()
    except OSError:
        return "absent"
    if path.suffix == ".py":
        content = content.replace(b"\r\n", b"\n")
    return hashlib.sha256(content).hexdigest()[:16]


def stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return "absent"
    return f"{status.st_size} bytes at {status.st_mtime_ns}"


def _hash_of(parts: Iterable[object]) -> str:
    return hashlib.sha256(ascii(list(parts)).encode()).hexdigest()[:16]


def revisions(chosen: Any) -> dict[str, str]:
    """The revision of each file or pretrained model that an options object names."""
    return revisions_of(options.declared(type(chosen)), vars(chosen))


def revisions_of(known: Mapping[str, options.Option], values: Mapping[str, object]) -> dict[str, str]:
    return {key: _revision(name, known[key].resource) for key, name in resources(known, values).items()}


def resources(known: Mapping[str, options.Option], values: Mapping[str, object]) -> dict[str, str]:
    """The files and pretrained models that options name."""
    return {
        key: str(values[key])
        for key, option in known.items()
        if option.resource not in (None, "home") and values.get(key)
    }


def of_files(paths: Iterable[Path]) -> str:
    """Of the content of files and whole folders."""
    return _hash_of(_revision(str(path), "file") for path in paths)


def _revision(name: str, kind: str | None) -> str:
    path = Path(name).expanduser()
    if kind == "package" and not path.exists():
        found = find_spec(name) if name.isidentifier() else None
        if not (found and found.origin):
            raise InputError(f"{name} is neither a folder nor an installed package. Check it, or install it.")
        path = Path(found.origin).parent
    if path.is_dir():
        files = sorted(_files_in(path))
        return _hash_of((file.relative_to(path).as_posix(), of_path(file)) for file in files)
    if path.exists():
        return _hash_of([of_path(path)])
    if kind == "file":
        raise InputError(f"{name}: there is no such file.")
    return hub_revision(name)


def _files_in(top: Path) -> Iterator[Path]:
    """Links to folders are followed, each only once, since they may form a loop."""
    followed = {top.resolve(), *top.resolve().parents}
    for folder, inner, names in top.walk(follow_symlinks=True):
        yield from (file for name in names if (file := folder / name).is_file())
        for name in sorted(inner):
            target = (folder / name).resolve() if (folder / name).is_symlink() else None
            if name == "__pycache__" or target in followed:
                inner.remove(name)
            elif target:
                followed.add(target)
        inner.sort()
