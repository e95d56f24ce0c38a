"""`relboard score` beside the official scorers: whether the counts agree, and the time."""

import json
import random
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

import harness
from benchmarks import official
from benchmarks.damage import damaged
from benchmarks.inputs import copies, save
from benchmarks.timing import relboard
from harness.reports.sheet import Sheet
from harness.store.writing import Writer
from harness.submissions.finding import layout_of
from harness.tasks.corpus import Corpus
from scorer.files import open_tree
from scorer.formats.base import Output

_RUNS = 5
_NOTES = (
    "The times are those of whole commands: the median of each row's runs, in which the two scorers take turns.",
    "A damaged copy is the gold with seeded random mistakes. BC5CDR's scorer needs five calls for the four scenarios.",
)


class _Job(NamedTuple):
    title: str
    task: str
    scorer: str
    """The option that gives its path."""
    call: official.Scorer
    gold: Path
    runs: Sequence[Path]
    options: Sequence[str]
    """Of `score`."""


def measure(scorers: Mapping[str, Path | None]) -> list[Sheet]:
    rows = [_row(job, scorers[job.scorer]) for job in (*_link_jobs(), *_test_set_jobs())]
    return [Sheet.of("Beside the official scorers", rows, _NOTES)]


def _link_jobs() -> list[_Job]:
    corpus, large = Corpus("testlink-eu"), Path("copies.txt").absolute()
    save(copies(corpus.pool, 30), large.name)
    real = corpus.task.sources("train")[0].documents[0].absolute()
    files = ("the Basque training file against itself", real, _RUNS), ("30 copies of that", large, 1)
    return [
        _Job(
            f"TESTLINK, {title}",
            "testlink-eu",
            "cdr",
            official.testlink,
            file,
            [file] * runs,
            [f"--gold={file}"],
        )
        for title, file, runs in files
    ]


def _test_set_jobs() -> list[_Job]:
    def real(task: str, name: str = "", runs: int = _RUNS) -> list[Path]:
        return [harness.fetch(task, submissions=True).absolute() / "submissions" / name] * runs

    cdr, ddi, old, new = "bc5cdr", "ddi-2013", "ehealthkd-2020", "ehealthkd-2021"
    flat = Path("ddi", "gold").absolute()
    Writer().files(flat, ((path.name, file.read()) for path, file in open_tree(_gold(ddi)).items()))
    golds = {cdr: _gold(cdr), ddi: flat, old: _gold(old).parents[2], new: _gold(new).parents[1]}

    def job(title: str, task: str, call: official.Scorer, runs: Sequence[Path], *options: str) -> _Job:
        scorer = {cdr: "cdr", ddi: "ddi"}.get(task, task.replace("-", "_"))
        return _Job(title, task, scorer, call, golds[task], runs, options)

    dnorm = real(cdr, "TestSet.DNorm.PubTator.txt")
    return [
        job("BC5CDR, DNorm's disease ids", cdr, official.cdr_disease_ids, dnorm, "--scenario=3"),
        job("BC5CDR, damaged copies", cdr, official.cdr, _damaged_runs(cdr)),
        job("DDI 2013, damaged copies", ddi, official.ddi, _damaged_runs(ddi)),
        job("eHealth-KD 2020, one team's run", old, official.ehealthkd_2020, real(old, "IXA-NER-RE")),
        job("eHealth-KD 2020, all 48 results", old, official.ehealthkd_2020, real(old, runs=1)),
        job("eHealth-KD 2021, one team's run", new, official.ehealthkd_2021, real(new, "PUCRJ-PUCPR-UFMG")),
        job("eHealth-KD 2021, damaged copies", new, official.ehealthkd_2021, _damaged_runs(new)),
    ]


def _gold(task: str) -> Path:
    corpus = Corpus(task)
    source = corpus.task.sources("test")[0]
    corpus.read(source)  # it may have to be fetched
    return source.documents[0].absolute()


def _damaged_runs(task: str) -> list[Path]:
    corpus, folders = Corpus(task), [Path(task, str(seed)).absolute() for seed in range(_RUNS)]
    for seed, folder in enumerate(folders):
        Writer().files(folder, _damaged_run(corpus, random.Random(seed)))
    return folders


def _damaged_run(corpus: Corpus, rng: random.Random) -> Output:
    layout = layout_of(corpus)
    for stem, scenario in {layout.stem("test", 1, own): own for own in corpus.task.scenarios}.items():
        gold = corpus.documents("test", scenario)
        yield from corpus.output_format.write(
            [damaged(d, rng, with_entities=not scenario.given) for d in gold], stem
        )


def _row(job: _Job, scorer: Path | None) -> dict[str, str]:
    ours, theirs, equal = [], [], 0
    for run in job.runs:
        ours.append(relboard("score", job.task, str(run), *job.options))
        if scorer:
            started = time.perf_counter()
            figures = job.call(scorer, job.gold, run)
            theirs.append(time.perf_counter() - started)
            equal += _agree(job, run, figures)
    seconds = median(usage.seconds for usage in ours)
    return {
        "Job": job.title,
        "Runs with equal counts": f"{equal} of {len(theirs)}" if theirs else "",
        "Official, seconds": f"{median(theirs):.2f}" if theirs else "",
        "relboard, seconds": f"{seconds:.2f}",
        "Peak MB": f"{max(usage.megabytes for usage in ours):.0f}",
        "× official": f"{median(theirs) / seconds:.1f}" if theirs else "",
    }


def _agree(job: _Job, run: Path, theirs: official.Figures) -> bool:
    corpus, ours = Corpus(job.task), []
    for result in json.loads(relboard("score", job.task, str(run), *job.options, "--json").output)["results"]:
        scenario = (
            corpus.task.scenario(result["scenario"]) if result["scenario"] else corpus.task.scenarios[0]
        )
        metric = corpus.metric_of(scenario)
        shown = scenario.subtasks + "".join(metric.beside.values())
        counts = [n for verdict, n in result["counts"].items() if metric.verdicts[verdict].subtask in shown]
        further = (*metric.beside, *metric.labels, "macro") if metric.labels else ()
        ours.append(counts + [round(result[name]["f1"], 4) for name in further])
    if not (agree := sorted(ours) == sorted(theirs)):
        print(f"{job.title}, {run.name}: official {theirs}, relboard {ours}", file=sys.stderr)
    return agree
