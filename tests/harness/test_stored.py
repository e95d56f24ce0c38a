"""Records and models that a released version wrote keep opening."""

import shutil
import sys

import pytest
from helpers import ROOT, SAMPLE, write

import harness
from harness.store import shelf
from scorer import Document

STORED = ROOT / "tests/stored"
NOTE = Document("1", "Glucemia 101 mg/dl, urea 38 mg/dl. Hemoglobina de 9,8 g/dl.")


@pytest.fixture
def records():
    shutil.copytree(STORED / "leaderboards", "leaderboards")
    harness.convert(SAMPLE / "train.pubtator", "corpus")
    write("lab.toml", 'train = "corpus"')


def test_records_give_their_scores_and_pass_the_check(records):
    results = [r for r in harness.leaderboard().results if "counts" in r]
    scores = {(r["task"], r["scenario"] or r["part"]): r["f1"] for r in results}
    assert shelf.load_all("lab")[0].results[0].scores.f1 == pytest.approx(0.624)
    assert [scores["lab", part] for part in ("relations", "entities")] == pytest.approx([0.48, 0.72])
    assert [scores["sample-brat", n] for n in (1, 2)] == pytest.approx([0.6538, 0.875], abs=1e-4)
    outcome = harness.check()
    assert (outcome.errors, {change.now - change.before for change in outcome.changes}) == ([], {0})


def test_what_the_user_set_is_told_from_a_records_name(records):
    (vote,) = shelf.load_all("sample")
    (plain,) = shelf.load_all("lab")
    assert (vote.settings, vote.chose_train_on) == ({"word2vec.size": 8, "quorum": 0.3}, True)
    assert (plain.settings, plain.chose_train_on) == ({}, False)


def _links(model):
    shutil.unpack_archive(STORED / f"{model}.zip", model)
    (answer,) = harness.load_model(model)([NOTE])
    return [(NOTE.text_of(k.source), NOTE.text_of(k.target), round(k.confidence, 3)) for k in answer.links()]


def test_a_vote_of_the_quick_systems_predicts_as_it_did_without_gensim(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    assert _links("vote") == [
        ("101 mg/dl", "Glucemia", 0.979),
        ("38 mg/dl", "urea", 0.973),
        ("9,8 g/dl", "Hemoglobina", 0.992),
    ]


def test_a_neural_model_with_retired_options_predicts_as_it_did():
    pytest.importorskip("torch", reason="needs the neural extra")
    links = _links("joint")
    assert (len(links), links[-3]) == (19, ("9,8 g/dl", "Hemoglobina", pytest.approx(0.093, abs=0.002)))
