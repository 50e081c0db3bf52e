"""A population of the compiled NSGA-II, driven from Python."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from moeaelp.arrays import Floats
from moeaelp.search.kernels.evaluation import WORST, build_model, evaluate, new_tile
from moeaelp.search.kernels.generation import evolve
from moeaelp.search.kernels.state import Group, from_keys, new_state, to_keys, whole_lanes
from moeaelp.search.kernels.survival import survive
from moeaelp.search.kernels.variation import cross, mutate, select_mates
from moeaelp.search.problem import BoxProblem

# Work is counted in multiply-adds, of which a core does some 3e10 a second.
_WORK_TO_BREED_A_CHILD = 1000
_WORK_OF_A_THREAD = 1e7  # with less, waking the thread costs more than it saves
_WORK_BETWEEN_SIGNALS = 1e9  # Ctrl-C is seen only between calls of a kernel


class Engine:
    """Evaluates and ranks the `first` population; `advance` then runs generations.

    To evaluate elsewhere, give the first population's `values`, and call `breed` and `accept`.
    Threads share out the evaluation of children, and change no result.
    """

    def __init__(
        self,
        problem: BoxProblem,
        first: Floats,
        rng: np.random.Generator,
        threads: int = 1,
        values: Floats | None = None,
    ) -> None:
        self.size = len(first)
        self._unit = float(np.hypot(*problem.sample.objectives(problem.centre[None])[0])) or 1.0
        self._model = build_model(problem, self._unit)
        self._state = new_state(first, problem.xl, problem.xu, rng)
        work = self.size * self._model.eyes * (problem.n_var + 3)
        self._threads = max(1, min(threads, int(work / _WORK_OF_A_THREAD)))
        self._batch = 1 + int(_WORK_BETWEEN_SIGNALS / (work + self.size * _WORK_TO_BREED_A_CHILD))
        self._tile = new_tile(self._state.genes)
        self._fronts = 0
        if values is None:
            self._evaluate(self.size, 0)
            self._survive()
        else:
            self.accept(first, values)
        self._state.children.rows[: self.size] += self.size  # the first rows are the parents' now

    @property
    def variables(self) -> Floats:
        """The population, with f1 ascending."""
        return self._variables_of(self._state.parents)

    @property
    def values(self) -> Floats:
        """The population's objectives, to float32 accuracy."""
        return self._unit * from_keys(self._state.parents.keys[: self.size])

    @property
    def crowding(self) -> Floats:
        return self._state.crowding[: self.size].astype(float)

    def advance(self, generations: int) -> None:
        if self._threads > 1:
            self._advance_with_threads(generations)
            return
        for done in range(0, generations, self._batch):
            batch = min(self._batch, generations - done)
            self._fronts = evolve(self._state, self._model, self._tile, self._fronts, batch)

    def breed(self) -> Floats:
        """The variables of the next generation's children."""
        self._breed()
        return self._variables_of(self._state.children)

    def accept(self, variables: Floats, values: Floats) -> None:
        """Let children with these objectives, none negative, compete with the parents."""
        genes, children = self._state.genes, self._state.children
        genes.table[children.rows[: self.size], : genes.variables] = variables
        children.keys[: self.size] = to_keys(np.minimum(np.abs(values) / self._unit, WORST))
        self._survive()

    def _variables_of(self, group: Group) -> Floats:
        genes = self._state.genes
        return genes.table.take(group.rows[: self.size], axis=0)[:, : genes.variables].astype(float)

    def _breed(self) -> None:
        genes, parents, children, crowding, nursery, _ = self._state
        select_mates(parents, crowding, nursery, self._fronts)
        cross(genes, children, nursery)
        mutate(genes, children, nursery)

    def _advance_with_threads(self, generations: int) -> None:
        share = whole_lanes(-(-self.size // self._threads))
        with ThreadPoolExecutor(self._threads) as pool:
            for _ in range(generations):
                self._breed()
                list(pool.map(partial(self._evaluate, share), range(0, self.size, share)))
                self._survive()

    def _evaluate(self, count: int, start: int) -> None:
        genes, stop = self._state.genes, min(start + count, self.size)
        evaluate(self._model, genes, self._state.children, new_tile(genes), start, stop)

    def _survive(self) -> None:
        genes, parents, children, crowding, _, arena = self._state
        self._fronts = survive(genes, parents, children, crowding, arena, self._fronts)
