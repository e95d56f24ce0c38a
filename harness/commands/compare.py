"""The main job: run systems, score them, and rank them."""

import logging
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from harness.failures import Failure
from harness.places import runs_folder
from harness.reports import leaderboards
from harness.reports.disclosure import Disclosure
from harness.reports.presentation import Presentation
from harness.reports.report import Report
from harness.runs import comparison
from harness.runs.executors import Workers
from harness.runs.job import Output
from harness.runs.plan import Run, protected_by
from harness.runs.recipe import Settings
from harness.runs.references import system_names
from harness.runs.runner import carry_out, scored
from harness.store import shelf
from harness.store.records import Record
from harness.store.writing import Writer
from harness.tasks.corpus import Corpus
from harness.tasks.training import TrainingData
from scorer import InputError
from scorer.documents import Given

log = logging.getLogger("relboard")


def compare(
    task: comparison.Tasks,
    systems: str | Sequence[str] = (),
    *more: str,
    split: str = "dev",
    folds: int | None = None,
    train_on: str | Sequence[str] | None = None,
    train_share: comparison.Shares = 1.0,
    seed: int = 0,
    seeds: int = 1,
    settings: Settings | None = None,
    sweep: comparison.Sweep | None = None,
    gold_targets: bool = False,
    record: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    fresh: bool = False,
    summary: bool = False,
    out: str | Path | None = None,
    format: str | None = None,
    plot: str | Path | None = None,
    plot_kind: str | None = None,
    show_test: bool = False,
    no_text: bool = False,
    force: bool = False,
) -> Report:
    """Runs what has not been run, scores it, and ranks it.

    A system that fails is listed in the report's `failures`, and costs the others nothing.

    Args:
        task: A task's name or file, or several.
        systems: Names, votes such as `crf+word2vec`, system files, or `file.py:Class`.
            By default, all that need no download.
        split: `dev`, `holdout` or `test`.
        folds: Cross-validate over this many folds of the training files, in place of a split.
        train_on: Splits and other tasks. Each system has a default.
        train_share: The share of the training documents to use. Several give a learning curve.
        seed: The first seed.
        seeds: How many seeds to run.
        settings: Options, by `key` or `SYSTEM.key`.
        sweep: For each option, the values to try. Several multiply.
        gold_targets: Supply the gold targets. Such a row is not ranked.
        record: Keep the runs in `leaderboards/`.
        jobs: How many jobs run at once.
        scheduler: The address of a Dask cluster to run them on.
        fresh: Train and predict again, whatever is cached.
        summary: One table, of systems by tasks and scenarios.
        out: A file to write the report to.
        format: That file's format: md, tex, csv, html or json. By default, its ending.
        plot: An SVG, PDF or PNG file to draw it in.
        plot_kind: `intervals`, `precision-recall`, `curve` or `sweep`. By default, it follows what was run.
        show_test: Let an HTML page quote a test set whose gold is not public.
        no_text: Let an HTML page quote no corpus at all.
        force: Let `out` replace a file that is no earlier report.

    Example:
        >>> print(compare("sample", ["crf", "word2vec"], seeds=3, settings={"word2vec.size": 50}))
    """
    each_seed, swept = comparison.seeds_from(seed, seeds), comparison.values_of(sweep or {})
    if folds is not None and split != "dev":
        raise InputError("--folds makes its own split. Drop either --folds or --split.")
    split = split if folds is None else f"cv{max(folds, 0)}"
    workers, shares = Workers(jobs, scheduler, fresh), comparison.shares_of(train_share)
    corpora = _corpora(task, record)
    names = [*system_names(systems), *system_names(more)] or comparison.without_download()
    recipes, failures = comparison.recipes_of(names, settings or {}, swept)
    given: Given = "targets" if gold_targets else ""
    runs = []
    for data in map(TrainingData, corpora):
        runs += comparison.distinct(
            [
                Run(data, recipe, split, own_seed, train_on, given, train_share=share)
                for recipe, share, own_seed in product(recipes, shares, each_seed)
            ]
        )

    is_swept = any(len(values) > 1 for values in swept.values())
    kind = plot_kind or ("curve" if shares[1:] else "sweep" if is_swept else "intervals")
    shown = Presentation(summary, out, format, plot, kind, Disclosure(show_test, no_text))
    writer = Writer(protected_by(runs) | shelf.protection([]), force) if out or plot else Writer()
    shown.check(writer)

    blind = [corpus for corpus in corpora if not corpus.has_gold(split)]
    failures += _predict_unscored([own for own in runs if own.corpus in blind], workers)
    done = _records([own for own in runs if own.corpus not in blind], workers, record, failures)
    report = Report.of(done, failures, published=(), order=[corpus.task.name for corpus in corpora])
    return shown.deliver(report, writer)


def _corpora(tasks: comparison.Tasks, will_record: bool) -> list[Corpus]:
    by_name: dict[str, Corpus] = {}
    for corpus in map(Corpus, comparison.task_names(tasks)):
        task, first = corpus.task, by_name.setdefault(corpus.task.name, corpus).task
        if not task.file.samefile(first.file):
            raise InputError(
                f"{first.file} and {task.file} are both called {task.name}. "
                f'Give one a name of its own, with a line such as: name = "{task.name}-2"'
            )
        if will_record:
            shelf.refuse_namesake(task)
    return list(by_name.values())


def _records(runs: Sequence[Run], workers: Workers, keep: bool, failures: list[Failure]) -> list[Record]:
    done = []
    for _, outcome in scored(runs, workers):
        if isinstance(outcome, Failure):
            failures.append(outcome)
            continue
        done.append(outcome)
        if keep and outcome.results:
            leaderboards.keep([outcome])
    return sorted(done, key=lambda own: own.seed or 0)


def run(task: comparison.Tasks, system: str, **choices: Any) -> Report:
    """One system, with the choices of `compare`. Its failure is raised.

    Example:
        >>> run("sample", "crf", split="holdout").results[0]["f1"]
    """
    report = compare(task, [system], **choices)
    if report.failures:
        raise report.failures[0].as_error()
    return report


def _predict_unscored(runs: Sequence[Run], workers: Workers) -> list[Failure]:
    failures = []
    for run_, outputs in carry_out(runs, workers):
        if isinstance(outputs, Failure):
            failures.append(outputs)
            continue
        try:
            _keep_unscored(run_, outputs)
        except InputError as error:
            failures.append(Failure.of(run_.name, error))
    return failures


def _keep_unscored(run: Run, outputs: Mapping[str, Output]) -> None:
    corpus = run.corpus
    stem = Record.of(corpus, run.split, run.name, [], seed=run.seed).path.stem
    folder = runs_folder() / "unscored" / corpus.task.name / stem
    for part, scenario in enumerate(run.scenarios):
        pieces = corpus.output_format.write(run.predictions(outputs, part), "predictions")
        Writer(force=True).files(folder / scenario.folder, pieces)
    log.warning("%s The predictions of %s are in %s.", corpus.no_gold(run.split), run.name, folder)
