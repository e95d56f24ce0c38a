"""Makes an official submission."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness.failures import Failure
from harness.runs.executors import Workers
from harness.runs.plan import Run, protected_by
from harness.runs.recipe import Recipe, Settings, reject_unused
from harness.runs.runner import carry_out
from harness.store.writing import Writer
from harness.submissions.layout import STEM
from harness.submissions.layout_rules import most_runs
from harness.submissions.validation import examine
from harness.tasks.corpus import Corpus
from harness.tasks.training import TrainingData
from scorer import Document, InputError
from scorer.files import is_archive, tree_of
from systems.base import SystemFailure

log = logging.getLogger("relboard")
_FALLBACK = "dictionary"


def submit(
    task: str | Path,
    systems: str | Sequence[str],
    out: str | Path,
    *,
    split: str = "test",
    train_on: str | Sequence[str] | None = None,
    seed: int = 0,
    settings: Settings | None = None,
    jobs: int = 1,
    force: bool = False,
) -> Path:
    """Trains as `run` does, predicts the whole input, validates, and writes one run for each system.

    Args:
        task: A task's name or file.
        systems: One for each run.
        out: A folder or a zip, or a file for one PubTator run.
        split: The split to answer.
        train_on: Splits and other tasks. Each system has a default.
        seed: The random seed.
        settings: Options, by `key` or `SYSTEM.key`.
        jobs: How many jobs run at once.
        force: In a folder, replace the files of another submission.

    Example:
        >>> submit("ehealthkd-2020", ["crf", "dictionary"], "submission.zip")
    """
    corpus, out = Corpus(task), Path(out)
    names = [systems] if isinstance(systems, str) else list(systems)
    format, scenarios = corpus.output_format, corpus.scenarios(split)
    is_one_file = format.name == "pubtator" and out.suffix.lower() in (".txt", ".pubtator")
    most = 1 if is_one_file else most_runs(corpus)
    if not 1 <= len(names) <= most:
        raise InputError(
            f"{out} can hold at most {most} run(s) of {corpus.task.name}, and {len(names)} were named."
        )
    if out.is_file() and not (is_one_file or is_archive(out)):
        raise InputError(f"{out}: this is a file, and a folder or a .zip is needed. Choose another name.")
    recipes = [Recipe.of(name, settings or {}) for name in names]
    reject_unused(settings or {}, recipes)
    data = TrainingData(corpus)
    runs = [Run(data, recipe, split, seed, train_on, everything=True) for recipe in recipes]
    writer = Writer(protected_by(runs), force)
    writer.check(out)
    for run in runs:
        if not run.scenarios:
            raise InputError(f"{run.name} can do no scenario of {corpus.task.name}. See `list`.")
    fallback = replace(runs[0], recipe=Recipe.of(_FALLBACK, {}), train_on=None)
    answers = _predictions(runs + [fallback] * any(run.scenarios != scenarios for run in runs), Workers(jobs))

    assert format.write
    pieces: list[tuple[str, str]] = []
    for number, run in enumerate(runs, 1):
        for scenario in scenarios:
            if scenario not in run.scenarios:
                log.warning(
                    "%s cannot do scenario %s, which gets the output of %s.",
                    run.name,
                    scenario.number,
                    _FALLBACK,
                )
            documents = answers[id(run if scenario in run.scenarios else fallback), scenario.number]
            place = f"{split}/run{number}/{scenario.folder}/{STEM}" if scenario.folder else f"run{number}"
            pieces += format.write(documents, place)

    problems, _ = examine(corpus, Path("submission.zip"), tree_of(pieces), split)
    if faults := [problem for problem in problems if problem.is_fault]:
        raise SystemFailure(f"the submission would be invalid, so it was not written. {faults[0]}")
    if is_one_file:
        writer.text(out, (text for _, text in pieces))
        return out
    written = {out / name for name, _ in pieces}
    if stale := [
        path for path in (*out.glob("run?.txt"), *out.glob(f"{split}/run*/*/*")) if path not in written
    ]:
        raise InputError(f"{stale[0]} is left from another submission, and would be sent along. Remove it.")
    writer.files(out, pieces)
    return out


def _predictions(runs: Sequence[Run], workers: Workers) -> dict[tuple[int, int | None], list[Document]]:
    answers = {}
    for run, outputs in carry_out(runs, workers):
        if isinstance(outputs, Failure):
            raise outputs.as_error()
        for part, scenario in enumerate(run.scenarios):
            answers[id(run), scenario.number] = run.predictions(outputs, part)
    return answers
