"""The TESTLINK winner (Micluța-Câmpeanu and Dinu, 2023): relations from two taggers and a marker token."""

import random
from collections.abc import Iterator, Sequence

from scorer import InputError
from systems.neural import augmentation
from systems.neural.network import Network
from systems.neural.options import MarkerOptions
from systems.neural.pieces import Pieces
from systems.neural.system import NeuralSystem
from systems.neural.tagger import Tagged, Tagger
from systems.text.sentences import Arc, Mention, Sentence
from systems.text.tags import tag_set


def _marked(pieces: Pieces, target: Mention) -> Pieces:
    """With `[T]` before the target."""
    return pieces.marked([(pieces.words[target.first][0], 0)])[0]


def target_examples(sentence: Sentence, pieces: Pieces) -> Iterator[Tagged]:
    targets = sorted({arc.target for arc in sentence.arcs})
    yield Tagged(pieces, [Mention("T", sentence.mentions[i].words) for i in targets])


def source_examples(sentence: Sentence, pieces: Pieces) -> Iterator[Tagged]:
    """One for each target, tagged with its own sources; an unmarked one if there is no relation."""
    if not sentence.arcs:
        yield Tagged(pieces)
    for target in sorted({arc.target for arc in sentence.arcs}):
        sources = [
            Mention("S", sentence.mentions[arc.source].words) for arc in sentence.arcs if arc.target == target
        ]
        yield Tagged(_marked(pieces, sentence.mentions[target]), sources)


class Marker(NeuralSystem):
    Options = MarkerOptions
    options: MarkerOptions
    targets: Tagger
    sources: Tagger

    def networks(self) -> dict[str, type[Network]]:
        return {"targets": Tagger, "sources": Tagger}

    def learn(self, sentences: list[Sentence]) -> None:
        if self.schema.link is None:
            raise InputError("marker needs relations of one type, from one kind of entity to another.")
        training, validation = self._split(sentences)
        for_targets, for_sources = self._augmented(training)
        target_tags = tag_set(
            [Mention("T", s.mentions[arc.target].words) for s in sentences for arc in s.arcs]
        )
        for name, tags, examples_of, own in (
            ("targets", target_tags, target_examples, for_targets),
            ("sources", ["O", "B-S", "I-S"], source_examples, for_sources),
        ):
            tagger = Tagger.fresh(self.options, self.seed, tags=tags)
            setattr(self, name, tagger)
            examples, held_out = (
                [
                    e
                    for s, pieces in zip(part, tagger.encoder.split(part), strict=True)
                    for e in examples_of(s, pieces)
                ]
                for part in (own, validation)
            )
            self.train(name, [examples] * self.options.epochs, held_out)

    def _split(self, sentences: Sequence[Sentence]) -> tuple[list[Sentence], list[Sentence]]:
        """By document and before augmenting, so that no copy of a validation sentence is trained on."""
        documents = list(dict.fromkeys(id(sentence.document) for sentence in sentences))
        held = set(random.Random(self.seed).sample(documents, int(len(documents) * self.options.validation)))
        return [s for s in sentences if id(s.document) not in held], [
            s for s in sentences if id(s.document) in held
        ]

    def _augmented(self, sentences: list[Sentence]) -> tuple[list[Sentence], list[Sentence]]:
        """The training sentences of model 1 and of model 2, which share the copies that both want."""
        options = self.options
        if not options.augment:
            return sentences, sentences
        rng = random.Random(self.seed)
        multipliers = {
            True: (options.target_in_multiplier, options.source_in_multiplier),
            False: (options.target_out_multiplier, options.source_out_multiplier),
        }
        # A fraction is the chance of one more copy.
        counts = [[int(m + rng.random()) for m in multipliers[bool(sentence.arcs)]] for sentence in sentences]
        cache = self.workspace.parent / "augmented" if self.workspace else None
        made = augmentation.copies(sentences, list(map(max, counts)), options, self.seed, cache)
        for_targets, for_sources = (
            sentences
            + [copy for own, count in zip(made, counts, strict=True) for copy in own[: count[model]]]
            for model in (0, 1)
        )
        return for_targets, for_sources

    def annotate(self, sentences: list[Sentence]) -> None:
        assert self.schema.link is not None
        labels = self.schema.link
        encoded = list(zip(sentences, self.targets.encoder.split(sentences), strict=True))
        unknown = [(sentence, pieces) for sentence, pieces in encoded if not sentence.document.given]
        for (sentence, _), found in zip(
            unknown, self.targets.tag([pieces for _, pieces in unknown]), strict=True
        ):
            sentence.mentions = [target._replace(label=labels.target) for target in found]

        asked = [
            (sentence, position, _marked(pieces, mention))
            for sentence, pieces in encoded
            for position, mention in enumerate(sentence.mentions)
            if mention.label == labels.target
        ]
        for (sentence, target, _), found in zip(
            asked, self.sources.tag([ask[2] for ask in asked]), strict=True
        ):
            for source in found:
                if sentence.mentions[target].first not in source.words:
                    confidence = (source.confidence or 1.0) * (sentence.mentions[target].confidence or 1.0)
                    sentence.arcs.append(Arc(labels.relation, len(sentence.mentions), target, confidence))
                    sentence.mentions.append(source._replace(label=labels.source))
