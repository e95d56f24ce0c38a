"""The metrics, by the name that a task file uses."""

from scorer.metrics.base import Counts, Metric, Outcome, Scores
from scorer.metrics.ehealthkd import EHealthKD
from scorer.metrics.exact import Strict, Testlink

METRICS: dict[str, Metric] = {metric.name: metric for metric in (Testlink(), EHealthKD(), Strict())}

__all__ = ["METRICS", "Counts", "Metric", "Outcome", "Scores"]
