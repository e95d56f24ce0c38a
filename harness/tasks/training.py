"""What a system trains on: `--train-on`, less everything that would leak."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness.tasks.corpus import FOLDS, Corpus, Fold
from harness.tasks.task import builtin_names
from scorer import Document, InputError
from scorer.formats.matching import essence
from scorer.problems import unknown

_OWN = ("silver", "train", "dev")


class TrainingData:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.others: dict[str, Corpus] = {}

    def default(self, declared: Sequence[str], split: str) -> tuple[str, ...]:
        """Those of a system's declared sources that apply to this task and split."""
        task = self.corpus.task
        own = [name for name in declared if name in _OWN and task.sources(name) and name != split]
        others = [name for name in declared if name not in _OWN] if task.name in declared else []
        return self.checked([*own, *others] or ["train"])

    def checked(self, names: Sequence[str]) -> tuple[str, ...]:
        """The names in a fixed order, so that equal data has equal names."""
        task = self.corpus.task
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

    def documents(self, names: Sequence[str], split: str, fold: Fold | None) -> list[Document]:
        """The training documents for predicting one fold of `split`, or all of it."""
        corpus = self.corpus
        own: list[Document] = []
        if "silver" in names:
            own += self._silver()
        if "train" in names:
            own += _outside(corpus, fold)
        if "dev" in names and split != "dev":
            own += self._dev(fold, has_train="train" in names)
        parts = {corpus.task.name: own}
        for name in (name for name in names if name not in _OWN):
            other = self.others.get(name) or self.others.setdefault(name, Corpus(name))
            parts[f"{other.task.name} "] = _outside(other, fold)

        if fold:
            scored = corpus.fold(fold)
        else:
            scored = [d for source in corpus.task.sources(split) for d in corpus.read(source)]
        # A whole document that recurs is the same document. A sentence may recur by chance, and the
        # official eHealth-KD training set stays whole, so a sentence must have the same id too.
        held_out = {(d.id if d.is_sentence else "", d.text) for d in scored}
        # In the order of the tasks' names, so that one model serves all the tasks that it trained on.
        everything = [document for name in sorted(parts) for document in parts[name]]
        documents = [d for d in everything if (d.id if d.is_sentence else "", d.text) not in held_out]
        if not documents:
            raise InputError(
                f"nothing is left to train on: all of {','.join(names)} is being scored. Add train."
            )
        return documents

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

    def _silver(self) -> list[Document]:
        corpus = self.corpus
        sources = corpus.task.sources("dev") + corpus.task.sources("test")
        judged = corpus.pool + [d for source in sources for d in corpus.read(source)]
        taken = {essence(document.text) for document in judged if corpus.metric.is_scored(document)}
        silver = corpus.read(corpus.task.sources("silver")[0])
        return [replace(d, silver=d.silver or 0.0) for d in silver if essence(d.text) not in taken]


def _outside(corpus: Corpus, fold: Fold | None) -> list[Document]:
    return [d for i, d in enumerate(corpus.pool) if fold is None or i % fold[1] != fold[0]]
