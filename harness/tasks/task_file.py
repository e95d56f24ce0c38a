"""What a task file may say, and the messages for what it may not."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_type_hints

import msgspec

from scorer.files import File, with_line_feeds
from scorer.problems import InputError, unknown

Paths = str | Annotated[list[str], msgspec.Meta(min_length=1)]


class _Table(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    pass


class SplitTable(_Table, frozen=True):
    path: Paths | None = None
    tokens: str | None = None
    gold: str | None = None
    agreement: str | None = None
    whole: bool = False


Split = Paths | SplitTable


class ScenarioTable(_Table, frozen=True):
    title: str = ""
    folder: str | None = None
    subtasks: Literal["", "A", "B", "AB"] = ""
    given: Literal["", "entities"] = ""
    metric: str | None = None
    dev: Split | None = None
    test: Split | None = None


class TaskFile(_Table, frozen=True):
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
    max_runs: Annotated[int, msgspec.Meta(ge=1)] | None = None
    train_on_dev: bool = False
    related: list[str] = []
    download: bool = False
    scenario: list[ScenarioTable] = []


_IN_WORDS = {
    "str": "text in quotes",
    "int": "a whole number",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
}


def read_task_file(file: Path) -> TaskFile:
    try:
        return msgspec.convert(read_toml(file), TaskFile)
    except msgspec.ValidationError as error:
        raise InputError(f"{file}: {_explained(str(error))}") from None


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


def _explained(message: str) -> str:
    """msgspec's message, as in "Expected `str`, got `int` - at `$.scenario[0].title`", in a user's terms."""
    cause, _, place = message.partition(" - at `$.")
    steps = re.findall(r"[a-z_]+", place)
    key = re.sub(r"\[(\d+)\]", lambda index: f" {int(index[1]) + 1}", place.rstrip("`"))
    if found := re.match(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
        return _within(key, unknown("key", found[1], _table_at(steps).__struct_fields__))
    if cause.startswith("Object missing required field"):
        return "'train' is missing. Add a line such as: train = \"corpus\""
    if found := re.match(r"Invalid enum value '(.*)'", cause, re.DOTALL):
        choices = get_args(get_type_hints(_table_at(steps[:-1]))[steps[-1]])
        return _within(key.rpartition(".")[0], unknown(steps[-1], found[1], filter(None, choices)))
    if key == "scenario":
        return "write each scenario as a [[scenario]] table."
    if found := re.match(r"Expected `(.*)`, got `(\w+)`", cause):
        wanted = " or ".join(_IN_WORDS[kind] for kind in found[1].split(" | ") if kind in _IN_WORDS)
        return f"'{key}' must be {wanted}, not {_IN_WORDS.get(found[2], found[2])}."
    return (
        f"'{key}' must be at least 1." if key == "max_runs" else f"'{key}' is empty. Name a file or folder."
    )


def _within(table: str, problem: str) -> str:
    return f"in {table}, {problem}" if table else problem


def _table_at(steps: list[str]) -> Any:
    if not steps:
        return TaskFile
    return ScenarioTable if steps[-1] == "scenario" else SplitTable
