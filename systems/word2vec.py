"""The ExSim labeller (eHealth-KD 2020): a word takes the label of the most similar training entity."""

import logging
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from systems.extras import WORD2VEC
from systems.options import option
from systems.text.lexicon import Lexicon, longest_first, phrase, with_measurements
from systems.text.options import TextOptions
from systems.text.sentences import Arc, Mention, Sentence, untagged
from systems.text.system import SentenceSystem
from systems.text.vectors import Vectors, read_vectors

log = logging.getLogger("relboard")
_SUBWORDS = 3, 6
_BUCKETS = 50_000


@dataclass(frozen=True)
class Word2VecOptions(TextOptions):
    exact_matches: bool = option(
        True, "Also take one- and two-word entities seen in training", predict_only=True
    )
    model: Literal["word2vec", "fasttext"] = option("word2vec", "fasttext gives unseen words a vector too")
    bigrams: bool = option(False, "Also compare word pairs with two-word entities, by their words' vectors")
    vectors: str | None = option(None, "Use this word2vec-format file in place of training", resource="file")
    skip_gram: bool = option(True, "Skip-gram, or else CBOW")
    size: int = option(100, "Dimensions of a vector", least=1)
    window: int = option(5, "Neighbouring entities on each side", least=1)
    min_count: int = option(5, "Rarer entities get no vector", least=1)
    epochs: int = option(20, "Passes over the training data", least=1)


