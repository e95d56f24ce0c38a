"""No command replaces what it reads, nor other work without being told to."""

import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import SAMPLE, plugin, write

import harness

NOTE = "Glucemia 101 mg/dl, urea 38 mg/dl."


def snapshot():
    return {
        path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and path.parts[0] != "runs"
    }


@pytest.fixture
def project():
    shutil.copy(SAMPLE / "train.pubtator", "train.txt")
    shutil.copy(SAMPLE / "test.pubtator", "test.txt")
    write("lab.toml", 'train = "train.txt"\ntest = "test.txt"')
    write("blind.toml", 'train = "train.txt"\ntest = {path = "test.txt", gold = "gold.txt"}')
    shutil.copy("test.txt", "input.txt")
    shutil.copy("train.txt", "more.txt")
    write("more.toml", 'train = "more.txt"')
    harness.convert("train.txt", "corpus")
    write("brat.toml", 'train = "corpus"')
    harness.submit("lab.toml", "dictionary", "run.txt")
    harness.run("lab.toml", "dictionary", record=True)
    harness.train("lab.toml", "dictionary", "M")
    write("n/a.jsonl", f'{{"id": "a", "text": "{NOTE}"}}\n')
    write("U/A.TXT", NOTE)
    Path("soft.txt").symlink_to("test.txt")
    Path("hard.txt").hardlink_to("test.txt")
    Path("alias").symlink_to("n")


@pytest.mark.parametrize(
    "command",
    [
        "submit lab.toml dictionary --out test.txt",
        "submit lab.toml dictionary --out n/../train.txt --force",
        "submit lab.toml dictionary --out soft.txt",
        "submit lab.toml dictionary --out hard.txt",
        "submit lab.toml dictionary --train-on train,more.toml --out more.txt",
        "submit blind.toml dictionary --out gold.txt",
        "submit brat.toml dictionary --split dev --out corpus --force",
        "submit brat.toml dictionary --split dev --out corpus/mine",
        "validate lab.toml run.txt --fix test.txt",
        "validate lab.toml run.txt --input input.txt --fix input.txt",
        "predict M n --out n/a.jsonl",
        "predict M n --out alias/a.jsonl",
        "predict M U --out U/A.TXT",
        "predict M n --out M/relboard-model.json --to jsonl",
        "predict M corpus/101.txt --out corpus --force",
        "convert corpus corpus/101.ann --to jsonl",
        "leaderboard lab.toml --out test.txt --format md",
        "leaderboard lab --out lab.toml --format md",
        "leaderboard --out leaderboards/lab/dev/dictionary.seed0.json",
        "check --out train.txt",
    ],
)
def test_what_a_command_or_its_task_reads_stays(cli, project, command):
    before = snapshot()
    ran = cli(*command.split())
    assert (ran.status, "Choose another place" in ran.err) == (2, True)
    assert snapshot() == before


def test_a_systems_own_files_stay(cli):
    write("lexicon.txt", "urea")
    mine = plugin("documents", more="WORDS = open('lexicon.txt').read()")
    assert cli("submit", "sample", mine, "--out", "lexicon.txt").status == 2
    assert Path("lexicon.txt").read_text() == "urea"


def test_predict_never_reads_its_own_output(cli, project):
    command = ["predict", "M", "U", "--out", "U/out.jsonl"]
    assert [cli(*command).status, cli(*command).status] == [0, 2]
    assert Path("U/out.jsonl").read_text().count("\n") == 1


def test_a_file_on_standard_input_stays(project):
    command = [
        sys.executable,
        "-c",
        "from harness.cli import main; main()",
        "predict",
        "M",
        "--out",
        "U/A.TXT",
    ]
    with Path("U/A.TXT").open() as note:
        assert subprocess.run(command, stdin=note, capture_output=True).returncode == 2
    assert Path("U/A.TXT").read_text() == NOTE


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("convert raw corpus", "corpus/101.ann"),
        ("predict M new --out old", "old/1.txt"),
        ("predict M new/1.txt --out old/1.ann", "old/1.txt"),
        ("submit lab.toml dictionary --out old", "old/run1.txt"),
        ("predict M new --out old --to jsonl", "old/documents.jsonl"),
        ("predict M new --out old/1.txt", "old/1.txt"),
    ],
)
def test_other_content_in_a_folder_is_replaced_only_with_force(cli, project, command, file):
    write("raw/100.txt", NOTE)
    write("raw/101.txt", Path("corpus/101.txt").read_bytes())
    write("new/1.txt", NOTE)
    for name in ("old/1.txt", "old/run1.txt", "old/documents.jsonl"):
        write(name, "Otro paciente.")
    before = snapshot()
    ran = cli(*command.split())
    assert (ran.status, file in ran.err, "--force" in ran.err, snapshot()) == (2, True, True, before)
    assert [cli(*command.split(), *more).status for more in (["--force"], [])] == [0, 0]
    assert Path(file).read_bytes() != before[Path(file)]


def test_a_private_file_stays_private(project):
    write("out.jsonl", "").chmod(0o600)
    harness.predict("M", "n", "out.jsonl")
    assert stat.S_IMODE(Path("out.jsonl").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "command", ["compare sample dictionary", "run sample dictionary", "leaderboard sample", "check sample"]
)
@pytest.mark.parametrize(
    ("name", "content"), [("export.csv", "episodio;texto\n7;Urea 4\n"), ("notes.md", "## Notes\n\nMine.\n")]
)
def test_a_report_replaces_other_work_only_by_force(command, name, content, cli):
    harness.run("sample", "dictionary", record=True)
    ran = cli(*command.split(), "--out", write(name, content))
    assert (ran.status, "--force" in ran.err, Path(name).read_text()) == (2, True, content)
    assert cli(*command.split(), "--out", name, "--force").status == 0
    assert cli(*command.split(), "--out", name).status == 0


@pytest.mark.parametrize("format", ["md", "tex", "csv", "json", "html"])
def test_a_report_replaces_an_earlier_one_in_any_format(format):
    for summary in (False, True):
        harness.compare("sample,sample-brat", "dictionary", summary=summary, format=format, out="report")
    harness.run("sample", "dictionary", format="json", out="report")
    assert Path("report").read_text().startswith("{")
