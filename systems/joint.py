"""Our own system: entities and relations from one pass of the encoder over each sentence."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

from systems.neural.joint_network import JointExample, JointNetwork
from systems.neural.network import Network
from systems.neural.options import JointOptions
from systems.neural.pieces import Pieces
from systems.neural.system import NeuralSystem
from systems.text import linking
from systems.text.screen import Screen
from systems.text.sentences import Sentence
from systems.text.tags import tag_set

_EPOCHS = {"links": 6, "typed": 14}
_THRESHOLDS = {"links": 0.6, "typed": 0.4}


class Joint(NeuralSystem):
    Options = JointOptions
    options: JointOptions
    networks: ClassVar[dict[str, type[Network]]] = {"network": JointNetwork}
    network: JointNetwork
    screen: Screen

    def learn(self, sentences: list[Sentence]) -> None:
        options, schema = self.options, self.schema
        pointing = linking.suits_pointing(schema, sentences)
        tagged = [
            mention
            for sentence in sentences
            for mention in linking.tagged(sentence, schema, pointing).values()
        ]
        self.screen = Screen.fit(sentences)
        self.network = JointNetwork.fresh(
            options,
            self.seed,
            tags=tag_set(tagged),
            labels=schema.entity_labels,
            classes=len(schema.relation_labels) + 1,
            recurrent=options.recurrent,
            pointing=pointing,
        )
        silver = [sentence for sentence in sentences if sentence.document.silver is not None]
        silver.sort(key=lambda sentence: -(sentence.document.silver or 0))
        gold = [sentence for sentence in sentences if sentence.document.silver is None] or silver
        rng = random.Random(self.seed)
        count = options.epochs or _EPOCHS["links" if schema.only_linked else "typed"]
        epochs = [silver[: options.silver_sentences], *(self._drawn(gold, rng) for _ in range(count))]
        self.train("network", [self._examples(epoch) for epoch in epochs if epoch])

    def _drawn(self, sentences: Sequence[Sentence], rng: random.Random) -> list[Sentence]:
        """One epoch: every annotated sentence, and a share of the others, of which a text has many."""
        options = self.options
        drawn = []
        for sentence in sentences:
            has_digit = re.search(r"[0-9]", sentence.text)
            if sentence.mentions or rng.random() < (
                options.digit_share if has_digit else options.other_share
            ):
                perturb = options.perturb_numbers and rng.random() < options.perturb_numbers
                drawn.append(_with_new_digits(sentence, rng) if perturb else sentence)
        return drawn

    def _examples(self, sentences: Sequence[Sentence]) -> list[JointExample]:
        return list(map(self._example, self.network.encoder.split(sentences), sentences))

    def _example(self, pieces: Pieces, sentence: Sentence) -> JointExample:
        return JointExample(
            pieces, sentence, linking.Candidates.of(sentence, self.schema, self.network.pointing)
        )

    def annotate(self, sentences: list[Sentence]) -> None:
        self.network.over(
            self._examples(self.screen.passed(sentences, self.options.screen)), self._annotate_batch
        )

    def _annotate_batch(self, batch: list[JointExample]) -> list[JointExample]:
        pieces = [example.pieces for example in batch]
        words = self.network.encoder.words(pieces)
        for example, found in zip(batch, self.network.tagger.mentions(words, pieces), strict=True):
            if example.sentence.document.given != "entities":
                example.sentence.mentions = found
        threshold = self.options.threshold
        if threshold is None:
            threshold = _THRESHOLDS["links" if self.network.pointing else "typed"]
        batch = [self._example(example.pieces, example.sentence) for example in batch]
        for (_, sentence, candidates), odds in zip(
            batch, self.network.probabilities(words, batch), strict=True
        ):
            candidates.link(sentence, odds, threshold)
            # The pair head has seen only true results, so it is sure of a test for a doubtful one too.
            sentence.arcs = [arc for arc in sentence.arcs if (arc.confidence or 0) >= threshold]
        return batch

    def state(self) -> dict[str, Any]:
        return {"screen": self.screen.to_json()}

    def restore(self, state: dict[str, Any]) -> None:
        self.screen = Screen.from_json(state["screen"])


def _with_new_digits(sentence: Sentence, rng: random.Random) -> Sentence:
    """Digit for digit, so that every offset holds. Zeros stay, since they give a number its look."""
    return replace(
        sentence, text=re.sub(r"(?<![^\W\d])[1-9]", lambda _: rng.choice("123456789"), sentence.text)
    )
