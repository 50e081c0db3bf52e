"""The two objectives as a bounded pymoo problem."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pymoo.core.problem import Problem

from moeaelp.arrays import Floats
from moeaelp.errors import InputError
from moeaelp.search.objectives import TrainingArrays, check_error_kind
from moeaelp.search.whitening import whiten

# Half the width of ErrorProblem's box, in least-squares RMSEs.
_HALF_WIDTH = 2.0


class BoxProblem(Problem):
    """A sample's objectives over variables x in a box, where coefficients = centre + x @ axes."""

    def __init__(
        self, sample: TrainingArrays, centre: Floats, axes: Floats, lower: Floats, upper: Floats
    ) -> None:
        super().__init__(n_var=len(centre), n_obj=2, xl=lower, xu=upper, vtype=float)
        self.sample, self.centre, self.axes = sample, centre, axes

    def coefficients(self, x: ArrayLike) -> Floats:
        """The intercept and then the slopes, in the data's own units, for one x or rows of them."""
        variables = _numbers("x", x)
        if variables.shape[-1:] != (self.n_var,):
            raise InputError(f"x must have {self.n_var} variables, not shape {variables.shape}.")
        return self.centre + variables @ self.axes

    def _evaluate(self, x: Floats, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        out["F"] = self.sample.objectives(self.centre + x @ self.axes)


class ErrorProblem(BoxProblem):
    """The mean and the SD of the errors of y ≈ intercept + X @ slopes, for any pymoo algorithm.

    X has a row for each eye and no intercept column. With `errors="absolute"` the objectives are
    the mean and SD of |e|; with "signed", |mean e| and the SD of e. Both are in y's units.

    The variables are whitened: x = 0 is least squares, and a step of 1 along any axis moves the
    predictions by one RMSE. Each runs from −2 to 2. `coefficients` turns them into an equation.

    `pareto_front()` is the reference front: exact from the least mean to least squares, and beyond
    that the best that annealing finds, which an algorithm may slightly beat.

    >>> problem = ErrorProblem([[0], [1], [2], [3]], [1, 2, 6, 7])
    >>> problem.coefficients([0, 0]).round(6)
    array([0.7, 2.2])
    """

    def __init__(self, X: ArrayLike, y: ArrayLike, errors: str = "absolute") -> None:
        check_error_kind(errors)
        predictors, observed = checked_arrays(X, y)
        design = _with_intercept(predictors)
        whitened = whiten(design, observed)
        bound = np.full(design.shape[1], _HALF_WIDTH)
        axes = whitened.axes * np.sqrt(len(observed))
        super().__init__(
            TrainingArrays(design, observed, errors=errors), whitened.centre, axes, -bound, bound
        )

    def _calc_pareto_front(self, *args: Any, **kwargs: Any) -> Floats:
        from moeaelp.search.reference import Reference  # stock algorithms need no kernels

        return Reference.around(self.sample, self.centre).front()


def checked_arrays(X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    predictors, observed = _numbers("X", X), _numbers("y", y)
    if predictors.ndim != 2 or not len(predictors):
        raise InputError(f"X must have a row for each eye, not shape {predictors.shape}.")
    eyes = len(predictors)
    if observed.shape != (eyes,):
        raise InputError(f"y must have shape ({eyes},), one value an eye, not {observed.shape}.")
    return predictors, observed


def _with_intercept(predictors: Floats) -> Floats:
    eyes, count = predictors.shape
    if eyes <= count:
        raise InputError(f"{count + 1} coefficients need at least as many eyes, not {eyes}.")
    design = np.column_stack([np.ones(eyes), predictors])
    lengths = np.linalg.norm(design, axis=0)
    if not lengths.all() or np.linalg.matrix_rank(design / lengths) <= count:
        raise InputError(
            "A column of X is constant or a combination of others. Leave it out; "
            "the intercept is added for you."
        )
    return design


def _numbers(name: str, values: ArrayLike) -> Floats:
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers only, in rows of one length.") from None
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds a missing or infinite value.")
    return array
