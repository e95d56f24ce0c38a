"""Documents as sentences of words, and the way back to character offsets."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain
from typing import NamedTuple

from scorer import Document, Entity, Span
from systems.text.schema import Schema
from systems.text.tokeniser import cut_at_hyphens, tokenised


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
    breaks: list[int] = field(default_factory=list)
    """Where it stands for several sentences: the position of the first word of each later one."""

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


def bare_sentences(document: Document) -> Iterator[Sentence]:
    """One by one, and without annotations."""
    for tokens in filter(None, tokenised(document).sentences):
        offset = tokens[0][0]
        spans = [(start - offset, end - offset) for start, end in tokens] if offset else list(tokens)
        yield Sentence(document.text[offset : tokens[-1][1]], spans, document=document, offset=offset)


def sentences_of(document: Document, skipped: Counter[str] | None = None) -> list[Sentence]:
    """The sentences with their annotations. `skipped` counts what no sentence-level model can reach."""
    skipped = Counter() if skipped is None else skipped
    sentences = list(bare_sentences(document))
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


def in_words(document: Document, schema: Schema) -> Document:
    """The document with the tokens that suit its kind of annotation."""
    return cut_at_hyphens(tokenised(document)) if schema.cuts_words else tokenised(document)


def passage_of(document: Document, schema: Schema) -> Sentence:
    """The whole document as one sentence."""
    sentences = list(filter(None, in_words(document, schema).sentences))
    if not sentences:
        return Sentence("", [], document=document)
    (passage,) = sentences_of(replace(document, sentences=(tuple(chain.from_iterable(sentences)),)))
    passage.breaks = list(accumulate(map(len, sentences[:-1])))
    return passage


def _words_under(entity: Entity, sentence: Sentence) -> tuple[int, ...]:
    spans = entity.shifted(-sentence.offset).spans
    return tuple(sorted({word for span in spans for word in sentence.words_within(span)}))


def untagged(sentences: Sequence[Sentence]) -> list[Sentence]:
    """The sentences whose entities are the system's to find."""
    return [sentence for sentence in sentences if sentence.document.given != "entities"]
