"""Which columns predict, and which outcome a column of predictions is scored against."""

import numpy as np
import pandas as pd
import pytest

import moeaelp
from moeaelp import InputError
from tests.support import QUICK

OLS = QUICK | {"methods": "ols"}


def predictors(table, **options):
    return moeaelp.compare(table, **options, **OLS).manifest["predictors"]


def test_a_plain_table_keeps_its_one_letter_columns():
    values = np.random.default_rng(0).normal(0, 0.5, (40, 6))
    assert predictors(pd.DataFrame(values, columns=list("abcspy")), target="y") == list("abcsp")


def test_what_may_be_an_outcome_is_no_default_predictor_and_is_named(cohort, caplog):
    table = cohort[["al", "lt", "postop_acd"]].assign(SE=cohort["refraction"])
    table["Refractive surprise"] = cohort["refraction"] - cohort["target_refraction"]
    assert predictors(table, target="postop_acd") == ["al", "lt"]
    assert "Not among the default predictors: 'SE' and 'Refractive surprise'" in caplog.text


def test_a_part_of_the_outcome_cannot_predict_it(cohort, caplog):
    cohort["Postop sphere"], cohort["Postop cylinder"] = cohort.pop("refraction") + 0.25, -0.5
    with pytest.raises(InputError, match="a part of the outcome"):
        predictors(cohort, target="refraction", predictors="al,Postop sphere")
    predictors(cohort, target="refraction", predictors="al,elp")
    assert "no equation can serve before surgery" in caplog.text


@pytest.mark.parametrize(
    ("column", "target", "wrong"),
    [("true_elp", "elp", "refraction"), ("Kane", "refraction", "elp")],
)
def test_predictions_are_scored_in_their_own_unit(column, target, wrong, cohort):
    cohort["Kane"] = cohort["target_refraction"]
    for command, options in ((moeaelp.compare, OLS), (moeaelp.evaluate, {})):
        assert command(cohort, predictions=column, **options).manifest["target"]["name"] == target
        with pytest.raises(InputError, match=f"{column} is "):
            command(cohort, predictions=column, target=wrong, **options)


def test_too_few_eyes_says_where_the_rest_went(cohort):
    cohort.loc[3:, "lt"] = np.nan
    with pytest.raises(InputError, match="117 for missing lt"):
        moeaelp.compare(cohort)


def test_an_external_cohort_shares_the_depth_that_it_has_and_no_eye(cohort):
    other = moeaelp.simulate(eyes=60, seed=1, lenses=2)
    external = pd.concat([other, cohort[:10]]).drop(columns=["aqd", "cct", "patient"])
    training = cohort.drop(columns=["iol_model", "a_constant"])
    run = moeaelp.compare(training, external=external, target="refraction", methods="ols", jobs=1)
    assert "acd" in run.manifest["predictors"] and run.manifest["external_eyes"] == 60
    again = run.reoptimised_predictions
    by_lens = (again["observed"] - again["predicted"]).groupby(other["iol_model"]).mean()
    assert list(by_lens) == pytest.approx([0, 0], abs=1e-9)


def test_two_equations_are_scored_side_by_side(cohort):
    options = {"target": "refraction", "population": 8, "generations": 2}
    thin, thick = (moeaelp.fit(cohort, optics=o, **options) for o in ("thin", "thick"))
    new = moeaelp.simulate(eyes=50, seed=1, lenses=2)
    scored = moeaelp.evaluate(new, equation=[thin, thick], by="al").predictions
    for name, fitted in (("equation", thin), ("equation 2", thick)):
        expected = moeaelp.predict(new, equation=fitted)["predicted"]
        np.testing.assert_allclose(scored["predicted"][scored["method"] == name], expected)


def test_zeroing_on_a_copy_of_the_cohort_counts_as_in_sample(cohort):
    run = moeaelp.evaluate(cohort, predictions="target_refraction", zero=cohort.copy(), by="acd")
    assert run.manifest["zeroed_on"] == "cohort"
