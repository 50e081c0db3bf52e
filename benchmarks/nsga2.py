"""The compiled NSGA-II beside genoxide, pygmo and stock pymoo, on one core.

    python benchmarks/nsga2.py [--share 0.1]

All get the paper preset's problem, a random start and the same operator settings. Each peer is
set against our run of the same number of generations. Times are CPU time, set-up included.
"""

import argparse
import time
from collections.abc import Callable

import genoxide
import numpy as np
import pygmo
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.optimize import minimize
from search_cohorts import arguments, simulated
from threadpoolctl import threadpool_limits

from moeaelp.search.arc import exact_arc, local_arc
from moeaelp.search.indicators import epsilon_gap
from moeaelp.search.kernels.evaluation import centred_terms
from moeaelp.search.least_squares import least_squares
from moeaelp.search.nsga2 import CompiledNSGA2
from moeaelp.search.presets import paper_problem
from moeaelp.search.problem import BoxProblem
from moeaelp.search.warmup import compile_kernels


class BlockedObjective:
    """The peers' objective: our engine's centred float32 arithmetic, in NumPy, block by block."""

    def __init__(self, problem: BoxProblem) -> None:
        terms, ratio = centred_terms(problem, unit=1.0)
        self.terms, self.ratio = (np.ascontiguousarray(a.T, np.float32) for a in (terms, ratio))
        eyes = len(terms)
        self.rows = max(16, 32_768 // eyes)
        self.buffers = np.empty((3, self.rows, eyes), np.float32)
        self.weights = np.full(eyes, 1 / eyes, np.float32)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        padded = np.ones((len(x), len(self.terms)), np.float32)
        padded[:, 1:] = x
        values = np.empty((len(x), 2))
        for first in range(0, len(x), self.rows):
            block = padded[first : first + self.rows]
            error, above, below = self.buffers[:, : len(block)]
            np.matmul(block, self.terms, out=error)
            if self.ratio.size:
                a0, a1, a2, b1, b2 = self.ratio
                for result, (c0, c1, c2) in ((above, (a0, a1, a2)), (below, (1, b1, b2))):
                    np.multiply(error, c2, out=result)
                    result += c1
                    result *= error
                    result += c0
                np.divide(above, below, out=error)
            np.abs(error, out=error)
            values[first : first + self.rows, 0] = error @ self.weights
            values[first : first + self.rows, 1] = np.vecdot(error, error)
        values[:, 1] = np.sqrt(np.abs(values[:, 1] / len(self.weights) - values[:, 0] ** 2))
        return values


def ours(problem: BoxProblem, population: int, generations: int) -> np.ndarray:
    result = minimize(problem, CompiledNSGA2(population), ("n_gen", generations), seed=1)
    assert result.algorithm.evaluator.n_eval == population * generations
    return result.X


def with_pymoo(problem: BoxProblem, population: int, generations: int) -> np.ndarray:
    objective = BlockedObjective(problem)

    class Blocked(Problem):
        def _evaluate(self, x, out, *args, **kwargs):
            out["F"] = objective(x)

    blocked = Blocked(n_var=problem.n_var, n_obj=2, xl=problem.xl, xu=problem.xu)
    return minimize(blocked, NSGA2(population), ("n_gen", generations), seed=1).X


def with_genoxide(problem: BoxProblem, population: int, generations: int) -> np.ndarray:
    algorithm = genoxide.Nsga2(
        genoxide.Real(list(zip(problem.xl.tolist(), problem.xu.tolist(), strict=True))),
        objectives=["minimize", "minimize"],
        population_size=population,
        crossover=genoxide.SimulatedBinaryCrossover(15),
        mutation=genoxide.PolynomialMutation(eta=20, rate=1 / problem.n_var),
        mutation_rate=0.9,
        seed=1,
    )
    # genoxide and pygmo do not count the first population as a generation.
    result = algorithm.run(BlockedObjective(problem), batch=True, generations=generations - 1)
    return np.asarray(result.front_genomes)


def with_pygmo(problem: BoxProblem, population: int, generations: int) -> np.ndarray:
    objective, bounds, k = BlockedObjective(problem), (problem.xl, problem.xu), problem.n_var

    class Blocked:
        def fitness(self, x):
            return objective(x[None])[0]

        def batch_fitness(self, flat):
            return objective(flat.reshape(-1, k)).ravel()

        def get_bounds(self):
            return bounds

        def get_nobj(self):
            return 2

    batch = pygmo.bfe(pygmo.member_bfe())
    algorithm = pygmo.nsga2(gen=generations - 1, cr=0.9, eta_c=15, m=1 / k, eta_m=20, seed=1)
    algorithm.set_bfe(batch)
    first = pygmo.population(Blocked(), population, b=batch, seed=1)
    return pygmo.algorithm(algorithm).evolve(first).get_x()


PEERS = {"genoxide": with_genoxide, "pygmo": with_pygmo, "pymoo": with_pymoo}

# Target, eyes, population; then each peer with its generations and the speed-up aimed at.
CASES = [
    (
        ("elp", 55, 3000),
        [("genoxide", 5000, 20), ("genoxide", 100, 20), ("pymoo", 150, 1000), ("pygmo", 30, None)],
    ),
    (("elp", 55, 100), [("genoxide", 5000, 3), ("pymoo", 500, None), ("pygmo", 1000, None)]),
    (("refraction", 55, 3000), [("genoxide", 1000, 3), ("pymoo", 15, None), ("pygmo", 15, None)]),
    (("elp", 5000, 3000), [("genoxide", 200, 1.5), ("pymoo", 15, None), ("pygmo", 15, None)]),
]


def timed(engine: Callable[..., np.ndarray], *settings) -> tuple[float, np.ndarray]:
    """The least CPU time of up to five runs, repeated while they have taken under 3 s."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 3:
        start = time.process_time()
        variables = engine(*settings)
        times.append(time.process_time() - start)
    return min(times), variables


def problem_and_arc(target: str, eyes: int) -> tuple[BoxProblem, np.ndarray]:
    sample = simulated(eyes, target)
    centre = least_squares(**arguments(sample))
    if sample.ratio is None:
        arc = exact_arc(sample.design, sample.observed)
    else:
        arc = local_arc(sample.design, sample.observed, sample.ratio, centre)
    problem = paper_problem(sample, centre, np.hypot(arc.f1[-1], arc.f2[-1]))
    x = np.random.default_rng(0).uniform(problem.xl, problem.xu, (50, problem.n_var)) / 4
    np.testing.assert_allclose(BlockedObjective(problem)(x), problem.evaluate(x), rtol=1e-3)
    return problem, arc.values


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--share", type=float, default=1, help="run this share of the generations")
    share = parser.parse_args().share
    compile_kernels()
    print(
        "| target | eyes | population | generations | peer | peer, ms a generation | ours, ms "
        "| speed-up | aim | peer's search gap | ours |\n" + "|---" * 11 + "|"
    )
    for (target, eyes, population), runs in CASES:
        problem, arc = problem_and_arc(target, eyes)
        for peer, full, aim in runs:
            generations = max(2, round(share * full))
            times, gaps = [], []
            for engine in (PEERS[peer], ours):
                seconds, variables = timed(engine, problem, population, generations)
                times.append(1000 * seconds / generations)
                gaps.append(epsilon_gap(problem.evaluate(variables), arc))
            print(
                f"| {target} | {eyes} | {population} | {generations} | {peer} | {times[0]:.3g} "
                f"| {times[1]:.3g} | {times[0] / times[1]:.1f}× | {f'{aim}×' if aim else ''} "
                f"| {gaps[0]:.2%} | {gaps[1]:.2%} |",
                flush=True,
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
