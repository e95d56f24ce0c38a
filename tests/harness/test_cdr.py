"""`bc5cdr`, on model-written abstracts. The counts are those of bc5cdr_eval.jar 0.0.3."""

from pathlib import Path

import pytest
from helpers import abstract, case_reports, results_of, unzipped, write

import harness
from scorer import Document, InputError
from scorer.formats import pubtator

GOLD = """1|t|Zorbin and tremor.
1|a|Renal and liver failure followed.
1→0→6→Zorbin→Chemical→C1
1→11→17→tremor→Disease→D1
1→19→42→Renal and liver failure→Disease→D2|D5→Renal failure|liver failure
1→CID→C1→D1
1→CID→C1→D2

2|t|Oxamol is safe.
2|a|No itch.
2→0→6→Oxamol→Chemical→C3
2→19→23→itch→Disease→-1

"""
RIGHT = {1: (2, 0, 0), 3: (3, 0, 0), 4: (5, 0, 0)}

PARITY = {
    "the gold": ("", "", RIGHT),
    "prefixed ids": ("→D1", "→MESH:D1", RIGHT),
    "a score": ("CID→C1→D1", "CID→C1→D1→0.93", RIGHT),
    "repeats": ("1→CID→C1→D1\n", "1→CID→C1→D1\n1→CID→MESH:C1→D1\n1→11→17→tremor→Disease→D1\n", RIGHT),
    "CRLF": ("\n", "\r\n", RIGHT),
    "other labels": ("1→CID→C1→D1\n", "1→CID→C1→D1\n1→Treats→C1→D5\n1→7→10→and→Gene→D9\n", RIGHT),
    "a reversed pair": ("C1→D1\n", "D1→C1\n", RIGHT | {1: (1, 1, 1)}),
    "a composite id in a pair": ("C1→D2", "C1→D2|D5", RIGHT | {1: (1, 1, 1)}),
    "no id": ("tremor→Disease→D1", "tremor→Disease", RIGHT | {3: (2, 0, 1)}),
    "a prefixed -1": ("tremor→Disease→D1", "tremor→Disease→MESH:-1", RIGHT | {3: (2, 1, 1)}),
    "another type": ("tremor→Disease", "tremor→Chemical", RIGHT | {3: (2, 0, 1), 4: (4, 1, 1)}),
    "another span": ("11→17→tremor", "7→17→and tremor", RIGHT | {4: (4, 1, 1)}),
    "where there is no gold": ("itch→Disease→-1", "itch→Disease→D7\n2→CID→C3→D7", RIGHT),
    "an unknown document": ("1→CID→C1→D1\n", "1→CID→C1→D1\n9→CID→C1→D1\n", RIGHT),
}
TRAPS = {
    "a label in lower case": ("1→CID→C1→D1", "1→cid→C1→D1"),
    "a type in lower case": ("tremor→Disease", "tremor→disease"),
    "a space after a type": ("tremor→Disease", "tremor→Disease "),
    "a comma between ids": ("D2|D5→", "D2,D5→"),
    "a space between ids": ("D2|D5→", "D2| D5→"),
    "a doubled tab in a mention": ("17→tremor", "17→→tremor"),
    "a doubled tab in a relation": ("C1→D1", "C1→→D1"),
    "spaces for tabs": ("1→CID→C1→D1", "1 CID C1 D1"),
    "a padded document id": ("1→11→17", "01→11→17"),
    "a part that looks like a title": ("Renal failure|liver failure", "Renal|A|liver"),
}


def tabbed(text):
    return text.replace("→", "\t")


@pytest.fixture(autouse=True)
def corpus(isolated):
    reports = case_reports()
    write("data/bc5cdr/CDR_TrainingSet.PubTator.txt", "".join(pubtator.write(reports[5:])))
    write("data/bc5cdr/CDR_DevelopmentSet.PubTator.txt", "".join(pubtator.write(reports[:5])))
    write("data/bc5cdr/CDR_TestSet.PubTator.txt", tabbed(GOLD))


def counts_of(path, **options):
    results = harness.score("bc5cdr", path, split="test", **options).results
    return {result["scenario"]: tuple(result["counts"].values()) for result in results}


@pytest.mark.parametrize(("old", "new", "official"), PARITY.values(), ids=PARITY)
def test_the_official_counts(old, new, official):
    path = write("run.txt", tabbed(GOLD.replace(old, new)))
    assert (counts_of(path), harness.validate("bc5cdr", path).faults) == (official, [])


