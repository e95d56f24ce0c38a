"""The layout of TESTLINK, and of most tasks: each run is one file."""

import re
from collections.abc import Sequence
from dataclasses import replace

from harness.submissions.base import Layout, Part, Submission, most_runs, run_in
from harness.tasks.task import Scenario
from scorer.files import is_archive
from scorer.formats.sorting import paperwork
from scorer.problems import Log, Official


class RunFiles(Layout):
    """A scenario that supplies entities has another input, and so a file of its own: `run1-scenario2`."""

    name = "files"
    can_be_one_file = True

    def stem(self, split: str, run: int, scenario: Scenario) -> str:
        return f"run{run}{_ending(scenario)}"

    def parts(self, submission: Submission) -> list[Part]:
        corpus = submission.corpus
        is_in_corpus_format = corpus.format_of(submission.files) is not corpus.output_format
        if submission.is_lone_file or (is_in_corpus_format and corpus.is_spread):
            part = submission.as_one_run()
            return [replace(part, scenario=_run_and_scenario(submission, part.run)[1])]
        parts, readmes = [], paperwork(submission.files)
        for place, file in submission.files.items():
            format = corpus.format_of({place: file})
            if place.suffix.lower() in (".txt", *format.suffixes) and place not in readmes:
                name, scenario = _run_and_scenario(submission, place.stem)
                run, split = run_in((*submission.outer_folders, *place.parent.parts, name))
                parts.append(
                    Part(run if split else str(place.with_name(name)), {place: file}, place, split, scenario)
                )
        return parts

    def check(self, submission: Submission, parts: Sequence[Part], log: Log) -> None:
        most = most_runs(self, submission.corpus)
        is_one_team = is_archive(submission.path) or len({part.place.parent for part in parts}) == 1
        if is_one_team and most and (runs := len({part.run for part in parts})) > most:
            log.note(None, f"there are {runs} runs, and the task allows {most}.")


def _ending(scenario: Scenario) -> str:
    return f"-{scenario.folder}" if scenario.given and scenario.folder else ""


def _run_and_scenario(submission: Submission, stem: str) -> tuple[str, Scenario | None]:
    for scenario in submission.corpus.task.scenarios:
        if (ending := _ending(scenario)) and stem.removesuffix(ending) not in (stem, ""):
            return stem.removesuffix(ending), scenario
    return stem, None


class DdiFiles(RunFiles):
    """DDIExtraction 2013 names a run's file for its team."""

    name = "ddi-2013"

    def stem(self, split: str, run: int, scenario: Scenario) -> str:
        return f"task9.2_relboard_{run}"

    def check_name(self, name: str, log: Log) -> None:
        if ".txt" not in name:
            cause = f"the official scorer takes lines of pairs in a .txt file, and would write over {name}."
            log.note(None, cause, Official.STOPS)
        elif not re.fullmatch(r"task9\.2_.+_.+\.txt", name):
            log.note(None, f"the organisers ask for a name like task9.2_TEAM_1.txt, and not {name}.")
