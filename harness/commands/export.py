"""A split's documents as files, for a system that runs elsewhere."""

import logging
from pathlib import Path

from harness.extraction import sinks
from harness.store.exports import DEFAULT_STEM
from harness.store.protection import Protected
from harness.store.writing import Writer
from harness.tasks.corpus import Corpus
from harness.tasks.training import TrainingData
from scorer import Document, InputError
from scorer.extensions import files_of
from scorer.files import composed, open_tree
from scorer.formats import Format, catalogue, sorting

log = logging.getLogger("relboard")


def export(
    task: str | Path,
    out: str | Path | None = None,
    *,
    split: str = "dev",
    blind: bool = False,
    training: bool = False,
    scenario: int | None = None,
    to: str | None = None,
    force: bool = False,
) -> list[Document]:
    """Writes, and returns, the documents that `run` would give a system.

    Args:
        task: A task's name or file.
        out: A file, a folder or a zip. By default, JSON Lines go to standard output.
        split: `dev`, `holdout`, `test` or `train`.
        blind: Leave out the gold, but for the entities that the scenario supplies.
        training: In place of the split, the training documents for it, less all that would leak.
        scenario: By default, the first.
        to: The output's format, where its ending does not tell it.
        force: In a folder, replace texts and annotations that have other content.

    Example:
        >>> export("sample", "dev.jsonl", blind=True)
    """
    corpus, target = Corpus(task), None if out is None or out == "-" else Path(out)
    format = sinks.kind_of(target, to) or catalogue.for_output(target, to)
    if not to and not isinstance(format, str) and format.is_folder and corpus.output_format.is_folder:
        format = corpus.output_format  # brat as the task has it, which may be one pair of files
    chosen = corpus.scenarios(split)[0] if scenario is None else corpus.task.scenario(scenario)
    documents = _training(corpus, split) if training else corpus.to_predict(corpus.documents(split, chosen))
    if split == "train" and corpus.is_folded:
        log.warning("These include the dev documents. To train for dev, export --split dev --training.")
    if scenario is None and corpus.scenarios(split)[1:] and not training:
        log.info("This is scenario %s. --scenario chooses another.", chosen.number)
    if blind:
        documents = [document.without_gold(chosen.given) for document in documents]
    writer = Writer(Protected(files_of(to), corpus.task.paths), force)
    if target and target.is_dir() and isinstance(format, Format) and format.is_folder:
        writer.check(target)
        _refuse_other_documents(target, format, documents)
    sinks.write_corpus(writer, documents, target, format)
    return documents


def _refuse_other_documents(folder: Path, format: Format, documents: list[Document]) -> None:
    """They would pass for part of the export, and may be the very ones that it must leave out."""
    written = {composed(name) for name, _ in format.write(documents, DEFAULT_STEM)}
    annotated = sorting.with_endings(open_tree(folder), format.suffixes)
    if others := [file.name for name, file in annotated.items() if composed(str(name)) not in written]:
        raise InputError(
            f"{others[0]} is no part of this export, and would pass for one. Choose an empty folder."
        )


def _training(corpus: Corpus, split: str) -> list[Document]:
    folds = corpus.folds_of(split)
    if split == "train" or folds[1:]:
        raise InputError(
            f"no one training set goes with {split}. Give --split dev or test, or run the program as a `command`."
        )
    data = TrainingData(corpus)
    return data.documents(data.default(["train"], split), split, folds[0] if folds else None)