@pytest.mark.parametrize(("old", "new"), TRAPS.values(), ids=TRAPS)
def test_what_the_official_scorer_misreads_counts_as_meant_and_is_invalid(old, new):
    path = write("run.txt", tabbed(GOLD.replace(old, new)))
    assert counts_of(path) == RIGHT
    assert not harness.validate("bc5cdr", path, fix="fixed.txt")
    if "|A|" not in new:
        assert (counts_of("fixed.txt"), bool(harness.validate("bc5cdr", "fixed.txt"))) == (RIGHT, True)


@pytest.mark.parametrize("line", ["1→CID→C1", "1→11→17→tremor", "1→11→x→tremor→Disease→D1"])
def test_a_line_that_is_cut_short_is_refused(cli, line):
    ran = cli("score", "bc5cdr", write("run.txt", tabbed(f"{GOLD}{line}\n")))
    assert (ran.status, "run.txt:14: cannot read" in ran.err) == (2, True)


def test_a_file_answers_the_scenarios_that_it_holds_anything_for():
    relations = write("relations.txt", tabbed("1→CID→C1→D1\n"))
    assert counts_of(relations) == {1: (1, 0, 1)}
    assert counts_of(relations, scenario=2) == {2: (1, 0, 1)}
    assert counts_of(relations, scenario=4) == {4: (0, 0, 5)}
    assert {
        r["scenario"] for r in harness.run("bc5cdr", "relations.txt", split="test").results if "counts" in r
    } == {1}
    with pytest.raises(InputError, match="there is no text"):
        harness.convert(relations, "one-note.jsonl")
    assert counts_of(write("names.txt", tabbed("1→0→6→Zorbin→Chemical→C1\n"))) == {4: (1, 0, 4)}


def test_a_submission_has_a_file_for_each_input_and_scores_as_the_run_did(cli):
    harness.submit("bc5cdr", ["dictionary", "crf"], "both.zip", split="dev")
    assert list(unzipped("both.zip")) == ["run1.txt", "run1-scenario2.txt", "run2.txt", "run2-scenario2.txt"]
    assert harness.validate("bc5cdr", "both.zip", split="dev").problems == []
    sent = [r for r in harness.score("bc5cdr", "both.zip").results if r["name"] == "run1"]
    run = harness.run("bc5cdr", "dictionary").results
    assert [(r["scenario"], r["counts"]) for r in sent] == [(r["scenario"], r["counts"]) for r in run]
    assert run[1]["counts"] == {"tp": 5, "fp": 15, "fn": 0}  # every pair in each abstract
    assert [r["scenario"] for r in harness.score("bc5cdr", "both.zip", scenario=2).results] == [2, 2]

    harness.submit("bc5cdr", "dictionary", "mine", split="dev")
    assert [r["counts"] for r in harness.run("bc5cdr", "mine").results] == [r["counts"] for r in run]

    ran = cli("submit", "bc5cdr", "dictionary", "--split", "dev", "--out", "one.txt")
    assert "no room for scenario 2" in ran.err
    assert Path("one.txt").read_bytes() == unzipped("both.zip")["run1.txt"]


def test_crf_relates_across_sentences_and_its_record_is_checked(cli):
    results = results_of(cli("run", "bc5cdr", "crf", "--record", "--json"))
    assert [(r["scenario"], r["f1"]) for r in results] == [(1, 1), (2, 1), (3, 1), (4, 1)]
    assert cli("check", "bc5cdr").status == 0
    assert cli("leaderboard", "bc5cdr", "--out", "page.html").status == 0


def test_the_test_split_trains_on_dev_too_and_dev_does_not():
    trained_on = [
        harness.run("bc5cdr", "dictionary", split=s).results[0]["train_on"] for s in ("dev", "test")
    ]
    assert trained_on == ["train", "train,dev"]


def test_a_kept_model_finds_ids_and_relations_in_raw_text():
    harness.train("bc5cdr", "crf", "model")
    body = "She took oxamol for rash. Then zorbin was added. Two days later migraine developed."
    wanted = abstract(1, "A zorbin-related case.", body, ("zorbin", "migraine"))
    (answer,) = harness.load_model("model")([Document("1", wanted.text)])
    assert answer.concept_relations == wanted.concept_relations
    (confidence,) = harness.load_model("model").extract(wanted.text)["confidence"]
    assert 0.35 < confidence == answer.concept_relations[0].confidence < 1
    assert {(e.spans, e.concepts) for e in answer.entities} == {
        (e.spans, e.concepts) for e in wanted.entities
    }


def test_errors_name_the_ids(cli):
    path = write("run.txt", tabbed(GOLD.replace("tremor→Disease→D1", "tremor→Disease→D9")))
    out = cli("score", "bc5cdr", path, "--scenario", "3", "--errors").out
    assert ("tremor [D1]" in out, "tremor [D9]" in out) == (True, True)
