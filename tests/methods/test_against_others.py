"""Each method against published values, another library or brute force."""

import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import optimize, special
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import RidgeCV

import moeaelp
from moeaelp.arrays import take
from moeaelp.methods.boosting import as_trees
from moeaelp.methods.controls import RIDGE_PENALTIES
from moeaelp.methods.families import build_families
from moeaelp.methods.rules import Features
from moeaelp.optics.formulas import FORMULAS
from moeaelp.optics.thin import THIN
from moeaelp.scoring.influence import influence_table
from moeaelp.settings.fitting import MethodSettings
from moeaelp.settings.names import PARETO_RULES
from moeaelp.stats import subsets
from moeaelp.targets import PAPER_PREDICTORS, OpticsChoice, Target
from tests.support import as_eyes

# Hald's cement data, and the equations at which SPSS stops.
HALD = {
    "x1": [7, 1, 11, 11, 7, 11, 3, 1, 2, 21, 1, 11, 10],
    "x2": [26, 29, 56, 31, 52, 55, 71, 31, 54, 47, 40, 66, 68],
    "x3": [6, 15, 8, 8, 6, 9, 17, 22, 18, 4, 23, 9, 8],
    "x4": [60, 52, 20, 47, 33, 22, 6, 44, 22, 26, 34, 12, 12],
    "y": [78.5, 74.3, 104.3, 87.6, 95.9, 109.2, 102.7, 72.5, 93.1, 115.9, 83.8, 113.3, 109.4],
}
REFRACTION = Target(name="refraction", optics=OpticsChoice())


def fit(method, eyes, target, predictors, **settings):
    [family] = build_families([method], tuple(predictors), MethodSettings(**settings))
    return family.fit(eyes, target, np.random.default_rng(0))


def numbers(model):
    return np.array([model.rule.intercept.pooled, *model.rule.coefficients.values()])


@pytest.mark.parametrize(
    ("enter", "steps", "equation"),
    [
        (0.05, "+x4 +x1", [103.09738, 1.439958, 0, 0, -0.613954]),
        (0.06, "+x4 +x1 +x2 -x4", [52.577349, 1.468306, 0.662250, 0, 0]),
    ],
)
def test_stepwise_takes_the_hald_steps(enter, steps, equation):
    found = fit(
        "stepwise", as_eyes(pd.DataFrame(HALD)), Target(name="y"), list(HALD)[:4], enter=enter
    )
    log = found.tables["steps"]
    signs = ("+" if action == "enter" else "-" for action in log["action"])
    assert " ".join(map(str.__add__, signs, log["predictor"])) == steps
    np.testing.assert_allclose(numbers(found.models["stepwise"]), equation, atol=2e-6)
    if enter == 0.06:
        assert log["p"][2] == pytest.approx(0.05169, abs=1e-5)


def test_least_squares_has_an_intercept_for_each_lens(cohort):
    rule = fit("ols", as_eyes(cohort), Target(name="elp"), ["al", "aqd"]).models["ols"].rule
    design = pd.get_dummies(cohort["iol_model"], dtype=float).join(cohort[["al", "aqd"]])
    found = rule.intercept.lenses | rule.coefficients
    assert found == pytest.approx(sm.OLS(cohort["elp"], design).fit().params.to_dict())
    assert rule.intercept.pooled == pytest.approx(cohort["iol_model"].map(found).mean())


def test_least_squares_works_in_dioptres():
    eyes = as_eyes(moeaelp.simulate(eyes=200, seed=3))

    def errors(b):
        position = b[0] + b[1] * eyes["al"] + b[2] * eyes["acd"]
        return eyes["refraction"] - THIN.refraction(eyes, position, eyes["iol_power"])

    expected = optimize.least_squares(errors, [5, 0, 0], xtol=1e-14, ftol=1e-14).x
    found = numbers(fit("ols", eyes, REFRACTION, ["al", "acd"]).models["ols"])
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_ridge_is_scikit_learns():
    table = moeaelp.simulate(eyes=40, seed=2)
    X = table[list(PAPER_PREDICTORS)]
    expected = RidgeCV(alphas=RIDGE_PENALTIES).fit(X / X.std(ddof=0), table["elp"])
    found = numbers(fit("ridge", as_eyes(table), Target(name="elp"), X).models["ridge"])
    np.testing.assert_allclose(found, [expected.intercept_, *expected.coef_ / X.std(ddof=0)])


def test_saved_trees_predict_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 3)).round(1), rng.normal(size=60)
    booster = GradientBoostingRegressor(init="zero", min_samples_leaf=9, random_state=0).fit(X, y)
    features = Features(names=("a", "b", "c"), centre=(0, 0, 0), scale=(1, 1, 1))
    trees = as_trees(booster, {"features": features, "centre": 0, "scale": 1})
    new = rng.normal(size=(300, 3)).round(2)
    np.testing.assert_allclose(
        trees.position(dict(zip("abc", new.T, strict=True))), booster.predict(new), atol=1e-12
    )


