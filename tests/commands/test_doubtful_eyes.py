"""Refractions that cannot be right, eyes unlike an equation's own, and another cohort's prior."""

import numpy as np
import pandas as pd
import pytest

import moeaelp
from benchmarks import clinics
from moeaelp import InputError
from tests.support import QUICK, shared

SMALL = {"population": 4, "generations": 1, "jobs": 1}
COMMANDS = {
    "fit": lambda table, **options: moeaelp.fit(table, **SMALL, **options),
    "compare": lambda table, **options: moeaelp.compare(table, methods="ols", **QUICK, **options),
    "constants": lambda table, **options: moeaelp.constants(table, formula="srkt", **options),
    "evaluate": lambda table, **options: moeaelp.evaluate(
        table, formula="srkt", constants="A=119", resamples=100, **options
    ),
}


@pytest.fixture
def clinic():
    return clinics.cohort("low index", 60, seed=3)


@pytest.fixture(scope="module")
def large():
    return moeaelp.fit(clinics.cohort("traced", 600, seed=1), **SMALL)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_surprise_stops_the_run_or_is_dropped_or_kept(command, clinic):
    clinic.loc[8, "refraction"] -= 5
    run = COMMANDS[command]
    with pytest.raises(InputError, match=r"(?s)row 10: .*--exclude-invalid.*--keep-surprises"):
        run(clinic)
    assert list(run(clinic, exclude_invalid=True).excluded["row"]) == [10]
    kept = run(clinic, keep_surprises=True).manifest
    assert kept["eyes"] == 60 and any("row 10" in notice for notice in kept["notices"])


def test_a_lens_with_its_own_constant_is_no_surprise(clinic):
    clinic["iol_model"] = np.where(clinic.index < 6, "in front of the iris", "in the bag")
    clinic.loc[:5, "iol_power"] -= 7
    assert COMMANDS["constants"](clinic).manifest["eyes"] == 60


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (np.abs, "lost its minus signs"),
        (np.zeros_like, "the aim or a filler"),
        (np.negative, "signs are probably reversed"),
        (lambda values: np.roll(values, 1), "sorted apart"),
        (lambda values: values - 11, "No lens constant"),
    ],
)
def test_a_cohort_that_contradicts_itself_is_refused_with_the_cause(spoil, cause, clinic):
    spoilt = clinic.assign(refraction=spoil(clinic["refraction"]))
    with pytest.raises(InputError, match=cause):
        COMMANDS["fit"](spoilt, exclude_invalid=True)


def test_the_real_eyes_pass_and_their_slips_do_not():
    table = pd.read_csv(shared("data/eyecee-60.csv"))
    sphere = table.pop("Postop sphere (D)")
    assert COMMANDS["constants"](table.assign(refraction=sphere)).manifest["eyes"] == 60
    with pytest.raises(InputError, match="minus signs"):
        COMMANDS["constants"](table.assign(refraction=sphere.abs()))
    with pytest.raises(InputError, match=r"-12\.50 D"):
        COMMANDS["constants"](table.assign(refraction=sphere.replace(-1.25, -12.5)))


def test_an_eye_in_every_range_can_be_unlike_the_training_eyes(large):
    usual = clinics.cohort("traced", 600, seed=1).median().to_frame().T
    odd = usual.assign(r_front=8.2, r_back=6.1)
    found = moeaelp.predict(pd.concat([usual, odd]), equation=large)
    assert list(found["outside_training_range"]) == [False, True]
    assert "together they are unlike" in found["note"][1]
    ordinary, wider = found["high"] - found["low"]
    assert wider > 1.3 * ordinary


def test_the_interval_covers_in_short_and_in_long_eyes(large):
    new = clinics.cohort("traced", 6000, seed=2)
    found = moeaelp.predict(new, equation=large)
    inside = new["refraction"].between(found["low"], found["high"])
    assert inside.groupby(np.digitize(new["al"], [22, 26, 28])).mean().min() >= 0.85
    assert inside.mean() <= 0.94
    width = found["high"] - found["low"]
    assert width[new["al"] < 22].mean() > 1.1 * width[new["al"].between(23, 25)].mean()


def test_a_depth_that_contradicts_the_training_eyes_stops_predict():
    # Deep chambers, in which one from the endothelium passes for an ordinary one.
    table = moeaelp.simulate(eyes=330, seed=4)[["al", "lt", "cct", "r_front", "acd", "elp"]]
    table["acd"] += 0.45
    equation, new = moeaelp.fit(table[:300], **SMALL), table[300:]
    right = moeaelp.predict(new, equation=equation)
    shallow = new.assign(acd=new["acd"] - new["cct"])
    with pytest.raises(InputError, match=r"Which depth is 'acd'.*training eyes.*aqd=acd"):
        moeaelp.predict(shallow, equation=equation)
    answered = moeaelp.predict(shallow, equation=equation, column="aqd=acd")
    np.testing.assert_allclose(answered["predicted"], right["predicted"])
    assert len(moeaelp.predict(shallow, equation=equation, column="acd=acd")) == 30


def test_a_small_clinic_gains_from_a_large_ones_equation(large):
    table, options = clinics.cohort("traced", 500, seed=5), QUICK | {"splits": 8, "train": 55}
    alone, helped = (
        moeaelp.compare(table, methods="pareto-stable", prior=prior, **options).summary["mae"][0]
        for prior in (None, large)
    )
    assert helped < 0.97 * alone


def test_a_prior_helps_any_target_and_a_wrong_one_costs_little():
    table = moeaelp.simulate(eyes=900, seed=6)
    source, own = table[:500], table[500:]
    priors = [moeaelp.fit(t, **SMALL) for t in (source, source.assign(elp=10 - source["elp"]))]
    options = QUICK | {"splits": 10, "train": 30, "methods": "pareto-stable"}
    alone, helped, misled = (
        moeaelp.compare(own, prior=prior, **options).summary["mae"][0] for prior in (None, *priors)
    )
    assert helped < 0.92 * alone and misled < 1.02 * alone


def test_a_prior_serves_a_cohort_with_fewer_measurements(large):
    few = clinics.cohort("traced", 40, seed=7)[[*clinics.BASIC, "iol_power", "refraction"]]
    assert set(moeaelp.fit(few, prior=large, **SMALL).equation["ranges"]) == set(clinics.BASIC)


def test_a_prior_that_cannot_serve_is_refused_and_its_own_eyes_are_named(large):
    with pytest.raises(InputError, match="predicts refraction, and this study fits elp"):
        moeaelp.fit(moeaelp.simulate(), prior=large, **SMALL)
    same = clinics.cohort("traced", 600, seed=1)[:50]
    with pytest.raises(InputError, match="goes with the method pareto-stable"):
        moeaelp.fit(same, prior=large, method="ols", **SMALL)
    notices = moeaelp.fit(same, prior=large, **SMALL).manifest["notices"]
    assert any("itself fitted to 50 eyes" in notice for notice in notices)
