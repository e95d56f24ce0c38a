"""Results as the rows of numbers that intervals and paired tests resample."""

from collections.abc import Sequence

from harness.store.records import Result
from scorer import statistics


def samples_of(results: Sequence[Result], ids: Sequence[str]) -> list[statistics.Sufficient]:
    """For results of one metric on one gold, with the documents in this order."""
    if results and results[0].metric.is_macro:
        return statistics.sufficient_by_label([list(map(result.labels_in, ids)) for result in results])
    return [statistics.sufficient(r.metric, r.subtasks, [r.counts[id] for id in ids]) for r in results]
