"""A cheap guess at whether a sentence holds any annotation, so that an encoder can skip most of a text."""

from collections.abc import Sequence

from systems.linear import LinearModel
from systems.text.sentences import Sentence
from systems.text.shapes import plain, shape


def _features(sentence: Sentence) -> list[str]:
    return sorted({f for word in sentence.words for f in (f"w {plain(word)[:5]}", f"s {shape(word)}")})


def learn_screen(sentences: Sequence[Sentence]) -> LinearModel:
    return LinearModel.fit(
        list(map(_features, sentences)), [int(bool(s.mentions)) for s in sentences], 2, c=0.3
    )


def screened(screen: LinearModel, sentences: Sequence[Sentence], threshold: float) -> list[Sentence]:
    odds = screen.probabilities(list(map(_features, sentences)))
    return [
        s for s, (_, annotated) in zip(sentences, odds, strict=True) if annotated >= threshold or s.mentions
    ]
