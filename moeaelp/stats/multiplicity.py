"""Adjusted p values that hold the chance of any false positive in a family of tests."""

import numpy as np

from moeaelp.arrays import Floats

_SIZES_AT_ONCE = 128  # bounds the memory of a large family


def holm(p: Floats) -> Floats:
    """Holm's step-down adjustment, valid however the tests depend on each other.

    >>> holm(np.array([0.04, 0.01, 0.03]))
    array([0.06, 0.03, 0.06])
    """
    order = np.argsort(p)
    adjusted = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]


def hommel(p: Floats) -> Floats:
    """Hommel's adjustment: the largest Simes p of any subset that holds the test. O(tests²).

    >>> hommel(np.array([0.04, 0.01, 0.03]))
    array([0.04, 0.03, 0.04])
    """
    count, ascending = len(p), np.sort(p)
    adjusted = p
    # Among subsets of one size, the worst for a test joins it to the largest other p values.
    for start in range(2, count + 1, _SIZES_AT_ONCE):
        size = np.arange(start, min(start + _SIZES_AT_ONCE, count + 1))[:, None]
        rank = np.arange(1, count + 1) - (count - size)
        simes = np.where(rank > 0, size * ascending / np.maximum(rank, 1), np.inf).min(axis=1)
        adjusted = np.maximum(adjusted, np.minimum(size * p, simes[:, None]).max(axis=0))
    return adjusted
