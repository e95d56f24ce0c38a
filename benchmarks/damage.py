"""Seeded random mistakes in gold annotations, of the kinds that systems make."""

import random
from dataclasses import replace

from scorer import ConceptRelation, Document, Entity, Relation


def damaged(document: Document, rng: random.Random, *, with_entities: bool) -> Document:
    """Without `with_entities`, the entities stay as they are, as where a task supplies them."""
    entities = document.entities
    if with_entities:
        entities = tuple(_entity(entity, document, rng) for entity in entities)
    relations = [_relation(r, document, rng) for r in document.relations if rng.random() < 0.85]
    if document.relations:
        ends = [rng.randrange(len(entities)) for _ in range(2)]
        relations.append(Relation(rng.choice(document.relations).label, *ends))
    induced = [_concept_relation(r, document, rng) for r in document.concept_relations for _ in range(2)]
    if with_entities and not relations:
        entities = tuple(entity for entity in entities if rng.random() < 0.85)
    return replace(document, entities=entities, relations=tuple(relations), concept_relations=tuple(induced))


def _entity(entity: Entity, document: Document, rng: random.Random) -> Entity:
    other, (start, end) = rng.choice(document.entities), entity.extent
    changed = (
        replace(entity, label=other.label),
        replace(entity, spans=other.spans),
        replace(entity, spans=((start, min(end + rng.randint(1, 9), len(document.text))),)),
        replace(entity, concepts=other.concepts + entity.concepts, parts=()),
        replace(entity, concepts=tuple(f"MESH:{id}" for id in entity.concepts)),
        replace(entity, concepts=(), parts=()),
    )
    return rng.choice(changed) if rng.random() < 0.3 else entity


def _relation(relation: Relation, document: Document, rng: random.Random) -> Relation:
    changed = (
        replace(relation, label=rng.choice(document.relations).label),
        replace(relation, source=relation.target, target=relation.source),
        replace(relation, target=rng.randrange(len(document.entities))),
    )
    return rng.choice(changed) if rng.random() < 0.4 else relation


def _concept_relation(relation: ConceptRelation, document: Document, rng: random.Random) -> ConceptRelation:
    changed = (
        replace(relation, source=relation.target, target=relation.source),
        replace(relation, target=rng.choice(document.entities).concepts[0]),
        replace(relation, source=f"MESH:{relation.source}", detail="0.7"),
    )
    return rng.choice(changed) if rng.random() < 0.7 else relation
