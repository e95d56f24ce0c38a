"""Documents as sentences of words, and the way back to character offsets."""

import logging
from abc import abstractmethod
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from scorer import Document, Entity, InputError, Link, Span
from systems.base import System
from systems.storage import load_json, save_json
from systems.text.schema import Schema
from systems.text.tokeniser import tokenised

log = logging.getLogger("relboard")


class Mention(NamedTuple):
    """An entity, by the positions of its words in a sentence."""

    label: str
    words: tuple[int, ...]
    confidence: float | None = None

    @property
    def first(self) -> int:
        return self.words[0]

    @property
    def last(self) -> int:
        return self.words[-1]


class Arc(NamedTuple):
    """A relation, by the positions of its mentions."""

    label: str
    source: int
    target: int
    confidence: float | None = None


@dataclass(slots=True)
class Sentence:
    text: str
    spans: list[Span]
    """Of the words, within `text`."""
    mentions: list[Mention] = field(default_factory=list)
    arcs: list[Arc] = field(default_factory=list)
    document: Document = field(default=Document("", ""), repr=False)
    offset: int = 0
    entities: list[Entity] = field(default_factory=list)
    """The document's own entities behind the first mentions, which keep their exact spans."""

    @property
    def words(self) -> list[str]:
        return [self.text[start:end] for start, end in self.spans]

    def words_within(self, span: Span) -> range:
        """The words that a span of `text` touches."""
        first = bisect_right(self.spans, span[0], key=lambda word: word[1])
        return range(first, bisect_left(self.spans, span[1], key=lambda word: word[0]))

    def entity(self, position: int) -> Entity:
        if position < len(self.entities):
            return self.entities[position]
        mention = self.mentions[position]
        span = self.spans[mention.first][0] + self.offset, self.spans[mention.last][1] + self.offset
        return Entity(mention.label, (span,), mention.confidence)


def sentences_of(document: Document, skipped: Counter[str] | None = None) -> list[Sentence]:
    """The sentences with their annotations. `skipped` counts what no sentence-level model can reach."""
    skipped = Counter() if skipped is None else skipped
    sentences = []
    for tokens in filter(None, tokenised(document).sentences):
        offset = tokens[0][0]
        spans = [(start - offset, end - offset) for start, end in tokens]
        sentences.append(
            Sentence(document.text[offset : tokens[-1][1]], spans, document=document, offset=offset)
        )
    ends = [sentence.offset + len(sentence.text) for sentence in sentences]

    place: dict[int, tuple[int, int]] = {}
    for index, entity in sorted(enumerate(document.entities), key=lambda item: item[1].extent):
        at = bisect_right(ends, entity.extent[0])
        words = _words_under(entity, sentences[at]) if at < len(sentences) else ()
        if not words:
            skipped["entities that cover no word"] += 1
            continue
        place[index] = at, len(sentences[at].mentions)
        sentences[at].mentions.append(Mention(entity.label, words))
        sentences[at].entities.append(entity)
    for relation in dict.fromkeys(document.relations):
        source, target = place.get(relation.source), place.get(relation.target)
        if source and target and source[0] == target[0]:
            sentences[source[0]].arcs.append(Arc(relation.label, source[1], target[1]))
        else:
            skipped["relations across sentences"] += 1
    return sentences


def _words_under(entity: Entity, sentence: Sentence) -> tuple[int, ...]:
    spans = entity.shifted(-sentence.offset).spans
    return tuple(sorted({word for span in spans for word in sentence.words_within(span)}))


class SentenceSystem(System):
    """A system that works on one sentence at a time."""

    schema: Schema

    @abstractmethod
    def learn(self, sentences: list[Sentence]) -> None:
        """Trains, once `schema` is set."""

    @abstractmethod
    def annotate(self, sentences: list[Sentence]) -> None:
        """Adds mentions and arcs in place. Mentions that the harness gave are there already, and stay first."""

    def state(self) -> dict[str, Any]:
        """What was learnt, as far as JSON can hold it."""
        return {}

    def restore(self, state: dict[str, Any]) -> None:
        """The reverse of `state`."""

    def save(self, folder: Path) -> None:
        save_json(folder / "schema.json", **asdict(self.schema))
        save_json(folder / "state.json", **self.state())

    def load(self, folder: Path) -> None:
        self.schema = Schema.from_json(load_json(folder / "schema.json"))
        self.restore(load_json(folder / "state.json"))

    def fit(self, documents: Sequence[Document]) -> None:
        self.schema = Schema.of(documents)
        skipped: Counter[str] = Counter()
        sentences = [sentence for document in documents for sentence in sentences_of(document, skipped)]
        if not any(sentence.mentions for sentence in sentences):
            raise InputError("the training documents hold no annotations. Check the task's train files.")
        for reason, count in skipped.items():
            log.info("Training skips %d %s; scoring still counts such gold.", count, reason)
        self.learn(sentences)

    def predict(self, documents: Sequence[Document]) -> list[Document]:
        split = [sentences_of(document) for document in documents]
        sentences = [sentence for part in split for sentence in part]
        self.annotate(sentences)
        remaining = iter(sentences)
        return [self._join(d, islice(remaining, len(part))) for d, part in zip(documents, split, strict=True)]

    def _join(self, document: Document, sentences: Iterator[Sentence]) -> Document:
        entities, links = list(document.entities), []
        for sentence in sentences:
            found = [sentence.entity(position) for position in range(len(sentence.mentions))]
            links += [
                Link(arc.label, found[arc.source], found[arc.target], arc.confidence) for arc in sentence.arcs
            ]
            if not self.schema.only_linked:
                entities += found
        return document.annotated(entities, sorted(links, key=lambda k: (k.source.extent, k.target.extent)))


def untagged(sentences: Sequence[Sentence]) -> list[Sentence]:
    """The sentences whose entities are the system's to find."""
    return [sentence for sentence in sentences if sentence.document.given != "entities"]
