"""Checks a submission, and writes a clean copy of it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from harness.store.exports import write_documents
from harness.store.protection import Protected
from harness.store.writing import Writer
from harness.submissions.layout import STEM, Part, is_lone_file, parts_of
from harness.submissions.validation import examine
from harness.tasks.corpus import Corpus
from scorer import Document, InputError
from scorer.files import File, is_archive
from scorer.formats import catalogue
from scorer.problems import Handling, Problem


@dataclass(frozen=True)
class Validation:
    problems: list[Problem]
    fixed: Path | None = None
    """Where the clean copy is, if one was asked for and every fault could be repaired."""

    @property
    def faults(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.is_fault]

    @property
    def is_valid(self) -> bool:
        return not self.faults

    def __bool__(self) -> bool:
        return self.is_valid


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
    tree = catalogue.files_at(path, keep_clutter=True)
    inputs = _read_input(corpus, Path(input)) if input else None
    problems, answers = examine(corpus, path, tree, split, scenario, inputs)
    if fix is None or any(p.is_fault and p.handling is not Handling.REPAIRED for p in problems):
        return Validation(problems)
    if (split or scenario) and len(answers) < len(parts_of(corpus, path, tree, None, every_split=True)):
        raise InputError("the copy would lack what --split or --scenario leaves out. Drop them.")
    protected = Protected([path, Path(input)] if input else [path], corpus.task.paths)
    _write_copy(Writer(protected, force), corpus, path, Path(fix), answers)
    return Validation(problems, Path(fix))


def _read_input(corpus: Corpus, path: Path) -> list[Document]:
    if corpus.format.name == "brat-sentences" and is_lone_file(path):
        assert corpus.format.read
        text = File.at(path.with_suffix(".txt") if path.suffix == ".ann" else path)
        return corpus.format.read({PurePosixPath("input.txt"): text}, None, False).usable()
    return catalogue.read(path).usable()


def _write_copy(
    writer: Writer, corpus: Corpus, path: Path, out: Path, answers: list[tuple[Part, list[Document]]]
) -> None:
    if is_lone_file(path) or (not answers[0][0].folder.parts and not is_archive(out)):
        write_documents(writer, answers[0][1], out, corpus.output_format, stem=STEM)
        return
    # A zip, and a copy of one, has the split's folder at its root.
    as_archive = is_archive(path) or (
        is_archive(out) and len({part.run.rpartition("/")[0] for part, _ in answers}) == 1
    )

    def files() -> Iterator[tuple[str, str]]:
        assert corpus.output_format.write
        for part, documents in answers:
            if part.scenario and as_archive:
                run = part.folder.parent.name or "run1"
                part = replace(part, folder=PurePosixPath(part.split or "test", run, part.scenario.folder))
            stem = str(
                part.folder / STEM if part.scenario or not part.folder.name else part.folder.with_suffix("")
            )
            yield from corpus.output_format.write(documents, stem)

    writer.files(out, files())
