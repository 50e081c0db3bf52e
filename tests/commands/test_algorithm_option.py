"""--algorithm in compare, fit and a batch's grid."""

import moocore
import numpy as np
import pandas as pd
import pytest

import moeaelp

BUDGET = {"preset": "paper", "population": 16, "generations": 4, "predictors": "al,aqd,lt"}
STUDY = BUDGET | {"methods": "pareto", "splits": 2, "resamples": 100}


@pytest.fixture(scope="module")
def cohort():
    return moeaelp.simulate(eyes=40)


@pytest.fixture(scope="module")
def grid(cohort):
    axes = {"algorithm": ["nsga2", "nsga3"], "seed": [1, 2, 3]}
    return moeaelp.batch(STUDY | {"cohort": cohort, "grid": axes}, jobs=1)


def test_another_algorithm_changes_the_front_and_not_the_count(cohort):
    ours, theirs = (moeaelp.compare(cohort, algorithm=a, jobs=1, **STUDY) for a in (None, "spea2"))
    assert not np.array_equal(ours.fronts["f1"], theirs.fronts["f1"])
    assert {*ours.certificates["evaluations"], *theirs.certificates["evaluations"]} == {64}
    with pytest.raises(moeaelp.InputError, match="sms-emoa"):
        moeaelp.compare(cohort, algorithm="smsemoa")


def test_a_grid_scores_the_front_that_fit_finds_against_the_reference(cohort, grid):
    assert len(grid.algorithms) == 6 and (grid.algorithms["seconds"] > 0).all()
    found = moeaelp.fit(cohort, algorithm="nsga3", seed=2, jobs=1, **BUDGET).front[["f1", "f2"]]
    problem = moeaelp.ErrorProblem(cohort[["al", "aqd", "lt"]], cohort["elp"])
    reference = problem.pareto_front()
    found, reference = (
        (values - reference.min(axis=0)) / np.ptp(reference, axis=0)
        for values in (found.to_numpy(), reference)
    )
    row = grid.algorithms.set_index(["algorithm", "seed"]).loc["nsga3", 2]
    assert row["igd_plus"] == pytest.approx(moocore.igd_plus(found, reference))
    assert row["epsilon"] == pytest.approx((found[:, None] - reference).max(2).min(0).max())


def test_the_report_sets_the_algorithms_side_by_side(grid, tmp_path):
    moeaelp.report(grid, out=tmp_path, formats="png", jobs=1)
    assert "largest median hypervolume over 3 seeds" in (tmp_path / "report.html").read_text(
        "utf-8"
    )
    drawn = pd.read_csv(tmp_path / "figures" / "algorithms.csv").query("indicator == 'epsilon'")
    np.testing.assert_allclose(drawn["value"], grid.algorithms["epsilon"], rtol=1e-4)
    assert (tmp_path / "figures" / "attainment.png").exists()


def test_attainment_runs_from_the_reference_to_the_worst_seed(grid):
    own = grid.attainment[grid.attainment["algorithm"] != "nsga2"]
    least = own.groupby("level")["f1"].min()[["reference", "best", "median", "worst"]]
    assert (np.diff(least) > 0).all()
