"""Would the organisers' scorer read a submission as it was meant?"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.submissions.base import Layout, Part, Submission, most_runs
from harness.submissions.finding import answering, identify, layout_problems, parts_of
from harness.submissions.labels import note_unknown_labels
from harness.submissions.reading import read_part, several_runs
from harness.tasks.corpus import Corpus
from scorer import Document, InputError
from scorer.problems import Log, Problem, Reading

_SEVERITIES = {"reads": "warning", "misreads": "error, silently misread", "stops": "error, stops the scorer"}
"""By what the organisers' scorer does with a problem."""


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

    def lines(self, path: Path) -> list[str]:
        """One for each problem, and then the verdict on the submission at this path."""
        errors = len(self.faults)
        warnings = len(self.problems) - errors
        verdict = f"{path} is {'not valid' if errors else 'valid'}: {errors} errors, {warnings} warnings."
        return [*(f"{problem} [{_SEVERITIES[problem.official]}]" for problem in self.problems), verdict]


def examine(
    layout: Layout,
    submission: Submission,
    split: str | None,
    scenario: int | None = None,
) -> tuple[list[Problem], list[tuple[Part, list[Document]]]]:
    """Every problem of a submission, and what each part says."""
    corpus, path, inputs = submission.corpus, submission.path, submission.inputs
    problems: list[Problem] = []
    try:
        parts = parts_of(layout, submission, split, every_split=True)
        runs = max(({part.run for part in parts if part.split == own.split} for own in parts), key=len)
        if len(runs) > 1 and most_runs(layout, corpus) == 1:
            raise InputError(several_runs(runs))
    except InputError as error:
        Log(str(path), problems).refuse(None, str(error).removeprefix(f"{path}: "))
        return problems, []
    problems += layout_problems(layout, submission, parts)

    answers = []
    for part in answering(layout, corpus, parts, scenario) if parts[1:] else parts:
        expected, given = inputs, None
        if expected is None:
            default = "test" if corpus.task.sources("test") else None
            found_split, answered = identify(
                corpus, part, split or (None if part.split else default), scenario
            )
            expected = corpus.documents(found_split, answered)
            given = [d.without_gold(answered.given) for d in expected] if answered.given else None
        try:
            reading = read_part(corpus, part, expected)
        except InputError as error:
            reading = Reading()
            file, _, cause = str(error).partition(": ")
            reading.log(file).refuse(None, cause)
        problems += sorted(reading.problems, key=lambda problem: (problem.file, problem.line or 0))
        log = Log(next(iter(part.files.values())).name, problems)
        for kind, count in reading.passed_over.items():
            log.note(None, f"{count} {kind} are not scored, and --fix leaves them out.")
        if inputs is None:
            note_unknown_labels(corpus, expected, reading.documents, log)
        if given:
            _check_given(corpus, given, reading.documents, log)
        answers.append((part, reading.documents))
    return problems, answers


def _check_given(corpus: Corpus, given: Sequence[Document], found: Sequence[Document], log: Log) -> None:
    listed = {document.id: set(corpus.metric.normalised(document).entities) for document in found}
    if lost := sum(len(set(corpus.metric.normalised(d).entities) - listed.get(d.id, set())) for d in given):
        log.note(None, f"{lost} of the given entities are absent or changed, and relations need them.")