def test_the_network_is_within_five_percent_of_a_line_at_709_eyes():
    ratios = []
    for seed in range(4):
        train, test = (
            as_eyes(moeaelp.simulate(eyes=n, seed=seed + n, lenses=5)) for n in (709, 3000)
        )
        names = ["al", "r_front", "acd", "lt"]
        network, line = (
            fit(m, train, REFRACTION, names).models[m].predict(test) for m in ("mlp", "ols")
        )
        ratios.append(np.std(test["refraction"] - network) / np.std(test["refraction"] - line))
    assert np.mean(ratios) <= 1.05


def every_subset(X, y):
    n, p = X.shape
    total, weights = np.zeros(p), 0.0
    for kept in map(np.array, itertools.product([False, True], repeat=p)):
        slopes, k = np.zeros(p), kept.sum()
        slopes[kept] = np.linalg.lstsq(X[:, kept], y)[0]
        unexplained = np.sum((y - X @ slopes) ** 2) / (y @ y)
        g = (n - 1) * subsets.SIGNAL_TO_NOISE
        weight = subsets.SIGNAL_PRIOR * special.beta(k + subsets.KEPT, p - k + subsets.DROPPED)
        weight *= (1 + g) ** ((n - 1 - k) / 2) * (1 + g * unexplained) ** (-(n - 1) / 2)
        total += slopes * (weight @ (g / (1 + g)))
        weights += weight.sum()
    return total / weights


@pytest.mark.parametrize(("count", "tolerance"), [(1, 1e-10), (6, 1e-10), (11, 1e-10), (14, 0.005)])
def test_averaging_over_subsets_equals_brute_force(count, tolerance):
    rng = np.random.default_rng(count)
    X = rng.normal(size=(50, count)) + rng.normal(size=(50, 1))
    y = X @ (0.6 ** np.arange(count)) + rng.normal(size=50)
    X, y = X - X.mean(axis=0), y - y.mean()
    slopes, [residual], *_ = np.linalg.lstsq(X, y)
    found, _ = subsets.average_over_subsets(X, slopes, residual, 49)
    np.testing.assert_allclose(found, every_subset(X, y), atol=tolerance)


def test_the_stable_solution_beats_the_plain_ones_in_small_cohorts():
    test, totals = as_eyes(moeaelp.simulate(eyes=3000, seed=1000)), {}
    for seed, method in itertools.product(
        range(40), ("pareto-stable", "ols", "ridge", "lad", "stepwise")
    ):
        train = as_eyes(moeaelp.simulate(eyes=40, seed=seed))
        model = fit(method, train, Target(name="elp"), PAPER_PREDICTORS).models[method]
        totals[method] = totals.get(method, 0) + np.abs(test["elp"] - model.predict(test)).mean()
    assert min(totals, key=totals.get) == "pareto-stable"


@pytest.mark.parametrize("method", [*PARETO_RULES, "pareto-stable"])
def test_signed_errors_on_a_linear_target_give_least_squares(method, cohort):
    arguments = as_eyes(cohort), Target(name="elp"), ["al", "aqd", "lt"]
    found = numbers(fit(method, *arguments, errors="signed").models[method])
    tolerance = 0.03 if method == "pareto-stable" else 1e-9  # it is then shrunk a little
    np.testing.assert_allclose(
        found[1:], numbers(fit("ols", *arguments).models["ols"])[1:], rtol=tolerance
    )


def test_the_stable_solution_starts_from_what_the_formulas_know():
    """Where SRK/T is the truth, 20 noisy eyes alone could not give its slope in the length."""
    eyes = as_eyes(moeaelp.simulate(eyes=2400, seed=5))
    exact = FORMULAS["srkt"].refraction(eyes, {"A": 119}, eyes["iol_power"])
    eyes["refraction"] = exact + np.random.default_rng(0).normal(0, 0.5, 2400)
    misses = {"pareto-stable": [], "ridge": []}
    for method, start in itertools.product(misses, range(0, 400, 20)):
        train = take(eyes, np.arange(start, start + 20))
        model = fit(method, train, REFRACTION, PAPER_PREDICTORS).models[method]
        misses[method].append(np.abs(model.predict(eyes) - exact).mean())
    assert np.mean(misses["pareto-stable"]) < 0.75 * np.mean(misses["ridge"])


@pytest.mark.parametrize("method", ["mlp", "boosting"])
def test_a_learners_prediction_does_not_depend_on_the_other_eyes_predicted(method, cohort):
    eyes = as_eyes(cohort)
    model = fit(method, eyes, Target(name="elp"), ["al", "aqd", "lt"]).models[method]
    deep = eyes["aqd"] > 2.9
    np.testing.assert_allclose(model.predict(take(eyes, deep)), model.predict(eyes)[deep])


def test_cooks_distance_is_that_of_statsmodels():
    table = moeaelp.simulate(eyes=50, seed=4).assign(row=np.arange(50))
    found = influence_table(as_eyes(table), Target(name="elp"), ("al", "aqd"))
    influence = sm.OLS(table["elp"], sm.add_constant(table[["al", "aqd"]])).fit().get_influence()
    expected = np.asarray(influence.cooks_distance[0])
    np.testing.assert_array_equal(found["row"], np.argsort(-expected)[:10])
    np.testing.assert_allclose(found["cook_distance"], np.sort(expected)[::-1][:10])
