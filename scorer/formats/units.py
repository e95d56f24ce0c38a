"""Offsets that count something other than code points, as Java, JavaScript and C programs give them."""

import re
from bisect import bisect_right
from collections.abc import Callable
from typing import NamedTuple


class Unit(NamedTuple):
    name: str
    encoding: str
    size: int
    """In bytes."""
    wide: str
    """A pattern for the characters that take more than one unit."""

    def to_code_points(self, text: str) -> Callable[[int], int]:
        """Turns an offset into `text` in this unit into one in code points."""
        ends, surplus = [0], [0]
        for character in re.finditer(self.wide, text):
            units = len(character[0].encode(self.encoding, "replace")) // self.size
            surplus.append(surplus[-1] + units - 1)
            ends.append(character.end() + surplus[-1])
        return lambda offset: offset - surplus[max(bisect_right(ends, offset) - 1, 0)]


UTF16 = Unit("UTF-16 units", "utf-16-le", 2, "[\U00010000-\U0010ffff]")
UTF8 = Unit("UTF-8 bytes", "utf-8", 1, r"[^\x00-\x7f]")
