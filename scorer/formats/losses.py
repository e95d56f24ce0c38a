"""What a format cannot hold of the documents that are written in it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from scorer.documents import PERTAINS, RESULT, TEST, Document


def counting_losses(documents: Iterable[Document], format: str, losses: Counter[str]) -> Iterator[Document]:
    for document in documents:
        links = document.links()
        ends: Sequence[int] = [
            end for relation in document.relations for end in (relation.source, relation.target)
        ]
        if format in ("pubtator", "csv"):
            losses["entities outside relations"] += len(document.entities) - len(set(ends))
            losses["the gaps of discontinuous entities"] += sum(
                len(document.entities[n].spans) > 1 for n in set(ends)
            )
        if format == "pubtator":
            losses["labels of relations other than REL"] += sum(link.label != PERTAINS for link in links)
            labels = ((link.source.label, link.target.label) for link in links)
            losses["entity labels other than RML → EVENT"] += sum(pair != (RESULT, TEST) for pair in labels)
            losses["line breaks, which became spaces"] += document.text.count("\n") + document.text.count(
                "\r"
            )
        yield document
