from pathlib import Path

import pytest
from helpers import SAMPLE, SAMPLE_BRAT, results_of, unzipped, write, zip_of

import harness
from harness.store import shelf
from scorer.formats import catalogue

FOLDERS = ["scenario1-main", "scenario2-taskA", "scenario3-taskB"]


@pytest.fixture
def files():
    return unzipped(harness.submit("sample-brat", ["dictionary", "word2vec"], "made.zip"))


def test_the_zip_has_the_official_layout_and_scores_as_the_run_did(cli, files):
    assert list(files) == [
        f"test/run{n}/{folder}/scenario.{end}" for n in (1, 2) for folder in FOLDERS for end in ("txt", "ann")
    ]
    assert files["test/run1/scenario1-main/scenario.txt"] == (SAMPLE_BRAT / "test.txt").read_bytes()
    assert harness.validate("sample-brat", "made.zip").problems == []
    scored = [
        r["counts"]
        for r in results_of(cli("score", "sample-brat", "made.zip", "--json"))
        if r["system"] == "made/run1"
    ]
    assert scored == [r["counts"] for r in harness.run("sample-brat", "dictionary", split="test").results]
    assert scored[2]["missing_A"] == scored[2]["spurious_A"] == 0


def test_a_scenario_that_a_system_cannot_do_gets_the_dictionary(caplog, files):
    same = [
        files[f"test/run1/{folder}/scenario.ann"] == files[f"test/run2/{folder}/scenario.ann"]
        for folder in FOLDERS
    ]
    assert same == [True, False, True]
    assert "word2vec cannot do scenario 3" in " ".join(
        record.message for record in caplog.get_records("setup")
    )


def test_dev_is_written_under_dev(cli):
    assert all(
        name.startswith("dev/run1/")
        for name in unzipped(harness.submit("sample-brat", "dictionary", "d.zip", split="dev"))
    )
    assert cli("validate", "sample-brat", "d.zip").status == 0
    assert {result["split"] for result in harness.score("sample-brat", "d.zip").results} == {"dev"}


@pytest.mark.parametrize(
    ("change", "cause", "is_fixable"),
    [
        (lambda f: {f"team/{name}": v for name, v in f.items()}, "root must hold", True),
        (lambda f: {name.removeprefix("test/"): v for name, v in f.items()}, "root must hold", True),
        (lambda f: f | {"test/.DS_Store": b""}, ".DS_Store stands beside the runs", True),
        (lambda f: f | {"test/run3/": b""}, "run3 stands beside the runs", True),
        (
            lambda f: f | {"dev/run1/scenario1-main/scenario.ann": b"garbage"},
            "scenario.txt is missing",
            False,
        ),
        (lambda f: f | {"test/notes.txt": b""}, "notes.txt stands beside the runs", True),
        (
            lambda f: {name: v for name, v in f.items() if "run2/scenario3" not in name},
            "lacks scenario3-taskB",
            False,
        ),
        (lambda f: f | {name.replace("run", "extra"): v for name, v in f.items()}, "4 runs", False),
        (lambda f: {name.replace("2-taskA", "2"): v for name, v in f.items()}, "would not be read", False),
        (lambda f: {name.replace("scenario.", "output."): v for name, v in f.items()}, "Expected", False),
        (
            lambda f: {name: v for name, v in f.items() if not name.endswith("main/scenario.ann")},
            "is missing",
            False,
        ),
        (lambda f: f | {"test/run1/scenario1-main/scenario.ann": b"\x81\0\x81"}, "not text", False),
    ],
)
def test_faults_of_layout(cli, files, change, cause, is_fixable):
    zip_of("bad.zip", change(files))
    ran = cli("validate", "sample-brat", "bad.zip")
    assert ran.status == 1
    assert cause in ran.out
    cli("validate", "sample-brat", "bad.zip", "--fix", "fixed.zip")
    assert (unzipped("fixed.zip") if Path("fixed.zip").exists() else None) == (files if is_fixable else None)


