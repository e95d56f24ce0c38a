"""Decides what the points and commas of a number mean."""

import re
from typing import NamedTuple

NUMERAL = r"\d{1,3}(?:[ \xa0\u2009\u202f]\d{3})+(?![.,]?\d{3}|\d)(?:[.,]\d+)?|\d+(?:[.,'´’·]\d+)*"

_DECIMAL_MARK = {"es": ",", "eu": ",", "it": ",", "en": "."}
_GROUPED = re.compile(r"([1-9]\d{0,2}([.,])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}([.,'])\d{3}")
_PLAIN = re.compile(r"(?:0|[1-9]\d*)(?:[.,']\d+)?")
_CLEAR_DECIMAL = re.compile(r"(?<![\w.,])\d+([.,])\d\d?(?![.,]?\d)")
_SPELLING = str.maketrans("´’·", "'''", " \xa0\u2009\u202f")

# What never reaches a thousand, what is counted in thousands, and what nobody gives to three decimals.
_SMALL_TEST = re.compile(r"\b(?:densi|dentsi|gravity|peso espec|peso spec|ph\b|inr\b|tsh\b)")
_SMALL_UNIT = re.compile(r"(?:%|kg|kilo\w*|[°º] ?[cf]?|cm|m|l|gr?/dl|m(?:mol|eq)/l|mill\w*\b.*|milio.*)")
_COUNT_TEST = re.compile(
    r"leu[ck]o[cz]|pla[qk]u?et|piastrin|platelet|neutr[oó][fp]|l[iy][nm]\w+o[cz][iy]t|wbc|plt"
    r"|white|globuli|count|recuento"
)
_RED_CELLS = re.compile(r"hemat[ií]e|emazie|er[iy]th?ro[cz]|\brbc|\bred |rossi")  # in millions, or in urine
_COUNT_UNIT = re.compile(r"(?:[^/]{4,})?/ ?(?:mm ?[3³c]|[µμu]l|mc?l|mi[ck]rol\w*)|mmc|(?:cop|ufc|cfu).*")
_IN_THOUSANDS = re.compile(r"mil(?:es|a|iaia)?\b|migl|thou|k ?/")
_RARELY_LARGE = re.compile(r"^(?:creatinin|kreatinin|bilirr?ubin|psa\b)")
_WHOLE_UNIT = re.compile(r"(?:ui?|iu) ?/ ?l|ml|gr?|gram\w+")


class Setting(NamedTuple):
    """What may settle whether `1.012` is about one or about a thousand."""

    language: str
    test: str
    nearby: str
    unit: str = ""
    is_scaled: bool = False
    """A power of ten follows the number."""


def number_of(numeral: str, setting: Setting) -> float | None:
    """None where the numeral is malformed, as a date is, or may be read in two ways."""
    numeral = numeral.translate(_SPELLING)
    if len(numeral) > 20:
        return None
    if ambiguous := _AMBIGUOUS.fullmatch(numeral):
        is_thousands = _marks_thousands(ambiguous[1], numeral, setting)
        if is_thousands is None:
            return None
        return float(numeral.replace(ambiguous[1], "" if is_thousands else "."))
    if grouped := _GROUPED.fullmatch(numeral):
        if grouped[2] == "," and not (grouped[3] or numeral.endswith("00")):  # 98,110,145 may be a list
            return None
        return float(f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}")
    return float(re.sub("[,']", ".", numeral)) if _PLAIN.fullmatch(numeral) else None


def _marks_thousands(mark: str, numeral: str, setting: Setting) -> bool | None:
    """The test and the unit decide first. After them, the language and the note must not disagree."""
    test, unit = setting.test.lower(), setting.unit.lower()
    if _SMALL_TEST.search(test) or _SMALL_UNIT.fullmatch(unit):
        return False
    if (
        setting.is_scaled
        or _IN_THOUSANDS.match(unit)
        or _RED_CELLS.search(test)
        or _RARELY_LARGE.search(test)
    ):
        return None
    if _COUNT_UNIT.fullmatch(unit):
        return True

    decimal_mark = _DECIMAL_MARK.get(setting.language)
    is_usual_for_thousands = decimal_mark is not None and mark not in (decimal_mark, "'")
    is_round = numeral.endswith("00")
    is_whole = bool(_WHOLE_UNIT.fullmatch(unit)) or numeral.endswith("000")
    if is_whole and is_usual_for_thousands:
        return True
    if _COUNT_TEST.search(test) or unit.startswith("/"):  # with another unit, a count may be in thousands
        return True if not unit and (is_usual_for_thousands or is_round) else None

    marks_in_note = set(_CLEAR_DECIMAL.findall(setting.nearby))
    if mark == "'" or len(marks_in_note) > 1:
        return None
    if mark in marks_in_note or (mark == decimal_mark and not marks_in_note):
        return None if is_usual_for_thousands or is_whole else False
    if marks_in_note:
        return None if mark == decimal_mark else True
    # Many who should write 2,345 write 2.345, so there the language alone is not enough.
    return True if is_usual_for_thousands and (is_round or mark == ",") else None
