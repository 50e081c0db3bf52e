"""The kernel that looks for good patterns of signs, in 16 chains of simulated annealing at once."""

import numpy as np

from moeaelp.search.kernels.lane_math import log2, random_words, uniform
from moeaelp.search.kernels.lanes import (
    WIDTH,
    Lanes,
    any_lane,
    helper,
    kernel,
    load,
    repeat,
    sqrt,
    store,
    where,
)
from moeaelp.search.kernels.state import Singles, Words


@kernel
def anneal(
    rows: Singles,
    residual: Singles,
    radii: Singles,
    temperatures: Singles,
    random: Words,
    patterns: Singles,
    g: Singles,
) -> None:
    """Raise sᵀ·residual + radius·‖g‖, where g = sᵀ·rows, by flipping single signs of s.

    `patterns` is (runs, eyes, 16), with a column s for each of the `radii`, and is updated in
    place. A run makes one sweep over the eyes at each temperature. `g` is (k, 16) scratch space.
    """
    radius = load(radii, 0)
    for run in range(len(patterns)):
        signs = patterns[run]
        for j in range(len(g)):
            store(g, j * WIDTH, repeat(0))
        for i in range(len(rows)):
            _add_row(g, rows[i], load(signs, i * WIDTH))
        for temperature in temperatures:
            square = repeat(0)
            for j in range(len(g)):
                square += load(g, j * WIDTH) * load(g, j * WIDTH)
            for i in range(len(rows)):
                flip = -2 * load(signs, i * WIDTH)
                growth = _growth_of_square(g, rows[i], flip)
                lengths = sqrt(max(square, 1e-12)) + sqrt(max(square + growth, 1e-12))
                gain = flip * residual[i] + radius * growth / lengths
                accepted = gain > temperature * log2(uniform(random_words(random)))
                if any_lane(accepted):
                    change = where(accepted, flip, 0)
                    square += where(accepted, growth, 0)
                    store(signs, i * WIDTH, load(signs, i * WIDTH) + change)
                    _add_row(g, rows[i], change)


@helper
def _add_row(g: Singles, row: Singles, weight: Lanes) -> None:
    for j in range(len(row)):
        store(g, j * WIDTH, load(g, j * WIDTH) + weight * row[j])


@helper
def _growth_of_square(g: Singles, row: Singles, flip: Lanes) -> Lanes:
    """‖g + flip·row‖² − ‖g‖², where flip is ±2."""
    along, leverage = repeat(0), np.float32(0)
    for j in range(len(row)):
        along += load(g, j * WIDTH) * row[j]
        leverage += row[j] * row[j]
    return 2 * flip * along + 4 * leverage