def test_faults_of_layout_in_folders(cli, files):
    for name, content in files.items():
        write(f"a/{name}", content)
        write(f"b/{name.replace('test/', 'testing/')}", content)
    assert [cli("validate", "sample-brat", path).status for path in ("a", "a/test", "a/test/run1", "b")] == [
        0,
        0,
        0,
        1,
    ]
    assert cli("validate", "sample-brat", "a", "--scenario", 2, "--fix", "part").status == 2
    Path("a/test/run3").mkdir()
    assert [cli("validate", "sample-brat", path).status for path in ("a", "a/test")] == [1, 1]


def test_a_folder_above_the_run_does_not_choose_the_split(files):
    for name, content in files.items():
        write(name.replace("test/", "dev/"), content)
    assert {result["split"] for result in harness.score("sample-brat", "dev/run1").results} == {"test"}


def test_score_says_that_a_wrong_root_would_stop_the_official_scorer(cli, files):
    ran = cli("score", "sample-brat", zip_of("a.zip", {f"team/{name}": own for name, own in files.items()}))
    assert (ran.status, "root must hold" in ran.err, "team/run1" in ran.out) == (0, True, True)


def test_a_prediction_in_another_format_is_pointed_to_convert(cli):
    harness.convert(SAMPLE / "test.pubtator", "run.jsonl")
    assert "Use `convert` first" in cli("validate", "sample", "run.jsonl").out


def test_a_macs_clutter_is_named_but_harmless(cli, files):
    ran = cli("validate", "sample-brat", zip_of("mac.zip", files | {"__MACOSX/test/._run1": b"\0"}))
    assert (ran.status, "__MACOSX is no part" in ran.out) == (0, True)


def test_a_folder_of_teams(cli, files):
    for name, content in files.items():
        for place in ("teams/uno", "teams/dós b"):
            write(f"{place}/{name}", content)
        write(f"teams/uno/{name.replace('test/', 'dev/')}", "not even brat")
    write("teams/README.txt", "hello")
    assert {r["system"] for r in harness.score("sample-brat", "teams").results} == {
        f"{t}/run{n}" for t in ("uno", "dós b") for n in (1, 2)
    }
    for path, count in {
        "teams/uno/test/run1": 3,
        f"teams/uno/test/run1/{FOLDERS[1]}": 1,
        f"teams/uno/test/run1/{FOLDERS[1]}/scenario.ann": 1,
    }.items():
        assert [r["system"] for r in harness.score("sample-brat", path).results] == ["uno/run1"] * count
    assert [r["scenario"] for r in harness.score("sample-brat", "teams/uno", scenario=2).results] == [2, 2]

    assert cli("score", "sample-brat", "teams", "--name", "one", "--record").status == 2

    write(f"teams/uno/test/run1/{FOLDERS[0]}/scenario.ann", "R1\tx Arg1:T1 Arg2:T2")
    ran = cli("score", "sample-brat", "teams")
    assert (ran.status, "uno/run1 failed" in ran.err, "dós b/run2" in ran.out) == (2, True, True)


@pytest.mark.parametrize("out", ["runs.zip", "folder"])
def test_testlink_gets_a_sorted_file_for_each_run(cli, out):
    assert cli("submit", "sample", "dictionary", "dictionary+crf", "--out", out).status == 0
    assert cli("validate", "sample", out).status == 0
    assert sorted(result["system"] for result in harness.score("sample", out).results) == ["run1", "run2"]
    for file in catalogue.files_at(Path(out)).values():
        for block in file.decode().text.strip().split("\n\n"):
            starts = [int(line.split("\t")[2].split("-")[0]) for line in block.split("\n")[1:]]
            assert starts == sorted(starts)


def test_submit_refuses_too_many_runs_and_leftovers(cli):
    assert "at most 2" in cli("submit", "sample", "crf", "crf", "crf", "--out", "out").err
    write("out/run2.txt", "old")
    assert "left from another submission" in cli("submit", "sample", "dictionary", "--out", "out").err
    assert Path("out/run2.txt").read_text() == "old"


