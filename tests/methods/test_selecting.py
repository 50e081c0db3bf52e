"""pareto-sparse and the lasso, against explicit regressions."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import moeaelp
from benchmarks.search_cohorts import correlated
from moeaelp.methods.design import Design
from moeaelp.methods.families import build_families
from moeaelp.methods.selecting.candidates import Candidates, inner_folds
from moeaelp.methods.selecting.sparse import inner_errors, size_name, smallest_as_good
from moeaelp.settings.fitting import MethodSettings
from moeaelp.targets import FITTED_OPTICS, Target
from tests.support import as_eyes

TARGET = Target(name="y")


def invented(x, y, lenses=1):
    names = tuple(f"x{i}" for i in range(x.shape[1]))
    lens = np.arange(len(y)) % lenses
    eyes = dict(zip(names, x.T + 20, strict=True)) | {"y": y + lens, "iol_model": lens.astype(str)}
    return eyes, names


def fit(method, eyes, names, target=TARGET, every_size=False, **options):
    [family] = build_families([method], names, MethodSettings(**options))
    family = replace(family, every_size=True) if every_size else family
    return family.fit(eyes, target, np.random.default_rng(0)).models


def regression(eyes, names, train=slice(None)):
    """Every eye's error, from least squares on the `train` eyes."""
    lenses = eyes["iol_model"][:, None] == np.unique(eyes["iol_model"])
    design = np.column_stack([lenses, *(eyes[name] for name in names)]).astype(float)
    return eyes["y"] - design @ np.linalg.lstsq(design[train], eyes["y"][train])[0]


@pytest.mark.parametrize("lenses", [1, 3, 15])
def test_each_size_is_the_best_that_holds_the_forced_predictor(lenses):
    eyes, names = invented(*correlated(90, 8, 5), lenses)
    models = fit("pareto-sparse", eyes, names, every_size=True, force_in="x2", max_terms=4)
    assert list(models) == ["pareto-sparse", *map(size_name, range(1, 5))]
    for size in range(1, 5):
        subsets = (s for s in itertools.combinations(names, size) if "x2" in s)
        best = min((regression(eyes, subset) for subset in subsets), key=lambda e: e @ e)
        found = eyes["y"] - models[size_name(size)].predict(eyes)
        np.testing.assert_allclose(found, best, atol=1e-8)


def test_inner_errors_are_those_of_a_selection_without_the_fold():
    x, y = correlated(40, 5, 3)
    x[:, 4] = np.arange(40) == 7  # constant whenever that eye is held out
    eyes, names = invented(x, y)
    candidates, patient = (
        Candidates.of(eyes, Design.of(eyes, TARGET, ("x0",)), names),
        np.arange(40),
    )
    products = candidates.table.T @ candidates.table
    errors = inner_errors(candidates, products, 2, patient, np.random.default_rng(1))
    for fold, added in itertools.product(inner_folds(patient, np.random.default_rng(1)), range(3)):
        train = np.delete(patient, fold)
        tried = (
            regression(eyes, ("x0", *s), train) for s in itertools.combinations(names[1:], added)
        )
        best = min(tried, key=lambda error: error[train] @ error[train])
        np.testing.assert_allclose(errors[added, fold], best[fold], atol=1e-8)


def test_the_smallest_size_within_one_standard_error_is_taken():
    swing = np.resize([0.1, -0.1], 100)  # a standard error of 0.01
    absolute = 1 + np.array([swing + 0.011, swing + 0.009, 0 * swing, swing + 0.001])
    assert smallest_as_good(absolute, np.arange(100)) == 1


def test_a_sparse_truth_is_recovered_from_more_candidates_than_eyes():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 300))
    eyes, names = invented(x, x[:, [3, 30, 299]] @ [2, -2, 2] + rng.normal(size=60))
    rule = fit("pareto-sparse", eyes, names)["pareto-sparse"].rule
    assert rule.needs == ("x3", "x30", "x299") and tuple(rule.coefficients) == names


@pytest.mark.parametrize("method", ["pareto-sparse", "lasso"])
def test_a_fellow_eye_does_not_vouch_for_noise(method):
    eyes, names = invented(*correlated(40, 100, 0))
    twice = {name: np.repeat(values, 2) for name, values in eyes.items()}
    apart = fit(method, twice, names)[method]
    together = fit(method, twice | {"patient": np.arange(80) // 2}, names)[method]
    assert 2 * len(together.rule.needs) < len(apart.rule.needs)


@pytest.mark.parametrize(("count", "lenses"), [(12, 1), (12, 3), (150, 1)])
def test_the_lasso_meets_its_optimality_conditions(count, lenses):
    eyes, names = invented(*correlated(80, count, 4), lenses)
    model = fit("lasso", eyes, names, force_in="x0")["lasso"]
    error = eyes["y"] - model.predict(eyes)
    free = np.array([regression(eyes | {"y": eyes[name]}, ["x0"]) for name in names[1:]])
    pull = free @ error / np.linalg.norm(free, axis=1)
    slopes = np.array([model.rule.coefficients[name] for name in names[1:]])
    assert 0 < np.count_nonzero(slopes) < len(slopes)
    penalty = np.abs(pull).max()
    np.testing.assert_allclose(pull[slopes != 0], penalty * np.sign(slopes[slopes != 0]), rtol=0.03)
    np.testing.assert_allclose(regression(eyes | {"y": error}, ["x0"]), error, atol=1e-8)


def test_both_get_the_optics_that_least_squares_gets():
    eyes, target = (
        as_eyes(moeaelp.simulate(eyes=80)),
        Target(name="refraction", optics=FITTED_OPTICS),
    )
    names = ("al", "aqd", "lt", "r_front", "age")
    found = [fit(m, eyes, names, target)[m].target for m in ("ols", "pareto-sparse", "lasso")]
    assert found[0] == found[1] == found[2] != target
