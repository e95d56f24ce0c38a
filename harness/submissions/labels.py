"""A prediction's labels that its task does not have, which can earn nothing."""

from collections.abc import Iterable, Sequence

from harness.tasks.corpus import Corpus
from scorer import Document
from scorer.problems import Log, some


def note_unknown_labels(
    corpus: Corpus, expected: Sequence[Document], found: Sequence[Document], log: Log
) -> None:
    if corpus.metric.links_only:
        return
    unknown = _labels(found) - _labels(expected)
    if unknown and (unknown := unknown - _labels(corpus.pool)):  # the training files are read only if need be
        listed, known = (
            some([repr(label) for label in sorted(unknown)]),
            some(sorted(_labels(corpus.pool)), 20),
        )
        log.note(None, f"the task has no label {listed}. It has {known}.")


def _labels(documents: Iterable[Document]) -> set[str]:
    kinds = (own for d in documents for own in (d.entities, d.relations, d.concept_relations))
    return {annotation.label for own in kinds for annotation in own}
