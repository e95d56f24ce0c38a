"""Records at other commits, read from git."""

import subprocess
from collections.abc import Iterator
from dataclasses import dataclass

from harness import records
from harness.places import leaderboards_folder
from harness.records import Record
from harness.reports.sheet import Sheet, percent
from harness.reports.tables import title_of
from scorer import InputError


@dataclass(frozen=True)
class Revision:
    commit: str
    date: str
    record: Record


def _git(*arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", *arguments], capture_output=True, encoding="utf-8", errors="replace", check=False
        )
    except OSError as error:
        raise InputError("git is needed for this, and was not found. Install it.") from error
    if done.returncode:
        raise InputError(f"git says: {done.stderr.strip().splitlines()[0]}")
    return done.stdout


def _record_at(commit: str, path: str, counts_only: bool = False) -> Record:
    return records.loads(_git("show", f"{commit}:./{path}"), f"{commit[:10]}:{path}", counts_only=counts_only)


def records_at(reference: str, task: str | None) -> list[Record]:
    try:
        commit = _git("rev-parse", "--verify", "--end-of-options", f"{reference}^{{commit}}").strip()
    except InputError as error:
        raise InputError(
            f"'{reference}' is no commit here ({error}). Give a branch, a tag or a hash."
        ) from None
    paths = _git(
        "ls-tree", "-r", "-z", "--name-only", commit, "--", (leaderboards_folder() / (task or "")).as_posix()
    )
    return [_record_at(commit, path) for path in paths.split("\0") if path.endswith(".json")]


def revisions(task: str | None) -> Iterator[Revision]:
    """Every committed state of every record, oldest first."""
    folder = (leaderboards_folder() / (task or "")).as_posix()
    log = _git(
        *("-c", "core.quotePath=false", "log", "--reverse", "--no-renames", "--relative", "--diff-filter=AM"),
        *("--name-only", "--format=%x00%H %cs", "--", folder),
    )
    for entry in log.split("\0")[1:]:
        head, *paths = entry.splitlines()
        commit, date = head.split()
        yield from (
            Revision(commit[:7], date, _record_at(commit, path, counts_only=True))
            for path in paths
            if path.endswith(".json")
        )


def history_sheets(found: list[Revision]) -> list[Sheet]:
    tables: dict[tuple[str, str, int], list[dict[str, str]]] = {}
    before: dict[object, float] = {}
    for revision in sorted(found, key=lambda revision: (revision.record.name, revision.record.seed or 0)):
        record = revision.record
        for result in record.results:
            f1, series = result.scores.f1, (record.path, result.scenario, result.gold_hash)
            row = {
                "System": record.name,
                "Seed": str(record.seed or ""),
                "Version": record.version,
                "Commit": revision.commit,
                "Date": revision.date,
                "F1": percent(f1),
                "Change": f"{100 * (f1 - before[series]):+.1f}" if series in before else "",
            }
            before[series] = f1
            tables.setdefault((record.task, record.split, result.scenario or 0), []).append(row)
    return [Sheet.of(f"{title_of(*key)} · history", rows) for key, rows in sorted(tables.items())]
