"""A Hugging Face token classifier finds the entities, and `crf` relates them. It needs the neural extra.

relboard run TASK examples/token_classifier.py:TokenClassifier --set model=NAME_OR_FOLDER
"""

from collections.abc import Sequence
from dataclasses import dataclass

from scorer import Document, Entity, InputError
from systems import System, option
from systems.crf import Crf


@dataclass(frozen=True)
class Options:
    # As a resource, the model is part of the cache key: training it further gives a new score.
    model: str = option(
        "", "A fine-tuned model with the task's labels, on the hub or in a folder", resource="model"
    )


class TokenClassifier(System):
    Options = Options
    needs_download = True

    def fit(self, documents: Sequence[Document]) -> None:
        from transformers import pipeline  # not at the top, where it would slow down a cached run too

        if not self.options.model:
            raise InputError("name a token classifier with --set model=NAME_OR_FOLDER.")
        # With a stride, a long text is read in overlapping windows, and not cut off.
        self.tagger = pipeline(
            "token-classification", self.options.model, aggregation_strategy="first", stride=16
        )
        self.linker = Crf(seed=self.seed)
        self.linker.fit(documents)

    def predict(self, documents: Sequence[Document]) -> list[Document]:
        return self.linker.predict([self.with_entities(document) for document in documents])

    def with_entities(self, document: Document) -> Document:
        if document.given == "entities":
            return document
        found = self.tagger(document.text) if document.text.strip() else []
        entities = [
            Entity(e["entity_group"], ((int(e["start"]), int(e["end"])),), float(e["score"])) for e in found
        ]
        return document.annotated(entities).without_gold("entities")
