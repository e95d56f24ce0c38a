"""The layout of eHealth-KD: SPLIT/RUN/SCENARIO/scenario.ann. Breaking a rule can zero a score without a word."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from harness.submissions.base import SPLIT_FOLDERS, Layout, Part, Submission, most_runs, run_in
from harness.tasks.task import Scenario
from scorer import InputError
from scorer.files import Tree, is_archive, is_clutter
from scorer.problems import Log, Official

STEM = "scenario"

Runs = dict[str, set[str]]
"""The scenario folders of each run."""


class ScenarioFolders(Layout):
    name = "scenarios"

    def stem(self, split: str, run: int, scenario: Scenario) -> str:
        return f"{split}/run{run}/{scenario.folder}/{STEM}"

    def parts(self, submission: Submission) -> list[Part]:
        folders: dict[PurePosixPath, Tree] = defaultdict(dict)
        for name, file in submission.files.items():
            if name.stem == STEM:
                folders[name.parent][name] = file
        parts = [_part_at(submission, folder, files) for folder, files in folders.items()]
        return [part for part in parts if part.scenario] or _as_one_answer(submission)

    def check(self, submission: Submission, parts: Sequence[Part], log: Log) -> None:
        splits: dict[PurePosixPath, Runs] = defaultdict(lambda: defaultdict(set))
        for part in parts:
            if part.scenario and len(part.place.parts) >= 2:
                splits[part.place.parent.parent][part.place.parent.name].add(part.scenario.folder)
            elif part.scenario and any(name.stem != STEM for name in _answers(submission, part.files)):
                cause = f"the files of {part.scenario.folder} must be named {STEM}.txt and {STEM}.ann."
                log.repair(None, cause, Official.STOPS)
        if is_archive(submission.path):
            _check_root(parts, list(splits), log)
        most = most_runs(self, submission.corpus)
        for folder, runs in splits.items():
            inside = [name.relative_to(folder) for name in submission.tree if name.is_relative_to(folder)]
            _check_split_folder(submission, folder, runs, inside, log)
            if most and len(runs) > most:
                log.refuse(None, f"{folder} holds {len(runs)} runs. Keep at most {most}.")
            _check_runs(submission, folder, runs, inside, log)

    def clean_stem(self, submission: Submission, part: Part, *, for_organisers: bool) -> str:
        if part.scenario and for_organisers:  # their zip has the split's folder at its root
            return f"{part.split or 'test'}/{part.place.parent.name or 'run1'}/{part.scenario.folder}/{STEM}"
        return str(part.place / STEM)

    def origin(self, submission: Submission, part: Part) -> Path:
        place = (submission.path / part.place).absolute()
        folders = (
            own for own in (place, *place.parents) if part.scenario and own.name == part.scenario.folder
        )
        return next((folder.parent for folder in folders), place)


def _part_at(submission: Submission, folder: PurePosixPath, files: Tree) -> Part:
    *leading, name = *submission.outer_folders, *folder.parts
    scenario = next((own for own in submission.corpus.task.scenarios if own.folder == name), None)
    run, split = run_in(leading)
    return Part(run, files, folder, split, scenario)


def _answers(submission: Submission, names: Sequence[PurePosixPath] | Tree) -> list[PurePosixPath]:
    """The files that hold annotations."""
    suffixes = submission.corpus.output_format.suffixes
    return [name for name in names if name.suffix.lower() in suffixes]


def _as_one_answer(submission: Submission) -> list[Part]:
    """Files under other names can still be scored, if they are all in one place."""
    folders = {name.parent for name in _answers(submission, submission.files)}
    if not submission.is_lone_file and len(folders) != 1:
        example = ScenarioFolders().stem("test", 1, submission.corpus.task.scenarios[0])
        suffix = submission.corpus.output_format.written_suffix
        raise InputError(f"{submission.path}: found no predictions here. Expected {example}{suffix}.")
    part = _part_at(submission, next(iter(folders), PurePosixPath()), submission.files)
    return [replace(part, place=PurePosixPath()) if part.scenario else submission.as_one_run()]


def _check_root(parts: Sequence[Part], splits: Sequence[PurePosixPath], log: Log) -> None:
    if splits and all(str(folder) in SPLIT_FOLDERS for folder in splits):
        return
    split = parts[0].split or "test"
    cause = (
        f"the zip's root must hold {split}/run1/…, but the scenarios are under '{parts[0].place.parent}'. "
        f"Zip the {split} folder itself."
    )
    is_one_team = len({folder.parent for folder in splits}) <= 1 and parts[0].scenario
    (log.repair if is_one_team else log.refuse)(None, cause, Official.STOPS)


def _check_split_folder(
    submission: Submission, folder: PurePosixPath, runs: Runs, inside: list[PurePosixPath], log: Log
) -> None:
    """Runs may be checked in any folder, but only a split's folder is sent as it is."""
    if (folder.name or submission.path.resolve().name) in SPLIT_FOLDERS:
        for stray in dict.fromkeys(folder / name.parts[0] for name in inside if name.parts[0] not in runs):
            cause = f"{stray} stands beside the runs, and as an empty run zeroes every scenario. Remove it."
            log.repair(None, cause, Official.MISREADS)
    elif folder.name and not is_archive(submission.path):
        log.refuse(None, f"the runs are in '{folder}', where they will not be found. Name it test or dev.")


def _check_runs(
    submission: Submission, folder: PurePosixPath, runs: Runs, inside: list[PurePosixPath], log: Log
) -> None:
    scenarios = [scenario.folder for scenario in submission.corpus.task.scenarios]
    for name in _answers(submission, inside):
        is_misplaced = name.parent.name not in scenarios or name.with_stem(STEM) not in inside
        if is_misplaced and name.parts[0] in runs and not is_clutter(name):
            cause = (
                f"{folder / name} would not be read. Expected {STEM}{name.suffix} in {', '.join(scenarios)}."
            )
            log.refuse(None, cause, Official.MISREADS)
    for scenario in scenarios:
        lacking = [run for run, has in runs.items() if scenario not in has]
        if len(lacking) == len(runs):
            log.note(None, f"no run in {folder} has {scenario}, which gets no result.")
        elif lacking:
            cause = f"{folder / lacking[0]} lacks {scenario}, which zeroes it for every run. Add it."
            log.refuse(None, cause, Official.MISREADS)
