"""A whole system: a number with a unit is a result, and the word before it is its test.

relboard compare sample crf examples/previous_word.py:PreviousWord
"""

import re
from collections.abc import Sequence

from scorer import Document, Entity, Link
from systems import System

PATTERN = re.compile(r"(\w+)(?: de)? (\d+(?:[.,]\d+)? ?([\w%º/]+))")


class PreviousWord(System):
    def fit(self, documents: Sequence[Document]) -> None:
        self.units = {d.text_of(link.source).split()[-1] for d in documents for link in d.links()}

    def predict(self, documents: Sequence[Document]) -> list[Document]:
        return [document.annotated(links=self.links(document.text)) for document in documents]

    def links(self, text: str) -> list[Link]:
        found = [match for match in PATTERN.finditer(text) if match[3] in self.units]
        return [Link("REL", Entity("RML", (m.span(2),)), Entity("EVENT", (m.span(1),))) for m in found]
