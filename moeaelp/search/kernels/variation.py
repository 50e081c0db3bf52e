"""Kernels that breed children, with the distributions of pymoo 0.6's defaults for NSGA-II."""

import math

import numpy as np

from moeaelp.search.kernels.keys import HALF
from moeaelp.search.kernels.lane_math import (
    exp2,
    fill_random,
    log2,
    magnitude,
    power_16,
    random_words,
    root_16,
    uniform,
)
from moeaelp.search.kernels.lanes import (
    WIDTH,
    Lanes,
    any_lane,
    helper,
    kernel,
    load,
    prefetch,
    store,
    to_integer,
    where,
)
from moeaelp.search.kernels.state import (
    PAIR_BATCH,
    SITE_BATCH,
    Genes,
    Group,
    Nursery,
    Singles,
    Words,
)

# Nine pairs in ten are crossed, and nine children in ten may mutate.
_NINE_IN_TEN = np.uint32(0.9 * 2**32)
# Crossover asks the cache for the rows of the child this far on, which the padding allows.
_AHEAD = np.uint64(WIDTH - 2)
# The bits of a random word that serve as the coins of crossover.
_TAKES_PART, _EXCHANGES, _WIDENS = 1, 2, 4


@kernel
def select_mates(parents: Group, crowding: Singles, nursery: Nursery, fronts: int) -> None:
    """Binary tournaments on dominance, then crowding. Two shuffles enter each parent twice."""
    size, entrants, keys = parents.size, nursery.entrants, parents.keys
    fill_random(nursery.random, nursery.words, 2 * size)
    _shuffle(entrants[:size], nursery.words[:size])
    _shuffle(entrants[size : 2 * size], nursery.words[size:])
    for i in range(size):
        a, b = entrants[2 * i], entrants[2 * i + 1]
        b_wins = np.int64(crowding[b] > crowding[a])  # a tie goes to a, who was put first at random
        if fronts > 1:
            b_wins = (b_wins + _objectives_won(keys[b], keys[a])) // 2
        nursery.mates[i] = parents.rows[entrants[2 * i + b_wins]]
    nursery.mates[size] = nursery.mates[0]  # a partner for the last of an odd number


@helper
def _objectives_won(key: np.uint64, other: np.uint64) -> np.int64:
    """2 if `key` dominates, 0 if `other` does, and otherwise 1, which leaves it to crowding."""
    by_f2, other_by_f2 = (key << HALF) | (key >> HALF), (other << HALF) | (other >> HALF)
    return np.int64(key <= other) + np.int64(by_f2 < other_by_f2)


@helper
def _shuffle(items: Words, words: Words) -> None:
    for i in range(len(items)):
        j = (words[i] * np.uint64(i + 1)) >> HALF
        items[i], items[j] = items[j], items[i]


@kernel
def cross(genes: Genes, children: Group, nursery: Nursery) -> None:
    """Bounded simulated binary crossover, η = 15, of each two neighbouring mates.

    Each variable of a crossed pair takes part with probability ½, and its two new values go to
    either child with probability ½.
    """
    pairs = (children.size + 1) // 2
    is_crossed = nursery.words
    fill_random(nursery.random, is_crossed, pairs)
    for pair in range(pairs):
        is_crossed[pair] = is_crossed[pair] < _NINE_IN_TEN
    for j in range(0, genes.variables, WIDTH):
        variables = min(genes.variables - j, WIDTH)
        for first in range(0, pairs, PAIR_BATCH):
            batch = range(np.uint64(first), np.uint64(min(first + PAIR_BATCH, pairs)))
            crossed = draw = 0
            for pair in batch:
                crossed += is_crossed[pair]
            _draw_shares(nursery, crossed * variables)
            for pair in batch:
                _cross_pair(genes, children, nursery, pair, is_crossed[pair], j, draw)
                draw += is_crossed[pair] * variables


@helper
def _draw_shares(nursery: Nursery, count: int) -> None:
    """Where no bound is near, each child moves a share (1 ± β)/2 of the way to the other parent.

    Drawing shares ahead, for one crossed pair after another, wastes no lanes on padding.
    """
    fill_random(nursery.random, nursery.draws, count)
    for first in range(0, count, WIDTH):
        words = load(nursery.draws, first)
        exponent = where(_coin(words, _WIDENS), -1 / 16, 1 / 16)
        store(nursery.shares, first, log2(uniform(words)) * exponent)
    for first in range(0, count, WIDTH):
        words, beta = load(nursery.draws, first), exp2(load(nursery.shares, first))
        share = 0.5 + where(_coin(words, _EXCHANGES), 0.5, -0.5) * beta
        store(nursery.shares, first, where(_coin(words, _TAKES_PART), share, 0))


@helper
def _cross_pair(
    genes: Genes,
    children: Group,
    nursery: Nursery,
    pair: np.uint64,
    is_crossed: int,
    j: int,
    draw: int,
) -> None:
    """Sixteen variables from `j` on, of one pair of children."""
    table, stride = genes.table, genes.table.shape[1]
    first, second = pair + pair, pair + pair + np.uint64(1)
    a = load(table, nursery.mates[first] * stride + j)
    b = load(table, nursery.mates[second] * stride + j)
    lower, upper = load(genes.lower, j), load(genes.upper, j)
    for later in (first + _AHEAD, second + _AHEAD):
        prefetch(table, nursery.mates[later] * stride + j)
        prefetch(table, children.rows[later] * stride + j)
    # A bound as far from the parents as they are from each other changes α by 3⁻¹⁶, which
    # float32 cannot hold.
    gap = (b - a) * is_crossed
    if any_lane(min(min(a, b) - lower, upper - max(a, b)) < magnitude(gap)):
        a, b = _crossed_near_bounds(a, b, lower, upper, load(nursery.draws, draw))
    else:
        step = gap * load(nursery.shares, draw)
        a, b = a + step, b - step
    store(table, children.rows[first] * stride + j, a)
    store(table, children.rows[second] * stride + j, b)


