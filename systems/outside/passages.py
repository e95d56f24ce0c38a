"""The stretches of text that a language model is asked about, and those that it is shown as examples."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from sklearn.feature_extraction.text import TfidfVectorizer

from scorer import ConceptRelation, Document, Link, Relation
from scorer.concepts import known_concepts, mentions_of
from systems.text.sentences import sentences_of


class Passage(NamedTuple):
    offset: int
    content: Document
    """Its text and annotations, as a document of its own."""


def sentence_passages(document: Document) -> Iterator[Passage]:
    for sentence in sentences_of(document):
        # An entity may run on past the place where the sentence was cut.
        extents = [(sentence.offset, sentence.offset + len(sentence.text))]
        extents += [entity.extent for entity in sentence.entities]
        start, end = min(start for start, _ in extents), max(end for _, end in extents)
        content = Document(
            document.id,
            document.text[start:end],
            entities=tuple(entity.shifted(-start) for entity in sentence.entities),
            relations=tuple(Relation(*arc) for arc in sentence.arcs),
            given=document.given,
        )
        yield Passage(start, content)


def whole_passage(document: Document) -> Passage:
    """A relation between concepts becomes a link between their mentions, so one form of answer suits all tasks."""
    links = document.links()
    for relation in document.concept_relations:
        ends = mentions_of(document, relation.source), mentions_of(document, relation.target)
        if all(ends):
            # A composite mention would bring in its other concepts.
            source, target = (min(mentions, key=lambda e: len(e.concepts)) for mentions in ends)
            links.append(Link(relation.label, source, target))
    in_text_order = sorted(document.entities, key=lambda entity: entity.extent)
    return Passage(0, document.annotated(in_text_order, links))


def with_concept_relations(document: Document, labels: Sequence[str]) -> Document:
    """The reverse: the links with these labels become relations between their mentions' concepts."""
    relations = dict.fromkeys(
        ConceptRelation(link.label, source, target)
        for link in document.links()
        if link.label in labels
        for source, target in product(known_concepts(link.source), known_concepts(link.target))
    )
    others = tuple(relation for relation in document.relations if relation.label not in labels)
    return replace(document, relations=others, concept_relations=tuple(relations))


class Examples:
    """Annotated passages, found by the runs of characters that they share with a text, in any language."""

    def __init__(self, passages: Sequence[Document]) -> None:
        self.passages = passages
        self.vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True)
        self.vectors = self.vectoriser.fit_transform(passage.text for passage in passages).T.tocsr()

    def like(self, text: str, count: int) -> list[Document]:
        """The most similar comes last, and so stands next to the text in a prompt."""
        similarities = (self.vectoriser.transform([text]) @ self.vectors).toarray()[0]
        nearest = (-similarities).argsort(kind="stable")[:count]
        return [self.passages[position] for position in reversed(nearest)]
