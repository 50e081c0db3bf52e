"""fit, and what predict and evaluate do with its equation."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import moeaelp
from moeaelp import InputError
from tests.support import run_program

SMALL = {"population": 20, "generations": 10, "jobs": 1}


@pytest.fixture(scope="module")
def fitted(_cohort):
    return moeaelp.fit(_cohort, target="refraction", **SMALL)


@pytest.fixture
def new_eyes():
    return moeaelp.simulate(eyes=60, seed=8, lenses=2)


def test_the_front_is_in_the_cohorts_units_and_holds_the_chosen_solutions():
    table = moeaelp.simulate(eyes=80)
    run = moeaelp.fit(table, **SMALL)
    names = run.manifest["predictors"]
    for rows in (run.front, run.chosen):
        slopes = rows[[f"coef_{name}" for name in names]].to_numpy()
        predicted = rows[["intercept"]].to_numpy() + slopes @ table[names].to_numpy().T
        errors = np.abs(table["elp"].to_numpy() - predicted)
        np.testing.assert_allclose(rows[["f1", "f2"]], np.c_[errors.mean(1), errors.std(1)])
    kept = predicted[list(run.chosen["rule"]).index("pareto-stable")]
    applied = moeaelp.predict(table, equation=run.equation)
    np.testing.assert_allclose(applied["predicted"], kept)
    # A measured position has no optics until an offset is fitted.
    assert not {"predicted_refraction", "power_for_target"} & set(applied)


def test_the_power_for_a_target_gives_that_target(fitted, new_eyes):
    power = moeaelp.predict(new_eyes, equation=fitted)["power_for_target"]
    again = moeaelp.predict(new_eyes.assign(iol_power=power), equation=fitted)
    np.testing.assert_allclose(
        again["predicted_refraction"], new_eyes["target_refraction"], atol=1e-9
    )


def test_training_on_a_measured_position_fits_an_offset_to_refractions(cohort):
    run = moeaelp.fit(cohort, train_on="postop_acd", optics="raytrace", method="ols", **SMALL)
    errors = cohort["refraction"] - moeaelp.predict(cohort, equation=run)["predicted_refraction"]
    np.testing.assert_allclose(errors.groupby(cohort["iol_model"]).mean(), 0, atol=1e-8)
    assert errors.std() < 0.45


def test_the_text_gives_the_same_position(fitted, new_eyes):
    eye, expected = new_eyes.iloc[0], moeaelp.predict(new_eyes, equation=fitted).iloc[0]
    line, constants, *_ = fitted.equation["text"].splitlines()
    constant = float(re.search(rf"(\S+) for {eye['iol_model']}", constants)[1])
    value = eval(line.removeprefix("ELP = "), {"C": constant}, eye.to_dict())
    assert value == pytest.approx(expected["predicted_elp"], abs=1e-5)


@pytest.mark.parametrize("target", ["elp", "refraction"])
def test_intervals_cover_about_nine_eyes_in_ten(target):
    new, shares = moeaelp.simulate(eyes=500, seed=99), []
    for seed in range(12):
        run = moeaelp.fit(moeaelp.simulate(eyes=150, seed=seed), target=target, **SMALL)
        found = moeaelp.predict(new, equation=run)
        shares.append(new[target].between(found["low"], found["high"]).mean())
    assert 0.88 <= np.mean(shares) <= 0.94


def test_coefficient_intervals_cover_the_truth():
    rng, covered, widths = np.random.default_rng(0), [], []
    for _ in range(15):
        table = pd.DataFrame(rng.normal(size=(100, 8)), columns=[f"u{i}" for i in range(8)])
        table["y"] = table.sum(axis=1) + rng.normal(size=100)
        slopes = moeaelp.fit(table, target="y", **SMALL).coefficient_intervals[1:]
        covered += list((slopes["low"] < 1) & (slopes["high"] > 1))
        widths += list(slopes["high"] - slopes["low"])
    assert np.mean(widths) < 0.6  # least squares, with normal errors known to be so, needs 0.42
    assert np.mean(covered) >= 0.88


def test_an_unknown_lens_is_refused_unless_told_which_to_use(fitted, new_eyes):
    other = new_eyes.assign(iol_model="Another")
    with pytest.raises(InputError, match=r"no intercept or constant for 'Another'.*--iol-model"):
        moeaelp.predict(other, equation=fitted)
    with pytest.raises(InputError, match="does not say which lens"):
        moeaelp.predict(new_eyes.drop(columns=["iol_model", "a_constant"]), equation=fitted)
    told = moeaelp.predict(other, equation=fitted, iol_model="simulated b")
    named = moeaelp.predict(new_eyes.assign(iol_model="Simulated B"), equation=fitted)
    pd.testing.assert_frame_equal(told, named)


def test_every_gap_and_doubt_has_a_note(fitted, new_eyes):
    new_eyes.loc[0, "al"], new_eyes.loc[1, "lt"], new_eyes.loc[2, "iol_power"] = 36, np.nan, np.nan
    found = moeaelp.predict(new_eyes, equation=fitted)
    assert list(found["row"]) == list(range(2, 62))
    assert found["outside_training_range"][0] and "al is outside" in found["note"][0]
    assert "missing lt" in found["note"][1] and np.isnan(found["power_for_target"][1])
    assert "no iol_power" in found["note"][2] and np.isfinite(found["power_for_target"][2])
    assert (found["note"][found.isna().any(axis=1)] != "").all()


@pytest.mark.parametrize("column", ["target_refraction", "iol_power"])
def test_an_impossible_aim_or_power_is_never_taken_as_absent(column, fitted, new_eyes):
    new_eyes.loc[4, column] = -250
    with pytest.raises(InputError, match=r"row 6.*-250"):
        moeaelp.predict(new_eyes, equation=fitted)
    lenient = moeaelp.predict(new_eyes, equation=fitted, exclude_invalid=True)
    assert np.isnan(lenient["power_for_target"][4]) and "invalid" in lenient["note"][4]


def test_an_equation_is_not_scored_on_its_training_eyes(fitted, cohort, new_eyes):
    with pytest.raises(InputError, match="own training eyes"):
        moeaelp.evaluate(cohort.sample(30, random_state=0), equation=fitted)
    mixed = pd.concat([cohort[:20], new_eyes.assign(patient=new_eyes["patient"] + 1000)])
    run = moeaelp.evaluate(mixed, equation=fitted)
    assert run.manifest["eyes"] == 60 and list(run.excluded["row"]) == list(range(2, 22))
    insisted = moeaelp.evaluate(mixed, equation=fitted, allow_training_eyes=True)
    assert insisted.manifest["training_eyes_scored"] == 20
    assert "flatters" in " ".join(insisted.manifest["notices"])


def test_the_equation_holds_no_eyes_measurements(no_report, tmp_path):
    table = moeaelp.simulate(eyes=60, seed=4)
    measured = ["al", "aqd", "lt", "elp"]
    table[measured] += np.random.default_rng(0).uniform(0, 0.01, (60, 4))
    moeaelp.fit(table, out=tmp_path, **SMALL)
    saved = re.findall(r"\d+\.\d+", (tmp_path / "equation.json").read_text("utf-8"))
    assert np.abs(table[measured].to_numpy().reshape(-1, 1) - np.array(saved, float)).min() > 1e-9


@pytest.mark.parametrize("method", ["pareto-stable", "castrop", "mlp", "boosting"])
def test_a_saved_model_predicts_the_same_in_a_new_process(
    method, cohort, new_eyes, no_report, tmp_path
):
    run = moeaelp.fit(cohort, target="refraction", method=method, out=tmp_path / "run", **SMALL)
    new_eyes.to_csv(tmp_path / "new.csv", index=False)
    arguments = "predict", "new.csv", "--equation", "run/equation.json", "--out", "p.csv"
    assert run_program(*arguments, cwd=tmp_path).returncode == 0
    columns = ["predicted_elp", "predicted_refraction", "power_for_target", "low", "high"]
    expected = moeaelp.predict(new_eyes, equation=run)[columns]
    np.testing.assert_allclose(pd.read_csv(tmp_path / "p.csv")[columns], expected, atol=1e-12)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "not an equation.json"),
        (lambda text: text.replace('"format_version": 2', '"format_version": 3'), "newer"),
        (lambda text: text.replace('"kind": "linear"', '"kind": "pickle"'), "damaged"),
        (lambda text: text.replace('"name": "fitted"', '"name": "other"'), "damaged"),
    ],
)
def test_a_damaged_equation_is_refused(damage, message, fitted, new_eyes, tmp_path):
    (tmp_path / "equation.json").write_text(damage(json.dumps(fitted.equation)))
    with pytest.raises(InputError, match=message):
        moeaelp.predict(new_eyes, equation=tmp_path)
