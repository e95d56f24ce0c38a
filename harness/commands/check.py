"""Has F1 fallen since the recorded runs?"""

import statistics
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from harness.failures import Failure
from harness.reports import leaderboards
from harness.reports.analysis import Analysis, described
from harness.reports.destination import check_report_file
from harness.reports.disclosure import Disclosure
from harness.reports.sheet import markdown
from harness.reports.tables import SIGNIFICANCE, title_of
from harness.reports.verdict import Change, Check
from harness.runs.executors import Workers
from harness.runs.plan import Run, protected_by
from harness.runs.recipe import Recipe, Settings, overridden, reject_unused
from harness.runs.references import files_behind, records_named, system_names
from harness.runs.runner import scored
from harness.store import history, shelf
from harness.store.records import Record, Result
from harness.store.writing import Writer
from harness.tasks.corpus import Corpus
from harness.tasks.training import TrainingData
from scorer import InputError
from scorer.documents import Given
from systems.option_values import plain, stands_in_for

_SEEDS_FOR_A_SPREAD = 3
_MOST_NOISE = 0.05  # the drop in F1 that chance may explain where the spread is unknown
_ROUNDING = 1e-12


class _Rerun(NamedTuple):
    corpus: Corpus
    old: Record
    new: Record


def check(
    task: str | Path | None = None,
    systems: str | Sequence[str] = (),
    *,
    split: str | None = None,
    settings: Settings | None = None,
    tolerance: float = 0.0,
    against: str | None = None,
    everything: bool = False,
    record: bool = False,
    jobs: int = 1,
    out: str | Path | None = None,
    show_test: bool = False,
    force: bool = False,
) -> Check:
    """Trains the recorded systems again, with today's code and defaults. The result is true if it passed.

    Args:
        task: A task's name or file. By default, every recorded task.
        systems: By default, those that need no download.
        split: Only the records of this split.
        settings: Options that replace the recorded ones.
        tolerance: The drop allowed, in F1 from 0 to 1.
        against: Use the records at this git commit.
        everything: Rerun the systems that need a download too.
        record: Accept the new figures.
        jobs: How many jobs run at once.
        out: A file for the report, as Markdown.
        show_test: List the test annotations that were lost and gained, even where that gold is not public.
        force: Let `out` replace a file that is no earlier report.

    Example:
        >>> assert check("sample", "crf", tolerance=0.01)
    """
    if not 0 <= tolerance <= 1:
        raise InputError(f"--tolerance {tolerance} will not do. Give F1 from 0 to 1: one point is 0.01.")
    names = system_names(systems)
    stored = _stored(task, names, split, against)
    outcome, settings = Check(accepted=record), settings or {}
    # The task's own file counts where one is named, wherever the record says that it was.
    named = task if task and Path(task).is_file() else None
    data_of = cache(lambda file: TrainingData(Corpus(named) if named else _corpus_unasked(file)))

    planned: list[tuple[Record, Run]] = []
    left_out = []
    for old in stored:
        try:
            data = data_of(old.task_file or old.task)
            will_rerun = old.system is not None and (bool(names) or _runs_unasked(old, everything))
            if not (record and will_rerun):
                _rescore(data.corpus, old)
            if will_rerun:
                planned.append((old, _rerun_of(old, data, settings)))
            elif old.system:
                left_out.append(f"{old.name} on {old.task} {old.split}")
        except InputError as error:
            outcome.errors.append(str(error))
    if left_out:
        listed = "; ".join(dict.fromkeys(left_out))
        outcome.notes.append(f"Rescored but not rerun (name them to rerun them): {listed}.")
    if not planned and not outcome.errors:
        outcome.errors.append("nothing was rerun, so nothing was checked. Name a system, or add --all.")
    reject_unused(settings, [Recipe.of(run.recipe.system, settings) for _, run in planned])
    writer = Writer(protected_by([run for _, run in planned]) | shelf.protection(stored), force)
    if out:
        check_report_file(writer, Path(out))

    reruns = _carry_out(planned, Workers(jobs, fresh=True), outcome)
    _judge(reruns, tolerance, Disclosure(show_test), outcome)
    if record and reruns:
        # With other settings a run is a new row. With none, a new name comes from new defaults.
        leaderboards.keep([rerun.new for rerun in reruns], [] if settings else [r.old for r in reruns])
    if out:
        writer.text(Path(out), markdown(outcome.sheets()))
    return outcome


def _stored(
    task: str | Path | None, names: Sequence[str], split: str | None, against: str | None
) -> list[Record]:
    folder = shelf.recorded_name(task) if task else None
    found = history.records_at(against, folder) if against else shelf.load_all(folder)
    found, absent = records_named([record for record in found if split in (None, record.split)], names)
    if absent or not found:
        what = " of ".join(filter(None, ["record", ", ".join(absent)])) + (f" for {folder}" if folder else "")
        raise InputError(
            f"there is no {what}{f' at {against}' if against else ''}. Make one with `run --record`."
        )
    return found


def _is_here(file: Path) -> bool:
    """The working folder's code is run, as a test runner would. A record may not choose a file elsewhere."""
    return file.resolve().is_relative_to(Path.cwd().resolve())


def _corpus_unasked(task: str) -> Corpus:
    corpus = Corpus(task)
    if not corpus.task.is_builtin and (outside := [file for file in corpus.task.code if not _is_here(file)]):
        raise InputError(
            f"{task} would run {outside[0]}, which is outside the working folder. "
            f"If you trust that, name the task file: check {task}"
        )
    return corpus


