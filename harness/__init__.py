"""What people do with systems and scores. The Python API has the verbs of the command line."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harness.comparing import compare, run
    from harness.converting import convert
    from harness.diffing import diff
    from harness.inspection import inspect
    from harness.keeping import load_model, train
    from harness.leaderboards import leaderboard
    from harness.listing import available
    from harness.predicting import predict
    from harness.regression import check
    from harness.scoring import score
    from harness.submissions.building import submit
    from harness.submissions.validation import validate
    from harness.tasks.fetch import fetch

# Loaded on use, so that the command line starts at once.
_MODULES = {
    "available": "listing",
    "check": "regression",
    "compare": "comparing",
    "convert": "converting",
    "diff": "diffing",
    "fetch": "tasks.fetch",
    "inspect": "inspection",
    "leaderboard": "leaderboards",
    "load_model": "keeping",
    "predict": "predicting",
    "run": "comparing",
    "score": "scoring",
    "submit": "submissions.building",
    "train": "keeping",
    "validate": "submissions.validation",
}

__all__ = [
    "available", "check", "compare", "convert", "diff", "fetch", "inspect", "leaderboard",
    "load_model", "predict", "run", "score", "submit", "train", "validate",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'harness' has no attribute '{name}'")
    return getattr(import_module(f"harness.{_MODULES[name]}"), name)
