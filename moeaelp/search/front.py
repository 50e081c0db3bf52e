"""One search, from training arrays to a front with its certificate."""

from dataclasses import dataclass

import numpy as np

from moeaelp.arrays import Bools, Floats, Ints
from moeaelp.search.algorithms import Search, run_algorithm
from moeaelp.search.arc import Arc
from moeaelp.search.indicators import epsilon_gap, hypervolume, non_dominated
from moeaelp.search.least_squares import least_squares
from moeaelp.search.objectives import TrainingArrays, check_error_kind
from moeaelp.search.presets import Budget, fast_problem, paper_problem
from moeaelp.search.reference import Reference

# A certified point is within this share of the exact front, in both objectives.
CERTIFIED_WITHIN = 1e-3


@dataclass(frozen=True)
class Trace:
    """The search's own population at some generations, counted from 1.

    `hypervolume` is the share that it dominates of the square from 0 to twice the least RMSE.
    """

    generation: Ints
    search_gap: Floats
    hypervolume: Floats


@dataclass(frozen=True)
class Front:
    """Non-dominated solutions with f1 ascending, and what is known about their quality.

    `arc_kind` is "exact" for a linear target. For a ratio it is "local", a reference that proves
    nothing, or with signed errors "none": `arc` then holds least squares alone and both gaps are
    NaN. Only an exact arc makes points `certified`. `search_gap` is the multiplicative epsilon
    of the search's own last population against the arc, minus one. A front that is known to be
    one point needs no search, and has 0 generations and evaluations.
    """

    coefficients: Floats
    f1: Floats
    f2: Floats
    certified: Bools
    arc: Arc
    arc_kind: str
    duality_gap: float
    search_gap: float
    trace: Trace
    population: int
    generations: int
    evaluations: int
    reference: Reference | None = None
    search: Search | None = None


def find_front(
    design: Floats,
    observed: Floats,
    *,
    ratio: Floats | None = None,
    start: Floats | None = None,
    errors: str = "absolute",
    preset: str = "fast",
    algorithm: str = "nsga2",
    population: int | None = None,
    generations: int | None = None,
    rng: np.random.Generator,
    threads: int = 1,
) -> Front:
    """The front of the two objectives over coefficients, where position = design @ coefficients.

    `design` is (eyes, k), of full column rank, and its first column is all ones. An error is
    observed − position, or with `ratio` (see `outcome_and_slope`) observed − outcome, and then
    `start` gives rough coefficients. The result depends on `rng` and never on `threads`.

    "fast" searches whitened variables from the arc and the far end, and returns the best of all
    three. "paper" searches z-scored coefficients from a random start, and returns only that.
    """
    check_error_kind(errors)
    budget = Budget.of(preset, len(observed), population, generations)
    design, observed = np.asarray(design, dtype=float), np.asarray(observed, dtype=float)
    sample = TrainingArrays(design, observed, ratio, errors)
    centre = least_squares(design, observed, ratio=ratio, start=start)
    reference = Reference.around(sample, centre)
    arc, kind, rmse = reference.arc, reference.kind, reference.rmse
    if reference.is_one_point:
        return _without_search(Arc.at(centre, sample.objectives(centre[None])[0]), kind, budget)

    if preset == "fast":
        seeds, seed_values = reference.points(rng)
        problem, first = fast_problem(
            sample, reference.whitened, seeds, seed_values, budget.population
        )
    else:
        problem, first = paper_problem(sample, centre, rmse), None
    search = run_algorithm(algorithm, problem, budget, first, int(rng.integers(2**63)), threads)
    coefficients, values = problem.coefficients(search.variables), search.values
    trace = _trace(search.snapshots, arc, kind, rmse)

    if preset == "fast":
        # Between its points the exact arc is a line that dominates whatever else lies there.
        is_new = values[:, 0] > (arc.f1[-1] if kind == "exact" else -np.inf)
        coefficients = np.vstack([seeds, coefficients[is_new]])
        values = np.vstack([seed_values, values[is_new]])
    kept = non_dominated(values)
    f1, f2 = values[kept, 0], values[kept, 1]
    return Front(
        coefficients=coefficients[kept],
        f1=f1,
        f2=f2,
        certified=_is_near(arc, f1, f2) & (kind == "exact"),
        arc=arc,
        arc_kind=kind,
        duality_gap=arc.duality_gap,
        search_gap=float(trace.search_gap[-1]),
        trace=trace,
        population=budget.population,
        generations=budget.generations,
        evaluations=search.evaluations,
        reference=reference,
        search=search,
    )


def _without_search(arc: Arc, kind: str, budget: Budget) -> Front:
    nothing = np.empty(0)
    return Front(
        coefficients=arc.coefficients,
        f1=arc.f1,
        f2=arc.f2,
        certified=np.array([kind == "exact"]),
        arc=arc,
        arc_kind=kind,
        duality_gap=np.nan if kind == "none" else 0.0,
        search_gap=np.nan if kind == "none" else 0.0,
        trace=Trace(np.empty(0, dtype=np.int64), nothing, nothing),
        population=budget.population,
        generations=0,
        evaluations=0,
    )


def _trace(snapshots: dict[int, Floats], arc: Arc, kind: str, rmse: float) -> Trace:
    fronts = [values[non_dominated(values)] for values in snapshots.values()]
    reference = arc.values
    gaps = [np.nan if kind == "none" else epsilon_gap(values, reference) for values in fronts]
    volumes = [hypervolume(values, rmse) for values in fronts]
    return Trace(np.array(list(snapshots), dtype=np.int64), np.array(gaps), np.array(volumes))


def _is_near(arc: Arc, f1: Floats, f2: Floats) -> Bools:
    """Whether a point is in the arc's range of f1, and no arc point is clearly better in both."""
    factor = 1 + CERTIFIED_WITHIN
    least_f2 = np.interp(f1 / factor, arc.f1, arc.f2, left=np.inf)
    return (f1 <= arc.f1[-1]) & (f2 / factor <= least_f2)
