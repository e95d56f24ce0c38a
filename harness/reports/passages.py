"""The error browser's data: short passages with their gold, and each system's predictions and mistakes."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from harness.reports.analysis import Analysis
from scorer import Document, errors

_BOUNDARY = re.compile(r"(?<=[.!?])\s+(?![a-z0-9])|\n\s*")


def _extent(item: errors.Item) -> tuple[int, int]:
    starts, ends = zip(*(entity.extent for entity in errors.ends(item)), strict=True)
    return min(starts), max(ends)


def _starts(document: Document, items: Iterable[errors.Item]) -> list[int]:
    """Where passages begin: at sentence boundaries that no annotation crosses."""
    cuts = [] if document.is_sentence else [match.end() for match in _BOUNDARY.finditer(document.text)]
    crossed = {
        n
        for start, end in map(_extent, items)
        for n in range(bisect_right(cuts, start), bisect_right(cuts, end - 1))
    }
    return [0, *(cut for n, cut in enumerate(cuts) if n not in crossed)]


def browser_data(analyses: Sequence[Analysis]) -> dict[str, Any]:
    """An item is [label, start, end] or, for a link, [label, start, end, start, end], within its passage.

    For each system a passage holds what it has right, as positions in the gold, and its mistakes, as
    [kind, position in the gold or null, predicted item or null].
    """
    metric = analyses[0].result.metric
    mistakes: list[dict[str, list[errors.Mistake]]] = [defaultdict(list) for _ in analyses]
    for own, analysis in zip(mistakes, analyses, strict=True):
        for document, mistake in analysis.mistakes:
            own[document.id].append(mistake)

    passages = []
    for position, (document, outcomes) in enumerate(analyses[0].outcomes):
        gold = [outcome.gold for outcome in outcomes if outcome.gold is not None]
        wrong = [m.predicted for own in mistakes for m in own[document.id] if m.predicted is not None]
        right = [errors.found(metric, analysis.outcomes[position][1]) for analysis in analyses]
        passages += _passages(
            document, gold, _starts(document, gold + wrong), right, [own[document.id] for own in mistakes]
        )
    return {"systems": [analysis.name for analysis in analyses], "kinds": errors.KINDS, "passages": passages}


def _passages(
    document: Document,
    gold: Sequence[errors.Item],
    starts: Sequence[int],
    right: Sequence[Sequence[errors.Item]],
    mistakes: Sequence[Sequence[errors.Mistake]],
) -> list[dict[str, Any]]:
    passages: dict[int, dict[str, Any]] = {}

    def placed(item: errors.Item) -> tuple[dict[str, Any], list[object]]:
        at = max(bisect_right(starts, _extent(item)[0]) - 1, 0)
        if at not in passages:
            text = document.text[starts[at] : starts[at + 1] if at + 1 < len(starts) else None].rstrip()
            each = [{"right": [], "wrong": []} for _ in right]  # type: ignore[var-annotated]
            passages[at] = {"id": document.id, "text": text, "gold": [], "systems": each}
        return passages[at], [
            item.label,
            *(end - starts[at] for entity in errors.ends(item) for end in entity.extent),
        ]

    where: dict[errors.Item, tuple[dict[str, Any], int]] = {}
    for item in sorted(dict.fromkeys(gold), key=_extent):
        passage, written = placed(item)
        where[item] = passage, len(passage["gold"])
        passage["gold"].append(written)
    for system, (found, own) in enumerate(zip(right, mistakes, strict=True)):
        for passage, index in map(where.__getitem__, found):
            passage["systems"][system]["right"].append(index)
        for kind, wanted, predicted in own:
            passage, index = where[wanted] if wanted is not None else (None, None)  # type: ignore[assignment]
            made = placed(predicted) if predicted is not None else (passage, None)
            made[0]["systems"][system]["wrong"].append(
                [errors.KINDS.index(kind), index if made[0] is passage else None, made[1]]
            )
    return [passages[at] for at in sorted(passages)]
