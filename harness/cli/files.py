"""Commands on prediction files and submissions."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import harness
from harness.cli import shared
from harness.cli.shared import pairs, show, show_sheets

Predictions = Annotated[Path, Argument(help="A file, a run folder, a zip, or a folder of teams.")]
Side = Annotated[str, Argument(help="A system, a name on the leaderboard, or a prediction file.")]


def score(
    task: shared.Task,
    predictions: Predictions,
    split: shared.AnySplit = None,
    scenario: shared.Scenario = None,
    gold: shared.Gold = None,
    record: shared.Record = False,
    name: Annotated[str | None, Option(help="The name of its row.")] = None,
    errors: Annotated[bool, Option("--errors", help="Add scores by label, and errors by kind.")] = False,
    intervals: Annotated[bool, Option("--intervals", help="Add intervals and paired tests.")] = False,
    as_json: shared.Json = False,
) -> None:
    """Score prediction files as the organisers did."""
    report = harness.score(
        task,
        predictions,
        split=split,
        scenario=scenario,
        gold=gold,
        record=record,
        name=name,
        errors=errors,
        intervals=intervals,
    )
    show(report, as_json)


def diff(
    task: shared.Task,
    a: Side,
    b: Side,
    split: shared.AnySplit = None,
    scenario: shared.Scenario = None,
    gold: shared.Gold = None,
) -> None:
    """Test two runs against each other, and show what each gets wrong."""
    differences = harness.diff(task, a, b, split=split, scenario=scenario, gold=gold)
    show_sheets(sheet for difference in differences for sheet in difference.sheets())


def submit(
    task: shared.Task,
    systems: Annotated[list[str], Argument(help="One for each run.")],
    out: Annotated[Path, Option(help="A folder, or a file that ends in .zip.")],
    split: shared.Split = "test",
    train_on: shared.TrainOn = None,
    seed: shared.Seed = 0,
    settings: shared.Settings = None,
    jobs: shared.Jobs = 1,
    force: shared.Force = False,
) -> None:
    """Write an official submission."""
    print(
        harness.submit(
            task,
            systems,
            out,
            split=split,
            train_on=train_on,
            seed=seed,
            settings=pairs(settings),
            jobs=jobs,
            force=force,
        )
    )


def validate(
    task: shared.Task,
    path: Predictions,
    split: shared.AnySplit = None,
    scenario: shared.Scenario = None,
    input: Annotated[Path | None, Option(help="The input that it answers. Default: the test input.")] = None,
    fix: Annotated[Path | None, Option(metavar="OUT", help="Write a clean copy.")] = None,
    force: shared.Force = False,
) -> None:
    """Check that the organisers' scorer would read a submission as meant."""
    from harness.reports.sheet import printable

    outcome = harness.validate(task, path, split=split, scenario=scenario, input=input, fix=fix, force=force)
    fates = {"reads": "warning", "misreads": "error, silently misread", "stops": "error, stops the scorer"}
    for problem in outcome.problems:
        print(printable(f"{problem} [{fates[problem.official]}]"))
    faults = len(outcome.faults)
    print(
        f"{path} is {'not valid' if faults else 'valid'}: {faults} errors, {len(outcome.problems) - faults} warnings."
    )
    if fix:
        print(
            f"Wrote a clean copy to {fix}."
            if outcome.fixed
            else "No copy was written: some errors need the author."
        )
    raise typer.Exit(int(not (outcome.is_valid or outcome.fixed)))
