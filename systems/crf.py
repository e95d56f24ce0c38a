"""The fast default: a CRF finds the spans, and a linear classifier relates them."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import numpy as np

from scorer import ConceptRelation
from systems.concept_features import ConceptFeatures
from systems.context_features import ContextFeatures
from systems.crf_features import PairFeatures, in_context, stem, word_features
from systems.crf_tagger import CrfTagger
from systems.linear import LinearModel
from systems.options import option
from systems.text import linking
from systems.text import tags as bio
from systems.text.concept_pairs import ConceptPairs
from systems.text.lexicon import Lexicon, longest_first, phrase
from systems.text.options import TextOptions
from systems.text.sentences import Mention, Sentence, untagged
from systems.text.system import SentenceSystem

_POINTER_REACH = 25
# Models of whole sentences and documents have many rare features, and so underrate the relations of new texts.
_LEANING = 0.5


@dataclass(frozen=True)
class CrfOptions(TextOptions):
    l1: float = option(0.0, "The tagger's L1 penalty", least=0)
    l2: float = option(0.3, "The tagger's L2 penalty", least=0)
    iterations: int = option(80, "Of the tagger's L-BFGS", least=1)
    c: float = option(0.3, "The pair classifier's inverse penalty", least=1e-6)
    tag_threshold: float = option(
        0.4, "Least probability that a word is in an entity", least=0, most=1, predict_only=True
    )
    threshold: float = option(0.35, "Least probability of a relation", least=0, most=1, predict_only=True)
    best_threshold: float = option(
        0.1,
        "The same for a result's likeliest test, or a document's likeliest pair of concepts",
        least=0,
        most=1,
        predict_only=True,
    )


class Crf(SentenceSystem):
    Options = CrfOptions
    options: CrfOptions
    concepts: LinearModel | None = None

    def learn(self, sentences: list[Sentence]) -> None:
        self.pointing = linking.suits_pointing(self.schema, sentences)
        seen_in = defaultdict(set)
        for sentence in sentences:
            for arc in sentence.arcs if self.pointing else ():
                seen_in[stem(sentence.words[sentence.mentions[arc.target].first])].add(id(sentence.document))
        self.cues = set(seen_in)
        # A cue from a sentence's own document alone would not be known in a new one.
        cues = [
            {
                cue
                for cue in map(stem, sentence.words)
                if cue in seen_in and seen_in[cue] != {id(sentence.document)}
            }
            for sentence in sentences
        ]
        self._learn_tagger(sentences, cues, self._learn_names(sentences))
        rows: list[list[str]] = []
        classes: list[int] = []
        for sentence, known in zip(sentences, cues, strict=True):
            candidates = linking.Candidates.of(sentence, self.schema, self.pointing, _POINTER_REACH)
            rows += self._features(candidates, known)
            classes += candidates.classes
        self.pairs = LinearModel.fit(rows, classes, len(self.schema.relation_labels) + 1, self.options.c)
        if self.schema.with_the_text:
            self.pairs = self.pairs.leaning(_LEANING)

    def _learn_names(self, sentences: list[Sentence]) -> list[list[Mention]]:
        """Names of concepts recur. Returns those in each sentence that another document would have taught."""
        named = sentences if self.linker.names else []
        self.names = Lexicon.of(named)
        seen_in = defaultdict(set)
        for sentence in named:
            for mention in sentence.mentions:
                seen_in[phrase(sentence, mention)].add(id(sentence.document))
        return [
            [m for m in self.names.find(s) if seen_in[phrase(s, m)] != {id(s.document)}] for s in sentences
        ]

    def _in_context(self, words: list[str], cues: set[str], names: list[Mention]) -> Iterator[list[str]]:
        return in_context(words, cues if self.pointing else None, longest_first(names))

    def _learn_tagger(
        self, sentences: list[Sentence], cues: list[set[str]], names: list[list[Mention]]
    ) -> None:
        options = self.options
        tagged = [
            list(linking.tagged(sentence, self.schema, self.pointing).values()) for sentence in sentences
        ]
        allowed = bio.tag_set([mention for mentions in tagged for mention in mentions])
        examples = (
            (
                word_features(sentence.words, self._in_context(sentence.words, own_cues, own_names)),
                bio.encode(mentions, len(sentence.spans), allowed),
            )
            for sentence, mentions, own_cues, own_names in zip(sentences, tagged, cues, names, strict=True)
        )
        self.tagger = CrfTagger.fit(examples, options.l1, options.l2, options.iterations)

    def _features(self, candidates: linking.Candidates, cues: set[str]) -> Iterator[list[str]]:
        if not candidates.tagged:
            return iter(())
        words, mentions = candidates.sentence.words, candidates.tagged
        if self.pointing:
            pointing = PairFeatures(words, mentions, cues).pointing
            return chain.from_iterable(
                pointing(source, candidates.within_reach(source)) for source in mentions
            )
        is_undirected = self.schema.with_the_text
        of_pair = (
            ContextFeatures(words, mentions).of
            if is_undirected
            else PairFeatures(words, mentions, cues).typed
        )
        return (of_pair(mentions[source], mentions[target]) for source, target in candidates.each_key())

    def annotate(self, sentences: list[Sentence]) -> None:
        if open_sentences := untagged(sentences):
            self._tag(open_sentences)
        for sentence in sentences:
            if sentence.mentions:
                candidates = linking.Candidates.of(sentence, self.schema, self.pointing, _POINTER_REACH)
                odds = self.pairs.probabilities(self._features(candidates, self.cues))
                candidates.link(sentence, odds, self.options.threshold, self.options.best_threshold)

    def _tag(self, sentences: list[Sentence]) -> None:
        words = [sentence.words for sentence in sentences]
        rows = map(self._in_context, words, repeat(self.cues), map(self.names.find, sentences))
        of_each = self.tagger.probabilities(words, chain.from_iterable(rows))
        tags, threshold = self.tagger.tags, self.options.tag_threshold
        for sentence, odds in zip(sentences, of_each, strict=True):
            is_plain = 1 - odds[:, tags.index(bio.OUTSIDE)].min() < threshold
            sentence.mentions = [] if is_plain else bio.likeliest(np.log(odds + 1e-12), tags, threshold)

    def learn_concepts(self, documents: list[ConceptPairs]) -> None:
        rows = [row for document in documents for row in ConceptFeatures(document).rows()]
        classes = [answer for document in documents for answer in document.classes]
        model = LinearModel.fit(rows, classes, len(self.schema.concept_labels) + 1, self.options.c)
        self.concepts = model.leaning(_LEANING)

    def relate(self, documents: list[ConceptPairs]) -> list[list[ConceptRelation]]:
        assert self.concepts
        bars = self.options.threshold, self.options.best_threshold
        return [d.relations(self.concepts.probabilities(ConceptFeatures(d).rows()), *bars) for d in documents]

    def state(self) -> dict[str, Any]:
        return {
            "pointing": self.pointing,
            "cues": sorted(self.cues),
            "names": self.names.labels,
            "pairs": self.pairs.to_json(),
            "concepts": self.concepts and self.concepts.to_json(),
            "tagger": hashlib.sha256(self.tagger.model).hexdigest(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.pointing, self.pairs = state["pointing"], LinearModel.from_json(state["pairs"])
        self.cues, self.checksum = set(state["cues"]), state["tagger"]
        self.names = Lexicon(state.get("names", {}))
        self.concepts = LinearModel.from_json(state["concepts"]) if state.get("concepts") else None

    def save(self, folder: Path) -> None:
        super().save(folder)
        (folder / "tagger.crfsuite").write_bytes(self.tagger.model)

    def load(self, folder: Path) -> None:
        super().load(folder)
        model = (folder / "tagger.crfsuite").read_bytes()
        if hashlib.sha256(model).hexdigest() != self.checksum:
            raise ValueError("tagger.crfsuite is damaged")
        self.tagger = CrfTagger(model)
