"""What every registered system must do."""

from dataclasses import replace

import pytest
from helpers import linked, pairs_in

from harness.tasks.corpus import Corpus
from scorer import Document
from scorer.formats.rows import impossible_annotation
from systems import registry

OWN = {name: entry for name, entry in registry.BUILTIN.items() if not entry.is_outside}
PAIRS = [(name, "sample") for name in OWN]
PAIRS += [(name, "sample-brat") for name, entry in OWN.items() if entry.entities]


@pytest.fixture(scope="module", params=PAIRS, ids="-on-".join)
def subject(request):
    name, task = request.param
    entry, settings = registry.find(name), {}
    if entry.needs_download:
        encoder = request.getfixturevalue("tiny_encoders")["wordpiece"]
        settings = {
            "encoder": encoder,
            "epochs": 8,
            "learning_rate": 5e-3,
            "frozen_layers": 0,
            "batch_size": 8,
        }
    documents = Corpus(task).pool[:12]

    def trained():
        system = entry.create(settings, seed=1)
        system.fit(documents)
        return system

    system, inputs = trained(), [document.without_gold() for document in documents]
    predictions = system.predict(inputs)
    assert any(document.entities for document in predictions), "an empty answer would pass every test here"
    return system, inputs, predictions, trained, lambda: entry.create(settings, seed=1)


def test_same_seed_same_output(subject):
    _, inputs, predictions, trained, _ = subject
    assert trained().predict(inputs) == predictions


def test_a_prediction_does_not_depend_on_the_other_documents(subject):
    system, inputs, predictions, *_ = subject
    assert [system.predict([document])[0] for document in inputs] == predictions


def test_save_and_load(subject, tmp_path):
    system, inputs, predictions, _, untrained = subject
    system.save(tmp_path)
    loaded = untrained()
    loaded.load(tmp_path)
    assert loaded.predict(inputs) == predictions
    assert not [
        path for path in tmp_path.rglob("*") if path.suffix in (".pkl", ".pickle", ".bin", ".pt", ".joblib")
    ]


def test_empty_odd_and_very_long_documents(subject):
    system, inputs, *_ = subject
    texts = ["", " \n ", "\xad", "<mask> [T] </s> 😀", " ".join(d.text.replace(".", ",") for d in inputs[:8])]
    answers = system.predict([Document(str(n), text, "es") for n, text in enumerate(texts)])
    assert [answer.text for answer in answers] == texts
    assert [impossible_annotation(answer) for answer in answers] == [None] * len(texts)
    assert system.predict([]) == []


def test_given_entities_stay(subject):
    system, _, predictions, *_ = subject
    inputs = [replace(document, relations=()).without_gold("entities") for document in predictions]
    for document, answer in zip(inputs, system.predict(inputs), strict=True):
        assert set(document.entities) <= set(answer.entities)


def test_no_gold_reaches_predict():
    document = linked("Urea alta y sodio bajo", ("bajo", "sodio"), ("alta", "Urea"))
    assert (document.without_gold().entities, pairs_in(document.without_gold("entities"))) == ((), [])
    assert [document.text_of(e) for e in document.without_gold("targets").entities] == ["Urea", "sodio"]
