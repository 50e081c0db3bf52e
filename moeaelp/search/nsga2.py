"""The compiled NSGA-II as a pymoo algorithm."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from pymoo.core.population import Population

from moeaelp.arrays import Floats
from moeaelp.errors import InputError
from moeaelp.search.engine import Engine
from moeaelp.search.problem import BoxProblem
from moeaelp.search.stepping import CompiledAlgorithm, PopulationResult


class CompiledNSGA2(CompiledAlgorithm):
    """NSGA-II with pymoo's default operators, for an `ErrorProblem`.

    `sampling` holds the first population's variables; by default they are uniform in the box.
    At each generation in `checkpoints`, the population's objectives are kept in `snapshots`.
    `minimize` runs at full speed unless something watches each generation. `next()`, or `ask()`
    and `tell()`, take one generation at a time.

    >>> from pymoo.optimize import minimize
    >>> from moeaelp.search.problem import ErrorProblem
    >>> problem = ErrorProblem([[0], [1], [2], [3], [4]], [1, 2, 6, 7, 7])
    >>> result = minimize(problem, CompiledNSGA2(100), ("n_gen", 200), seed=1)
    >>> result.algorithm.evaluator.n_eval, result.F.shape[1]
    (20000, 2)
    """

    def __init__(
        self,
        pop_size: int = 100,
        *,
        sampling: Floats | None = None,
        checkpoints: Iterable[int] = (),
        threads: int = 1,
        seed: int | None = None,
        **options: Any,
    ) -> None:
        if pop_size < 2:
            raise InputError(f"The population must be at least 2, not {pop_size}.")
        super().__init__(checkpoints, seed=seed, **options)
        self.pop_size, self.sampling, self.threads = pop_size, sampling, threads
        self.snapshots: dict[int, Floats] = {}

    def _setup(self, problem: Any, **kwargs: Any) -> None:
        if not isinstance(problem, BoxProblem):
            raise InputError("CompiledNSGA2 solves an ErrorProblem; use pymoo's NSGA2 for others.")

    def _start(self) -> None:
        self._engine = Engine(self.problem, self._first(), self.random_state, self.threads)

    def _evolve(self, generations: int) -> None:
        self._engine.advance(generations)

    def _population(self) -> PopulationResult:
        problem, variables = self.problem, self._within_bounds(self._engine.variables)
        values = problem.sample.objectives(problem.coefficients(variables))
        return PopulationResult(problem, variables, values, crowding=self._engine.crowding)

    def _set_optimum(self) -> None:
        super()._set_optimum()
        if self.n_gen in self.checkpoints:
            self.snapshots[self.n_gen] = self._engine.values

    # pymoo calls the next four from `ask` and `tell`.

    def _initialize_infill(self) -> Population:
        # Rounded as the engine keeps them, or an unchanged child would not tie with its parent.
        return Population.new(X=self._within_bounds(self._first().astype(np.float32)))

    def _initialize_advance(self, infills: Population | None = None, **kwargs: Any) -> None:
        first, values = self._told(infills)
        self._engine = Engine(self.problem, first, self.random_state, self.threads, values)

    def _infill(self) -> Population:
        return Population.new(X=self._within_bounds(self._engine.breed()))

    def _advance(self, infills: Population | None = None, **kwargs: Any) -> None:
        self._engine.accept(*self._told(infills))

    def _told(self, infills: Population | None) -> tuple[Floats, Floats]:
        if not isinstance(infills, Population) or len(infills) != self.pop_size:
            raise InputError(f"tell needs all {self.pop_size} individuals that ask gave.")
        values = infills.get("F")
        if values.shape != (self.pop_size, 2) or not np.all(values >= 0):
            raise InputError("Evaluate every individual on the problem before calling tell.")
        return self._checked("The individuals told", infills.get("X")), values

    def _first(self) -> Floats:
        if self.sampling is not None:
            return self._checked("sampling", self.sampling)
        lower, upper = self.problem.bounds()
        return lower + (upper - lower) * self.random_state.random((self.pop_size, len(lower)))

    def _checked(self, name: str, variables: Any) -> Floats:
        shape = self.pop_size, self.problem.n_var
        if np.shape(variables) != shape or np.any(self._within_bounds(variables) != variables):
            raise InputError(f"{name} must have shape {shape} and lie within the bounds.")
        return np.asarray(variables, dtype=float)

    def _within_bounds(self, variables: Floats) -> Floats:
        """The engine's float32 rounds the bounds."""
        return np.clip(variables, self.problem.xl, self.problem.xu)
