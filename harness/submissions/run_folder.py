"""The layout for formats with files for each document: the whole folder is one run."""

from pathlib import Path

from harness.submissions.base import Layout, Part, Submission
from harness.tasks.task import Scenario


class RunFolder(Layout):
    name = "folder"
    most_runs = 1

    def stem(self, split: str, run: int, scenario: Scenario) -> str:
        return f"run{run}"

    def parts(self, submission: Submission) -> list[Part]:
        suffixes = submission.corpus.format_of(submission.files).suffixes
        is_answer = submission.is_lone_file or any(
            name.suffix.lower() in suffixes for name in submission.files
        )
        return [submission.as_one_run()] if is_answer else []

    def origin(self, submission: Submission, part: Part) -> Path:
        """A pair of files is the same run, whichever of the two was named."""
        return submission.path.with_name(min(part.files).name) if submission.is_lone_file else submission.path
