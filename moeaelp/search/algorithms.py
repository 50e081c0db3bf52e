"""Runs any of the named algorithms on one problem, for one number of evaluations."""

import time
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.optimize import minimize

from moeaelp.arrays import Floats
from moeaelp.errors import InputError
from moeaelp.search.nsga2 import CompiledNSGA2
from moeaelp.search.presets import Budget
from moeaelp.search.problem import BoxProblem, ErrorProblem

_TRACE_POINTS = 30


@dataclass(frozen=True)
class Search:
    """The last solutions, and in `snapshots` the objectives at some generations, counted from 1.

    `seconds` is the processor time of the algorithm alone.
    """

    variables: Floats
    values: Floats
    snapshots: dict[int, Floats]
    evaluations: int
    seconds: float


def run_algorithm(
    name: str, problem: BoxProblem, budget: Budget, first: Floats | None, seed: int, threads: int
) -> Search:
    """`first` is the first population, or None for a random one."""
    checkpoints = np.geomspace(1, budget.generations, _TRACE_POINTS).round().astype(int).tolist()
    snapshots: dict[int, Floats] = {}

    def keep(running: Algorithm) -> None:
        if running.n_gen in checkpoints:
            snapshots[running.n_gen] = running.pop.get("F")

    if name == "nsga2":
        _load_kernels()
        algorithm = CompiledNSGA2(
            budget.population, sampling=first, checkpoints=checkpoints, threads=threads
        )
    else:
        algorithm = _stock(name, budget.population, first)
        algorithm.callback = keep
    start = time.process_time()
    stop = "n_eval", budget.population * budget.generations
    result = minimize(problem, algorithm, stop, seed=seed)
    seconds = time.process_time() - start
    if name == "nsga2":
        variables, values, snapshots = result.X, result.F, result.algorithm.snapshots
    else:
        # NSGA-III's own result keeps only one solution for each direction.
        variables, values = result.pop.get("X", "F")
    snapshots[budget.generations] = values
    return Search(variables, values, snapshots, result.algorithm.evaluator.n_eval, seconds)


@cache
def _load_kernels() -> None:
    """Once in each process, so that the first search is not charged for it."""
    minimize(ErrorProblem([[0], [1], [2]], [0, 2, 1]), CompiledNSGA2(4), ("n_gen", 2), seed=0)


def _stock(name: str, population: int, first: Floats | None) -> Algorithm:
    """One of pymoo's algorithms, with its own default operators."""
    from pymoo.algorithms.moo import moead, nsga2, nsga3, sms, spea2

    options: dict[str, Any] = {} if first is None else {"sampling": first}
    weights = np.linspace(0, 1, population)
    directions = np.column_stack([weights, 1 - weights])
    if name == "pymoo-nsga2":
        return nsga2.NSGA2(population, **options)
    if name == "nsga3":
        return nsga3.NSGA3(directions, **options)
    if name == "moead":
        return moead.MOEAD(directions, **options)
    if name == "sms-emoa":
        return sms.SMSEMOA(population, **options)
    if name == "spea2":
        return spea2.SPEA2(population, **options)
    raise InputError(f"There is no algorithm '{name}'.")
