"""The compiled NSGA-II as a pymoo algorithm."""

import math
import time
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import moocore
import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.core.callback import Callback
from pymoo.core.population import Population
from pymoo.core.result import Result
from pymoo.termination.max_eval import MaximumFunctionCallTermination
from pymoo.termination.max_gen import MaximumGenerationTermination

from moeaelp.arrays import Floats
from moeaelp.errors import InputError
from moeaelp.search.engine import Engine
from moeaelp.search.problem import BoxProblem


class CompiledNSGA2(Algorithm):
    """NSGA-II with pymoo's default operators, for an `ErrorProblem`.

    `sampling` holds the first population's variables; by default they are uniform in the box.
    At each generation in `checkpoints`, the population's objectives are kept in `snapshots`.
    With a stop by "n_gen" or "n_eval" and nothing that watches, generations run without a return
    to Python. Callbacks, history and other terminations see every generation, at pymoo's speed.

    >>> from pymoo.optimize import minimize
    >>> from moeaelp.search.problem import ErrorProblem
    >>> problem = ErrorProblem([[0], [1], [2], [3], [4]], [1, 2, 6, 7, 7])
    >>> result = minimize(problem, CompiledNSGA2(100), ("n_gen", 200), seed=1)
    >>> result.algorithm.evaluator.n_eval, result.F.shape[1]
    (20000, 2)
    """

    is_initialized: bool

    def __init__(
        self,
        pop_size: int = 100,
        *,
        sampling: Floats | None = None,
        checkpoints: Iterable[int] = (),
        threads: int = 1,
    ) -> None:
        if pop_size < 2:
            raise InputError(f"The population must be at least 2, not {pop_size}.")
        super().__init__()
        self.pop_size, self.sampling, self.threads = pop_size, sampling, threads
        self.checkpoints = frozenset(checkpoints)
        self.snapshots: dict[int, Floats] = {}

    # pymoo's one object for each individual costs more than a hundred generations, so these two
    # are built only when someone reads them.
    pop = cached_property(lambda self: self._current.pop)
    opt = cached_property(lambda self: self._current.opt)

    def next(self) -> None:
        """Take one step. pymoo's own `next` would build `opt` every time, which is slow."""
        if self.is_initialized:
            self._advance()
        else:
            self._initialize()
            self._initialize_advance()
            self.is_initialized = True
        self._post_advance()
        if not self.has_next():
            self.finalize()

    def result(self) -> Result:
        result = self._current
        result.start_time, result.end_time = self.start_time, time.time()
        result.exec_time = result.end_time - result.start_time
        result.history, result.data = self.history, self.data
        return result

    def _setup(self, problem: Any, **kwargs: Any) -> None:
        if not isinstance(problem, BoxProblem):
            raise InputError("CompiledNSGA2 solves an ErrorProblem; use pymoo's NSGA2 for others.")

    def _initialize_advance(self, infills: None = None, **kwargs: Any) -> None:
        problem, shape = self.problem, (self.pop_size, self.problem.n_var)
        if self.sampling is None:
            first = self.random_state.uniform(problem.xl, problem.xu, shape)
        else:
            first = np.asarray(self.sampling, dtype=float)
            if first.shape != shape or not np.all((problem.xl <= first) & (first <= problem.xu)):
                raise InputError(f"sampling must have shape {shape} and lie within the bounds.")
        self._engine = Engine(problem, first, self.random_state, self.threads)
        self.evaluator.n_eval += self.pop_size

    def _advance(self, infills: None = None, **kwargs: Any) -> None:
        generations = self._next_stop() - self.n_gen + 1
        self._engine.advance(generations)
        self.n_gen += generations - 1  # pymoo adds the last one itself
        self.evaluator.n_eval += generations * self.pop_size

    def _next_stop(self) -> int:
        """The next generation at which a checkpoint, a callback or the termination must run."""
        termination, last = self.termination, math.inf
        if type(termination) is MaximumGenerationTermination:
            last = termination.n_max_gen or math.inf
        elif type(termination) is MaximumFunctionCallTermination:
            last = (termination.n_max_evals or math.inf) / self.pop_size
        is_watched = (
            type(self.callback) is not Callback
            or self.save_history
            or self.display.verbose
            or self.display.progress
        )
        if is_watched or last == math.inf:
            return self.n_gen
        stops = [math.ceil(last), *self.checkpoints]
        return min((stop for stop in stops if stop >= self.n_gen), default=self.n_gen)

    def _set_optimum(self) -> None:
        for stale in ("pop", "opt", "_current"):
            self.__dict__.pop(stale, None)
        if self.n_gen in self.checkpoints:
            self.snapshots[self.n_gen] = self._engine.values

    @cached_property
    def _current(self) -> "_PopulationResult":
        return _PopulationResult(self.problem, self._engine.variables, self._engine.crowding)


class _PopulationResult(Result):
    """A population with its objectives in float64. X and F are its non-dominated part."""

    def __init__(self, problem: BoxProblem, variables: Floats, crowding: Floats) -> None:
        super().__init__()
        del self.pop, self.opt
        variables = variables.clip(problem.xl, problem.xu)  # float32 rounds the bounds
        values = problem.sample.objectives(problem.coefficients(variables))
        ranks = moocore.pareto_rank(np.nan_to_num(values, nan=np.finfo(float).max))
        self._columns = {"X": variables, "F": values, "rank": ranks, "crowding": crowding}
        self.problem, self.X, self.F = problem, variables[ranks == 0], values[ranks == 0]
        self.CV = np.zeros((len(self.X), 1))
        self.G = self.H = np.zeros((len(self.X), 0))

    @cached_property
    def pop(self) -> Population:
        return Population.new(**self._columns)

    @cached_property
    def opt(self) -> Population:
        return self.pop[self._columns["rank"] == 0]
