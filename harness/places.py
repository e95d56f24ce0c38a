"""Where corpora, runs and records live."""

import os
from pathlib import Path


def data_folder() -> Path:
    if chosen := os.environ.get("RELBOARD_DATA"):
        return Path(chosen).expanduser()
    from platformdirs import user_cache_path

    return user_cache_path("relboard")


def runs_folder() -> Path:
    return Path(os.environ.get("RELBOARD_RUNS") or "runs").expanduser()


def leaderboards_folder() -> Path:
    return Path("leaderboards")
