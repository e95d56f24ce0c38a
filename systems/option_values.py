"""An option's value on its ways: from a setting to its declared type, and into a record or a model."""

import hashlib
import json
import numbers
import pickle
import re
import typing
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, EnumType
from pathlib import Path, PurePath
from typing import Any, Literal

_SCALARS = (bool, int, float, str)
_PLAIN = (*_SCALARS, type(None))
_LISTS: dict[object, Any] = {list: list, tuple: tuple, set: set, frozenset: frozenset, Sequence: list}
_STAND_IN = re.compile(r"<(\w+) [0-9a-f]{12}>")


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


def stored(setting: object) -> object:
    """Plain data that gives the setting again, or else a stand-in that changes whenever the setting does."""
    value = sorted(setting, key=repr) if isinstance(setting, set | frozenset) else setting
    items = value if isinstance(value, list | tuple) else [value]
    if all(isinstance(item, PurePath | Enum) or _is_json(item) for item in items):
        return plain(value)
    return f"<{type(setting).__name__} {hashlib.sha256(pickle.dumps(value)).hexdigest()[:12]}>"


def stands_in_for(value: object) -> str | None:
    """The type of the setting that could not be stored, if this took its place."""
    found = isinstance(value, str) and _STAND_IN.fullmatch(value)
    return found[1] if found else None


def _is_json(value: object) -> bool:
    if isinstance(value, dict):
        return all(isinstance(key, str) and _is_json(own) for key, own in value.items())
    if isinstance(value, list | tuple):
        return all(map(_is_json, value))
    return isinstance(value, _PLAIN)


def alternatives(hint: Any) -> tuple[Any, ...]:
    return typing.get_args(hint) if typing.get_origin(hint) is typing.Union else (hint,)


def _besides_none(hint: Any) -> list[Any]:
    return [kind for kind in alternatives(hint) if kind is not type(None)] or [object]


def plain_hint(hint: Any) -> Any:
    """The hint, with `object` for whatever needs the system's own code to be checked."""
    if len(kinds := alternatives(hint)) > 1:
        return typing.Union[*map(plain_hint, kinds)]
    if typing.get_origin(hint) is Literal:
        return hint if all(type(choice) in _PLAIN for choice in typing.get_args(hint)) else object
    return hint if hint in _PLAIN else object


def convert(setting: object, hint: Any) -> object:
    """To a plain hint. Raises a ValueError that says what was expected."""
    kinds = _besides_none(hint)
    if type(None) in alternatives(hint) and str(setting).strip().lower() in ("none", ""):
        return None
    if not isinstance(setting, str) and kinds[1:] and (type(setting) in kinds or object in kinds):
        return setting
    for kind in kinds[:-1]:
        with suppress(ValueError):
            return _convert_to(kind, setting)
    return _convert_to(kinds[-1], setting)


def _convert_to(kind: Any, setting: object) -> object:
    import click  # not at the top, because each job of a user's system imports this module afresh

    readers: dict[object, tuple[Any, str]] = {
        bool: (click.BOOL, "true or false"),
        int: (click.INT, "a whole number"),
        float: (click.FLOAT, "a number, such as 0.5"),
    }
    if choices := typing.get_args(kind):
        reader, expected = click.Choice(choices), " or ".join(map(str, choices))
    elif kind in readers:
        reader, expected = readers[kind]
    elif kind is str and isinstance(setting, list | tuple):
        raise ValueError("one text in quotes")
    elif isinstance(setting, numbers.Integral) and not isinstance(setting, int) and kind is object:
        return int(setting)  # NumPy's, which JSON does not know
    else:
        return str(setting) if kind is str else setting
    text = str(setting).strip()
    if kind is bool and not text:  # click would take it for false
        raise ValueError(expected)
    try:
        return reader.convert(text, None, None)
    except click.BadParameter:
        raise ValueError(expected) from None


def as_declared(value: object, hint: Any) -> object:
    """A path, an enum's member or a collection, from a setting's text or from the plain data that is stored."""
    kind, *others = _besides_none(hint)
    if others or value is None:
        return value
    if kind is Path and value and isinstance(value, str):
        return Path(value)
    if isinstance(kind, type) and issubclass(kind, Enum):
        return _member_of(kind, value)
    if (collection := _LISTS.get(typing.get_origin(kind) or kind)) is None:
        return value
    item_kind, *other_kinds = set(typing.get_args(kind)) - {...} or [object]
    if other_kinds:
        item_kind = object
    has_plain_items = item_kind in (*_SCALARS, Path) or isinstance(item_kind, EnumType)
    if has_plain_items and isinstance(value, (*_SCALARS, Path)):
        value = [item.strip() for item in str(value).split(",") if item.strip()]
    if not isinstance(value, list):
        return value
    if collection in (set, frozenset):
        value = [tuple(item) if isinstance(item, list) else item for item in value]
    try:
        items = (convert(item, plain_hint(item_kind)) if isinstance(item, str) else item for item in value)
        return collection(as_declared(item, item_kind) for item in items)
    except ValueError as error:
        raise ValueError(f"{error}, or several between commas") from None


def _member_of(kind: type[Enum], value: object) -> Enum:
    with suppress(ValueError):
        return kind(value)
    for member in kind:
        if str(value) in (member.name, str(member), str(member.value)):
            return member
    raise ValueError(" or ".join(member.name for member in kind))
