"""The kernel that gives children their objectives, 16 children and 5 eyes at a time.

It works in float32, so the problem is first rewritten around its centre in float64: errors come
out as small changes to the errors there, never as differences of large numbers.
"""

from typing import NamedTuple

import numpy as np

from moeaelp.arrays import Floats
from moeaelp.search.kernels.lane_math import magnitude
from moeaelp.search.kernels.lanes import (
    WIDTH,
    Lanes,
    from_bits,
    helper,
    kernel,
    load,
    load_columns,
    repeat,
    sqrt,
    store,
    store_pairs,
    to_bits,
)
from moeaelp.search.kernels.state import Genes, Group, Singles, aligned
from moeaelp.search.objectives import quadratic, quadratic_slope
from moeaelp.search.problem import BoxProblem

# Five eyes give ten independent sums of eight floats, which keeps two multiply-add units busy.
_EYES = 5
# Sums run over this many blocks of eyes before they join the total, which bounds rounding error.
_RUN = 64
# Stands for an objective that is infinite or NaN, as at a pole of the ratio.
WORST = 1e18


class PackedEyes(NamedTuple):
    """The eyes in blocks of five, padded with eyes whose error is always 0.

    For each eye t = terms[0] + Σ terms[1 + j]·x[j]. With an empty `ratio`, t is the error.
    Otherwise t is the change in position, and the error is (a0 + a1·t + a2·t²)/(1 + b1·t + b2·t²)
    with `ratio` holding those five numbers.
    """

    terms: Singles  # (blocks, 1 + variables, 5)
    ratio: Singles  # (blocks, 5 numbers, 5)
    eyes: int
    error_bits: int  # a mask that clears the sign of an error, or keeps it


def build_model(problem: BoxProblem, unit: float) -> PackedEyes:
    """The model whose errors are in multiples of `unit`, which keeps them in float32's range."""
    terms, ratio = centred_terms(problem, unit)
    error_bits = 0x7FFFFFFF if problem.sample.errors == "absolute" else 0xFFFFFFFF
    return PackedEyes(_in_blocks(terms), _in_blocks(ratio), len(terms), error_bits)


def centred_terms(problem: BoxProblem, unit: float) -> tuple[Floats, Floats]:
    """A model's `terms` and `ratio`, with a row for each eye."""
    sample = problem.sample
    position, effects = sample.design @ problem.centre, sample.design @ problem.axes.T
    if sample.ratio is None:
        return np.column_stack([sample.observed - position, -effects]) / unit, np.empty((0, 5))
    below = sample.ratio[3:]
    above = (sample.observed * below - sample.ratio[:3]) / unit
    shifted = [quadratic(above, position), quadratic_slope(above, position), above[2]]
    shifted += [quadratic_slope(below, position), below[2]]
    ratio = np.column_stack(shifted) / quadratic(below, position)[:, None]
    return np.column_stack([np.zeros_like(position), effects]), ratio


def _in_blocks(table: Floats) -> Singles:
    padded = np.zeros((len(table) + -len(table) % _EYES, table.shape[1]), np.float32)
    padded[: len(table)] = table
    return np.ascontiguousarray(padded.reshape(-1, _EYES, table.shape[1]).transpose(0, 2, 1))


def new_tile(genes: Genes) -> Singles:
    """Scratch space for `evaluate`. Each thread needs its own."""
    return aligned((genes.table.shape[1], WIDTH), np.float32)


@kernel
def evaluate(
    model: PackedEyes, genes: Genes, children: Group, tile: Singles, start: int, stop: int
) -> None:
    """Set the keys of the children from `start`, a multiple of 16, to `stop`."""
    for first in range(start, stop, WIDTH):
        rows = load(children.rows, first) * genes.table.shape[1]
        for j in range(0, genes.variables, 4):
            columns = load_columns(genes.table, rows, j)
            store(tile, j * WIDTH, columns[0])
            store(tile, (j + 1) * WIDTH, columns[1])
            store(tile, (j + 2) * WIDTH, columns[2])
            store(tile, (j + 3) * WIDTH, columns[3])
        total = squares = repeat(0)
        for block in range(0, len(model.terms), _RUN):
            sums = _sum_errors(model, tile, block, min(block + _RUN, len(model.terms)))
            total, squares = total + sums[0], squares + sums[1]
        mean, mean_square = total * (1 / model.eyes), squares * (1 / model.eyes)
        # A variance below float32's resolution would be luck, and must not win.
        variance = max(mean_square - mean * mean, 1e-6 * mean_square)
        f1, f2 = min(magnitude(mean), WORST), min(sqrt(variance), WORST)
        store_pairs(children.keys, first, f2, f1)


@helper
def _sum_errors(model: PackedEyes, tile: Singles, start: int, stop: int) -> tuple[Lanes, Lanes]:
    """Σ error and Σ error² of the tile's children over some blocks of eyes."""
    total = squares = repeat(0)
    for block in range(np.uint64(start), np.uint64(stop)):
        terms = model.terms[block]
        a, b, c = repeat(terms[0, 0]), repeat(terms[0, 1]), repeat(terms[0, 2])
        d, e = repeat(terms[0, 3]), repeat(terms[0, 4])
        for j in range(1, len(terms)):
            x, weights = load(tile, (j - 1) * WIDTH), terms[j]
            a += x * weights[0]
            b += x * weights[1]
            c += x * weights[2]
            d += x * weights[3]
            e += x * weights[4]
        if len(model.ratio):
            ratio = model.ratio[block]
            a, b, c = _error(a, ratio, 0), _error(b, ratio, 1), _error(c, ratio, 2)
            d, e = _error(d, ratio, 3), _error(e, ratio, 4)
        squares = squares + a * a + b * b + c * c + d * d + e * e
        mask = model.error_bits
        total += _kept(a, mask) + _kept(b, mask) + _kept(c, mask) + _kept(d, mask) + _kept(e, mask)
    return total, squares


@helper
def _error(t: Lanes, ratio: Singles, eye: int) -> Lanes:
    above = ratio[0, eye] + t * (ratio[1, eye] + t * ratio[2, eye])
    return above / (1 + t * (ratio[3, eye] + t * ratio[4, eye]))


@helper
def _kept(error: Lanes, mask: int) -> Lanes:
    return from_bits(to_bits(error) & mask)
