"""The subset search against brute force and abess."""

import itertools

import numpy as np
import pytest
from pymoo.optimize import minimize

from benchmarks.search_cohorts import correlated
from moeaelp.errors import InputError
from moeaelp.search.best_subsets.archive import best_subsets
from moeaelp.search.best_subsets.for_pymoo import CompiledSubsetSearch, SubsetProblem


def unexplained(x, y, columns):
    design = np.column_stack([np.ones(len(y)), x[:, list(columns)]])
    return np.mean((y - design @ np.linalg.lstsq(design, y)[0]) ** 2) / y.var()


def search(x, y, largest, **effort):
    return best_subsets(SubsetProblem(x, y).products, largest, np.random.default_rng(0), **effort)


@pytest.mark.parametrize("most_tried", [0, 100, 10_000])
@pytest.mark.parametrize("seed", [0, 1])
def test_every_size_equals_brute_force(seed, most_tried):
    x, y = correlated(40, 11, 6, seed)
    x = (x + 30) * np.geomspace(1e-3, 1e4, 11)
    found = search(x, y, 11, most_tried=most_tried)
    assert [len(subset.columns) for subset in found] == list(range(12))
    for size, subset in enumerate(found):
        every = itertools.combinations(range(11), size)
        assert subset.columns == min(every, key=lambda columns: unexplained(x, y, columns))
        assert subset.unexplained == pytest.approx(unexplained(x, y, subset.columns))
        assert subset.certified == (size <= {0: 0, 100: 2, 10_000: 11}[most_tried])


def test_twenty_candidates_are_certified_and_evolution_alone_finds_the_same():
    x, y = correlated(96, 20)
    certified = search(x, y, 20)
    assert all(subset.certified for subset in certified)
    evolved = search(x, y, 20, most_tried=0)
    assert [s.columns for s in evolved] == [s.columns for s in certified]


@pytest.mark.parametrize("most_tried", [0, 10_000])
def test_copies_constants_and_sums_never_enter_together(most_tried):
    x, y = correlated(30, 3, 3)
    x = np.column_stack([x, x[:, 0], np.full(30, 0.1), x[:, 1] + x[:, 2]])
    found = search(x, y, 6, most_tried=most_tried)
    assert len(found) == 4
    assert found[-1].unexplained == pytest.approx(unexplained(x, y, range(3)))


def test_a_pair_that_helps_only_together_is_found_among_more_candidates_than_eyes():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 60, 300))[0], rng.normal(size=60)
    x[:, 200] = x[:, 100] + 0.05 * (y + 0.1 * rng.normal(size=60))
    assert search(x, y, 5, most_tried=0)[2].columns == (100, 200)


@pytest.mark.parametrize(("eyes", "candidates", "seed"), [(200, 60, 0), (300, 200, 1)])
def test_no_size_is_worse_than_abess(eyes, candidates, seed):
    abess = pytest.importorskip("abess")
    x, y = correlated(eyes, candidates, seed=seed)
    for size, subset in enumerate(search(x, y, 10)[1:], start=1):
        theirs = np.flatnonzero(abess.LinearRegression(support_size=[size]).fit(x, y).coef_)
        assert unexplained(x, y, subset.columns) <= unexplained(x, y, theirs) + 1e-12


def test_pymoo_drives_the_search_at_once_or_step_by_step():
    x, y = correlated(50, 80)
    problem = SubsetProblem(x, y)
    result = minimize(problem, CompiledSubsetSearch(6, certify=False), ("n_gen", 9), seed=1)
    assert result.algorithm.evaluator.n_eval == 6 * 9
    assert result.F[:, 1].tolist() == list(range(7))
    rmse = [np.sqrt(y.var() * unexplained(x, y, np.flatnonzero(kept))) for kept in result.X]
    np.testing.assert_allclose(result.F[:, 0], rmse)

    stepped = CompiledSubsetSearch(6, certify=False, seed=1)
    stepped.setup(problem, termination=("n_gen", 9))
    with pytest.raises(InputError, match="ask and tell"):
        stepped.ask()
    for _ in range(9):
        stepped.next()
    assert not stepped.has_next()
    np.testing.assert_array_equal(stepped.result().X, result.X)
