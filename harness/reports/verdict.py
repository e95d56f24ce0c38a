"""The outcome of a regression check."""

from dataclasses import dataclass, field

from harness.reports.sheet import DrawnAsSheets, Sheet, p_text, percent

_LISTED = 10


@dataclass(frozen=True)
class Change:
    """One table's row of one record, before and now."""

    where: str
    name: str
    before: float
    now: float
    p: float
    lost: list[str]
    gained: list[str]
    is_drop: bool
    is_itemised: bool = True
    """Whether the metric can tell what was lost and gained."""
    is_hidden: bool = False
    """Whether the report only counts those, because the gold is not public."""
    part: str | None = None
    """`relations` or `entities`, where the two are judged apart. It is the end of `where`."""

    @property
    def order(self) -> tuple[str, bool, str]:
        return self.where.removesuffix(self.part or ""), self.part == "entities", self.name


@dataclass
class Check(DrawnAsSheets):
    changes: list[Change] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    accepted: bool = False

    @property
    def passed(self) -> bool:
        return not self.errors and (self.accepted or not any(change.is_drop for change in self.changes))

    def __bool__(self) -> bool:
        return self.passed

    @property
    def verdict(self) -> str:
        if self.errors:
            return "error"
        if self.accepted:
            return "recorded"
        return "passed" if self.passed else "F1 has fallen"

    def sheets(self) -> list[Sheet]:
        rows = [
            {
                "Where": change.where,
                "System": change.name,
                "Before": percent(change.before),
                "Now": percent(change.now),
                "Change": f"{100 * (change.now - change.before):+.2f}",
                "p": p_text(change.p),
                "Lost": str(len(change.lost)) if change.is_itemised else "",
                "Gained": str(len(change.gained)) if change.is_itemised else "",
                "Verdict": "DROP" if change.is_drop else "ok",
            }
            for change in self.changes
        ]
        sheets = [
            Sheet.of(
                f"Regression check: {self.verdict}",
                rows,
                [*(f"Error: {e}" for e in self.errors), *self.notes],
            )
        ]
        for change in (change for change in self.changes if change.lost or change.gained):
            title = f"{change.where} · {change.name} · the first changes"
            if change.is_hidden:
                sheets.append(
                    Sheet(title, [], [], ["They would give away test gold, which only --show-test lists."])
                )
                continue
            listed = [
                [way, item]
                for way, own in (("lost", change.lost), ("gained", change.gained))
                for item in own[:_LISTED]
            ]
            sheets.append(Sheet(title, ["", "Gold annotation"], listed))
        return sheets
