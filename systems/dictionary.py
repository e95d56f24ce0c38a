"""The organisers' look-up baselines."""

from typing import Any

from scorer import ConceptRelation
from systems.text.concept_pairs import ConceptPairs
from systems.text.lexicon import Lexicon, longest_first, phrase, with_measurements
from systems.text.linking import mention_pairs
from systems.text.sentences import Arc, Sentence
from systems.text.system import SentenceSystem


class Dictionary(SentenceSystem):
    def learn(self, sentences: list[Sentence]) -> None:
        self.lexicon = Lexicon.of(sentences)
        self.relations = {
            "\t".join(_key(sentence, end) for end in (arc.source, arc.target)): arc.label
            for sentence in sentences
            for arc in sentence.arcs
        }

    def annotate(self, sentences: list[Sentence]) -> None:
        for sentence in sentences:
            if sentence.document.given != "entities":
                found = self.lexicon.find(sentence)
                # A word inside a longer name stands for no concept of its own.
                sentence.mentions = longest_first(found) if self.linker.names else found
            if self.schema.only_linked:
                self._link_all(sentence)
            else:
                keys = [_key(sentence, n) for n in range(len(sentence.mentions))]
                sentence.arcs = [
                    Arc(label, source, target)
                    for source, target in mention_pairs(sentence.mentions, self.schema)
                    if (label := self.relations.get(f"{keys[source]}\t{keys[target]}"))
                ]

    def _link_all(self, sentence: Sentence) -> None:
        assert self.schema.link
        sentence.mentions = with_measurements(sentence, self.schema.link.source)
        pairs = mention_pairs(sentence.mentions, self.schema)
        sentence.arcs = [Arc(self.schema.link.relation, source, target) for source, target in pairs]

    def relate(self, documents: list[ConceptPairs]) -> list[list[ConceptRelation]]:
        """Co-occurrence: every pair in a document is related."""
        labels = {(kind.source, kind.target): kind.relation for kind in self.schema.concept_kinds}
        return [
            [
                ConceptRelation(labels[a.label, b.label], a.id, b.id)
                for a, b in own.pairs
                if a.is_known and b.is_known
            ]
            for own in documents
        ]

    def state(self) -> dict[str, Any]:
        return {"labels": self.lexicon.labels, "relations": self.relations}

    def restore(self, state: dict[str, Any]) -> None:
        self.lexicon, self.relations = Lexicon(state["labels"]), state["relations"]


def _key(sentence: Sentence, position: int) -> str:
    mention = sentence.mentions[position]
    return f"{phrase(sentence, mention)}\t{mention.label}"
