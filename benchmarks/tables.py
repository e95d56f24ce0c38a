"""`predict` on a hospital's export: notes of three real sentences each, drawn at random."""

import random

import pandas as pd

import harness
from benchmarks.timing import command
from harness.reports.sheet import Sheet
from harness.tasks.corpus import Corpus
from systems.text.sentences import sentences_of

RUNS = ((2_000, "parquet", 1), (20_000, "parquet", 1), (20_000, "csv", 2))


def measure() -> list[Sheet]:
    corpus, rng = Corpus("testlink-es"), random.Random(0)
    harness.train("testlink-es", "crf", "model")
    unseen = corpus.documents("test", corpus.task.scenarios[0])  # its text alone: it has no gold
    sentences = [sentence.text for document in unseen for sentence in sentences_of(document)]
    rows = []
    for count, kind, jobs in RUNS:
        texts = [" ".join(rng.sample(sentences, 3)) for _ in range(count)]
        notes = pd.DataFrame({"id": [f"{n:07}" for n in range(count)], "day": "2026-01-02", "text": texts})
        getattr(notes, f"to_{kind}")(f"notes.{kind}", index=False)
        usage = command(f"predict model notes.{kind} --out results.{kind} --jobs {jobs}")
        rows.append([f"{count:,}", kind, str(jobs), f"{usage.seconds:.1f}", f"{usage.megabytes:.0f}"])
    header = ["Notes", "From and to", "Jobs", "Seconds", "Peak MB of one process"]
    return [Sheet("Tables of notes, with crf", header, rows)]
