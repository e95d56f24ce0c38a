"""A task is a TOML file. This module reads one."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from harness.places import data_folder
from scorer.files import File, with_line_feeds
from scorer.formats.catalogue import FORMATS
from scorer.metrics import METRICS
from scorer.problems import InputError, unknown

BUILTIN_FOLDER = Path(__file__).parent / "builtin"
SPLITS = ("train", "dev", "test", "silver")
_FORMATS = [name for name, format in FORMATS.items() if format.read and name != "text"]
_TASK_KEYS = ("name", "title", "format", "metric", "language", "credit", "download", "scenario", *SPLITS)
_PATH_KEYS = ("path", "tokens", "gold", "agreement")
T = TypeVar("T")


@dataclass(frozen=True)
class Source:
    path: Path
    tokens: Path | None = None
    gold: Path | None = None
    """Read in place of `path` once it exists; until then the split is blind."""
    agreement: Path | None = None
    """For silver data: a number from 0 to 1 for each document."""
    whole: bool = False
    """For an official training set: keep even the documents that the task's dev or test files repeat."""

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.path, self.tokens, self.gold, self.agreement) if path]


@dataclass(frozen=True)
class Scenario:
    number: int | None
    title: str
    folder: str
    subtasks: str
    given: Literal["", "entities"]
    sources: Mapping[str, Source]


@dataclass(frozen=True)
class Task:
    name: str
    title: str
    format: str | None
    metric: str | None
    """The format and the metric follow from the training files where the task leaves them open."""
    language: str
    credit: str
    scenarios: tuple[Scenario, ...]
    file: Path
    download_to: Path | None

    @property
    def is_builtin(self) -> bool:
        return self.file.parent == BUILTIN_FOLDER

    @property
    def paths(self) -> list[Path]:
        """Its own file, and every file or folder that it names."""
        return [self.file, *(path for split in SPLITS for own in self.sources(split) for path in own.paths)]

    def sources(self, split: str) -> list[Source]:
        return list(dict.fromkeys(s.sources[split] for s in self.scenarios if split in s.sources))

    def scenario(self, number: int | None) -> Scenario:
        for scenario in self.scenarios:
            if scenario.number == number:
                return scenario
        numbers = ", ".join(str(scenario.number) for scenario in self.scenarios if scenario.number)
        raise InputError(
            f"{self.name} has no scenario {number}. "
            + (f"It has {numbers}." if numbers else "Drop --scenario.")
        )


def builtin_names() -> list[str]:
    return sorted(path.stem for path in BUILTIN_FOLDER.glob("*.toml"))


def find_task(name: str | Path) -> Task:
    """By a built-in task's name, or by the path of a TOML file."""
    if str(name) in builtin_names():
        return _read(BUILTIN_FOLDER / f"{name}.toml")
    if Path(name).suffix.lower() == ".toml" or Path(name).is_file():
        return _read(Path(name))
    raise InputError(unknown("task", str(name), builtin_names()) + " Or give the path of a .toml file.")


class _Table:
    """A TOML table whose mistakes are reported by key."""

    def __init__(self, data: Mapping[str, Any], where: str, keys: tuple[str, ...]) -> None:
        self.data, self.where = data, where
        for key in data:
            if key not in keys:
                raise InputError(f"{where}: {unknown('key', key, keys)}")

    def get(self, key: str, kind: type[T], default: Any = None, choices: Any = None) -> T | Any:
        value = self.data.get(key, default)
        if key in self.data and type(value) is not kind:
            wanted = {str: "text in quotes", int: "a whole number", bool: "true or false", list: "[[tables]]"}
            raise InputError(f"{self.where}: '{key}' must be {wanted[kind]}, not {value!r}.")
        if key in self.data and choices and value not in choices:
            raise InputError(f"{self.where}: {unknown(key, value, choices)}")
        return value

    def sources(self, root: Path) -> dict[str, Source]:
        sources = {}
        for split in filter(self.data.__contains__, SPLITS):
            written = (
                self.data[split] if isinstance(self.data[split], dict) else {"path": self.get(split, str)}
            )
            keys = (*_PATH_KEYS, "whole") if split == "train" else _PATH_KEYS
            table = _Table(written, f"{self.where}, {split}", keys)
            if "path" not in written:
                raise InputError(f"{table.where}: 'path' is missing. Name the file or folder.")
            paths = {
                key: root / Path(table.get(key, str).replace("\\", "/")).expanduser()
                for key in _PATH_KEYS
                if key in written
            }
            sources[split] = Source(**paths, whole=table.get("whole", bool, False))
        return sources


def _read(file: Path) -> Task:
    text = with_line_feeds(File.at(file).decode().text)
    try:
        table = _Table(tomllib.loads(text), str(file), _TASK_KEYS)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = (
            "Retype its no-break spaces."
            if "\xa0" in text
            else 'Write key = "text", with straight quotes and / in paths.'
        )
        raise InputError(f"{file}: this is not valid TOML: {error}. {hint}") from None
    name = re.sub(r"[^\w.-]+", "-", table.get("name", str, file.stem)).strip(".-") or "task"
    if name in builtin_names() and file.parent != BUILTIN_FOLDER:
        name += "-local"  # its records must not replace the built-in task's
    download_to = data_folder() / file.stem if table.get("download", bool) else None
    root = download_to or file.parent
    sources = table.sources(root)
    if "train" not in sources:
        raise InputError(f"{file}: 'train' is missing. Add a line such as: train = \"corpus\"")
    scenarios = [
        _scenario(data, n, file, root, sources) for n, data in enumerate(table.get("scenario", list, []), 1)
    ]
    return Task(
        name,
        table.get("title", str, name),
        table.get("format", str, choices=_FORMATS),
        table.get("metric", str, choices=METRICS),
        table.get("language", str, "xx"),
        table.get("credit", str, ""),
        tuple(scenarios) or (Scenario(None, "", "", "AB", "", sources),),
        file,
        download_to,
    )


def _scenario(data: object, number: int, file: Path, root: Path, shared: dict[str, Source]) -> Scenario:
    if not isinstance(data, dict):
        raise InputError(f"{file}: each scenario must be a [[scenario]] table.")
    table = _Table(
        data, f"{file}, scenario {number}", ("title", "folder", "subtasks", "given", "dev", "test")
    )
    return Scenario(
        number,
        table.get("title", str, ""),
        re.sub(r"[^\w-]+", "-", table.get("folder", str, f"scenario{number}")),
        table.get("subtasks", str, "AB", ("A", "B", "AB")),
        "entities" if table.get("given", str, "", ("entities",)) else "",
        shared | table.sources(root),
    )
