"""What a word looks like."""

import re
from functools import lru_cache
from itertools import groupby

_DIGITS = re.compile(r"\d+")


@lru_cache(maxsize=2**16)
def shape(word: str) -> str:
    """`Hb12,5` gives `Aa0,0`."""
    kinds = ["0" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in word]
    return "".join([kind for kind, _ in groupby(kinds)])


@lru_cache(maxsize=2**16)
def plain(word: str) -> str:
    """In lower case, with each run of digits as 0."""
    return _DIGITS.sub("0", word.lower())
