"""The abbreviations that a text defines, as in "acute renal failure (ARF)"."""

import re

_BRACKETED = re.compile(r" \((\w[\w -]{1,9})[),;]")
_REACH = 200


def long_forms(text: str) -> dict[str, str]:
    """By their short forms. The method is Schwartz and Hearst's (2003)."""
    found: dict[str, str] = {}
    for match in _BRACKETED.finditer(text):
        short = match[1]
        words = text[max(match.start() - _REACH, 0) : match.start()].split(" ")
        before = " ".join(words[-min(len(short) + 5, 2 * len(short)) :])
        if any(map(str.isupper, short)) and (long := _spelling(short, before)):
            found.setdefault(short, long)
    return found


def _spelling(short: str, before: str) -> str | None:
    """The shortest end of `before` that starts a word with the short form's letters, in their order."""
    first, *others = filter(str.isalnum, short.lower())
    lowered, end = "".join(letter.lower()[0] for letter in before), len(before)
    for letter in reversed(others):
        if (end := lowered.rfind(letter, 0, end)) < 0:
            return None
    starts = [word.start() for word in re.finditer(rf"(?<!\w){re.escape(first)}", lowered[:end])]
    if not starts:
        return None
    long = before[before.rfind(" ", 0, starts[-1]) + 1 :]
    return long if len(long) > len(short) else None
