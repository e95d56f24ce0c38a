"""A prediction's labels that its task does not have, which can earn nothing."""

from collections.abc import Iterable, Sequence
from itertools import chain
from operator import attrgetter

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


def note_miswritten_labels(
    corpus: Corpus, gold: Sequence[Document], found: Sequence[Document], log: Log
) -> None:
    """Those that the gold alone shows to be wrong, so that the training files need not be read."""
    if corpus.metric.links_only:
        return
    right = _labels(gold)
    meant = {label.strip().casefold(): label for label in right}
    for label in sorted(_labels(found) - right):
        if like := meant.get(label.strip().casefold()):
            log.note(None, f"the task has no label {label!r}. Write {like!r}.")
    wanted, given = ({r.label for d in documents for r in d.relations} for documents in (gold, found))
    if wanted and given and not any(label.strip().casefold() in meant for label in given):
        log.note(
            None, f"its relations are labelled {some(sorted(given))}, and the gold's {some(sorted(wanted))}."
        )


def _labels(documents: Iterable[Document]) -> set[str]:
    kinds = chain.from_iterable(map(attrgetter("entities", "relations", "concept_relations"), documents))
    return set(map(attrgetter("label"), chain.from_iterable(kinds)))
