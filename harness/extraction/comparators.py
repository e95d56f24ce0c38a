"""Finds a comparator, as a sign or in Spanish, Basque, Italian or English words."""

import re

_SIGNS = {
    "<": "<", "<<": "<", "＜": "<", "&lt;": "<", "<=": "<=", "=<": "<=", "≤": "<=", "≦": "<=", "⩽": "<=",
    ">": ">", ">>": ">", "＞": ">", "&gt;": ">", ">=": ">=", "≥": ">=", "≧": ">=", "⩾": ">=",
}  # fmt: skip
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_SIGN = re.compile(r"(?:&[lg]t;|=?[<>＜＞≤≥≦≧⩽⩾]+)(?: ?[/oó]? ?=)?$")
_ARROW = ("->", "–>", "—>")

_OR_EQUAL = re.compile(
    r" (?:o|or) (?:igual(?:es)?|ugual[ei]|pari|equal)\b|\b(?:igual(?:es)?|ugual[ei]|pari|equal|at)(?: a| to)? or? "
)
_PADDING = r"(?: (?:an?|los|las|unos|unas|i|gli|the|about|circa|aproximadamente|approximately))*"
_TO = r" (?:a|al|ai|all[ao']|agli|to)"
_THAN = r" (?:de|del|que|a|al|di|dei|dell[ao']|than(?: to)?)"
# A sign is read aloud as words are: "< de 5", "> o igual a 5".
_WORDS_AFTER_SIGN = re.compile(
    rf"(?:(?<=[<>＜＞≤≥≦≧⩽⩾=])|(?<=&[lg]t;))( ?or? (?:igual|uguale|equal))?(?: ?(?:{_THAN.strip()}|to))?{_PADDING}$"
)
# "Inferior de" is left out, as it is anatomy: "lóbulo inferior de 3 cm".
_PHRASES = {
    ">=": r"al menos|por lo menos|como m[ií]nimo|almeno|at least|gutxienez",
    "<=": r"como (?:m[aá]ximo|mucho)|al massimo|at most|gehienez",
    "<": rf"inferior(?:es|e|i)?{_TO}|(?:m[ei]nor(?:es|e|i)?|menos?|less|lower|fewer|smaller|m[aá]s baj[oa]s?){_THAN}"
    rf"|(?:debajo|sotto)(?:{_THAN})?|below|under|(?:cifras|valor(?:es|i)) inferior(?:es|i)",
    ">": rf"superior(?:es|e|i)?{_TO}"
    rf"|(?:mayor(?:es)?|maggior[ei]|m[aá]s(?: alt[oa]s?)?|più|more|greater|higher|larger){_THAN}"
    rf"|(?:encima|sopra)(?:{_THAN})?|above|over|oltre|exceed\w*|in excess of|super(?:a|an|ó|aban?|ar|ando|ava)"
    r"|(?:cifras|valor(?:es|i)) superior(?:es|i)",
}
_PHRASE = re.compile(rf"\b(?:{'|'.join(f'({each})' for each in _PHRASES.values())}){_PADDING}$")
_NEGATION = re.compile(r"\b(?:no|non|not|never|nunca|mai|sin|senza|without|ni|ez)\b|n't")
_AUXILIARIES = re.compile(r"(?: (?:por|al|di|es|era|eran|fue|fueron|son|è|erano|be|been|mai))* ?")
_LONGEST_SIDE = re.compile(r"(?:di[aá]metro|eje|asse|curvatura) (?:mayor|m[ei]nor|maggior)")
# A limit is meant, in words too loose to say which: "menor 5", "inf. a 5", "no llega a 5".
_LOOSE_LIMIT = re.compile(
    r"\b(?:(?:m[ei]nor|mayor|maggior)e?|(?:inf|sup)\.?(?: a)?|(?:supera\w*|oltre) (?:el|il|l')"
    r"|no[nt]? (?:llega|alcanza|raggiung|arriva|reach)\w*(?: \w{1,3})?)$"
)
_CLAUSE_END = re.compile(r"[,;(\n]|\. | (?:y|e|and|con|with|pero|but|ma|eta) ")

_BASQUE_ENDING = r"-?\w{0,5} "
_FOLLOWING = {
    "<=": r" (?:o|or|edo) (?:menos|meno|less|lower|below|inferior\w*|menor|gutxiago\w*|txikiago\w*)\b(?! ?(?:\w+ )?\d)",
    ">=": r" (?:o|or|edo) (?:m[aá]s|più|more|higher|above|superior\w*|mayor|gehiago\w*|handiago\w*)\b(?! ?(?:\w+ )?\d)",
    "<": rf"{_BASQUE_ENDING}(?:baino (?:\w+ )?(?:txiki|gutxi|baxu|apal|beher)ago\w*|azpi(?:tik|ko\w*|an))"
    r"|-?\w*tik behera\w*",
    ">": rf"{_BASQUE_ENDING}(?:baino (?:\w+ )?(?:handi|gehi|altu|gor)ago\w*|gainetik)|-?\w*tik gora\w*",
}
_FOLLOWER = re.compile("|".join(f"({each})" for each in _FOLLOWING.values()))


def comparator_of(before: str, after: str) -> str | None:
    """From the text on either side of a quantity. None where there may be one, but it is not clear which."""
    before = " ".join(before.lower().replace("\n", ";").replace("’", "'").split())
    before = _WORDS_AFTER_SIGN.sub(lambda words: "=" if words[1] else "", before, count=1)
    if sign := _SIGN.search(before[-8:]):
        if before.endswith("=>"):  # an arrow as often as not
            return None
        comparator = _SIGNS.get(sign[0]) or _SIGNS.get(f"{sign[0][0]}=")
        if before.endswith(_ARROW) or not comparator:
            return "" if comparator else None
        is_negated = before.removesuffix(sign[0]).split()[-1:] in (["no"], ["non"], ["not"])
        return _OPPOSITE[comparator] if is_negated else comparator
    if _LOOSE_LIMIT.search(before[-30:]):
        return None
    clause = _CLAUSE_END.split(before)[-1]
    follower = _FOLLOWER.match(after.lower())
    return _in_words_after(clause, follower) if follower else _in_words_before(clause)


def _in_words_before(clause: str) -> str | None:
    clause, or_equal = _OR_EQUAL.subn(lambda match: "" if match[0][0] == " " else " ", clause)
    if not (phrase := _PHRASE.search(clause)):
        return ""
    if _LONGEST_SIDE.search(clause):  # "diámetro mayor de 3 cm" is the longest diameter, or one over 3 cm
        return None
    comparator = list(_PHRASES)[(phrase.lastindex or 1) - 1]
    comparator = f"{comparator[0]}=" if or_equal else comparator
    if not (negations := list(_NEGATION.finditer(clause))):
        return comparator
    # A negation further off may be about something else.
    is_next_to_it = _AUXILIARIES.fullmatch(clause, negations[-1].end(), phrase.start())
    return _OPPOSITE[comparator] if is_next_to_it else None


def _in_words_after(clause: str, follower: re.Match[str]) -> str | None:
    comparator, rest = list(_FOLLOWING)[(follower.lastindex or 1) - 1], follower.string[follower.end() :]
    if rest.startswith(" edo berdin"):
        comparator = f"{comparator[0]}="
    if re.match(r" ez\b", rest) or re.search(r"\bez (?:da|zen|dira|ziren)$", clause):
        return _OPPOSITE[comparator]
    return None if _NEGATION.search(clause) else comparator
