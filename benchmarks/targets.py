"""The jobs for which the official scorers were timed, and other figures with a target."""

import shutil
from functools import partial
from pathlib import Path

import numpy as np

import harness
from benchmarks.inputs import copies, save
from benchmarks.timing import command, seconds_of
from harness.reports.sheet import Sheet
from harness.runs import plugins
from harness.runs.execution import execute
from harness.runs.job import Job
from harness.runs.recipe import Recipe
from harness.tasks.corpus import Corpus
from scorer import statistics
from scorer.metrics import METRICS
from systems import registry

ROOT = Path(__file__).parent.parent


def measure() -> list[Sheet]:
    Path("teams").symlink_to(harness.fetch("ehealthkd-2020", submissions=True) / "submissions")
    shutil.copy(harness.fetch("testlink-eu") / "training.txt", "eu.txt")
    shutil.copytree(ROOT / "leaderboards", "leaderboards")
    save(copies(Corpus("testlink-eu").pool, 30), "eu30.txt")
    jobs = {
        "--help": ("--help", 5),
        "Score the 48 eHealth-KD results": ("score ehealthkd-2020 teams", 3),
        "Score the Basque training file against itself": ("score testlink-eu eu.txt --gold eu.txt", 5),
        "The same, 30 copies": ("score testlink-eu eu30.txt --gold eu30.txt", 3),
        "compare sample, first time": ("compare sample", 1),
        "compare testlink-es, first time": ("compare testlink-es", 1),
        "compare testlink-es, from the cache": ("compare testlink-es", 3),
        "word2vec on the eHealth-KD test set": ("run ehealthkd-2020 word2vec --split test", 1),
        "The eHealth-KD page, all recorded systems": ("leaderboard ehealthkd-2020 --out page.html", 2),
    }
    usages = {name: command(*job) for name, job in jobs.items()}
    rows = [[name, f"{usage.seconds:.2f}", f"{usage.megabytes:.0f}"] for name, usage in usages.items()]
    size = f"The page takes {Path('page.html').stat().st_size / 1e6:.1f} MB."
    notes = [size, _resampling(), _crf_speed(), _fresh_process()]
    return [Sheet("Whole commands", ["Job", "Seconds", "Peak MB"], rows, notes)]


def _fresh_process() -> str:
    """The job has no documents, so all of its time goes on starting and ending the process."""
    (member,) = Recipe.of(f"{ROOT / 'examples/previous_word.py'}:PreviousWord", {}).members
    job = Job(member, seed=0, training=[], inputs=[])
    seconds = min(seconds_of(partial(plugins.call, member.entry, execute, job)) for _ in range(5))
    return f"The fresh process for one job of a user's system costs {seconds:.2f} s."


def _resampling() -> str:
    counts = np.random.default_rng(0).poisson(3, (20, 200, 8)).tolist()
    systems = [statistics.sufficient(METRICS["ehealthkd"], "AB", own) for own in counts]
    seconds = seconds_of(
        lambda: (statistics.intervals(systems), statistics.paired_p(systems[0], systems[1:]))
    )
    return f"Intervals and paired tests, 10,000 resamples each, for 20 systems on 200 documents: {seconds:.2f} s."


def _crf_speed() -> str:
    corpus, system = Corpus("testlink-es"), registry.find("crf").create({})
    system.fit(corpus.pool)
    test = corpus.documents("test", corpus.task.scenarios[0])
    tokens = sum(len(sentence) for document in test for sentence in document.sentences)
    return f"crf predicts the Spanish test set at {tokens / seconds_of(partial(system.predict, test)):,.0f} tokens/s."
