"""Compile the kernels once, in the parent process, so that workers load them from disk."""

import numpy as np

from moeaelp.search.front import find_front
from moeaelp.search.kernels import annealing, evaluation, generation, survival, variation
from moeaelp.search.kernels.lanes import is_ready

KERNELS = (
    annealing.anneal,
    evaluation.evaluate,
    generation.evolve,
    survival.survive,
    variation.cross,
    variation.mutate,
    variation.select_mates,
)


def is_compiled() -> bool:
    return all(map(is_ready, KERNELS))


def compile_kernels() -> None:
    """Compile every kernel, or load it from the cache, by solving a tiny problem."""
    rng = np.random.default_rng(0)
    find_front(np.ones((8, 1)), rng.normal(size=8), population=8, generations=2, rng=rng)
