"""When two concept ids, or two relations between concepts, are the same."""

from itertools import product

from scorer.documents import ConceptRelation, Document, Entity

UNKNOWN = "-1"
"""The id of a mention whose concept is not known."""


def bare(id: str) -> str:
    """BioCreative's scorer takes `MESH:D003693` and `D003693` for one id, and corpora write both."""
    return id.removeprefix("MESH:")


def known_concepts(entity: Entity) -> list[str]:
    """Its ids, without those that stand for none."""
    return [id for id in entity.concepts if id not in ("", UNKNOWN)]


def canonical(relation: ConceptRelation, is_unordered: bool) -> ConceptRelation:
    """One spelling for all the ways to write a relation."""
    ids = [bare(relation.source), bare(relation.target)]
    source, target = sorted(ids) if is_unordered else ids
    return ConceptRelation(relation.label, source, target, relation.detail, relation.confidence)


def mentions_of(document: Document, id: str) -> list[Entity]:
    return [entity for entity in document.entities if bare(id) in map(bare, entity.concepts)]


def closest_mentions(document: Document, relation: ConceptRelation) -> tuple[Entity, Entity] | None:
    pairs = product(mentions_of(document, relation.source), mentions_of(document, relation.target))
    return min(pairs, key=lambda pair: abs(pair[0].extent[0] - pair[1].extent[0]), default=None)
