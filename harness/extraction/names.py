"""Finds the whole name of a test around its one-word head."""

import re
from itertools import pairwise

from harness.extraction.units import UNIT
from scorer import Document, Link, Span

_REACH = 60
_MOST_WORDS = 4


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_OF = _words("de del di della dello delle dei degli do da of")
_IN = _words("en in nel nelle su a al alla")
_ARTICLES = _words("el la los las the")
_CIRCUMSTANCES = _words(
    "orina sangre suero plasma lcr heces sudor ayunas urine sangue siero feci liquor digiuno nacer nascita serum csf"
)
_STOP_WORDS = (_OF | _IN | _ARTICLES) | _words(
    # Spanish and Portuguese
    "y e o u ni al un una unos unas lo le se sus que con sin por para tras entre desde hasta como según durante no "
    "es son era eran fue fueron está están ha han había hay tenía muestra muestran revela presenta destaca resulta "
    "sigue persiste mantiene muy más menos ya también sólo solo tan casi siempre cuyo cuya este esta estos ambos "
    "todos dentro igual inferior superior mayor menor alto alta altos altas bajo baja bajos bajas hoy ayer control "
    "previo previa actual inicial posterior años días meses ingreso bien mayores menores paciente foi em com "
    # Italian
    "ed il i gli uno è sono erano che per tra fra dal dalla dai ai agli alla alle allo nei nella negli sul sulla "
    "non si sia ma più meno già ancora sempre pari circa fino dopo senza stato stata stati state viene mostra "
    "risulta risultano evidenzia appare inferiore superiore alti alte basso bassa bassi basse tutti tutte ad anche "
    "minore maggiore oltre pur secondo veniva venivano paziente "
    # English
    "an and or but with without at on to for from by as is are was were be been has had have his her their its my "
    "this that these which while when whose than not both all also only then after before show shows reveal found "
    "high low higher lower mild severe slight initial repeat subsequent current further other last first second new "
    "rose fell came went gave up down within about above below over under very still now she he it patient "
    "less more never such thus done against size "
    # Basque
    "eta edo baina ez da dira zen ziren du ditu dute zuen zituen zuten dago daude zegoen izan egin bat bi hiru ere "
    "bere gure beste oso berriro baino gabe gero ondoren bertan gainera berriz hala ordea gainerako "
    "gainontzeko azken arteko pos neg"
)
# Stems of outcomes, and endings of verbs and adverbs.
_OUTCOME = re.compile(
    r"(?:a|ab)?normal|norma$|negati|positi|elevad|elevat|aument|disminu|descend|diminu|ridott|alterad|alterat|patol[oó]gic[oa]s?$"
    r"|realiz|practic|solicit|obten|eseguit|effettuat|risultat|resultad|indetect|estable|stabil"
    r"|situad|localizad|traslad|medid[oa]|misurat|praticat"
    r"|.*(?:ó|ò|aban?|aron|ieron|ava|avano|eva|evano|ivano|ando|endo|mente|'s|’s)$"
)
_ENGLISH_VERB = re.compile(r".{2,}(?:ed|ing|ly)$")
_ENGLISH_MODIFIERS = _words(
    "packed fasting activated glycated corrected ionized ionised conjugated unconjugated"
)
_BASQUE_CASE = re.compile(r".{2,}(?:an|ekin|ik|[aeiou]z|[aeo]k|era|[td]ako|tzen|ten|[tdoul]a|[^n]ea|rra)$")
_BASQUE_ADJECTIVE = re.compile(
    r".*(?:al|ar|arr|ik|ari|in|os|tib|zuzen|aske|libre|sible|ertain|goren|oide?|faktor|behartu|izatu)[oe]?(?:a|ak|k)?$"
)
_PREFIXES = _words(
    "alfa alpha beta gamma gama anti pro hs ldl hdl vldl o2 gleason apgar total direct indirect batez"
)
_MEASURES = _words(
    "aclaramiento clearance cociente rapporto índice indice saturación saturazione tiempo tempo actividad "
    "attività fracción frazione excreción exceso eccesso velocidad velocità test prueba escala"
)

# Digits after a hyphen belong to a name (GLUT-1) unless they go on as a result does (BP-120/80).
_HYPHENATED = r"(?:[-‐‑](?:[^\W\d_]\w*+|67\b|\d{1,3}(?![-.,/:]?\d)))*+"
_WORD = re.compile(rf"[^\W\d_][\w'’]*+{_HYPHENATED}(?:/[^\W\d_]\w*+)?+")
# One slash makes a ratio or a synonym (FEV1/FVC, ALT/GPT). More make a list.
_REST_OF_WORD = re.compile(rf"\w*{_HYPHENATED}(?:/[^\W\d_]\w*+(?![/+-]))?")
_START_OF_WORD = re.compile(r"(?<![\w/])(?:(?:[^\W\d_]\w*[-‐‑](?:\d+[-‐‑])?)+|[^\W\d_]\w*/)$")
_NUMBERED = re.compile(
    r"(?:(?<=\bca)|(?<=antigen)) (?:125|19[-.]9|15[-.]3|72[-.]4)\b|(?<=\bki) 67\b"
    r"|(?:(?<=\bil)|(?<=[ckh]ina)|(?<=tina)|(?<=kin)|(?<=t[iy]p[oe])) \d\d?(?= [^\W\d]{1,3} |:)"
    r"| (?:de|en|di|delle|nelle) 24 ?(?:horas|ore|h)\b",
    re.IGNORECASE,
)
_ELISION = re.compile(r"(?:l|un|d|(?:d[ae]|a|ne|su)ll)['’]", re.IGNORECASE)


