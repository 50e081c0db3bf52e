"""Weighted regression in which no single row, however wrong, moves the other rows' fit by much.

Each row is judged by its error when it is left out, so a wrong predictor cannot hide by pulling the
fit toward itself. Three limits then set its weight: on the size of that error, on its distance from
the other rows, and on how far it moves their predictions (bounded influence).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from moeaelp.arrays import Floats, Ints

# From XᵀX and Xᵀy, each over the noise's variance, to the coefficients' mean and covariance.
Solver: TypeAlias = Callable[[Floats, Floats], tuple[Floats, Floats]]

# In SDs of the noise: an error's pull stops growing at the first, and is gone at the last.
LEVELS_OFF, STARTS_TO_FALL, IGNORED = 2.0, 3.5, 7.0
MOST_INFLUENCE = 4.0  # as a multiple of a typical row's
_REMOTE = 3.0  # noise variances; a row that the others predict worse is too far away to be real
_ORDINARY_SHARE = 0.9  # of the rows, by leverage
_CLIPPED_VARIANCE = 0.9776  # of a standard normal variable held within ±2.5
_LEAST_WEIGHT = 1e-8  # keeps a matrix's rank
_MOST_ROUNDS = 12


@dataclass(frozen=True)
class Intercepts:
    """One intercept for each group of rows, which enters a row's outcome times `slope`.

    They are taken out by group sums, so that the cost does not depend on how many there are.
    """

    group: Ints
    slope: Floats
    penalty: float = 1e-30  # on each one's square

    def information(self, weights: Floats) -> Floats:
        return np.asarray(np.bincount(self.group, weights * self.slope**2) + self.penalty)

    def fit(self, values: Floats, weights: Floats) -> Floats:
        """The weighted least-squares intercepts, (groups, columns), of each column of `values`."""
        pull = weights * self.slope
        information = self.information(weights)
        if len(information) == 1:
            return (pull @ values)[None] / information
        sums = np.array([np.bincount(self.group, pull * column) for column in values.T])
        return sums.reshape(-1, len(information)).T / information[:, None]

    def remove(self, values: Floats, weights: Floats) -> Floats:
        """What the intercepts leave unexplained in each column."""
        return values - self.slope[:, None] * self.fit(values, weights)[self.group]

    def leverage(self, weights: Floats) -> Floats:
        return self.slope**2 / self.information(weights)[self.group]


class RobustFit(NamedTuple):
    coefficients: Floats
    covariance: Floats
    weights: Floats  # 1 for an ordinary row
    sd: float  # of the noise


def without_prior(gram: Floats, moment: Floats) -> tuple[Floats, Floats]:
    """The solver of ordinary least squares."""
    scale = np.sqrt(np.diag(gram)) + 1e-300
    covariance = np.linalg.inv(gram / scale / scale[:, None] + 1e-13 * np.eye(len(gram)))
    covariance = covariance / scale / scale[:, None]
    return covariance @ moment, covariance


def robust_fit(
    predictors: Floats,
    outcome: Floats,
    intercepts: Intercepts,
    solve: Solver,
    start: tuple[Floats, float],
    most_move: float = np.inf,
) -> RobustFit:
    """Iterates from `start`, a first guess at the weights and at the noise's SD.

    `most_move` is a further limit, in the outcome's unit, on the root mean square by which one row
    moves the ordinary rows' predictions.
    """
    both, count = np.column_stack([predictors, outcome]), len(outcome)
    weights, sd = start
    for turn in range(_MOST_ROUNDS):
        rest = intercepts.remove(both, weights)
        x, y = rest[:, :-1], rest[:, -1]
        products = (x.T * weights) @ rest / sd**2
        fit = RobustFit(*solve(products[:, :-1], products[:, -1]), weights, sd)

        # For each row, as if it were left out: its error, that error's variance less the noise's,
        # and how far the ordinary rows would move for each unit by which it pulled.
        response = x @ fit.covariance / sd**2
        own, shared = np.vecdot(response, x), intercepts.leverage(weights)
        ordinary = x[own <= _quantile(own, _ORDINARY_SHARE)]
        squared_reach = np.vecdot(response @ (ordinary.T @ ordinary), response) / len(ordinary)
        kept = np.maximum(1 - weights * (own + shared), 1e-6)
        error, doubt = np.abs(y - x @ fit.coefficients) / kept, (own + shared) / kept
        reach = np.sqrt(np.maximum(squared_reach, 0) + 1 / count**2) / kept

        size = error / np.sqrt(1 + doubt)
        sd = _noise_sd(size[kept > 1e-3], sd)
        limit = min(most_move, MOST_INFLUENCE * sd * np.sqrt(1 + weights @ own) / count)
        # With weight w a row moves the others by reach·error / (1/w + doubt), which stays below
        # the limit. A sharp clip in place of hypot would make the fit jump as a median does.
        by_influence = 1 / (np.hypot(1 + doubt, reach * error / limit) - doubt)
        remote = own / kept / (_REMOTE + 10 * _quantile(own / kept, 0.5))
        by_distance = 1 / np.maximum(remote, 1) ** 3
        weights = np.min([_by_size(size / sd), by_influence, by_distance], axis=0)
        weights = np.maximum(weights, _LEAST_WEIGHT)
        settled = np.abs(np.log((weights + 0.05) / (fit.weights + 0.05))).max() < 0.05
        if turn and settled and abs(np.log(sd / fit.sd)) < 0.02:
            break
    return fit


def _quantile(values: Floats, share: float) -> float:
    """As `np.quantile`, whose overhead would be a third of a small fit's time."""
    below, part = divmod(share * (len(values) - 1), 1)
    ordered = np.sort(values)[int(below) :][:2]
    return float(ordered[0] + part * (ordered[-1] - ordered[0]))


def _by_size(size: Floats) -> Floats:
    """The weights of Hampel's three-part function."""
    falling = np.clip((IGNORED - size) / (IGNORED - STARTS_TO_FALL), 0, 1)
    return falling * LEVELS_OFF / np.maximum(size, LEVELS_OFF)


def _noise_sd(sizes: Floats, before: float) -> float:
    """An SD in which no error counts for more than 2.5 of them (Huber's second proposal)."""
    if not sizes.any():
        return before
    sd = 1.5 * _quantile(sizes, 0.5) or float(sizes.mean())
    for _ in range(4):
        clipped = np.minimum(sizes, 2.5 * sd)
        sd = float(clipped @ clipped / len(sizes) / _CLIPPED_VARIANCE) ** 0.5
    return max(sd, 1e-4 * before)
