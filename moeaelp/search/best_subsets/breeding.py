"""The kernel that evolves subsets of predictors, with a few elite subsets kept for each size.

Error and size are the two objectives, as in Qian, Yu and Zhou's Pareto optimisation for subset
selection (2015). Each child is also improved by exchanges before it competes.

A child is the Gram matrix swept on its members (Goodnight's sweep, in its symmetric form). Only
the diagonal and the rows of the outcome and the members are kept, so adding or dropping a
predictor costs size × candidates, and so does trying every exchange. Eyes cost nothing.
"""

from typing import NamedTuple

import numpy as np

from moeaelp.arrays import Floats, Ints
from moeaelp.jit import cached, callee

# Sums of squares that differ by less than this share of the outcome's are taken as equal.
_TIE = 1e-12
# A child grows past its size by up to this many before it is cut back. That lets in a pair of
# predictors which helps only together.
_OVERSHOOT = 2


class _Child(NamedTuple):
    """`members[0]` is the outcome, and `rows[i]` is the swept row of `members[i]`.

    For any other candidate, `diagonal` is the share of its variance that the members leave; for a
    member it is negative. Its last entry is the residual sum of squares.
    """

    members: Ints
    rows: Floats
    diagonal: Floats


@cached
def breed(
    gram: Floats,
    tolerance: float,
    elites: Ints,
    residuals: Floats,
    generations: int,
    rng: np.random.Generator,
) -> None:
    """Make one child of each size in each generation, and update the elites in place.

    `elites[size, place, :size]` lists a subset and `residuals[size, place]` is its residual sum of
    squares, ascending with `place` and infinite where the place is empty. The outcome is the last
    row of `gram`. A candidate enters only if the members leave over `tolerance` of its variance.
    """
    count, largest = len(gram) - 1, len(elites) - 1
    room = largest + _OVERSHOOT + 1
    child = _Child(np.full(room, count), np.zeros((room, count + 1)), np.zeros(count + 1))
    for _ in range(generations):
        for wanted in range(1, largest + 1):
            for j in range(count + 1):
                child.rows[0, j], child.diagonal[j] = gram[count, j], gram[j, j]
            size = _inherit(child, gram, tolerance, elites, residuals, wanted, rng)
            for _ in range(wanted + _below(_OVERSHOOT + 1, rng) - size):
                size = _add(child, gram, tolerance, size, _best_to_add(child, tolerance))
            while size > wanted:
                _offer(child, size, elites, residuals)
                size = _drop(child, size, _least_useful(child, size))
            for _ in range(4 * size):
                place, entering = _best_exchange(child, tolerance, size)
                if entering < 0:
                    break
                size = _add(child, gram, tolerance, _drop(child, size, place), entering)
            _offer(child, size, elites, residuals)
            if size > 1:
                _offer(child, _drop(child, size, _least_useful(child, size)), elites, residuals)


@callee
def _inherit(
    child: _Child,
    gram: Floats,
    tolerance: float,
    elites: Ints,
    residuals: Floats,
    wanted: int,
    rng: np.random.Generator,
) -> int:
    """Start from a random candidate or two, most of one parent and some of another."""
    size, largest = wanted - wanted, len(elites) - 1  # a literal 0 would compile callees twice
    for _ in range(_below(3, rng)):
        size = _add(child, gram, tolerance, size, _below(len(gram) - 1, rng))
    near = min(wanted - 1 + _below(3, rng), largest)
    for own, most in ((near, 1.0), (1 + _below(largest, rng), 0.5)):
        place, share = _below(elites.shape[1], rng), most * rng.random() ** 0.5
        for i in range(own if residuals[own, place] < np.inf else 0):
            if size < wanted + _OVERSHOOT and rng.random() < share:
                size = _add(child, gram, tolerance, size, elites[own, place, i])
    return size


@callee
def _below(limit: int, rng: np.random.Generator) -> int:
    return int(limit * rng.random())