def name_of(document: Document, link: Link, span: Span | None = None) -> str:
    """`exceso de bases` for the head `exceso`. `span` is its `name_span`, if that is at hand."""
    if len(link.target.spans) > 1:
        return document.text_of(link.target)
    start, end = span or name_span(document, link)
    return " ".join(document.text[start:end].split())


def name_span(document: Document, link: Link) -> Span:
    """The name never runs into the result, over punctuation or over a line's end."""
    (start, end), (result_start, result_end) = link.target.extent, link.source.extent
    text, language = document.text, document.language[:2].lower()
    floor = max(start - _REACH, result_end if result_end <= start else 0)
    ceiling = min(end + _REACH, result_start if result_start >= end else len(text))

    rest = _REST_OF_WORD.match(text, end, end + _REACH)
    if rest and rest.end() <= ceiling:
        end = rest.end()
    end = _end_of_modifiers(text, end, ceiling, language)
    if elision := _ELISION.match(text, start, end - 1):
        return elision.end(), end

    *earlier, touching = text[floor:start].replace("\n", " \n ").split(" ")
    glued = _START_OF_WORD.search(touching)  # the Beta-2- of Beta-2-microglobulina
    if glued and glued[0][:-1].lower() not in _STOP_WORDS:
        start, touching = start - len(glued[0]), touching[: glued.start()]
    whole_words = earlier[1:] if floor == link.target.extent[0] - _REACH else earlier
    modifiers = [] if touching else _words_before(whole_words, language)
    return start - sum(len(word) + 1 for word in modifiers), end


def _may_be_in_name(word: str, language: str) -> bool:
    lower = word.lower()
    if len(word) == 1 and word.isupper() and word != "Y":  # vitamina A
        return True
    if language == "en" and _ENGLISH_VERB.match(lower):
        return lower in _ENGLISH_MODIFIERS
    if _ELISION.match(lower):
        return lower.startswith("dell")
    return lower not in _STOP_WORDS and not _OUTCOME.match(lower)


def _words_before(earlier: list[str], language: str) -> list[str]:
    """English and Basque put modifiers first. Spanish and Italian do so with only a few."""
    if len(earlier) > 1 and earlier[-1].lower() in _OF and earlier[-2].lower() in _MEASURES:
        return earlier[-2:]
    taken: list[str] = []
    for previous, written in list(pairwise(["", *earlier]))[: -_MOST_WORDS - 1 : -1]:
        word = written.lstrip("([-•*")
        if previous.isdigit() and word in ("orduko", "minutuko", "hour", "lead"):  # 24 orduko gernua
            return [previous, word, *taken]
        is_unit = (previous[-1:].isdigit() or word == "Hg") and UNIT.fullmatch(word)
        if is_unit or "/" in word or not _WORD.fullmatch(word) or not _may_come_first(word, language):
            break
        taken.insert(0, word)
        if word != written:
            break
    return taken


def _may_come_first(word: str, language: str) -> bool:
    if word.lower() in _PREFIXES:
        return True
    is_modifier = (language == "en" and word != "A") or (
        language == "eu" and not _BASQUE_CASE.match(word.lower())
    )
    return is_modifier and _may_be_in_name(word, language)


def _end_of_modifiers(text: str, end: int, ceiling: int, language: str) -> int:
    joints: list[str] = []  # "de la" belongs to the name only if a word of the name follows
    position = end
    for _ in range(_MOST_WORDS + 2):
        if (number := _NUMBERED.match(text, position)) and number.end() <= ceiling:
            return number.end()
        match = _WORD.match(text, position + 1, ceiling + 2) if text.startswith(" ", position) else None
        if not match or match.end() > ceiling:
            break
        position, word = match.end(), match[0]
        if word in _OF or word in _IN or (joints and word in _ARTICLES):
            joints.append(word)
            continue
        is_code = len(word) == 1 or not (word.islower() or word.istitle())
        fits = (
            word.lower() in _CIRCUMSTANCES if joints and joints[0] in _IN else _may_be_in_name(word, language)
        )
        if not fits or (language == "eu" and not is_code and not _BASQUE_ADJECTIVE.match(word.lower())):
            break
        end, joints = position, []
    return end
