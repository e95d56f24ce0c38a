"""Makes an official submission."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness.failures import Failure
from harness.runs.executors import Workers
from harness.runs.plan import Run, protected_by
from harness.runs.recipe import Recipe, Settings, reject_unused
from harness.runs.references import system_names
from harness.runs.runner import carry_out
from harness.store.writing import Writer
from harness.submissions.base import Layout, Submission, most_runs, sharing, written_at
from harness.submissions.finding import layout_of
from harness.submissions.validation import examine
from harness.tasks.corpus import Corpus
from harness.tasks.task import Scenario
from harness.tasks.training import TrainingData
from scorer import Document, InputError
from scorer.files import is_archive, tree_of
from scorer.formats.base import Output
from systems.base import SystemFailure

log = logging.getLogger("relboard")
_FALLBACK = "dictionary"
_RUNS_LOOKED_FOR = 100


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
        out: A folder or a zip, or a file for one run that is one file.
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
    names = system_names(systems)
    layout, format = layout_of(corpus), corpus.output_format
    is_one_file = layout.can_be_one_file and out.suffix.lower() in format.endings
    most = 1 if is_one_file else most_runs(layout, corpus)
    if not names or (most and len(names) > most):
        raise InputError(
            f"{out} can hold at most {most} run(s) of {corpus.task.name}, and {len(names)} were named."
        )
    if out.is_file() and not (is_one_file or is_archive(out)):
        raise InputError(f"{out}: this is a file, and a folder or a .zip is needed. Choose another name.")
    recipes = [Recipe.of(name, settings or {}) for name in names]
    reject_unused(settings or {}, recipes)
    data = TrainingData(corpus)
    runs = [Run(data, recipe, split, int(seed), train_on, everything=True) for recipe in recipes]
    writer = Writer(protected_by(runs), force)
    writer.check(out)

    pieces = list(_pieces(layout, runs, Workers(jobs), is_one_file))
    problems, _ = examine(layout, Submission(corpus, Path("submission.zip"), tree_of(pieces)), split)
    if faults := [problem for problem in problems if problem.is_fault]:
        raise SystemFailure(f"the submission would be invalid, so it was not written. {faults[0]}")
    if is_one_file:
        writer.documents(out, (text for _, text in pieces))
        return out
    if stale := _earlier_runs(layout, corpus, out, split) - {out / name for name, _ in pieces}:
        raise InputError(f"{min(stale)} is left from another submission, and would be sent along. Remove it.")
    writer.files(out, pieces)
    return out


def _earlier_runs(layout: Layout, corpus: Corpus, out: Path, split: str) -> set[Path]:
    """The files in the folder that stand where a run goes."""
    places = (
        out / layout.stem(split, run, scenario)
        for run in range(1, _RUNS_LOOKED_FOR)
        for scenario in corpus.task.scenarios
    )
    files = (Path(f"{place}{ending}") for place in places for ending in corpus.output_format.endings)
    return set(filter(Path.exists, files))


def _pieces(layout: Layout, runs: list[Run], workers: Workers, is_one_file: bool) -> Output:
    """A scenario that a system cannot do gets the baseline's answer, as the organisers asked."""
    corpus, split = runs[0].corpus, runs[0].split
    scenarios = corpus.scenarios(split)
    places = {layout.stem(split, 1, own): sharing(layout, scenarios, own) for own in scenarios}
    groups = list(places.values())[: 1 if is_one_file else None]
    if left_out := [str(own.number) for own in scenarios if not any(own in group for group in groups)]:
        log.warning("One file has no room for scenario %s. A folder or a zip has.", ", ".join(left_out))

    def answered_by(run: Run) -> list[Scenario]:
        """One scenario for each place. Those that share it get the same predictions."""
        return [next((own for own in group if own in run.scenarios), group[0]) for group in groups]

    if unable := [run.name for run in runs if not run.scenarios]:
        raise InputError(f"{unable[0]} can do no scenario of {corpus.task.name}. See `list`.")
    fallback = replace(runs[0], recipe=Recipe.of(_FALLBACK, {}), train_on=None)
    lacking = [
        (run, scenario) for run in runs for scenario in answered_by(run) if scenario not in run.scenarios
    ]
    for run, scenario in lacking:
        if scenario not in fallback.scenarios:
            raise InputError(
                f"neither {run.name} nor {_FALLBACK} can do scenario {scenario.number}. See `list`."
            )
    answers = _predictions([*runs, fallback] if lacking else runs, workers)
    for number, run in enumerate(runs, 1):
        for scenario in answered_by(run):
            if scenario not in run.scenarios:
                log.warning(
                    "%s cannot do scenario %s, which gets the output of %s.",
                    run.name,
                    scenario.number,
                    _FALLBACK,
                )
            documents = answers[id(run if scenario in run.scenarios else fallback), scenario.number]
            yield from written_at(layout.stem(split, number, scenario), corpus.output_format, documents)


def _predictions(runs: Sequence[Run], workers: Workers) -> dict[tuple[int, int | None], list[Document]]:
    answers = {}
    for run, outputs in carry_out(runs, workers):
        if isinstance(outputs, Failure):
            raise outputs.as_error()
        for part, scenario in enumerate(run.scenarios):
            answers[id(run), scenario.number] = run.predictions(outputs, part)
    return answers
