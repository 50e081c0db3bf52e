"""The lasso: the control for pareto-sparse, which drops predictors by shrinking them all."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV

from moeaelp.arrays import Eyes, Floats, Ints
from moeaelp.methods.design import Design
from moeaelp.methods.method import Fit
from moeaelp.methods.model import Model
from moeaelp.methods.rules import columns
from moeaelp.methods.selecting.candidates import (
    Candidates,
    SelectingMethod,
    inner_folds,
    patient_numbers,
)
from moeaelp.targets import Target

_PENALTIES_A_DECADE = 10


class Lasso(SelectingMethod):
    """The penalty of least cross-validated squared error. Forced predictors are not penalised."""

    def learn(self, eyes: Eyes, target: Target, design: Design, rng: np.random.Generator) -> Fit:
        candidates = Candidates.of(eyes, design, self.predictors)
        slopes = lasso_slopes(candidates.table, inner_folds(patient_numbers(eyes), rng))
        active = tuple(name for name, slope in zip(candidates.names, slopes, strict=True) if slope)
        position = columns(eyes, active) @ slopes[slopes != 0]

        # Active columns can be linear in each other, and the design then keeps only some.
        chosen = Design.of(eyes, target, (*design.kept, *active))
        coefficients = np.linalg.lstsq(chosen.matrix, position)[0]
        linear, free = chosen.linearised(), chosen.intercepts + len(design.kept)
        rest = linear.observed - linear.matrix @ coefficients
        coefficients[:free] += np.linalg.lstsq(linear.matrix[:, :free], rest)[0]
        rule = self.with_zeros(chosen.rule(coefficients))
        return Fit({self.family: Model(target=target, rule=rule)})


def lasso_slopes(table: Floats, folds: list[Ints]) -> Floats:
    """The slopes of the last column on the others, which are penalised as if of equal SD."""
    scale = np.sqrt(np.mean(table**2, axis=0))
    used, slopes = np.flatnonzero(scale[:-1]), np.zeros(len(scale) - 1)
    if not (len(used) and scale[-1]) or len(folds) < 2:
        return slopes
    # With few eyes for each candidate, a penalty near 0 would only fit the noise, and slowly.
    decades = 2 if len(table) < 2 * len(used) else 3
    rows = np.arange(len(table))
    search = LassoCV(
        alphas=1 + decades * _PENALTIES_A_DECADE,
        eps=10.0**-decades,
        fit_intercept=False,
        precompute=True,
        cv=[(np.delete(rows, fold), fold) for fold in folds],
    )
    with warnings.catch_warnings():
        # Near-copies among the candidates delay convergence of their slopes, but not of the fit.
        warnings.simplefilter("ignore", ConvergenceWarning)
        search.fit(table[:, used] / scale[used], table[:, -1] / scale[-1])
    slopes[used] = search.coef_ * scale[-1] / scale[used]
    return slopes
