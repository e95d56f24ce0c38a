"""Whole commands with `joint`. One epoch is enough, since the encoder takes as long whatever it learnt."""

from pathlib import Path

from benchmarks.timing import command
from harness.reports.sheet import Sheet
from harness.tasks.corpus import Corpus


def measure() -> list[Sheet]:
    usages = {"train on the sample, one epoch": command("train sample joint --set epochs=1 --out model")}
    cases = [document.text for document in Corpus("testlink-es").pool]
    inputs = {
        "one sentence": ["Glucemia 182 mg/dl."],
        "4 cases": cases[:4],
        "40 cases": cases[:40],
        "4 cases as one note": ["\n".join(cases[:4])],
        "40 cases as one note": ["\n".join(cases[:40])],
    }
    for number, (name, texts) in enumerate(inputs.items()):
        folder = Path(f"notes{number}")
        folder.mkdir()
        for position, text in enumerate(texts):
            (folder / f"{position}.txt").write_text(text, "utf-8")
        usages[f"predict {name}"] = command(f"predict model {folder} --set screen=0")
    rows = [[name, f"{usage.seconds:.1f}", f"{usage.megabytes:.0f}"] for name, usage in usages.items()]
    sizes = f"The model takes {_megabytes('runs/models')} MB in the cache, and {_megabytes('model')} MB from `train`."
    return [Sheet("joint", ["Job", "Seconds", "Peak MB"], rows, [sizes])]


def _megabytes(folder: str) -> int:
    return round(sum(path.stat().st_size for path in Path(folder).rglob("*")) / 2**20)
