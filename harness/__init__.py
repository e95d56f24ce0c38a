"""What people do with systems and scores. The Python API has the verbs of the command line."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harness.commands.available import available
    from harness.commands.check import check
    from harness.commands.compare import compare, run
    from harness.commands.convert import convert
    from harness.commands.diff import diff
    from harness.commands.export import export
    from harness.commands.fetch import fetch
    from harness.commands.host import host
    from harness.commands.inspect import inspect
    from harness.commands.leaderboard import leaderboard
    from harness.commands.predict import load_model, predict
    from harness.commands.score import score
    from harness.commands.submit import submit
    from harness.commands.train import train
    from harness.commands.validate import validate

__all__ = [
    "available", "check", "compare", "convert", "diff", "export", "fetch", "host", "inspect",
    "leaderboard", "load_model", "predict", "run", "score", "submit", "train", "validate",
]  # fmt: skip

_HOUSED_WITH = {"run": "compare", "load_model": "predict"}


def __getattr__(name: str) -> Any:
    """A verb is loaded on use, so that the command line starts at once."""
    if name not in __all__:
        raise AttributeError(f"module 'harness' has no attribute '{name}'")
    return getattr(import_module(f"harness.commands.{_HOUSED_WITH.get(name, name)}"), name)


def _refuse_namesake(package: str) -> None:
    found = find_spec(package)
    ours = Path(__file__).parent.with_name(package) / "__init__.py"
    if found and found.origin and not ours.samefile(found.origin):
        raise ImportError(
            f"{found.origin} hides relboard's own `{package}` package, which has the same name. "
            "Rename it, or move it away from your script."
        )


_refuse_namesake("scorer")
_refuse_namesake("systems")
