"""One search, from training arrays to a front with its certificate."""

from dataclasses import dataclass

import numpy as np
from pymoo.optimize import minimize

from moeaelp.arrays import Bools, Floats, Ints
from moeaelp.search.arc import Arc, exact_arc, local_arc
from moeaelp.search.far_end import far_end, signed_line
from moeaelp.search.indicators import epsilon_gap, hypervolume, non_dominated
from moeaelp.search.least_squares import least_squares
from moeaelp.search.nsga2 import CompiledNSGA2
from moeaelp.search.objectives import check_error_kind
from moeaelp.search.presets import Budget, fast_problem, paper_problem
from moeaelp.search.problem import TrainingArrays
from moeaelp.search.whitening import Whitened, linearise, whiten

# A certified point is within this share of the exact front, in both objectives.
CERTIFIED_WITHIN = 1e-3
_TRACE_POINTS = 30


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


def find_front(
    design: Floats,
    observed: Floats,
    *,
    ratio: Floats | None = None,
    start: Floats | None = None,
    errors: str = "absolute",
    preset: str = "fast",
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
    whitened = whiten(*linearise(design, observed, ratio, centre))
    arc, kind = _reference(sample, centre)
    rmse = float(np.hypot(arc.f1[-1], arc.f2[-1]))
    if _is_one_point(sample, whitened):
        return _without_search(Arc.at(centre, sample.objectives(centre[None])[0]), kind, budget)

    if preset == "fast":
        seeds, seed_values = _seeds(sample, whitened, arc, rng)
        problem, first = fast_problem(sample, whitened, seeds, seed_values, budget.population)
    else:
        problem, first = paper_problem(sample, centre, rmse), None
    checkpoints = np.geomspace(1, budget.generations, _TRACE_POINTS).round().astype(int).tolist()
    algorithm = CompiledNSGA2(
        budget.population, sampling=first, checkpoints=checkpoints, threads=threads
    )
    result = minimize(problem, algorithm, ("n_gen", budget.generations), seed=rng.integers(2**63))
    coefficients, values = problem.coefficients(result.X), result.F
    trace = _trace(result.algorithm.snapshots | {budget.generations: values}, arc, kind, rmse)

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
        evaluations=result.algorithm.evaluator.n_eval,
    )


def _reference(sample: TrainingArrays, centre: Floats) -> tuple[Arc, str]:
    """The arc and its kind. `centre` is least squares."""
    if sample.errors == "signed":
        values = sample.objectives(centre[None])[0]
        if sample.ratio is None:
            return Arc.at(centre, values), "exact"
        return Arc.at(centre, values, duality_gap=np.nan), "none"
    if sample.ratio is None:
        return exact_arc(sample.design, sample.observed), "exact"
    return local_arc(sample.design, sample.observed, sample.ratio, centre), "local"


def _is_one_point(sample: TrainingArrays, whitened: Whitened) -> bool:
    if sample.ratio is None:
        return whitened.rmse == 0 or sample.errors == "signed"
    # The outcome is a difference of terms far larger than itself, so its rounding is too.
    return whitened.rmse <= 1e-11 * max(1.0, float(np.abs(sample.observed).max()))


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


def _seeds(
    sample: TrainingArrays, whitened: Whitened, arc: Arc, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The non-dominated points known before the search, and their objectives."""
    beyond = (
        far_end(sample.design, whitened, rng)
        if sample.errors == "absolute"
        else signed_line(whitened)
    )
    values = np.vstack([arc.values, sample.objectives(beyond)])
    kept = non_dominated(values)
    return np.vstack([arc.coefficients, beyond])[kept], values[kept]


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
