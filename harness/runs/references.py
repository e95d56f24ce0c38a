"""What a system's name refers to: a vote's members, a system file, a class in a file, or predictions."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.store.records import Record
from harness.tasks.task_file import read_toml
from scorer import InputError
from scorer.extensions import file_of
from scorer.problems import unknown
from systems import registry

_KEYS = {"system": str, "name": str, "summary": str, "options": dict}


@dataclass(frozen=True)
class SystemFile:
    path: Path
    name: str
    summary: str
    members: list[str]
    """As they are named from the working folder."""
    options: dict[str, object] = field(repr=False)


def is_system_file(name: str) -> bool:
    return name.lower().endswith(".toml")


def path_of(name: str, folder: Path = Path()) -> Path | None:
    """The user's file or folder that a name stands for, if any."""
    file = file_of(name)
    path = placed(str(file or name), folder)
    if file or is_system_file(name):
        return path
    is_there = name and not name.endswith(".py") and os.path.exists(path)  # noqa: PTH110 (a name may be too long)
    return path if is_there and name not in registry.names() else None


def placed(written: str, folder: Path) -> Path:
    return folder / os.path.expanduser(written.replace("\\", "/"))  # noqa: PTH111 (it leaves ~nobody alone)


def _name_of(system: object) -> str:
    if not isinstance(system, str | os.PathLike):
        raise InputError(
            f"{system!r} is no name of a system. Save the class in a file, and give 'file.py:Class'."
        )
    return os.fsdecode(system)


def system_names(systems: object) -> list[str]:
    """Of one system, or of several."""
    if isinstance(systems, Iterable) and not isinstance(systems, str):
        return list(map(_name_of, systems))
    return [_name_of(systems)]


def member_names(system: str, folder: Path = Path()) -> list[str]:
    """A file's name may hold a plus sign."""
    system = _name_of(system)
    path = path_of(system, folder)
    is_one = path and path.exists() and not (file_of(system) and "+" in system.rpartition(":")[2])
    names = [system] if is_one else [name.strip() for name in system.split("+")]
    return [_with_path(name, path_of(name, folder)) for name in names]


def _with_path(name: str, path: Path | None) -> str:
    if path is None:
        return name
    return f"{path.as_posix()}:{name.rpartition(':')[2]}" if file_of(name) else path.as_posix()


def canonical(system: str) -> str:
    """One spelling for all that name the same files, so that they share a row."""
    paths = {name: path_of(name) for name in member_names(system)}
    return "+".join(
        _with_path(name, (path := paths[name]) and portable(path)) for name in member_names(system)
    )


def portable(path: Path) -> Path:
    """Relative if it is inside the working folder, so that another checkout reruns its own files."""
    whole = Path(os.path.normpath(path.parent.resolve() / path.name))
    return whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else path


def files_behind(system: str) -> Iterator[Path]:
    """The user's files that a name leads to. It runs none of them, and reads one only after yielding it."""
    for name in member_names(system):
        if path := path_of(name):
            yield path
        if file := system_file(name):
            yield from (path for member in file.members for path in files_behind(member))


def system_file(name: str, within: tuple[Path, ...] = ()) -> SystemFile | None:
    """The preset or the user's file of this name. `within` holds the files that led to it."""
    if not (path := registry.PRESETS.get(name) or (is_system_file(name) and portable(Path(name)))):
        return None
    if path.resolve() in within:
        raise InputError(f"{path}: its 'system' leads back to itself. Name another system.")
    table = _checked(read_toml(path), path)
    members = member_names(table["system"], path.parent)
    for member in members:
        system_file(member, (*within, path.resolve()))
    # crf.toml must not take the row of crf.
    is_taken = name not in registry.PRESETS and path.stem in registry.names()
    row = table.get("name", "").strip() or (path.name if is_taken else path.stem)
    return SystemFile(path, row, table.get("summary", ""), members, _flat(table.get("options", {})))


def _checked(table: dict[str, Any], path: Path) -> dict[str, Any]:
    if "system" not in table and "train" in table:
        raise InputError(f"{path}: this is a task, where a system is expected. Join tasks with commas.")
    if "system" not in table:
        raise InputError(f"{path}: 'system' is missing. Start the file with a line such as: system = \"crf\"")
    for key, value in table.items():
        if key not in _KEYS:
            raise InputError(f"{path}: {unknown('key', key, _KEYS)} Options go under a line [options].")
        if not isinstance(value, _KEYS[key]):
            wanted = "a table, under a line [options]" if key == "options" else "text in quotes"
            raise InputError(f"{path}: '{key}' must be {wanted}.")
    if table.get("name", "").strip() in registry.names():
        raise InputError(f"{path}: {table['name']} is the name of another system. Choose another 'name'.")
    return table


def _flat(options: dict[str, Any]) -> dict[str, object]:
    """TOML makes a table of `joint.threshold = 0.5`."""
    flat: dict[str, object] = {}
    for key, value in options.items():
        flat |= (
            {f"{key}.{k}": v for k, v in _flat(value).items()} if isinstance(value, dict) else {key: value}
        )
    return flat


def records_named(records: Sequence[Record], names: Sequence[str]) -> tuple[list[Record], list[str]]:
    """Those of these rows or systems, or all if none is named; and the names that no record has."""

    def is_named(record: Record, name: str) -> bool:
        return name == record.name or bool(record.system and canonical(record.system) == canonical(name))

    found = [record for record in records if not names or any(is_named(record, name) for name in names)]
    return found, [name for name in names if not any(is_named(record, name) for record in found)]
