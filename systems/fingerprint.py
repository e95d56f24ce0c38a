"""What a system's output depends on, beyond its options and data: its code and its pretrained files."""

import hashlib
import importlib.util
import re
from dataclasses import fields
from pathlib import Path
from typing import Any

from scorer.problems import InputError
from systems.neural.hub import hub_revision
from systems.registry import Entry, file_of

_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(r"^\s*(?:from (\.*)([\w.]*) import (\([^)]*\)|.+)|import (.+))", re.MULTILINE)


def code_hash(entry: Entry) -> str:
    """A hash of the system's module and of all that it imports from its own project and from ours."""
    module = entry.target.rpartition(":")[0]
    if path := file_of(entry.target):
        start, root = path.resolve(), path.resolve().parent
    elif entry.is_builtin:
        start, root = _ROOT / f"{module.replace('.', '/')}.py", _ROOT
    else:
        spec = importlib.util.find_spec(module)
        start = Path(spec.origin if spec and spec.origin else module)
        root = start.parents[module.count(".") + (start.stem == "__init__")]
    # An installed project shares its folder with every library, which are not its code.
    own = None if path else module.partition(".")[0]

    sources: dict[Path, bytes] = {}
    waiting = [start, _ROOT / "systems/text/tokeniser.py"]
    while waiting:
        if (file := waiting.pop()) not in sources and file.is_file():
            sources[file] = file.read_bytes().replace(b"\r\n", b"\n")
            waiting += _imported_files(file, sources[file].decode(errors="replace"), root, own)
    digests = sorted(hashlib.sha256(source).hexdigest() for source in sources.values())
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:16]


def _imported_files(file: Path, source: str, root: Path, own: str | None) -> list[Path]:
    found = []
    for dots, package, members, plain in _IMPORT.findall(source):
        names = re.findall(r"[\w.]+", plain) or [
            package,
            *(f"{package}.{m}" for m in re.findall(r"\w+", members)),
        ]
        for parts in ([part for part in name.split(".") if part] for name in names):
            if dots:
                base = file.parents[min(len(dots), len(file.parents)) - 1]
            elif parts[:1] in (["systems"], ["scorer"]):
                base = _ROOT
            elif own is None or parts[:1] == [own]:
                base = root
            else:
                continue
            found += [Path(f"{base.joinpath(*parts)}.py"), base.joinpath(*parts, "__init__.py")]
    return found


def revisions(options: Any) -> dict[str, str]:
    """The revision of each file or pretrained model that the options name."""
    named = ((f.name, f.metadata.get("resource"), getattr(options, f.name)) for f in fields(options))
    return {key: _revision(value, kind) for key, kind, value in named if kind and value}


def _revision(name: str, kind: str) -> str:
    path = Path(name).expanduser()
    if path.exists():
        files = sorted(path.rglob("*")) if path.is_dir() else [path]
        stamps = [
            (file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()
        ]
        return hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]
    if kind == "file":
        raise InputError(f"{name}: there is no such file.")
    return hub_revision(name)
