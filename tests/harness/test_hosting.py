"""`host`: the kit as a participant uses it, and the bundle as Codabench runs it."""

import io
import json
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

import pytest
from helpers import ROOT, SAMPLE, case_reports, unzipped, write, zip_of

import harness
from harness.tasks.corpus import Corpus
from scorer import Document, Entity, InputError, Link
from scorer.formats import catalogue

SECRET = "Zq9"
"""It is in every label of one test document, and nowhere else."""


class Scored(NamedTuple):
    scores: dict | None
    said: str


def on_codabench(hosting, phase, upload):
    """Runs the bundle's command in its folders, in a Python that has nothing but the standard library."""
    app, bundle = Path("app").resolve(), Path("bundle")
    if not bundle.exists():
        shutil.unpack_archive(hosting.bundle, bundle)
    for folder in ("input", "output"):
        shutil.rmtree(app / folder, ignore_errors=True)
    competition = json.loads((bundle / "competition.yaml").read_bytes())
    (index,) = competition["phases"][phase]["tasks"]
    for key, place in {"scoring_program": "program", "reference_data": "input/ref"}.items():
        if not (app / place).exists():
            shutil.copytree(bundle / competition["tasks"][index][key], app / place)
    shutil.unpack_archive(upload, app / "input/res")
    write(app / "input/res/metadata", "exitCode: null\n")
    (app / "output").mkdir()
    _, python, *arguments = (app / "program/metadata.yaml").read_text().split()
    assert python == "python3"
    command = [sys.executable, "-S", "-E", *(str(app / own.removeprefix("/app/")) for own in arguments)]
    ran = subprocess.run(command, cwd=app / "program", capture_output=True, encoding="utf-8")
    assert [file.name for file in (app / "output").iterdir()] == ([] if ran.returncode else ["scores.json"])
    scores = None if ran.returncode else json.loads((app / "output/scores.json").read_bytes())
    assert set(scores or ()) <= {column["key"] for column in competition["leaderboards"][0]["columns"]}
    return Scored(scores, ran.stdout + ran.stderr)


def unpacked(archive):
    folder = Path(mkdtemp(dir="."))
    shutil.unpack_archive(archive, folder)
    return folder


def by_relboard(task, upload, scenarios=None):
    scores = {}
    for result in harness.score(task, upload).results:
        subject = f"scenario{result['scenario']}" if result["scenario"] else result["part"]
        if scenarios is None or result["scenario"] in scenarios:
            for figure in ("f1", "precision", "recall"):
                scores[f"{subject}_{figure}" if subject else figure] = result[figure]
    return scores


def all_within(archive):
    """Every file's name and content, also of the zips inside."""
    with zipfile.ZipFile(archive) as opened:
        contents = {name: opened.read(name) for name in opened.namelist()}
    return "\n".join(
        name + (all_within(io.BytesIO(own)) if name.endswith(".zip") else own.decode("utf-8", "replace"))
        for name, own in contents.items()
    )


def saved(name, documents, format="jsonl"):
    for file, text in catalogue.FORMATS[format].write(documents, "documents"):
        path = Path(name, file) if format == "brat" else Path(name)
        write(path, (path.read_bytes() if path.exists() else b"") + text.encode())


def sentences(split):
    corpus = Corpus("sample-brat")
    documents = corpus.to_predict(corpus.documents(split, corpus.task.scenarios[0]))
    return [replace(document, id=f"{split}{document.id}") for document in documents]


def brat_task(more=""):
    for split in ("train", "test"):
        saved(f"corpus/{split}", sentences(split), "brat")
    return write("lab.toml", f"train = 'corpus/train'\ntest = '{Path.cwd()}/corpus/test'\n{more}")


def concepts_task():
    reports = [replace(d, text=d.text + f" {d.id}" * 40) for d in case_reports()]
    saved("train.txt", reports[:20], "pubtator")
    saved("test.txt", reports[20:24], "pubtator")
    return write("lab.toml", "train = 'train.txt'\ntest = 'test.txt'\ngiven = 'entities'")


def xmi_task():
    def xmi(document):
        entities = (
            f'<ner:NamedEntity xmi:id="{n + 10}" sofa="1" begin="{e.extent[0]}" end="{e.extent[1]}" value="{e.label}"/>'
            for n, e in enumerate(document.entities)
        )
        return (
            '<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:cas="http:///uima/cas.ecore" '
            'xmlns:ner="http:///de/tudarmstadt/ukp/dkpro/core/api/ner/type.ecore">'
            f'{"".join(entities)}<cas:Sofa xmi:id="1" sofaID="_InitialView" sofaString="{document.text}"/></xmi:XMI>'
        )

    for split in ("train", "test"):
        for document in sentences(split):
            write(f"{split}/{document.id}.xmi", xmi(document))
    return write("lab.toml", "train = 'train'\ntest = 'test'")


