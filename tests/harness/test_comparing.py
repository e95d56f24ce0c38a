import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, plugin, results_of, write

import harness
from harness.runs import job
from harness.store import shelf


def test_the_main_job(cli):
    ran = cli("compare", "sample")
    assert ran.status == 0
    assert [line.split()[1] for line in ran.out.splitlines()[3:6]] == ["crf", "word2vec", "dictionary"]
    assert "dev (for tuning)" in ran.out


def test_json_has_the_promised_keys(cli):
    (result,) = results_of(cli("run", "sample", "dictionary", "--json"))
    assert [result[key] for key in ("task", "system", "split", "scenario")] == [
        "sample",
        "dictionary",
        "dev",
        None,
    ]
    tp, fp, fn = (result["counts"][key] for key in ("tp", "fp", "fn"))
    assert (result["precision"], result["recall"], len(result["counts"])) == (
        tp / (tp + fp),
        tp / (tp + fn),
        3,
    )
    assert result["f1_low"] < result["f1"] < result["f1_high"]


def test_a_scenario_that_a_system_cannot_do_has_no_score_and_no_rank():
    tables = harness.compare("sample-brat", ["word2vec", "dictionary"]).tables
    rows = [next(row for row in table.rows if row.name == "word2vec") for table in tables]
    assert [(row.f1 is None, row.rank is None) for row in rows] == [
        (True, True),
        (False, False),
        (True, True),
    ]


@pytest.mark.parametrize(
    ("choices", "documents"),
    [({}, 8), ({"split": "holdout"}, 24), ({"folds": 5}, 32), ({"split": "test"}, 8)],
)
def test_no_scored_document_is_trained_on_and_no_gold_is_shown(choices, documents):
    spy = plugin(
        "[d for d in documents if d.id not in self.seen and not d.entities and not d.relations and d.sentences]",
        fit="self.seen = {d.id for d in documents}",
    )
    (row,) = harness.run("sample", spy, train_on="train,dev", **choices).tables[0].rows
    assert len(row.runs[0][1].counts) == documents


def test_seeds_sweeps_and_named_settings(cli):
    ran = cli(
        "compare",
        "sample",
        "dictionary",
        "word2vec",
        "--seeds",
        2,
        "--sweep",
        "exact_matches=true,false",
        "--set",
        "word2vec.size=9",
        "--json",
    )
    names = sorted({(result["name"], result["seed"]) for result in results_of(ran)})
    assert names == [
        (name, seed)
        for name in ("dictionary", "word2vec (exact_matches=false, size=9)", "word2vec (size=9)")
        for seed in (0, 1)
    ]
    assert "± 0.0" in cli("run", "sample", "dictionary", "--seeds", 2).out


def test_a_vote_reuses_its_members_runs(cli):
    alone = {
        r["system"]: r["counts"] for r in results_of(cli("compare", "sample", "crf", "dictionary", "--json"))
    }
    ran = cli(
        "run",
        "sample",
        "dictionary+crf",
        "--set",
        "vote=majority",
        "--set",
        "weights=1:3",
        "--json",
        "--record",
    )
    assert (results_of(ran)[0]["counts"], "[1/" in ran.err) == (alone["crf"], False)
    assert cli("check", "sample").status == 0


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("1 / 0", "ZeroDivisionError: division by zero (mine.py:8)"),
        ("__import__('sys').exit(0)", "SystemExit"),
        ("documents[1:]", "no answer for document 101"),
        ("None", "no answer for"),
        ("[d.annotated([Entity('RML', ((0, n),))]) for d in documents for n in (1, 2)]", "several answers"),
        (
            "[Document(d.id, d.text[3:]).annotated([Entity('RML', ((0, 5),))]) for d in documents]",
            "offsets are those of a changed text",
        ),
        ("[d.annotated([Entity('RML', ((5, 9999),))]) for d in documents]", "(5, 9999) is no span"),
        ("[d.annotated([Entity('RML', (5, 9))]) for d in documents]", "malformed"),
        ("not python at all", "SyntaxError"),
    ],
)
def test_one_failing_system_costs_the_others_nothing(cli, body, cause):
    ran = cli("compare", "sample", plugin(body), "dictionary", "--json", "--record")
    assert ran.status != 0
    assert [result["system"] for result in json.loads(ran.out)["results"]] == ["dictionary"]
    assert "mine.py:Mine failed: " in ran.err
    assert cause in ran.err
    assert [record.name for record in shelf.load_all()] == ["dictionary"]


def test_what_a_system_prints_stays_out_of_the_results(cli):
    assert results_of(cli("run", "sample", plugin("print('hello') or documents"), "--json"))[0]["f1"] == 0


def test_the_example_system(cli):
    assert (
        results_of(cli("run", "sample", f"{ROOT}/examples/previous_word.py:PreviousWord", "--json"))[0]["f1"]
        > 0.5
    )


