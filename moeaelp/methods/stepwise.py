"""Stepwise regression as SPSS does it: removal is checked before each entry."""

from collections.abc import Iterator

import numpy as np
from scipy.special import fdtrc

from moeaelp.arrays import Eyes, Floats
from moeaelp.methods.design import Design
from moeaelp.methods.fitted import FittedMethod
from moeaelp.methods.method import Columns, Fit
from moeaelp.methods.model import Model
from moeaelp.search.least_squares import least_squares
from moeaelp.targets import Target

TOLERANCE = 1e-4  # the least share of a predictor's variance that the others may leave
_PERFECT_FIT = 1e-13  # the share of the outcome's variance below which only rounding is left


class Stepwise(FittedMethod):
    def learn(self, eyes: Eyes, target: Target, design: Design, rng: np.random.Generator) -> Fit:
        limits = self.settings.enter, self.settings.remove
        steps = list(_steps(*design.beyond_intercepts(), design.freedom, *limits))
        inside: set[int] = set()
        for _, column, _ in steps:
            inside ^= {column}
        used = [*range(design.intercepts), *(design.intercepts + i for i in sorted(inside))]
        position = design.matrix @ design.least_squares
        start = least_squares(design.matrix[:, used], position)
        coefficients = np.zeros(design.matrix.shape[1])
        coefficients[used] = least_squares(
            design.matrix[:, used], design.observed, ratio=design.ratio, start=start
        )
        log: Columns = {
            "step": list(range(1, len(steps) + 1)),
            "action": [action for action, _, _ in steps],
            "predictor": [design.kept[column] for _, column, _ in steps],
            "p": [p for _, _, p in steps],
        }
        model = Model(target=target, rule=design.rule(coefficients))
        return Fit({self.family: model}, tables={"steps": log})


def _steps(
    predictors: Floats, outcome: Floats, freedom: int, enter: float, remove: float
) -> Iterator[tuple[str, int, float]]:
    """Each action, with its column and the p of its partial F test."""
    if not outcome.any():
        return
    both = np.column_stack([predictors, outcome])
    both /= np.linalg.norm(both, axis=0)
    swept = both.T @ both
    inside = np.zeros(predictors.shape[1], dtype=bool)
    for _ in range(2 * len(inside)):  # SPSS's limit
        pivots, unexplained = np.abs(np.diag(swept)[:-1]), max(swept[-1, -1], _PERFECT_FIT)
        change = swept[:-1, -1] ** 2 / np.maximum(pivots, 1e-300)
        left = freedom - inside.sum()
        column = int(np.argmin(np.where(inside, change, np.inf)))
        action, p = "remove", fdtrc(1, left, change[column] * left / unexplained)
        if not (inside[column] and p > remove):
            eligible = ~inside & _tolerated(swept[:-1, :-1], inside)
            column = int(np.argmax(np.where(eligible, change, -np.inf)))
            if not eligible[column] or left < 2:
                return
            after = max(unexplained - change[column], _PERFECT_FIT)
            action, p = "enter", fdtrc(1, left - 1, change[column] * (left - 1) / after)
            if p >= enter:
                return
        swept = _sweep(swept, column)
        inside[column] ^= True
        yield action, column, float(p)


def _tolerated(swept: Floats, inside: np.ndarray) -> np.ndarray:
    """Whether each column, and every one already inside, would keep its tolerance on entry."""
    own = np.maximum(np.diag(swept), 1e-300)
    inflation = own[inside, None] + swept[inside] ** 2 / own
    return (own >= TOLERANCE) & (inflation <= 1 / TOLERANCE).all(axis=0)


def _sweep(matrix: Floats, k: int) -> Floats:
    """Goodnight's sweep, which enters column k, or removes it if it is in."""
    pivot = matrix[k, k]
    swept = matrix - np.outer(matrix[:, k], matrix[k]) / pivot
    swept[k], swept[:, k] = matrix[k] / pivot, -matrix[:, k] / pivot
    swept[k, k] = 1 / pivot
    return swept
