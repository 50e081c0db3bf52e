"""The exact arc and the classical fits against general-purpose solvers."""

import clarabel
import numpy as np
import pytest
from scipy import optimize, sparse

from benchmarks.search_cohorts import KINDS, arguments, invented, simulated
from moeaelp.search.arc import exact_arc, follow_path, least_absolute, local_arc
from moeaelp.search.least_squares import least_squares
from moeaelp.search.objectives import error_at, objectives
from moeaelp.search.whitening import linearise, whiten


def clarabel_minimum(design, observed, penalty, squares=1.0):
    """The least squares·MSE/2 + penalty·MAE, with the errors split into two positive parts."""
    eyes, k = design.shape
    basis, unit = np.linalg.svd(design, full_matrices=False)[0], sparse.identity(eyes)
    constraints = sparse.bmat([[basis, unit, -unit], [None, -unit, None], [None, None, -unit]])
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.equilibrate_enable = False  # the problem is scaled already
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-11
    solution = clarabel.DefaultSolver(
        sparse.diags(np.repeat([0.0, squares], [k, 2 * eyes])).tocsc(),
        np.repeat([0.0, penalty], [k, 2 * eyes]),
        constraints.tocsc(),
        np.concatenate([observed, np.zeros(2 * eyes)]),
        [clarabel.ZeroConeT(eyes), clarabel.NonnegativeConeT(2 * eyes)],
        settings,
    ).solve()
    error = observed - basis @ solution.x[:k]
    return squares * np.mean(error**2) / 2 + penalty * np.mean(np.abs(error))


def assert_agrees_with_clarabel(design, observed):
    whitened, arc = whiten(design, observed), exact_arc(design, observed)
    coefficients, penalties, bounds = follow_path(whitened)
    f1, f2 = objectives(design, observed, coefficients).T / whitened.rmse
    scaled = (observed - observed.mean()) / whitened.rmse
    for point in np.linspace(0, len(f1) - 2, 4).astype(int):
        least = clarabel_minimum(design, scaled, penalties[point])
        ours = (f1[point] ** 2 + f2[point] ** 2) / 2 + penalties[point] * f1[point]
        assert ours == pytest.approx(least, rel=1e-8)
        assert bounds[point] <= least * (1 + 1e-9)
    least_f1 = whitened.rmse * clarabel_minimum(design, scaled, 1.0, squares=0.0)
    assert arc.f1[0] == pytest.approx(least_f1, rel=1e-8)
    assert arc.duality_gap <= 1e-8
    assert np.all(np.diff(arc.f1) > 0) and np.all(np.diff(arc.f2) < 0)
    assert np.abs(np.diff(np.log(arc.values), axis=0)).max(initial=0) <= 1e-3


@pytest.mark.parametrize("size", [(30, 1), (55, 10), (42, 30), (700, 4)])
@pytest.mark.parametrize("kind", KINDS)
def test_the_arc_agrees_with_clarabel(kind, size):
    sample = invented(*size, kind)
    assert_agrees_with_clarabel(sample.design, sample.observed)


@pytest.mark.parametrize("levels", [2, 1000], ids=["copies of few rows", "distinct rows"])
def test_the_arc_gets_through_outcomes_that_are_mostly_equal(levels):
    rng = np.random.default_rng(0)
    design = np.column_stack([np.ones(1500), rng.integers(levels, size=(1500, 2))])
    assert_agrees_with_clarabel(design, np.round(0.6 * rng.normal(size=1500)))


def test_of_many_least_absolute_fits_the_undominated_one_is_taken():
    # Any value from 1 to 4 is a median; 4 is the nearest to the mean, so it has the least f2.
    observed = np.array([0.0, 1.0, 4.0, 20.0])
    assert least_absolute(np.ones((4, 1)), observed) == pytest.approx([4])


def test_the_arc_ends_at_least_squares_and_takes_penalty_rows():
    sample = invented(40, 5)
    design = np.vstack([sample.design, np.eye(6)[1:]])
    observed = np.concatenate([sample.observed, np.zeros(5)])
    expected = np.linalg.lstsq(design, observed)[0]
    np.testing.assert_allclose(exact_arc(design, observed).coefficients[-1], expected, rtol=1e-8)
    np.testing.assert_allclose(least_squares(design, observed), expected, rtol=1e-8)


@pytest.fixture(scope="module")
def refraction():
    return simulated(55, "refraction")


def test_least_squares_in_dioptres_agrees_with_scipy(refraction):
    def errors(coefficients):
        return error_at(refraction.design @ coefficients, refraction.observed, refraction.ratio)

    given = arguments(refraction)
    theirs = optimize.least_squares(errors, given["start"], method="lm", xtol=1e-14, ftol=1e-14)
    np.testing.assert_allclose(errors(least_squares(**given)), theirs.fun, atol=1e-6)


def test_least_absolute_in_dioptres_agrees_with_slsqp(refraction):
    eyes, k = refraction.design.shape
    basis = np.linalg.qr(refraction.design)[0]

    def room(x):
        error = error_at(5 + basis @ x[:k], refraction.observed, refraction.ratio)
        return np.concatenate([x[k:] - error, x[k:] + error])

    theirs = optimize.minimize(
        lambda x: x[k:].sum(),
        np.repeat([0.0, 3.0], [k, eyes]),
        constraints={"type": "ineq", "fun": room},
        method="SLSQP",
        options={"ftol": 1e-10, "maxiter": 300},
    )
    ours = least_absolute(**arguments(refraction))
    assert refraction.objectives(ours[None])[0, 0] == pytest.approx(theirs.fun / eyes, rel=1e-7)


def test_the_local_arc_of_a_ratio_that_is_a_line_is_the_exact_arc():
    sample = invented(50, 3)
    identity = np.tile([[0.0], [1], [0], [1], [0], [0]], 50)
    centre = least_squares(sample.design, sample.observed)
    local = local_arc(sample.design, sample.observed, identity, centre)
    exact = exact_arc(sample.design, sample.observed)
    np.testing.assert_allclose(local.f2, np.interp(local.f1, exact.f1, exact.f2), rtol=1e-6)


def test_each_point_of_a_local_arc_is_near_the_exact_arc_of_its_own_tangent(refraction):
    arrays = refraction.design, refraction.observed, refraction.ratio
    local = local_arc(*arrays, least_squares(**arguments(refraction)))
    for i in range(0, len(local.f1), 20):
        tangent = exact_arc(*linearise(*arrays, local.coefficients[i]))
        assert local.f2[i] == pytest.approx(np.interp(local.f1[i], tangent.f1, tangent.f2), 1e-3)
