"""Every command on a small real input, and on 10 and 100 times as much."""

import contextlib
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import harness
from benchmarks.inputs import copies, joined, save
from benchmarks.timing import Usage, call, command
from harness.reports.sheet import Sheet
from harness.tasks.corpus import Corpus

SCALES = (1, 10, 100)
# In this order, because later ones read what earlier ones write.
FEATURES = {
    "compare": (
        "compare t.toml dictionary word2vec --record",
        "compare('t.toml', ['dictionary', 'word2vec'])",
    ),
    "submit": (
        "submit t.toml dictionary --split dev --out run.txt --force",
        "submit('t.toml', 'dictionary', 'run.txt', split='dev', force=True)",
    ),
    "score": ("score t.toml gold.txt --split train", "score('t.toml', 'gold.txt', split='train')"),
    "validate": ("validate t.toml gold.txt --split train", "validate('t.toml', 'gold.txt', split='train')"),
    "diff": (
        "diff t.toml run.txt dev.txt --split dev",
        "diff('t.toml', 'run.txt', 'dev.txt', split='dev')",
    ),
    "check": ("check t.toml dictionary", "check('t.toml', 'dictionary')"),
    "leaderboard (HTML)": ("leaderboard t.toml --out page.html", "leaderboard('t.toml').render('html')"),
    "convert": ("convert gold.txt brat.zip --force", "convert('gold.txt', 'brat.zip', force=True)"),
    "data inspect": ("data inspect t.toml", "inspect('t.toml')"),
    "train (dictionary)": ("train t.toml dictionary --out kept", "train('t.toml', 'dictionary', 'kept')"),
    "predict (crf)": (
        "predict ../links gold.txt --out out.csv --force",
        "predict('../links', 'gold.txt', 'out.csv', force=True)",
    ),
}
ONE_DOCUMENT = {
    "score --errors": ("score sample gold.txt --gold gold.txt --errors", ""),
    "predict (crf)": (FEATURES["predict (crf)"][0], ""),
}
ONE_SENTENCE = {
    "predict (crf)": ("predict ../typed gold.txt --out out.ann --force", ""),
    "score --errors": ("score sample-brat out.ann --gold gold.ann --errors", ""),
}


def measure() -> list[Sheet]:
    cases = [document for document in Corpus("e3c-en").pool if document.relations]
    documents, dev = cases[:6], cases[6:8]
    sentences = Corpus("ehealthkd-2020").pool[:2]
    harness.train("sample", "crf", "links")
    harness.train("sample-brat", "crf", "typed")

    def many(scale: int) -> None:
        save(copies(documents, scale), "gold.txt")
        save(copies(dev, scale), "dev.txt")
        Path("t.toml").write_text('train = "gold.txt"\ndev = "dev.txt"\nlanguage = "en"')

    def long_sentence(scale: int) -> None:
        save([joined(sentences * scale, as_sentence=True)], "gold.ann", "brat-sentences")

    entities = sum(len(sentence.entities) for sentence in sentences)
    return [
        _table(f"{len(documents)} English cases, and {len(dev)} more for dev", many, FEATURES),
        _table(
            "one document of those cases", lambda n: save([joined(documents * n)], "gold.txt"), ONE_DOCUMENT
        ),
        _table(f"one sentence of {entities} entities", long_sentence, ONE_SENTENCE),
    ]


def _table(title: str, prepare: Callable[[int], None], features: Mapping[str, tuple[str, str]]) -> Sheet:
    usages: dict[str, list[Usage]] = {name: [] for name in features}
    calls: dict[str, str] = {}
    for scale in SCALES:
        folder = Path(f"{title} {scale}")
        folder.mkdir()
        with contextlib.chdir(folder):
            prepare(scale)
            for name, (line, expression) in features.items():
                shutil.rmtree("../runs", ignore_errors=True)
                usages[name].append(command(line))
                if expression and scale == 1:
                    shutil.rmtree("../runs", ignore_errors=True)
                    calls[name] = f"{call(expression):.2f}"
    rows = [{"Command": name, "1× API s": calls.get(name, "")} | _cells(own) for name, own in usages.items()]
    return Sheet.of(f"Scale: {title}", rows)


def _cells(usages: Sequence[Usage]) -> dict[str, str]:
    at_scales = list(zip(SCALES, usages, strict=True))
    return {f"{scale}× s": f"{usage.seconds:.2f}" for scale, usage in at_scales} | {
        f"{scale}× MB": f"{usage.megabytes:.0f}" for scale, usage in at_scales
    }
