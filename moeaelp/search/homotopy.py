"""The kernel that follows the solutions of min ½‖r‖² + λ‖r‖₁ as λ grows.

The residuals are r = e − Qd, where Q has orthonormal columns, e is the least-squares residual
and d is the move away from least squares. The optimum has d = λQᵀs, where s is the sign of each
residual, or a number in [−1, 1] for a residual that is *held* at zero. While the held set stays
the same, d moves in a straight line: its velocity is the part of the *pull* Σ sᵢqᵢ of the free
rows that leaves the held residuals alone. The line bends at a *knot*, where a free residual
reaches zero or a held row's s reaches ±1.
"""

import math
from functools import partial

import numpy as np

from moeaelp.arrays import Bools, Floats, Ints
from moeaelp.jit import cached, callee

# The most that f1 or f2 changes, as a share of itself, between two reported points.
SPACING = 9e-4
# λ of the last point, with e scaled to an RMS of 1. The squares then weigh less than 1e-9.
LAST_PENALTY = 1e9
# A velocity below this is rounding error, as for the duplicate of a held row.
_STILL = 1e-10


@partial(cached, nogil=True, error_model="numpy")
def walk(
    columns: Floats,
    residual: Floats,
    sign: Floats,
    is_held: Bools,
    pull: Floats,
    move: Floats,
    penalty: float,
    mean: float,
    eyes: int,
    radius: float,
    stride: int,
    points: Floats,
    duals: Floats,
) -> tuple[int, int]:
    """Follow the path until it ends, d has moved by `radius`, or `points` is full.

    `columns` is Qᵀ for the rows that can reach zero within `radius`; `residual`, `sign` and
    `is_held` belong to those rows. `pull`, and `mean` (of |r|), are over all `eyes`. The arrays
    are updated in place. Every `stride`-th knot, the last point, and enough others to keep to
    SPACING are written to `points` as (λ, d) and to `duals` as s. Returns their number,
    and that of all steps.
    """
    k, rows = columns.shape
    basis, triangle, held = np.zeros((k, k)), np.zeros((k, k)), np.zeros(k, np.int64)
    velocity, drift, moved, speed = np.zeros(k), np.zeros(k), np.zeros(k), np.zeros(rows)
    count = rows - rows  # for a literal 0, numba would compile each helper a second time
    reported = knots = 0
    for row in range(rows):
        if is_held[row]:
            count = _hold(columns, row, basis, triangle, held, count)
    allowance = SPACING
    while True:
        pace = _direction(pull, basis, triangle, count, velocity, drift)
        to_zero, entering = _first_to_reach_zero(columns, residual, sign, is_held, velocity, speed)
        to_bound, leaving = _first_to_leave(sign, held, count, drift, penalty)
        variance = max(1 + _dot(move, move) / eyes - mean * mean, 1e-12)
        to_report = _time_to_change(allowance, mean, variance, penalty, pace / eyes)
        to_stop = min(_time_to_radius(moved, velocity, radius), LAST_PENALTY - penalty)
        step = min(to_zero, to_bound, to_report, to_stop)

        for j in range(k):
            move[j] += step * velocity[j]
            moved[j] += step * velocity[j]
        for row in range(rows):
            residual[row] -= step * speed[row]
        for j in range(count):
            if step > 0:
                sign[held[j]] -= (sign[held[j]] + drift[j]) * step / (penalty + step)
        fall = step * pace / eyes
        allowance -= fall * max(1 / mean, (penalty + mean + step / 2) / variance)
        mean -= fall
        penalty += step

        knots += 1
        if step in (to_report, to_stop) or knots % stride == 0:
            _record(penalty, move, sign, points[reported], duals[reported])
            reported, allowance = reported + 1, SPACING
        if step == to_stop or reported == len(points):
            return reported, knots
        if step == to_zero:
            _add_column(pull, columns, entering, -sign[entering])
            is_held[entering] = True
            count = _hold(columns, entering, basis, triangle, held, count)
        elif step == to_bound:
            row = held[leaving]
            sign[row], is_held[row] = -math.copysign(1.0, drift[leaving]), False
            _add_column(pull, columns, row, sign[row])
            count = _release(leaving, basis, triangle, held, count)


@callee
def _direction(
    pull: Floats, basis: Floats, triangle: Floats, count: int, velocity: Floats, drift: Floats
) -> float:
    """Split the pull into `velocity` and Σ drift·(held row). Returns ‖velocity‖²."""
    for j in range(len(pull)):
        velocity[j] = pull[j]
    _project_out(velocity, basis, count, drift)
    for j in range(count - 1, -1, -1):
        drift[j] /= triangle[j, j]
        for i in range(j):
            drift[i] -= triangle[j, i] * drift[j]
    if _dot(velocity, velocity) < _STILL * _STILL:
        for j in range(len(pull)):
            velocity[j] = 0.0
    return _dot(velocity, velocity)


