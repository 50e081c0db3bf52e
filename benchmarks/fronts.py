"""How good the default front is on awkward cohorts, and how its cost grows.

python benchmarks/fronts.py [quality] [scaling]
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable

import numpy as np
from search_cohorts import KINDS, arguments, invented, simulated
from threadpoolctl import threadpool_limits

from moeaelp.search.arc import Arc, exact_arc
from moeaelp.search.far_end import far_end
from moeaelp.search.front import Front, find_front
from moeaelp.search.indicators import epsilon_gap
from moeaelp.search.least_squares import least_squares
from moeaelp.search.problem import TrainingArrays
from moeaelp.search.warmup import compile_kernels
from moeaelp.search.whitening import linearise, whiten

SIZES = [(30, 1), (30, 10), (55, 10), (50, 30), (100, 30), (500, 3), (500, 30), (5000, 10)]
LONGER = 25


def front_of(sample: TrainingArrays, seed: int = 0, **settings) -> Front:
    return find_front(**arguments(sample), rng=np.random.default_rng(seed), **settings)


def values_of(front: Front) -> np.ndarray:
    return np.column_stack([front.f1, front.f2])


def between_points(sample: TrainingArrays, arc: Arc) -> np.ndarray:
    """The objectives at the arc's points and half way between them."""
    halves = (arc.coefficients[1:] + arc.coefficients[:-1]) / 2
    return sample.objectives(np.vstack([arc.coefficients, halves]))


def measures(sample: TrainingArrays) -> list[float]:
    """The duality gap, and the front's gaps to the arc, a longer search and longer annealing."""
    front = front_of(sample)
    longer = front_of(sample, seed=1, generations=LONGER * front.generations)
    centre = least_squares(**arguments(sample))
    whitened = whiten(*linearise(sample.design, sample.observed, sample.ratio, centre))
    annealed = far_end(sample.design, whitened, np.random.default_rng(2), effort=LONGER)
    references = (between_points(sample, front.arc), values_of(longer), sample.objectives(annealed))
    return [front.duality_gap, *(epsilon_gap(values_of(front), other) for other in references)]


def quality() -> None:
    print(
        "| eyes | predictors | cohorts | worst duality gap (aim 1e-8) | gap to the arc (0.1 %) "
        "| to 25× the generations (1 %) | to 25× the annealing (1 %) |\n" + "|---" * 7 + "|"
    )
    groups = [("all six", [invented(*size, kind) for kind in KINDS]) for size in SIZES]
    groups += [(kind, [invented(50_000, 10, kind)]) for kind in ("skewed", "tied")]
    groups += [("outliers", [invented(50_000, 30, "outliers")])]
    groups += [
        ("three of refraction", [simulated(eyes, "refraction", seed) for seed in range(3)])
        for eyes in (55, 1000)
    ]
    for name, samples in groups:
        eyes, k = samples[0].design.shape
        duality, *gaps = np.max([measures(sample) for sample in samples], axis=0)
        cells = " | ".join(f"{gap:.3%}" for gap in gaps)
        print(f"| {eyes} | {k - 1} | {name} | {duality:.0e} | {cells} |", flush=True)


def seconds(function: Callable, *given, **settings) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        function(*given, **settings)
        times.append(time.process_time() - start)
    return min(times)


def scaling() -> None:
    print("| preset | eyes | population | generations | seconds | times the row above (aim 15) |")
    print("|---" * 6 + "|")
    for preset, steps in (
        ("fast", [(500, 200), (5000, 200), (50_000, 200)]),
        ("fast", [(55, 300), (55, 3000), (55, 30_000)]),
        ("paper", [(55, 300), (55, 3000), (55, 30_000)]),
    ):
        before = None
        for eyes, population in steps:
            budget = {"preset": preset, "population": population, "generations": 200}
            taken = seconds(front_of, simulated(eyes), **budget)
            growth = f"{taken / before:.1f}" if before else ""
            print(
                f"| {preset} | {eyes} | {population} | 200 | {taken:.3f} | {growth} |", flush=True
            )
            before = taken

    print("\n| default fit | eyes | predictors | arc, s | the rest, s | peak of arrays, MB |")
    print("|---" * 6 + "|")
    samples = [("simulated elp", simulated(eyes)) for eyes in (55, 30_000, 50_000)]
    samples += [(kind, invented(50_000, p, kind)) for p in (1, 30) for kind in ("skewed", "tied")]
    for name, sample in samples:
        arc, whole = seconds(exact_arc, sample.design, sample.observed), seconds(front_of, sample)
        tracemalloc.start()
        front_of(sample)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        eyes, k = sample.design.shape
        print(f"| {name} | {eyes} | {k - 1} | {arc:.2g} | {whole - arc:.2g} | {peak:.0f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help="quality, scaling, or by default both")
    parts = {"quality": quality, "scaling": scaling}
    chosen = parser.parse_args().parts or list(parts)
    if unknown := set(chosen) - set(parts):
        parser.error(f"there is no part {min(unknown)}")
    compile_kernels()
    with threadpool_limits(1):
        for part in chosen:
            parts[part]()
            print()
