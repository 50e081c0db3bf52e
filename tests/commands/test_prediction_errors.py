"""Columns of errors are scored as errors, and neither kind of column passes for the other."""

import numpy as np
import pandas as pd
import pytest

import moeaelp
from moeaelp.errors import InputError
from tests.cohort.clinic import advised

QUICK = {"resamples": 100}
COHORT = moeaelp.simulate(eyes=120, seed=4).drop(columns=["elp", "true_elp"], errors="ignore")
for name, sd in (("Kane", 0.1), ("Barrett", 0.4)):
    noise = np.random.default_rng(len(name)).normal(0, sd, 120)
    COHORT[name] = (COHORT.target_refraction + noise).round(2)
ERRORS = COHORT[["Kane", "Barrett"]].rsub(COHORT.refraction, axis=0)
AS_ERRORS = COHORT.drop(columns=list(ERRORS)).join(ERRORS)


def refusal(table, command=moeaelp.evaluate, **options):
    with pytest.raises(InputError) as caught:
        command(table, **options)
    return str(caught.value)


@pytest.mark.parametrize("zero", [{}, {"zero": "cohort"}])
def test_errors_give_the_tables_of_their_predictions(zero):
    direct = moeaelp.evaluate(COHORT, predictions="Kane,Barrett", **QUICK, **zero)
    mixed = COHORT.assign(Barrett=ERRORS.Barrett)
    run = moeaelp.evaluate(mixed, predictions="Kane", prediction_errors="Barrett", **QUICK, **zero)
    pd.testing.assert_frame_equal(run.predictions, direct.predictions)


def test_compare_takes_errors():
    options = {"methods": "ols", "splits": 2, **QUICK}
    direct = moeaelp.compare(COHORT, predictions="Kane", **options)
    run = moeaelp.compare(AS_ERRORS, prediction_errors="Kane", **options)
    pd.testing.assert_frame_equal(run.predictions, direct.predictions)


@pytest.mark.parametrize("refraction", [None, COHORT.refraction.where(COHORT.index > 5)])
def test_errors_need_no_refraction(refraction):
    table = ERRORS.assign(AL=COHORT.al, refraction=refraction)
    run = moeaelp.evaluate(table, prediction_errors="Kane,Barrett", **QUICK)
    np.testing.assert_allclose(run.summary["mae"], ERRORS.abs().mean())
    np.testing.assert_allclose(run.summary["mean_error"], ERRORS.mean())
    assert run.summary["r2"].isna().all() and run.predictions["observed"].isna().all()
    assert (run.cohort.set_index("column")["sd"] > 0).all()


def test_the_report_of_errors_alone_draws_nothing_that_needs_a_refraction(tmp_path):
    moeaelp.evaluate(ERRORS, prediction_errors="Kane,Barrett", out=tmp_path, formats="png", **QUICK)
    drawn = {path.stem for path in (tmp_path / "figures").iterdir()}
    assert drawn and not drawn & {"bland_altman", "calibration"}


@pytest.mark.parametrize("header", ["Kane PE", "Kane prediction error (D)", "Kane誤差", "Kane"])
def test_errors_given_as_predictions_are_refused_with_the_right_option(header):
    table = AS_ERRORS.rename(columns={"Kane": header})
    (offer,) = advised(refusal(table, predictions=[header]))
    mae = moeaelp.evaluate(table, **offer, **QUICK).summary["mae"]
    np.testing.assert_allclose(mae, ERRORS.Kane.abs().mean())


@pytest.mark.parametrize("options", [{}, {"predictions": "Kane,Barrett"}])
def test_a_file_with_no_refraction_is_advised_to_give_errors(options):
    assert advised(refusal(ERRORS, **options)) == [{"prediction_errors": "Kane,Barrett"}]


@pytest.mark.parametrize(
    ("column", "words"),
    [
        (COHORT.Kane, "--predictions Kane"),
        (ERRORS.Kane.abs(), "negative"),
        (-ERRORS.Kane, "predicted minus observed"),
        (ERRORS.Kane + 20, "too large"),
    ],
)
def test_other_things_given_as_errors_are_refused(column, words):
    with pytest.raises(InputError, match=words):
        moeaelp.evaluate(COHORT.assign(Kane=column), prediction_errors="Kane")


def test_a_predicted_refractive_error_is_a_refraction():
    table = COHORT.rename(columns={"Kane": "Predicted refractive error"})
    run = moeaelp.evaluate(table, predictions="Predicted refractive error", **QUICK)
    np.testing.assert_allclose(run.summary["mae"], ERRORS.Kane.abs().mean())


def test_errors_under_a_bare_name_are_told_by_the_biometry_where_no_target_varies():
    eyes = moeaelp.simulate(eyes=300, seed=4).query("target_refraction > -1 and 22 < al < 26")
    eyes = eyes.drop(columns=["target_refraction", "elp", "true_elp"])
    predicted = moeaelp.predict(eyes, formula="holladay1")["predicted_refraction"].to_numpy()
    errors = eyes["refraction"].to_numpy() - predicted
    with pytest.raises(moeaelp.InputError, match="--prediction-errors Kane"):
        moeaelp.evaluate(eyes.assign(Kane=errors), predictions="Kane")
    for given in ({"predictions": predicted}, {"prediction_errors": errors}):
        [(option, column)] = given.items()
        run = moeaelp.evaluate(eyes.assign(Kane=column), resamples=100, **{option: "Kane"})
        assert run.summary["mae"][0] == pytest.approx(abs(errors).mean())
