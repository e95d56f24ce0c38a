"""Recognises a unit, so that it need not end where a predicted span does."""

import re

# The parts of a unit such as mg/dl or ml/min/1,73 m2. Case does not count.
_METRIC = r"(?:[kdcmµμunpf]|mc|mi[ck]ro|mill?i|[kc]h?ilo|[cz]ent[ií]|nano)?"
_BASE = r"(?:gr?s?|gram\w*?|l|lt|lit(?:r?o|r[ie]|er)s?|ms?|met(?:r[oie]|er)s?|mol(?:es|i)?|e[qk]|osm(?:ol)?|ui?|iu)"
_TIME = (
    r"(?:s|se[cg]|m?sec|se[cg][ou]nd[oi]?s?|min|minut[oeiu]s?|hr?s?|h?or[ae]s?|hours?|ordu|d|d[ií]a|die|day)"
)
_FIELD = r"(?:camp[oi]s?|hpf|cga|(?:high.power )?fields?|eremu)"
_PRESSURE = r"(?:[mc]m ?(?:de |of |di |/)?(?:hg|h2o)|h2o zm|kpa|torr)"
_DEGREES = (
    r"(?:(?:[°º˚]|o(?=c)|degrees? |grad(?:os|i) )"
    r"(?: ?(?:c|f|celsius|fahrenheit|cent[ií]grad\w+|percentile?))?|℃)"
)
_OTHER = (
    r"(?:[blprt]pm|l\.p\.m|c\.?c|mmc|sds?|(?-i:DE|DS)|kilos?|ufc|cfu|cop[ií][ae]s?|mil|mila|mill?i?[oó]n(?:es|i|s)?"
    r"|milioi|latidos|respiraciones|battiti|atti|beats|breaths|cycles|taupada|arnasketa|degrees?|grados|gradi"
    r"|gradu|punt(?:os|i|u)|points|x ?uln|times|veces|volte|aldiz|minutuko|eremuko)"
)
_BASQUE_ENDING = r"(?:e?ko\w*|r?ekin|e?tik|ra|(?<=u)an)"  # may follow without a hyphen: 39ºCko
_WORD_END = rf"(?={_BASQUE_ENDING}?(?![^\W\d]))"
_SQUARED = r"(?:\^?[23²³](?!\d)|(?<=mm) 3(?![\d.,]\d)\b|(?<=/m) 2(?![\d.,]\d)\b)?"
_KNOWN = rf"(?:{_PRESSURE}|{_DEGREES}|{_OTHER}|{_FIELD}|{_METRIC}{_BASE}|{_TIME}){_WORD_END}{_SQUARED}"
# A number after a slash is part of a unit (g/24 h), or else of a ratio (120 mmHg/80 mmHg).
_AMOUNT = rf"(?:\d+(?:[.,]\d+)? ?(?:{_TIME}|{_FIELD}|m ?[2²]|[mcd]?[lc]){_WORD_END}|100+(?![\d.,]| ?mm))"
_PER = rf"(?: ?/ ?(?:{_AMOUNT}|{_KNOWN})|/[^\W\d]+| (?:por|per|al|x) (?:{_AMOUNT}|{_KNOWN})| (?:die|minutuko|orduko)\b)"
_COUNTED = rf"[^\W\d]+(?= ?/ ?(?:{_AMOUNT}|{_KNOWN}))"

_PERCENT = r"[%‰](?!\d)"  # in Basque, %9 starts the next result

UNIT = re.compile(
    rf"{_PERCENT}|(?:{_KNOWN}%?|{_COUNTED}){_PER}*|(?! ?/ ?\d+(?! ?[\dh])){_PER}+", re.IGNORECASE
)
_LETTERS = r"[^\W\d_]+"
_UNKNOWN = re.compile(
    rf"(?:{_LETTERS} ){{0,2}}{_LETTERS}/ ?{_LETTERS}[23²³]?|(?!{_BASQUE_ENDING}\b){_LETTERS}"
)
_NEXT_TEST = re.compile(r":? [%<>]? ?\d")


def unit_at(text: str, start: int, span_end: int) -> re.Match[str] | None:
    """The unit after a number that ends at `start`. An unknown one counts only if it ends the span."""
    start += text[start : start + 1] in (" ", "\xa0", "\u2009", "\u202f")
    if not (unit := UNIT.match(text, start)):
        word = _UNKNOWN.match(text, start)
        return word if word and word.end() == span_end else None
    # In "Ca 9 Mg 2" and "N 80 L 15", what looks like a unit names the next test.
    is_name = start >= span_end and unit[0].istitle() and unit[0].isalpha()
    return None if is_name and _NEXT_TEST.match(text, unit.end()) else unit
