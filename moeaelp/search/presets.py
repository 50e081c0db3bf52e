"""The two ways to set up the search: its variables, its box, its start and its budget."""

from dataclasses import dataclass

import numpy as np

from moeaelp.arrays import Floats
from moeaelp.errors import InputError
from moeaelp.search.least_squares import interpolate_rows
from moeaelp.search.objectives import TrainingArrays, outcome_and_slope
from moeaelp.search.problem import BoxProblem
from moeaelp.search.whitening import Whitened


@dataclass(frozen=True)
class Budget:
    population: int
    generations: int

    @classmethod
    def of(
        cls, preset: str, eyes: int, population: int | None, generations: int | None
    ) -> "Budget":
        """What was asked for, with the preset's default in place of None."""
        # The front of a large cohort is short and smooth, so it needs fewer generations.
        defaults = {"fast": (200, min(max(1_000_000 // eyes, 20), 500)), "paper": (3000, 5000)}
        if preset not in defaults:
            raise InputError(f"The preset must be 'fast' or 'paper', not {preset!r}.")
        budget = cls(
            defaults[preset][0] if population is None else population,
            defaults[preset][1] if generations is None else generations,
        )
        if budget.population < 2 or budget.generations < 1:
            raise InputError("A search needs a population of at least 2, and 1 generation or more.")
        return budget


def paper_problem(sample: TrainingArrays, centre: Floats, rmse: float) -> BoxProblem:
    """Coefficients of z-scored predictors, each within ±2 SDs of the position.

    The box widens where least squares would not lie in its middle half. Variables are measured
    from least squares, `centre`, only to suit float32: the operators ignore a shift of origin.
    """
    design = sample.design
    position = design @ centre
    slope = 1.0 if sample.ratio is None else outcome_and_slope(sample.ratio, position)[1]
    spread = np.sqrt(position.var() + rmse**2 / np.mean(np.square(slope)))
    means, sds = design[:, 1:].mean(axis=0), design[:, 1:].std(axis=0)
    axes = spread * np.diag(np.concatenate([[1.0], 1 / sds]))
    axes[1:, 0] = -spread * means / sds
    standardised = np.concatenate([[0.0], centre[1:] * sds / spread])
    bound = 2 * max(1.0, np.abs(standardised).max())
    return BoxProblem(sample, centre, axes, -bound - standardised, bound - standardised)


def fast_problem(
    sample: TrainingArrays, whitened: Whitened, seeds: Floats, values: Floats, population: int
) -> tuple[BoxProblem, Floats]:
    """Whitened variables in a box around the `seeds`, and a first population spread along them.

    The seeds are non-dominated, with f1 ascending, and `values` are their objectives.
    """
    axes = whitened.axes * np.sqrt(len(sample.observed))
    variables = np.linalg.solve(axes.T, (seeds - whitened.centre).T).T
    least, most = variables.min(axis=0), variables.max(axis=0)
    margin = 0.25 * np.max(most - least) + 0.01
    problem = BoxProblem(sample, whitened.centre, axes, least - margin, most + margin)
    # Even steps in the measure that crowding uses.
    travelled = values[:, 0] * np.ptp(values[:, 1]) - values[:, 1] * np.ptp(values[:, 0])
    steps = np.linspace(travelled[0], travelled[-1], population)
    return problem, interpolate_rows(steps, travelled, variables)
