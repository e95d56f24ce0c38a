"""The layout for formats with files for each document: the whole folder is one run."""

from collections import defaultdict
from pathlib import Path, PurePosixPath

from harness.submissions.base import SPLIT_OF_FOLDER, Layout, Part, Submission
from harness.tasks.task import Scenario
from scorer.files import Tree


class RunFolder(Layout):
    name = "folder"
    most_runs = 1

    def stem(self, split: str, run: int, scenario: Scenario) -> str:
        return f"run{run}"

    def parts(self, submission: Submission) -> list[Part]:
        suffixes = submission.corpus.format_of(submission.files).suffixes
        answers = [name for name in submission.files if name.suffix.lower() in suffixes]
        whole = submission.as_one_run()
        places = {place for name in answers if (place := _split_folder(name))}
        around = {place.parent for place in places}
        if len(places) < 2 or any(name.parent in around for name in answers) or _ids_name_splits(submission):
            return [whole] if answers or submission.is_lone_file else []
        files: dict[PurePosixPath, Tree] = defaultdict(dict)
        for name, file in submission.files.items():
            if (place := _split_folder(name)) and place in places:
                files[place][name] = file
        return [
            Part(
                whole.run if len(around) == 1 else str(place.parent), own, place, SPLIT_OF_FOLDER[place.name]
            )
            for place, own in files.items()
        ]

    def clean_stem(self, submission: Submission, part: Part, *, for_organisers: bool) -> str:
        return str(part.place / "run1") if part.split else part.run

    def origin(self, submission: Submission, part: Part) -> Path:
        """A pair of files is the same run, whichever of the two was named."""
        return submission.path.with_name(min(part.files).name) if submission.is_lone_file else submission.path


def _split_folder(name: PurePosixPath) -> PurePosixPath | None:
    return next((folder for folder in name.parents if folder.name in SPLIT_OF_FOLDER), None)


def _ids_name_splits(submission: Submission) -> bool:
    """As in `dev/note1`. Such folders are then part of one answer."""
    corpus = submission.corpus
    sources = (source for split in ("train", "dev", "test") for source in corpus.task.sources(split))
    documents = submission.inputs or (document for source in sources for document in corpus.read(source))
    return any(_split_folder(PurePosixPath(document.id)) for document in documents)