def _runs_unasked(record: Record, everything: bool) -> bool:
    assert record.system
    if not all(map(_is_here, files_behind(record.system))):
        return False
    whole = {key: value for key, value in record.settings.items() if not stands_in_for(value)}
    members = Recipe.of(record.system, whole).members
    # What an adapter runs may come from a system file here, but not from the record.
    if any(member.entry.is_outside and member.settings for member in members):
        return False
    return everything or not any(member.entry.is_costly for member in members)


def _rescore(corpus: Corpus, record: Record) -> None:
    if not record.results:
        raise InputError(f"{record.path}: it holds no result to compare with. Restore it or remove it.")
    for result in record.results:
        stored = Analysis.of(corpus, record, result)
        again = Result.of(
            stored.metric, corpus.task.scenario(result.scenario), stored.gold, result.predictions
        )
        if (again.counts, again.label_counts) != (result.counts, result.label_counts):
            raise InputError(
                f"{record.path}: its predictions no longer give its counts. The scorer or the record changed."
            )


def _rerun_of(old: Record, data: TrainingData, settings: Settings) -> Run:
    assert old.system
    merged = overridden(old.settings, settings)
    recipe = Recipe.of(old.system, merged)
    if gone := [key for key in merged if key not in (*settings, *recipe.used)]:
        raise InputError(
            f"{old.path}: it was run with {gone[0]} set, and {old.system} no longer has that option. "
            "Record the run again with today's options, and remove this record."
        )
    train_on = old.train_on if old.chose_train_on else None
    given: Given = "targets" if old.given else ""
    return Run(data, recipe, old.split, old.seed or 0, train_on, given, train_share=old.train_share)


def _carry_out(planned: Sequence[tuple[Record, Run]], workers: Workers, outcome: Check) -> list[_Rerun]:
    recorded = {id(run): old for old, run in planned}
    reruns = []
    for run, new in scored([run for _, run in planned], workers):
        if isinstance(new, Failure):
            outcome.errors.append(f"{new.name} failed: {new.cause}")
        else:
            reruns.append(_Rerun(run.corpus, recorded[id(run)], new))
    return reruns


def _judge(reruns: Sequence[_Rerun], tolerance: float, disclosure: Disclosure, outcome: Check) -> None:
    for rerun in reruns:
        old, new = rerun.old, rerun.new
        if moved := [
            key for key, value in old.options.items() if plain(new.options.get(key, value)) != value
        ]:
            now = ", ".join(f"{key}={new.options[key]} (was {old.options[key]})" for key in moved)
            outcome.notes.append(f"{old.name} ran with {now}.")
        if new.name != old.name and new.settings == old.settings:
            outcome.notes.append(f"{old.name} was rerun with what was set for it. Today that is {new.name}.")
        seeds = [own for own in reruns if own.old.row == old.row]
        try:
            outcome.changes += _changes(rerun, seeds, tolerance, disclosure)
        except InputError as error:
            # Other gold, another metric or a lost scenario is no error where the new figures are accepted.
            (outcome.notes if outcome.accepted else outcome.errors).append(f"{old.name}: {error}")
    outcome.errors, outcome.notes = list(dict.fromkeys(outcome.errors)), list(dict.fromkeys(outcome.notes))
    outcome.changes.sort(key=lambda change: change.order)


def _changes(
    rerun: _Rerun, seeds: Sequence[_Rerun], tolerance: float, disclosure: Disclosure
) -> list[Change]:
    corpus, old, new = rerun
    changes = []
    for result in old.views:
        before = Analysis.of(corpus, old, result)
        if not (current := new.view_like(result)):
            raise InputError(
                f"it can no longer do {f'scenario {result.scenario}' if result.scenario else 'the task'}."
            )
        now = before.of_another(new.name, current)
        fall, p = result.scores.f1 - current.scores.f1, now.paired_p(before)
        is_drop = (
            fall > tolerance + _ROUNDING if old.repeatable else _is_beyond_noise(seeds, result, tolerance)
        )
        lost, gained = before.found_beyond(now), now.found_beyond(before)
        quoted = list({document.id: document for document, _ in lost + gained}.values())
        changes.append(
            Change(
                where=title_of(old.task, old.split, result.scenario, result.part, is_short=True),
                name=f"{old.name}, seed {old.seed}" if seeds[1:] or old.seed else old.name,
                before=result.scores.f1,
                now=current.scores.f1,
                p=p,
                lost=[f"{d.id}: {described(d, item)}" for d, item in lost],
                gained=[f"{d.id}: {described(d, item)}" for d, item in gained],
                is_drop=is_drop or (fall > 0 and p < SIGNIFICANCE),
                is_itemised=before.metric.explains,
                is_hidden=disclosure.hides_gold(old)
                or bool(quoted and disclosure.hidden_among(quoted, corpus)),
                part=result.part,
            )
        )
    return changes


def _is_beyond_noise(seeds: Sequence[_Rerun], like: Result, tolerance: float) -> bool:
    """Whether the mean over the seeds has fallen by more than chance explains."""
    before = [result.scores.f1 for seed in seeds if (result := seed.old.view_like(like))]
    now = [result.scores.f1 for seed in seeds if (result := seed.new.view_like(like))]
    allowed = [2 * statistics.stdev(before) + tolerance] if before[1:] else []
    if len(before) < _SEEDS_FOR_A_SPREAD:
        allowed.append(max(_MOST_NOISE, tolerance))
    return statistics.mean(before) - statistics.mean(now) > min(allowed) + _ROUNDING
