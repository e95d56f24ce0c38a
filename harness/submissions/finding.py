"""Finds the runs in a submission, by its task's layout, and tells what each one answers."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from operator import attrgetter
from pathlib import PurePosixPath

from harness.submissions.base import SPLITS, Layout, Part, Submission, sharing
from harness.submissions.reading import read_part, without_texts
from harness.submissions.run_files import DdiFiles, RunFiles
from harness.submissions.run_folder import RunFolder
from harness.submissions.scenario_folders import ScenarioFolders, ScenarioFolders2021
from harness.tasks.corpus import Corpus
from harness.tasks.task import Scenario
from scorer import Document, InputError
from scorer.extensions import Registry
from scorer.files import EMPTY, is_clutter
from scorer.formats import catalogue, sorting
from scorer.problems import Log, Problem, some

_BUILTIN = RunFiles(), RunFolder(), ScenarioFolders(), ScenarioFolders2021(), DdiFiles()
LAYOUTS: dict[str, Layout] = {layout.name: layout for layout in _BUILTIN}
REGISTRY = Registry("layout", Layout, LAYOUTS)


def layout_of(corpus: Corpus) -> Layout:
    task = corpus.task
    if task.declared.layout:
        layout = REGISTRY.find(task.declared.layout, task.file.parent)
        for scenario in task.scenarios:
            if not all(map(scenario.has_input_of, sharing(layout, task.scenarios, scenario))):
                raise InputError(
                    f"{task.file}: the layout {layout.name} has one place for scenarios with different "
                    "inputs. Choose another."
                )
        if isinstance(layout, ScenarioFolders) and not task.declared.scenario:
            raise InputError(f"{task.file}: the layout {layout.name} needs [[scenario]] tables. Add one.")
        if layout.can_be_one_file and corpus.output_format.is_folder:
            raise InputError(
                f"{task.file}: a run in {corpus.output_format.name} is no single file. Remove 'layout'."
            )
        return layout
    if task.declared.scenario:
        return ScenarioFolders()
    return RunFolder() if corpus.output_format.is_folder else RunFiles()


def parts_of(
    layout: Layout, submission: Submission, split: str | None, *, every_split: bool = False
) -> list[Part]:
    """Where folders name their split, only those of `split` count; else the first one there, or all."""
    _refuse_other_formats(submission)
    if not (parts := layout.parts(submission)):
        format = submission.corpus.output_format
        others = f", and not {some(list(map(str, submission.files)))}" if submission.files else ""
        raise InputError(
            f"{submission.path}: found no predictions here. "
            f"Expected {format.name} files whose names end in {format.written_suffix}{others}."
        )
    named = [part for part in parts if part.is_in_split_folder]
    if not named:
        return parts
    there = [name for name in SPLITS if any(part.split == name for part in named)]
    if split and split not in there:
        raise InputError(
            f"{submission.path}: there is no {split} folder, only {', '.join(there)}. Check --split."
        )
    splits = [split] if split else there if every_split else there[:1]
    wanted = [part for part in named if part.split in splits]
    # Copies of a run in deeper folders, such as backups, are not runs.
    depth = min(len(part.place.parts) for part in wanted)
    return [part for part in wanted if len(part.place.parts) == depth]


def parts_in_any_format(layout: Layout, submission: Submission, split: str | None) -> list[Part]:
    """The organisers would take only the task's format, but one run can be scored in any."""
    ours, files = submission.corpus.format_of(submission.files), submission.files

    def as_other_format() -> list[Part]:
        other = catalogue.detect(files)
        is_other = other and not isinstance(ours, type(other))
        return [replace(submission.as_one_run(), other_format=other)] if is_other else []

    if ours.is_folder and submission.is_lone_file and len(files) == 1 and (parts := as_other_format()):
        return parts  # PubTator in a .txt would pass for half of a brat pair
    if sorting.project_files(files) and (parts := as_other_format()):
        return parts  # an export's source texts would pass for runs
    try:
        return parts_of(layout, submission, split)
    except InputError:
        with suppress(InputError):  # its remedies are for a corpus
            if parts := as_other_format():
                return parts
        raise


def _refuse_other_formats(submission: Submission) -> None:
    ours = submission.corpus.format_of(submission.files)
    foreign = (name.suffix for name in submission.files if name.suffix.lower() not in ours.endings)
    for other in filter(None, map(catalogue.by_suffix, foreign)):
        # In a folder, another format matters only if its files would be taken for ours.
        if submission.is_lone_file or (other.is_folder and set(other.companions) & set(ours.endings)):
            remedy = "Use `convert` first, on a copy with the texts" if other.can_read else "Write it as that"
            raise InputError(
                f"{submission.path}: this is {other.name}, and the task takes {ours.name}. {remedy}."
            )


