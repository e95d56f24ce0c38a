"""Run records: the per-document counts and predictions from which every figure derives."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from harness import atomic
from harness.hashes import digest, gold_hash
from harness.places import leaderboards_folder
from harness.tasks.corpus import Corpus
from harness.tasks.task import Scenario
from harness.version import VERSION
from scorer import Document, InputError
from scorer.files import File
from scorer.formats.rows import annotations_as_json, document_from_json
from scorer.metrics import METRICS, Counts, Metric, Scores
from scorer.problems import Problem

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Result:
    """One scenario of one run."""

    scenario: int | None
    subtasks: str
    metric: Metric
    gold: Sequence[Document] | str = field(repr=False)
    """The scored documents, or just their hash once the result has been stored."""
    counts: dict[str, Counts] = field(repr=False)
    predictions: Sequence[Document] = field(repr=False)
    predict_seconds: float | None = None
    problems: Sequence[Problem] = ()

    @classmethod
    def of(
        cls,
        metric: Metric,
        scenario: Scenario,
        gold: Iterable[Document],
        predicted: Iterable[Document],
        **more: Any,
    ) -> "Result":
        scored = list(filter(metric.is_scored, gold))
        ids = {document.id for document in scored}
        kept = [metric.normalised(document) for document in predicted if document.id in ids]
        return cls(
            scenario.number, scenario.subtasks, metric, scored, metric.count(scored, kept), kept, **more
        )

    @cached_property
    def gold_hash(self) -> str:
        return self.gold if isinstance(self.gold, str) else gold_hash(self.gold)

    @cached_property
    def total(self) -> dict[str, int]:
        return self.metric.total(self.counts.values())

    @property
    def scores(self) -> Scores:
        return self.metric.scores(self.total, self.subtasks)

    @property
    def strict_f1(self) -> float | None:
        """F1 with the wrong predictions that the official scorer ignores, where they would change it."""
        strict = self.metric.scores(self.total, self.subtasks, strict=True).f1
        return strict if strict != self.scores.f1 else None


@dataclass(frozen=True)
class Record:
    task: str
    split: str
    name: str
    """The system, with whatever sets this run apart from its defaults."""
    results: Sequence[Result]
    task_file: str | None = None
    system: str | None = None
    """None for a prediction file, which cannot be rerun."""
    options: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None
    train_on: Sequence[str] = ()
    given: str = ""
    repeatable: bool = True
    train_seconds: float | None = None
    hashes: dict[str, str] = field(default_factory=dict)
    """Of the system's code, its training data, and the revisions of pretrained files."""
    environment: dict[str, Any] = field(default_factory=dict)
    version: str = VERSION
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))

    @classmethod
    def of(cls, corpus: Corpus, split: str, name: str, results: Sequence[Result], **more: Any) -> "Record":
        task = corpus.task
        return cls(task.name, split, name, results, None if task.is_builtin else task.file.as_posix(), **more)

    def result(self, scenario: int | None) -> Result | None:
        return next((result for result in self.results if result.scenario == scenario), None)

    @property
    def path(self) -> Path:
        """Where it is kept in `leaderboards/`. Names that differ in any way get different files."""
        slug = re.sub(r"[^a-z0-9+]+", "-", self.name.lower()).strip("-")[:60]
        unique = slug if slug == self.name else f"{slug}-{digest(self.name)[:6]}"
        seed = "" if self.seed is None else f".seed{self.seed}"
        return leaderboards_folder() / self.task / self.split / f"{unique}{seed}.json"


def dumps(record: Record) -> str:
    """JSON with a line for each document, so that a change shows in a diff."""
    head = {"format_version": FORMAT_VERSION} | {f.name: getattr(record, f.name) for f in fields(record)}
    del head["results"]
    blocks = []
    for result in record.results:
        predicted = {document.id: document for document in result.predictions}
        lines = (
            json.dumps(
                {"id": id, "counts": counts} | annotations_as_json(predicted.get(id) or Document(id, "")),
                separators=(",", ":"),
            )
            for id, counts in result.counts.items()
        )
        about = {
            "scenario": result.scenario,
            "subtasks": result.subtasks,
            "metric": result.metric.name,
            "gold_hash": result.gold_hash,
            "predict_seconds": result.predict_seconds,
            "count_names": list(result.metric.verdicts),
        }
        blocks.append(json.dumps(about)[:-1] + ', "documents": [\n' + ",\n".join(lines) + "\n]}")
    return json.dumps(head, indent=1, default=str)[:-2] + ',\n "results": [\n' + ",\n".join(blocks) + "\n]}\n"


def loads(text: str, source: str, *, counts_only: bool = False) -> Record:
    try:
        data = json.loads(text)
        if (version := data.pop("format_version")) != FORMAT_VERSION:
            raise InputError(
                f"{source}: this record has format {version}, and needs a newer relboard. Upgrade it."
            )
        return Record(**data | {"results": [_result(result, counts_only) for result in data["results"]]})
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"{source}: this is not a whole run record ({error!r}). Restore it or remove it."
        ) from None


def _result(data: dict[str, Any], counts_only: bool) -> Result:
    metric = METRICS[data["metric"]]
    order = [data["count_names"].index(verdict) for verdict in metric.verdicts]
    counts = {d["id"]: tuple([int(d["counts"][i]) for i in order]) for d in data["documents"]}
    predictions = [] if counts_only else list(map(document_from_json, data["documents"]))
    return Result(
        data["scenario"],
        data["subtasks"],
        metric,
        data["gold_hash"],
        counts,
        predictions,
        data["predict_seconds"],
    )


def load(path: Path) -> Record:
    return loads(File.at(path).decode().text, str(path))


def load_all(task: str | None = None) -> list[Record]:
    return [load(path) for path in sorted(leaderboards_folder().glob(f"{task or '*'}/*/*.json"))]


def save(record: Record) -> None:
    """Keeps a record. A prediction file's other scenarios, recorded before under its name, stay."""
    if record.system is None and record.path.exists():
        earlier = [result for result in load(record.path).results if not record.result(result.scenario)]
        record = replace(record, results=sorted([*earlier, *record.results], key=lambda r: r.scenario or 0))
    atomic.write_text(record.path, dumps(record))
