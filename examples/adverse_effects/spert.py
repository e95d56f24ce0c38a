"""A reader for SpERT's JSON, and a metric that leaves the types of entities aside."""

import json
from collections.abc import Iterator
from itertools import accumulate

from scorer import Document, Entity, Link
from scorer.formats import Format
from scorer.metrics import Metric


class Spert(Format):
    suffixes = (".json",)

    def documents(self, text: str, name: str) -> Iterator[Document]:
        for position, sentence in enumerate(json.loads(text), 1):
            tokens = sentence["tokens"]
            # SpERT counts tokens, and relboard counts characters.
            starts = list(accumulate((len(token) + 1 for token in tokens), initial=0))
            entities = [
                Entity(entity["type"], ((starts[entity["start"]], starts[entity["end"]] - 1),))
                for entity in sentence["entities"]
            ]
            links = [Link(r["type"], entities[r["head"]], entities[r["tail"]]) for r in sentence["relations"]]
            spans = tuple((start, start + len(token)) for start, token in zip(starts, tokens, strict=False))
            id = str(sentence.get("orig_id", position))
            document = Document(id, " ".join(tokens), sentences=(spans,), is_sentence=True)
            yield document.annotated(entities, links)


class Boundaries(Metric):
    def counts(self, gold: Document, predicted: Document) -> tuple[int, int, int]:
        wanted, found = (
            {(link.label, link.source.spans, link.target.spans) for link in document.links()}
            for document in (gold, predicted)
        )
        return len(wanted & found), len(found - wanted), len(wanted - found)