@callee
def _add(child: _Child, gram: Floats, tolerance: float, size: int, entering: int) -> int:
    """Returns the new size, which is the old one if the members already explain `entering`."""
    if entering < 0 or child.diagonal[entering] <= tolerance:
        return size
    row, own = child.rows[size + 1], gram[entering]
    for j in range(len(row)):
        row[j] = own[j]
    for i in range(1, size + 1):
        weight, other = own[child.members[i]], child.rows[i]
        for j in range(len(row)):
            row[j] -= weight * other[j]
    for i in range(1, size + 1):
        row[child.members[i]] = child.rows[i, entering]
    child.members[size + 1], row[entering] = entering, child.diagonal[entering]
    _sweep_last(child, size + 1)
    return size + 1


@callee
def _drop(child: _Child, size: int, place: int) -> int:
    child.members[place], child.members[size] = child.members[size], child.members[place]
    leaving, last = child.rows[place], child.rows[size]
    for j in range(len(last)):
        leaving[j], last[j] = last[j], leaving[j]
    _sweep_last(child, size)
    return size - 1


@callee
def _sweep_last(child: _Child, last: int) -> None:
    """Sweep the member at `last` in if its pivot is positive, and out again if it is negative."""
    row, column, diagonal = child.rows[last], child.members[last], child.diagonal
    inverse = 1 / row[column]
    for i in range(last):
        other = child.rows[i]
        before = other[column]
        weight = before * inverse
        for j in range(len(row)):
            other[j] -= weight * row[j]
        other[column] = before * abs(inverse)
    for j in range(len(row)):
        diagonal[j] -= row[j] * row[j] * inverse
        row[j] *= abs(inverse)
    row[column] = diagonal[column] = -inverse


@callee
def _best_to_add(child: _Child, tolerance: float) -> int:
    """The candidate that lowers the residual most, or −1 if none can enter."""
    outcome, diagonal = child.rows[0], child.diagonal
    best, gain = -1, -1.0
    for j in range(len(diagonal) - 1):
        if outcome[j] * outcome[j] > gain * diagonal[j] and diagonal[j] > tolerance:
            best, gain = j, outcome[j] * outcome[j] / diagonal[j]
    return best


@callee
def _loss(child: _Child, place: int) -> float:
    """The rise in the residual if the member at `place` is dropped."""
    member = child.members[place]
    return -child.rows[0, member] * child.rows[0, member] / child.diagonal[member]


@callee
def _least_useful(child: _Child, size: int) -> int:
    best = size
    for place in range(1, size):
        if _loss(child, place) < _loss(child, best):
            best = place
    return best


@callee
def _best_exchange(child: _Child, tolerance: float, size: int) -> tuple[int, int]:
    """The place and the candidate of the exchange that gains most; the candidate is −1 if none."""
    outcome, diagonal = child.rows[0], child.diagonal
    best_place, best, gain = 0, -1, _TIE
    for place in range(1, size + 1):
        row, member, loss = child.rows[place], child.members[place], _loss(child, place)
        inverse = 1 / diagonal[member]
        weight, needed = outcome[member] * inverse, loss + gain
        for j in range(len(diagonal) - 1):
            left, along = diagonal[j] - row[j] * row[j] * inverse, outcome[j] - weight * row[j]
            if along * along > needed * left > 0 and left > tolerance and diagonal[j] > -tolerance:
                needed = along * along / left
                best_place, best, gain = place, j, needed - loss
    return best_place, best


@callee
def _offer(child: _Child, size: int, elites: Ints, residuals: Floats) -> None:
    """Put the child among the elites of its size, unless it is too poor or already there."""
    if size >= len(elites):
        return
    own, residual, place = residuals[size], child.diagonal[-1], 0
    while place < len(own) and own[place] < residual - _TIE:
        place += 1
    if place == len(own) or own[place] <= residual + _TIE:
        return
    for later in range(len(own) - 1, place, -1):
        own[later] = own[later - 1]
        for i in range(size):
            elites[size, later, i] = elites[size, later - 1, i]
    own[place] = residual
    for i in range(size):
        elites[size, place, i] = child.members[i + 1]
