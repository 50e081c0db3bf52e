"""Selection, crossover and mutation against the operators of pymoo's own NSGA-II."""

import numpy as np
import pytest
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from scipy import stats

from moeaelp.search.kernels.state import new_state, to_keys
from moeaelp.search.kernels.variation import cross, mutate, select_mates

STOCK = NSGA2()
# Each comparison below is one of a few hundred, so that chance alone does not fail a test.
LEVEL = 1e-5


def box(k):
    return Problem(n_var=k, n_obj=2, xl=-1.0 - np.arange(k), xu=2.0 + np.arange(k) % 3)


def inside(problem, shares):
    """A point that float32 holds exactly, at these shares of the way between the bounds."""
    point = problem.xl + np.resize(shares, problem.n_var) * (problem.xu - problem.xl)
    return point.astype(np.float32).astype(float)


def assert_same_distribution(ours, theirs):
    assert stats.ks_2samp(ours, theirs, method="asymp").pvalue > LEVEL


def assert_same_changes(ours, theirs, original, problem):
    """The same number of variables change, each as often and by as much."""
    assert np.all((problem.xl <= ours) & (ours <= problem.xu))
    assert_same_distribution((ours != original).sum(axis=1), (theirs != original).sum(axis=1))
    for a, b, before in zip(ours.T, theirs.T, original, strict=True):
        assert_same_distribution(a, b)
        if np.any(b != before):
            assert_same_distribution(a[a != before], b[b != before])


@pytest.mark.parametrize(
    ("k", "first", "second"),
    [
        (11, [0.4, 0.55, 0.5], [0.6, 0.5, 0.5]),
        (4, [0.0, 0.999, 0.02, 0.5], [0.5, 0.3, 0.99, 0.45]),
        (19, [0.45, 0.5], [0.5, 0.4]),
    ],
    ids=["far from bounds", "at the bounds", "more than one set of lanes"],
)
def test_crossover_is_distributed_as_pymoos(k, first, second):
    problem, pairs, rng = box(k), 12_000, np.random.default_rng(0)
    mates = np.array([inside(problem, first), inside(problem, second)])
    state = new_state(np.zeros((2 * pairs, k)), problem.xl, problem.xu, rng)
    state.genes.table[2 * pairs : 2 * pairs + 2, :k] = mates
    state.nursery.mates[: 2 * pairs] = 2 * pairs + np.arange(2 * pairs) % 2
    cross(state.genes, state.children, state.nursery)
    ours = state.genes.table[: 2 * pairs, :k].reshape(pairs, 2, k).swapaxes(0, 1)

    couple = list(Population.new(X=mates))
    bred = STOCK.mating.crossover.do(problem, [couple] * pairs, random_state=rng)
    theirs = bred.get("X").reshape(2, pairs, k)
    for child in (0, 1):
        assert_same_changes(ours[child], theirs[child], mates[child], problem)
    for j in range(k):  # the two children of a pair mirror each other as pymoo's do
        sums = [
            np.round(both[:, :, j].sum(axis=0) - mates[:, j].sum(), 4) for both in (ours, theirs)
        ]
        assert_same_distribution(*sums)
    assert not state.genes.table[:, k:].any()


@pytest.mark.parametrize("k", [1, 3, 11, 19])
def test_mutation_is_distributed_as_pymoos(k):
    problem, count, rng = box(k), 20_001, np.random.default_rng(1)
    original = inside(problem, [0.03, 0.5, 1.0, 0.9])
    copies = np.tile(original, (count, 1))
    state = new_state(copies, problem.xl, problem.xu, rng)
    mutate(state.genes, state.children, state.nursery)
    theirs = STOCK.mating.mutation.do(problem, Population.new(X=copies), random_state=rng).get("X")
    assert_same_changes(state.genes.table[:count, :k], theirs, original, problem)


@pytest.mark.parametrize(
    ("values", "fronts"),
    [
        ([[1, 5], [1, 6], [2, 3], [2, 3], [3, 4], [4, 1], [5, 1]], 2),
        ([[1, 7], [2, 6], [3, 5], [4, 4], [5, 3], [6, 2], [7, 1]], 1),
    ],
)
def test_tournaments_are_won_as_often_as_pymoos(values, fronts):
    values, rounds, rng = np.array(values, dtype=float), 600, np.random.default_rng(2)
    crowding = np.array([np.inf, np.inf, 0.25, 0.25, 0.75, 0.125, 0.5])
    state = new_state(np.zeros((7, 1)), np.zeros(1), np.ones(1), rng)
    state.parents.keys[:7], state.parents.rows[:7] = to_keys(values), np.arange(7)
    state.crowding[:7] = crowding
    population = Population.new(F=values, crowding=crowding, rank=np.zeros(7))
    stock = NSGA2().setup(box(1), seed=3)
    ours, theirs = [], []
    for _ in range(rounds):
        select_mates(state.parents, state.crowding, state.nursery, fronts)
        ours.append(np.bincount(state.nursery.mates[:7], minlength=7))
        winners = stock.mating.selection.do(
            None, population, 7, 1, to_pop=False, algorithm=stock, random_state=rng
        )
        theirs.append(np.bincount(winners.ravel(), minlength=7))
    assert np.max(ours) == 2  # everyone enters exactly twice
    for a, b in zip(np.transpose(ours), np.transpose(theirs), strict=True):
        assert_same_distribution(a, b)