class Word2Vec(SentenceSystem):
    Options = Word2VecOptions
    options: Word2VecOptions
    rows: dict[str, int]
    table: Vectors
    subwords: Vectors

    def learn(self, sentences: list[Sentence]) -> None:
        counts = Counter((phrase(sentence, m), m.label) for sentence in sentences for m in sentence.mentions)
        self.lexicon = Lexicon(
            dict(sorted(counts, key=counts.__getitem__))
        )  # the commonest label comes last, and stays
        if self.options.vectors:
            self._read(self.options.vectors)
            return
        learnt = self._train([[phrase(sentence, m) for m in sentence.mentions] for sentence in sentences])
        self.rows, self.table = learnt.key_to_index, learnt.vectors
        self.subwords = getattr(learnt, "vectors_ngrams", learnt.vectors[:0])

    def _read(self, name: str) -> None:
        self.rows, self.table = read_vectors(name)
        self.subwords = self.table[:0]
        if not any(word in self.rows for text in self.lexicon.labels for word in (text, *text.split())):
            log.warning(
                f"{name}: no training entity has a vector here, so no word will be found similar to one. "
                "Check the file's language."
            )

    def _train(self, lists: list[list[str]]) -> Any:
        from gensim import models

        options = self.options
        if options.bigrams:  # the words of a two-word entity need vectors of their own
            lists = [
                [w for text in own for w in (text.split() if text.count(" ") == 1 else [text])]
                for own in lists
            ]
        fast = (
            {"bucket": _BUCKETS, "min_n": _SUBWORDS[0], "max_n": _SUBWORDS[1]}
            if options.model == "fasttext"
            else {}
        )
        model = (models.FastText if fast else models.Word2Vec)(
            vector_size=options.size,
            window=options.window,
            min_count=options.min_count,
            sg=int(options.skip_gram),
            seed=self.seed,
            workers=1,  # more would make the result vary
            **fast,
        )
        model.build_vocab(lists)
        if len(model.wv):
            model.train(lists, total_examples=len(lists), epochs=options.epochs)
        return model.wv

    def _vector(self, word: str) -> Vectors | None:
        if word in self.rows:
            vector: Vectors = self.table[self.rows[word]]
        elif len(self.subwords):
            from gensim.models.fasttext import ft_ngram_hashes

            vector = self.subwords[ft_ngram_hashes(word, *_SUBWORDS, len(self.subwords))].sum(axis=0)
        else:
            return None
        return vector / np.float32(np.linalg.norm(vector) or 1)

    def _stack(self, phrases: Sequence[tuple[str, ...]]) -> tuple[list[tuple[str, ...]], Vectors]:
        """The phrases whose words all have vectors, and those vectors end to end."""
        rows = {words: [v for v in map(self._vector, words) if v is not None] for words in phrases}
        kept = [words for words, vectors in rows.items() if len(vectors) == len(words)]
        return kept, np.array([np.concatenate(rows[words]) for words in kept])

    def _nearest(
        self, asked: Sequence[tuple[str, ...]], known: Sequence[tuple[str, ...]]
    ) -> dict[tuple[str, ...], tuple[str, float]]:
        """The label and the cosine of each phrase's most similar training entity, in one matrix product."""
        (asked, left), (known, right) = self._stack(asked), self._stack(known)
        if not asked or not known:
            return {}
        cosines = left.astype(float) @ right.T / len(known[0])
        return {
            words: (self.lexicon.labels[" ".join(known[best])], min(cosine, 1.0))
            for words, best, cosine in zip(asked, cosines.argmax(1), cosines.max(1).tolist(), strict=True)
            if cosine > 0
        }

    def annotate(self, sentences: list[Sentence]) -> None:
        unknown = untagged(sentences)
        cleaned = [_content_words(sentence) for sentence in unknown]
        singles = list(dict.fromkeys((word,) for words in cleaned for word in words.values()))
        similar = self._nearest(singles, [(text,) for text in self.lexicon.labels])
        if self.options.bigrams:
            pairs = list(
                dict.fromkeys((words[n], words[n + 1]) for words in cleaned for n in words if n + 1 in words)
            )
            similar |= self._nearest(
                pairs, [tuple(t.split()) for t in self.lexicon.labels if t.count(" ") == 1]
            )

        for sentence, words in zip(unknown, cleaned, strict=True):
            found = self.lexicon.find(sentence) if self.options.exact_matches else []
            found = [m for m in found if len(m.words) <= 2 and any(n in words for n in m.words)]
            for positions in (span for n in words for span in ((n,), (n, n + 1))):
                if match := similar.get(tuple(words.get(n, "") for n in positions)):
                    found.append(Mention(match[0], positions, match[1]))
            sentence.mentions = longest_first(found)
        for sentence in sentences:
            self._link_to_nearest(sentence)

    def _link_to_nearest(self, sentence: Sentence) -> None:
        if not (link := self.schema.link):
            return
        if self.schema.only_linked:
            sentence.mentions = with_measurements(sentence, link.source)
        mentions = sentence.mentions
        tests = sorted(
            (mention.first, n) for n, mention in enumerate(mentions) if mention.label == link.target
        )
        for source, result in enumerate(mentions):
            if result.label == link.source and tests:
                at = bisect_left(tests, (result.first, 0))
                gaps = {
                    n: max(result.first - mentions[n].last, first - result.last)
                    for first, n in tests[max(at - 1, 0) : at + 1]
                }
                sentence.arcs.append(Arc(link.relation, source, min(gaps, key=gaps.__getitem__)))

    def state(self) -> dict[str, Any]:
        return {"labels": self.lexicon.labels, "rows": self.rows}

    def restore(self, state: dict[str, Any]) -> None:
        self.lexicon, self.rows = Lexicon(state["labels"]), state["rows"]

    def save(self, folder: Path) -> None:
        super().save(folder)
        np.savez(folder / "vectors.npz", table=self.table, subwords=self.subwords)

    def load(self, folder: Path) -> None:
        super().load(folder)
        with np.load(folder / "vectors.npz", allow_pickle=False) as arrays:
            self.table, self.subwords = arrays["table"], arrays["subwords"]
        if len(self.subwords):
            WORD2VEC.require("a fastText model")


def _content_words(sentence: Sentence) -> dict[int, str]:
    """By position, in lower case: no punctuation, so no parentheses either, and no stop words."""
    stop_words = _stop_words(sentence.document.language)
    lowered = enumerate(word.lower() for word in sentence.words)
    return {n: word for n, word in lowered if word not in stop_words and any(map(str.isalnum, word))}


@cache
def _stop_words(language: str) -> frozenset[str]:
    from spacy.util import get_lang_class

    try:
        return frozenset(get_lang_class(language).Defaults.stop_words)
    except ImportError:  # a language that spaCy has no list for
        return frozenset()
