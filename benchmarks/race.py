"""`joint` beside the paper's pipeline on the Spanish test set, with trained models."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

from benchmarks.timing import seconds_of
from harness.reports.sheet import Sheet
from harness.runs.execution import load
from harness.runs.recipe import Recipe
from harness.store import models
from harness.tasks.corpus import Corpus


def _loaded(folder: Path, **settings: object) -> Any:
    """From a folder that `train` wrote."""
    (member,) = Recipe.of(models.read_manifest(folder)["system"], settings).members
    return load(member, models.member_folder(folder, 0))


def _in_stock_batches(examples: Sequence[Any], step: Callable[[Sequence[Any]], list[Any]]) -> list[Any]:
    with torch.inference_mode():
        return [result for at in range(0, len(examples), 8) for result in step(examples[at : at + 8])]


def measure(joint: Path, marker: Path) -> list[Sheet]:
    corpus = Corpus("testlink-es")
    test = corpus.documents("test", corpus.task.scenarios[0])
    stock = _loaded(marker, precision="full")
    stock.targets.over = stock.sources.over = _in_stock_batches
    runners: dict[str, Callable[[], Any]] = {
        "marker, in stock batches of 8": lambda: stock,
        "joint": partial(_loaded, joint),
        "joint, precision=full": partial(_loaded, joint, precision="full"),
        "joint, precision=int8": partial(_loaded, joint, precision="int8"),
    }
    times = {name: seconds_of(partial(make().predict, test)) for name, make in runners.items()}
    slowest = next(iter(times.values()))
    rows = [[name, f"{seconds:.0f}", f"{slowest / seconds:.1f}"] for name, seconds in times.items()]
    about = f"{torch.get_num_threads()} threads; loading the model is not counted."
    return [Sheet("Predicting the Spanish test set", ["System", "Seconds", "× marker"], rows, [about])]
