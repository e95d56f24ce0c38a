"""Reads a lab result as a comparator, numbers and a unit. A blank is better than a wrong number.

A predicted span only says which number is meant. The reading comes from the text around that number.
"""

import re
from typing import NamedTuple

from harness.extraction.comparators import comparator_of
from harness.extraction.names import name_span
from harness.extraction.numerals import NUMERAL, Setting, number_of
from harness.extraction.spacing import rejoined
from harness.extraction.units import unit_at
from scorer import Document, Link, Span

_REACH = 60
"""How many characters on either side of a result may change its reading."""
_HABIT_REACH = 400
"""How far to look for the way in which the note writes its decimals."""

_DASHES = "-‐‑‒–—−"
_NUMERAL = re.compile(NUMERAL)
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--")
_EXPONENT = r"(?: ?(?:\^|\*\*|[eE]) ?\(?|\()([-−+]?\d\d?)\)?|(⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,2})"
_POWERS = (
    re.compile(rf"(?: ?[x×X*·] ?| )10(?:{_EXPONENT})"),
    re.compile(r" ?[x×X*] ?10 ?([3-9]|1[0-2])(?= ?[^\W\d]* ?/)"),  # x 109/l has lost its superscript
    re.compile(r"(?: ?E|e)([-+]?\d\d?)(?![.,]?\d)"),
)
_BARE_POWER = re.compile(rf"10(?:{_EXPONENT})")

# What may stand between two numbers of one expression.
_DASH = re.compile(rf" ?[{_DASHES}~÷] ?%? ?")
_AND = re.compile(r"(?:-?\w{1,4})? (?:y|e|ed|and|eta) %? ?")
_TO = re.compile(r" (?:a|al|to|hasta) ")
_SPREAD = re.compile(r" ?(?:±|\+ ?/? ?-) ?")
_COMPOUND = re.compile(
    rf"\+? ?[/x×X*^⁄] ?|[:+°ºhm]| \+ | (?:por|per|by|over|sobre|su) | ?[{_DASHES}]{{2}}| (?:a|to) [-−]"
)

_BETWEEN = re.compile(r"\b(?:entre|[tf]ra|between)(?: (?:el|los|i|il))? $", re.IGNORECASE)
_BETWEEN_AFTER = re.compile(r"-?\w{0,4} (?:bit)?arte")
_FROM = re.compile(r"\b(?:del?|desde|dal?|from) $", re.IGNORECASE)
_CHANGE = re.compile(
    r"aument|incre[ma]|ascen|eleva|sub[ií]|pas[oós]|progres|sal[ií]|\bros?e|\bris", re.IGNORECASE
)
_MONTH = (
    r"ene|feb|mar[zc]|a[bp]ril|mayo|ju[nl]|ago?sto|august|se[pt]t|o[ct]t[ou]b|novi?em|d[ie]ci?em|genna|maggio\b"
    r"|giugno|luglio|january"
)
_FRACTION = r" ?[½¼¾]| y medi[oa]| e mezz[oa]"
_NOT_A_QUANTITY = re.compile(
    rf"\+|\"|''| ?(?:th|nd|rd|st)\b|{_FRACTION}| (?:de )?(?:{_MONTH})", re.IGNORECASE
)
_PERIOD = r"(?:h|h?or[ae]s?|hours?|min\w*|d[ií]as?|days?|giorn\w+|se(?:tti)?man\w+|weeks?|mes[ei]?s?|months?)"
_PERIOD_BEFORE = re.compile(rf"(?<![\d/] )(?<![\d/])\b{_PERIOD} $", re.IGNORECASE)
_PERIOD_AFTER = re.compile(rf" ?{_PERIOD}\b", re.IGNORECASE)
_SPLIT_DECIMAL = re.compile(r"\d{1,3},\d\d?")
_LISTED = re.compile(r"\d{2,3},\d{3}")
_PERCENTAGE = re.compile(r"(?<![\w.,])\d[\d.,]*(?<=\d)%$")
# As in .5, O,5, 12`5, minus 5, ± 5, the percentile P5, the multiple x3 and CD 4.
_UNCLEAR_LEAD = re.compile(
    r"(?:^|[\s<>=(:Oo])[.,]$|\d`$|(?<!al )(?<!lo )\b(?:menos?|minus) $|± ?$|\b[Pp]$|[^\W\d] [x×]$|\bCD $"
)
_BY_HOW_MUCH = re.compile(
    r"\b(?:(?:ridott|aumentat|diminuit|sces|salit)[aeio] d(?:i|el)|(?:baj|subi|aument|descendi|disminuy|cay)ó(?: en)?"
    r"|(?:rose|fell|dropped|(?:in|de)creased|reduced) by) $"
)
_SIGN_IN_WORDS = re.compile(r"\bneg(?:ativ\w+)?\b|\(-\)", re.IGNORECASE)
_TREND = re.compile(r" ?>+ ?")
_SIGNED_TEST = re.compile(
    r"\b(?:[sa]?be|eb|bd|sds?|ds|gls|[tz])\b|\bbase|e[xc]ces|score|balan[cz]|bilancio|strain|\beje\b|\baxis|\basse\b",
    re.IGNORECASE,
)


