"""The layouts of eHealth-KD: SPLIT/RUN/SCENARIO/scenario.ann. Breaking a rule can zero a score without a word."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from harness.submissions.base import SPLIT_OF_FOLDER, SPLITS, Layout, Part, Submission, most_runs, run_in
from harness.tasks.task import Scenario
from scorer import InputError
from scorer.files import Tree, is_archive, is_clutter
from scorer.formats.builtin import BratSentences
from scorer.problems import Log, Official

Runs = dict[str, set[str]]
"""The scenario folders of each run."""


class ScenarioFolders(Layout):
    """As in 2020."""

    name = "scenarios"
    file_stem = "scenario"
    split_folders: Mapping[str, str] = {split: split for split in SPLITS}

    def stem(self, split: str, run: int, scenario: Scenario) -> str:
        return self._path(split, f"run{run}", scenario)

    def _path(self, split: str, run: str, scenario: Scenario) -> str:
        return f"{self.split_folders.get(split, split)}/{run}/{scenario.folder}/{self.file_stem}"

    def parts(self, submission: Submission) -> list[Part]:
        folders: dict[PurePosixPath, Tree] = defaultdict(dict)
        for name, file in submission.files.items():
            if (folder := self._folder_of(submission, name)) is not None:
                folders[folder][name] = file
        parts = [_part_at(submission, folder, files) for folder, files in folders.items()]
        return [part for part in parts if part.scenario] or self._as_one_answer(submission)

    def _folder_of(self, submission: Submission, name: PurePosixPath) -> PurePosixPath | None:
        """That of the answer which a file belongs to, if it belongs to one."""
        if not _has_files_by_document(submission):
            return name.parent if name.stem == self.file_stem else None
        scenarios = [scenario.folder for scenario in submission.corpus.task.scenarios]
        return next((folder for folder in name.parents if folder.name in scenarios), PurePosixPath())

    def _as_one_answer(self, submission: Submission) -> list[Part]:
        """Files under other names can still be scored, if they are all in one place."""
        folders = {name.parent for name in _answers(submission, submission.files)}
        if not submission.is_lone_file and len(folders) != 1:
            example = self.stem("test", 1, submission.corpus.task.scenarios[0])
            suffix = submission.corpus.output_format.written_suffix
            raise InputError(f"{submission.path}: found no predictions here. Expected {example}{suffix}.")
        part = _part_at(submission, next(iter(folders), PurePosixPath()), submission.files)
        return [replace(part, place=PurePosixPath()) if part.scenario else submission.as_one_run()]

    def clean_stem(self, submission: Submission, part: Part, *, for_organisers: bool) -> str:
        if part.scenario and for_organisers:  # their zip has the split's folder at its root
            return self._path(part.split or "test", part.place.parent.name or "run1", part.scenario)
        return str(part.place / self.file_stem)

    def origin(self, submission: Submission, part: Part) -> Path:
        place = (submission.path / part.place).absolute()
        folders = (
            own for own in (place, *place.parents) if part.scenario and own.name == part.scenario.folder
        )
        return next((folder.parent for folder in folders), place)

    def check(self, submission: Submission, parts: Sequence[Part], log: Log) -> None:
        splits: dict[PurePosixPath, Runs] = defaultdict(lambda: defaultdict(set))
        stem, by_document = self.file_stem, _has_files_by_document(submission)
        for part in parts:
            if part.scenario and len(part.place.parts) >= 2:
                splits[part.place.parent.parent][part.place.parent.name].add(part.scenario.folder)
            elif (
                part.scenario
                and not by_document
                and any(name.stem != stem for name in _answers(submission, part.files))
            ):
                cause = f"the files of {part.scenario.folder} must be named {stem}.txt and {stem}.ann."
                log.repair(None, cause, Official.STOPS)
        if is_archive(submission.path):
            self._check_root(parts, list(splits), log)
        most = most_runs(self, submission.corpus)
        scenarios = [scenario.folder for scenario in submission.corpus.task.scenarios]
        for folder, runs in splits.items():
            inside = [name.relative_to(folder) for name in submission.tree if name.is_relative_to(folder)]
            # Runs may be checked in any folder, but only a split's folder is sent as it is.
            if (folder.name or submission.path.resolve().name) in self.split_folders.values():
                self._check_split_folder(folder, runs, inside, log)
            elif folder.name and not is_archive(submission.path):
                names = f"{self.split_folders['test']} or {self.split_folders['dev']}"
                log.refuse(
                    None, f"the runs are in '{folder}', where they will not be found. Name it {names}."
                )
            if most and len(runs) > most:
                log.refuse(None, f"{folder} holds {len(runs)} runs. Keep at most {most}.")
            for name in _answers(submission, inside):
                if by_document:
                    is_misplaced = set(scenarios).isdisjoint(name.parts[1:2])
                else:
                    is_misplaced = name.parent.name not in scenarios or name.with_stem(stem) not in inside
                if is_misplaced and name.parts[0] in runs and not is_clutter(name):
                    expected = f"{'it' if by_document else stem + name.suffix} in {', '.join(scenarios)}"
                    log.refuse(
                        None, f"{folder / name} would not be read. Expected {expected}.", Official.MISREADS
                    )
            for scenario in _scenarios_of(submission, folder):
                if lacking := [run for run, has in runs.items() if scenario not in has]:
                    self._report_absent(scenario, folder, lacking, len(lacking) == len(runs), log)

    def _check_root(self, parts: Sequence[Part], splits: Sequence[PurePosixPath], log: Log) -> None:
        if splits and all(str(folder) in self.split_folders.values() for folder in splits):
            return
        split = self.split_folders[parts[0].split or "test"]
        cause = (
            f"the zip's root must hold {split}/run1/…, but the scenarios are under '{parts[0].place.parent}'. "
            f"Zip the {split} folder itself."
        )
        is_one_team = len({folder.parent for folder in splits}) <= 1 and parts[0].scenario
        (log.repair if is_one_team else log.refuse)(None, cause, Official.STOPS)

    def _check_split_folder(
        self, folder: PurePosixPath, runs: Runs, inside: list[PurePosixPath], log: Log
    ) -> None:
        for stray in dict.fromkeys(folder / name.parts[0] for name in inside if name.parts[0] not in runs):
            cause = f"{stray} stands beside the runs, and as an empty run zeroes every scenario. Remove it."
            log.repair(None, cause, Official.MISREADS)

    def _report_absent(
        self, scenario: str, folder: PurePosixPath, lacking: list[str], from_all: bool, log: Log
    ) -> None:
        if from_all:
            log.note(None, f"no run in {folder} has {scenario}, which gets no result.")
        else:
            cause = f"{folder / lacking[0]} lacks {scenario}, which zeroes it for every run. Add it."
            log.refuse(None, cause, Official.MISREADS)


class ScenarioFolders2021(ScenarioFolders):
    """The scorer of 2021 looks for run1 to run3 by name, and expects every scenario in each."""

    name = "scenarios-2021"
    most_runs = 3
    file_stem = "output"
    split_folders: Mapping[str, str] = {
        "test": "testing",
        "dev": "develop",
        "train": "training",
        "holdout": "holdout",
    }

    def _check_split_folder(
        self, folder: PurePosixPath, runs: Runs, inside: list[PurePosixPath], log: Log
    ) -> None:
        for run in runs:
            if run not in ("run1", "run2", "run3"):
                cause = f"{folder / run} would not be read. Name it run1, run2 or run3."
                log.refuse(None, cause, Official.MISREADS)
        if len(runs) > 1:
            log.note(None, f"the official scorer calls the last run in {folder} the best, whatever its F1.")

    def _report_absent(
        self, scenario: str, folder: PurePosixPath, lacking: list[str], from_all: bool, log: Log
    ) -> None:
        log.refuse(None, f"{folder / lacking[0]} lacks {scenario}, which stops the official scorer. Add it.")


def _part_at(submission: Submission, folder: PurePosixPath, files: Tree) -> Part:
    *leading, name = *submission.outer_folders, *folder.parts
    scenario = next((own for own in submission.corpus.task.scenarios if own.folder == name), None)
    run, split = run_in(leading)
    return Part(run, files, folder, split, scenario)


def _has_files_by_document(submission: Submission) -> bool:
    format = submission.corpus.output_format
    return format.is_folder and not isinstance(format, BratSentences)


def _scenarios_of(submission: Submission, split_folder: PurePosixPath) -> list[str]:
    """The folders that a run needs there. A scenario may have no test input."""
    is_test = SPLIT_OF_FOLDER.get(split_folder.name) == "test"
    return [own.folder for own in submission.corpus.task.scenarios if not is_test or "test" in own.sources]


def _answers(submission: Submission, names: Sequence[PurePosixPath] | Tree) -> list[PurePosixPath]:
    """The files that hold annotations."""
    suffixes = submission.corpus.output_format.suffixes
    return [name for name in names if name.suffix.lower() in suffixes]
