"""A leaderboard table as rows of text."""

from collections import Counter
from collections.abc import Callable

from harness.reports.sheet import Sheet, p_text, percent
from harness.reports.tables import SIGNIFICANCE, Row, Table
from harness.store.records import Record, Result
from scorer.metrics import Scores


def mean_of(row: Row, figure: Callable[[Record, Result], float | None]) -> float | None:
    figures = [value for run in row.runs if (value := figure(*run)) is not None]
    return sum(figures) / len(figures) if figures else None


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return (
        f"{seconds / 60:.0f} min"
        if seconds >= 120
        else f"{seconds:.0f} s"
        if seconds >= 10
        else f"{seconds:.2f} s"
    )


def _reported(row: Row) -> str:
    total = sum((Counter(record.reported) for record, _ in row.runs), Counter[str]())
    counts = "; ".join(f"{name}: {count:,}" for name, count in total.items())
    return counts and f"{row.name}, over all its scenarios and seeds. {counts[0].upper()}{counts[1:]}."


def f1_text(row: Row) -> str:
    return percent(row.f1) + ("" if row.sd is None else f" ± {percent(row.sd)}")


def _origin(row: Row) -> str:
    if row.is_winner:
        return "winner"
    return "ours" if row.is_ours else "file" if row.runs else "published" if row.source else ""


def sheet_of(table: Table, provenance: bool) -> Sheet:
    sources = list(dict.fromkeys(row.source for row in table.rows if row.source and provenance))

    is_mixed = len({_origin(row) for row in table.rows} - {""}) > 1

    def cells(row: Row) -> dict[str, str]:
        differs = any(result.strict_f1 is not None for _, result in row.runs)
        strict = (
            mean_of(row, lambda _, r: r.scores.f1 if r.strict_f1 is None else r.strict_f1)
            if differs
            else None
        )
        shown = {
            "#": str(row.rank or "–"),
            "System": row.name,
            "P": percent(row.precision),
            "R": percent(row.recall),
            "F1": f1_text(row) or "–",
            "Strict": percent(strict),
            "95% CI": "–".join(map(percent, row.interval or ())),
            "p": p_text(row.p) + "†" * row.is_below_best,
            "Seeds": str(len(row.runs)) if row.sd is not None else "",
            "Train": _duration(mean_of(row, lambda record, _: record.train_seconds)),
            "Predict": _duration(mean_of(row, lambda _, result: result.predict_seconds)),
            "From": _origin(row) if is_mixed else "",
        }
        if not provenance:
            return shown
        return shown | {
            "Trained on": ", ".join(row.record.train_on) if row.runs else "",
            "Source": f"({sources.index(row.source) + 1})" if row.source else "",
        }

    rows = list(map(cells, table.rows))
    metric = table.metric
    about_p = f"p is against {table.tested_against}"
    if any(row.is_below_best for row in table.rows):
        about_p = f"† Below {table.tested_against} at p < {SIGNIFICANCE}"
    notes = {
        f"Scored by {metric and metric.title}.": metric and metric.title != metric.name,
        "P, R and F1 are each the mean over the labels.": metric and metric.is_macro,
        "From the official test set: not comparable with rows on other documents.": table.is_published_only,
        "Strict also counts wrong links in documents with no gold relation.": any(
            row["Strict"] for row in rows
        ),
        f"{about_p} (paired randomisation, Holm).": table.tested_against,
        "– The system cannot do this scenario.": any(row.f1 is None for row in table.rows),
        "A row that was given gold targets is not ranked.": any(
            r.given for row in table.rows for r, _ in row.runs
        ),
    } | {note: note for note in map(_reported, table.rows)}
    cited = [f"({number}) {source}" for number, source in enumerate(sources, 1)]
    return Sheet.of(table.title, rows, [note for note, applies in notes.items() if applies] + cited)


def further_sheet(table: Table) -> Sheet | None:
    """The figures that the organisers report beside the ranked one, if there are any."""
    rows = []
    for row in table.rows:
        seeds = [result.further_scores for _, result in row.runs]
        if any(seeds):
            means = {name: Scores.mean([seed[name] for seed in seeds]) for name in seeds[0]}
            rows.append({"System": row.name} | {name: percent(own.f1) for name, own in means.items()})
    if not rows:
        return None
    notes = ["macro is the F1 of the labels' mean precision and mean recall."] * ("macro" in rows[0])
    return Sheet.of(f"{table.title} · further F1 scores", rows, notes)
