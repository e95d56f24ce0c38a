"""The document model that every task, format and system shares."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

Span = tuple[int, int]
"""Start and end in code points of the untouched text; the end is exclusive."""

Given = Literal["", "entities", "targets"]

# TESTLINK's labels: a result pertains to a test.
RESULT, TEST, PERTAINS = "RML", "EVENT", "REL"


@dataclass(frozen=True, slots=True)
class Entity:
    label: str
    spans: tuple[Span, ...]
    confidence: float | None = field(default=None, compare=False)

    @property
    def extent(self) -> Span:
        """From the start of the first fragment to the end of the last."""
        if len(self.spans) == 1:
            return self.spans[0]
        return min(start for start, _ in self.spans), max(end for _, end in self.spans)

    def shifted(self, by: int) -> "Entity":
        return Entity(self.label, tuple((s + by, e + by) for s, e in self.spans), self.confidence)


@dataclass(frozen=True, slots=True)
class Relation:
    """`source` and `target` are positions in `Document.entities`, because two entities may be equal."""

    label: str
    source: int
    target: int
    confidence: float | None = field(default=None, compare=False)


class Link(NamedTuple):
    """A relation that holds its entities: the handy form for reading and making predictions."""

    label: str
    source: Entity
    target: Entity
    confidence: float | None = None


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    text: str
    language: str = "xx"
    sentences: tuple[tuple[Span, ...], ...] = ()
    entities: tuple[Entity, ...] = ()
    relations: tuple[Relation, ...] = ()
    is_sentence: bool = False
    """The text is one sentence by definition, and is never split."""
    given: Given = ""
    """What `entities` holds on the way into `predict`: nothing, all entities, or the targets."""
    silver: float | None = None
    """For machine-annotated training data, how far its annotators agreed, from 0 to 1."""
    unordered: frozenset[str] = frozenset()
    """The labels of the relations that have no direction."""
    roles: frozenset[tuple[str, str, str]] = field(default=frozenset(), compare=False)
    """Where a corpus names the two ends of a relation: the label, the source's name and the target's."""

    def text_of(self, entity: Entity) -> str:
        return " ".join(self.text[start:end] for start, end in entity.spans)

    def links(self) -> list[Link]:
        entities = self.entities
        return [Link(r.label, entities[r.source], entities[r.target], r.confidence) for r in self.relations]

    def annotated(self, entities: Iterable[Entity] = (), links: Iterable[Link] = ()) -> "Document":
        """A copy with just these annotations. The links' entities join by themselves; repeats count once."""
        position = {entity: i for i, entity in enumerate(dict.fromkeys(entities))}
        relations = dict.fromkeys(
            Relation(
                link.label,
                position.setdefault(link.source, len(position)),
                position.setdefault(link.target, len(position)),
                link.confidence,
            )
            for link in links
        )
        return replace(self, entities=tuple(position), relations=tuple(relations))

    def without_gold(self, given: Given = "") -> "Document":
        """What a system may see: the text, its tokens, and the entities that the scenario supplies."""
        kept = {"": [], "entities": self.entities, "targets": [link.target for link in self.links()]}[given]
        # File order follows the relations, so it would hint at them.
        in_text_order = sorted(set(kept), key=lambda entity: (entity.spans, entity.label))
        return replace(self, entities=tuple(in_text_order), relations=(), given=given)
