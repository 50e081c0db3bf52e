"""The learned optics, its prior, and the robustness of the default equation."""

import numpy as np
import pytest
from scipy import optimize, stats

import moeaelp
from benchmarks import clinics
from benchmarks.refraction import FITTED, THIN, as_eyes, cohorts, fitted, slip_moves
from moeaelp.arrays import take
from moeaelp.methods.design import MOST_FREE_LENSES
from moeaelp.methods.priors.equation_family import EquationFamily
from moeaelp.optics.formulas import FORMULAS
from moeaelp.optics.interface import Optics
from moeaelp.optics.vergence import evaluate_ratio
from moeaelp.stats.mixture_prior import MixturePrior
from moeaelp.targets import FITTED_OPTICS, OpticsChoice, Target
from tests import support

THICK = OpticsChoice(name="thick", learned=True)
TRACED = OpticsChoice(name="raytrace", pupil=3, learned=True)


@pytest.fixture(scope="module")
def new():
    return support.as_eyes(moeaelp.simulate(eyes=3000, seed=50))


def errors(model, eyes):
    return eyes["refraction"] - model.predict(eyes)


def test_the_mixtures_posterior_is_that_of_its_densities():
    rng = np.random.default_rng(0)
    X, y, means = rng.normal(size=(9, 3)), rng.normal(size=9), rng.normal(size=(2, 3))
    covariances, weights = np.array([np.eye(3), 0.1 * np.eye(3) + 0.05]), rng.random((2, 2))
    shares, centres, moments = [], [], []
    for (c, m), weight in np.ndenumerate(weights):
        spread = X @ covariances[c] @ X.T + np.eye(9)
        gain = covariances[c] @ X.T @ np.linalg.inv(spread)
        shares.append(weight * stats.multivariate_normal(X @ means[m], spread).pdf(y))
        centres.append(means[m] + gain @ (y - X @ means[m]))
        moments.append(covariances[c] - gain @ X @ covariances[c] + np.outer(*centres[-1:] * 2))
    mean, covariance = MixturePrior(means, covariances, weights).posterior(X.T @ X, X.T @ y)
    np.testing.assert_allclose(mean, np.average(centres, 0, shares))
    np.testing.assert_allclose(covariance + np.outer(mean, mean), np.average(moments, 0, shares))


@pytest.mark.parametrize("optics", [FITTED_OPTICS, THICK])
def test_the_derivatives_are_those_of_the_optics_that_is_saved(optics, new):
    eyes, level = take(new, np.arange(300)), np.full(300, 5.0)
    family = EquationFamily(optics, ("al", "lt"), ("lt", "r_back"))
    member = np.random.default_rng(0).normal(0, 0.03, family.size)

    def refraction(numbers):
        position = level + family.centred(eyes) @ numbers[-2:]
        return family.optics_of(numbers, eyes).build().refraction(eyes, position, eyes["iol_power"])

    value, _, derivatives = family.tangent(eyes, member, level)
    np.testing.assert_allclose(value, refraction(member))
    expected = optimize.approx_fprime(member, refraction, 1e-6)
    np.testing.assert_allclose(derivatives, expected, rtol=2e-3, atol=1e-4)


def test_the_search_the_slope_and_the_power_see_the_same_optics(new):
    optics = fitted(take(new, np.arange(80))).target.built_optics
    position, power = new["elp"], new["iol_power"]
    refraction = optics.refraction(new, position, power)
    ratio = optics.ratio(new, power, position)
    np.testing.assert_allclose(evaluate_ratio(ratio, position), refraction, atol=1e-9)
    np.testing.assert_allclose(optics.power(new, position, refraction), power, atol=1e-9)
    numerical = Optics.slope(optics, new, position, power)
    np.testing.assert_allclose(optics.slope(new, position, power), numerical, atol=1e-7)


@pytest.mark.parametrize(
    "target",
    [
        FITTED,
        Target(name="refraction", optics=THICK),
        Target(name="refraction", optics=TRACED),
        Target(name="refraction", optics=FITTED_OPTICS, train_on="elp"),
        Target(name="refraction", optics=TRACED, train_on="postop_acd"),
    ],
)
@pytest.mark.parametrize("method", ["pareto-stable", "ols"])
def test_long_eyes_have_no_bias(target, method, new):
    train, long = support.as_eyes(moeaelp.simulate(eyes=600, seed=1)), new["al"] > 28
    assert errors(fitted(train, method, THIN), new)[long].mean() > 0.2
    assert abs(errors(fitted(train, method, target), new)[long].mean()) < 0.12