def own_code_task():
    example = shutil.copytree(ROOT / "examples/adverse_effects", "far away")
    write("far away/metric.py", "from spert import Boundaries\n\nclass Mine(Boundaries):\n    pass\n")
    keys = f"format = 'far away/spert.py:Spert'\nmetric = '{Path(example).resolve()}/metric.py:Mine'"
    return write("lab.toml", f"{keys}\ntrain = 'far away/train.json'\ntest = 'far away/dev.json'")


TASKS = {
    "links": lambda: "sample",
    "brat": brat_task,
    "brat by scenario": lambda: brat_task("scenario = [{}, {subtasks = 'A'}]"),
    "concepts": concepts_task,
    "xmi": xmi_task,
    "own code": own_code_task,
}


@pytest.mark.parametrize("kind", TASKS)
def test_an_upload_made_from_the_kit_scores_as_with_relboard(kind, tmp_path):
    task = TASKS[kind]()
    hosting = harness.host(task, "out")
    assert sorted(file.name for file in Path("out").iterdir()) == ["codabench.zip", "starter-kit.zip"]
    assert str(tmp_path) not in all_within(hosting.bundle)
    kit = unpacked(hosting.kit)
    assert harness.validate(kit / "task.toml", kit / "sample-test.zip").problems == []
    for phase, split in {1: "test", 0: "dev"}.items() if kind in ("links", "own code") else [(1, "test")]:
        upload = harness.submit(kit / "task.toml", "dictionary", f"{split}.zip", split=split)
        scores = on_codabench(hosting, phase, upload).scores
        assert scores == by_relboard(task, upload)
        assert any(scores.values())


def test_entities_that_would_answer_another_scenario_wait_for_a_second_kit():
    hosting = harness.host("sample-brat", "out")
    first, second = (unpacked(kit) / "task.toml" for kit in (hosting.kit, hosting.second_kit))
    assert [file.read_text() for file in first.parent.glob("test*/*.ann")] == [""]
    assert unzipped(hosting.bundle)["starter-kit.zip"] == hosting.kit.read_bytes()
    given = harness.export(second, "given.jsonl", split="test", scenario=3)
    assert all(document.entities and not document.relations for document in given)

    early, late = (harness.submit(kit, "dictionary", f"{n}.zip") for n, kit in enumerate((first, second)))
    assert on_codabench(hosting, 1, early).scores == by_relboard("sample-brat", early)
    assert on_codabench(hosting, 2, late).scores == by_relboard("sample-brat", late, [3])
    assert "answers no scenario of this phase" in on_codabench(hosting, 2, early).said
    assert "scenario 3, which is for the last phase" in on_codabench(hosting, 1, late).said

    partial = zip_of(
        "partial.zip", {name: own for name, own in unzipped(early).items() if "main" not in name}
    )
    unanswered = {f"scenario1_{figure}": 0 for figure in ("f1", "precision", "recall")}
    assert on_codabench(hosting, 1, partial).scores == unanswered | by_relboard("sample-brat", partial)


def test_a_scenario_with_texts_of_its_own_gives_its_entities_at_once():
    saved("train.jsonl", sentences("train"))
    saved("one.jsonl", sentences("test")[:4])
    saved("two.jsonl", sentences("test")[4:])
    scenarios = "[{test = 'one.jsonl'}, {test = 'two.jsonl', given = 'entities'}]"
    hosting = harness.host(write("lab.toml", f"train = 'train.jsonl'\nscenario = {scenarios}"), "out")
    kit = unpacked(hosting.kit) / "task.toml"
    inputs = [harness.export(kit, "input.jsonl", split="test", scenario=number) for number in (1, 2)]
    found = [(any(d.entities for d in own), any(d.relations for d in own)) for own in inputs]
    assert (hosting.second_kit, found) == (None, [(False, False), (True, False)])
    upload = harness.submit(kit, "dictionary", "run.zip")
    assert on_codabench(hosting, 1, upload).scores == by_relboard("lab.toml", upload)


