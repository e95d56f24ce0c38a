"""`score` and `validate` against what the official scorers did."""

import json

import pytest
from helpers import CASES, EXPECTED, results_of

import harness

TRAPS = [name for name, case in EXPECTED.items() if case["kind"] == "trap"]
FAULT_IN_GOLD = "ehealthkd/gold-span-with-two-labels"


def _task(name):
    return "testlink-es" if name.startswith("testlink") else "ehealthkd-2020"


def _score(cli, name, prediction=None):
    return cli(
        "score",
        _task(name),
        prediction or CASES / name / "pred.txt",
        "--gold",
        CASES / name / "gold.txt",
        "--json",
    )


def _validate(cli, name, prediction=None, *more):
    return cli(
        "validate",
        _task(name),
        prediction or CASES / name / "pred.txt",
        "--input",
        CASES / name / "gold.txt",
        *more,
    )


@pytest.mark.parametrize("name", [name for name in EXPECTED if name not in TRAPS])
def test_parity(cli, name):
    (result,) = results_of(_score(cli, name))
    assert (result["counts"], result["repairs"]) == (EXPECTED[name]["official"], [])
    for metric, printed in EXPECTED[name]["printed"].items():
        assert result[metric] == pytest.approx(float(str(printed).replace("NaN", "0")), abs=1e-4)
    assert _validate(cli, name).status == 0


@pytest.mark.parametrize("name", TRAPS)
def test_trap(cli, name):
    right, ran = EXPECTED[name]["right"], _score(cli, name)
    if right == "error":
        assert (ran.status, ran.out) == (2, "")
        assert "pred." in ran.err
        assert _validate(cli, name, None, "--fix", "fixed.txt").status == 1
        return
    (result,) = results_of(ran)
    assert result["counts"] == right
    if name != FAULT_IN_GOLD:
        assert result["repairs"]
        assert ("stopped at" if EXPECTED[name]["official"] == "crash" else "misread") in ran.err
        assert _validate(cli, name).status == 1
        assert _validate(cli, name, None, "--fix", "fixed.txt").status == 0
        assert _validate(cli, name, "fixed.txt").status == 0
        assert results_of(_score(cli, name, "fixed.txt"))[0]["counts"] == right


def test_all_48_real_results(real_data):
    official = json.loads((CASES / "ehealthkd-2020-official-counts.json").read_text())
    results = harness.score("ehealthkd-2020", real_data / "ehealthkd-2020/submissions").results
    assert len(results) == 48
    for result in results:
        team, run = result["system"].split("/")
        ours = result["counts"] | {key: result[key] for key in ("precision", "recall", "f1")}
        assert ours == pytest.approx(official[team][run][f"scenario{result['scenario']}"], abs=1e-12)


def test_the_real_submissions_are_valid(real_data):
    assert harness.validate("ehealthkd-2020", real_data / "ehealthkd-2020/submissions").faults == []