def test_a_clinic_with_no_long_eye_gets_them_about_right(new):
    ordinary, long = take(new, new["al"] < 25), take(new, new["al"] > 28)
    models = [fitted(take(ordinary, np.arange(i, i + 55))) for i in range(0, 550, 55)]
    assert abs(np.mean([errors(model, long) for model in models])) < 0.25


def test_every_fitted_method_gets_the_same_optics():
    run = moeaelp.compare(moeaelp.simulate(eyes=70), target="refraction", **support.QUICK)
    texts = run.equations.set_index("method")["text"]
    lengths = texts.str.extract(r"optical length = (.*)")[0].dropna()
    assert {"pareto", "pareto-stable", "stepwise", "ols"} <= set(lengths.index)
    assert lengths.nunique() == 1
    assert {"castrop", "holladay1-wk", "haigis-triple"} <= set(texts.index)


def test_thin_optics_learns_nothing():
    table, quick = moeaelp.simulate(eyes=60), {"population": 4, "generations": 1}
    run = moeaelp.fit(table, target="refraction", optics="thin", **quick)
    found = moeaelp.predict(table, equation=run)
    plain = THIN.outcome(support.as_eyes(table), found["predicted_elp"].to_numpy())
    np.testing.assert_allclose(found["predicted_refraction"], plain)


def test_one_slip_in_sixty_eyes_moves_few_powers():
    [eyes] = cohorts("low index", 60, 1)
    assert slip_moves(eyes, np.argsort(eyes["al"])[[0, 30, -1]]).max() <= 0.15


@pytest.mark.parametrize(("column", "slip"), [("elp", 3), ("elp", 500), ("aqd", 25), ("al", 200)])
def test_a_wrong_outcome_or_measurement_leaves_any_target_alone(column, slip, new):
    eyes, target = take(new, np.arange(60)), Target(name="elp")
    slipped = eyes | {column: eyes[column] + slip * (np.arange(60) == 7)}
    stable, ols = (
        np.abs(
            fitted(slipped, m, target).predict(new) - fitted(eyes, m, target).predict(new)
        ).mean()
        for m in ("pareto-stable", "ols")
    )
    assert stable < 0.02 < 0.04 < ols


def test_haigis_triple_goes_from_the_published_slopes_to_the_clinics():
    eyes, haigis = as_eyes(clinics.cohort("Haigis", 4000, 0)), FORMULAS["haigis"]
    exact = haigis.refraction(eyes, {"a0": 1.0, "a1": 0.6, "a2": 0.09}, eyes["iol_power"])
    eyes["refraction"] = exact + np.random.default_rng(0).normal(0, 0.4, 4000)
    few, many = (
        fitted(take(eyes, np.arange(n)), "haigis-triple").rule.constants for n in (12, 4000)
    )
    assert abs(few["a1"].pooled - 0.27) < abs(few["a1"].pooled - 0.6) / 2
    assert (many["a1"].pooled, many["a2"].pooled) == pytest.approx((0.6, 0.09), abs=0.025)


def test_castrop_reads_the_back_radius_unless_it_was_saved_without(new):
    model, flatter = fitted(new, "castrop"), new | {"r_back": new["r_back"] + 0.2}
    change = model.predict(flatter) - model.predict(new)
    np.testing.assert_allclose(change, 40 / flatter["r_back"] - 40 / new["r_back"], atol=0.03)
    older = model.model_copy(update={"target": THIN.with_optics(OpticsChoice(name="castrop"))})
    np.testing.assert_array_equal(older.predict(flatter), older.predict(new))


@pytest.mark.parametrize("target", [Target(name="elp"), THIN])
def test_least_squares_is_exact_for_many_lenses(target, new):
    lenses = MOST_FREE_LENSES + 8
    group = np.arange(600) % lenses
    eyes = {name: new[name][:600] for name in ("al", "r_front", "aqd", "iol_power", target.name)}
    eyes[target.name] = eyes[target.name] + 0.03 * group
    design = np.column_stack(
        [np.eye(lenses)[group], eyes["al"] - 24, eyes["aqd"], eyes["r_front"] - 7]
    )

    def misses(b):
        return eyes[target.name] - target.outcome(eyes, 4 + design @ b)

    expected = optimize.least_squares(misses, np.zeros(lenses + 3), xtol=1e-13, ftol=1e-13).fun
    named = eyes | {"iol_model": group.astype(str)}
    found = eyes[target.name] - fitted(named, "ols", target).predict(named)
    np.testing.assert_allclose(found, expected, atol=1e-5)
    for method in ("pareto-stable", "ridge", "stepwise", "lad"):
        assert (
            np.std(eyes[target.name] - fitted(named, method, target).predict(named))
            < 1.05 * found.std()
        )