def layout_problems(layout: Layout, submission: Submission, parts: Sequence[Part]) -> list[Problem]:
    log = Log(str(submission.path), [])
    for file in (file for part in parts if not part.other_format for file in part.files):
        layout.check_name(file.name, log)
    if not submission.is_lone_file:
        layout.check(submission, parts, log)
        clutter = (name for path in submission.tree for name in path.parts if is_clutter(PurePosixPath(name)))
        for name in dict.fromkeys(clutter):
            if name != EMPTY and not any(name in problem.cause for problem in log.problems):
                log.note(None, f"{name} is no part of a submission. Leave it out.")
    return log.problems


def answering(layout: Layout, corpus: Corpus, parts: Sequence[Part], number: int | None) -> list[Part]:
    """The parts that are named for a scenario or, if none is, those that are named for none."""
    if number is None:
        return list(parts)
    sharers = sharing(layout, corpus.task.scenarios, corpus.task.scenario(number))
    return [part for part in parts if part.scenario in sharers] or [p for p in parts if p.scenario is None]


def served(
    layout: Layout, corpus: Corpus, answered: Scenario, predicted: Sequence[Document]
) -> list[Scenario]:
    """Where one file answers several scenarios: those for which it holds anything."""
    shared = sharing(layout, corpus.task.scenarios, answered)
    if len(shared) == 1:
        return shared
    return [own for own in shared if any(map(corpus.metric_of(own).has_gold, predicted))] or [answered]


def identify(corpus: Corpus, part: Part, split: str | None, scenario: int | None) -> tuple[str, Scenario]:
    """What a part answers: as the user or its folders say, or else by the documents that it holds."""
    split = split or (part.split if part.is_in_split_folder else None)
    chosen = corpus.task.scenario(scenario) if scenario is not None else part.scenario
    splits = [split] if split else [*["test"] * bool(corpus.task.sources("test")), "dev", "holdout", "train"]

    def candidates(name: str) -> list[Scenario]:
        """An answer to supplied entities is named for its scenario, so one with no name is rather another's."""
        return [chosen] if chosen else sorted(corpus.scenarios(name), key=lambda own: own.given)

    first = next(iter(candidates(splits[0])), corpus.task.scenarios[0])
    # Files are slow to read, so those that cannot change the answer are left unread.
    if split and (chosen or len(corpus.task.sources(split)) < 2):
        return split, first
    held = part.format(corpus).inputs(part.files)
    if not corpus.task.is_builtin and not any(document.text for document in held):
        held = []  # its ids alone settle nothing, as the splits may be numbered alike
    has_one_test = chosen or len(corpus.task.sources("test")) == 1
    is_test = part.split in (None, "test") and has_one_test and not split
    if is_test and "test" in first.sources and _answer_all(corpus, held, corpus.documents("test", first)):
        return "test", first
    if not split and len(corpus.pool) < 2:  # nothing can be cut from one training document
        splits = [name for name in splits if corpus.task.sources(name)]
    options = [(name, own) for name in splits for own in candidates(name)]
    if not held:  # without texts, it can be read only beside its input
        readings = (read_part(corpus, part, corpus.documents(*option)) for option in options)
        held = [document for reading in readings for document in reading.documents if document.text]
        if not split or without_texts(corpus, part):
            _refuse_namesakes(corpus, part, held)

    def fit(option: tuple[str, Scenario]) -> tuple[int, int, bool, bool, int]:
        there = corpus.documents(*option)
        key = _key_for([*held, *there])
        shared = len(set(map(key, held)) & set(map(key, there)))
        # Splits may number their documents alike, and then the texts decide.
        same_texts = len({d.text for d in held} & {d.text for d in there})
        return (
            shared,
            same_texts,
            option[0] == part.split,
            corpus.has_gold(option[0]),
            -len(there) if shared else 0,
        )

    return max(options, key=fit)


def _refuse_namesakes(corpus: Corpus, part: Part, held: Sequence[Document]) -> None:
    if len({(d.id, d.text) for d in held}) > len({d.id for d in held}):
        first = next(iter(without_texts(corpus, part) or part.files))
        raise InputError(
            f"{part.files[first].name}: it has no text, and several of the task's texts have "
            "the same name. Give --split, and --scenario if the task has any."
        )


def _answer_all(corpus: Corpus, held: Sequence[Document], there: Sequence[Document]) -> bool:
    """Whether they are among these documents, and leave out none that has gold."""
    with_gold = list(filter(corpus.metric.has_gold, there))
    same_texts = {d.text for d in held} <= {"", *(d.text for d in there)}
    key = _key_for([*held, *there])
    is_between = set(map(key, with_gold)) <= set(map(key, held)) <= set(map(key, there))
    return bool(with_gold) and same_texts and is_between


def _key_for(documents: Sequence[Document]) -> Callable[[Document], str]:
    """A sentence's id is often just its line, so its text tells more. But an answer may have nothing but ids."""
    return attrgetter("text" if all(d.is_sentence and d.text for d in documents) else "id")
