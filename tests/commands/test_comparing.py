import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import moeaelp
from moeaelp import InputError
from tests.support import QUICK, shared

PLAIN = QUICK | {"methods": "ols,haigis"}


def predictions_of(run, method):
    return run.predictions.query("method == @method").drop(columns="method").reset_index(drop=True)


def test_the_default_is_the_papers_design_with_honest_controls():
    run = moeaelp.demo(**QUICK)
    assert run.manifest["train_eyes"] == [55, 55] and run.manifest["simulated"]
    assert len(run.manifest["predictors"]) == 10
    assert {"pareto", "pareto-stable", "stepwise", "ols", "ridge", "srkt"} < set(
        run.summary["method"]
    )
    assert {"corrected-t", "sd-hc4", "mcnemar-0.5"} < set(run.tests["test"])
    assert sorted(run.predictions["split"].unique()) == [1, 2, 3]


def test_the_summary_and_a_split_can_be_worked_out_by_hand(cohort):
    run = moeaelp.compare(cohort, predictors="al,aqd", **PLAIN)
    own = predictions_of(run, "ols")
    errors = (own["observed"] - own["predicted"]).groupby(own["split"])
    summary = run.summary.set_index("method").loc["ols"]
    assert summary["sd"] == pytest.approx(errors.std().mean())
    assert summary["mae_sd_over_splits"] == pytest.approx(
        errors.agg(lambda e: e.abs().mean()).std()
    )

    design = pd.get_dummies(cohort["iol_model"], dtype=float).join(cohort[["al", "aqd"]])
    train = run.splits.query("split == 2 and set == 'train'")["row"] - 2
    test = own.query("split == 2")
    expected = (
        sm.OLS(cohort["elp"][train], design.loc[train]).fit().predict(design.loc[test["row"] - 2])
    )
    np.testing.assert_allclose(test["predicted"], expected)


def test_a_patients_eyes_stay_on_one_side(cohort):
    run = moeaelp.compare(cohort, **PLAIN | {"splits": 20, "train": 61})
    sides = run.splits.assign(patient=cohort["patient"].to_numpy()[run.splits["row"] - 2])
    assert (sides.groupby(["split", "patient"])["set"].nunique() == 1).all()
    assert set(sides.query("set == 'train'").groupby("split").size()) == {60, 61}


def test_more_methods_or_splits_change_no_other_prediction(cohort):
    few = moeaelp.compare(
        cohort, target="refraction", **QUICK | {"methods": "pareto-knee,pareto-stable"}
    )
    many = moeaelp.compare(cohort, target="refraction", **QUICK | {"splits": 4})
    for method in few.summary["method"]:
        pd.testing.assert_frame_equal(
            predictions_of(few, method),
            predictions_of(many, method).query("split < 4"),
            check_exact=True,
        )


def test_formulas_get_a_constant_for_each_lens_unless_it_is_fixed(cohort):
    options = QUICK | {
        "target": "refraction",
        "methods": "srkt,haigis",
        "constants": "A=119.1,a1=0.3",
    }
    run = moeaelp.compare(cohort, **options)
    fixed = predictions_of(run, "srkt")
    direct = moeaelp.predict(cohort, formula="srkt", constants="A=119.1")["predicted"]
    np.testing.assert_allclose(fixed["predicted"], direct[fixed["row"] - 2])

    constants = run.coefficients.query("split == 1 and method == 'haigis'").set_index("term")[
        "value"
    ]
    train = cohort.loc[run.splits.query("split == 1 and set == 'train'")["row"] - 2]
    for lens, own in train.groupby("iol_model"):
        given = {"a0": constants[f"a0_{lens}"], "a1": 0.3, "a2": 0.1}
        predicted = moeaelp.predict(own, formula="haigis", constants=given)["predicted"]
        assert np.mean(own["refraction"].to_numpy() - predicted) == pytest.approx(0, abs=1e-9)


def test_gatinels_correction_matches_optimising_the_formula_itself(cohort):
    cohort["closed"] = moeaelp.predict(cohort, formula="holladay1", constants="SF=1.6")["predicted"]
    run = moeaelp.compare(
        cohort, target="refraction", predictions="closed", methods="holladay1", **QUICK
    )
    closed, built_in = (predictions_of(run, name) for name in ("closed", "holladay1"))
    assert np.abs(closed["predicted"] - built_in["predicted"]).max() < 0.03
    assert np.abs(closed["predicted"].to_numpy() - cohort["closed"][closed["row"] - 2]).max() > 0.3


def test_an_external_cohort_is_scored_untouched_and_reoptimised(cohort):
    other = moeaelp.simulate(eyes=200, seed=9, lenses=2)
    other["refraction"] += 0.5
    options = {"target": "refraction", "jobs": 1}
    run = moeaelp.compare(cohort, external=other, methods="ols,srkt", resamples=100, **options)
    equation = moeaelp.fit(cohort, method="ols", **options).equation
    expected = moeaelp.predict(other, equation=equation)["predicted"]
    np.testing.assert_allclose(predictions_of(run, "ols")["predicted"], expected)
    assert (run.summary["mean_error"] > 0.35).all()
    np.testing.assert_allclose(run.reoptimised_accuracy["mean_error"], 0, atol=1e-9)


