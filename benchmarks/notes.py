"""`predict` on one note, from the smallest to ones that would exhaust a careless program's memory."""

import re
from functools import partial
from pathlib import Path

import harness
from benchmarks.timing import command, seconds_of
from harness.reports.sheet import Sheet
from harness.tasks.corpus import Corpus

_RESULTS = "glucemia 182 mg/dl, urea 44 mg/dl, sodio 140 mEq/l, "


def measure() -> list[Sheet]:
    for system in ("crf", "dictionary"):
        harness.train("testlink-es", system, system)
    corpus = Corpus("testlink-es")
    unseen = corpus.documents("test", corpus.task.scenarios[0])
    cases = " ".join(document.text for document in unseen)
    jobs = (
        ("crf", "One real case", unseen[0].text, "csv"),
        (
            "crf",
            "100 kB of real cases without a full stop",
            _filled(re.sub(r"[.!?] ", ", ", cases), 10**5),
            "csv",
        ),
        ("crf", "100 kB of results without a full stop", _filled(_RESULTS, 10**5), "csv"),
        ("crf", "1 MB of results without a full stop", _filled(_RESULTS, 10**6), "csv"),
        ("dictionary", "2 MB of real cases", _filled(cases, 2 * 10**6), "jsonl"),
        ("dictionary", "20 MB of real cases", _filled(cases, 20 * 10**6), "jsonl"),
        ("dictionary", "20 MB of real cases", _filled(cases, 20 * 10**6), "csv"),
    )
    rows = []
    for system, title, text, kind in jobs:
        Path("note.txt").write_text(text, "utf-8")
        usage = command(f"predict {system} note.txt --out out.{kind} --force", 5 if len(text) < 10**5 else 1)
        rows.append([system, title, kind, f"{usage.seconds:.2f}", f"{usage.megabytes:.0f}"])

    tokens = sum(len(sentence) for document in unseen for sentence in document.sentences)
    speed = tokens / seconds_of(partial(harness.load_model("crf"), unseen))
    note = f"From Python, crf predicts the Spanish test set at {speed:,.0f} tokens/s."
    return [Sheet("One note", ["System", "Note", "To", "Seconds", "Peak MB"], rows, [note])]


def _filled(text: str, length: int) -> str:
    return (text * (length // len(text) + 1))[:length]
