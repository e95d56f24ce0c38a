import re
import subprocess
import sys
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Literal

import pytest
from helpers import ROOT

from scorer import InputError
from systems.options import fill, option


class Colour(Enum):
    RED = "r"
    BLUE = "b"


@dataclass(frozen=True)
class Options:
    share: float = option(0.5, least=0, most=1)
    size: None | int = option(None, least=1)  # noqa: RUF036
    lower: bool = True
    mode: Literal["fast", 2, ""] = "fast"
    side: Literal["left", "right"] | None = None
    name: str = ""
    words: tuple[str, ...] = ()
    sizes: list[int] | None = None
    lexicon: Path = Path()
    width: int | float = 0.5
    top: int | str = "auto"
    pairs: frozenset[tuple[str, str]] = frozenset()
    rules: tuple[tuple[str, int], ...] = ()
    flags: re.RegexFlag = re.NOFLAG
    colour: Colour = Colour.RED
    colours: frozenset[Colour] = frozenset()


@pytest.mark.parametrize(
    ("key", "setting", "value"),
    [
        ("share", ".5", 0.5),
        ("share", 1, 1.0),
        ("size", " 1_000 ", 1000),
        ("size", "None", None),
        ("lower", "Yes", True),
        ("lower", "off", False),
        ("lower", False, False),
        ("mode", "2", 2),
        ("mode", "", ""),
        ("side", "left", "left"),
        ("side", "", None),
        ("name", " none ", " none "),
        ("words", ("a", "b"), ("a", "b")),
        ("words", "a, b", ("a", "b")),
        ("words", ["a,b"], ("a,b",)),
        ("sizes", "1,2", [1, 2]),
        ("sizes", ["1", 2], [1, 2]),
        ("sizes", "none", None),
        ("lexicon", "words.txt", Path("words.txt")),
        ("width", "3", 3),
        ("width", "0.7", 0.7),
        ("top", "5", 5),
        ("top", "all", "all"),
        ("pairs", [["a", "b"]], frozenset([("a", "b")])),
        ("rules", [["a", 1]], (("a", 1),)),
        ("flags", re.I | re.M, re.I | re.M),
        ("flags", int(re.I | re.M), re.I | re.M),
        ("colour", "BLUE", Colour.BLUE),
        ("colour", "b", Colour.BLUE),
        ("colours", "BLUE", frozenset([Colour.BLUE])),
    ],
)
def test_settings_are_read_as_people_type_them(key, setting, value):
    assert repr(getattr(fill(Options, {key: setting}, "mine"), key)) == repr(value)


@pytest.mark.parametrize(
    ("key", "setting", "expected"),
    [
        ("share", "0,5", "a number, such as 0.5"),
        ("share", "2", "a number from 0 to 1"),
        ("share", "nan", "a number from 0 to 1"),
        ("size", 2.5, "a whole number"),
        ("size", "0", "a number from 1 up"),
        ("lower", "", "true or false"),
        ("lower", "maybe", "true or false"),
        ("side", "up", "left or right"),
    ],
)
def test_a_bad_setting_is_told_what_was_expected(key, setting, expected):
    with pytest.raises(InputError) as refusal:
        fill(Options, {key: setting}, "mine")
    assert str(refusal.value) == f"mine: {key}={setting} will not do. Expected {expected}."


def test_a_job_without_settings_does_not_load_click():
    code = (
        "import sys, harness.runs.execution; from systems import registry; "
        "registry.find('dictionary').create({}); sys.exit('click' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


def test_a_list_with_a_wrong_item_is_refused():
    with pytest.raises(InputError, match="Expected a whole number, or several between commas"):
        fill(Options, {"sizes": "1,two"}, "mine")