def test_each_group_is_held_out_in_turn(cohort):
    cohort["year"] = 2019 + cohort["patient"] % 3
    run = moeaelp.compare(cohort, hold_out="year", methods="ols", jobs=1, resamples=100)
    years = cohort["year"].to_numpy()[run.predictions["row"] - 2]
    assert run.manifest["groups"] == ["2019", "2020", "2021"]
    np.testing.assert_array_equal(years, run.predictions["split"] + 2018)
    assert len(years) == len(cohort)


def test_a_rare_lens_and_a_constant_column_get_notices(cohort):
    cohort.loc[cohort["patient"] == cohort["patient"].max(), ["iol_model", "sex"]] = ["Rare", 1]
    cohort.loc[cohort["iol_model"] != "Rare", "sex"] = 0
    run = moeaelp.compare(cohort, **QUICK | {"methods": "ols,ridge,pareto-stable", "splits": 8})
    notices = " ".join(run.manifest["notices"])
    assert "Rare is absent from the training eyes" in notices and "sex is constant" in notices
    assert np.isfinite(run.predictions["predicted"]).all()


def test_an_eye_with_no_power_counts_in_dioptres_and_has_no_position(cohort):
    cohort.loc[3, ["al", "iol_power", "refraction"]] = 31, 0, -0.5
    in_dioptres = moeaelp.compare(cohort, target="refraction", **PLAIN)
    in_mm = moeaelp.compare(cohort, target="back-calculated-elp", **PLAIN)
    assert 5 in set(in_dioptres.out_of_fold["row"]) and in_dioptres.excluded.empty
    assert "near 0" in in_mm.excluded.set_index("row").loc[5, "reason"]
    assert 5 not in set(in_mm.out_of_fold["row"])


def test_a_table_of_lens_shapes_is_used_and_checked(cohort):
    power = np.arange(-10.0, 36, 2.5) + 0.01
    radius = 2 * (1550 - 1336) / power
    lens = pd.DataFrame({"iol_power": power, "implant_front": radius, "implant_back": -radius})
    lens = lens.assign(implant_thickness=0.6, implant_index=1.55)
    options = PLAIN | {"optics": "thick", "methods": "ols"}
    own, generic = (moeaelp.compare(cohort, implant=table, **options) for table in (lens, None))
    assert "tabulated implant of index 1.55" in own.manifest["target"]["optics"]
    assert 0 < abs(own.summary["mae"][0] - generic.summary["mae"][0]) < 0.02
    with pytest.raises(InputError, match="negative back radius"):
        moeaelp.compare(cohort, implant=lens.assign(implant_back=radius), **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"train": 12}, "Too few eyes"),
        ({"train": 119}, "Too few eyes"),
        ({"train": 55.5}, "neither a count"),
        ({"split": 3}, "Did you mean 'splits'"),
        ({"methods": "srk-t"}, "Did you mean 'srkt'"),
        ({"predictors": "al,depth"}, "depth"),
        ({"predictors": "al,elp"}, "is the outcome"),
        ({"predictors": "al,iol_power"}, "cannot predict a lens position"),
        ({"predictors": "acd,aqd,cct"}, "linear in each other"),
        ({"predictors": "age,al,lt,total"}, "al, lt and total are linear"),
        ({"predictors": "al,fixed"}, "fixed is the same in every eye"),
        ({"population": 100_001}, "100000"),
        ({"reference": "lad"}, "not among the methods"),
        ({"target": "wtw", "methods": "srkt"}, "does not predict"),
        ({"target": "elp", "optics": "raytrace"}, "--train-on elp"),
        ({"constants": "A=1190"}, "impossible"),
        ({"constants": "SF=1.8", "methods": "srkt"}, "no constant of srkt"),
        ({"target": "refraction", "predictions": "iol_power"}, "too far from the refraction"),
        ({"hold_out": "sex", "splits": 3}, "only one of"),
    ],
)
def test_bad_requests_are_refused_by_name(options, message, cohort):
    cohort = cohort.assign(total=cohort["al"] + 2 * cohort["lt"], fixed=3.3)
    with pytest.raises(InputError, match=message):
        moeaelp.compare(cohort, **options)


def test_on_real_vaults_the_stable_solution_beats_stepwise_and_the_controls():
    methods = "pareto-stable,stepwise,ols,ridge"
    options = QUICK | {"splits": 200, "train": 55, "methods": methods}
    run = moeaelp.compare(shared("data/icl-vault.csv"), target="vault", **options)
    mae = run.summary.set_index("method")["mae"]
    assert len(run.manifest["predictors"]) == 10
    assert mae.idxmin() == "pareto-stable" and mae["pareto-stable"] <= 0.93 * mae["stepwise"]
