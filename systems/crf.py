"""The fast default: a CRF finds the spans, and a linear classifier relates them."""

import hashlib
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pycrfsuite

from scorer import ConceptRelation
from systems.concept_features import ConceptFeatures
from systems.context_features import ContextFeatures
from systems.crf_features import PairFeatures, stem, word_features
from systems.linear import LinearModel
from systems.options import option
from systems.text import linking
from systems.text import tags as bio
from systems.text.concept_pairs import ConceptPairs
from systems.text.lexicon import Lexicon, longest_first, phrase
from systems.text.options import TextOptions
from systems.text.sentences import Mention, Sentence
from systems.text.system import SentenceSystem

_POINTER_REACH = 25
# Models of whole sentences and documents have many rare features, and so underrate the relations of new texts.
_LEANING = 0.5
_LAST = " last"  # a mention's last word has a state of its own, which lets the CRF learn where spans end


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
            rows += self._features(sentence, candidates, known)
            classes += candidates.classes
        self.pairs = LinearModel.fit(rows, classes, len(self.schema.relation_labels) + 1, self.options.c)
        if self.schema.with_the_text:
            self.pairs = self.pairs.leaning(_LEANING)

    def _learn_names(self, sentences: list[Sentence]) -> list[list[Mention]]:
        """Names of concepts recur. Returns those in each sentence that another document would have taught."""
        self.names = Lexicon.of(sentences if self.linker.names else ())
        seen_in = defaultdict(set)
        for sentence in sentences:
            for mention in sentence.mentions:
                seen_in[phrase(sentence, mention)].add(id(sentence.document))
        return [
            [m for m in self.names.find(s) if seen_in[phrase(s, m)] != {id(s.document)}] for s in sentences
        ]

    def _word_features(self, sentence: Sentence, cues: set[str], names: list[Mention]) -> list[list[str]]:
        return word_features(sentence.words, cues if self.pointing else None, longest_first(names))

    def _learn_tagger(
        self, sentences: list[Sentence], cues: list[set[str]], names: list[list[Mention]]
    ) -> None:
        options = self.options
        tagged = [
            list(linking.tagged(sentence, self.schema, self.pointing).values()) for sentence in sentences
        ]
        allowed = bio.tag_set([mention for mentions in tagged for mention in mentions])
        trainer = pycrfsuite.Trainer("lbfgs", verbose=False)
        trainer.set_params(
            {
                "c1": options.l1,
                "c2": options.l2,
                "max_iterations": options.iterations,
                "feature.possible_transitions": True,
            }
        )
        for sentence, mentions, own_cues, own_names in zip(sentences, tagged, cues, names, strict=True):
            tags = bio.encode(mentions, len(sentence.spans), allowed)
            closed = [
                tag + _LAST * (tag != bio.OUTSIDE and not after.startswith("I-"))
                for tag, after in pairwise([*tags, ""])
            ]
            trainer.append(self._word_features(sentence, own_cues, own_names), closed)
        with tempfile.TemporaryDirectory() as folder:
            trainer.train(str(Path(folder, "model")))
            self._open(Path(folder, "model").read_bytes())

    def _open(self, model: bytes) -> None:
        self.model = model  # the tagger reads from these very bytes
        self.tagger = pycrfsuite.Tagger()
        self.tagger.open_inmemory(model)
        self.states: list[str] = self.tagger.labels()
        self.tags = sorted({bio.OUTSIDE, *(state.removesuffix(_LAST) for state in self.states)})
        self.tag_of_state = np.array(
            [[state.removesuffix(_LAST) == tag for tag in self.tags] for state in self.states]
        )

    def _features(
        self, sentence: Sentence, candidates: linking.Candidates, cues: set[str]
    ) -> list[list[str]]:
        if not candidates.pairs:
            return []
        features = PairFeatures(sentence.words, candidates.tagged, cues)
        if self.pointing:
            return [features.pointing(source, target.first) for source, target in candidates.pairs]
        if self.schema.with_the_text:
            context = ContextFeatures(sentence.words, candidates.tagged)
            return [context.of(source, target) for source, target in candidates.pairs]
        return [features.typed(source, target) for source, target in candidates.pairs]

    def annotate(self, sentences: list[Sentence]) -> None:
        for sentence in sentences:
            if sentence.document.given != "entities":
                sentence.mentions = self._tag(sentence)
            candidates = linking.Candidates.of(sentence, self.schema, self.pointing, _POINTER_REACH)
            if candidates.pairs:
                odds = self.pairs.probabilities(self._features(sentence, candidates, self.cues))
                candidates.link(sentence, odds, self.options.threshold, self.options.best_threshold)

    def _tag(self, sentence: Sentence) -> list[Mention]:
        self.tagger.set(self._word_features(sentence, self.cues, self.names.find(sentence)))
        marginal = self.tagger.marginal
        positions = range(len(sentence.spans))
        threshold = self.options.tag_threshold
        if bio.OUTSIDE in self.states and all(1 - marginal(bio.OUTSIDE, n) < threshold for n in positions):
            return []
        odds = (
            np.array([[marginal(state, n) for state in self.states] for n in positions]) @ self.tag_of_state
        )
        return bio.likeliest(np.log(odds + 1e-12), self.tags, threshold)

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
            "tagger": hashlib.sha256(self.model).hexdigest(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.pointing, self.pairs = state["pointing"], LinearModel.from_json(state["pairs"])
        self.cues, self.checksum = set(state["cues"]), state["tagger"]
        self.names = Lexicon(state.get("names", {}))
        self.concepts = LinearModel.from_json(state["concepts"]) if state.get("concepts") else None

    def save(self, folder: Path) -> None:
        super().save(folder)
        (folder / "tagger.crfsuite").write_bytes(self.model)

    def load(self, folder: Path) -> None:
        super().load(folder)
        model = (folder / "tagger.crfsuite").read_bytes()
        # CRFsuite trusts its files, and would crash the process on a damaged one.
        if hashlib.sha256(model).hexdigest() != self.checksum:
            raise ValueError("tagger.crfsuite is damaged")
        self._open(model)
