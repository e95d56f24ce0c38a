"""What a system trains on: `--train-on`, less everything that would leak."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from operator import itemgetter
from pathlib import Path

from harness.hashes import digest
from harness.tasks.copies import copies_among
from harness.tasks.corpus import FOLDS, Corpus, Fold
from harness.tasks.task import Task, builtin_names
from scorer import Document, InputError
from scorer.formats.matching import essence
from scorer.problems import some, unknown

log = logging.getLogger("relboard")
_OWN = ("silver", "train", "dev")
RELATED = "related"
"""Stands for the tasks that the task file lists under that key."""


@dataclass(frozen=True)
class Sample:
    """A share of some documents. With one seed, a larger share holds all of a smaller one."""

    share: float = 1.0
    seed: int = 0

    def of(self, documents: list[Document]) -> list[Document]:
        if self.share == 1:
            return documents
        lots = [digest([self.seed, document.id, document.text]) for document in documents]
        count = math.ceil(round(self.share * len(documents), 6))  # 0.07 * 100 is a little over 7
        return [documents[n] for n in sorted(sorted(range(len(lots)), key=lots.__getitem__)[:count])]


_WHOLE = Sample()


class TrainingData:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self._others: dict[str, Corpus] = {}
        self._parts: dict[tuple[tuple[str, ...], str, Fold | None], list[list[Document]]] = {}

    def default(self, declared: Sequence[str], split: str) -> tuple[str, ...]:
        """Those of a system's declared sources that apply to this task and split."""
        task = self.corpus.task
        declared = [*declared, "dev"] if task.declared.train_on_dev else declared
        own = [name for name in declared if name in _OWN and task.sources(name) and name != split]
        others = [name for name in declared if name not in (*_OWN, RELATED)] if task.name in declared else []
        others += task.related if RELATED in declared else []
        return self.checked([*own, *others] or ["train"])

    def checked(self, written: str | Sequence[str]) -> tuple[str, ...]:
        """The names in a fixed order, so that equal data has equal names."""
        task = self.corpus.task
        listed = str(written).split(",") if isinstance(written, str | Path) else written
        names = [str(name).strip() for name in listed]
        if RELATED in names:
            names = [name for name in names if name != RELATED] + task.related
        wanted = {"train" if name in (task.name, str(task.file)) else name for name in names}
        available = [name for name in _OWN if task.sources(name) or name == "dev"]
        for name in sorted(wanted.difference(available, builtin_names())):
            if name in ("test", "holdout"):
                raise InputError(
                    f"--train-on {name}: that split is for scoring only. Use train, dev or silver."
                )
            if Path(name).suffix != ".toml":
                raise InputError(f"--train-on: {unknown('split or task', name, available + builtin_names())}")
        return (*(name for name in _OWN if name in wanted), *sorted(wanted.difference(_OWN)))

    def tasks(self, names: Sequence[str]) -> list[Task]:
        """This task, and the others among the names."""
        return [self.corpus.task, *(self._other(name).task for name in names if name not in _OWN)]

    def _other(self, name: str) -> Corpus:
        if name not in self._others:
            self._others[name] = Corpus(name)
        return self._others[name]

    def documents(
        self, names: Sequence[str], split: str, fold: Fold | None, sample: Sample = _WHOLE
    ) -> list[Document]:
        """The training documents for predicting one fold of `split`, or all of it.

        Each source is sampled alone, so that systems with other sources get the same part of those they share.
        """
        key = tuple(names), split, fold
        if key not in self._parts:
            self._parts[key] = self._without_leaks(names, split, fold)
        return [document for part in self._parts[key] for document in sample.of(part)]

    def _without_leaks(self, names: Sequence[str], split: str, fold: Fold | None) -> list[list[Document]]:
        corpus = self.corpus
        scored = corpus.fold(fold) if fold else self._scored_files(split)
        dropped: list[str] = []

        def safe(documents: list[Document], guarded: list[Document] = scored) -> list[Document]:
            is_copy = copies_among(documents, guarded)
            dropped.extend(document.id for document in compress(documents, is_copy))
            return [document for document, leaks in zip(documents, is_copy, strict=True) if not leaks]

        own: list[list[Document]] = []
        if "silver" in names:
            own.append(self._unseen(safe(corpus.read(corpus.task.sources("silver")[0]))))
        if "train" in names:
            stays_whole = corpus.task.sources("train")[0].whole and fold is None
            own.append(corpus.pool if stays_whole else safe(_outside(corpus, fold)))
        if "dev" in names and split != "dev":
            own.append(safe(self._dev(fold, has_train="train" in names)))
        parts = [(corpus.task.name, part) for part in own]
        for other in (self._other(name) for name in names if name not in _OWN):
            # A later edition may train on this one's test set, which must not shape a choice on dev either.
            guarded = scored if split == "test" else scored + self._scored_files("test")
            parts.append((other.task.name, safe(_outside(other, fold), guarded)))

        if not (kept := sum(len(part) for _, part in parts)):
            raise InputError(
                f"nothing is left to train on: all of {','.join(names)} is being scored, "
                "or copies what is. Train on other documents."
            )
        if dropped:
            log.warning(
                "Dropped %d of %d training documents as copies of scored ones: %s.",
                len(dropped),
                len(dropped) + kept,
                some(dropped),
            )
        # In the order of the tasks' names, so that one model serves all the tasks that it trained on.
        return [part for _, part in sorted(parts, key=itemgetter(0))]

    def _scored_files(self, split: str) -> list[Document]:
        files = map(self.corpus.read, self.corpus.task.sources(split))
        return [d for own in files for d in self.corpus.to_predict(own)]

    def _dev(self, fold: Fold | None, has_train: bool) -> list[Document]:
        corpus = self.corpus
        if corpus.is_folded:
            allowed = {document.id for document in _outside(corpus, fold)}
            return [] if has_train else [d for d in corpus.fold((0, FOLDS)) if d.id in allowed]
        return [
            d
            for source in corpus.task.sources("dev")
            for d in corpus.read(source)
            if corpus.metric.is_scored(d)
        ]

    def _unseen(self, silver: list[Document]) -> list[Document]:
        """Silver labels add nothing to a text that has gold ones, in whichever split."""
        corpus = self.corpus
        sources = corpus.task.sources("dev") + corpus.task.sources("test")
        judged = corpus.pool + [d for source in sources for d in corpus.read(source)]
        taken = {essence(document.text) for document in judged if corpus.metric.is_scored(document)}
        return [replace(d, silver=d.silver or 0.0) for d in silver if essence(d.text) not in taken]


def _outside(corpus: Corpus, fold: Fold | None) -> list[Document]:
    return [d for i, d in enumerate(corpus.pool) if fold is None or i % fold[1] != fold[0]]
