"""The main job: run systems, score them, and rank them."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from harness import atomic, leaderboards
from harness.places import runs_folder
from harness.records import Record
from harness.reports.report import Failure, Report
from harness.runs.jobs import Output
from harness.runs.plan import Run
from harness.runs.recipe import Recipe, Settings, reject_unused
from harness.runs.runner import Workers, carry_out
from harness.tasks.corpus import Corpus
from harness.tasks.training import TrainingData
from scorer import InputError
from systems import registry
from systems.base import SystemFailure

log = logging.getLogger("relboard")


def compare(
    task: str | Path,
    systems: str | Sequence[str] = (),
    *more: str,
    split: str = "dev",
    folds: int | None = None,
    train_on: str | Sequence[str] | None = None,
    seed: int = 0,
    seeds: int = 1,
    settings: Settings | None = None,
    sweep: Mapping[str, Sequence[object]] | None = None,
    gold_targets: bool = False,
    record: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    fresh: bool = False,
) -> Report:
    """Runs what has not been run, and scores it. With no names: every system that needs no download.

    A system that fails is listed in the report's `failures`, and costs the others nothing.
    """
    if seeds < 1 or not 0 <= seed < 2**31:
        raise InputError("--seeds must be 1 or more, and --seed from 0 to 2147483647.")
    if folds is not None and split != "dev":
        raise InputError("--folds makes its own split. Drop either --folds or --split.")
    split = split if folds is None else f"cv{max(folds, 0)}"
    data = TrainingData(Corpus(task))
    names = [*([systems] if isinstance(systems, str) else systems), *more]
    failures: list[Failure] = []
    recipes = _recipes(names or _without_download(), settings or {}, sweep or {}, failures)
    runs = [
        Run(data, recipe, split, seed + n, listed(train_on), "targets" if gold_targets else "")
        for recipe in recipes
        for n in range(seeds)
    ]
    runs = list({(run.name, run.seed): run for run in runs}.values())
    if unable := [run.name for run in runs if not run.scenarios]:
        message = (
            f"{', '.join(dict.fromkeys(unable))} can do no scenario of {data.corpus.task.name}. See `list`."
        )
        if len(unable) == len(runs):
            raise InputError(message)
        log.warning("%s", message)

    done = []
    is_blind = not data.corpus.has_gold(split)
    for run_, outputs in completed(runs, Workers(jobs, scheduler, fresh), failures):
        try:
            if is_blind:
                _keep_unscored(run_, outputs)
                continue
            done.append(run_.record(outputs))
        except (SystemFailure, InputError) as error:
            failures.append(failure_of(run_, error))
            continue
        if record and done[-1].results:
            leaderboards.keep(done[-1:])
    return Report.of(sorted(done, key=_by_seed), failures, published=())


def run(task: str | Path, system: str, **choices: Any) -> Report:
    """One system, with the choices of `compare`. Its failure is raised."""
    report = compare(task, [system], **choices)
    for failure in report.failures:
        raise (InputError if failure.is_bad_input else SystemFailure)(f"{failure.name}: {failure.cause}")
    return report


def _by_seed(record: Record) -> int:
    return record.seed or 0


def listed(names: str | Sequence[str] | None) -> list[str] | None:
    return (
        None
        if names is None
        else [n.strip() for n in (names.split(",") if isinstance(names, str) else names)]
    )


def _without_download() -> list[str]:
    return [name for name, entry in registry.BUILTIN.items() if not entry.needs_download] + [
        name for name in registry.installed() if _is_quick_plugin(name)
    ]


def _is_quick_plugin(name: str) -> bool:
    try:
        return not registry.find(name).needs_download
    except InputError:
        return True  # so that it is reported by name


def _recipes(
    names: Iterable[str], settings: Settings, sweep: Mapping[str, Sequence[object]], failures: list[Failure]
) -> list[Recipe]:
    recipes = []
    for name in dict.fromkeys(names):
        try:
            recipes += [
                Recipe.of(name, {**settings, **dict(zip(sweep, v, strict=True))})
                for v in product(*sweep.values())
            ]
        except registry.BrokenPlugin as error:
            failures.append(Failure(name, str(error), is_bad_input=True))
    if not failures:
        reject_unused({**settings, **sweep}, recipes)
    return recipes


def failure_of(run: Run, error: Exception) -> Failure:
    return Failure(run.name, str(error) or type(error).__name__, isinstance(error, InputError))


def completed(
    runs: Sequence[Run], workers: Workers, failures: list[Failure]
) -> Iterator[tuple[Run, dict[str, Output]]]:
    for run_, outputs in carry_out(runs, workers):
        if isinstance(outputs, Exception):
            failures.append(failure_of(run_, outputs))
        else:
            yield run_, outputs


def _keep_unscored(run: Run, outputs: Mapping[str, Output]) -> None:
    corpus = run.corpus
    assert corpus.output_format.write
    stem = Record.of(corpus, run.split, run.name, [], seed=run.seed).path.stem
    folder = runs_folder() / "unscored" / corpus.task.name / stem
    for part, scenario in enumerate(run.scenarios):
        atomic.write_files(
            folder / scenario.folder,
            corpus.output_format.write(run.predictions(outputs, part), "predictions"),
        )
    log.warning("%s The predictions of %s are in %s.", corpus.no_gold(run.split), run.name, folder)
