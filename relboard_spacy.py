"""A kept model as a spaCy component: `nlp.add_pipe("relboard", config={"model": folder})`.

spaCy imports this module into every program that makes a pipeline. So it has a name that no user's file has,
unlike `harness`, and it imports the rest only when the component is asked for.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc


@Language.factory("relboard", assigns=["doc.spans", "doc._.relations"])
class Component:
    def __init__(
        self,
        nlp: Language,
        name: str,
        model: str,
        spans_key: str = "relboard",
        system: str | None = None,
        settings: dict[str, Any] | None = None,
    ) -> None:
        from harness import load_model

        self.model, self.spans_key = load_model(model, system=system, settings=settings), spans_key
        if not Doc.has_extension("relations"):
            Doc.set_extension("relations", default=None)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 64) -> Iterator[Doc]:
        from scorer import Document
        from scorer.spacy_docs import span_of

        remaining = iter(docs)
        while batch := list(islice(remaining, batch_size)):
            answers = self.model([Document(str(n), doc.text) for n, doc in enumerate(batch)])
            for doc, answer in zip(batch, answers, strict=True):
                spans = (span_of(entity, doc) for entity in sorted(answer.entities, key=lambda e: e.extent))
                doc.spans[self.spans_key] = [span for span in spans if span]
                # Plain values, so that the Doc can be saved and sent to another process.
                doc._.relations = self.model.relations_of(answer)
                yield doc
