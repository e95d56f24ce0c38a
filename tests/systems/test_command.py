"""The `command` system, mostly with small Python programs."""

import json
import os
import shutil
import sys
import time
from pathlib import Path

import pytest
from helpers import ROOT, results_of, write

import harness
from scorer import Document, InputError
from systems import fingerprint, registry

PYTHON = f'"{sys.executable}"'
COPY = "import shutil, sys\nshutil.copy(*sys.argv[1:3])\n"
COUNT = "open('calls.log', 'a').write('.')\n"


def _system(program, predict="{input} {output}", more=""):
    write("my tool/tag.py", program)
    return str(
        write(
            "my tool/tool.toml",
            f"system = 'command'\n[options]\npredict = '{PYTHON} tag.py {predict}'\n{more}",
        )
    )


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_docs_example_reaches_a_leaderboard_and_follows_an_edit(cli):
    example = shutil.copytree(ROOT / "examples/node_tagger", Path("examples/node_tagger"))
    line = "compare sample crf examples/node_tagger/tagger.toml --record"
    page = (ROOT / "docs/outside.md").read_text("utf-8")
    assert f"relboard {line}" in page and (example / "tagger.toml").read_text() in page

    def f1():
        return next(r["f1"] for r in results_of(cli(*line.split(), "--json")) if r["name"] == "tagger")

    assert f1() == pytest.approx(0.65)
    assert "| tagger |" in Path("leaderboards/sample.md").read_text("utf-8")
    write(example / "tag.js", (example / "tag.js").read_text().replace("(?: de)?", ""))
    assert cli("check", "sample", "tagger").status == 1
    assert f1() < 0.65


def test_the_cache_follows_named_files_and_depends_and_nothing_else():
    system = _system(COUNT + COPY, "{input} {output} --rules=a.txt words .", "depends = ['lib\\b.txt']")
    followed = ["a.txt", "words/c.txt", "lib/b.txt"]
    for name in followed:
        write(f"my tool/{name}", "")
    calls = []
    for name in ["notes.txt", "notes.txt", *followed, "tag.py"]:
        write(f"my tool/{name}", f"{COUNT}{COPY}# {len(calls)}")
        harness.run("sample", system)
        calls.append(len(Path("my tool/calls.log").read_text()))
    assert calls == [1, 1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("predict", "edited"),
    [
        ("sh -c 'python filter.py <{input}|sort >{output}'", "filter.py"),
        ("python -m tagger {input} {output}", "tagger.py"),
        ("python -m tool.cli {input} {output}", "tool/rules.py"),
        ("tag resources {input} {output}", "elsewhere/words.txt"),
    ],
)
def test_the_cache_follows_files_in_a_shell_line_a_module_and_a_linked_folder(predict, edited):
    for name in ("filter.py", "tagger.py", "tool/rules.py", "resources/a.txt", "elsewhere/words.txt"):
        write(name, "")
    Path("resources/linked").symlink_to("../elsewhere")
    Path("elsewhere/loop").symlink_to("../resources")
    options = registry.find("command").options({"predict": predict})
    before = fingerprint.of_files(options.files)
    write(edited, "changed")
    assert fingerprint.of_files(options.files) != before


@pytest.mark.parametrize(
    "predict",
    [
        "sh -c 'tag {input} {output} 2>> results/tag.log'",
        "tag --prompt 'Find the results here' {input} {output}",
        "python -m results.tag {input} {output}",
    ],
)
def test_the_cache_does_not_follow_a_log(predict):
    write("results/tag.log", "")
    assert registry.find("command").options({"predict": predict}).files == []


def test_it_gets_the_files_that_export_writes_and_no_gold():
    keep = "import shutil, sys\nshutil.copy(sys.argv[1], sys.argv[3])\n"
    train = f"train = '{PYTHON} tag.py {{train}} {{model}} ../got-train'"
    harness.run("sample", _system(keep + COPY, "{input} {output} ../got-input", train))
    harness.export("sample", "input.jsonl", blind=True)
    harness.export("sample", "train.jsonl", training=True)
    for name in ("input", "train"):
        assert Path(f"got-{name}").read_bytes() == Path(f"{name}.jsonl").read_bytes()
    given = [json.loads(line) for line in Path("got-input").read_text("utf-8").splitlines()]
    assert (len(given), any(d["entities"] or d["relations"] for d in given)) == (8, False)


def test_no_argument_or_path_is_interpreted(monkeypatch):
    odd = write("a $b; 'c' {output}/x", "").parent.absolute()
    monkeypatch.setattr("tempfile.tempdir", str(odd))
    program = COPY + "import json\njson.dump(sys.argv[3:], open('../arguments', 'w'))"
    harness.run("sample", _system(program, r'{input} {output} "a b" $HOME * #c \d {x} --seed={seed}'), seed=7)
    assert json.loads(Path("arguments").read_text()) == ["a b", "$HOME", "*", "#c", r"\d", "{x}", "--seed=7"]
    assert [
        path.name for path in odd.iterdir() if path.name.startswith("relboard-") and any(path.iterdir())
    ] == []


