"""relboard beside the official scorers, on damaged copies of the test gold: the counts, and the time.

python -m benchmarks.official --cdr bc5cdr_eval.jar --ddi evaluateDDI.jar --ehealthkd-2021 scripts/score.py
"""

import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from benchmarks.damage import damaged
from harness.reports.sheet import Sheet, markdown
from harness.store.writing import Writer
from harness.submissions.finding import layout_of
from harness.tasks.corpus import Corpus
from scorer.files import open_tree
from scorer.formats.base import Output

Figures = list[list[float]]
"""For each measure that the official scorer prints, its numbers in the order of printing."""


def _output(*command: object, folder: Path | None = None) -> str:
    return subprocess.run(
        list(map(str, command)), cwd=folder, capture_output=True, text=True, check=True
    ).stdout


def cdr(jar: Path, corpus: Corpus, folder: Path) -> Figures:
    gold = corpus.task.sources("test")[0].documents[0]

    def counts(measure: str, kind: str, file: str = "run1.txt") -> list[float]:
        printed = _output(
            "java", "-cp", jar, "ncbi.bc5cdr_eval.Evaluate", measure, kind, "PubTator", gold, folder / file
        )
        return list(map(float, re.findall(r"^(?:TP|FP|FN): (\d+)", printed, re.MULTILINE)))

    mentions = zip(counts("mention", "Chemical"), counts("mention", "Disease"), strict=True)
    return [
        counts("relation", "CID"),
        counts("relation", "CID", "run1-scenario2.txt"),
        counts("id", "Disease"),
        list(map(sum, mentions)),
    ]


def ddi(jar: Path, corpus: Corpus, folder: Path) -> Figures:
    with tempfile.TemporaryDirectory() as gold:  # it looks into no subfolder
        for path, file in open_tree(corpus.task.sources("test")[0].documents[0]).items():
            Path(gold, path.name).write_bytes(file.read())
        printed = _output("java", "-jar", jar, gold, next(folder.glob("task9.2*.txt")), folder=Path(gold))
    rows = [list(map(float, row.split())) for row in re.findall(r"^[\d.\t]{5,}$", printed, re.MULTILINE)]
    detection, typed, *of_types, macro = rows
    return [typed[:3] + detection[:3] + [row[-1] for row in (detection, *of_types, macro)]]


def ehealthkd(script: Path, corpus: Corpus, folder: Path) -> Figures:
    gold = corpus.task.sources("test")[0].documents[0].parents[1]
    printed = _output(sys.executable, script, "--gold", gold, "--submit", folder / "testing", "--runs", 1)
    parts = printed.split("Scoring scenario")[1:]
    return [list(map(float, re.findall(r"_[AB]: (\d+)", part))) for part in parts]


def ours(corpus: Corpus, folder: Path) -> Figures:
    command = sys.executable, "-m", "harness", "score", corpus.task.name, folder, "--split", "test", "--json"
    results: list[dict[str, Any]] = json.loads(_output(*command))["results"]
    figures = []
    for result in results:
        scenario = corpus.task.scenario(result["scenario"])
        metric = corpus.metric_of(scenario)
        shown = scenario.subtasks + "".join(metric.beside.values())
        counts = [n for verdict, n in result["counts"].items() if metric.verdicts[verdict].subtask in shown]
        further = (*metric.beside, *metric.labels, "macro") if metric.labels else ()
        figures.append(counts + [round(result[name]["f1"], 4) for name in further])
    return figures


def _damaged_run(corpus: Corpus, seed: int) -> Output:
    rng, layout = random.Random(seed), layout_of(corpus)
    for stem, scenario in {layout.stem("test", 1, own): own for own in corpus.task.scenarios}.items():
        gold = corpus.documents("test", scenario)
        yield from corpus.output_format.write(
            [damaged(d, rng, with_entities=not scenario.given) for d in gold], stem
        )


def _row(task: str, official: Callable[[Path, Corpus, Path], Figures], scorer: Path, seeds: int) -> list[str]:
    corpus, equal, seconds = Corpus(task), 0, [0.0, 0.0]
    for seed in range(seeds):
        with tempfile.TemporaryDirectory() as folder:
            Writer().files(Path(folder), _damaged_run(corpus, seed))
            started = time.perf_counter()
            theirs = official(scorer, corpus, Path(folder))
            between = time.perf_counter()
            own = ours(corpus, Path(folder))
            seconds = [seconds[0] + between - started, seconds[1] + time.perf_counter() - between]
        equal += own == theirs
        if own != theirs:
            print(f"{task}, seed {seed}: official {theirs}, relboard {own}", file=sys.stderr)
    times = [f"{total / seeds:.2f}" for total in seconds]
    return [task, f"{equal} of {seeds}", *times, f"{seconds[0] / seconds[1]:.1f}"]


_SCORER = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)


@click.command()
@click.option("--cdr", "cdr_jar", type=_SCORER, help="bc5cdr_eval.jar")
@click.option("--ddi", "ddi_jar", type=_SCORER, help="evaluateDDI.jar")
@click.option("--ehealthkd-2021", "script", type=_SCORER, help="The organisers' score.py")
@click.option("--seeds", default=10, help="How many damaged copies of each test set.")
def main(cdr_jar: Path | None, ddi_jar: Path | None, script: Path | None, seeds: int) -> None:
    """Run the official scorers that are named beside relboard."""
    asked = ("bc5cdr", cdr, cdr_jar), ("ddi-2013", ddi, ddi_jar), ("ehealthkd-2021", ehealthkd, script)
    rows = [_row(task, official, scorer, seeds) for task, official, scorer in asked if scorer]
    header = ["Task", "Runs with equal counts", "Official, seconds", "relboard, seconds", "× official"]
    print(markdown([Sheet("Beside the official scorers", header, rows)]))


if __name__ == "__main__":
    main()