@callee
def _first_to_reach_zero(
    columns: Floats, residual: Floats, sign: Floats, is_held: Bools, velocity: Floats, speed: Floats
) -> tuple[float, int]:
    """The growth in λ until a free residual is zero, and its row. Fills `speed` with −dr/dλ."""
    for row in range(len(speed)):
        speed[row] = 0.0
    for j in range(len(velocity)):
        column, component = columns[j], velocity[j]
        for row in range(len(speed)):
            speed[row] += component * column[row]
    least_speed = _STILL * math.sqrt(_dot(velocity, velocity))
    time, first = 2 * LAST_PENALTY, -1
    for row in range(len(speed)):
        closing, distance = sign[row] * speed[row], max(sign[row] * residual[row], 0.0)
        if distance < time * closing and closing > least_speed and not is_held[row]:
            time, first = distance / closing, row
    return time, first


@callee
def _first_to_leave(
    sign: Floats, held: Ints, count: int, drift: Floats, penalty: float
) -> tuple[float, int]:
    """The growth in λ until a held row's s, which tends to −drift, is ±1; and its place."""
    time, first = math.inf, -1
    for j in range(count):
        excess = abs(drift[j]) - 1
        if excess > _STILL:
            room = max(1 + math.copysign(1.0, drift[j]) * sign[held[j]], 0.0)
            if penalty * room / excess < time:
                time, first = penalty * room / excess, j
    return time, first


@callee
def _time_to_change(
    share: float, mean: float, variance: float, penalty: float, rate: float
) -> float:
    """The growth in λ over which f1 or f2 changes by `share` of itself; f1 falls at `rate`."""
    if rate == 0:
        return math.inf
    fall = max(share, 0.0) / rate
    # d(f2²/2)/dλ = (λ + f1)·rate
    level = penalty + mean
    return min(fall * mean, _positive_root(1.0, level, 2 * fall * variance))


@callee
def _time_to_radius(moved: Floats, velocity: Floats, radius: float) -> float:
    pace = _dot(velocity, velocity)
    if pace == 0 or radius == math.inf:
        return math.inf
    room = radius * radius - _dot(moved, moved)
    return _positive_root(pace, _dot(moved, velocity), room) if room > 0 else 0.0


@callee
def _positive_root(a: float, b: float, c: float) -> float:
    """The t ≥ 0 with a·t² + 2b·t = c, free of cancellation."""
    root = math.sqrt(b * b + a * c)
    return c / (root + b) if b > 0 else (root - b) / a


@callee
def _hold(
    columns: Floats, row: int, basis: Floats, triangle: Floats, held: Ints, count: int
) -> int:
    """Extend the factorisation (held rows) = triangle · basis by one row."""
    new = basis[count]
    for j in range(len(new)):
        new[j] = columns[j, row]
    _project_out(new, basis, count, triangle[count])
    length = math.sqrt(_dot(new, new))
    for j in range(len(new)):
        new[j] /= length
    triangle[count, count], held[count] = length, row
    return count + 1


@callee
def _release(place: int, basis: Floats, triangle: Floats, held: Ints, count: int) -> int:
    """Take one row out of the factorisation, and make it triangular again by Givens rotations."""
    for j in range(place, count - 1):
        length = math.hypot(triangle[j + 1, j], triangle[j + 1, j + 1])
        cos, sin = triangle[j + 1, j] / length, triangle[j + 1, j + 1] / length
        for i in range(j + 1, count):
            a, b = triangle[i, j], triangle[i, j + 1]
            triangle[i, j], triangle[i, j + 1] = cos * a + sin * b, cos * b - sin * a
        for i in range(basis.shape[1]):
            a, b = basis[j, i], basis[j + 1, i]
            basis[j, i], basis[j + 1, i] = cos * a + sin * b, cos * b - sin * a
        for i in range(j + 1):
            triangle[j, i] = triangle[j + 1, i]
        held[j] = held[j + 1]
    return count - 1


@callee
def _project_out(vector: Floats, basis: Floats, count: int, parts: Floats) -> None:
    """Move the components of `vector` along the first `count` basis rows into `parts`."""
    for j in range(count):
        parts[j] = 0.0
    for _ in range(2):  # one pass of Gram-Schmidt loses orthogonality
        for j in range(count):
            part = _dot(basis[j], vector)
            parts[j] += part
            for i in range(len(vector)):
                vector[i] -= part * basis[j, i]


@callee
def _record(penalty: float, move: Floats, sign: Floats, point: Floats, dual: Floats) -> None:
    point[0] = penalty
    for j in range(len(move)):
        point[j + 1] = move[j]
    for row in range(len(sign)):
        dual[row] = sign[row]


@callee
def _add_column(total: Floats, columns: Floats, row: int, weight: float) -> None:
    for j in range(len(total)):
        total[j] += weight * columns[j, row]


@callee
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total
