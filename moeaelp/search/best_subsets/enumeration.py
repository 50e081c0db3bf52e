"""The kernel that tries every subset up to some size."""

import numpy as np

from moeaelp.arrays import Floats, Ints
from moeaelp.jit import cached


@cached
def try_all(gram: Floats, tolerance: float, best: Ints, residuals: Floats) -> None:
    """Wherever a subset has less than `residuals[size]`, write that and `best[size, :size]`.

    Subsets are visited depth first, with ascending members. At each depth `left` holds what the
    members so far leave of the later candidates' Gram matrix, so most subsets cost a few flops.
    """
    count, largest = len(gram) - 1, len(best) - 1
    left = np.zeros((largest, count + 1, count + 1))
    for i in range(count + 1):
        for j in range(count + 1):
            left[0, i, j] = gram[i, j]
    members = np.full(largest + 1, -1)
    depth = 0
    while depth >= 0:
        members[depth] += 1
        new = members[depth]
        if new == count:
            depth -= 1
            continue
        pivot = left[depth, new, new]
        if pivot <= tolerance:
            continue
        share = left[depth, new, count] / pivot
        residual, size = left[depth, count, count] - share * left[depth, new, count], depth + 1
        if residual < residuals[size]:
            residuals[size] = residual
            for i in range(size):
                best[size, i] = members[i]
        if size == largest:
            continue
        for i in range(new + 1, count + 1):
            weight = left[depth, new, i] / pivot
            # The last member needs only its own variance and its covariance with the outcome.
            for j in range(i, count if size + 1 < largest else i + 1):
                left[size, i, j] = left[depth, i, j] - weight * left[depth, new, j]
            left[size, i, count] = left[depth, i, count] - weight * left[depth, new, count]
        depth, members[size] = size, new
