import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import optimize

import moeaelp
from moeaelp import InputError
from moeaelp.optics.formulas import FORMULAS
from moeaelp.optics.haigis_weights import BIOMETERS, variance_terms
from moeaelp.optics.thin import HAIGIS_OPTICS
from tests.support import as_eyes, shared


@pytest.fixture(scope="module")
def table():
    return moeaelp.simulate(eyes=400, seed=5).query("iol_power > 8").reset_index(drop=True)


def errors_with(table, formula, constants):
    return (
        table["refraction"]
        - moeaelp.predict(table, formula=formula, constants=constants)["predicted"]
    )


def optimised(table, formula, **options):
    found = moeaelp.constants(table, formula=formula, **options).constants
    return dict(zip(found["name"], found["value"], strict=True))


@pytest.mark.parametrize("formula", FORMULAS)
def test_the_default_constant_zeroes_the_mean_error(formula, table):
    # SRK II's refraction jumps where the power for emmetropia passes 14 D.
    tolerance = 1e-3 if formula == "srk2" else 1e-8
    assert errors_with(table, formula, optimised(table, formula)).mean() == pytest.approx(
        0, abs=tolerance
    )


@pytest.mark.parametrize("formula", ["srkt", "hoffer-q", "haigis", "castrop"])
@pytest.mark.parametrize("criterion", ["rmse", "sd"])
def test_least_rmse_and_least_sd_are_scipys(formula, criterion, table):
    eyes, start = as_eyes(table), FORMULAS[formula].starting_constants({})

    def residuals(values):
        constants = dict(zip(start, values, strict=True))
        errors = eyes["refraction"] - FORMULAS[formula].refraction(
            eyes, constants, eyes["iol_power"]
        )
        return errors - errors.mean() * (criterion == "sd")

    best = optimize.least_squares(residuals, list(start.values()), ftol=1e-14)
    errors = errors_with(table, formula, optimised(table, formula, criterion=criterion))
    assert np.sum(errors**2) == pytest.approx(2 * best.cost, rel=1e-8)


def test_haigis_regressions_are_statsmodels(table):
    eyes, design = as_eyes(table), sm.add_constant(table[["acd", "al"]])
    position = HAIGIS_OPTICS.position(eyes, eyes["iol_power"], eyes["refraction"])
    ols = sm.OLS(position, design).fit(cov_type="HC3", use_t=True)
    terms = variance_terms(eyes, position, *ols.params[1:], BIOMETERS["aladdin"])
    wls = sm.WLS(position, design, 1 / sum(terms.values())).fit(cov_type="HC3", use_t=True)
    for criterion, expected in (("ols", ols), ("wls", wls)):
        found = moeaelp.constants(
            table, formula="haigis", criterion=criterion, biometer="aladdin"
        ).constants
        np.testing.assert_allclose(found["value"], expected.params, atol=1e-7)
        np.testing.assert_allclose(found[["low", "high"]], expected.conf_int(), atol=1e-6)


def test_real_eyes_give_the_sds_that_were_worked_out_elsewhere():
    options = {"formula": "srkt,holladay1,haigis", "column": "refraction=Postop sphere (D)"}
    run = moeaelp.constants(shared("data/eyecee-60.csv"), **options)
    np.testing.assert_allclose(run.accuracy["sd"], [0.587, 0.501, 0.510], atol=0.001)


def test_saved_constants_serve_each_lens(cohort, no_report, tmp_path):
    moeaelp.constants(cohort, formula="srkt,haigis", out=tmp_path)
    errors = errors_with(cohort, "haigis", str(tmp_path / "constants.csv"))
    np.testing.assert_allclose(errors.groupby(cohort["iol_model"]).mean(), 0, atol=1e-8)


def test_each_surgeon_can_have_constants_and_a_tiny_group_gets_a_notice(table):
    own = table.assign(surgeon=np.where(table.index % 2, "One", "Two"))
    own.loc[own["surgeon"] == "Two", "refraction"] += 0.4
    own.loc[0, "surgeon"] = "Visitor"
    run = moeaelp.constants(own, formula="srkt", by_surgeon=True)
    a = run.constants.set_index("surgeon")["value"]
    assert list(a.index) == ["One", "Two"] and a["Two"] - a["One"] == pytest.approx(0.5, abs=0.2)
    assert "Visitor" in " ".join(run.manifest["notices"])


def test_columns_are_scored_as_they_stand_with_no_biometry():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        rng.normal([0.3, 0, 0], 0.4, (50, 3)), columns=["refraction", "Kane", "srkt"]
    )
    summary = moeaelp.evaluate(table, predictions="Kane,srkt").summary
    errors = table["refraction"] - table["Kane"]
    assert list(summary["method"]) == ["Kane", "srkt"]
    assert list(summary.loc[0, ["mean_error", "sd"]]) == pytest.approx(
        [errors.mean(), errors.std()]
    )


def test_the_mean_error_is_zeroed_only_where_asked(table):
    first, second = table[:200], table[200:].reset_index(drop=True)
    options = {"formula": "srkt", "constants": "A=118", "resamples": 100}

    def mean_error(**more):
        return moeaelp.evaluate(second, **options, **more).summary["mean_error"][0]

    as_found = errors_with(second, "srkt", "A=118").mean()
    assert mean_error() == pytest.approx(as_found) and as_found > 0.5
    assert mean_error(zero="cohort") == pytest.approx(0, abs=1e-9)
    assert mean_error(zero=first) == pytest.approx(
        errors_with(second, "srkt", optimised(first, "srkt")).mean()
    )
    subtracted = as_found - errors_with(first, "srkt", "A=118").mean()
    assert mean_error(zero=first, zero_by="subtraction") == pytest.approx(subtracted)


def test_a_formula_is_never_run_on_guessed_constants(table):
    with pytest.raises(InputError, match="--constants"):
        moeaelp.evaluate(table.drop(columns="a_constant"), formula="srkt")
    with pytest.raises(InputError, match="--constants"):
        moeaelp.predict(table, formula="castrop")
