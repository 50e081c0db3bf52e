"""Measures of a set of points in the plane of the two objectives."""

import moocore
import numpy as np

from moeaelp.arrays import Floats, Ints


def non_dominated(values: Floats) -> Ints:
    """The rows that no other row dominates, with f1 ascending. Of equal rows, the first.

    >>> non_dominated(np.array([[2.0, 1.0], [1.0, 3.0], [2.0, 2.0], [1.0, 3.0]])).tolist()
    [1, 0]
    """
    order = np.lexsort((values[:, 1], values[:, 0]))
    f2 = values[order, 1]
    return order[f2 < np.fmin.accumulate(np.concatenate([[np.inf], f2[:-1]]))]


def spread_along(f1: Floats, f2: Floats, most: int) -> Ints:
    """At most `most` points, evenly spaced along the curve, with both its ends."""
    if len(f1) <= most:
        return np.arange(len(f1))
    length = (f1 - f1[0]) / np.ptp(f1) + (f2[0] - f2) / np.ptp(f2)
    return np.unique(np.searchsorted(length, np.linspace(0, length[-1], most)))


def epsilon_gap(values: Floats, reference: Floats) -> float:
    """The multiplicative epsilon indicator minus one, and never below 0.

    Divided by 1 + gap, `values` weakly dominate every point of `reference`.

    >>> round(epsilon_gap(np.array([[1.1, 2.0]]), np.array([[1.0, 2.0]])), 6)
    0.1
    """
    # moocore refuses an objective of 0.
    floor = max(1e-12 * float(reference.max()), np.finfo(float).tiny)
    factor = moocore.epsilon_mult(np.maximum(values, floor), np.maximum(reference, floor))
    return max(float(factor) - 1, 0.0)


def hypervolume(values: Floats, rmse: float) -> float:
    """The share of the square from 0 to twice the least-squares `rmse` that `values` dominate."""
    return float(moocore.hypervolume(values / (2 * rmse), ref=[1.0, 1.0]))


def against_reference(values: Floats, reference: Floats) -> dict[str, float]:
    """Hypervolume, IGD+ and additive epsilon, with each objective from 0 to 1 over `reference`.

    The hypervolume is measured from (1.1, 1.1), as a share of the reference's own.

    >>> found = against_reference(np.array([[2.0, 5.0]]), np.array([[1.0, 5.0], [3.0, 1.0]]))
    >>> {name: round(value, 3) for name, value in found.items()}
    {'hypervolume': 0.286, 'igd_plus': 0.75, 'epsilon': 1.0}
    """
    least, span = reference.min(axis=0), np.ptp(reference, axis=0)
    ours, theirs = ((own - least) / np.where(span > 0, span, 1) for own in (values, reference))
    volume = moocore.Hypervolume(ref=[1.1, 1.1])
    return {
        "hypervolume": float(volume(ours) / volume(theirs)),
        "igd_plus": float(moocore.igd_plus(ours, theirs)),
        "epsilon": float(moocore.epsilon_additive(ours, theirs)),
    }
