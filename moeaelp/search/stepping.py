"""What the compiled searches share as pymoo algorithms: how they step, and what they return."""

import copy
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
from pymoo.core.problem import Problem
from pymoo.core.result import Result
from pymoo.termination.max_eval import MaximumFunctionCallTermination
from pymoo.termination.max_gen import MaximumGenerationTermination

from moeaelp.arrays import Floats
from moeaelp.errors import InputError

_PYMOO_OPTIONS = ("seed", "termination", "callback", "save_history", "evaluator")


class PopulationResult(Result):
    """A population, of which X and F are the non-dominated part."""

    def __init__(self, problem: Problem, X: np.ndarray, F: Floats, **others: np.ndarray) -> None:
        super().__init__()
        del self.pop, self.opt
        self._comparable = np.nan_to_num(F, nan=np.finfo(float).max)
        self._is_best = moocore.is_nondominated(self._comparable, keep_weakly=True)
        self._columns = {"X": X, "F": F, **others}
        self.problem, self.X, self.F = problem, X[self._is_best], F[self._is_best]
        self.CV = np.zeros((len(self.X), 1))
        self.G = self.H = np.zeros((len(self.X), 0))

    @cached_property
    def pop(self) -> Population:
        return Population.new(**self._columns, rank=moocore.pareto_rank(self._comparable))

    @cached_property
    def opt(self) -> Population:
        return self.pop[self._is_best]


class CompiledAlgorithm(Algorithm):
    """An algorithm whose generations run in a kernel, and evaluate `pop_size` children each.

    `next()` runs one generation. `run()`, which `minimize` calls, runs many without a return to
    Python, if it stops by "n_gen" or "n_eval" and no callback, history or display watches it.
    """

    is_initialized: bool
    pop_size: int

    def __init__(self, checkpoints: Iterable[int] = (), **options: Any) -> None:
        if unknown := [name for name in options if name not in _PYMOO_OPTIONS]:
            raise InputError(
                f"{type(self).__name__} does not support {unknown[0]}=, since its operators are "
                f"compiled. Of pymoo's options it takes {', '.join(_PYMOO_OPTIONS)}."
            )
        super().__init__(**options)
        del self.pop, self.opt
        self.checkpoints = frozenset(checkpoints)

    # pymoo's one object for each individual costs more than a hundred generations, so these two
    # are built only when someone reads them.
    pop = cached_property(lambda self: self._current.pop if self.is_initialized else None)
    opt = cached_property(lambda self: self._current.opt if self.is_initialized else None)

    def _start(self) -> None:
        """Make and evaluate the first generation."""
        raise NotImplementedError

    def _evolve(self, generations: int) -> None:
        raise NotImplementedError

    def _population(self) -> PopulationResult:
        raise NotImplementedError

    def run(self) -> Result:
        while self.has_next():
            self._step(self._next_stop() - self.n_gen + 1 if self.is_initialized else 1)
        return self.result()

    def next(self) -> None:
        self._step(1)

    def result(self) -> Result:
        # `minimize` points the result to the algorithm. Without a copy that would be a cycle, and
        # the engine's memory would wait for the garbage collector.
        result = copy.copy(self._current)
        result.start_time, result.end_time = self.start_time, time.time()
        result.exec_time = result.end_time - result.start_time
        result.history, result.data = self.history, self.data
        return result

    def _step(self, generations: int) -> None:
        if self.problem is None:
            raise InputError("Call setup(problem) before next().")
        if self.is_initialized:
            self._evolve(generations)
            self.n_gen += generations - 1  # pymoo adds the last one itself
        else:
            self._initialize()
            self._start()
            self.is_initialized = True
        self.evaluator.n_eval += generations * self.pop_size
        self._post_advance()
        if not self.has_next():
            self.finalize()

    def _next_stop(self) -> int:
        """The next generation at which a checkpoint, a callback or the termination must run."""
        termination, last = self.termination, math.inf
        if type(termination) is MaximumGenerationTermination:
            last = termination.n_max_gen or math.inf
        elif type(termination) is MaximumFunctionCallTermination:
            left = (termination.n_max_evals or math.inf) - self.evaluator.n_eval
            last = self.n_gen - 1 + left / self.pop_size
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

    @cached_property
    def _current(self) -> PopulationResult:
        return self._population()
