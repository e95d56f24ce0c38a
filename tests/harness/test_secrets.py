"""A secret option reaches its system, and nothing else."""

import dataclasses
import traceback
from pathlib import Path

import pytest
from helpers import write

import harness
from systems import option, options
from systems.base import SystemFailure

SECRET = "sk-Zq81xWv3"
SOURCE = """
import dataclasses, logging, os, sys
from systems import System, option

class Mine(System):
    needs_download = True  # so that its model is cached too

    @dataclasses.dataclass(frozen=True)
    class Options:
        api_key: str = os.environ.get("MINE_KEY", "")
        login: str = option("", secret=True)
        pin: int = option(0, secret=True)
        crash: bool = False

    def fit(self, documents):
        with open("trainings.log", "a") as log:
            log.write(".")

    def predict(self, documents):
        key = self.options.api_key or self.options.login
        assert key.startswith("sk-"), "no key"
        print("using", key)
        self.reported[f"calls with {key}"] += 1
        print(self.options, file=sys.stderr)
        logging.getLogger("relboard").warning("sent %s", key)
        if self.options.crash:
            raise ValueError(f"401 for {key!r}")
        return documents

    def save(self, folder): pass
    def load(self, folder): pass
"""
MINE = "mine.py:Mine"


@pytest.fixture(autouse=True)
def mine(isolated):
    write("mine.py", SOURCE)


def _files_with_the_secret():
    files = filter(Path.is_file, Path().rglob("*"))
    return [f for f in files if SECRET.lower() in (str(f) + f.read_text("latin-1")).lower()]


@pytest.mark.parametrize("key", ["api_key", "login"])
def test_it_reaches_no_file_and_no_output(key, capfd):
    settings = {key: SECRET}
    report = harness.compare("sample", [MINE, f"{MINE}+dictionary"], settings=settings, record=True)
    assert sorted(result["name"] for result in report.results) == [MINE, f"{MINE}+dictionary"]
    harness.train("sample", MINE, "model", settings=settings)
    harness.predict("model", write("note.txt", "Urea 4."), system=MINE, settings=settings)
    assert harness.check("sample", MINE, settings=settings, out="report.md")
    shown = "".join([*capfd.readouterr(), *map(report.render, ("json", "tex", "csv"))])
    assert ("using ***" in shown, "sent ***" in shown, SECRET in shown) == (True, True, False)
    assert _files_with_the_secret() == []


def test_a_default_from_the_environment_is_hidden_too(cli, monkeypatch):
    monkeypatch.setenv("MINE_KEY", SECRET)
    assert cli("run", "sample", MINE, "--record").status == 0
    listed = cli("list", MINE).out
    assert ("(secret)" in listed, SECRET in listed, _files_with_the_secret()) == (True, False, [])


def test_a_crash_and_its_traceback_hide_it(capfd, caplog):
    caplog.set_level("DEBUG", "relboard")
    settings = {"api_key": f"{SECRET}\n", "crash": True}
    with pytest.raises(SystemFailure, match=r"401 for '\*\*\*") as caught:
        harness.run("sample", MINE, settings=settings)
    shown = "".join([*capfd.readouterr(), caplog.text, *traceback.format_exception(caught.value)])
    assert ("raise ValueError" in shown, SECRET in shown) == (True, False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"--set pin={SECRET}", "pin=*** will not do"),
        (f"--set apikey={SECRET}", "Did you mean 'api_key'"),
        (f"--sweep api_key={SECRET},other", "cannot tell rows apart"),
    ],
)
def test_bad_usage_does_not_repeat_it(cli, arguments, message):
    ran = cli("run", "sample", MINE, *arguments.split())
    assert (ran.status, message in ran.err, SECRET in ran.err) == (2, True, False)


@pytest.mark.parametrize(("key", "trainings"), [("login", 1), ("api_key", 2)])
def test_only_a_declared_secret_is_trusted_to_leave_the_result_alone(key, trainings):
    for value in ("sk-one", "sk-two"):
        harness.run("sample", MINE, settings={key: value})
    assert len(Path("trainings.log").read_text()) == trainings


def test_which_names_look_secret():
    secret = ["key", "api_key", "apiKey", "OPENAI_APIKEY", "hf_token", "db_password", "client_secret", "key2"]
    plain = ["max_tokens", "tokens", "keywords", "monkey", "tokenizer", "mask_token", "spans_key", "key_file"]
    fields = [(name, str, "") for name in secret + plain]
    fields += [("per_token", bool, False), ("label_key", str, option("", secret=False))]
    known = options.declared(dataclasses.make_dataclass("Options", fields))
    assert [name for name, own in known.items() if options.is_secret(name, own)] == secret