@pytest.mark.parametrize(
    ("task", "format", "answer"),
    [
        ("sample", "pubtator", "gold.txt"),
        ("sample", "brat", "gold"),
        ("sample-brat", "brat-sentences", "gold"),
    ],
)
def test_other_formats_carry_a_perfect_answer(task, format, answer):
    harness.export(task, f"my tool/{answer}", to=format)
    copy = (
        "copytree('gold', sys.argv[2], dirs_exist_ok=True)"
        if answer == "gold"
        else "copy('gold.txt', sys.argv[2])"
    )
    report = harness.run(task, _system(f"import shutil, sys\nshutil.{copy}", more=f"format = '{format}'"))
    assert {result["f1"] for result in report.results} == {1}


def test_a_kept_model_runs_only_the_command_that_the_user_names():
    program = """
import json, pathlib, sys
*files, model = map(pathlib.Path, sys.argv[1:])
if len(files) == 1:
    (model / "label").write_text(json.loads(files[0].read_bytes().splitlines()[0])["relations"][0]["label"])
else:
    entities = [{"label": (model / "label").read_text(), "spans": [[0, 4]]}]
    files[1].write_text(json.dumps({"id": "1", "entities": entities}))
"""
    system = _system(program, "{input} {output} {model}", f"train = '{PYTHON} tag.py {{train}} {{model}}'")
    manifest = harness.train("sample", system, "model") / "relboard-model.json"
    write(manifest, manifest.read_text().replace("tag.py", "other.py"))
    with pytest.raises(InputError, match="If you trust it, add --system"):
        harness.load_model("model")
    (answer,) = harness.load_model("model", system=system)([Document("1", "Urea 4")])
    assert [(entity.label, answer.text_of(entity)) for entity in answer.entities] == [("REL", "Urea")]


def test_a_bare_check_runs_no_command_that_a_record_holds():
    write("tag.py", COUNT + COPY)
    settings = {"predict": f"{PYTHON} tag.py {{input}} {{output}}"}
    harness.compare("sample", ["command", "dictionary"], settings=settings, record=True)
    assert harness.check() and Path("calls.log").read_text() == "."
    assert harness.check("sample", "command") and Path("calls.log").read_text() == ".."


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("import sys\nprint('x\\n' * 9000, file=sys.stderr)\nsys.exit('no licence')", "x\n\nno licence"),
        ("raise SystemExit(3)", "ended with exit status 3."),
        ("print('{}')", "wrote nothing to {output}"),
        ("import sys\nopen(sys.argv[2], 'w').write('Done!')", "output.jsonl:1: this line is not valid JSON"),
        ("import sys\nopen(sys.argv[2], 'w').write('{\"id\": 101}')", "no answer for document 105"),
    ],
)
def test_a_failure_says_why_and_costs_no_other_result(cli, program, message):
    ran = cli("compare", "sample", _system(program), "dictionary")
    assert (ran.status, "dictionary" in ran.out, len(ran.err) < 1000) == (1, True, True)
    assert message in ran.err


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_the_time_limit_stops_all_that_the_program_started(cli):
    late = "import time; time.sleep(1.5); open('../late', 'w')"
    program = "import subprocess, sys\nprint('stuck', file=sys.stderr)\n"
    program += f"subprocess.run([sys.executable, '-c', {late!r}])"
    ran = cli("run", "sample", _system(program, more="timeout = 1"))
    assert (ran.status, "after timeout=1 seconds. Its standard error ends:\nstuck" in ran.err) == (1, True)
    time.sleep(1.2)
    assert not Path("late").exists()


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("predict=tag {input}", "with {input} and {output}"),
        ("predict=tag '{input} {output}", "a quote is not closed"),
        ("predict=no-such-program {input} {output}", "no-such-program cannot be started"),
        ("predict=tag {model} {input} {output}", "only `train` fills"),
        ("predict=tools\tag {input} {output}", "write paths with /"),
        ("train=tag {train}", "with {train} and {model}"),
        ("depends=tag.py, gone.txt", "gone.txt: there is no such file"),
        ("folder=gone", "no such folder"),
        ("format=csv", "both written and read"),
        ("format=json", "Did you mean 'jsonl'"),
    ],
)
def test_bad_options_get_status_2_and_a_remedy(cli, setting, message):
    ran = cli("run", "sample", _system(COPY), "--set", setting)
    assert (ran.status, message in ran.err) == (2, True), ran.err
