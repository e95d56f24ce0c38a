"""Pairing a prediction's documents or sentences with those of the input that it answers."""

import re
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import chain, count

from scorer.documents import Document, Span
from scorer.files import composed
from scorer.problems import Log, Official, quoted, some

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_VISIBLE = re.compile(r"\S[\u0300-\u036f]*")
_ALPHANUMERIC = re.compile(r"[^\W_][\u0300-\u036f]*")


def note_mismatched_ids(
    log: Log, expected: Sequence[str], found: Sequence[str], *, exact: bool = False
) -> None:
    """With `exact`, an unknown id in place of a known one is a fault. The official scorers let it pass."""
    known, present = set(expected), set(found)
    missing = [id for id in expected if id not in present]
    extra = [id for id in found if id not in known]
    if extra and len(extra) == len(found):
        cause = f"no document is one of the input's: found {some(extra)}; expected {some(missing)}."
        log.note(None, f"{cause} Check the task and the split.", Official.MISREADS)
        return
    if exact and extra and missing:
        cause = f"the input has no document {some(extra)}, and its {some(missing)} got no answer."
        log.note(None, f"{cause} Use the input's ids.", Official.MISREADS)
        return
    if missing and not found:
        log.note(None, "there is no document here, which is scored as having found nothing.")
    elif missing:
        log.note(None, f"documents of the input are absent: {some(missing)}.")
    if extra:
        log.note(None, f"documents that the input lacks are not scored: {some(extra)}.")


def free_id(id: str, taken: Container[str]) -> str:
    """The id itself if it is free, or else the first of `id-2`, `id-3` and so on that is."""
    spare = (f"{id}-{copy}" for copy in count(2))
    return next(choice for choice in chain([id], spare) if choice not in taken)


def on_one_line(text: str) -> str:
    """With a space for each character of a line break, so that offsets hold."""
    return text.replace("\r", " ").replace("\n", " ")


def essence(text: str) -> str:
    """What eHealth-KD compares of two sentences: letters and digits, each in lower case."""
    return "".join(map(str.lower, _NOT_ALPHANUMERIC.sub("", text)))


def pair_sentences(
    expected: Sequence[str], found: Sequence[str], line_numbers: Sequence[int], log: Log
) -> dict[int, int]:
    """The position among `found` of each expected sentence that is there."""
    if expected == found:
        return dict(enumerate(range(len(found))))
    pairs: dict[int, int] = {}
    for position, sentence in enumerate(expected):
        cursor = len(pairs)
        if cursor < len(found) and (sentence == found[cursor] or essence(sentence) == essence(found[cursor])):
            pairs[position] = cursor
    if len(pairs) < len(found):
        # The official cursor is stuck here for good.
        _pair_the_rest(pairs, expected, found, line_numbers, log)
    if absent := [str(position + 1) for position in range(len(expected)) if position not in pairs]:
        log.note(None, f"sentences of the input are absent: {some(absent)}.")
    return pairs


def _pair_the_rest(
    pairs: dict[int, int], expected: Sequence[str], found: Sequence[str], lines: Sequence[int], log: Log
) -> None:
    stuck = len(pairs)
    waiting: dict[str, deque[int]] = defaultdict(deque)
    for position, sentence in enumerate(expected):
        if position not in pairs:
            waiting[essence(sentence)].append(position)
    latest = max(pairs, default=-1)
    follows: dict[int, int] = {}  # for each sentence with no partner, the expected one before it
    for cursor in range(stuck, len(found)):
        if not (candidates := waiting[essence(found[cursor])]):
            follows[cursor] = latest
            continue
        position = next((later for later in candidates if later > latest), candidates[0])
        candidates.remove(position)
        if position < latest:
            cause = f"this is sentence {position + 1} of the input, out of order. Keep the input's order."
            log.repair(lines[cursor], cause, Official.MISREADS)
        pairs[position], latest = cursor, position
    last_paired = max(pairs.values(), default=-1)
    for cursor, before in follows.items():
        sentence = found[cursor]
        if before + 1 < len(expected) and before + 1 not in pairs:
            log.refuse(lines[cursor], _altered(sentence, expected[before + 1]), Official.MISREADS)
        elif cursor < last_paired:
            cause = f"the input has no sentence {quoted(sentence)} here. Remove it."
            log.repair(lines[cursor], cause, Official.MISREADS)
        else:
            log.note(lines[cursor], f"the input has no sentence {quoted(sentence)} here; it is not scored.")


def _altered(found: str, expected: str) -> str:
    if composed(found) == composed(expected):
        return "the accents are in another Unicode form than the input's. Use the input's text unchanged."
    return (
        f"the sentence {quoted(found, 90)} is not the input's {quoted(expected, 90)}. "
        "Use the input's text unchanged, and check the split and the scenario."
    )


def moved_onto(document: Document, text: str) -> Document:
    """The same annotations on a text that differs only in spacing, punctuation, case or the form of accents."""
    # Punctuation shows where a span such as `+++` has gone, but only if both texts have the same.
    has_same_marks = (
        composed("".join(document.text.split())).lower() == composed("".join(text.split())).lower()
    )
    anchor = _VISIBLE if has_same_marks else _ALPHANUMERIC
    old, new = ([found.span() for found in anchor.finditer(own)] for own in (document.text, text))
    if len(old) != len(new) or (document.entities and not old):
        return document
    starts = [start for start, _ in old]

    def move(span: Span) -> Span:
        first = min(bisect_left(starts, span[0]), len(old) - 1)
        last = max(bisect_left(starts, span[1]) - 1, first)
        return span[0] + new[first][0] - old[first][0], span[1] + new[last][1] - old[last][1]

    entities = tuple(replace(entity, spans=tuple(map(move, entity.spans))) for entity in document.entities)
    return replace(document, text=text, entities=entities)
