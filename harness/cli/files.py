"""Commands on prediction files and submissions."""

import sys
from pathlib import Path
from typing import Any

from click import argument, command, option

import harness
from harness.cli import shared
from harness.cli.shared import show, show_sheets


@command(epilog=shared.TASK)
@argument("task")
@argument("predictions", type=Path)
@shared.split
@shared.scenario
@shared.gold
@shared.record
@option("--name", help="The name of its row.")
@option("--errors", is_flag=True, help="Add scores by label, and errors by kind.")
@option("--intervals", is_flag=True, help="Add intervals and paired tests.")
@shared.as_json
def score(as_json: bool, **choices: Any) -> None:
    """Score prediction files as the organisers did.

    PREDICTIONS is a file, a run folder, a zip, or a folder of teams' zips or folders.
    """
    show(harness.score(**choices), as_json)


@command(epilog=shared.TASK)
@argument("task")
@argument("first", metavar="A")
@argument("second", metavar="B")
@shared.split
@shared.scenario
@shared.gold
def diff(**choices: Any) -> None:
    """Test two runs against each other, and show their errors.

    Each of A and B is a system, a name on the leaderboard, or a prediction file.
    """
    show_sheets(sheet for difference in harness.diff(**choices) for sheet in difference.sheets())


@command(epilog=shared.TASK_AND_SYSTEM)
@argument("task")
@argument("systems", nargs=-1, required=True, metavar="SYSTEM...")
@option("--out", type=Path, required=True, help="A folder, or a file that ends in .zip.")
@option("--split", default="test", help="dev, holdout or test.")
@shared.train_on
@shared.seed
@shared.settings
@shared.jobs
@shared.force
def submit(**choices: Any) -> None:
    """Write an official submission, with a run for each SYSTEM."""
    print(harness.submit(**choices))


@command(epilog=shared.TASK)
@argument("task")
@argument("path", type=Path)
@shared.split
@shared.scenario
@option("--input", type=Path, help="The input that it answers. Default: the test input.")
@option("--fix", type=Path, metavar="OUT", help="Write a clean copy.")
@shared.force
def validate(path: Path, fix: Path | None, **choices: Any) -> None:
    """Check that the organisers would read a submission as meant.

    PATH is a file, a run folder or a zip.
    """
    from harness.reports.sheet import printable

    outcome = harness.validate(path=path, fix=fix, **choices)
    for line in outcome.lines(path):
        print(printable(line))
    if outcome.fixed:
        print(f"Wrote a clean copy to {fix}.")
    elif fix:
        print("No copy was written: some errors need the author.")
    sys.exit(0 if outcome.is_valid or outcome.fixed else 1)


@command(epilog=shared.TASK)
@argument("task")
@option("--out", type=Path, required=True, help="The folder for starter-kit.zip and codabench.zip.")
@option("--image", help="The Docker image that scores, if the task's own code needs more than Python.")
@shared.force
def host(**choices: Any) -> None:
    """Write a starter kit and a Codabench bundle for a task."""
    print(harness.host(**choices))
