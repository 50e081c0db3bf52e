"""Subset selection as a pymoo problem, and the compiled search as a pymoo algorithm."""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike
from pymoo.core.problem import Problem

from moeaelp.arrays import Bools
from moeaelp.errors import InputError
from moeaelp.search.best_subsets.archive import MOST_TRIED, Archive, correlations
from moeaelp.search.problem import checked_arrays
from moeaelp.search.stepping import CompiledAlgorithm, PopulationResult


class SubsetProblem(Problem):
    """Which columns of X to keep in y ≈ intercept + X @ slopes, for any binary pymoo algorithm.

    A variable is true where its column is kept. The objectives are the RMSE of least squares on
    the kept columns, and their number. X may have more columns than rows.
    """

    def __init__(self, X: ArrayLike, y: ArrayLike) -> None:
        both = np.column_stack(checked_arrays(X, y))
        both -= both[0].copy()  # so that a constant column becomes exactly zero
        both -= both.mean(axis=0)
        super().__init__(n_var=both.shape[1] - 1, n_obj=2, xl=0, xu=1, vtype=bool)
        self.products, self._variance = both.T @ both, float(both[:, -1].var())
        self._gram = correlations(self.products)

    def _evaluate(self, x: Bools, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        gram, values = self._gram, []
        for kept in map(np.flatnonzero, x):
            # The small ridge lets dependent columns through, at a far lower cost than an SVD.
            inner = gram[np.ix_(kept, kept)] + 1e-12 * np.eye(len(kept))
            unexplained = 1 - gram[-1, kept] @ np.linalg.solve(inner, gram[-1, kept])
            values.append((np.sqrt(max(unexplained, 0) * self._variance), len(kept)))
        out["F"] = np.array(values)


class CompiledSubsetSearch(CompiledAlgorithm):
    """The search of `moeaelp select`, for a `SubsetProblem`: the best subset of each size.

    With `certify`, the first generation also tries every subset of the smallest sizes, up to
    `certified_up_to`. An evaluation is one child with its exchanges, or one subset so tried.

    >>> from pymoo.optimize import minimize
    >>> X = np.random.default_rng(0).normal(size=(30, 100))
    >>> problem = SubsetProblem(X, X[:, 7] - X[:, 42])
    >>> result = minimize(problem, CompiledSubsetSearch(2), ("n_gen", 20), seed=1)
    >>> np.flatnonzero(result.X[2]).tolist()
    [7, 42]
    """

    def __init__(self, max_terms: int = 10, *, certify: bool = True, **options: Any) -> None:
        if max_terms < 1:
            raise InputError(f"max_terms must be at least 1, not {max_terms}.")
        super().__init__(**options)
        self.max_terms, self.certify = max_terms, certify

    @property
    def certified_up_to(self) -> int:
        return self._archive.certified_up_to

    def infill(self) -> NoReturn:
        raise InputError(
            "CompiledSubsetSearch does not support ask and tell, since it scores each child while "
            "it builds it. Step it with next(), or run it with minimize."
        )

    def _setup(self, problem: Any, **kwargs: Any) -> None:
        if not isinstance(problem, SubsetProblem):
            raise InputError("CompiledSubsetSearch solves only a SubsetProblem.")
        self.pop_size = min(self.max_terms, problem.n_var)

    def _start(self) -> None:
        self._archive = Archive(self.problem.products, self.max_terms, self.random_state)
        if self.certify:
            self.evaluator.n_eval += self._archive.certify(MOST_TRIED)
        self._evolve(1)

    def _evolve(self, generations: int) -> None:
        self._archive.advance(generations)

    def _population(self) -> PopulationResult:
        subsets = self._archive.best
        kept = np.zeros((len(subsets), self.problem.n_var), dtype=bool)
        for row, subset in zip(kept, subsets, strict=True):
            row[list(subset.columns)] = True
        return PopulationResult(self.problem, kept, self.problem.evaluate(kept))
