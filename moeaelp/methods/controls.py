"""The plain controls, which show what is gained without any search."""

import numpy as np

from moeaelp.arrays import Floats
from moeaelp.methods.design import Design
from moeaelp.methods.fitted import LinearMethod

RIDGE_PENALTIES = np.logspace(-3, 5, 49)  # on predictors of unit SD


class LeastSquares(LinearMethod):
    def solve(self, design: Design, rng: np.random.Generator) -> Floats:
        return design.least_squares


class LeastAbsolute(LinearMethod):
    def solve(self, design: Design, rng: np.random.Generator) -> Floats:
        from moeaelp.search.arc import least_absolute  # loads numba, which ols and ridge avoid

        return least_absolute(
            design.matrix, design.observed, ratio=design.ratio, start=design.least_squares
        )


class Ridge(LinearMethod):
    """The penalty of least leave-one-out squared error. No lens's intercept is penalised."""

    def solve(self, design: Design, rng: np.random.Generator) -> Floats:
        predictors, outcome = design.beyond_intercepts()
        scale = np.sqrt(np.mean(predictors**2, axis=0))
        u, singular, vt = np.linalg.svd(predictors / scale, full_matrices=False)
        kept = singular[:, None] ** 2 / (singular[:, None] ** 2 + RIDGE_PENALTIES)
        projection = u.T @ outcome
        unfitted = 1 - design.by_lens.leverage(np.ones(len(u)))[:, None] - u**2 @ kept
        residuals = outcome[:, None] - u @ (kept * projection[:, None])
        can_be_left_out = unfitted[:, -1] > 1e-9  # not a lens model's only eye
        left_out = residuals[can_be_left_out] / unfitted[can_be_left_out]
        best = np.argmin(np.sum(left_out**2, axis=0))
        return design.with_intercepts(vt.T @ (kept[:, best] * projection / singular) / scale)
