"""A TOML file in a system's place, and the presets, which are such files."""

import shutil
from pathlib import Path

import pytest
from helpers import ROOT, plugin, results_of, write

import harness
from harness.runs.recipe import Recipe
from harness.store import shelf
from scorer import Document, InputError

STRICT = 'system = "crf"\n[options]\nthreshold = 0.9\nbest_threshold = 0.9\n'
STRICT_SETTINGS = {"threshold": 0.9, "best_threshold": 0.9}
NOTE = Document("1", "Glucemia 101 mg/dl, urea 38 mg/dl.")


def _scores(report):
    return {result["name"]: result["f1"] for result in report.results}


def _f1(system, **settings):
    return harness.run("sample", system, settings=settings).results[0]["f1"]


def test_it_is_the_system_with_its_options_under_the_files_name():
    write("strict.toml", STRICT)
    write("other.toml", f'name = "My CRF"\n{STRICT}')
    write("crf.toml", STRICT)
    strict, plain = _f1("crf", **STRICT_SETTINGS), _f1("crf")
    report = harness.compare(
        "sample", ["strict.toml", "./strict.toml", Path("other.toml"), "crf.toml", "crf"]
    )
    assert strict != plain
    assert _scores(report) == {"strict": strict, "My CRF": strict, "crf.toml": strict, "crf": plain}


def test_settings_and_sweeps_go_on_top():
    write("strict.toml", STRICT)
    report = harness.compare(
        "sample", "strict.toml", settings={"strict.c": 1}, sweep={"threshold": [0.9, 0.2]}
    )
    assert sorted(_scores(report)) == ["strict (c=1.0)", "strict (c=1.0, threshold=0.2)"]


def test_it_names_a_vote_or_stands_in_one():
    write("in/strict.toml", STRICT)
    write("in/both.toml", 'system = "strict.toml + crf"\n[options]\ncrf.c = 1\nquorum = 0.2\n')
    (named,) = harness.run("sample", "in/both.toml").results
    (spelt,) = harness.run("sample", "in/strict.toml+crf", settings={"crf.c": 1, "quorum": 0.2}).results
    assert (named["name"], spelt["name"]) == ("both", "strict+crf (crf.c=1.0, quorum=0.2)")
    assert (named["options"], named["counts"]) == (spelt["options"], spelt["counts"])
    assert (named["options"]["strict.threshold"], named["options"]["strict.c"]) == (0.9, 0.3)


def test_check_reads_it_again(cli):
    write("mine.toml", 'system = "crf"')
    harness.run("sample", "mine.toml", record=True)
    assert cli("check").status == 0
    write("mine.toml", STRICT)
    assert [cli("check", "sample", name).status for name in ("mine", "./mine.toml")] == [1, 1]


def test_a_bare_check_follows_no_file_out_of_the_working_folder(monkeypatch):
    plugin("documents", "elsewhere/mine.py")
    monkeypatch.chdir(write("here/near.toml", 'system = "../elsewhere/mine.py:Mine"').parent)
    harness.compare("sample", ["near.toml", "dictionary"], record=True)
    assert "name them to rerun them): near on sample dev" in harness.check().notes[0]


def test_paths_count_from_the_file_as_windows_saves_it():
    more = "Options = __import__('dataclasses').make_dataclass('O', [('words', str, option('', resource='file'))])"
    plugin("documents", "my systems/code/mine.py", fit="open(self.options.words).close()", more=more)
    write("my systems/data/words.txt", "urea")
    text = "\ufeffsystem = 'code\\mine.py:Mine'\r\n[options]\r\nwords = 'data\\words.txt'\r\n"
    (result,) = harness.run("sample", str(write("my systems/c++.toml", text).absolute())).results
    assert (result["name"], result["system"]) == ("c++", "my systems/c++.toml")
    assert result["options"] == {"words": "my systems/data/words.txt"}


