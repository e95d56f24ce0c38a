import logging
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from harness.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

REAL_DATA = Path(os.environ.get("RELBOARD_DATA") or "no-such-folder").resolve()


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own working folder, cache and records."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RELBOARD_RUNS", str(tmp_path / "runs"))
    monkeypatch.setenv("RELBOARD_DATA", str(tmp_path / "data"))
    log = logging.getLogger("relboard")
    log.handlers, log.propagate = [], True
    log.setLevel(logging.INFO)


@pytest.fixture
def real_data(isolated, monkeypatch):
    with_submissions = (f"{task}/submissions" for task in ("ehealthkd-2020", "ehealthkd-2021", "bc5cdr"))
    wanted = ("testlink-es", "testlink-eu", "clinkart-it", "e3c-en", "ddi-2013", *with_submissions)
    if not all((REAL_DATA / name).is_dir() for name in wanted):
        pytest.skip("needs RELBOARD_DATA to hold every corpus: see `relboard data fetch TASK --submissions`")
    monkeypatch.setenv("RELBOARD_DATA", str(REAL_DATA))
    return REAL_DATA


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command line in this process. An exception that would show as a traceback fails the test."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["relboard", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Ran(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def tiny_encoders(tmp_path_factory):
    """Folders of small random encoders, one for each kind of tokeniser."""
    pytest.importorskip("torch", reason="needs the neural extra")
    from tiny import KINDS, build_encoder

    return {kind: str(build_encoder(tmp_path_factory.mktemp(kind), kind)) for kind in KINDS}