def test_a_system_from_an_entry_point(cli, monkeypatch, tmp_path):
    plugin("documents", "site/their_system.py")
    write("site/theirs-1.dist-info/METADATA", "Name: theirs\nVersion: 1")
    write("site/theirs-1.dist-info/entry_points.txt", "[relboard.systems]\ntheirs = their_system:Mine")
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert "their_system:Mine" in cli("list").out
    assert results_of(cli("run", "sample", "theirs", "--json"))[0]["system"] == "theirs"


def test_gold_targets_are_marked_and_never_ranked():
    mine = plugin("[d.annotated(links=[Link('REL', e, e) for e in d.entities]) for d in documents]")
    write("mine.py", Path("mine.py").read_text() + "    takes_targets = True\n")
    (result,) = harness.run("sample", mine, gold_targets=True).results
    assert (result["name"], result["rank"]) == ("mine.py:Mine (gold targets)", None)
    assert result["counts"]["fp"] > 0


def test_copies_of_a_system_in_a_vote_have_their_own_seeds():
    mine = plugin("documents", fit="open(f'seed {self.seed}', 'x').close()")
    assert not harness.compare("sample", [f"{mine}+dictionary+{mine}"], seeds=2).failures
    assert sorted(path.name for path in Path().glob("seed *")) == ["seed 0", "seed 1", "seed 2", "seed 3"]


@pytest.mark.parametrize(
    "arguments",
    [
        "run sample marker",
        "compare sample crf mbert",
        "diff sample joint joint-small",
        "submit sample joint+crf --out run.txt",
        "train sample marker --out model",
    ],
)
def test_without_the_extra_a_neural_system_says_what_to_install(arguments, cli, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    ran = cli(*arguments.split())
    assert (ran.status, "pip install '.[neural]'" in ran.err) == (2, True)


@pytest.mark.parametrize("text", ["''", "d.text.lower()", "d.text + '!'", "d.text.replace('a', 'e') + ' '"])
def test_an_answer_may_have_another_text_if_no_offset_moves(text):
    body = f"[Document(d.id, {text}).annotated([Entity('RML', ((0, 5),))]) for d in documents]"
    assert not harness.compare("sample", plugin(body)).failures


def test_without_gensim_word2vec_is_left_out_unless_it_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    by_default, named = cli("compare", "sample"), cli("run", "sample", "word2vec")
    assert (by_default.status, "crf" in by_default.out, "word2vec" in by_default.out) == (0, True, False)
    assert named.status == 2
    assert all("python tools/install_gensim.py" in ran.err for ran in (by_default, named))


def test_another_gensim_reruns_only_word2vec(cli, monkeypatch):
    cli("compare", "sample", "dictionary", "word2vec")
    versions = job.library_versions(False)
    monkeypatch.setattr(job, "library_versions", lambda _: versions | {"gensim": "99"})
    assert "[1/1] word2vec" in cli("compare", "sample", "dictionary", "word2vec").err


def test_without_gensim_a_fasttext_model_says_what_to_install(cli, monkeypatch):
    assert cli("train", "sample", "word2vec", "--set", "model=fasttext", "--out", "model").status == 0
    monkeypatch.setitem(sys.modules, "gensim", None)
    ran = cli("predict", "model", write("note.txt", "Urea 38 mg/dl."), "--out", "links.csv")
    assert (ran.status, "python tools/install_gensim.py" in ran.err) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare sampel", "Did you mean 'sample'"),
        ("run sample cfr", "Did you mean 'crf'"),
        ("run sample crf --set treshold=1", "Did you mean 'threshold'"),
        ("run sample crf --set word2vec.size=1", "unknown system 'word2vec'"),
        ("run sample crf --set threshold", "KEY=VALUE"),
        ("run sample crf --split tset", "Did you mean 'test'"),
        ("run sample crf --split train", "own training data"),
        ("run sample crf --train-on test", "scoring only"),
        ("run sample crf --train-on dev", "nothing is left"),
        ("run sample crf --folds 1", "from 2 to 32"),
        ("run sample crf --jobs 0", "1 or more"),
        ("run sample crf --gold-targets", "cannot start from gold targets"),
        ("run sample crf+dictionary --set weights=1", "Give 2 numbers"),
        ("run sample nowhere.py:Mine", "no such file"),
        ("score sample nowhere.txt", "no such file"),
        ("leaderboard sample", "no such records"),
    ],
)
def test_bad_usage_gets_status_2_and_a_remedy(cli, arguments, message):
    ran = cli(*arguments.split())
    assert (ran.status, ran.out.strip()) == (2, "")
    assert message in ran.err


def test_help_and_scoring_load_no_heavy_library():
    heavy = {"numpy", "pandas", "spacy", "torch"}
    code = f"import sys, harness.cli, harness.commands.score; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