def test_a_model_outlives_its_system_files():
    write("strict.toml", STRICT)
    write("both.toml", 'system = "strict.toml+crf"\n[options]\nquorum = 0.1')
    harness.train("sample", "both.toml", "model")
    (before,) = harness.load_model("model", system="both.toml")([NOTE])
    for name in ("strict.toml", "both.toml"):
        Path(name).unlink()
    assert before.links() and harness.load_model("model")([NOTE]) == [before]


def test_submit_and_diff_take_it_and_never_replace_it(cli):
    write("mine.toml", 'system = "dictionary"')
    assert cli("submit", "sample", "mine.toml", "--out", "run.txt").status == 0
    assert harness.diff("sample", "mine.toml", "run.txt")[0].p == 1
    harness.run("sample", "mine.toml", record=True)
    assert "read as input" in cli("check", "--out", "mine.toml").err


def test_two_files_of_one_name_share_no_row(cli):
    for folder in "ab":
        write(f"{folder}/mine.toml", 'system = "dictionary"')
    for systems in (["a/mine.toml", "b/mine.toml"], ["a/mine.toml+b/mine.toml"]):
        assert "both called mine" in cli("compare", "sample", *systems).err
    harness.run("sample", "a/mine.toml", record=True)
    with pytest.raises(InputError, match=r"is the row of a/mine\.toml"):
        harness.run("sample", "b/mine.toml", record=True)
    shutil.rmtree("a")
    harness.run("sample", "b/mine.toml", record=True)
    assert [record.system for record in shelf.load_all()] == ["b/mine.toml"]


def test_every_spelling_of_a_class_in_a_file_gives_one_row(cli):
    mine = plugin("documents")
    for spelling in (f"./{mine}", f"{Path.cwd()}/{mine}", mine):
        harness.compare("sample", [spelling, f"{spelling}+dictionary"], record=True)
    assert sorted(r["name"] for r in results_of(cli("leaderboard", "sample", "--json"))) == [
        mine,
        f"{mine}+dictionary",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('name = "mine"', "'system' is missing"),
        ('train = "corpus"', "Join tasks with commas"),
        ("system = crf", "not valid TOML"),
        ("system = 3", "'system' must be text"),
        ('system = ""', "unknown system ''"),
        ('system = "cfr"', "Did you mean 'crf'"),
        ('system = "crf"\nthreshold = 1', "Options go under a line [options]"),
        ('system = "crf"\nname = "joint"', "name of another system"),
        ('system = "crf"\n[options]\ntreshold = 1', "Did you mean 'threshold'"),
        ('system = "crf"\n[options]\nthreshold = "high"', "Expected a number"),
        ('system = "crf+dictionary"\n[options]\nweights = [2, 1]', "Expected one text"),
        ('system = "crf+dictionary"\n[options]\ncfr.c = 1', "Did you mean 'crf'"),
        ('system = "crf+bad.toml"', "leads back to itself"),
        ('system = "crf+joint-vote"', "cannot be a member of another"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(cli, text, message):
    ran = cli("run", "sample", write("bad.toml", text))
    assert (ran.status, ran.err.startswith("bad.toml: "), message in ran.err) == (2, True, True)


@pytest.mark.parametrize(
    ("preset", "recorded"),
    [
        ("joint-small", "testlink-es/dev/joint-small.seed0.json"),
        ("joint-vote", "testlink-es/holdout/joint+joint+crf-joint-threshold-0-5-a58997.seed0.json"),
        ("joint-trio", "ehealthkd-2020/test/joint-epochs-8-members-3-69473c.seed0.json"),
    ],
)
def test_a_preset_is_the_configuration_that_was_recorded(preset, recorded):
    record, recipe = shelf.load(ROOT / "leaderboards" / recorded), Recipe.of(preset, {})
    spelt = Recipe.of(record.system, record.settings)
    assert (recipe.name, recipe.changes(), recipe.options()) == (preset, {}, spelt.options())
    in_full = Recipe.of(preset, {"precision": "full"})  # as they were recorded
    assert all(record.options.get(key, value) == value for key, value in in_full.options().items())
    assert [seed for _, seed in recipe.seeded(0)] == [seed for _, seed in spelt.seeded(0)]
