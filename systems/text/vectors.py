"""Word vectors from a file that another program wrote, in word2vec's text or binary format or in GloVe's."""

import io
import logging
import re
import unicodedata
import zlib
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorer import InputError

log = logging.getLogger("relboard")
Vectors = NDArray[np.float32]
_HEADER = re.compile(r"\s*([0-9]+)\s+([0-9]+)\s*")
_FORMATS = "Expected word2vec's text format in UTF-8, or its binary one under a name that ends in .bin."
_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_MOST_BROKEN = 0.001


class WordVectors(NamedTuple):
    rows: dict[str, int]
    """The row of the table for each lower-cased word."""
    table: Vectors


class _Line(NamedTuple):
    number: int
    text: str


def read_vectors(name: str) -> WordVectors:
    path = Path(name).expanduser()
    try:
        words, table = _read_binary(path) if _is_binary(path) else _read_text(path)
    except (OSError, ValueError, EOFError, MemoryError, zlib.error) as error:
        raise InputError(f"{name}: this cannot be read as a vector file ({error}). {_FORMATS}") from error
    if not table.size:
        raise InputError(f"{name}: the file holds no vectors. {_FORMATS}")
    if len(unusable := np.flatnonzero(~np.isfinite(table).all(axis=1))):
        raise InputError(f"{name}: the vector of {words[unusable[0]]!r} holds NaN or infinity. Remove it.")
    _check_encoding(words, name)
    return WordVectors(_by_lower_case(words), table)


def _by_lower_case(words: Sequence[str]) -> dict[str, int]:
    """Of `urea`, `Urea` and `UREA`, the lower-case word counts, or else the first, which is the commonest."""
    rows: dict[str, int] = {}
    for row, word in enumerate(words):
        if word == word.lower():
            rows.setdefault(word, row)
    for row, word in enumerate(words):
        for form in ("NFC", "NFD"):  # the file and the text may write an accent differently
            rows.setdefault(unicodedata.normalize(form, word.lower()), row)
    return rows


def _check_encoding(words: Sequence[str], name: str) -> None:
    """word2vec cuts a long word in mid-letter now and then. Many such words mean another encoding."""
    broken = [word for word in words if "\ufffd" in word]
    if len(broken) > max(1, len(words) * _MOST_BROKEN):
        raise InputError(
            f"{name}: {len(broken):,} words, such as {broken[0]!r}, are not UTF-8. Save it as UTF-8."
        )
    if broken:
        log.warning(
            "%s: %d word(s), such as %r, are not UTF-8 and match nothing.", name, len(broken), broken[0]
        )


def _is_binary(path: Path) -> bool:
    if ".bin" not in map(str.lower, path.suffixes):
        return False
    # gensim saves text by default, whatever the name, and would then read its digits as bytes of numbers.
    fields = [field for line in islice(_lines(path), 1, 2) for field in _fields(line.text)]
    return len(fields) < 3 or not all(map(_is_number, fields[-2:]))


def _read_binary(path: Path) -> tuple[list[str], Vectors]:
    from gensim.models import KeyedVectors

    read = KeyedVectors.load_word2vec_format(path, binary=True, unicode_errors="replace")
    return read.index_to_key, read.vectors


def _read_text(path: Path) -> tuple[list[str], Vectors]:
    """Not left to gensim, which stops at the header's count and spreads a lone number over a whole row."""
    lines = _lines(path)
    first = next(lines, _Line(1, "0 0"))
    if header := _HEADER.fullmatch(first.text):
        declared, size = int(header[1]), int(header[2])
    else:
        declared, size = None, max(len(_fields(first.text)) - 1, 1)
        lines = chain([first], lines)

    words, numbers = [], array("f")
    for line in lines:
        try:
            word, vector = _entry(line.text, size)
        except ValueError:
            raise InputError(
                f"{path}:{line.number}: {line.text[:40]!r} is not a word and then {size} numbers such as "
                f"-0.25, with spaces between. {_FORMATS}"
            ) from None
        words.append(word)
        numbers.extend(vector)

    if declared is not None and len(words) != declared:
        mismatch = f"{path}: the first line announces {declared:,} words, but {len(words):,} follow"
        if len(words) < declared:
            raise InputError(f"{mismatch}. Copy the file again, or correct that line if you shortened it.")
        log.warning(f"{mismatch}. All were read.")
    return words, np.frombuffer(numbers, np.float32).reshape(len(words), size)


def _entry(line: str, size: int) -> tuple[str, list[float]]:
    """The word may be a phrase with spaces, or itself a space. A wrong count of numbers is a ValueError."""
    fields = _fields(line)
    word, numbers = fields[:-size], fields[-size:]
    too_few = len(numbers) < size or not (word or line[0].isspace())
    too_many = len(word) > 1 and _is_number(word[-1])
    if too_few or too_many:
        raise ValueError(line)
    return " ".join(word), list(map(float, numbers))


def _lines(path: Path) -> Iterator[_Line]:
    """The lines that are not blank, one by one, since such files run to gigabytes."""
    from gensim import utils

    with utils.open(path, "rb") as stream:  # it unpacks .gz and .bz2
        if stream.peek(4).startswith(_FASTTEXT_MAGIC):
            raise InputError(
                f"{path}: this is a whole fastText model. Give the .vec file that comes with it."
            )
        text = io.TextIOWrapper(stream, "utf-8-sig", errors="replace")
        yield from (_Line(n, line.rstrip()) for n, line in enumerate(text, 1) if line.strip())


def _fields(line: str) -> list[str]:
    """Other white space, such as the no-break space, is part of words in fastText's files."""
    return list(filter(None, line.replace("\t", " ").split(" ")))


def _is_number(field: str) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True
