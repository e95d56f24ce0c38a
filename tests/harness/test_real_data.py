from dataclasses import replace
from pathlib import Path

import pytest
from helpers import unzipped

import harness
from harness.tasks.corpus import Corpus
from harness.tasks.training import TrainingData
from scorer.formats import catalogue
from systems import registry
from systems.text.tokeniser import tokenised

pytestmark = pytest.mark.usefixtures("real_data")
LINK_TASKS = {"testlink-es": 597, "testlink-eu": 1291, "clinkart-it": 658}


def test_dictionary_reproduces_the_published_baseline_and_its_submission_scores_the_same():
    ours = [r for r in harness.run("ehealthkd-2020", "dictionary", split="test").results if "counts" in r]
    assert [result["f1"] for result in ours] == pytest.approx([0.395, 0.542, 0.131, 0.138], abs=0.005)
    harness.submit("ehealthkd-2020", "dictionary", "run.zip")
    assert [r["counts"] for r in harness.score("ehealthkd-2020", "run.zip").results] == [
        r["counts"] for r in ours
    ]
    files = unzipped("run.zip")
    assert len(files["test/run1/scenario1-main/scenario.txt"].splitlines()) == 5000
    assert files["test/run1/scenario1-main/scenario.ann"].count(b"\n") > 20_000


@pytest.mark.parametrize("task", ["testlink-es", "testlink-eu"])
def test_a_testlink_submission_keeps_every_text_byte_for_byte(task, real_data):
    harness.submit(task, "dictionary", "out")
    ours, theirs = (
        path.read_bytes().split(b"\n") for path in (Path("out/run1.txt"), real_data / task / "test.txt")
    )
    assert [line for line in ours if b"|t|" in line] == [line for line in theirs if b"|t|" in line]
    assert harness.validate(task, "out").problems == []


@pytest.mark.parametrize(("task", "relations"), LINK_TASKS.items())
def test_pubtator_to_brat_and_back_loses_nothing(task, relations, real_data):
    source = real_data / task / "training.txt"
    assert not harness.convert(source, "brat") + harness.convert("brat", "back.pubtator")
    before, after = (
        {d.id: (d.text, set(d.links())) for d in catalogue.read(p).usable()}
        for p in (source, Path("back.pubtator"))
    )
    assert before == after
    assert sum(len(links) for _, links in after.values()) == relations


def test_e3c_keeps_all_its_links(real_data):
    harness.convert(real_data / "e3c-en", "out.pubtator")
    assert Path("out.pubtator").read_text("utf-8").count("\tREL\t") == 541


@pytest.mark.parametrize("task", LINK_TASKS)
def test_gold_spans_fall_on_our_own_tokens(task):
    hits = []
    for document in Corpus(task).pool:
        edges = {
            edge
            for sentence in tokenised(replace(document, sentences=())).sentences
            for token in sentence
            for edge in token
        }
        hits += [edge in edges for entity in document.entities for edge in entity.extent]
    assert sum(hits) >= 0.98 * len(hits)


def test_dev_is_fold_zero():
    assert [
        sum(len(d.relations) for d in Corpus(task).fold((0, 4))) for task in ("testlink-es", "testlink-eu")
    ] == [109, 444]


def test_one_multilingual_training_set_serves_every_language():
    sets = []
    for task in ("testlink-es", "testlink-eu"):
        data = TrainingData(Corpus(task))
        sets.append(data.documents(data.default(registry.find("joint").train_on, "dev"), "dev", (0, 4)))
    assert sets[0] == sets[1]
    assert len(sets[0]) == 60 + 67 + 62 + 63


def test_silver_drops_the_copies_of_scored_sentences_and_train_stays_whole():
    data = TrainingData(Corpus("ehealthkd-2020"))
    assert [len(data.documents([name], "test", None)) for name in ("silver", "train", "dev")] == [
        2993,
        800,
        299,
    ]
    assert len(data.documents(["train", "dev"], "dev", None)) == 800


def test_dictionary_reproduces_the_baseline_of_2021():
    ours = [r for r in harness.run("ehealthkd-2021", "dictionary", split="test").results if "counts" in r]
    assert [result["f1"] for result in ours] == pytest.approx([0.232, 0.306, 0.033], abs=0.005)


@pytest.mark.parametrize("split", ["dev", "test"])
def test_the_training_set_of_2021_gives_up_the_test_set_of_2020(split):
    earlier = Corpus("ehealthkd-2020")
    hidden = {d.text for s in earlier.task.scenarios for d in earlier.documents("test", s) if d.entities}
    assert len(hidden & {d.text for d in Corpus("ehealthkd-2021").pool}) > 300
    data = TrainingData(earlier)
    assert not hidden & {d.text for d in data.documents(["ehealthkd-2021"], split, None)}
    defaults = (data.default(entry.train_on, split) for entry in registry.BUILTIN.values())
    assert not any("ehealthkd-2021" in names for names in defaults)


def test_real_cdr_files_get_the_official_counts(real_data):
    def counts(file):
        return [
            tuple(r["counts"].values()) for r in harness.score("bc5cdr", real_data / "bc5cdr" / file).results
        ]

    assert counts("submissions/TestSet.DNorm.PubTator.txt") == [(1595, 374, 393), (3491, 786, 933 + 5385)]
    assert counts("CDR_TestSet.PubTator.txt") == [(1066, 0, 0), (1988, 0, 0), (4424 + 5385, 0, 0)]


def test_the_ddi_gold_written_as_a_submission_has_every_pair(real_data):
    (gold,) = Corpus("ddi-2013").task.sources("test")[0].documents
    assert not harness.convert(gold, "task9.2_gold_1.txt", to="ddi-pairs")
    assert len(Path("task9.2_gold_1.txt").read_text().splitlines()) == 5716
    (result,) = harness.score("ddi-2013", "task9.2_gold_1.txt").results
    assert (result["counts"]["tp"], result["f1"], result["official_reads_as_meant"]) == (979, 1, True)
