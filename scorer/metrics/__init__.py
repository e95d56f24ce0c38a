"""The metrics, by the name that a task file uses."""

from pathlib import Path

from scorer.extensions import Registry
from scorer.metrics.base import Counts, Metric, Outcome, Scores
from scorer.metrics.ehealthkd import EHealthKD
from scorer.metrics.exact import Strict, Testlink

METRICS: dict[str, Metric] = {metric.name: metric for metric in (Testlink(), EHealthKD(), Strict())}
REGISTRY = Registry("metric", Metric, METRICS)

__all__ = ["METRICS", "Counts", "Metric", "Outcome", "Scores", "metric_for"]


def metric_for(reference: str, folder: Path) -> Metric:
    """The metric that a task file in `folder` names."""
    return REGISTRY.find(reference, folder)
