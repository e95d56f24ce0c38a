"""Would the organisers' scorer read a submission as it was meant?"""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from harness import atomic
from harness.submissions.layout import SPLIT_FOLDERS, STEM, Part, identify, is_lone_file, parts_of
from harness.tasks.corpus import Corpus
from harness.tasks.task import Scenario
from scorer import Document, InputError
from scorer.files import EMPTY, File, Tree, is_archive, is_clutter
from scorer.formats import catalogue
from scorer.problems import Handling, Log, Official, Problem, Reading

MOST_RUNS = {"pubtator": 2, "brat-sentences": 3}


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
    log = Log(str(path), problems)
    try:
        parts = parts_of(corpus, path, tree, split, every_split=True)
    except InputError as error:
        log.refuse(None, str(error).removeprefix(f"{path}: "))
        return problems, []
    if not is_lone_file(path):
        _check_layout(corpus, path, tree, parts, log)

    answers = []
    for part in parts:
        if scenario is not None and part.scenario not in (None, corpus.task.scenario(scenario)) and parts[1:]:
            continue
        expected, given = inputs, None
        if expected is None:
            default = "test" if corpus.task.sources("test") else None
            found_split, answered = identify(corpus, part, split or part.split or default, scenario)
            expected = corpus.documents(found_split, answered)
            given = expected if answered.given else None
        try:
            reading = part.read(corpus, expected)
        except InputError as error:
            reading = Reading()
            file, _, cause = str(error).partition(": ")
            reading.log(file).refuse(None, cause)
        problems += sorted(reading.problems, key=lambda problem: (problem.file, problem.line or 0))
        if lost := +reading.passed_over:
            cause = " and ".join(f"{count} {kind}" for kind, count in lost.items())
            Log(next(iter(part.files.values())).name, problems).note(
                None, f"{cause} are not scored, and --fix leaves them out."
            )
        if given:
            _check_given(
                corpus, given, reading.documents, Log(next(iter(part.files.values())).name, problems)
            )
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


def _check_layout(corpus: Corpus, path: Path, tree: Tree, parts: Sequence[Part], log: Log) -> None:
    scenarios = [scenario for scenario in corpus.task.scenarios if scenario.folder]
    # A split's folder holds the runs, and a run's the scenarios.
    teams: dict[PurePosixPath, dict[str, set[int | None]]] = defaultdict(lambda: defaultdict(set))
    for part in parts if scenarios else ():
        if part.scenario and len(part.folder.parts) >= 2:
            teams[part.folder.parent.parent][part.folder.parent.name].add(part.scenario.number)
    if scenarios and is_archive(path) and not (teams and all(str(team) in SPLIT_FOLDERS for team in teams)):
        cause = f"the zip's root must hold {parts[0].split or 'test'}/run1/…, but the scenarios are under "
        cause += f"'{parts[0].folder.parent}'. Zip the {parts[0].split or 'test'} folder itself, not the one around it."
        (log.repair if len(teams) <= 1 and parts[0].scenario else log.refuse)(None, cause, Official.STOPS)
    if (
        not scenarios
        and is_archive(path)
        and len(parts) > MOST_RUNS.get(corpus.output_format.name, len(parts))
    ):
        log.note(
            None, f"there are {len(parts)} runs, and the task allows {MOST_RUNS[corpus.output_format.name]}."
        )
    for team, runs in teams.items():
        # Runs may be checked in any folder, but only a split's folder is sent as it is.
        if (team.name or path.resolve().name) in SPLIT_FOLDERS:
            _check_strays(team, runs, tree, log)
        elif team.name and not is_archive(path):
            log.refuse(None, f"the runs are in '{team}', where they will not be found. Name it test or dev.")
        _check_runs(team, runs, scenarios, tree, log)
    for name in dict.fromkeys(
        _clutter(inner)
        for inner in tree
        if is_clutter(inner) and inner.parent not in teams and inner.name != EMPTY
    ):
        log.note(None, f"{name} is no part of a submission. Leave it out.")
    for part in parts if scenarios else ():
        if part.scenario and any(inner.stem != STEM for inner in part.files if inner.suffix == ".ann"):
            log.repair(
                None,
                f"the files of {part.scenario.folder} must be named {STEM}.txt and {STEM}.ann.",
                Official.STOPS,
            )


def _clutter(inner: PurePosixPath) -> str:
    return next(name for name in inner.parts if is_clutter(PurePosixPath(name)))


def _check_strays(team: PurePosixPath, runs: Container[str], tree: Tree, log: Log) -> None:
    names = dict.fromkeys(inner.relative_to(team).parts[0] for inner in tree if inner.is_relative_to(team))
    for stray in (team / name for name in names if name not in runs):
        cause = (
            f"{stray} stands beside the runs, counts as an empty run, and zeroes every scenario. Remove it."
        )
        log.repair(None, cause, Official.MISREADS)


def _check_runs(
    team: PurePosixPath, runs: dict[str, set[int | None]], scenarios: Sequence[Scenario], tree: Tree, log: Log
) -> None:
    if len(runs) > (most := MOST_RUNS["brat-sentences"]):
        log.refuse(None, f"{team} holds {len(runs)} runs. Keep at most {most}.")
    inside = [inner.relative_to(team) for inner in tree if inner.is_relative_to(team)]
    folders = {scenario.folder for scenario in scenarios}
    for inner in inside:
        is_annotation = inner.parts[0] in runs and inner.suffix == ".ann" and not is_clutter(inner)
        if is_annotation and (inner.parent.name not in folders or team / inner.with_stem(STEM) not in tree):
            cause = f"{team / inner} would not be read. Expected {STEM}.ann in {', '.join(sorted(folders))}."
            log.refuse(None, cause, Official.MISREADS)
    for scenario in scenarios:
        lacking = [run for run, has in runs.items() if scenario.number not in has]
        if len(lacking) == len(runs):
            log.note(None, f"no run in {team} has {scenario.folder}, which gets no result.")
        elif lacking:
            cause = f"{team / lacking[0]} lacks {scenario.folder}, which zeroes it for every run. Add it."
            log.refuse(None, cause, Official.MISREADS)


def _write_copy(corpus: Corpus, path: Path, out: Path, answers: list[tuple[Part, list[Document]]]) -> None:
    from harness.converting import refuse_overwriting, write_documents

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
