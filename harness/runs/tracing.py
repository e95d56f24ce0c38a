"""Notes which files this process loads, so that its results are reused only while those stay the same."""

import os
import sys
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from types import FrameType
from typing import Any
from urllib.parse import unquote, urlsplit

from harness.hashes import digest
from harness.places import leaderboards_folder, runs_folder
from systems import fingerprint

_STANDARD_LIBRARY = Path(os.__file__).parent
_NOT_FILES = ("/proc/", "/sys/")
_MOST_FILES = 10_000
_TOOLS_FOLDERS = ("__pycache__", "node_modules")
_REPORT_ENDINGS = (".log", ".out", ".err", ".md", ".html", ".ipynb", ".pdf", ".png", ".tex")
_WRITING = os.O_WRONLY | os.O_TRUNC | os.O_APPEND | os.O_EXCL


@dataclass(frozen=True)
class Loaded:
    files: dict[str, str] = field(default_factory=dict)
    """By absolute path: the fingerprint of each file read and each folder listed, as it was then."""
    stamps: dict[str, str] = field(default_factory=dict)
    """The size and time of files that bear on a result, but are not the system's code.

    Those are each library's first file, which any install changes, and what it may have read unseen.
    """
    written: list[str] = field(default_factory=list)

    def is_current(self) -> bool:
        return self == self.stamped_here() and all(
            fingerprint.of_path(Path(path)) == then for path, then in self.files.items()
        )

    def stamped_here(self) -> Loaded:
        return replace(self, stamps={path: fingerprint.stamp(Path(path)) for path in self.stamps})

    def __or__(self, other: Loaded) -> Loaded:
        return Loaded(self.files | other.files, self.stamps | other.stamps, self.written + other.written)

    def without(self, paths: Container[str]) -> Loaded:
        return replace(self, files={path: then for path, then in self.files.items() if path not in paths})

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
        self.homes: set[Path] = set()
        self.unseen: dict[str, str] | None = None

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        match event:
            case "open" if path := _absolute(arguments[0]):
                if arguments[2] & _WRITING:
                    self.written.add(path)
                    if arguments[2] & os.O_RDWR and arguments[2] & os.O_APPEND:  # "a+"
                        self.note(path)
                elif _is_bytecode(path) and self.is_watched(path) and _is_importing(sys._getframe(1)):
                    # Bytecode hides an edit made within the same second. Refused it, Python reads the source.
                    raise FileNotFoundError(path)
                else:
                    self.note(path)
            case "sqlite3.connect" if path := _absolute(_database_file(arguments[0])):
                self.note(path)
                self.note(f"{path}-wal")  # it holds the changes while another connection is open
            case "import":
                self.note(_absolute(arguments[1]))  # it names a file only for a compiled extension
                if ".popen_" in arguments[0]:  # multiprocessing or joblib is about to start workers
                    self.note_other_process()
            case "os.fork":
                self.note_other_process()
            case "subprocess.Popen" | "os.system" if _is_asked_by_system(sys._getframe(1)):
                self.note_other_process()
            case "pathlib.Path.glob" | "pathlib.Path.rglob":  # of a folder that is not there, say
                self.note(_absolute(arguments[0]))
            case "os.listdir" | "os.scandir" if not _is_importing(sys._getframe(1)):
                self.note(_absolute(arguments[0] or "."))
            case "tempfile.mkstemp" | "tempfile.mkdtemp":
                self.ignored += (os.fsdecode(arguments[0]),)

    def note(self, path: str | None) -> None:
        if path and path not in self.read and self.is_watched(path) and not Path(path).is_char_device():
            self.read[path] = ""  # taking the fingerprint opens it again
            self.read[path] = fingerprint.of_path(Path(path))

    def note_other_process(self) -> None:
        """What that reads cannot be seen from here, so all that lies around the system is followed."""
        if self.unseen is None:
            self.unseen = {}
            was_ignored, self.ignored = self.ignored, ("",)  # these listings are ours
            files = islice((file for home in self.homes for file in _possible_inputs(home)), _MOST_FILES + 1)
            self.unseen = {str(file): fingerprint.stamp(file) for file in files}
            self.ignored = was_ignored
            if len(self.unseen) > _MOST_FILES:
                self.unseen, self.read[os.devnull] = {}, "too many files to follow, so never current"

    def is_watched(self, path: str) -> bool:
        return path.startswith(self.own_places) or not (
            path.startswith(self.ignored) or is_library(Path(path))
        )


def _absolute(name: object) -> str | None:
    """None for what is no path, such as a file descriptor."""
    return str(Path(os.fsdecode(name)).absolute()) if isinstance(name, str | bytes | os.PathLike) else None


def _database_file(name: object) -> object:
    is_uri = isinstance(name, str) and name.startswith("file:")
    return unquote(urlsplit(str(name)).path) if is_uri else name


def _possible_inputs(home: Path) -> Iterator[Path]:
    ours = {runs_folder().resolve(), leaderboards_folder().resolve()}
    for place, folders, names in os.walk(home):
        is_environment = "pyvenv.cfg" in names and Path(place) != home
        if is_environment or Path(place) in ours:
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _TOOLS_FOLDERS]
        yield from (Path(place, name) for name in names if not name.endswith(_REPORT_ENDINGS))


def _is_asked_by_system(caller: FrameType | None) -> bool:
    """Libraries start programs to learn about the machine, which is no input."""
    while caller and caller.f_globals.get("__name__", "").partition(".")[0] in sys.stdlib_module_names:
        caller = caller.f_back
    return caller is not None and _trace.is_watched(caller.f_code.co_filename)


def _is_bytecode(path: str) -> bool:
    return path.endswith(".pyc") and f".{sys.implementation.cache_tag}." in path


def _is_importing(caller: FrameType) -> bool:
    """Whether it is Python that looks for a module or a package, and not the system that looks for data."""
    return bool(caller.f_globals.get("__name__", "").startswith(("importlib", "_frozen_importlib")))


_trace = _Trace()


def start(own_places: Sequence[Path]) -> None:
    """From now on, for good. Files in `own_places` are followed one by one, even if they are installed."""
    _trace.is_on = True
    _trace.homes = {Path.cwd(), *(place if place.is_dir() else place.parent for place in own_places)}
    _trace.homes = {home for home in _trace.homes if home.name != "site-packages"}
    _trace.own_places = tuple(map(str, own_places))
    _trace.ignored += tuple(
        f"{runs_folder().absolute() / name}{os.sep}" for name in ("models", "checkpoints")
    )
    # Its workers are not refused bytecode, so they must leave none that would hide an edit from the next ones.
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    sys.addaudithook(_trace.hear)


def loaded() -> Loaded:
    """So far. A file that the process both read and wrote is followed as the process left it."""
    if not _trace.is_on:
        return Loaded()
    names = {name.partition(".")[0] for name in list(sys.modules)} - sys.stdlib_module_names
    origins = (getattr(sys.modules.get(name), "__dict__", {}).get("__file__") for name in names)
    libraries = [Path(origin) for origin in origins if isinstance(origin, str)]
    stamps = {str(path): fingerprint.stamp(path) for path in libraries if is_library(path)}
    stamps |= {path: then for path, then in (_trace.unseen or {}).items() if path not in _trace.written}
    stamps |= {path: fingerprint.stamp(Path(path)) for path in _trace.written & _trace.read.keys()}
    return Loaded(_trace.read, stamps, sorted(filter(_trace.is_watched, _trace.written))).without(
        _trace.written
    )
