"""Would the organisers' scorer read a submission as it was meant?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from harness import atomic
from harness.converting import refuse_overwriting, write_documents
from harness.submissions.layout import STEM, Part, identify, is_lone_file, parts_of
from harness.submissions.layout_rules import layout_problems
from harness.tasks.corpus import Corpus
from scorer import Document, InputError
from scorer.files import File, Tree, is_archive
from scorer.formats import catalogue
from scorer.problems import Handling, Log, Problem, Reading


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


def validate(
    task: str | Path,
    path: str | Path,
    *,
    split: str | None = None,
    scenario: int | None = None,
    input: str | Path | None = None,
    fix: str | Path | None = None,
) -> Validation:
    """Checks a file, folder or zip against the input that it answers. It needs no gold."""
    corpus, path = Corpus(task, with_tokens=False), Path(path)
    tree = catalogue.files_at(path, keep_clutter=True)
    inputs = _read_input(corpus, Path(input)) if input else None
    problems, answers = examine(corpus, path, tree, split, scenario, inputs)
    if fix is None or any(p.is_fault and p.handling is not Handling.REPAIRED for p in problems):
        return Validation(problems)
    if (split or scenario) and len(answers) < len(parts_of(corpus, path, tree, None, every_split=True)):
        raise InputError("the copy would lack what --split or --scenario leaves out. Drop them.")
    _write_copy(corpus, path, Path(fix), answers)
    return Validation(problems, Path(fix))


def examine(
    corpus: Corpus,
    path: Path,
    tree: Tree,
    split: str | None,
    scenario: int | None = None,
    inputs: Sequence[Document] | None = None,
) -> tuple[list[Problem], list[tuple[Part, list[Document]]]]:
    """Every problem of the files in `tree`, which are or will be at `path`, and what each part says."""
    problems: list[Problem] = []
    try:
        parts = parts_of(corpus, path, tree, split, every_split=True)
    except InputError as error:
        Log(str(path), problems).refuse(None, str(error).removeprefix(f"{path}: "))
        return problems, []
    problems += layout_problems(corpus, path, tree, parts)

    answers = []
    for part in parts:
        if scenario is not None and part.scenario not in (None, corpus.task.scenario(scenario)) and parts[1:]:
            continue
        expected, given = inputs, None
        if expected is None:
            default = "test" if corpus.task.sources("test") else None
            found_split, answered = identify(
                corpus, part, split or (None if part.split else default), scenario
            )
            expected = corpus.documents(found_split, answered)
            given = expected if answered.given else None
        try:
            reading = part.read(corpus, expected)
        except InputError as error:
            reading = Reading()
            file, _, cause = str(error).partition(": ")
            reading.log(file).refuse(None, cause)
        problems += sorted(reading.problems, key=lambda problem: (problem.file, problem.line or 0))
        log = Log(next(iter(part.files.values())).name, problems)
        for kind, count in reading.passed_over.items():
            log.note(None, f"{count} {kind} are not scored, and --fix leaves them out.")
        if given:
            _check_given(corpus, given, reading.documents, log)
        answers.append((part, reading.documents))
    return problems, answers


def _read_input(corpus: Corpus, path: Path) -> list[Document]:
    if corpus.format.name == "brat-sentences" and is_lone_file(path):
        assert corpus.format.read
        text = File.at(path.with_suffix(".txt") if path.suffix == ".ann" else path)
        return corpus.format.read({PurePosixPath("input.txt"): text}, None, False).usable()
    return catalogue.read(path).usable()


def _check_given(corpus: Corpus, given: Sequence[Document], found: Sequence[Document], log: Log) -> None:
    listed = {document.id: set(corpus.metric.normalised(document).entities) for document in found}
    if lost := sum(len(set(corpus.metric.normalised(d).entities) - listed.get(d.id, set())) for d in given):
        log.note(None, f"{lost} of the given entities are absent or changed, and relations need them.")


def _write_copy(corpus: Corpus, path: Path, out: Path, answers: list[tuple[Part, list[Document]]]) -> None:
    refuse_overwriting(out, [path], corpus.output_format)
    if is_lone_file(path) or (not answers[0][0].folder.parts and not is_archive(out)):
        write_documents(answers[0][1], out, corpus.output_format, stem=STEM)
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

    atomic.write_files(out, files())
