"""How to call each official scorer, and read its counts."""

import json
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

Figures = list[list[float]]
"""For each measure that a scorer prints, its numbers in the order of printing."""
Scorer = Callable[[Path, Path, Path], Figures]
"""Takes the paths of the scorer, the gold and the run."""

_COUNTS_OF_2020 = {
    "A": ("correct_A", "incorrect_A", "partial_A", "spurious_A", "missing_A"),
    "B": ("correct_B", "spurious_B", "missing_B"),
}
_SUBTASKS_OF_2020 = {"scenario1": "AB", "scenario2": "A", "scenario3": "B", "scenario4": "AB"}


def _output(*command: object, folder: Path | None = None) -> str:
    return subprocess.run(
        list(map(str, command)), cwd=folder, capture_output=True, text=True, check=True
    ).stdout


def _biocreative(jar: Path, measure: str, kind: str, gold: Path, run: Path) -> list[float]:
    printed = _output("java", "-cp", jar, "ncbi.bc5cdr_eval.Evaluate", measure, kind, "PubTator", gold, run)
    return list(map(float, re.findall(r"^(?:TP|FP|FN): (\d+)", printed[-1000:], re.MULTILINE)))


def testlink(jar: Path, gold: Path, run: Path) -> Figures:
    return [_biocreative(jar, "relation", "REL", gold, run)]


def cdr_disease_ids(jar: Path, gold: Path, run: Path) -> Figures:
    return [_biocreative(jar, "id", "Disease", gold, run)]


def cdr(jar: Path, gold: Path, folder: Path) -> Figures:
    """The four scenarios take five calls."""
    run, with_given = folder / "run1.txt", folder / "run1-scenario2.txt"
    mentions = (_biocreative(jar, "mention", kind, gold, run) for kind in ("Chemical", "Disease"))
    return [
        _biocreative(jar, "relation", "CID", gold, run),
        _biocreative(jar, "relation", "CID", gold, with_given),
        *cdr_disease_ids(jar, gold, run),
        list(map(sum, zip(*mentions, strict=True))),
    ]


def ddi(jar: Path, gold: Path, folder: Path) -> Figures:
    """It looks into no subfolder of `gold`, and leaves files where it runs."""
    printed = _output("java", "-jar", jar, gold, next(folder.glob("task9.2*.txt")), folder=gold.parent)
    rows = [list(map(float, row.split())) for row in re.findall(r"^[\d.\t]{5,}$", printed, re.MULTILINE)]
    detection, typed, *of_types, macro = rows
    return [typed[:3] + detection[:3] + [row[-1] for row in (detection, *of_types, macro)]]


def ehealthkd_2020(script: Path, gold: Path, path: Path) -> Figures:
    """Of one team's folder, or of a folder of teams."""
    which = (
        ["--submit", path.parent, "--single", path.name] if (path / "test").is_dir() else ["--submit", path]
    )
    command = sys.executable, "-m", "scripts.evaltest", "--mode", "test", "--gold", gold, *which
    teams = json.loads(_output(*command, folder=script.parents[1]))
    return [
        [run[scenario][name] for subtask in subtasks for name in _COUNTS_OF_2020[subtask]]
        for runs in teams.values()
        for run in runs
        for scenario, subtasks in _SUBTASKS_OF_2020.items()
        if "f1" in run[scenario]
    ]


def ehealthkd_2021(script: Path, gold: Path, team: Path) -> Figures:
    printed = _output(sys.executable, script, "--gold", gold, "--submit", team / "testing")
    parts = printed.split("Scoring scenario")[1:]
    return [list(map(float, re.findall(r"_[AB]: (\d+)", part))) for part in parts]
