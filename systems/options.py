"""Options are frozen dataclasses; this module fills them from `key=value` settings."""

import dataclasses
import math
import re
import typing
from collections.abc import Mapping
from typing import Any, Literal

from scorer.problems import InputError, unknown
from systems.option_values import alternatives, as_declared, convert, plain, plain_hint, stands_in_for

_ABOUT = "relboard"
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
    if option.resource or {str, object}.isdisjoint(alternatives(option.hint)):
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    return bool(_SECRET_NAME.search(words)) and not _HARMLESS_NAME.search(words)


def declared(cls: type[Any]) -> dict[str, Option]:
    if not dataclasses.is_dataclass(cls):
        raise InputError(f"{cls.__name__} is no dataclass. Put @dataclass(frozen=True) above it.")
    for field in dataclasses.fields(cls):
        if field.init and field.default is field.default_factory is dataclasses.MISSING:
            raise InputError(f"the option {field.name} has no default. Give it one.")
    hints, defaults = typing.get_type_hints(cls), cls()
    return {
        field.name: Option(
            plain(getattr(defaults, field.name)),
            plain_hint(hints[field.name]),
            **field.metadata.get(_ABOUT, {}),
        )
        for field in dataclasses.fields(cls)
    }


def converted(known: Mapping[str, Option], settings: Mapping[str, object], owner: str) -> dict[str, Any]:
    """The values of settings that are strings, or of the right type already."""
    values = {}
    for key, setting in settings.items():
        if key not in known:
            raise InputError(f"{owner}: {unknown('option', key, known)}")
        if kind := stands_in_for(setting):
            raise InputError(
                f"{owner}: {key} was set to a {kind}, which could not be stored. "
                "Give it again from Python, in `settings`."
            )
        try:
            values[key] = _within(convert(setting, known[key].hint), known[key].least, known[key].most)
        except ValueError as error:
            shown = HIDDEN if is_secret(key, known[key]) else setting
            raise InputError(f"{owner}: {key}={shown} will not do. Expected {error}.") from None
    return values


def fill[T](cls: type[T], settings: Mapping[str, object], owner: str) -> T:
    values, hints = converted(declared(cls), settings, owner), typing.get_type_hints(cls)
    for key, value in values.items():
        try:
            values[key] = as_declared(value, hints[key])
        except ValueError as error:
            raise InputError(f"{owner}: {key} will not do. Expected {error}.") from None
    return cls(**values)


def _within(value: object, least: float, most: float) -> object:
    """click's own ranges let NaN and infinity through."""
    if isinstance(value, int | float) and not (least <= value <= most and abs(value) < math.inf):
        raise ValueError(f"a number from {least:g}" + (f" to {most:g}" if math.isfinite(most) else " up"))
    return value
