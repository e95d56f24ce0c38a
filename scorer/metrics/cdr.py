"""The three measures of BioCreative V CDR. Each compares two sets, with no partial credit."""

from collections.abc import Iterator
from dataclasses import replace

from scorer.concepts import bare, known_concepts
from scorer.documents import ConceptRelation, Document, Entity
from scorer.metrics.base import Metric, Outcome
from scorer.metrics.sets import biocreative_verdicts, compare_as_biocreative

CHEMICAL, DISEASE, INDUCES = "Chemical", "Disease", "CID"


class _Cdr(Metric):
    """A normalised document holds only what is scored, each thing once."""

    takes = ()
    unofficial = "ignored"

    def has_gold(self, document: Document) -> bool:
        scored = self.normalised(document)
        return bool(scored.entities or scored.concept_relations)


class CdrRelations(_Cdr):
    """Which chemical induces which disease, by their ids."""

    name = "cdr-relations"
    on_concepts = True
    verdicts = biocreative_verdicts("B")

    def normalised(self, document: Document) -> Document:
        ids = {(bare(r.source), bare(r.target)): 0 for r in document.concept_relations if r.label == INDUCES}
        return document.annotated(concept_relations=[ConceptRelation(INDUCES, *pair) for pair in ids])

    def match(self, gold: Document, predicted: Document) -> Iterator[Outcome]:
        return compare_as_biocreative(*({r: r for r in own.concept_relations} for own in (gold, predicted)))


class CdrIds(_Cdr):
    """Which diseases a document names. An id is shown by its first mention."""

    name = "cdr-disease-ids"
    on_concepts = False
    verdicts = biocreative_verdicts("A")

    def normalised(self, document: Document) -> Document:
        first: dict[str, Entity] = {}
        for entity in document.entities:
            for id in known_concepts(entity) if entity.label == DISEASE else ():
                if bare(id) not in first:
                    first[bare(id)] = Entity(DISEASE, entity.spans, concepts=(id,))
        return replace(document, entities=tuple(first.values()), relations=(), concept_relations=())

    def match(self, gold: Document, predicted: Document) -> Iterator[Outcome]:
        return compare_as_biocreative(
            *({bare(e.concepts[0]): e for e in own.entities} for own in (gold, predicted))
        )


class CdrMentions(_Cdr):
    """Where chemicals and diseases are mentioned: the official counts for each of the two, added together."""

    name = "cdr-mentions"
    on_concepts = False
    verdicts = biocreative_verdicts("A")

    def normalised(self, document: Document) -> Document:
        typed = {(e.label, e.extent): 0 for e in document.entities if e.label in (CHEMICAL, DISEASE)}
        entities = tuple([Entity(label, (extent,)) for label, extent in typed])
        return replace(document, entities=entities, relations=(), concept_relations=())

    def match(self, gold: Document, predicted: Document) -> Iterator[Outcome]:
        for label in (CHEMICAL, DISEASE):
            yield from compare_as_biocreative(
                *({e.spans: e for e in own.entities if e.label == label} for own in (gold, predicted))
            )
