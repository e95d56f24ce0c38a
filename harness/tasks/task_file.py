"""What a task file may say, and the messages for what it may not."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args, get_type_hints

from scorer.files import File, with_line_feeds
from scorer.problems import InputError, unknown

Paths = str | list[str]


@dataclass(frozen=True)
class SplitTable:
    path: Paths | None = None
    tokens: str | None = None
    gold: str | None = None
    agreement: str | None = None
    whole: bool = False


Split = Paths | SplitTable


@dataclass(frozen=True)
class ScenarioTable:
    title: str = ""
    folder: str | None = None
    subtasks: Literal["", "A", "B", "AB"] = ""
    given: Literal["", "entities"] = ""
    metric: str | None = None
    dev: Split | None = None
    test: Split | None = None


@dataclass(frozen=True)
class TaskFile:
    train: Split
    dev: Split | None = None
    test: Split | None = None
    silver: Split | None = None
    name: str | None = None
    title: str | None = None
    credit: str = ""
    language: str = "xx"
    format: str | None = None
    submission_format: str | None = None
    given: Literal["", "entities"] = ""
    metric: str | None = None
    symmetric: bool | list[str] = False
    match: Literal["exact", "overlap"] = "exact"
    average: Literal["micro", "macro"] = "micro"
    layout: str | None = None
    max_runs: int | None = None
    train_on_dev: bool = False
    related: list[str] = field(default_factory=list)
    download: bool = False
    scenario: list[ScenarioTable] = field(default_factory=list)


_IN_WORDS = {
    "str": "text in quotes",
    "int": "a whole number",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
}


def read_task_file(file: Path) -> TaskFile:
    import msgspec

    written = read_toml(file)
    try:
        _refuse_unknown_keys(written, TaskFile, "")
        declared = msgspec.convert(written, TaskFile)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    except msgspec.ValidationError as error:
        raise InputError(f"{file}: {_explained(str(error))}") from None
    if declared.max_runs is not None and declared.max_runs < 1:
        raise InputError(f"{file}: 'max_runs' must be at least 1.")
    return declared


def read_trusted_task_file(file: Path) -> TaskFile:
    """One that relboard wrote. Left unchecked, it needs no compiled library, which a bare Python lacks."""

    def with_splits(table: Mapping[str, Any]) -> dict[str, Any]:
        return {key: SplitTable(**own) if isinstance(own, dict) else own for key, own in table.items()}

    written = read_toml(file)
    scenarios = [ScenarioTable(**with_splits(table)) for table in written.pop("scenario", ())]
    return TaskFile(**with_splits(written), scenario=scenarios)


def read_toml(file: Path) -> dict[str, Any]:
    text = with_line_feeds(File.at(file).decode().text)
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = (
            "Retype its no-break spaces."
            if "\xa0" in text
            else 'Write key = "text", with straight quotes and / in paths.'
        )
        raise InputError(f"{file}: this is not valid TOML: {error}. {hint}") from None


def _refuse_unknown_keys(table: object, kind: Any, place: str) -> None:
    if not isinstance(table, dict):
        return
    known = get_type_hints(kind)
    for key, value in table.items():
        if key not in known:
            raise InputError(_within(place, unknown("key", key, known)))
        if SplitTable in get_args(known[key]):
            _refuse_unknown_keys(value, SplitTable, f"{place}.{key}".lstrip("."))
        elif key == "scenario" and isinstance(value, list):
            for number, scenario in enumerate(value, 1):
                _refuse_unknown_keys(scenario, ScenarioTable, f"scenario {number}")


def _explained(message: str) -> str:
    """msgspec's message, as in "Expected `str`, got `int` - at `$.scenario[0].title`", in a user's terms."""
    cause, _, place = message.partition(" - at `$.")
    steps = re.findall(r"[a-z_]+", place)
    key = re.sub(r"\[(\d+)\]", lambda index: f" {int(index[1]) + 1}", place.rstrip("`"))
    if cause.startswith("Object missing required field"):
        return "'train' is missing. Add a line such as: train = \"corpus\""
    if found := re.match(r"Invalid enum value '(.*)'", cause, re.DOTALL):
        choices = get_args(get_type_hints(ScenarioTable if steps[1:] else TaskFile)[steps[-1]])
        return _within(key.rpartition(".")[0], unknown(steps[-1], found[1], filter(None, choices)))
    if key == "scenario":
        return "write each scenario as a [[scenario]] table."
    if found := re.match(r"Expected `(.*)`, got `(\w+)`", cause):
        wanted = " or ".join(_IN_WORDS[kind] for kind in found[1].split(" | ") if kind in _IN_WORDS)
        return f"'{key}' must be {wanted}, not {_IN_WORDS.get(found[2], found[2])}."
    return f"'{key}': {cause}."


def _within(table: str, problem: str) -> str:
    return f"in {table}, {problem}" if table else problem
