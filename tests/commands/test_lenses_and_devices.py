"""An equation or a constant must not be applied to a lens or a device that it does not know."""

import numpy as np
import pandas as pd
import pytest

import moeaelp
from moeaelp import InputError
from tests.support import QUICK

SMALL = {"target": "refraction", "population": 8, "generations": 2, "jobs": 1}


@pytest.fixture
def eyes():
    return moeaelp.simulate(eyes=150, seed=3)


def powers(table, **options):
    return moeaelp.predict(table, **options)["power_for_target"]


def test_an_unusual_keratometric_index_must_be_repeated(eyes):
    with_k = eyes.assign(km=332 / eyes["r_front"]).drop(columns="r_front")
    fitted = moeaelp.fit(with_k, keratometric_index=1.332, **SMALL)
    found = moeaelp.constants(with_k, formula="srkt", keratometric_index=1.332)
    assert "332/K" in fitted.equation["optics"]
    for source in ({"equation": fitted}, {"formula": "srkt", "constants": found}):
        with pytest.raises(InputError, match=r"--keratometric-index 1\.332"):
            moeaelp.predict(with_k, **source)
        told = powers(with_k, keratometric_index=1.332, **source)
        np.testing.assert_allclose(told, powers(eyes, **source))


@pytest.mark.parametrize("method", ["pareto-stable", "haigis"])
def test_a_few_weak_lenses_get_no_intercept(method, eyes):
    weak = eyes[:4].assign(iol_model="MA60MA", al=31.2, r_front=7.55, iol_power=[1, 0, 1, -1])
    weak = weak.assign(refraction=[-1, -0.75, -1, -0.25], patient=weak["patient"] + 1000)
    fitted = moeaelp.fit(pd.concat([eyes, weak]), method=method, **SMALL)
    assert any("MA60MA" in notice for notice in fitted.manifest["notices"])
    with pytest.raises(InputError, match="no intercept or constant for 'MA60MA'"):
        moeaelp.predict(weak, equation=fitted)
    assert fitted.out_of_fold["predicted"].abs().max() < 5
    assert moeaelp.predict(weak, equation=fitted, iol_model="pooled")["predicted_elp"].max() < 9


def test_a_lens_with_few_training_eyes_is_marked(eyes):
    eyes.loc[:2, "iol_model"] = "Rare"
    notes = moeaelp.predict(eyes, equation=moeaelp.fit(eyes, **SMALL))["note"]
    assert list(notes[:4]) == ["Rare had only 3 training eyes"] * 3 + [""]


def test_lenses_named_in_another_way_are_not_assumed(eyes, caplog):
    for kept, other in (("iol_model", "a_constant"), ("a_constant", "iol_model")):
        fitted = moeaelp.fit(eyes.drop(columns=other), **SMALL)
        with pytest.raises(InputError, match=f"told apart by {kept}"):
            moeaelp.predict(eyes.drop(columns=kept), equation=fitted)
    moeaelp.predict(eyes, equation=moeaelp.fit(eyes.drop(columns=[kept, other]), **SMALL))
    assert "treats every lens as the one" in caplog.text


def test_a_lens_may_be_spelt_as_the_reader_allows(eyes):
    fitted = moeaelp.fit(eyes.assign(iol_model="AR-40e"), method="ols", **SMALL)
    same = powers(eyes.assign(iol_model="AR-40e"), equation=fitted)
    assert powers(eyes.assign(iol_model="ar – 40E"), equation=fitted).equals(same)


@pytest.mark.parametrize("dropped", [["iol_model"], ["a_constant"], []])
def test_saved_constants_find_their_lenses_by_name_or_by_a_constant(cohort, dropped):
    cohort["iol_model"] = cohort["iol_model"].str.replace("Simulated", "A 1")
    found = moeaelp.constants(cohort.drop(columns=dropped), formula="srkt")
    predicted = moeaelp.predict(cohort, formula="srkt", constants=found.constants)["predicted"]
    np.testing.assert_allclose(predicted, found.predictions["predicted"])


