"""The organisers' rules for a submission's folders. Breaking one can zero a score without a word."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from harness.submissions.layout import SPLIT_FOLDERS, STEM, Part, is_lone_file
from harness.tasks.corpus import Corpus
from scorer.files import EMPTY, Tree, is_archive, is_clutter
from scorer.problems import Log, Official, Problem

Runs = dict[str, set[str]]
"""The scenario folders of each run."""


def most_runs(corpus: Corpus) -> int:
    if corpus.task.scenarios[0].folder:
        return 3
    return 2 if corpus.output_format.name == "pubtator" else 1


def layout_problems(corpus: Corpus, path: Path, tree: Tree, parts: Sequence[Part]) -> list[Problem]:
    log = Log(str(path), [])
    if is_lone_file(path):
        return []
    splits: dict[PurePosixPath, Runs] = defaultdict(lambda: defaultdict(set))
    for part in parts:
        if part.scenario and len(part.folder.parts) >= 2:
            splits[part.folder.parent.parent][part.folder.parent.name].add(part.scenario.folder)
        elif part.scenario and any(inner.stem != STEM for inner in part.files if inner.suffix == ".ann"):
            cause = f"the files of {part.scenario.folder} must be named {STEM}.txt and {STEM}.ann."
            log.repair(None, cause, Official.STOPS)
    if is_archive(path):
        _check_archive(corpus, parts, list(splits), log)
    for folder, runs in splits.items():
        inside = [inner.relative_to(folder) for inner in tree if inner.is_relative_to(folder)]
        # Runs may be checked in any folder, but only a split's folder is sent as it is.
        if (folder.name or path.resolve().name) in SPLIT_FOLDERS:
            for stray in dict.fromkeys(
                folder / inner.parts[0] for inner in inside if inner.parts[0] not in runs
            ):
                cause = (
                    f"{stray} stands beside the runs, and as an empty run zeroes every scenario. Remove it."
                )
                log.repair(None, cause, Official.MISREADS)
        elif folder.name and not is_archive(path):
            log.refuse(
                None, f"the runs are in '{folder}', where they will not be found. Name it test or dev."
            )
        _check_runs(corpus, folder, runs, inside, log)

    loose = (inner for inner in tree if is_clutter(inner) and inner.parent not in splits)
    clutter = (next(name for name in inner.parts if is_clutter(PurePosixPath(name))) for inner in loose)
    for name in dict.fromkeys(name for name in clutter if name != EMPTY):
        log.note(None, f"{name} is no part of a submission. Leave it out.")
    return log.problems


def _check_archive(corpus: Corpus, parts: Sequence[Part], splits: Sequence[PurePosixPath], log: Log) -> None:
    if not corpus.task.scenarios[0].folder:
        if len(parts) > most_runs(corpus):
            log.note(None, f"there are {len(parts)} runs, and the task allows {most_runs(corpus)}.")
    elif not splits or any(str(folder) not in SPLIT_FOLDERS for folder in splits):
        split = parts[0].split or "test"
        cause = (
            f"the zip's root must hold {split}/run1/…, but the scenarios are under '{parts[0].folder.parent}'. "
            f"Zip the {split} folder itself."
        )
        is_one_team = len({folder.parent for folder in splits}) <= 1 and parts[0].scenario
        (log.repair if is_one_team else log.refuse)(None, cause, Official.STOPS)


def _check_runs(
    corpus: Corpus, folder: PurePosixPath, runs: Runs, inside: list[PurePosixPath], log: Log
) -> None:
    if len(runs) > most_runs(corpus):
        log.refuse(None, f"{folder} holds {len(runs)} runs. Keep at most {most_runs(corpus)}.")
    scenarios = [scenario.folder for scenario in corpus.task.scenarios]
    for inner in inside:
        is_annotation = inner.parts[0] in runs and inner.suffix == ".ann" and not is_clutter(inner)
        if is_annotation and (inner.parent.name not in scenarios or inner.with_stem(STEM) not in inside):
            cause = f"{folder / inner} would not be read. Expected {STEM}.ann in {', '.join(scenarios)}."
            log.refuse(None, cause, Official.MISREADS)
    for scenario in scenarios:
        lacking = [run for run, has in runs.items() if scenario not in has]
        if len(lacking) == len(runs):
            log.note(None, f"no run in {folder} has {scenario}, which gets no result.")
        elif lacking:
            cause = f"{folder / lacking[0]} lacks {scenario}, which zeroes it for every run. Add it."
            log.refuse(None, cause, Official.MISREADS)