class Value(NamedTuple):
    comparator: str = ""
    """`<`, `>`, `<=`, `>=` or nothing."""
    value: float | None = None
    value_high: float | None = None
    """The upper end of a range."""
    unit: str = ""


class _Term(NamedTuple):
    """One number with its power of ten and its unit. Positions count from the start of the window."""

    start: int
    numeral: str
    exponent: int | None
    unit: str
    end: int


def value_of(document: Document, link: Link, name: Span | None = None) -> Value:
    """`troponina <0,01 ng/ml` gives `Value("<", 0.01, None, "ng/ml")`, even if the span is only `0,01`.

    `name` is the test's `name_span`, if that is at hand.
    """
    start, end = link.source.extent
    if end - start > 2 * _REACH:
        return Value()
    return _Reader(document, link, name or name_span(document, link)).read()


class _Reader:
    """A window of text around one result. `start` and `end` are the result's place in it."""

    def __init__(self, document: Document, link: Link, name: Span) -> None:
        (start, end), (name_start, name_end) = link.source.extent, name
        offset = max(start - _REACH, 0)
        window, result = document.text[offset : end + _REACH], (start - offset, end - offset)
        # Digits in the test's name, as in Ki-67, are no part of the result.
        floor = max(name_end - offset, 0) if name_end < end else 0
        window, (self.start, self.end, self.floor) = rejoined(window, result, (*result, floor))
        self.text = window.replace("\xa0", " ").replace("\t", ";")
        self.setting = Setting(
            language=document.language[:2].lower(),
            test=document.text[name_start:name_end],
            nearby=document.text[max(start - _HABIT_REACH, 0) : start + _HABIT_REACH],
        )

    def read(self) -> Value:
        if not (term := self._first_term_in_span()):
            return Value()
        first = last = term
        previous, following = self._term_before(term.start), self._term_after(term)
        if previous and self._is_range(previous, term):
            first, previous = previous, self._term_before(previous.start)
        elif following and self._is_range(term, following):
            last, following = following, self._term_after(following)
        closing = last
        if following and self._joins(_SPREAD, last, following):  # 498 ± 15 µmol/l is read as its centre
            closing, following = following, None
        tied_after = following if following and self._is_tied(last, following) else None
        closing = tied_after or closing

        lead, is_percentage = _without_percent_sign(self.text[: first.start], self.setting.language)
        unit = "%" if is_percentage else closing.unit or first.unit
        lead, sign = self._without_sign(lead, self.text[closing.end :])
        comparator = comparator_of(lead, self.text[closing.end :])
        if previous and self._joins(_TREND, previous, first):  # "12 > 9" is a change, and no limit
            comparator = ""
        is_part = tied_after or (previous and self._is_tied(previous, first)) or self._goes_on(closing)
        if is_part or comparator is None or sign is None:
            return Value(comparator or "", unit=unit)
        return Value(comparator, *self._numbers(first, last, sign, unit), unit)

    def _first_term_in_span(self) -> _Term | None:
        for numeral in _NUMERAL.finditer(self.text, self.floor):
            start = numeral.start()
            if start >= self.end:
                break
            if numeral.end() <= self.start:
                continue
            if self._is_in_name(start) and " " in numeral[0]:  # CD4 490
                start += numeral[0].index(" ") + 1
            elif self._is_in_name(start) and start != self.start:  # P25, T2
                return None
            # The span may hold only a power of ten, or the 24 of /24 h.
            previous = self._term_before(start)
            return previous if previous and previous.end > start else self._term_at(start)
        return None

    def _is_in_name(self, start: int) -> bool:
        letter = self.text[start - 1 : start]
        return letter.isalpha() and letter not in "ªºxX"

    def _term_at(self, start: int) -> _Term:
        text = self.text
        if power := _BARE_POWER.match(text, start):
            numeral, end = "1", start
        else:
            match = _NUMERAL.match(text, start)
            numeral, end = (match[0], match.end()) if match else ("", start)
            power = next(filter(None, (pattern.match(text, end) for pattern in _POWERS)), None)
        exponent = int(power[power.lastindex or 0].translate(_SUPERSCRIPTS)) if power else None
        end = power.end() if power else end
        unit = unit_at(text, end, self.end)
        return _Term(start, numeral, exponent, unit[0].strip() if unit else "", unit.end() if unit else end)

    def _term_before(self, start: int) -> _Term | None:
        found = None
        for numeral in _NUMERAL.finditer(self.text, self.floor):
            if numeral.start() >= start:
                break
            is_new = not found or numeral.start() >= found.end
            if is_new and numeral.end() > start - 20 and not self._is_in_name(numeral.start()):
                found = self._term_at(numeral.start())
        return found

    def _term_after(self, term: _Term) -> _Term | None:
        numeral = _NUMERAL.search(self.text, term.end)
        return self._term_at(numeral.start()) if numeral and numeral.start() <= term.end + 10 else None

    def _joins(self, joint: re.Pattern[str], left: _Term, right: _Term) -> bool:
        return bool(joint.fullmatch(self.text, left.end, right.start))

    def _is_range(self, left: _Term, right: _Term) -> bool:
        lead = self.text[: left.start].rstrip("% ") + " "
        is_time = _PERIOD_BEFORE.search(lead[-16:]) or (  # "día 3 - 120", "PSA 4 a 6 meses"
            right.start >= self.end and _PERIOD_AFTER.match(self.text, right.start + len(right.numeral))
        )
        if is_time or left.unit not in ("", right.unit):
            return False
        if self._joins(_AND, left, right):
            return bool(_BETWEEN.search(lead) or _BETWEEN_AFTER.match(self.text, right.end))
        if self._joins(_TO, left, right):
            return not _FROM.search(lead) and not left.unit
        return self._joins(_DASH, left, right)

    def _is_tied(self, left: _Term, right: _Term) -> bool:
        """Whether neither number can be read alone: 120/80, 6 x 8, 1:320, a date."""
        between = self.text[left.end : right.start]
        if between == ", ":  # 10, 6 may be one number
            return not left.unit and bool(_SPLIT_DECIMAL.fullmatch(f"{left.numeral},{right.numeral}"))
        if self._joins(_TO, left, right):  # "de 4 a 9" is a change, with two results, or else one range
            low, high = (number_of(term.numeral, self.setting) or 0 for term in (left, right))
            return not left.unit and low <= high and not _CHANGE.search(self.text, 0, left.start)
        if self._joins(_AND, left, right):  # 120,130 y 145 is a list
            return not left.unit and bool(_LISTED.fullmatch(left.numeral))
        is_dashed = self._joins(_DASH, left, right) and not (left.unit and right.unit)
        return (
            not between
            or is_dashed
            or any(self._joins(each, left, right) for each in (_COMPOUND, _SPREAD, _TREND))
        )

    def _goes_on(self, last: _Term) -> bool:
        """As `2+` and `12 de marzo` do, or with a second number in the span, outside brackets."""
        rest = self.text[last.end : self.end].partition("(")[0].partition("[")[0]
        return any(map(str.isdigit, rest)) or bool(_NOT_A_QUANTITY.match(self.text, last.end))

    def _without_sign(self, lead: str, after: str) -> tuple[str, int | None]:
        """The text before the sign, and 1, -1, or None where a dash may or may not be a minus."""
        bare = lead.removesuffix(" ")
        may_be_negative = bool(_SIGNED_TEST.search(self.setting.test))
        if not bare or bare[-1] not in _DASHES:
            is_unclear = _UNCLEAR_LEAD.search(lead[-12:]) or _BY_HOW_MUCH.search(lead[-24:])
            is_signed_in_words = may_be_negative and _SIGN_IN_WORDS.search(f"{lead[-16:]} {after[:12]}")
            return lead.removesuffix("+"), None if is_unclear or is_signed_in_words else 1
        dash, rest, touches_number = bare[-1], bare[:-1], bare == lead
        if rest[-1:].isalnum() and dash != "−":  # Hb-10.3, but BE-0.1
            return rest, None if may_be_negative else 1
        if rest.endswith(("+", "+/")) or rest.rstrip(" ")[-1:] in ("", "\n"):  # +/-2, or an item of a list
            return rest, None
        if dash == "−" or (touches_number and may_be_negative):
            return rest, -1
        return rest, None if touches_number or may_be_negative or len(rest) >= self.start else 1

    def _numbers(self, first: _Term, last: _Term, sign: int, unit: str) -> tuple[float | None, float | None]:
        low = self._number(first, first.exponent or last.exponent, unit)
        if low is None or first is last:
            return None if low is None else sign * low + 0.0, None
        high = self._number(last, last.exponent, unit)
        # In 150-200.000 the first number may lack its thousands.
        is_range = high is not None and sign * low < high and not 1000 <= low * 1000 <= high
        is_cut_short = re.fullmatch(r"\d[.,]\d\d-\d\d", f"{first.numeral}-{last.numeral}")  # pH 7,35-45
        return (sign * low, high) if is_range and not is_cut_short else (None, None)

    def _number(self, term: _Term, exponent: int | None, unit: str) -> float | None:
        is_in_span = self.start <= term.start and term.start + len(term.numeral) <= self.end
        is_round = " 0" in term.numeral or (is_in_span and term.numeral.endswith("00"))
        if " " in term.numeral and not is_round:  # "125 450" may be two numbers, and "250 103" a lost power
            return None
        number = number_of(term.numeral, self.setting._replace(unit=unit, is_scaled=exponent is not None))
        return number if number is None or not exponent else float(f"{number:f}e{exponent}")


def _without_percent_sign(lead: str, language: str) -> tuple[str, bool]:
    """Basque writes `% 50`. In `45% 50` the sign is the earlier number's, and in other languages in `45 % 50` too."""
    bare = lead.removesuffix(" ")
    if not bare.endswith("%"):
        return lead, False
    earlier = bare if language == "eu" else re.sub(r"[\s;]+%$", "%", bare)
    return (lead, False) if _PERCENTAGE.search(earlier[-12:]) else (bare[:-1], True)
