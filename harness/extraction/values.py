"""Reads a lab result as a comparator, numbers and a unit. A blank is better than a wrong number."""

import re
from typing import NamedTuple

from scorer import Document, Link

_PLAIN = re.compile(r"([<>]=?)? ?(-?\d+(?:[.,]\d{1,2})?) ?([a-zA-Zµ%/]*)")


class Value(NamedTuple):
    comparator: str = ""
    value: float | None = None
    value_high: float | None = None
    unit: str = ""


def value_of(document: Document, link: Link) -> Value:
    if not (plain := _PLAIN.fullmatch(document.text_of(link.source))):
        return Value()
    return Value(plain[1] or "", float(plain[2].replace(",", ".")), None, plain[3])
