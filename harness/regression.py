"""Has F1 fallen since the recorded runs?"""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from harness import history, leaderboards, records
from harness.comparing import completed, failure_of
from harness.records import Record
from harness.reports.analysis import Analysis, described, gold_of
from harness.reports.report import Failure
from harness.reports.sheet import Sheet, p_text, percent
from harness.reports.tables import SIGNIFICANCE, title_of
from harness.runs.plan import Run
from harness.runs.recipe import Recipe, Settings, overridden, reject_unused
from harness.runs.runner import Workers
from harness.tasks.corpus import Corpus
from harness.tasks.training import TrainingData
from scorer import InputError
from systems import registry
from systems.base import SystemFailure

_LISTED = 10


@dataclass(frozen=True)
class Change:
    """One scenario of one record, before and now."""

    where: str
    name: str
    before: float
    now: float
    p: float
    lost: list[str]
    gained: list[str]
    is_drop: bool


@dataclass
class Check:
    changes: list[Change] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    accepted: bool = False

    @property
    def passed(self) -> bool:
        return not self.errors and (self.accepted or not any(change.is_drop for change in self.changes))

    def sheets(self) -> list[Sheet]:
        rows = [
            {
                "Where": change.where,
                "System": change.name,
                "Before": percent(change.before),
                "Now": percent(change.now),
                "Change": f"{100 * (change.now - change.before):+.2f}",
                "p": p_text(change.p),
                "Lost": str(len(change.lost)),
                "Gained": str(len(change.gained)),
                "Verdict": "DROP" if change.is_drop else "ok",
            }
            for change in self.changes
        ]
        verdict = (
            "error"
            if self.errors
            else "recorded"
            if self.accepted
            else "passed"
            if self.passed
            else "F1 has fallen"
        )
        sheets = [
            Sheet.of(
                f"Regression check: {verdict}", rows, [*(f"Error: {e}" for e in self.errors), *self.notes]
            )
        ]
        for change in (change for change in self.changes if change.lost or change.gained):
            listed = [
                [way, item]
                for way, own in (("lost", change.lost), ("gained", change.gained))
                for item in own[:_LISTED]
            ]
            sheets.append(
                Sheet(f"{change.where} · {change.name} · the first changes", ["", "Gold annotation"], listed)
            )
        return sheets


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
) -> Check:
    """Reruns recorded systems with today's code. `tolerance` is the drop allowed, in F1 from 0 to 1."""
    if not 0 <= tolerance <= 1:
        raise InputError(f"--tolerance {tolerance} will not do. Give F1 from 0 to 1: one point is 0.01.")
    names = [systems] if isinstance(systems, str) else list(systems)
    stored = _stored(task, names, split, against)
    outcome, settings = Check(accepted=record), settings or {}
    # The task's own file counts where one is named, wherever the record says that it was.
    data = cache(lambda file: TrainingData(Corpus(task if task and Path(task).is_file() else file)))

    reruns: list[tuple[Record, Run]] = []
    left_out = []
    for old in stored:
        try:
            own = data(old.task_file or old.task)
            will_rerun = old.system is not None and (bool(names) or _runs_unasked(old.system, everything))
            if not (record and will_rerun):
                _rescore(own.corpus, old)
            if will_rerun:
                reruns.append((old, _rerun_of(old, own, settings, outcome)))
            elif old.system:
                left_out.append(f"{old.name} on {old.task} {old.split}")
        except InputError as error:
            outcome.errors.append(str(error))
    reject_unused(settings, [Recipe.of(run.recipe.system, settings) for _, run in reruns])

    pairs = list(_rerun(reruns, jobs, outcome))
    for corpus, old, new in pairs:
        seeds = [pair[1:] for pair in pairs if _row(pair[1]) == _row(old)]
        try:
            outcome.changes += _changes(corpus, old, new, seeds, tolerance)
        except InputError as error:
            # Other gold, or a scenario that is gone, is no error where the new figures are being accepted.
            (outcome.notes if record else outcome.errors).append(f"{old.name}: {error}")
    if record and pairs:
        leaderboards.keep([new for _, _, new in pairs])
    outcome.errors = list(dict.fromkeys(outcome.errors))
    outcome.changes.sort(key=lambda change: (change.where, change.name))
    if left_out:
        outcome.notes.append(
            f"Rescored but not rerun (name them to rerun them): {'; '.join(dict.fromkeys(left_out))}."
        )
    return outcome


