"""Annotated notes as a table with a row for each relation."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from harness.extraction.names import name_of, name_span
from harness.extraction.tables import Note
from harness.extraction.values import value_of
from scorer import Document, Link
from scorer.concepts import closest_mentions
from scorer.formats.links import RESULT
from scorer.formats.matching import free_id
from systems.text.tokeniser import tokenised

_CONTEXT = 300  # characters on either side of a link, where its sentence never ends

_OF_LAB_LINKS: dict[str, Any] = {
    **dict.fromkeys(("document", "test", "result"), str),
    **dict.fromkeys(("test_start", "test_end", "result_start", "result_end"), int),
    "confidence": float,
    **dict.fromkeys(("relation", "test_label", "result_label", "test_name", "comparator"), str),
    **dict.fromkeys(("value", "value_high"), float),
    **dict.fromkeys(("unit", "sentence"), str),
}
_OF_OTHER_RELATIONS: dict[str, Any] = {
    **dict.fromkeys(("document", "source", "target"), str),
    **dict.fromkeys(("source_start", "source_end", "target_start", "target_end"), int),
    "confidence": float,
    **dict.fromkeys(("relation", "source_label", "target_label"), str),
    **dict.fromkeys(("source_concept", "target_concept", "sentence"), str),
}

Cells = tuple[Any, ...]


@dataclass(frozen=True)
class Shape:
    """Which columns a table has."""

    is_lab: bool
    others: Mapping[str, Any] | None = None
    """Where notes come from tables: the further columns, each with its Arrow type or None."""

    @property
    def columns(self) -> dict[str, Any]:
        """Each one's type: `str`, `int`, `float`, or one of Arrow's."""
        columns = dict(_OF_LAB_LINKS if self.is_lab else _OF_OTHER_RELATIONS)
        if self.others is not None:
            columns["row"] = int
            for name, kind in self.others.items():
                columns[free_id(f"note_{name}" if name in columns else name, columns)] = kind or str
        return columns

    def rows(self, note: Note) -> Iterator[Cells]:
        document = note.document
        if not (links := _links(document)):
            return
        sentences = _Sentences(document)
        carried = () if self.others is None else (note.row, *map(note.others.get, self.others))
        for link, concepts in sorted(links, key=lambda own: (own[0].source.extent, own[0].target.extent)):
            one, other = (link.target, link.source) if self.is_lab else (link.source, link.target)
            meaning = _lab_cells(document, link) if self.is_lab else concepts
            places = [note.offset + place for place in (*one.extent, *other.extent)]
            yield (
                *(document.id, document.text_of(one), document.text_of(other), *places),
                *(link.confidence, link.label, one.label, other.label),
                *(*meaning, sentences.around(link), *carried),
            )


def _lab_cells(document: Document, link: Link) -> Cells:
    name = name_span(document, link)
    return name_of(document, link, name), *value_of(document, link, name)


def are_lab_links(documents: Sequence[Document]) -> bool:
    """Whether all relations are of one kind, and lead from results: TESTLINK's, or else often numbers."""
    links = [(document, link) for document in documents for link in document.links()]
    kinds = {(link.label, link.source.label, link.target.label) for _, link in links}
    if len(kinds) != 1:
        return False
    numeric = sum(any(map(str.isdigit, document.text_of(link.source))) for document, link in links)
    return links[0][1].source.label == RESULT or numeric > len(links) / 3


def _links(document: Document) -> list[tuple[Link, tuple[str, str]]]:
    """Each with its two concepts. A relation between concepts is shown by their closest mentions."""
    links = [(k, ("|".join(k.source.concepts), "|".join(k.target.concepts))) for k in document.links()]
    for relation in document.concept_relations:
        if mentions := closest_mentions(document, relation):
            link = Link(relation.label, *mentions, relation.confidence)
            links.append((link, (relation.source, relation.target)))
    return links


class _Sentences:
    def __init__(self, document: Document) -> None:
        self.text = document.text
        sentences = list(filter(None, tokenised(document).sentences))
        self.starts = [0, *(tokens[0][0] for tokens in sentences)]
        self.ends = [*(tokens[-1][1] for tokens in sentences), len(self.text)]

    def around(self, link: Link) -> str:
        """On one line, from the sentence of the link's first end to that of its last."""
        first, *_, last = sorted((*link.source.extent, *link.target.extent))
        start = max(self.starts[bisect_right(self.starts, first) - 1], first - _CONTEXT)
        end = min(self.ends[min(bisect_left(self.ends, last), len(self.ends) - 1)], last + _CONTEXT)
        return " ".join(self.text[start:end].split())
