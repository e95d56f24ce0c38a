"""From the names of systems and the user's choices to the runs that they ask for."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

from harness.failures import Failure
from harness.runs import plugins
from harness.runs.plan import Run
from harness.runs.recipe import Recipe, Settings, refuse_namesakes, reject_unused
from scorer import InputError
from systems import registry

log = logging.getLogger("relboard")
Sweep = Mapping[str, Sequence[object]]
Tasks = str | Path | Sequence[str | Path]
"""A task's name or file, or several: in a list, or in one text with commas."""
Shares = float | str | Sequence[float | str]


def task_names(tasks: Tasks) -> list[str | Path]:
    if isinstance(tasks, Path) or (isinstance(tasks, str) and Path(tasks).is_file()):
        return [tasks]
    names: Iterable[str | Path] = map(str.strip, tasks.split(",")) if isinstance(tasks, str) else tasks
    if not (found := list(dict.fromkeys(filter(None, names)))):
        raise InputError("no task is named. See `list`.")
    return found


def shares_of(shares: Shares) -> list[float]:
    written = (
        shares.split(",") if isinstance(shares, str) else shares if isinstance(shares, Iterable) else [shares]
    )
    with suppress(ValueError):
        numbers = sorted(set(map(float, written)))
        if numbers and all(0 < number <= 1 for number in numbers):
            return numbers
    raise InputError(
        f"--train-share {shares} will not do. Give shares above 0 and up to 1, such as 0.1,0.5,1."
    )


def seeds_from(first: int, count: int) -> range:
    """Plain numbers, whatever was given: one of NumPy's would hash otherwise."""
    with suppress(TypeError):
        if count >= 1 and 0 <= first < 2**31:
            return range(first, first + count)
    raise InputError("--seeds is how many to run, 1 or more, and --seed the first, from 0 to 2147483647.")


def values_of(sweep: Mapping[str, object]) -> Sweep:
    """An option's values may also be one text with commas, or just one value."""
    values: dict[str, Sequence[object]] = {}
    for key, own in sweep.items():
        written = own.split(",") if isinstance(own, str) else own
        values[key] = list(written) if isinstance(written, Iterable) else [written]
        if not values[key]:
            raise InputError(f"--sweep {key} has no values. Give some, or drop it.")
    return values


def without_download() -> list[str]:
    return [name for name in (*registry.BUILTIN, *registry.installed()) if _is_ready(name)]


def _is_ready(name: str) -> bool:
    try:
        entry = registry.BUILTIN.get(name) or plugins.describe(name).entry
    except InputError:
        return True  # so that a broken plug-in is reported by name
    if entry.needs_download or entry.is_outside:
        return False
    try:
        entry.require_extra()
    except InputError as error:
        log.warning("Left out: %s", error)
        return False
    return True


def recipes_of(names: Iterable[str], settings: Settings, sweep: Sweep) -> tuple[list[Recipe], list[Failure]]:
    """One recipe for each system and each combination of swept values."""
    combinations = [dict(zip(sweep, values, strict=True)) for values in product(*sweep.values())]
    recipes, failures = [], []
    for name in dict.fromkeys(names):
        try:
            recipes += [Recipe.of(name, {**settings, **own}).leaving_to_default(own) for own in combinations]
        except registry.BrokenPlugin as error:
            failures.append(Failure.of(name, error))
    refuse_namesakes(recipes)
    secrets = {key for recipe in recipes for key in recipe.secret_keys}
    if swept := [key for key in sweep if key.rpartition(".")[2] in secrets]:
        raise InputError(
            f"--sweep {swept[0]}: this is a secret, so it cannot tell rows apart. "
            "If it is none, declare it with option(…, secret=False)."
        )
    if not failures:
        reject_unused({**settings, **sweep}, recipes)
        for key in sweep:
            _refuse_overruled(key, settings, recipes)
    return recipes, failures


def _refuse_overruled(swept: str, settings: Settings, recipes: Sequence[Recipe]) -> None:
    """A setting for one system wins over a sweep for all, which is of use only if others are left to sweep."""
    rivals = [written for written in settings if written.endswith(f".{swept}")]
    if rivals and all(
        len(r.members) == 1 and r.used.intersection(rivals) for r in recipes if swept in r.used
    ):
        raise InputError(f"--set {rivals[0]} leaves nothing for --sweep {swept} to change. Drop one of them.")


def distinct(runs: Sequence[Run]) -> list[Run]:
    """Without repeats, such as a sweep makes of a system that lacks its option. Names those with nothing to do."""
    runs = list({(run.name, run.seed): run for run in runs}.values())
    if unable := [run for run in runs if not run.scenarios]:
        names = ", ".join(dict.fromkeys(run.name for run in unable))
        lacks = " or ".join(dict.fromkeys(run.lacks for run in unable))
        message = (
            f"{names} can do no scenario of {unable[0].corpus.task.name}, which needs {lacks}. See `list`."
        )
        if len(unable) == len(runs):
            raise InputError(message)
        log.warning("%s", message)
    return runs
