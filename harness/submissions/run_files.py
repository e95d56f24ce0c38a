"""The layout of TESTLINK, and of most tasks: each run is one file."""

from collections.abc import Sequence

from harness.submissions.base import Layout, Part, Submission, most_runs, run_in
from harness.tasks.task import Scenario
from scorer.files import is_archive
from scorer.problems import Log


class RunFiles(Layout):
    name = "files"
    can_be_one_file = True

    def stem(self, split: str, run: int, scenario: Scenario) -> str:
        return f"run{run}"

    def parts(self, submission: Submission) -> list[Part]:
        corpus = submission.corpus
        is_in_corpus_format = corpus.format_of(submission.files) is not corpus.output_format
        if submission.is_lone_file or (is_in_corpus_format and corpus.is_spread):
            return [submission.as_one_run()]
        parts = []
        for place, file in submission.files.items():
            format = corpus.format_of({place: file})
            if place.suffix.lower() in (".txt", *format.suffixes):
                run, split = run_in((*submission.outer_folders, *place.parent.parts, place.stem))
                parts.append(Part(run if split else str(place.with_suffix("")), {place: file}, place, split))
        return parts

    def check(self, submission: Submission, parts: Sequence[Part], log: Log) -> None:
        most = most_runs(self, submission.corpus)
        is_one_team = is_archive(submission.path) or len({part.place.parent for part in parts}) == 1
        if is_one_team and most and len(parts) > most:
            log.note(None, f"there are {len(parts)} runs, and the task allows {most}.")
