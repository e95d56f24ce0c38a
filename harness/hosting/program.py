"""The scoring program of a bundle. It and all that it imports must run in a bare Python.

Participants read whatever it prints. So an upload is validated against their own kit, which knows no gold,
and nothing is printed while the gold is open.
"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from harness.store.records import Result
from harness.submissions.base import Submission
from harness.submissions.finding import layout_of, parts_of
from harness.submissions.scoring import Scoring
from harness.submissions.uploads import Upload
from harness.submissions.validation import Validation, examine
from harness.tasks.corpus import Corpus
from harness.tasks.task import task_of
from harness.tasks.task_file import read_trusted_task_file
from scorer import InputError
from scorer.files import open_tree

_UPLOAD = Path("upload.zip")
_CODABENCH_NOTE = "metadata"  # it adds this file to every upload
_MOST_LINES = 200


def main(input: str, output: str, *flags: str) -> None:
    """`input` holds the reference data in `ref` and the upload in `res`. `--rehearse` shows every error."""
    reference, folder = Path(input, "ref"), Path(input, "res")
    phase = json.loads((reference / "phase.json").read_bytes())
    try:
        _validate(_submission(reference / "kit", folder), phase["split"], phase["later"])
    except InputError as error:
        sys.exit(str(error))
    try:
        with _silenced():
            found = _figures(_submission(reference / "gold", folder), phase["split"])
    except Exception:
        if "--rehearse" in flags:
            raise
        sys.exit("The upload is valid, but could not be scored. Send it to the organisers.")
    if found.keys().isdisjoint(phase["columns"]):
        sys.exit("The upload answers no scenario of this phase. See the README of the starter kit.")
    # Codabench would sort a missing score above all others.
    scores = {key: found.get(key, 0.0) for key in phase["columns"]}
    for key, score in scores.items():
        print(f"{key}: {score:.4f}" if key in found else f"{key}: 0, as the upload has no answer for it")
    Path(output, "scores.json").write_text(json.dumps(scores, indent=1), "utf-8")


@contextmanager
def _silenced() -> Iterator[None]:
    """By descriptor, since a log handler or a child process does not look at `sys.stderr`."""
    streams = sys.stdout, sys.stderr
    kept = [os.dup(stream.fileno()) for stream in streams]
    with Path(os.devnull).open("wb") as nowhere:
        for stream in streams:
            stream.flush()
            os.dup2(nowhere.fileno(), stream.fileno())
    try:
        yield
    finally:
        for stream, descriptor in zip(streams, kept, strict=True):
            stream.flush()
            os.dup2(descriptor, stream.fileno())
            os.close(descriptor)


def key_of(view: Result, figure: str) -> str:
    """That of a leaderboard's column, such as `f1`, `relations_f1` or `scenario2_recall`."""
    subject = f"scenario{view.scenario}" if view.scenario else view.part
    return f"{subject}_{figure}" if subject else figure


def _submission(task_folder: Path, folder: Path) -> Submission:
    """Codabench has unpacked the zip, but the rules are those for a zip."""
    file = task_folder / "task.toml"
    tree = {
        name: replace(own, name=f"{_UPLOAD}/{name}")
        for name, own in open_tree(folder, keep_clutter=True).items()
        if str(name) != _CODABENCH_NOTE
    }
    return Submission(Corpus(task_of(file, read_trusted_task_file(file))), _UPLOAD, tree)


def _validate(submission: Submission, split: str, later: list[int]) -> None:
    """`later` are the scenarios whose test input comes in the second kit."""
    layout = layout_of(submission.corpus)
    for part in parts_of(layout, submission, split) if split == "test" and later else ():
        if part.scenario and part.scenario.number in later:
            raise InputError(
                f"{_UPLOAD} answers scenario {part.scenario.number}, which is for the last phase. "
                "Upload it then, and leave that scenario out now."
            )
    problems, _ = examine(layout, submission, split)
    validation = Validation(sorted(problems, key=lambda problem: not problem.is_fault))
    *lines, verdict = validation.lines(_UPLOAD)
    message = "\n".join([*lines[:_MOST_LINES], verdict])
    if not validation.is_valid:
        raise InputError(message)
    print(message)


def _figures(submission: Submission, split: str) -> dict[str, float]:
    (record,) = Scoring(split).records(Upload("", submission), [])
    views = record.views
    return {key_of(view, name): score for view in views for name, score in view.scores._asdict().items()}
