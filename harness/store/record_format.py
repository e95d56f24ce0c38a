"""A record as text, in today's format and in every earlier one."""

import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NotRequired, TypedDict, get_origin

import msgspec

from harness.store.records import Record, Result
from scorer import Document, InputError
from scorer.formats.rows import annotations_as_json, document_from_json, malformed_annotation
from scorer.metrics import METRICS, LabelCount, Rubric

FORMAT_VERSION = 2
# What a system puts in its options and its counters is its own affair.
_HEAD = {
    f.name: dict if get_origin(f.type) is dict else f.type for f in fields(Record) if f.name != "results"
}


def dumps(record: Record) -> str:
    """JSON with a line for each field and for each document, so that a change shows in a diff."""
    head = {f.name: getattr(record, f.name) for f in fields(record) if f.name != "results"}
    if not record.reported:  # most systems report nothing, and their records stay as they were
        del head["reported"]
    if record.train_share == 1:
        del head["train_share"]
    members = _members({"format_version": FORMAT_VERSION, **head})
    members.append(f'"results": {_array([_result_text(result) for result in record.results])}')
    return "{\n " + ",\n ".join(members) + "\n}\n"


def _result_text(result: Result) -> str:
    predicted = {document.id: document for document in result.predictions}
    documents = [
        {"id": id, "counts": counts}
        | ({"label_counts": result.label_counts[id]} if result.metric.counts_by_label else {})
        | annotations_as_json(predicted.get(id) or Document(id, ""))
        for id, counts in result.counts.items()
    ]
    about = {
        "scenario": result.scenario,
        "subtasks": result.subtasks,
        "metric": result.metric.as_json(),
        "columns": list(result.metric.verdicts),  # of the counts; a JSON formatter may sort the metric's keys
        "gold_hash": result.gold_hash,
        "predict_seconds": result.predict_seconds,
    }
    lines = [json.dumps(document, separators=(",", ":")) for document in documents]
    return "{" + ", ".join([*_members(about), f'"documents": {_array(lines)}']) + "}"


def _members(values: dict[str, Any]) -> list[str]:
    return [f'"{key}": {json.dumps(value, default=str)}' for key, value in values.items()]


def _array(lines: list[str]) -> str:
    return "[\n" + ",\n".join(lines) + "\n]"


def loads(text: str, source: str, read_again: Callable[[], str] | None = None) -> Record:
    """The record keeps the text for its predictions, unless it is told how to get that again."""
    with _refusing_damage(source):
        data = _without_predictions(text)
        version = data.pop("format_version")
        if version == 1:
            data = _from_version_1(data)
        elif version != FORMAT_VERSION:
            raise InputError(
                f"{source}: this record has format {version}, and needs a newer relboard. Upgrade it."
            )
        data |= {key: _checked(key, data[key], kind) for key, kind in _HEAD.items() if key in data}
        stored = _Stored(read_again or text, source)
        results = [
            _result(result, _Predictions(stored, position)) for position, result in enumerate(data["results"])
        ]
        return Record(**data | {"results": results})


def _checked(key: str, value: object, kind: Any) -> Any:
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(f"{key}: {error}") from None


class _CountedDocument(TypedDict):
    id: str
    counts: list[int]
    label_counts: NotRequired[Any]


class _CountedResult(TypedDict):
    scenario: Any
    subtasks: Any
    metric: Any
    columns: NotRequired[list[str]]
    gold_hash: Any
    predict_seconds: Any
    documents: list[_CountedDocument]


def _without_predictions(text: str) -> Any:
    """They are most of the text, and skipping them is ten times as fast as building them."""
    try:
        members = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
        return {
            name: msgspec.json.decode(value, type=list[_CountedResult] if name == "results" else Any)
            for name, value in members.items()
        }
    except msgspec.DecodeError:  # Python's JSON allows more, such as an option that is infinite
        return json.loads(text)


@dataclass
class _Stored:
    text: str | Callable[[], str]
    source: str

    @cached_property
    def predictions(self) -> list[list[Document]]:
        text = self.text if isinstance(self.text, str) else self.text()
        with _refusing_damage(self.source):
            results = json.loads(text)["results"]
            return [list(map(_predicted, result["documents"])) for result in results]


def _predicted(data: dict[str, Any]) -> Document:
    document = document_from_json(data)
    if fault := malformed_annotation(document):
        raise ValueError(f"in document {document.id}, {fault}")
    return document


@dataclass
class _Predictions(Sequence[Document]):
    """Those of one result, built on first use: a table needs none, and they take ten times their text's memory."""

    stored: _Stored
    position: int

    def __len__(self) -> int:
        return len(self.stored.predictions[self.position])

    def __getitem__(self, index: Any) -> Any:
        return self.stored.predictions[self.position][index]


@contextmanager
def _refusing_damage(source: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"{source}: this is not a whole run record ({error!r}). Restore it or remove it."
        ) from None


def _from_version_1(data: dict[str, Any]) -> dict[str, Any]:
    """Version 1 tells what the user set only in the name, as in `crf (threshold=0.4, on train+dev)`."""
    changes = data["name"].removeprefix(data["system"] or data["name"])

    def is_named(start: str) -> bool:
        return bool(re.search(rf"(\(|, ){re.escape(start)}", changes))

    settings = {key: value for key, value in data["options"].items() if is_named(f"{key}=")}
    return data | {"settings": settings, "chose_train_on": is_named("on ")}


def _rubric(result: dict[str, Any]) -> Rubric:
    written = result["metric"]
    if isinstance(written, str):  # version 1 gives only a name, as its metrics were all built in
        return METRICS[written]
    verdicts = written["verdicts"]
    in_order = {name: verdicts[name] for name in result.get("columns", verdicts)}
    return Rubric.from_json(written | {"verdicts": in_order})


def _result(data: dict[str, Any], predictions: Sequence[Document]) -> Result:
    metric, documents = _rubric(data), data["documents"]
    width = len(metric.verdicts)
    counts = {sys.intern(d["id"]): tuple(map(int, d["counts"][:width])) for d in documents}
    if min(map(len, counts.values()), default=width) < width:
        raise ValueError("a document lacks some of its counts")
    if len(counts) < len(documents):
        raise ValueError("a document is listed twice")
    by_label = documents if metric.counts_by_label else ()
    return Result(
        _checked("scenario", data["scenario"], int | None),
        _checked("subtasks", data["subtasks"], str),
        metric,
        _checked("gold_hash", data["gold_hash"], str),
        counts,
        predictions,
        _checked("predict_seconds", data["predict_seconds"], float | None),
        label_counts={d["id"]: [LabelCount(*count) for count in d["label_counts"]] for d in by_label},
    )