def test_a_file_for_another_split_is_invalid_and_is_scored_on_its_own(cli):
    harness.submit("sample", "dictionary", "dev.txt", split="dev")
    assert (
        cli("validate", "sample", "dev.txt").status,
        cli("validate", "sample", "dev.txt", "--split", "dev").status,
    ) == (1, 0)
    assert harness.score("sample", "dev.txt").results[0]["split"] == "dev"


def test_only_a_file_that_the_official_scorer_reads_can_be_recorded(cli):
    gold = (SAMPLE / "test.pubtator").read_text("utf-8")
    ran = cli("score", "sample", write("run.txt", gold.replace("REL", "rel")), "--record", "--name", "theirs")
    assert (ran.status, shelf.load_all()) == (2, [])
    assert cli("score", "sample", write("run.txt", gold), "--record", "--name", "theirs").status == 0
    assert [(r["system"], r["f1"]) for r in harness.leaderboard("sample").results] == [("theirs", 1)]


def test_fix_never_replaces_its_input(cli):
    write("run.txt", "133\trel\t0-1\t2-3")
    assert cli("validate", "sample", "run.txt", "--fix", "run.txt").status == 2
    assert Path("run.txt").read_text() == "133\trel\t0-1\t2-3"


def test_diff_and_errors(cli):
    harness.submit("sample", "dictionary", "run.txt")
    (same,) = harness.diff("sample", "run.txt", "dictionary")
    assert (same.p, same.first.found_beyond(same.second)) == (1, [])
    ran = cli("diff", "sample", "run.txt", SAMPLE / "test.pubtator")
    assert all(
        text in ran.out for text in ("by label", "wrong target", "Only test finds", "6,2 mg/dl → fósforo")
    )
    assert "errors by kind" in cli("score", "sample", "run.txt", "--errors").out


def test_a_brat_project_has_a_folder_of_documents_for_each_scenario(cli):
    for split in ("train", "test"):
        harness.export("sample-brat", split, split=split, to="brat")
    write("lab.toml", "train = 'train'\ntest = 'test'\nscenario = [{}, {given = 'entities'}]")
    files = unzipped(harness.submit("lab.toml", "dictionary", "run.zip"))
    assert {"test/run1/scenario1/12.ann", "test/run1/scenario2/12.txt"} < set(files)
    scored, run = harness.score("lab.toml", "run.zip"), harness.run("lab.toml", "dictionary", split="test")
    assert [r["counts"] for r in scored.results] == [r["counts"] for r in run.results]

    zip_of("mac.zip", files | {"test/.DS_Store": b""})
    assert unzipped(harness.validate("lab.toml", "mac.zip", fix="fixed.zip").fixed) == files
    zip_of("bad.zip", {name.replace("scenario2", "second"): own for name, own in files.items()})
    assert "second/12.ann would not be read" in cli("validate", "lab.toml", "bad.zip").out


def test_supplied_entities_are_no_gold(cli):
    harness.export("sample-brat", "train.jsonl", split="train")
    harness.export("sample-brat", "test.jsonl", split="test", scenario=3, blind=True)
    write("lab.toml", "train = 'train.jsonl'\ntest = 'test.jsonl'\ngiven = 'entities'")
    assert "has no gold" in cli("score", "lab.toml", "test.jsonl").err


def test_the_plain_file_answers_the_raw_text_whichever_scenario_comes_first():
    splits = f"train = '{SAMPLE}/train.pubtator'\ntest = '{SAMPLE}/test.pubtator'"
    write("lab.toml", f"{splits}\nlayout = 'files'\nscenario = [{{given = 'entities'}}, {{}}]")
    run = zip_of("run.zip", {"run1.txt": (SAMPLE / "test.pubtator").read_bytes()})
    assert [result["scenario"] for result in harness.score("lab.toml", run).results] == [2]
