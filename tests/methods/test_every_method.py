"""What every method must do."""

import json

import numpy as np
import pytest

import moeaelp
from moeaelp.methods.families import build_families
from moeaelp.methods.model import Model
from moeaelp.settings.fitting import MethodSettings
from moeaelp.settings.names import FORMULA_NAMES, METHODS
from moeaelp.targets import BACK_CALCULATED, FITTED_OPTICS, OpticsChoice, Target
from tests.support import QUICK, as_eyes

PREDICTORS = ("al", "aqd", "lt", "cct", "r_front")
TARGETS = {
    "elp": Target(name="elp"),
    "refraction": Target(name="refraction", optics=FITTED_OPTICS),
    "back-calculated": Target(name=BACK_CALCULATED, optics=OpticsChoice()),
    "traced": Target(
        name="refraction", optics=OpticsChoice(name="raytrace", pupil=3, learned=True)
    ),
    "measured, then thick": Target(
        name="refraction", optics=OpticsChoice(name="thick", learned=True), train_on="postop_acd"
    ),
}
CASES = [
    (method, target)
    for method in METHODS
    for target in TARGETS
    if target == "refraction"
    or (method != "srk2" and (target == "elp" or method not in FORMULA_NAMES))
]


@pytest.fixture(scope="module")
def train_and_test():
    tables = (moeaelp.simulate(eyes=n, seed=n, lenses=2).query("iol_power > 8") for n in (160, 400))
    train, test = map(as_eyes, tables)
    for values in train.values():
        values.flags.writeable = False  # so a method that changes its input fails
    return train, test


@pytest.mark.parametrize(("method", "target"), CASES)
def test_it_repeats_itself_predicts_well_and_survives_saving(method, target, train_and_test):
    (train, test), target = train_and_test, TARGETS[target]
    [family] = build_families([method], PREDICTORS, MethodSettings(population=20, generations=10))
    first, second = (
        family.fit(train, target, np.random.default_rng(1)).models[method] for _ in "12"
    )
    assert first.model_dump() == second.model_dump()

    before_surgery = {k: v for k, v in test.items() if k not in ("elp", "refraction", "postop_acd")}
    predicted, observed = first.predict(before_surgery), target.observed(test)
    assert np.std(observed - predicted) < 0.9 * np.std(observed)
    assert abs(np.mean(observed - predicted)) < 0.2 * np.std(observed)

    reloaded = Model.model_validate(json.loads(json.dumps(first.model_dump(mode="json"))))
    np.testing.assert_array_equal(reloaded.predict(before_surgery), predicted)


@pytest.mark.parametrize("target", ["elp", "refraction", BACK_CALCULATED])
def test_held_out_outcomes_change_no_prediction(target, cohort):
    in_dioptres_only = ("srk2", "mlp", "boosting")  # the learners take seconds for each target
    methods = [m for m in METHODS if m not in in_dioptres_only or target == "refraction"]
    cohort["Kane"] = cohort["target_refraction"] if target == "refraction" else cohort["acd"]
    options = QUICK | {"splits": 1, "methods": methods, "target": target, "predictions": "Kane"}
    before = moeaelp.compare(cohort, **options).predictions
    held_out = before["row"].unique() - 2
    cohort.loc[held_out, ["elp", "postop_acd", "refraction"]] += 0.25
    after = moeaelp.compare(cohort, **options).predictions
    assert set(before["method"]) == {*methods, "Kane"}
    assert (after["observed"] != before["observed"]).all()
    np.testing.assert_array_equal(after["predicted"], before["predicted"])
