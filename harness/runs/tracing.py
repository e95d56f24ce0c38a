"""Notes which files this process loads, so that its results are reused only while those stay the same."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import Any

from harness.hashes import digest
from harness.places import runs_folder
from systems import fingerprint

_STANDARD_LIBRARY = Path(os.__file__).parent
_NOT_FILES = ("/proc/", "/sys/")
_WRITING = os.O_WRONLY | os.O_TRUNC | os.O_APPEND | os.O_EXCL


@dataclass(frozen=True)
class Loaded:
    files: dict[str, str] = field(default_factory=dict)
    """By absolute path: the fingerprint of each file read and each folder listed, as it was then."""
    libraries: dict[str, str] = field(default_factory=dict)
    """The stamp of each installed library's first file, which any install or upgrade changes."""

    def is_current(self) -> bool:
        return self == self.with_local_libraries() and all(
            fingerprint.of_path(Path(path)) == then for path, then in self.files.items()
        )

    def with_local_libraries(self) -> "Loaded":
        return Loaded(self.files, {path: fingerprint.stamp(Path(path)) for path in self.libraries})

    def __or__(self, other: "Loaded") -> "Loaded":
        return Loaded(self.files | other.files, self.libraries | other.libraries)

    def code_hash(self, homes: Iterable[Path]) -> str:
        """Of the Python files, and of the other files in `homes`. It is the same wherever they are copied."""
        prefixes = tuple(f"{home}{os.sep}" for home in homes)
        own = (path for path in self.files if path.endswith(".py") or path.startswith(prefixes))
        return digest(sorted((Path(path).name, self.files[path]) for path in own if Path(path).is_file()))


def is_library(path: Path) -> bool:
    is_installed = "site-packages" in path.parts or "dist-packages" in path.parts
    return is_installed or path.is_relative_to(_STANDARD_LIBRARY)


class _Trace:
    def __init__(self) -> None:
        self.is_on = False
        self.own_places: tuple[str, ...] = ()
        self.ignored: tuple[str, ...] = _NOT_FILES
        self.read: dict[str, str] = {}
        self.written: set[str] = set()

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        match event:
            case "open" if path := _absolute(arguments[0]):
                if arguments[2] & _WRITING:
                    self.written.add(path)
                elif _is_bytecode(path) and self.is_watched(path) and _is_importing(sys._getframe(1)):
                    # Bytecode hides an edit made within the same second. Refused it, Python reads the source.
                    raise FileNotFoundError(path)
                else:
                    self.note(path)
            case "sqlite3.connect":
                self.note(_absolute(arguments[0]))
            case "import":  # it names a file only for a compiled extension
                self.note(_absolute(arguments[1]))
            case "os.listdir" | "os.scandir" if not _is_importing(sys._getframe(1)):
                self.note(_absolute(arguments[0] or "."))
            case "tempfile.mkstemp" | "tempfile.mkdtemp":
                self.ignored += (os.fsdecode(arguments[0]),)

    def note(self, path: str | None) -> None:
        if path and path not in self.read and self.is_watched(path) and not Path(path).is_char_device():
            self.read[path] = ""  # taking the fingerprint opens it again
            self.read[path] = fingerprint.of_path(Path(path))

    def is_watched(self, path: str) -> bool:
        return path.startswith(self.own_places) or not (
            path.startswith(self.ignored) or is_library(Path(path))
        )


def _absolute(name: object) -> str | None:
    """None for what is no path, such as a file descriptor."""
    return str(Path(os.fsdecode(name)).absolute()) if isinstance(name, str | bytes | os.PathLike) else None


def _is_bytecode(path: str) -> bool:
    return path.endswith(".pyc") and f".{sys.implementation.cache_tag}." in path


def _is_importing(caller: FrameType) -> bool:
    """Whether it is Python that looks for a module or a package, and not the system that looks for data."""
    return bool(caller.f_globals.get("__name__", "").startswith(("importlib", "_frozen_importlib")))


_trace = _Trace()


def start(own_places: Iterable[Path]) -> None:
    """From now on, for good. Files in `own_places` are followed one by one, even if they are installed."""
    _trace.is_on = True
    _trace.own_places = tuple(map(str, own_places))
    _trace.ignored += tuple(
        f"{runs_folder().absolute() / name}{os.sep}" for name in ("models", "checkpoints")
    )
    sys.addaudithook(_trace.hear)


def loaded() -> Loaded:
    """So far. What the process has written is its output, even if it reads that too."""
    if not _trace.is_on:
        return Loaded()
    names = {name.partition(".")[0] for name in list(sys.modules)} - sys.stdlib_module_names
    origins = (getattr(sys.modules.get(name), "__dict__", {}).get("__file__") for name in names)
    libraries = [Path(origin) for origin in origins if isinstance(origin, str)]
    return Loaded(
        {path: then for path, then in _trace.read.items() if path not in _trace.written},
        {str(path): fingerprint.stamp(path) for path in libraries if is_library(path)},
    )
