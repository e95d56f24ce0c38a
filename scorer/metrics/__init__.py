"""The metrics, by the name that a task file uses."""

from collections.abc import Sequence
from pathlib import Path

from scorer.extensions import Registry
from scorer.metrics.base import Item, Metric, Outcome
from scorer.metrics.cdr import CdrIds, CdrMentions, CdrRelations
from scorer.metrics.ddi import Ddi
from scorer.metrics.ehealthkd import EHealthKD
from scorer.metrics.rubric import Counts, LabelCount, Options, Rubric, Scores, Weight
from scorer.metrics.sets import Concepts, Strict, Testlink

_BUILTIN = Testlink(), EHealthKD(), Strict(), Concepts(), CdrRelations(), CdrIds(), CdrMentions(), Ddi()
METRICS: dict[str, Metric] = {metric.name: metric for metric in _BUILTIN}
REGISTRY = Registry("metric", Metric, METRICS)

__all__ = [
    "METRICS", "Concepts", "Counts", "Item", "LabelCount", "Metric", "Outcome", "Rubric", "Scores", "Strict",
    "Weight", "metric_for",
]  # fmt: skip


def metric_for(
    reference: str,
    folder: Path,
    *,
    symmetric: bool | Sequence[str] = False,
    match: str = "exact",
    average: str = "micro",
) -> Metric:
    """The metric that a task file in `folder` names, with that file's keys of these names."""
    metric = REGISTRY.find(reference, folder)
    if reference not in METRICS:
        from scorer.metrics.plugin import Plugin

        metric = Plugin(metric, reference, folder)
    return metric.with_options(Options.of(symmetric, match=match, average=average))
