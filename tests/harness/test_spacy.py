"""The `spacy` system, and the example that wraps a Hugging Face token classifier."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import spacy
from concept_task import concept_task
from helpers import ROOT, pairs_in, results_of, write

import harness
from harness.store import shelf
from harness.tasks.corpus import Corpus
from scorer import Document, Entity
from systems import registry

NEAREST = """
from spacy.language import Language
from spacy.tokens import Doc

Doc.set_extension("rel", default={}, force=True)

@Language.component("NAME", assigns=["doc._.rel"])
def relate(doc):
    for test, result in zip(doc.ents, doc.ents[1:]):
        if (test.label_, result.label_) == ("TEST", "VALUE"):
            doc._.rel[result.start, test.start] = {"OF": 0.8}
    return doc
"""
LABELS = "labels=TEST:EVENT, VALUE:RML, OF:REL"


def ruler(folder="rules", component="entity_ruler", names=None, most=None, last=None):
    """A pipeline that knows the sample's entities by heart."""
    known = {(e.label, d.text_of(e)) for d in Corpus("sample").pool for e in d.entities}
    nlp = spacy.blank("es")
    patterns = [{"label": (names or {}).get(label, label), "pattern": text} for label, text in sorted(known)]
    nlp.add_pipe(component).add_patterns(patterns[:most])
    if last:
        nlp.add_pipe(last)
    Path(folder).parent.mkdir(exist_ok=True)
    nlp.to_disk(folder)
    return f"pipeline={folder}"


def relating(name):
    code = write("parts.py", NEAREST.replace("NAME", name))
    spacy.util.import_file("parts", code.resolve())
    return [ruler(names={"EVENT": "TEST", "RML": "VALUE"}, last=name), LABELS, f"code={code}"]


def flags(*settings):
    return [word for setting in settings for word in ("--set", setting)]


@pytest.fixture
def run(cli):
    return lambda *settings, task="sample": cli("run", task, "spacy", "--json", *flags(*settings))


def f1_of(ran):
    return results_of(ran)[0]["f1"]


def test_the_example_in_the_docs_reaches_a_leaderboard_and_an_edit_changes_its_score(cli, run):
    page = (ROOT / "docs/spacy.md").read_text("utf-8")
    script, command = re.search(r"```python\n(.*?)```.*?\nrelboard (.*?)\n", page, re.S).groups()
    exec(script, {})
    assert cli(*shlex.split(command)).status == 0
    (record,) = [record for record in shelf.load_all() if record.system == "spacy"]
    assert 0 < record.results[0].scores.f1 < f1_of(run(ruler("rules"), "labels="))
    assert f1_of(run(ruler("rules", most=-15))) < f1_of(run(ruler("rules")))


def test_an_installed_pipeline_is_followed_by_its_files(run, monkeypatch):
    write("site/es_rules-1.0.dist-info/METADATA", "Name: es_rules\nVersion: 1.0\n")
    loader = "import spacy\ndef load(**more): return spacy.load(__path__[0] + '/data')"
    write("site/es_rules/__init__.py", loader)
    monkeypatch.syspath_prepend("site")
    scores = []
    for most in (-15, None):
        ruler("site/es_rules/data", most=most)
        scores.append(f1_of(run("pipeline=es_rules")))
    assert 0 < scores[0] < scores[1]
    file = write("systems/mine.toml", "system = 'spacy'\n[options]\npipeline = 'es_rules'")
    assert harness.run("sample", str(file)).results[0]["f1"] == scores[1]


def test_labels_are_mapped_and_others_are_counted(run):
    expected, pipeline = f1_of(run(ruler())), ruler(names={"EVENT": "TEST"})
    assert f1_of(run(pipeline, "labels=TEST:EVENT")) == expected > 0.8
    (unmapped,) = results_of(run(pipeline))
    assert (unmapped["f1"], list(unmapped["reported"])) == (
        0,
        ["annotations left out, as the task has no label TEST"],
    )


