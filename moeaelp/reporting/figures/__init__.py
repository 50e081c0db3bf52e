"""The report's figures, to draw on your own matplotlib axes.

Each function takes a run, one axes for each of its panels, and optionally the methods to show. It
returns the numbers that it drew, as `figures/NAME.csv` has them. `panel_count` says how many axes
a figure takes for a given run. With `panel`, such as "B", that panel alone is drawn, on one axes.
"""

from collections.abc import Callable, Iterable, Sequence

import pandas as pd
from matplotlib.axes import Axes

from moeaelp.errors import InputError
from moeaelp.reporting.figures import (
    across_grid,
    over_eyes,
    over_seeds,
    over_sizes,
    over_splits,
    searches,
    trends,
)
from moeaelp.reporting.figures.against_rivals import verdict_chart
from moeaelp.reporting.figures.charts import Chart
from moeaelp.reporting.figures.eyes_needed import sample_size_chart
from moeaelp.reporting.figures.flow_diagram import flow_chart
from moeaelp.reporting.figures.pareto_front import front_chart
from moeaelp.reporting.view import View
from moeaelp.runs.manifests import PlanManifest
from moeaelp.runs.run import Run

OneOrMoreAxes = Axes | Iterable[Axes]
WhichPanel = str | int | None
_OF_ONE_SPLIT = ("front", "convergence")

CHARTS: dict[str, Callable[[View], Chart | None]] = {
    "verdicts": verdict_chart,
    "front": front_chart,
    "front_spread": searches.spread_chart,
    "convergence": searches.convergence_chart,
    "split_errors": over_splits.split_error_chart,
    "coefficients": over_splits.coefficient_chart,
    "split_pairs": over_splits.split_pair_chart,
    "r_squared": over_splits.r_squared_chart,
    "shares": over_eyes.share_chart,
    "error_boxes": over_eyes.error_box_chart,
    "biometry": trends.biometry_chart,
    "bland_altman": over_eyes.agreement_chart,
    "bootstrap": over_eyes.bootstrap_chart,
    "calibration": trends.calibration_chart,
    "flow": flow_chart,
    "learning_curve": across_grid.learning_chart,
    "predictor_sets": across_grid.predictor_set_chart,
    "subset_sizes": over_sizes.size_chart,
    "predictor_shares": over_sizes.share_of_splits_chart,
    "subset_front": over_sizes.subset_front_chart,
    "algorithms": over_seeds.indicator_chart,
    "attainment": over_seeds.attainment_chart,
    "sample_size": sample_size_chart,
}
__all__ = [  # noqa: RUF022  In the report's order, and written out for type checkers.
    "panel_count", "verdicts", "front", "front_spread", "convergence", "split_errors",
    "coefficients", "split_pairs", "r_squared", "shares", "error_boxes", "biometry",
    "bland_altman", "bootstrap", "calibration", "flow", "learning_curve", "predictor_sets",
    "subset_sizes", "predictor_shares", "subset_front", "algorithms", "attainment", "sample_size",
]  # fmt: skip


def panel_count(name: str, run: Run, methods: Sequence[str] = ()) -> int:
    """How many axes the figure of this name takes; 0 if the run has no such figure."""
    chart = _chart(name, View(run, methods))
    return len(chart.panels) if chart else 0


def verdicts(
    run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
) -> pd.DataFrame:
    """The lead method's MAE minus its rivals', overall and by axial length. One axes."""
    return _draw("verdicts", run, axes, methods, panel)


def front(
    run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
) -> pd.DataFrame:
    """The Pareto front on training eyes, and the errors on held-out eyes. Two axes."""
    return _draw("front", run, axes, methods, panel)


def front_spread(
    run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
) -> pd.DataFrame:
    """The front of each split. One axes."""
    return _draw("front_spread", run, axes, methods, panel)


def convergence(
    run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
) -> pd.DataFrame:
    """The search gap and the hypervolume by generation."""
    return _draw("convergence", run, axes, methods, panel)


def split_errors(
    run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
) -> pd.DataFrame:
    """MAE, SD of absolute error and large errors over splits (paper's figure 3). Three axes."""
    return _draw("split_errors", run, axes, methods, panel)


def coefficients(
    run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
) -> pd.DataFrame:
    """Standardised coefficients (the paper's figure 4). One axes."""
    return _draw("coefficients", run, axes, methods, panel)


