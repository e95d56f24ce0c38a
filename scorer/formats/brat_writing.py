"""Writes a document's `.ann` in the form that brat loads."""

import re
from collections import Counter

from scorer.documents import Document, Entity, Span
from scorer.formats.brat_schema import usual_order
from scorer.formats.brat_sets import sets_and_rest
from scorer.formats.standoff import LINE_BREAKS, checked_label

_BREAK = re.compile(f"[{LINE_BREAKS}]")


def annotation_file(document: Document) -> str:
    lines = []
    for number, entity in enumerate(document.entities, 1):
        spans = _fragments(entity, document.text)
        offsets = ";".join([f"{start} {end}" for start, end in spans])
        quote = " ".join([document.text[start:end] for start, end in spans])
        lines.append(f"T{number}\t{checked_label(entity.label)} {offsets}\t{quote}\n")
    sets, relations = sets_and_rest(document)
    names = _argument_names(document) if document.roles else {}
    for number, relation in enumerate(relations, 1):
        source, target = names.get(relation.label, ("Arg1", "Arg2"))
        arguments = f"{source}:T{relation.source + 1} {target}:T{relation.target + 1}"
        lines.append(f"R{number}\t{checked_label(relation.label)} {arguments}\n")
    for label, members in sets:
        lines.append(f"*\t{checked_label(label)} {' '.join(f'T{member + 1}' for member in members)}\n")
    return "".join(lines)


def _argument_names(document: Document) -> dict[str, tuple[str, str]]:
    """The corpus's own, where a label has one pair, and it reads back the same without a configuration."""
    pairs = Counter(label for label, _, _ in document.roles)
    return {
        label: (source, target)
        for label, source, target in document.roles
        if pairs[label] == 1 and usual_order((source, target)) == [source, target]
    }


def _fragments(entity: Entity, text: str) -> list[Span]:
    """brat takes no fragments that overlap, and none with a line break."""
    apart: list[Span] = []
    for start, end in sorted(entity.spans):
        if apart and start < apart[-1][1]:
            apart[-1] = apart[-1][0], max(apart[-1][1], end)
        else:
            apart.append((start, end))
    fragments = [piece for span in apart for piece in _line_by_line(span, text)]
    return fragments or [(apart[0][0], apart[0][0])]


def _line_by_line(span: Span, text: str) -> list[Span]:
    """Only the white space around each break is left out."""
    start, end = span
    pieces = []
    while found := _BREAK.search(text, start, end):
        pieces.append((start, start + len(text[start : found.start()].rstrip())))
        start = end - len(text[found.end() : end].lstrip())
    return [(a, b) for a, b in (*pieces, (start, end)) if a < b] if pieces else [span]
