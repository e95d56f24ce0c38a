"""The document model that every task, format and system shares."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from operator import attrgetter
from typing import Literal, NamedTuple

Span = tuple[int, int]
"""Start and end in code points of the untouched text; the end is exclusive."""

Given = Literal["", "entities", "targets"]


@dataclass(frozen=True, slots=True)
class Entity:
    label: str
    spans: tuple[Span, ...]
    confidence: float | None = field(default=None, compare=False)
    concepts: tuple[str, ...] = field(default=(), compare=False)
    """The ids of what it names, as the corpus writes them: `MESH:D003693`, or `-1` for an unknown one."""
    parts: tuple[str, ...] = field(default=(), compare=False)
    """For a composite mention such as "renal and liver failure", the name that goes with each id."""
    separator: str = field(default="|", compare=False)
    """What stands between its ids in a file. Corpora differ, and each one's scorer knows only its own."""
    id: str = field(default="", compare=False)
    """Where a task supplies the entities and its submissions name them, as in `DDI-MedLine.d1.s0.e0`."""

    @property
    def extent(self) -> Span:
        """From the start of the first fragment to the end of the last."""
        if len(self.spans) == 1:
            return self.spans[0]
        return min(start for start, _ in self.spans), max(end for _, end in self.spans)

    def shifted(self, by: int) -> Entity:
        spans = tuple([(start + by, end + by) for start, end in self.spans])
        return Entity(self.label, spans, self.confidence, self.concepts, self.parts, self.separator, self.id)


@dataclass(frozen=True, slots=True)
class Relation:
    """`source` and `target` are positions in `Document.entities`, because two entities may be equal."""

    label: str
    source: int
    target: int
    confidence: float | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class ConceptRelation:
    """A relation that holds for a whole document. `source` and `target` are concept ids."""

    label: str
    source: str
    target: str
    detail: str = field(default="", compare=False)
    """What else the corpus says of it, as written: a score in BC5CDR, novelty in BioRED."""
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
    concept_relations: tuple[ConceptRelation, ...] = ()
    title_length: int | None = None
    """Where the text is a title, one space and an abstract: how long the title is."""

    def text_of(self, entity: Entity) -> str:
        return " ".join([self.text[start:end] for start, end in entity.spans])

    def links(self) -> list[Link]:
        entities = self.entities
        return [Link(r.label, entities[r.source], entities[r.target], r.confidence) for r in self.relations]

    def annotated(
        self,
        entities: Iterable[Entity] = (),
        links: Iterable[Link] = (),
        concept_relations: Iterable[ConceptRelation] = (),
    ) -> Document:
        """A copy with just these annotations. The links' entities join by themselves; repeats count once."""
        position: dict[Entity, int] = {}
        for entity in entities:
            position.setdefault(entity, len(position))
        confidences: dict[tuple[str, int, int], float | None] = {}
        for label, source, target, confidence in links:
            ends = position.setdefault(source, len(position)), position.setdefault(target, len(position))
            confidences.setdefault((label, *ends), confidence)
        relations = tuple([Relation(*key, confidence) for key, confidence in confidences.items()])
        distinct = tuple(dict.fromkeys(concept_relations))
        return replace(self, entities=tuple(position), relations=relations, concept_relations=distinct)

    def in_language(self, language: str) -> Document:
        """As `replace` would give it, but quick enough for every sentence of a corpus."""
        return Document(self.id, self.text, language, *_fields_after_language(self))

    def without_gold(self, given: Given = "") -> Document:
        """What a system may see: the text, its tokens, and the entities that the scenario supplies.

        Supplied entities keep their concept ids, as relations between concepts are made of those.
        """
        kept = {"": [], "entities": self.entities, "targets": [link.target for link in self.links()]}[given]
        # File order follows the relations, so it would hint at them.
        distinct = {(entity.spans, entity.label, entity.concepts): entity for entity in kept}
        in_text_order = tuple(distinct[key] for key in sorted(distinct))
        return replace(self, entities=in_text_order, relations=(), concept_relations=(), given=given)


_fields_after_language = attrgetter(*[each.name for each in fields(Document)[3:]])