def split_pairs(
    run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
) -> pd.DataFrame:
    """The lead's MAE against the reference's in each split (the paper's figure 5). One axes."""
    return _draw("split_pairs", run, axes, methods, panel)


def r_squared(
    run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
) -> pd.DataFrame:
    """R² over splits (the paper's figure 6). One axes."""
    return _draw("r_squared", run, axes, methods, panel)


def shares(
    run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
) -> pd.DataFrame:
    """Stacked shares of eyes within each limit. One axes."""
    return _draw("shares", run, axes, methods, panel)


def error_boxes(
    run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
) -> pd.DataFrame:
    """Box plots of signed and of absolute errors. Two axes."""
    return _draw("error_boxes", run, axes, methods, panel)


def biometry(
    run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
) -> pd.DataFrame:
    """Mean error against axial length, keratometry and anterior chamber depth, where known."""
    return _draw("biometry", run, axes, methods, panel)


def bland_altman(
    run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
) -> pd.DataFrame:
    """Error against the mean of observed and predicted. One axes for each method drawn."""
    return _draw("bland_altman", run, axes, methods, panel)


def bootstrap(
    run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
) -> pd.DataFrame:
    """Bootstrap distributions of MAE, MedAE and the paired difference in MAE."""
    return _draw("bootstrap", run, axes, methods, panel)


def calibration(
    run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
) -> pd.DataFrame:
    """Mean observed against mean predicted, in groups of eyes. One axes."""
    return _draw("calibration", run, axes, methods, panel)


def flow(
    run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
) -> pd.DataFrame:
    """The flow diagram, from the eyes read to those analysed. One axes."""
    return _draw("flow", run, axes, methods, panel)


def learning_curve(
    run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
) -> pd.DataFrame:
    """A batch's MAE against training eyes. One axes for each combination of other settings."""
    return _draw("learning_curve", run, axes, methods, panel)


def predictor_sets(
    run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
) -> pd.DataFrame:
    """A batch's differences between sets of predictors. One axes for each pair of cells."""
    return _draw("predictor_sets", run, axes, methods, panel)


def subset_sizes(
    run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
) -> pd.DataFrame:
    """A selection's held-out error against the number of predictors. One axes."""
    return _draw("subset_sizes", run, axes, methods, panel)


def predictor_shares(
    run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
) -> pd.DataFrame:
    """How often a selection chooses each predictor, at each size. One axes."""
    return _draw("predictor_shares", run, axes, methods, panel)


def subset_front(
    run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
) -> pd.DataFrame:
    """The arc of each size's best subset. One axes."""
    return _draw("subset_front", run, axes, methods, panel)


def algorithms(
    run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
) -> pd.DataFrame:
    """A batch's hypervolume, IGD+, epsilon and time by algorithm. Four axes for each setting."""
    return _draw("algorithms", run, axes, methods, panel)


def attainment(
    run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
) -> pd.DataFrame:
    """What a batch's algorithms attain over seeds. One axes for each setting."""
    return _draw("attainment", run, axes, methods, panel)


def sample_size(
    run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
) -> pd.DataFrame:
    """A plan's power, or its equation's error, against the eyes. One axes for each of its aims."""
    return _draw("sample_size", run, axes, methods, panel)


def chart_of(name: str, view: View, panel: WhichPanel = None) -> Chart:
    chart = _chart(name, view)
    if chart is None:
        drawn = ", ".join(other for other in CHARTS if _chart(other, view))
        raise InputError(
            f"This run of {view.facts.command} has nothing to draw as {name}. It has {drawn}."
        )
    if view.split and name not in _OF_ONE_SPLIT:
        raise InputError(f"--split goes with the figures {' and '.join(_OF_ONE_SPLIT)}.")
    return chart if panel is None else chart.only(panel)


def _chart(name: str, view: View) -> Chart | None:
    if name not in CHARTS:
        raise InputError(f"There is no figure '{name}'. The figures are {', '.join(CHARTS)}.")
    if isinstance(view.facts, PlanManifest) and name != "sample_size":
        return None  # it scores no eyes
    return CHARTS[name](view)


def _draw(
    name: str, run: Run, axes: OneOrMoreAxes, methods: Sequence[str], panel: WhichPanel
) -> pd.DataFrame:
    chart = chart_of(name, View(run, methods), panel)
    chart.draw_on([axes] if isinstance(axes, Axes) else list(getattr(axes, "flat", axes)))
    return chart.saved_numbers
