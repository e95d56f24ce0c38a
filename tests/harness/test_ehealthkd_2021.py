"""What eHealth-KD 2021 does otherwise than 2020. The counts in the cases are those of its official scorer."""

import logging
import shutil

import pytest
from helpers import CASES, EXPECTED, SAMPLE_BRAT, unzipped, write, zip_of

import harness
from harness.tasks.corpus import Corpus
from harness.tasks.training import TrainingData
from scorer.formats.catalogue import FORMATS, files_at
from scorer.metrics import METRICS

FOLDERS = ("scenario1-main", "scenario2-taskA", "scenario3-taskB")


@pytest.fixture
def corpus():
    places = {"training/medline.1200.es": "train", "training/wikinews.300.es": "dev", "develop/output": "dev"}
    for place, own in (places | {f"testing/{folder}/output": "test" for folder in FOLDERS}).items():
        for ending in (".txt", ".ann"):
            write(f"data/ehealthkd-2021/{place}{ending}", (SAMPLE_BRAT / (own + ending)).read_bytes())


def test_a_submission_has_the_names_of_2021(corpus):
    harness.submit("ehealthkd-2021", "dictionary", "run.zip")
    names = {f"testing/run1/{folder}/output.{ending}" for folder in FOLDERS for ending in ("txt", "ann")}
    assert set(unzipped("run.zip")) == names
    assert harness.validate("ehealthkd-2021", "run.zip").problems == []
    sent, run = (
        harness.score("ehealthkd-2021", "run.zip"),
        harness.run("ehealthkd-2021", "dictionary", split="test"),
    )
    assert [r["counts"] for r in sent.results] == [r["counts"] for r in run.results if "counts" in r]


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("testing/", "test/", "must hold testing/run1"),
        ("testing/", "team/testing/", "must hold testing/run1"),
        ("run1", "best", "Name it run1, run2 or run3"),
        ("scenario2-taskA", "taskA", "lacks scenario2-taskA, which stops"),
    ],
)
def test_what_its_scorer_would_not_find(corpus, old, new, fault):
    harness.submit("ehealthkd-2021", "dictionary", "run.zip")
    files = {name.replace(old, new): content for name, content in unzipped("run.zip").items()}
    assert fault in " ".join(map(str, harness.validate("ehealthkd-2021", zip_of("bad.zip", files)).faults))


def test_a_stray_file_beside_the_runs_does_no_harm(corpus):
    harness.submit("ehealthkd-2021", "dictionary", "run.zip")
    assert harness.validate(
        "ehealthkd-2021", zip_of("more.zip", unzipped("run.zip") | {"testing/notes.md": ""})
    )


def test_another_task_gives_up_the_test_sentences_even_for_dev(corpus, caplog):
    for ending in (".txt", ".ann"):
        shutil.copy(SAMPLE_BRAT / f"test{ending}", f"data/ehealthkd-2021/training/wikinews.300.es{ending}")
    earlier = Corpus("sample-brat")
    hidden = {d.text for d in earlier.documents("test", earlier.task.scenarios[0]) if d.entities}
    with caplog.at_level(logging.WARNING):
        for split in ("dev", "test"):
            texts = {d.text for d in TrainingData(earlier).documents(["ehealthkd-2021"], split, None)}
            assert (bool(texts), texts & hidden) == (True, set())
    assert "as copies of scored ones" in caplog.text


@pytest.mark.parametrize("case", [name for name in EXPECTED if name.startswith("ehealthkd/")])
def test_a_file_is_valid_just_where_its_scorer_reads_it_as_meant(case):
    expected, format = EXPECTED[case], FORMATS["brat-sentences-2021"]
    gold = format.read(files_at(CASES / case / "gold.ann")).usable()
    reading = format.read(files_at(CASES / case / "pred.ann"), gold)
    counts = METRICS["ehealthkd"].total(METRICS["ehealthkd"].count(gold, reading.documents).values())
    if any(problem.is_fault for problem in reading.problems):
        assert expected["kind"] == "trap"
        assert expected["official_2021"] in ("crash", expected["official"])
    else:
        stops_on_the_gold = case.endswith("gold-span-with-two-labels")
        assert counts == expected["right" if stops_on_the_gold else "official_2021"]
