"""The report's figures, to draw on your own matplotlib axes.

Each function takes a run, one axes for each of its panels, and optionally the methods to show. It
returns the numbers that it drew, as `figures/NAME.csv` has them. `panel_count` says how many axes
a figure takes for a given run.
"""

from collections.abc import Callable, Iterable, Sequence

import pandas as pd
from matplotlib.axes import Axes

from moeaelp.errors import InputError
from moeaelp.reporting.figures import across_grid, over_eyes, over_splits, searches
from moeaelp.reporting.figures.charts import Chart
from moeaelp.reporting.view import SIMULATED, View
from moeaelp.runs.run import Run

OneOrMoreAxes = Axes | Iterable[Axes]

CHARTS: dict[str, Callable[[View], Chart | None]] = {
    "verdicts": over_splits.verdict_chart,
    "front": searches.front_chart,
    "front_spread": searches.spread_chart,
    "convergence": searches.convergence_chart,
    "split_errors": over_splits.split_error_chart,
    "coefficients": over_splits.coefficient_chart,
    "split_pairs": over_splits.split_pair_chart,
    "r_squared": over_splits.r_squared_chart,
    "shares": over_eyes.share_chart,
    "error_boxes": over_eyes.error_box_chart,
    "biometry": over_eyes.biometry_chart,
    "bland_altman": over_eyes.agreement_chart,
    "bootstrap": over_eyes.bootstrap_chart,
    "learning_curve": across_grid.learning_chart,
    "predictor_sets": across_grid.predictor_set_chart,
}
__all__ = [  # noqa: RUF022  In the report's order, and written out for type checkers.
    "panel_count", "verdicts", "front", "front_spread", "convergence", "split_errors",
    "coefficients", "split_pairs", "r_squared", "shares", "error_boxes", "biometry",
    "bland_altman", "bootstrap", "learning_curve", "predictor_sets",
]  # fmt: skip


def panel_count(name: str, run: Run, methods: Sequence[str] = ()) -> int:
    """How many axes the figure of this name takes; 0 if the run has no such figure."""
    if name not in CHARTS:
        raise InputError(f"There is no figure '{name}'. The figures are {', '.join(CHARTS)}.")
    chart = CHARTS[name](View(run, methods))
    return len(chart.panels) if chart else 0


def verdicts(run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = ()) -> pd.DataFrame:
    """The lead method's MAE minus each other's, with intervals. One axes."""
    return _draw("verdicts", run, axes, methods)


def front(run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = ()) -> pd.DataFrame:
    """The Pareto front and every rival: on training eyes, in close-up, and on held-out eyes."""
    return _draw("front", run, axes, methods)


def front_spread(run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = ()) -> pd.DataFrame:
    """The front of each split. One axes."""
    return _draw("front_spread", run, axes, methods)


def convergence(run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = ()) -> pd.DataFrame:
    """The search gap and the hypervolume by generation."""
    return _draw("convergence", run, axes, methods)


def split_errors(run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = ()) -> pd.DataFrame:
    """MAE, SD of absolute error and large errors over splits (paper's figure 3). Three axes."""
    return _draw("split_errors", run, axes, methods)


def coefficients(run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = ()) -> pd.DataFrame:
    """Standardised coefficients (the paper's figure 4). One axes."""
    return _draw("coefficients", run, axes, methods)


def split_pairs(run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = ()) -> pd.DataFrame:
    """The lead's MAE against the reference's in each split (the paper's figure 5). One axes."""
    return _draw("split_pairs", run, axes, methods)


def r_squared(run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = ()) -> pd.DataFrame:
    """R² over splits (the paper's figure 6). One axes."""
    return _draw("r_squared", run, axes, methods)


def shares(run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = ()) -> pd.DataFrame:
    """Stacked shares of eyes within each limit. One axes."""
    return _draw("shares", run, axes, methods)


def error_boxes(run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = ()) -> pd.DataFrame:
    """Box plots of signed and of absolute errors. Two axes."""
    return _draw("error_boxes", run, axes, methods)


def biometry(run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = ()) -> pd.DataFrame:
    """Error against axial length, keratometry and anterior chamber depth, where known."""
    return _draw("biometry", run, axes, methods)


def bland_altman(run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = ()) -> pd.DataFrame:
    """Error against the mean of observed and predicted. One axes for each method drawn."""
    return _draw("bland_altman", run, axes, methods)


def bootstrap(run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = ()) -> pd.DataFrame:
    """Bootstrap distributions of MAE, MedAE and the paired difference in MAE."""
    return _draw("bootstrap", run, axes, methods)


def learning_curve(run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = ()) -> pd.DataFrame:
    """A batch's MAE against training eyes. One axes for each combination of other settings."""
    return _draw("learning_curve", run, axes, methods)


def predictor_sets(run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = ()) -> pd.DataFrame:
    """A batch's differences between sets of predictors. One axes for each pair of cells."""
    return _draw("predictor_sets", run, axes, methods)


def _draw(name: str, run: Run, axes: OneOrMoreAxes, methods: Sequence[str]) -> pd.DataFrame:
    chart = CHARTS[name](View(run, methods))
    if chart is None:
        raise InputError(f"This run of {run.facts.command} has nothing to draw as {name}.")
    given = [axes] if isinstance(axes, Axes) else list(getattr(axes, "flat", axes))
    if len(given) != len(chart.panels):
        raise InputError(f"For this run {name} takes {len(chart.panels)} axes, not {len(given)}.")
    handles, labels = chart.draw(given)
    if handles:
        given[-1].legend(handles, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    if chart.simulated:
        heading = given[0].get_title("left")
        given[0].set_title(f"{SIMULATED}\n{heading}".strip(), loc="left")
    return chart.saved_numbers
