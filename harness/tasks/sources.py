"""Reads the files of one split."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness.tasks.task import Source, Task
from scorer import Document, InputError
from scorer.files import File, open_tree
from scorer.formats import Format, catalogue, tokens
from scorer.formats.matching import free_id
from scorer.problems import Handling, Reading, Unusable, some

log = logging.getLogger("relboard")


def read_source(task: Task, source: Source, format: Format, *, with_tokens: bool) -> Reading:
    if source.documents[1:]:
        format = format.following(partial(_as_one_folder, source.documents, format))
    inputs = reading = _joined(source, [_read_path(task, path, format) for path in source.documents])
    if source.gold and source.gold.exists():
        reading = _with_gold(inputs.documents, source.gold, format.following(lambda: inputs))
    documents = [document.in_language(task.language) for document in reading.documents]
    _refuse_shifted_text(reading)
    if source.tokens and with_tokens:
        tokenised = tokens.read(open_tree(source.tokens), documents)
        documents = tokenised.usable()
        reading.problems += tokenised.problems
        reading.passed_over += tokenised.passed_over
    if source.agreement:
        documents = _with_agreement(documents, source.agreement)
    if problems := reading.problems:
        log.warning("%s (1 of %d problems, which `data inspect` lists)", problems[0], len(problems))
    return replace(reading, documents=documents)


def _as_one_folder(paths: Sequence[Path], format: Format) -> Reading:
    """So that what a reader settles from its files as a whole does not depend on how they are divided."""
    trees = enumerate(map(catalogue.files_at, paths))
    return format.read({f"part{n}" / name: file for n, tree in trees for name, file in tree.items()})


def _read_path(task: Task, path: Path, format: Format) -> Reading:
    reading = format.read(catalogue.files_at(path))
    if not reading.with_texts(path):
        raise InputError(f"{path}: found no {format.name} documents. Check {task.file}.")
    return reading


def _joined(source: Source, parts: Sequence[Reading]) -> Reading:
    """Collections often number their documents alike, so a later one may need new ids."""
    whole, renamed = parts[0], []
    for part in parts[1:]:
        taken = {document.id for document in whole.documents}
        reserved = taken | {document.id for document in part.documents}
        lines = [str(len(whole.documents) + line) for line in range(1, len(part.documents) + 1)]
        is_by_line = all(d.is_sentence and d.id == str(line) for line, d in enumerate(part.documents, 1))
        runs_on = is_by_line and taken.isdisjoint(lines)
        for line, document in zip(lines, part.documents, strict=True):
            if runs_on:  # as if the files were one
                document = replace(document, id=line)
            elif document.id in taken:
                document = replace(document, id=free_id(document.id, reserved))
                renamed.append(document.id)
            whole.documents.append(document)
        whole.problems += part.problems
        whole.passed_over += part.passed_over
    if renamed:
        whole.log(str(source)).note(
            None, f"some ids recur, so the later documents are called {some(renamed)}."
        )
    return whole


def _with_gold(inputs: list[Document], path: Path, format: Format) -> Reading:
    files = catalogue.files_at(path)
    gold = format.read(files, inputs)
    if not gold.usable() and not isinstance(format, type(catalogue.detect(files) or format)):
        raise InputError(
            f"{path}: found no {format.name} documents. Save the gold in the format of its input."
        )
    if faults := [p for p in gold.problems if p.is_fault and p.handling is Handling.NOTED]:
        raise InputError(str(faults[0]))
    # Gold may leave out the documents that have no annotation; the input has them all.
    annotated = {document.id: document for document in gold.usable()}
    return replace(gold, documents=[annotated.get(document.id, document) for document in inputs])


def _refuse_shifted_text(reading: Reading) -> None:
    at_odds = [p for p in reading.problems if p.handling is Handling.NOTED and p.line]
    if len(at_odds) > max(sum(len(document.entities) for document in reading.documents) / 4, 2):
        cause = "So many spans are off that the text must have been changed."
        raise Unusable(f"{at_odds[0]} {cause}", at_odds)


def _with_agreement(documents: list[Document], path: Path) -> list[Document]:
    try:
        numbers = map(float, File.at(path).decode().text.split())
        return [replace(document, silver=number) for document, number in zip(documents, numbers, strict=True)]
    except ValueError:
        raise InputError(f"{path}: expected one number for each of the {len(documents)} documents.") from None