def _row(record: Record) -> tuple[str, str, str]:
    return record.task, record.split, record.name


def _rerun(
    reruns: Sequence[tuple[Record, Run]], jobs: int, outcome: Check
) -> Iterator[tuple[Corpus, Record, Record]]:
    failures: list[Failure] = []
    recorded = {id(run): old for old, run in reruns}
    for run, outputs in completed([run for _, run in reruns], Workers(jobs, fresh=True), failures):
        try:
            yield run.corpus, recorded[id(run)], run.record(outputs)
        except (InputError, SystemFailure) as error:
            failures.append(failure_of(run, error))
    outcome.errors += [f"{failure.name} failed: {failure.cause}" for failure in failures]


def _stored(
    task: str | Path | None, names: Sequence[str], split: str | None, against: str | None
) -> list[Record]:
    folder = leaderboards.recorded_name(task) if task else None
    found = history.records_at(against, folder) if against else records.load_all(folder)
    found = [
        r for r in found if split in (None, r.split) and (not names or {r.system, r.name}.intersection(names))
    ]
    absent = [name for name in names if not any(name in (record.system, record.name) for record in found)]
    if absent or not found:
        what = " of ".join(filter(None, ["record", ", ".join(absent)])) + (f" for {folder}" if folder else "")
        raise InputError(
            f"there is no {what}{f' at {against}' if against else ''}. Make one with `run --record`."
        )
    return found


def _runs_unasked(system: str, everything: bool) -> bool:
    """A record is data, and may not choose a file to run."""
    members = system.split("+")
    if any(map(registry.file_of, members)):
        return False
    return everything or not any(registry.find(name).needs_download for name in members)


def _rescore(corpus: Corpus, record: Record) -> None:
    for result in record.results:
        if result.metric.count(gold_of(corpus, record, result), result.predictions) != result.counts:
            raise InputError(
                f"{record.path}: its predictions no longer give its counts. The scorer or the record changed."
            )


def _rerun_of(old: Record, data: TrainingData, settings: Settings, outcome: Check) -> Run:
    assert old.system
    run = Run(
        data,
        Recipe.of(old.system, old.options),
        old.split,
        old.seed or 0,
        given="targets" if old.given else "",
    )
    if run.all_sources != list(old.train_on):
        run = replace(run, train_on=old.train_on)
    if run.name != old.name:
        outcome.notes.append(
            f"The defaults have changed: {old.name} was rerun as recorded, which is now {run.name}."
        )
    return replace(run, recipe=Recipe.of(old.system, overridden(old.options, settings)))


def _changes(
    corpus: Corpus, old: Record, new: Record, seeds: Sequence[tuple[Record, Record]], tolerance: float
) -> list[Change]:
    changes = []
    for result in old.results:
        if not (current := new.result(result.scenario)):
            raise InputError(f"it can no longer do scenario {result.scenario}.")
        gold = gold_of(corpus, old, result)
        before, now = Analysis(old.name, result, gold), Analysis(new.name, current, gold)
        fall, p = result.scores.f1 - current.scores.f1, now.paired_p(before)
        is_drop = (
            fall > tolerance + 1e-12
            if old.repeatable
            else _is_outside_spread(seeds, result.scenario, tolerance)
        )
        lost, gained = (
            [f"{d.id}: {described(d, item)}" for d, item in a.found_beyond(b)]
            for a, b in ((before, now), (now, before))
        )
        name = f"{old.name}, seed {old.seed}" if seeds[1:] else old.name
        where = title_of(old.task, old.split, result.scenario).replace(" (for tuning)", "").partition(":")[0]
        is_significant = fall > 0 and p < SIGNIFICANCE
        changes.append(
            Change(
                where, name, result.scores.f1, current.scores.f1, p, lost, gained, is_drop or is_significant
            )
        )
    return changes


def _is_outside_spread(
    seeds: Sequence[tuple[Record, Record]], scenario: int | None, tolerance: float
) -> bool:
    """Whether the mean over the seeds has fallen by more than two of the recorded standard deviations."""
    before, now = ([r.scores.f1 for pair in seeds if (r := pair[side].result(scenario))] for side in (0, 1))
    if len(before) < 2:
        return False
    return statistics.mean(before) - statistics.mean(now) > 2 * statistics.stdev(before) + tolerance + 1e-12
