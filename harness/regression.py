"""Has F1 fallen since the recorded runs?"""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from harness import history, leaderboards, records
from harness.comparing import completed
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

    failures: list[Failure] = []
    recorded = {id(run): old for old, run in reruns}
    for run, outputs in completed([run for _, run in reruns], Workers(jobs, fresh=True), failures):
        old = recorded[id(run)]
        try:
            new = run.record(outputs)
            if record:
                leaderboards.keep([new])
            seeds = [r for r in stored if (r.task, r.split, r.name) == (old.task, old.split, old.name)]
            outcome.changes += _changes(run.corpus, old, new, seeds, tolerance)
        except (InputError, SystemFailure) as error:
            is_accepted = record and isinstance(error, InputError) and "gold has changed" in str(error)
            (outcome.notes if is_accepted else outcome.errors).append(f"{old.name}: {error}")
    outcome.errors += [f"{failure.name} failed: {failure.cause}" for failure in failures]
    outcome.errors = list(dict.fromkeys(outcome.errors))
    outcome.changes.sort(key=lambda change: (change.where, change.name))
    if left_out:
        outcome.notes.append(
            f"Rescored but not rerun (name them to rerun them): {'; '.join(dict.fromkeys(left_out))}."
        )
    return outcome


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
    corpus: Corpus, old: Record, new: Record, seeds: Sequence[Record], tolerance: float
) -> list[Change]:
    changes = []
    for result in old.results:
        if not (current := new.result(result.scenario)):
            raise InputError(f"it can no longer do scenario {result.scenario}.")
        gold = gold_of(corpus, old, result)
        before, now = Analysis(old.name, result, gold), Analysis(new.name, current, gold)
        fall, p = result.scores.f1 - current.scores.f1, now.paired_p(before)
        spread = [own.scores.f1 for seed in seeds if (own := seed.result(result.scenario))]
        if old.repeatable:
            is_drop = fall > tolerance + 1e-12
        else:
            floor = statistics.mean(spread) - 2 * statistics.stdev(spread) if spread[1:] else 0.0
            is_drop = fall > 0 and current.scores.f1 < floor - tolerance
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
