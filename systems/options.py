"""Options are frozen dataclasses; this module fills them from `key=value` settings."""

import dataclasses
import json
import math
import re
import types
import typing
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from scorer.problems import InputError, unknown

_ABOUT = "relboard"
_SCALARS = (bool, int, float, str)
_LISTS: dict[object, Any] = {list: list, tuple: tuple, set: set, frozenset: frozenset, Sequence: list}
HIDDEN = "***"
_SECRET_NAME = re.compile(
    r"(^|_)(key|token|((api|access|auth|secret)_?(key|token)|secret|pass(word|wd|phrase)|credential)s?)(_?\d+)?$"
)
_HARMLESS_NAME = re.compile(r"(^|_)((mask|pad|sep|cls|unk|bos|eos|start|end)_token|(sort|spans?)_key)$")


def option[T](
    default: T,
    help: str = "",
    *,
    least: float = -math.inf,
    most: float = math.inf,
    predict_only: bool = False,
    resource: Literal["file", "model", "package", "home"] | None = None,
    secret: bool | None = None,
) -> T:
    """A field of an options class.

    `predict_only` options leave training alone, so changing one reuses the trained model. A `resource`
    names a file, a pretrained model, or a folder that may be an installed package, and its revision becomes
    part of the run's identity; a `home` is the folder that the system works in, which a system file makes
    its own. A `secret` is never stored or shown. Unless this says otherwise, text named like a key, token or
    password is one.
    """
    about = {"help": help, "least": least, "most": most, "predict_only": predict_only, "resource": resource}
    return dataclasses.field(default=default, repr=not secret, metadata={_ABOUT: about | {"secret": secret}})


@dataclasses.dataclass(frozen=True)
class Option:
    """A field of an options class, as plain data: it can be checked where the class was never imported."""

    default: object = dataclasses.field(repr=False)
    hint: Any
    help: str = ""
    least: float = -math.inf
    most: float = math.inf
    predict_only: bool = False
    resource: str | None = None
    secret: bool | None = None
    """As declared. None leaves it to the name."""


def is_secret(name: str, option: Option) -> bool:
    if option.secret is not None:
        return option.secret
    if option.resource or option.hint not in (str, str | None, object, object | None):
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    return bool(_SECRET_NAME.search(words)) and not _HARMLESS_NAME.search(words)


def declared(cls: type[Any]) -> dict[str, Option]:
    hints, defaults = typing.get_type_hints(cls), cls()
    return {
        field.name: Option(
            plain(getattr(defaults, field.name)),
            _plain_hint(hints[field.name]),
            **field.metadata.get(_ABOUT, {}),
        )
        for field in dataclasses.fields(cls)
    }


def plain(value: object) -> object:
    """A value as JSON holds it, and the same in every process."""

    def text(other: object) -> object:
        if isinstance(other, set | frozenset):
            return sorted(map(str, other))
        return re.sub(r" at 0x[0-9a-fA-F]+>", ">", str(other))

    try:
        return json.loads(json.dumps(value, default=text))
    except TypeError:  # a dict with keys that JSON lacks
        return text(value)


def _plain_hint(hint: Any) -> Any:
    """The hint, with `object` for whatever a setting's text cannot be turned into."""
    choices = typing.get_args(hint)
    if typing.get_origin(hint) in (typing.Union, types.UnionType):
        first = _plain_hint(next(choice for choice in choices if choice is not type(None)))
        return first | None if type(None) in choices else first
    if typing.get_origin(hint) is Literal:
        return hint if all(type(choice) in (*_SCALARS, type(None)) for choice in choices) else object
    return hint if hint in _SCALARS else object


def converted(known: Mapping[str, Option], settings: Mapping[str, object], owner: str) -> dict[str, Any]:
    """The values of settings that are strings, or of the right type already."""
    values = {}
    for key, setting in settings.items():
        if key not in known:
            raise InputError(f"{owner}: {unknown('option', key, known)}")
        try:
            values[key] = _within(_convert(setting, known[key].hint), known[key].least, known[key].most)
        except ValueError as error:
            shown = HIDDEN if is_secret(key, known[key]) else setting
            raise InputError(f"{owner}: {key}={shown} will not do. Expected {error}.") from None
    return values


def fill[T](cls: type[T], settings: Mapping[str, object], owner: str) -> T:
    values, hints = converted(declared(cls), settings, owner), typing.get_type_hints(cls)
    for key, value in values.items():
        try:
            values[key] = _as_declared(value, hints[key])
        except ValueError as error:
            raise InputError(f"{owner}: {key} will not do. Expected, between commas, {error}.") from None
    return cls(**values)


def _as_declared(value: object, hint: Any) -> object:
    """A path or a list of scalars, from a setting's text or from the plain data that a model stores."""
    origin, kinds = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Union:
        others = [kind for kind in kinds if kind is not type(None)]
        return value if others[1:] else _as_declared(value, others[0])
    if hint is Path and value and isinstance(value, str):
        return Path(value)
    item_kinds = set(kinds) - {...}
    if origin not in _LISTS or len(item_kinds) != 1 or not item_kinds <= {*_SCALARS, Path}:
        return value
    if isinstance(value, (*_SCALARS, Path)):
        value = [item.strip() for item in str(value).split(",") if item.strip()]
    if not isinstance(value, list):
        return value
    items = (_convert(item, kinds[0]) if isinstance(item, str) else item for item in value)
    return _LISTS[origin](_as_declared(item, kinds[0]) for item in items)


def _convert(setting: object, hint: Any) -> object:
    """Raises a ValueError that says what was expected."""
    import click  # not at the top, because each job of a user's system imports this module afresh

    text = str(setting).strip()
    if typing.get_origin(hint) in (typing.Union, types.UnionType):  # `declared` leaves only `X | None`
        return None if text.lower() in ("none", "") else _convert(setting, typing.get_args(hint)[0])

    readers: dict[object, tuple[Any, str]] = {
        bool: (click.BOOL, "true or false"),
        int: (click.INT, "a whole number"),
        float: (click.FLOAT, "a number, such as 0.5"),
    }
    if choices := typing.get_args(hint):
        reader, expected = click.Choice(choices), " or ".join(map(str, choices))
    elif hint in readers:
        reader, expected = readers[hint]
    elif hint is str and isinstance(setting, list):
        raise ValueError("one text in quotes")
    else:
        return str(setting) if hint is str else setting
    if hint is bool and not text:  # click would take it for false
        raise ValueError(expected)
    try:
        return reader.convert(text, None, None)
    except click.BadParameter:
        raise ValueError(expected) from None


def _within(value: object, least: float, most: float) -> object:
    """click's own ranges let NaN and infinity through."""
    if isinstance(value, int | float) and not (least <= value <= most and abs(value) < math.inf):
        raise ValueError(f"a number from {least:g}" + (f" to {most:g}" if math.isfinite(most) else " up"))
    return value
