import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.power import TTestPower

import moeaelp
from benchmarks.planning import Setting, eyes_needed, fitted_excess, planned_power
from moeaelp import InputError
from tests.support import run_program

FORMULAS = {"formula": "srkt,haigis,srk2", "zero": "cohort"}


@pytest.mark.parametrize(
    "setting",
    [Setting("mae", 0.05, power=0.9), Setting("sd", 0.08), Setting("mae", 0.06, both_eyes=1)],
)
def test_a_study_of_that_size_has_the_power_asked_for(setting):
    _, reached = planned_power(np.random.default_rng(0), setting, studies=3000)
    assert reached == pytest.approx(setting.power, abs=0.03)


def test_an_equation_comes_as_near_its_limit_as_asked():
    rng, size = np.random.default_rng(0), moeaelp.plan(predictors=6, within=0.1).plan["eyes"].item()
    reached = fitted_excess(rng, rng.normal(size=(20_000, 7)), 6, size, studies=1000)
    assert reached == pytest.approx(0.1, abs=0.01)


def test_eyes_needed_is_mostly_within_a_factor_of_two():
    found = eyes_needed(np.random.default_rng(0), Setting("mae", 0.03, pilot=80), pilots=300)
    assert found["within 2"] > 0.6 and found["power then"] > 0.6


def test_a_pilot_gives_the_size_of_the_paired_t_test():
    a, b = np.random.default_rng(0).normal(0, [[0.4], [0.35]], (2, 80))
    pilot = pd.DataFrame({"a": a, "b": b})
    row = moeaelp.plan(pilot, prediction_errors="a,b", difference=0.05, alpha=0.01).plan.iloc[0]
    effect = 0.05 / (np.abs(a) - np.abs(b)).std(ddof=1)
    assert row["eyes"] == pytest.approx(TTestPower().solve_power(effect, None, 0.01, 0.8), abs=1.5)
    assert f"{row['eyes']} eyes" in row["sentence"] and "at the 1% level" in row["sentence"]


@pytest.mark.parametrize("metric", ["mae", "sd"])
def test_a_finished_run_is_a_pilot_too(metric, cohort, no_report, tmp_path):
    moeaelp.evaluate(cohort, out=tmp_path / "run", **FORMULAS)
    direct = moeaelp.plan(cohort, metric=metric, predictors=4, **FORMULAS)
    turned = direct.manifest["methods"][::-1]
    saved = moeaelp.plan(tmp_path / "run", metric=metric, predictors=4, methods=turned)
    assert list(saved.plan["eyes"]) == list(direct.plan["eyes"]) and "srk2" not in turned
    assert (direct.plan["patients"] < direct.plan["eyes"]).all()


def test_the_curves_pass_through_the_answers():
    run = moeaelp.plan(both_eyes=0.5)
    for row, aim in zip(run.plan.itertuples(), (0.8, 0.05), strict=True):
        curve = run.curve[run.curve["aim"] == row.aim]
        assert np.interp(row.eyes, curve["eyes"], curve["value"]) == pytest.approx(aim, rel=0.02)
        assert row.eyes in list(run.alternatives["eyes"])


def test_the_program_needs_no_file(tmp_path):
    done = run_program("plan", "--difference", 0.05, "--formats", "png", "--out", tmp_path / "p")
    run = moeaelp.load_run(tmp_path / "p")
    assert run.plan["sentence"].item() in " ".join(done.stdout.decode().split())
    assert (tmp_path / "p/figures/sample_size.png").exists()
    assert "single eye" not in (tmp_path / "p/report.html").read_text("utf-8")
    with pytest.raises(InputError, match="It has sample_size"):
        moeaelp.plot(run, figure="front")
    with pytest.raises(InputError, match="no results"):
        moeaelp.report(tmp_path / "p", manuscript=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"difference": 0.5}, "impossible"),
        ({"difference": 1e-9}, "more than"),
        ({"power": 80}, "--power"),
        ({"predictions": "Kane"}, "needs a pilot"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(InputError, match=message):
        moeaelp.plan(**options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (FORMULAS | {"sd": 0.4}, "taken from the pilot"),
        (FORMULAS | {"methods": "srkt"}, "takes two"),
        (FORMULAS | {"formula": "srkt"}, "needs two methods"),
        ({"predictions": "a,b"}, "do not differ"),
    ],
)
def test_a_pilot_that_cannot_answer_is_refused(options, message, cohort):
    cohort["a"] = cohort["b"] = cohort["refraction"] + np.linspace(-0.5, 0.5, len(cohort))
    with pytest.raises(InputError, match=message):
        moeaelp.plan(cohort, **options)
