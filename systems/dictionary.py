"""The organisers' look-up baselines."""

from typing import Any

from systems.text.lexicon import Lexicon, phrase, with_measurements
from systems.text.linking import mention_pairs
from systems.text.sentences import Arc, Sentence, SentenceSystem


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
                sentence.mentions = self.lexicon.find(sentence)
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

    def state(self) -> dict[str, Any]:
        return {"labels": self.lexicon.labels, "relations": self.relations}

    def restore(self, state: dict[str, Any]) -> None:
        self.lexicon, self.relations = Lexicon(state["labels"]), state["relations"]


def _key(sentence: Sentence, position: int) -> str:
    mention = sentence.mentions[position]
    return f"{phrase(sentence, mention)}\t{mention.label}"
