"""Least squares, also where the outcome is a ratio of quadratics in the position."""

from collections.abc import Callable

import numpy as np

from moeaelp.arrays import Floats
from moeaelp.search.objectives import error_at
from moeaelp.search.whitening import linearise, whiten

_MOST_STEPS = 50
_MOST_HALVINGS = 30


def least_squares(
    design: Floats, observed: Floats, *, ratio: Floats | None = None, start: Floats | None = None
) -> Floats:
    """Coefficients with the least mean squared error; for a ratio, by damped Gauss-Newton."""
    if ratio is None:
        return whiten(design, observed).centre
    if start is None:
        raise ValueError("A ratio needs rough coefficients to start from.")
    return descend(design, observed, ratio, start, least_squares, power=2, tolerance=1e-14)


def interpolate_rows(at: Floats, knots: Floats, rows: Floats) -> Floats:
    """Linear interpolation between `rows`, which belong to the ascending `knots`."""
    return np.column_stack([np.interp(at, knots, column) for column in rows.T])


def descend(
    design: Floats,
    observed: Floats,
    ratio: Floats,
    start: Floats,
    solve_linear: Callable[[Floats, Floats], Floats],
    *,
    power: int,
    tolerance: float,
) -> Floats:
    """Lower the mean of |error|^power by solving tangent problems, halving steps that overshoot."""

    def loss(coefficients: Floats) -> float:
        return float(np.mean(np.abs(error_at(design @ coefficients, observed, ratio)) ** power))

    best = np.asarray(start, dtype=float)
    least = loss(best)
    for _ in range(_MOST_STEPS):
        step = solve_linear(*linearise(design, observed, ratio, best)) - best
        trials = (best + step / 2**halvings for halvings in range(_MOST_HALVINGS))
        better = next((trial for trial in trials if loss(trial) < least), best)
        before, best, least = least, better, loss(better)
        if before - least <= tolerance * least:
            break
    return best