def secret_task(format="jsonl", more=""):
    """One test document has labels of its own, and a copy of it lies in both train and dev."""
    text = "El marcador renal sube cuando el paciente toma mucha sal durante varios días seguidos."
    ends = Entity(f"{SECRET}cause", ((3, 17),)), Entity(f"{SECRET}effect", ((53, 56),))
    secret = Document("secret", text, unordered=frozenset({f"{SECRET}link"}))
    secret = secret.annotated(links=[Link(f"{SECRET}link", *ends)])
    ending = "" if format == "brat" else ".jsonl"
    for split in ("train", "dev", "test"):
        saved(split + ending, [*sentences(split), replace(secret, id=f"{split}-x")], format)
    splits = f"train = {{path = 'train{ending}', whole = true}}\ndev = 'dev{ending}'\ntest = 'test{ending}'"
    return write("lab.toml", f"{splits}\n{more}")


@pytest.mark.parametrize("format", ["jsonl", "brat"])
def test_nothing_that_participants_see_holds_test_gold(format, caplog):
    hosting = harness.host(secret_task(format), "out")
    assert "Left out 1 dev documents as copies of test ones: dev-x" in caplog.text
    bundle = unzipped(hosting.bundle)
    holders = {
        name.partition("/gold/test")[0] for name, own in bundle.items() if f"{SECRET}cause".encode() in own
    }
    assert holders == {"reference_1"}
    assert SECRET not in all_within(hosting.kit) + all_within(io.BytesIO(bundle["starter-kit.zip"]))
    kit = unpacked(hosting.kit)
    blind = harness.export(kit / "task.toml", "blind.jsonl", split="test")
    assert [d.text for d in blind] and not any(d.entities or d.relations for d in blind)
    with pytest.raises(InputError, match="has no gold"):
        harness.score(kit / "task.toml", kit / "sample-test.zip")

    def answer(label, text=None):
        guess = [replace(d, text=text or d.text).annotated([Entity(label, ((0, 2),))]) for d in blind]
        pieces = {}
        for name, piece in catalogue.FORMATS[format].write(guess, "run1"):
            pieces[name] = pieces.get(name, "") + piece
        return zip_of("upload.zip", pieces)

    # `score` would answer a label in the wrong case with the gold's.
    near_miss = on_codabench(hosting, 1, answer(f"{SECRET}cause".lower()))
    assert (near_miss.scores is not None, "has no label" in near_miss.said) == (True, True)
    invalid = on_codabench(hosting, 1, answer("Concept", "Otro texto."))
    faults = harness.validate(kit / "task.toml", "upload.zip").faults
    assert invalid.scores is None and faults and all(str(fault) in invalid.said for fault in faults)
    assert SECRET not in near_miss.said + invalid.said


def test_a_metric_that_prints_or_crashes_shows_no_gold():
    write(
        "loud.py",
        """import logging, os, sys
from scorer.metrics import Metric

logging.basicConfig(level="INFO")

class Loud(Metric):
    def counts(self, gold, predicted):
        print(gold), print(gold, file=sys.stderr)
        logging.info("%s", gold), os.write(1, repr(gold).encode())
        if gold.id == "test-x" and predicted.entities:
            raise KeyError(gold.entities)
        return 1, 0, 0
""",
    )
    hosting = harness.host(secret_task(more="metric = 'loud.py:Loud'"), "out")
    quiet = on_codabench(hosting, 1, unpacked(hosting.kit) / "sample-test.zip")
    guess = '{"id": "test-x", "entities": [{"label": "Concept", "spans": [[0, 2]]}]}'
    crashed = on_codabench(hosting, 1, zip_of("upload.zip", {"run1.jsonl": guess}))
    assert (quiet.scores["f1"], crashed.scores, "could not be scored" in crashed.said) == (1, None, True)
    assert SECRET not in quiet.said + crashed.said


def test_a_team_may_send_an_export_or_have_the_name_of_a_document():
    task, files = xmi_task(), sorted(Path("test").iterdir())
    export = {f"annotation/{file.stem}.txt/admin.xmi": file.read_bytes() for file in files}
    Path("teams").mkdir()
    zip_of("teams/export.zip", export | {f"source/{file.stem}.txt": "A text." for file in files})
    harness.export(task, "run1.jsonl", split="test")
    zip_of(f"teams/{files[0].stem}.zip", {"run1.jsonl": Path("run1.jsonl").read_bytes()})
    report = harness.score(task, "teams")
    assert {own["name"]: own["f1"] for own in report.results} == {"export": 1, f"{files[0].stem}/run1": 1}


def test_a_kit_holds_only_the_code_that_is_imported():
    metric = "class Own(Metric):\n    def counts(self, gold, predicted):\n        return ONE, 0, 0\n"
    write(
        "own.py", f"import statistics\nfrom scorer.metrics import Metric\nfrom kit.text import ONE\n{metric}"
    )
    write("kit/text.py", "from . import numbers\nfrom .deep.down import ONE")
    for name in ("kit/__init__", "kit/numbers", "kit/deep/down", "kit/fix_gold", "statistics/test_pairs"):
        write(f"{name}.py", "ONE = 1")
    hosting = harness.host(secret_task(more="metric = 'own.py:Own'"), "out")
    assert {name for name in map(str, unzipped(hosting.kit)) if name.endswith(".py")} == {
        f"code/{name}.py" for name in ("own", "kit/__init__", "kit/text", "kit/numbers", "kit/deep/down")
    }


