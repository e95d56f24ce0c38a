"""Checks a submission, and writes a clean copy of it."""

from dataclasses import replace
from pathlib import Path

from harness.store.exports import write_documents
from harness.store.protection import Protected
from harness.store.writing import Writer
from harness.submissions.base import Layout, Part, Submission, written_at
from harness.submissions.finding import layout_of, parts_of
from harness.submissions.validation import Validation, examine
from harness.tasks.corpus import Corpus
from scorer import Document, InputError
from scorer.files import is_archive
from scorer.formats import catalogue
from scorer.problems import Handling


def validate(
    task: str | Path,
    path: str | Path,
    *,
    split: str | None = None,
    scenario: int | None = None,
    input: str | Path | None = None,
    fix: str | Path | None = None,
    force: bool = False,
) -> Validation:
    """Checks a submission against the input that it answers. It needs no gold, and is true if valid.

    Args:
        task: A task's name or file.
        path: A file, a folder or a zip.
        split: What it answers. By default, the test input.
        scenario: Only this scenario.
        input: The input that it answers, in place of the task's.
        fix: Where to write a clean copy, if every error has a sure repair.
        force: In a folder, replace texts and annotations that have other content.

    Example:
        >>> assert validate("testlink-es", "run1.txt")
    """
    corpus, path = Corpus(task, with_tokens=False), Path(path)
    layout, submission = layout_of(corpus), Submission.at(corpus, path)
    if input:
        submission = replace(submission, inputs=_read_input(corpus, Path(input)))
    problems, answers = examine(layout, submission, split, scenario)
    if fix is None or any(p.is_fault and p.handling is not Handling.REPAIRED for p in problems):
        return Validation(problems)
    if (split or scenario) and len(answers) < len(parts_of(layout, submission, None, every_split=True)):
        raise InputError("the copy would lack what --split or --scenario leaves out. Drop them.")
    protected = Protected([path, Path(input)] if input else [path], corpus.task.paths)
    _write_copy(Writer(protected, force), layout, submission, Path(fix), answers)
    return Validation(problems, Path(fix))


def _read_input(corpus: Corpus, path: Path) -> list[Document]:
    files = catalogue.files_at(path)
    is_own = corpus.task.declared.format and any(
        name.suffix.lower() in corpus.format.endings for name in files
    )
    if is_own and (documents := corpus.format.inputs(files)):
        return documents
    return catalogue.read(path).usable()


def _write_copy(
    writer: Writer,
    layout: Layout,
    submission: Submission,
    out: Path,
    answers: list[tuple[Part, list[Document]]],
) -> None:
    format = submission.corpus.output_format
    if out.suffix.lower() in set(submission.corpus.format.suffixes) - set(format.endings):
        raise InputError(
            f"{out}: the copy will be in {format.name}. End its name in {format.written_suffix}."
        )
    teams = {part.run.rpartition("/")[0] for part, _ in answers}
    for_organisers = is_archive(submission.path) or (is_archive(out) and len(teams) == 1)
    first, documents = answers[0]
    if submission.is_lone_file or not (first.place.parts or is_archive(out)):
        stem = layout.clean_stem(submission, first, for_organisers=False)
        write_documents(writer, documents, out, format, stem)
        return
    stems = (layout.clean_stem(submission, part, for_organisers=for_organisers) for part, _ in answers)
    writer.files(
        out,
        (
            piece
            for stem, (_, own) in zip(stems, answers, strict=True)
            for piece in written_at(stem, format, own)
        ),
    )