def test_a_span_group(run):
    pipeline = ruler(component="span_ruler")
    assert f1_of(run(pipeline, "spans=ruler")) > 0.8
    assert "--set spans=ruler" in run(pipeline).err
    assert "Choose from: ruler" in run(pipeline, "spans=sc").err


def test_the_linker_finds_concepts_and_their_relations(run):
    nlp = spacy.blank("es")
    names = {"Litio": "Chemical", "hígado y riñón": "Disease"}
    nlp.add_pipe("entity_ruler").add_patterns([{"label": names[name], "pattern": name} for name in names])
    nlp.to_disk("rules")
    assert f1_of(run("pipeline=rules", "linker=dictionary", task=concept_task())) == 1


def test_the_linker_is_chosen(run):
    assert 0 < f1_of(run(ruler(), "linker=dictionary")) < f1_of(run(ruler()))


def test_relations_come_from_the_pipeline_if_it_has_them(run):
    settings = relating("nearest")
    assert f1_of(run(*settings)) > 0.5
    assert f1_of(run(*settings, "threshold=0.9")) == 0


def test_the_pipeline_relates_given_entities():
    system = registry.find("spacy").create(dict(setting.split("=") for setting in relating("among_given")))
    system.fit(Corpus("sample").pool)
    given = Document("1", "Zinc raro", entities=(Entity("EVENT", ((0, 4),)), Entity("RML", ((5, 8),))))
    assert pairs_in(system.predict([given.without_gold("entities")])[0]) == [("rar", "Zinc")]


def test_a_kept_model_holds_its_pipeline_and_its_linker(cli):
    assert cli("train", "sample", "spacy", "--out", "model", "--set", ruler()).status == 0
    shutil.rmtree("rules")
    answers = harness.load_model("model")([Document("1", "Hemoglobina de 9,8 g/dl."), Document("2", "")])
    assert list(map(pairs_in, answers)) == [[("9,8 g/dl", "Hemoglobina")], []]


def test_a_kept_model_runs_no_code_unasked(cli):
    assert cli("train", "sample", "spacy", "--out", "model", *flags(*relating("kept"))).status == 0
    write("parts.py", "open('ran', 'w').close()")
    cli("predict", "model", write("note.txt", "Urea"))
    assert not Path("ran").exists()
    cli("predict", "model", "note.txt", "--set", "code=parts.py")
    assert Path("ran").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ([], "no default pipeline"),
        (["pipeline=nowhere"], "neither a folder nor an installed package"),
        (["pipeline=rules/vocab"], "spaCy cannot load this"),
        (["pipeline=rules", "labels=TEST"], "Expected PIPELINE_LABEL:TASK_LABEL"),
        (["pipeline=rules", "labels=TEST:EVNT"], "Did you mean 'EVENT'"),
    ],
)
def test_bad_settings(run, settings, message):
    ruler()
    ran = run(*settings)
    assert ran.status == 2 and message in ran.err


def test_the_token_classifier_reaches_a_leaderboard_and_follows_its_model(cli, tiny_encoders):
    import torch
    import transformers

    tokeniser = transformers.AutoTokenizer.from_pretrained(tiny_encoders["wordpiece"], model_max_length=64)
    tokeniser.save_pretrained("tagger")
    model = transformers.AutoModelForTokenClassification.from_pretrained(
        tiny_encoders["wordpiece"], id2label={0: "O", 1: "B-Concept"}
    )
    example = f"{ROOT}/examples/token_classifier.py:TokenClassifier"
    scores = []
    for bias in ([99.0, 0.0], [0.0, 99.0]):
        model.classifier.bias.data = torch.tensor(bias)
        model.save_pretrained("tagger")
        scores.append(
            f1_of(cli("run", "sample-brat", example, "--set", "model=tagger", "--record", "--json"))
        )
    assert 0 == scores[0] < scores[1] == shelf.load_all()[0].results[0].scores.f1