def test_predict_keeps_a_line_only_for_eyes_with_faulty_values(eyes):
    eyes.loc[:2, "al"] = [np.nan, 2.35, 35]
    table = moeaelp.predict(eyes[:4], formula="srkt", where="al < 34", exclude_invalid=True)
    assert table["row"].tolist() == [2, 3, 5]
    assert table["note"].tolist() == ["missing al", "invalid al", ""]


def test_a_learner_that_reads_the_a_constant_takes_no_other_lens_by_name(cohort):
    fitted = moeaelp.fit(cohort, method="boosting", predictors="al", **SMALL)
    with pytest.raises(InputError, match="reads each eye's a_constant"):
        moeaelp.predict(cohort, equation=fitted, iol_model="Simulated B")


def test_many_a_constants_are_used_eye_by_eye(eyes):
    rng = np.random.default_rng(0)
    eyes = eyes.drop(columns="iol_model").assign(a_constant=rng.uniform(117, 120, 150).round(1))
    exact = moeaelp.predict(eyes, formula="srkt")["predicted"]
    eyes["refraction"] = exact + rng.normal(0, 0.1, 150)
    run = moeaelp.compare(eyes, target="refraction", methods="srkt,ols", **QUICK)
    assert run.summary["mae"].max() < 0.15
    with pytest.raises(InputError, match="many A constants"):
        moeaelp.constants(eyes, formula="srkt")


def test_gaps_in_a_single_a_constant_cost_no_eye(eyes):
    eyes = eyes.drop(columns="iol_model")
    eyes.loc[:20, "a_constant"] = np.nan
    assert moeaelp.compare(eyes, methods="ols", **QUICK).manifest["eyes"] == 150


def test_a_printed_constant_is_the_formulas_own(eyes):
    fitted = moeaelp.fit(eyes, method="srkt", **SMALL)
    printed = fitted.equation["text"].removeprefix("SRK/T with ")
    by_hand = powers(eyes, formula="srkt", constants=printed)
    np.testing.assert_allclose(by_hand, powers(eyes, equation=fitted), atol=1e-3)
    measured = moeaelp.fit(eyes, method="srkt", **SMALL | {"target": "elp"})
    assert "A = 118.9, plus in mm" in measured.equation["text"]


def test_half_of_haigiss_constants_are_refused_and_defaults_are_named(eyes, caplog):
    with pytest.raises(InputError, match="a1 and a2"):
        moeaelp.predict(eyes, formula="haigis", constants="a0=-0.769,a1=0.234")
    moeaelp.predict(eyes, formula="haigis", constants="a0=1.8")
    assert "haigis takes a1 = 0.4 and a2 = 0.1 by default" in caplog.text
    slip = moeaelp.predict(eyes, formula="haigis", constants="a0=-0.769,a1=0.234,a2=0.0217")
    assert slip["note"].str.contains("implausible|outside the eye").all()


def test_castrops_r_moves_no_other_formula(eyes):
    def srkt_errors(constants):
        scored = moeaelp.evaluate(eyes, formula="srkt,castrop", constants=constants)
        options = {"target": "refraction", "methods": "srkt,castrop", "constants": constants}
        compared = moeaelp.compare(eyes, **options, **QUICK)
        return [run.summary["mean_error"][0] for run in (scored, compared)]

    assert srkt_errors("A=119,C=0.424,H=-0.3,R=0.3") == srkt_errors("A=119,C=0.424,H=-0.3")


def test_constants_are_passed_on_as_a_run_a_table_or_a_folder(cohort, no_report, tmp_path):
    found = moeaelp.constants(cohort, formula="haigis", out=tmp_path)
    for source in (found, found.constants, tmp_path, str(tmp_path)):
        summary = moeaelp.evaluate(cohort, formula="haigis", constants=source).summary
        assert summary["mean_error"][0] == pytest.approx(0, abs=1e-8)
