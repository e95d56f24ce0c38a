"""Where annotations lie in the text, and which of them share some of it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from scorer.documents import Entity, Link, Span


def ends(item: object) -> tuple[Entity, ...]:
    """The mentions that an annotation is made of. A relation between concepts has none."""
    if isinstance(item, Link):
        return item.source, item.target
    return (item,) if isinstance(item, Entity) else ()


def with_the_text(link: Link) -> Link:
    """A link with no direction is turned to run with the text, so that its two spellings are equal."""
    source, target = sorted((link.source, link.target), key=lambda entity: (entity.spans, entity.label))
    return link._replace(source=source, target=target)


def overlap(one: Entity, other: Entity) -> bool:
    return any(a <= c < b or c <= a < d for a, b in one.spans for c, d in other.spans)


class SpanIndex:
    """Finds the neighbours of a span, so that a long document needs no comparison of all pairs."""

    def __init__(self, spans_of_each: Iterable[Iterable[Span]]) -> None:
        self._spans = sorted((*span, owner) for owner, spans in enumerate(spans_of_each) for span in spans)
        self._starts = [start for start, _, _ in self._spans]
        self._longest = max((end - start for start, end, _ in self._spans), default=0)

    def touching(self, span: Span) -> list[int]:
        """The positions, in order, of all that have a span which overlaps or adjoins this one."""
        start, end = span
        first, last = bisect_left(self._starts, start - self._longest), bisect_right(self._starts, end)
        return sorted({owner for _, its_end, owner in self._spans[first:last] if its_end >= start})
