"""Options are frozen dataclasses; this module fills them from `key=value` settings."""

import dataclasses
import math
import types
import typing
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from scorer.problems import InputError, unknown

T = TypeVar("T")
_BOOLEANS = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}


def option(
    default: T,
    help: str = "",
    *,
    least: float = -math.inf,
    most: float = math.inf,
    predict_only: bool = False,
    resource: Literal["file", "model"] | None = None,
) -> T:
    """A field of an options class.

    `predict_only` options leave training alone, so changing one reuses the trained model. A `resource`
    names a file or a pretrained model, whose revision becomes part of the run's identity.
    """
    metadata = {"help": help, "range": (least, most), "predict_only": predict_only, "resource": resource}
    return dataclasses.field(default=default, metadata=metadata)


def names(options: Any, having: str | None = None) -> list[str]:
    return [field.name for field in dataclasses.fields(options) if not having or field.metadata.get(having)]


def fill(cls: type[T], settings: Mapping[str, object], owner: str) -> T:
    """Options from settings that are strings, or values of the right type already."""
    fields = {field.name: field for field in dataclasses.fields(cls)}  # type: ignore[arg-type]
    hints = typing.get_type_hints(cls)
    values = {}
    for key, setting in settings.items():
        if key not in fields:
            raise InputError(f"{owner}: {unknown('option', key, fields)}")
        try:
            values[key] = _within(_convert(setting, hints[key]), *fields[key].metadata.get("range", ()))
        except ValueError as error:
            raise InputError(f"{owner}: {key}={setting} will not do. Expected {error}.") from None
    return cls(**values)


def _convert(setting: object, hint: Any) -> object:
    text, choices = str(setting).strip(), typing.get_args(hint)
    if typing.get_origin(hint) in (typing.Union, types.UnionType):
        kind = next(choice for choice in choices if choice is not type(None))
        return None if text.lower() in ("none", "") and type(None) in choices else _convert(setting, kind)
    if typing.get_origin(hint) is Literal:
        by_text = {str(choice): choice for choice in choices}
        if text not in by_text:
            raise ValueError(" or ".join(by_text))
        return by_text[text]
    if hint is bool:
        if text.lower() not in _BOOLEANS:
            raise ValueError("true or false")
        return _BOOLEANS[text.lower()]
    if hint in (int, float):
        try:
            return hint(text)
        except ValueError:
            raise ValueError("a whole number" if hint is int else "a number, such as 0.5") from None
    return str(setting) if hint is str else setting


def _within(value: object, least: float = -math.inf, most: float = math.inf) -> object:
    if isinstance(value, int | float) and not (least <= value <= most and math.isfinite(value)):
        raise ValueError(f"a number from {least:g}" + (f" to {most:g}" if math.isfinite(most) else " up"))
    return value
