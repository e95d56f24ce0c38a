"""The competition bundle for Codabench, in version 2 of its layout."""

import json
import shutil
import subprocess
import sys
from datetime import date, timedelta
from importlib.metadata import files as files_of_package
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from harness.hosting.kit import TEMPLATES, Kit, collections_of
from harness.hosting.plan import Phase, Plan
from harness.hosting.portable import Collection, Files, portable, under, zipped
from harness.hosting.program import key_of
from harness.store.records import Result
from harness.store.writing import Writer
from scorer import InputError

_IMAGE = "python:{}.{}-slim".format(*sys.version_info)  # the Python of the rehearsal
_PACKAGES = ("harness", "scorer", "systems")
_COMMAND = "python3 /app/program/score.py /app/input /app/output"
_SCRIPT = "import sys\n\nfrom harness.hosting.program import main\n\nmain(*sys.argv[1:])\n"
_FIGURES = {"f1": "F1", "precision": "P", "recall": "R"}
_DAYS = {"dev": 30, "test": 14}
_DEV_UPLOADS, _TEST_UPLOADS = 100, 3
_LONGEST_TITLE, _LONGEST_COLUMN_TITLE = 256, 36  # in Codabench's database


def bundle(plan: Plan, first_kit: Kit, last_kit: Kit, image: str | None) -> Files:
    """`last_kit` is the one that participants hold in the last phase."""
    program = _program()
    files = {
        "competition.yaml": _yaml(_competition(plan, image or _IMAGE)),
        "logo.png": (TEMPLATES / "logo.png").read_bytes(),
        "overview.md": first_kit.page("README.md"),
        "terms.md": first_kit.page("terms.md"),
        "starter-kit.zip": zipped(first_kit.files),
    } | under("scoring_program", program)
    for index, phase in enumerate(plan.phases):
        kit = last_kit if phase is plan.phases[-1] else first_kit
        reference = _reference(plan, phase, kit)
        _rehearse(program, reference, kit.samples[phase.split], is_bare=image is None)
        files |= under(f"reference_{index}", reference)
    return files


def _yaml(content: object) -> bytes:
    """JSON is YAML too, and leaves no doubt that a title is text."""
    return json.dumps(content, indent=2, ensure_ascii=False).encode() + b"\n"


def _competition(plan: Plan, image: str) -> dict[str, Any]:
    titles = {key: title for phase in plan.phases for key, title in _columns(plan, phase).items()}
    columns = [
        {"title": title, "key": key, "index": index, "sorting": "desc", "precision": 4}
        for index, (key, title) in enumerate(titles.items())
    ]
    return {
        "version": 2,
        "title": plan.corpus.task.title[:_LONGEST_TITLE],
        "image": "logo.png",
        "docker_image": image,
        "terms": "terms.md",
        "pages": [{"title": "Overview", "file": "overview.md"}],
        "tasks": [
            {
                "index": index,
                "name": phase.name,
                "description": f"Scores an upload on the {phase.split} split.",
                "scoring_program": "scoring_program/",
                "reference_data": f"reference_{index}/",
            }
            for index, phase in enumerate(plan.phases)
        ],
        "phases": _phases(plan),
        "leaderboards": [
            {"title": "Results", "key": "results", "submission_rule": "Force_Best", "columns": columns}
        ],
    }


def _phases(plan: Plan) -> list[dict[str, Any]]:
    phases: list[dict[str, Any]] = []
    start = date.today()
    for index, phase in enumerate(plan.phases):
        following = start + timedelta(days=_DAYS[phase.split])
        uploads = (
            _DEV_UPLOADS if phase.split == "dev" else plan.corpus.task.declared.max_runs or _TEST_UPLOADS
        )
        phases.append(
            {
                "index": index,
                "name": phase.name,
                "description": f"Upload one run that answers the {phase.split} split.",
                "start": f"{start} 00:00:00",
                "end": f"{following - timedelta(days=1)} 23:59:59",
                "max_submissions": uploads,
                "max_submissions_per_day": uploads,
                "tasks": [index],
            }
        )
        start = following
    # Codabench offers the files of every phase from the first day, so a later kit cannot be among them.
    phases[0]["starting_kit"] = "starter-kit.zip"
    return phases


def _columns(plan: Plan, phase: Phase) -> dict[str, str]:
    """The title of each, by its key. The first one ranks."""
    columns = {}
    for scenario in phase.scored:
        unanswered = Result.of(
            plan.corpus.metric_of(scenario), scenario, plan.gold(phase.split, scenario), []
        )
        for view in unanswered.views:
            subject = f"{scenario.number}. {scenario.title}" if scenario.number else view.part or ""
            for figure, short in _FIGURES.items():
                title = f"{subject[: _LONGEST_COLUMN_TITLE - 3].strip()} {short}"
                columns[key_of(view, figure)] = title.strip()
    return columns


def _reference(plan: Plan, phase: Phase, kit: Kit) -> Files:
    """The participants' task, to validate against, and the same task with the phase's gold."""
    gold = collections_of(plan, phase.split, kit.scenarios[phase.split], plan.gold)
    later = [own.number for own in plan.phases[-1].released if own not in phase.released]
    about = {"split": phase.split, "columns": list(_columns(plan, phase)), "later": later}
    return (
        {"phase.json": json.dumps(about).encode()}
        | under("kit", kit.task.files)
        | under("gold", portable(plan.corpus, [Collection("train", plan.train), *gold]).files)
    )


def _program() -> Files:
    """Source files alone, which run on any machine. charset-normalizer has its compiled parts as source too."""
    root = Path(__file__).parents[2]
    files = {"metadata.yaml": f"command: {_COMMAND}\n".encode(), "score.py": _SCRIPT.encode()}
    for source in (file for package in _PACKAGES for file in sorted((root / package).rglob("*.py"))):
        files[source.relative_to(root).as_posix()] = source.read_bytes()
    for file in files_of_package("charset-normalizer") or ():
        if file.suffix == ".py" or file.name == "LICENSE":
            files[file.as_posix()] = file.read_binary()
    return files


def _rehearse(program: Files, reference: Files, upload: Files, *, is_bare: bool) -> None:
    """Scores the sample submission as Codabench would, so that the host learns of a failure first."""
    with TemporaryDirectory() as name:
        files = under("program", program) | under("input/ref", reference) | under("input/res", upload)
        Writer().files(Path(name, "app.zip"), files.items())  # file by file, each would be synced to the disk
        shutil.unpack_archive(Path(name, "app.zip"), name)
        python = [sys.executable, "-E", "-B", "-X", "utf8", *["-S"] * is_bare]
        ran = subprocess.run(
            [*python, "program/score.py", "input", ".", "--rehearse"],
            cwd=name,
            capture_output=True,
            encoding="utf-8",
        )
    if ran.returncode:
        cause = ran.stderr.strip().rpartition("Traceback (most recent call last):")
        lines = cause[2].splitlines() or [""]
        said = lines[-1] if cause[1] else lines[0]
        if "No module named" in said:
            remedy = "If it needs a package, give an --image that has it."
        else:
            remedy = "It knows the task only from the starter kit, which has no test gold."
        raise InputError(
            f"the scoring program fails on the sample submission. {said} "
            f"It has only Python and the task's .py files. {remedy}"
        )
