"""The compiled survival against NSGA-II's definition, worked out by brute force."""

import numpy as np
import pytest
from pymoo.operators.survival.rank_and_crowding.metrics import calc_crowding_distance

from moeaelp.search.kernels.state import from_keys, new_state, to_keys
from moeaelp.search.kernels.survival import survive


def brute_ranks(values):
    no_worse = (values[:, None] <= values[None]).all(axis=2)
    dominates = no_worse & ~no_worse.T
    ranks, rank = np.full(len(values), -1), 0
    while (waiting := ranks < 0).any():
        ranks[waiting & ~dominates[waiting].any(axis=0)] = rank
        rank += 1
    return ranks


def brute_crowding(front):
    """Deb's distance. Equal points keep their order in f1, and take the reverse order in f2."""
    distance = np.zeros(len(front))
    by_f1 = np.argsort(front[:, 0], kind="stable")
    for column, order in zip(front.T, (by_f1, by_f1[::-1]), strict=True):
        for before, own, after in zip(order, order[1:], order[2:], strict=False):
            distance[own] += (column[after] - column[before]) / (np.ptp(column) or 1) / 2
    distance[by_f1[[0, -1]]] = np.inf
    if len(np.unique(front, axis=0)) == len(front) > 1:
        np.testing.assert_allclose(distance, calc_crowding_distance(front))
    return distance


def near_line(rng, count, noise):
    f1 = rng.random(count)
    return np.column_stack([f1, 1 - f1 + noise * rng.random(count)])


SHAPES = {
    "cloud": lambda rng, count: rng.random((count, 2)),
    "coarse grid": lambda rng, count: rng.integers(0, 6, (count, 2)),
    "chain": lambda rng, count: np.repeat(rng.random((count, 1)), 2, axis=1),
    "one front": lambda rng, count: near_line(rng, count, 0),
    "a few fronts": lambda rng, count: near_line(rng, count, 3 / count),
    "front and stragglers": lambda rng, count: near_line(rng, count, rng.random(count) < 0.4),
    "tied front": lambda rng, count: np.round(near_line(rng, count, 0.02) * 32),
    "equal f1": lambda rng, count: np.column_stack([np.ones(count), rng.random(count)]),
    "wide range": lambda rng, count: 10.0 ** rng.uniform(-15, 15, (count, 2)),
    "a breakthrough": lambda rng, count: near_line(rng, count, 0) * (rng.random((count, 1)) < 0.99),
}


def check_survivors(state, rows, values):
    """`rows` competed, in order of seniority, with these objectives."""
    size = state.parents.size
    ranks, crowding = brute_ranks(values), np.empty(len(rows))
    for rank in np.unique(ranks):
        crowding[ranks == rank] = brute_crowding(values[ranks == rank])
    places = {row: place for place, row in enumerate(rows)}
    kept = np.array([places[row] for row in state.parents.rows[:size]])
    np.testing.assert_array_equal(from_keys(state.parents.keys[:size]), values[kept])
    np.testing.assert_allclose(state.crowding[:size], crowding[kept], rtol=1e-5)
    # Which of several equals survives is free, so ranks and distances are compared as lists.
    best, found = np.lexsort((-crowding, ranks))[:size], np.lexsort((-crowding[kept], ranks[kept]))
    np.testing.assert_array_equal(ranks[kept[found]], ranks[best])
    np.testing.assert_allclose(crowding[kept[found]], crowding[best], rtol=1e-5)
    return ranks[kept].max() + 1


def compete(state, fronts):
    genes, parents, children, crowding, _, arena = state
    return survive(genes, parents, children, crowding, arena, fronts)


@pytest.mark.parametrize("size", [2, 3, 17, 64, 301])
@pytest.mark.parametrize("shape", SHAPES)
def test_ranks_crowding_and_survivors_equal_brute_force(shape, size):
    rng = np.random.default_rng(size)
    state = new_state(rng.random((size, 3)), np.zeros(3), np.ones(3), rng)
    genes, parents, children = state[:3]
    children.keys[:size] = to_keys(SHAPES[shape](rng, size))
    first = from_keys(children.keys[:size])
    fronts = compete(state, 0)
    assert fronts == check_survivors(state, np.arange(size), first)
    children.rows[:size] += size

    for _ in range(5):
        genes.table[children.rows[:size], :3] = rng.random((size, 3))
        children.keys[:size] = to_keys(SHAPES[shape](rng, size))
        rows = np.concatenate([parents.rows[:size], children.rows[:size]])
        keys = np.concatenate([parents.keys[:size], children.keys[:size]])
        # Some children are copies of a parent or of an earlier child, and must not compete.
        is_copy = np.concatenate([np.zeros(size, bool), rng.random(size) < 0.1])
        for copy in np.flatnonzero(is_copy):
            original = rng.integers(copy - 1)
            if np.count_nonzero(keys == keys[original]) < 40:
                genes.table[rows[copy]], keys[copy] = genes.table[rows[original]], keys[original]
            else:
                is_copy[copy] = False
        children.keys[:size] = keys[size:]

        fronts = compete(state, fronts)

        assert fronts == check_survivors(state, rows[~is_copy], from_keys(keys[~is_copy]))
        assert sorted([*parents.rows[:size], *children.rows[:size]]) == list(range(2 * size))


def test_a_population_of_copies_stays_full():
    state = new_state(np.zeros((20, 2)), -np.ones(2), np.ones(2), np.random.default_rng(0))
    state.children.keys[:20] = to_keys(np.ones((20, 2)))
    fronts = compete(state, 0)
    state.children.rows[:20] += 20
    compete(state, fronts)
    assert len({*state.parents.rows[:20], *state.children.rows[:20]}) == 40


@pytest.mark.parametrize("noise", [0.003, 0.05, 0.3, 3])
def test_children_near_their_parents_are_ranked_as_by_brute_force(noise):
    """As in a search, the number of fronts drifts both ways, and most children lose."""
    size, rng = 150, np.random.default_rng(0)
    state = new_state(rng.random((size, 3)), np.zeros(3), np.ones(3), rng)
    genes, parents, children = state[:3]
    children.keys[:size] = to_keys(1 + rng.random((size, 1)) + noise * rng.random((size, 2)))
    fronts = compete(state, 0)
    children.rows[:size] += size
    for _ in range(25):
        genes.table[children.rows[:size], :3] = rng.random((size, 3))
        steps = np.exp(noise / 10 * rng.normal(1, 1, (size, 2)))
        children.keys[:size] = to_keys(rng.permutation(from_keys(parents.keys[:size])) * steps)
        rows = np.concatenate([parents.rows[:size], children.rows[:size]])
        values = from_keys(np.concatenate([parents.keys[:size], children.keys[:size]]))
        fronts = compete(state, fronts)
        assert fronts == check_survivors(state, rows, values)
