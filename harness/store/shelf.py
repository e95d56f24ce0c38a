"""The records in `leaderboards/`: finding them, and keeping new ones without losing others."""

import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness.places import leaderboards_folder
from harness.store.protection import Protected
from harness.store.record_format import dumps, loads
from harness.store.records import Record
from harness.store.writing import Writer
from harness.tasks.task import Task, find_task
from scorer import InputError
from scorer.files import File


def _text_of(path: Path) -> str:
    return File.at(path).decode().text


def load(path: Path) -> Record:
    return loads(_text_of(path), str(path))


def is_record(path: Path) -> bool:
    """As opposed to a prediction in some JSON format."""
    return path.is_file() and '"format_version"' in _text_of(path)


def paths_of(task: str | None) -> list[Path]:
    return sorted(leaderboards_folder().glob(f"{task or '*'}/*/*.json"))


def load_all(task: str | None = None) -> list[Record]:
    return [load(path) for path in paths_of(task)]


def load_for_tables(task: str | None = None) -> list[Record]:
    """A table needs no predictions, so these stay on disk until they are asked for."""
    records = []
    for path in paths_of(task):
        text = _text_of(path)
        read_again = partial(_unchanged_text, path.absolute(), zlib.crc32(text.encode()))
        records.append(loads(text, str(path), read_again))
    return records


def _unchanged_text(path: Path, checksum: int) -> str:
    text = _text_of(path)
    if zlib.crc32(text.encode()) != checksum:
        raise InputError(f"{path}: this record has changed since it was read. Ask for the leaderboard again.")
    return text


def protection(records: Sequence[Record]) -> Protected:
    """For a command that reads records: all that are kept, and the files of these ones' tasks."""
    corpora = []
    for task in {record.task_file or record.task for record in records}:
        with suppress(InputError):  # a record outlives its task file
            corpora += find_task(task).paths
    return Protected(paths_of(None), corpora)


def recorded_name(task: str | Path) -> str:
    """A task's folder in `leaderboards/`. Once it has records, a user's task answers to its name too."""
    if str(task) in (folder.name for folder in leaderboards_folder().glob("*/")):
        return str(task)
    found = find_task(task)
    refuse_namesake(found)
    return found.name


def refuse_namesake(task: Task) -> None:
    """Two task files may have one name, such as es/task.toml and eu/task.toml, but not one folder."""
    if task.is_builtin:
        return
    for path in paths_of(task.name):
        if not belongs_to(record := load(path), task):
            raise InputError(_namesake(task.file, task.name, record.task_file))


def belongs_to(record: Record, task: Task) -> bool:
    """A record whose task file is gone may be of one that has moved."""
    owner = record.task_file
    return not (owner and Path(owner).is_file()) or task.file.samefile(owner)


def _namesake(file: object, name: str, owner: str | None) -> str:
    return (
        f"{file}: {leaderboards_folder() / name} holds the records of another task, {owner}. "
        f'Give this one a name of its own, with a line such as: name = "{name}-2"'
    )


def save(new: Sequence[Record], are_whole: bool = True) -> None:
    """Keeps all the records, or none if one would replace a record of something else.

    They are not whole if only one of their files' scenarios was scored.
    """
    for record in [_in_place_of_earlier(_portable_record(record), are_whole) for record in new]:
        Writer().text(record.path, dumps(record))


def _portable(name: str) -> str:
    """A path inside the working folder is made relative, so that another checkout reruns its own files."""
    return name.removeprefix(f"{Path.cwd()}{os.sep}")


def _portable_record(record: Record) -> Record:
    return replace(
        record,
        task_file=record.task_file and _portable(record.task_file),
        train_on=list(map(_portable, record.train_on)),
    )


def _in_place_of_earlier(record: Record, is_whole: bool) -> Record:
    if not record.path.exists():
        return record
    earlier = load(record.path)
    shared = [(own, theirs) for own in record.results if (theirs := earlier.result(own.scenario))]
    # A task file that has moved is known by its gold, and a prediction file by its counts.
    has_other_gold = any(own.gold_hash != theirs.gold_hash for own, theirs in shared)
    if has_other_gold and not _same_place(record.task_file, earlier.task_file):
        raise InputError(_namesake(record.task_file, record.task, earlier.task_file))
    if record.system is not None:
        _refuse_other_file(record.name, record.system, earlier.system or earlier.source or "")
        # A setting that only repeats a default leaves the name alone. Its row must go on following that default.
        settings = {
            k: v for k, v in record.settings.items() if k in earlier.settings or f"{k}=" in record.name
        }
        return replace(
            record, settings=settings, chose_train_on=record.chose_train_on and earlier.chose_train_on
        )
    is_gone = not (earlier.source and Path(earlier.source).exists())
    has_moved = is_gone and shared and all(own.counts == theirs.counts for own, theirs in shared)
    if record.source and not (_same_place(record.source, earlier.source) or has_moved):
        raise InputError(
            f"{record.source}: not recorded, because '{record.name}' is the row of "
            f"{earlier.source or 'another file'}. Give it a row of its own with --name, "
            f"or replace that one with --name '{record.name}'."
        )
    if record.source and is_whole and shared:  # a new version of an upload, and no answer to a later phase
        return record
    # The file's other scenarios, recorded before under its name, stay.
    kept = [result for result in earlier.results if not record.result(result.scenario)]
    return replace(record, results=sorted([*kept, *record.results], key=lambda result: result.scenario or 0))


def _refuse_other_file(row: str, system: str, owner: str) -> None:
    """Two system files may have one name, such as es/tagger.toml and eu/tagger.toml, but not one row."""
    others = set(owner.split("+")) - {"", *system.split("+")}
    is_taken = any(Path(other).exists() and not _same_place(other, system) for other in others)
    if ".toml" in system.lower() and is_taken:
        raise InputError(
            f"{system}: not recorded, because '{row}' is the row of {owner}. "
            'Give it a name of its own, with a line such as: name = "second"'
        )


def _same_place(one: str | None, other: str | None) -> bool:
    return one == other or bool(one and other and Path(one).resolve() == Path(other).resolve())