def test_an_upload_is_one_run_of_the_phases_split():
    hosting = harness.host("sample", "out")
    kit = unpacked(hosting.kit)
    (run,) = unzipped(kit / "sample-test.zip").values()
    gold = (SAMPLE / "test.pubtator").read_bytes()
    assert "\tREL\t" not in run.decode() + (kit / "test.txt").read_text("utf-8")
    for choices in ({}, {"training": True}, {"split": "test", "training": True}):
        ours, theirs = (
            harness.export(task, "out.jsonl", **choices) for task in ("sample", kit / "task.toml")
        )
        assert {d.id for d in ours} == {d.id for d in theirs}

    def said(files):
        return on_codabench(hosting, 1, zip_of("upload.zip", files))

    assert said({"mine/best.txt": gold, "__MACOSX/._best.txt": b"\0", "README.txt": "Hi"}).scores["f1"] == 1
    assert "holds 2 runs" in said({"run1.txt": run, "run2.txt": gold}).said
    assert "no document is one of the input's" in said(unzipped(kit / "sample-dev.zip")).said
    assert "found no predictions" in said({"paper.pdf": b"%PDF"}).said


@pytest.mark.parametrize("kind", ["links", "brat"])
def test_the_readmes_commands_judge_an_upload_as_the_server_does(cli, kind):
    task = TASKS[kind]()
    hosting = harness.host(task, "out")
    shutil.unpack_archive(hosting.kit, "kit")
    dev, test = (unzipped(f"kit/sample-{split}.zip") for split in ("dev", "test"))
    zip_of("dev.zip", dev), zip_of("test.zip", test)
    checks = [
        line.split()[3:] for line in Path("kit/README.md").read_text().splitlines() if " validate " in line
    ]
    assert [cli("validate", "kit/task.toml", *check).status for check in checks] == [0, 0]

    def folders(**held):
        return {f"{folder}/{name}": own for folder, files in held.items() for name, own in files.items()}

    two = zip_of("test.zip", folders(run1=test, run2=test))
    ran, scored = cli("validate", "kit/task.toml", *checks[1]), on_codabench(hosting, 1, two)
    assert (ran.status, scored.scores) == (1, None)
    assert "holds 2 runs (run1" in ran.out and "holds 2 runs (run1" in scored.said

    bare = {name: own for name, own in dev.items() if kind == "links" or name.endswith(".ann")}
    both = zip_of("dev.zip", folders(dev=bare, test=test))
    assert cli("validate", "kit/task.toml", *checks[0]).status == 0
    assert set(on_codabench(hosting, 0, both).scores.values()) == {1}


def test_code_that_needs_a_package_needs_an_image(cli):
    write("mine.py", "import numpy\nfrom scorer.metrics import Strict\n\nclass Mine(Strict):\n    pass\n")
    task = brat_task("metric = 'mine.py:Mine'")
    ran = cli("host", task, "--out", "out")
    assert (ran.status, "No module named 'numpy'" in ran.err, Path("out").exists()) == (2, True, False)
    assert cli("host", task, "--out", "out", "--image", "lab/numpy:1").status == 0
    assert json.loads(unzipped("out/codabench.zip")["competition.yaml"])["docker_image"] == "lab/numpy:1"


@pytest.mark.parametrize(
    ("keys", "out", "message"),
    [
        ("", "out", "has no test split to host"),
        ("test = {gold = 'later.txt'}", "out", "Save it as later.txt"),
        ("test = 'blind.txt'", "out", "has no gold"),
        ("test = 'train.txt'", "out", "every training document copies a test document"),
        ("test = 'test.txt'", "out.zip", "Name a folder"),
        ("test = 'test.txt'", "taken", "add --force"),
    ],
)
def test_what_cannot_be_hosted(cli, keys, out, message):
    for split in ("train", "test"):
        shutil.copy(SAMPLE / f"{split}.pubtator", f"{split}.txt")
    harness.export("sample", "blind.txt", split="test", blind=True)
    write("taken/codabench.zip", "edited by hand")
    ran = cli("host", write("lab.toml", f"train = 'train.txt'\n{keys}"), "--out", out)
    assert (ran.status, message in ran.err, list(Path().rglob("starter-kit.zip"))) == (2, True, [])