@helper
def _crossed_near_bounds(
    a: Lanes, b: Lanes, lower: Lanes, upper: Lanes, words: Lanes
) -> tuple[Lanes, Lanes]:
    u = where(_coin(words, _WIDENS), 1 - 0.5 * uniform(words), 0.5 * uniform(words))
    middle, half_gap = 0.5 * (a + b), 0.5 * magnitude(a - b)
    low = max(middle - half_gap * _spread(u * _alpha(half_gap, middle - lower)), lower)
    high = min(middle + half_gap * _spread(u * _alpha(half_gap, upper - middle)), upper)
    takes_part, exchanges = _coin(words, _TAKES_PART), _coin(words, _EXCHANGES)
    return (
        where(takes_part, where(exchanges, high, low), a),
        where(takes_part, where(exchanges, low, high), b),
    )


@helper
def _coin(words: Lanes, bit: int) -> Lanes:
    return (words & bit) == 0


@helper
def _alpha(half_gap: Lanes, room: Lanes) -> Lanes:
    """Deb's α: twice the share of the unbounded distribution that lies inside the bound."""
    # The limits turn 0/0 into a number and keep the power clear of slow subnormals.
    return 2 - power_16(min(max(half_gap / room, 0.25), 1.0))


@helper
def _spread(v: Lanes) -> Lanes:
    """Deb's β_q at v = u·α: the children's distance as a multiple of their parents'."""
    return root_16(where(v > 1, 1 / (2 - v), v))


@kernel
def mutate(genes: Genes, children: Group, nursery: Nursery) -> None:
    """Bounded polynomial mutation, η = 20, of each variable with probability min(½, 1/k).

    Jumps of geometric length lead from one mutated variable to the next, so others cost nothing.
    """
    flat, values, random = genes.table.reshape(-1), nursery.site_values, nursery.random
    jump_scale = 1 / math.log2(1 - min(0.5, 1 / genes.variables))
    fill_random(random, nursery.words, children.size)
    site = np.int64(-1)
    while site < children.size * genes.variables:
        for first in range(0, SITE_BATCH, WIDTH):
            jumps = to_integer(log2(uniform(random_words(random))) * jump_scale)
            store(nursery.sites[0], first, jumps + 1)
        site, count = _collect_sites(genes, flat, children, nursery, site)
        _mutate_sites(nursery, count)
        for i in range(count):
            flat[nursery.sites[1, i]] = values[0, i]


@helper
def _collect_sites(
    genes: Genes, flat: Singles, children: Group, nursery: Nursery, site: np.int64
) -> tuple[np.int64, np.int64]:
    """Follow a batch of jumps, and note the place, value and bounds of each variable to mutate."""
    k, stride = np.uint64(genes.variables), np.uint64(genes.table.shape[1])
    reciprocal = np.uint64(2**40 // genes.variables + 1)  # multiplying is faster than site // k
    values, count = nursery.site_values, np.uint64(0)
    jumps, places = nursery.sites[0], nursery.sites[1]
    columns = jumps  # each is written over a jump that has been made
    for i in range(SITE_BATCH):
        site += jumps[i]
        if site >= children.size * genes.variables:
            break
        child = (np.uint64(site) * reciprocal) >> np.uint64(40)
        j = np.uint64(site) - child * k
        columns[count], places[count] = j, children.rows[child] * stride + j
        count += np.uint64(nursery.words[child] < _NINE_IN_TEN)
    for i in range(count):
        values[0, i] = flat[places[i]]
        values[1, i], values[2, i] = genes.lower[columns[i]], genes.upper[columns[i]]
    return site, np.int64(count)


@helper
def _mutate_sites(nursery: Nursery, count: int) -> None:
    """Short loops let the processor overlap their turns, which one long loop would not."""
    values, words, powers = nursery.site_values, nursery.draws, nursery.shares
    fill_random(nursery.random, words, count)
    for first in range(0, count, WIDTH):
        x, lower, upper = load(values[0], first), load(values[1], first), load(values[2], first)
        store(powers, first, _level(x, lower, upper, uniform(load(words, first))))
    for first in range(0, count, WIDTH):
        store(powers, first, log2(load(powers, first)) * (1 / 21))
    for first in range(0, count, WIDTH):
        x, lower, upper = load(values[0], first), load(values[1], first), load(values[2], first)
        step = (upper - lower) * (1 - exp2(load(powers, first)))
        moved = where(uniform(load(words, first)) > 0.5, x + step, x - step)
        store(values[0], first, min(max(moved, lower), upper))


@helper
def _level(x: Lanes, lower: Lanes, upper: Lanes, u: Lanes) -> Lanes:
    """The step is 1 − level^(1/21) of the range, upwards if u is above ½."""
    # The share of the range that lies behind the step; the floor avoids slow subnormals.
    behind = max(where(u > 0.5, x - lower, upper - x) / (upper - lower), 0.05)
    square, weight = behind * behind, magnitude(2 * u - 1)
    return (1 - weight) + weight * (power_16(behind) * (square * square * behind))
