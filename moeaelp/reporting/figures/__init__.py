"""The report's figures, to draw on your own matplotlib axes.

Each function takes a run, one axes for each of its panels, and optionally the methods to show. It
returns the numbers that it drew, as `figures/NAME.csv` has them. `panel_count` says how many axes
a figure takes for a given run. With `panel`, such as "B", that panel alone is drawn, on one axes.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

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

CHARTS: dict[str, Callable[[View], Chart | None]] = {}  # filled by `_figure`
__all__ = [  # noqa: RUF022  In the report's order, and written out for type checkers.
    "panel_count", "verdicts", "front", "front_spread", "convergence", "split_errors",
    "coefficients", "split_pairs", "r_squared", "shares", "error_boxes", "biometry",
    "bland_altman", "bootstrap", "calibration", "flow", "learning_curve", "predictor_sets",
    "subset_sizes", "predictor_shares", "subset_front", "algorithms", "attainment", "sample_size",
]  # fmt: skip


class Drawer(Protocol):
    def __call__(
        self, run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
    ) -> pd.DataFrame: ...


def _figure(name: str, make: Callable[[View], Chart | None], about: str) -> Drawer:
    """Registers a figure, and returns the function that draws it on a user's axes."""

    def draw(
        run: Run, axes: OneOrMoreAxes, methods: Sequence[str] = (), panel: WhichPanel = None
    ) -> pd.DataFrame:
        chart = chart_of(name, View(run, methods), panel)
        chart.draw_on([axes] if isinstance(axes, Axes) else list(getattr(axes, "flat", axes)))
        return chart.saved_numbers

    CHARTS[name] = make
    draw.__name__, draw.__qualname__, draw.__doc__ = name, name, about
    return draw


verdicts = _figure(
    "verdicts",
    verdict_chart,
    "The lead method's MAE minus its rivals', overall and by axial length. One axes.",
)
front = _figure(
    "front",
    front_chart,
    "The Pareto front on training eyes, and the errors on held-out eyes. Two axes.",
)
front_spread = _figure("front_spread", searches.spread_chart, "The front of each split. One axes.")
convergence = _figure(
    "convergence", searches.convergence_chart, "The search gap and the hypervolume by generation."
)
split_errors = _figure(
    "split_errors",
    over_splits.split_error_chart,
    "MAE, SD of absolute error and large errors over splits (paper's figure 3). Three axes.",
)
coefficients = _figure(
    "coefficients",
    over_splits.coefficient_chart,
    "Standardised coefficients (the paper's figure 4). One axes.",
)
split_pairs = _figure(
    "split_pairs",
    over_splits.split_pair_chart,
    "The lead's MAE against the reference's in each split (the paper's figure 5). One axes.",
)
r_squared = _figure(
    "r_squared", over_splits.r_squared_chart, "R² over splits (the paper's figure 6). One axes."
)
shares = _figure(
    "shares", over_eyes.share_chart, "Stacked shares of eyes within each limit. One axes."
)
error_boxes = _figure(
    "error_boxes",
    over_eyes.error_box_chart,
    "Box plots of signed and of absolute errors. Two axes.",
)
biometry = _figure(
    "biometry",
    trends.biometry_chart,
    "Mean error against axial length, keratometry and anterior chamber depth, where known.",
)
bland_altman = _figure(
    "bland_altman",
    over_eyes.agreement_chart,
    "Error against the mean of observed and predicted. One axes for each method drawn.",
)
bootstrap = _figure(
    "bootstrap",
    over_eyes.bootstrap_chart,
    "Bootstrap distributions of MAE, MedAE and the paired difference in MAE.",
)
calibration = _figure(
    "calibration",
    trends.calibration_chart,
    "Mean observed against mean predicted, in groups of eyes. One axes.",
)
flow = _figure(
    "flow", flow_chart, "The flow diagram, from the eyes read to those analysed. One axes."
)
learning_curve = _figure(
    "learning_curve",
    across_grid.learning_chart,
    "A batch's MAE against training eyes. One axes for each combination of other settings.",
)
predictor_sets = _figure(
    "predictor_sets",
    across_grid.predictor_set_chart,
    "A batch's differences between sets of predictors. One axes for each pair of cells.",
)
subset_sizes = _figure(
    "subset_sizes",
    over_sizes.size_chart,
    "A selection's held-out error against the number of predictors. One axes.",
)
predictor_shares = _figure(
    "predictor_shares",
    over_sizes.share_of_splits_chart,
    "How often a selection chooses each predictor, at each size. One axes.",
)
subset_front = _figure(
    "subset_front", over_sizes.subset_front_chart, "The arc of each size's best subset. One axes."
)
algorithms = _figure(
    "algorithms",
    over_seeds.indicator_chart,
    "A batch's hypervolume, IGD+, epsilon and time by algorithm. Four axes for each setting.",
)
attainment = _figure(
    "attainment",
    over_seeds.attainment_chart,
    "What a batch's algorithms attain over seeds. One axes for each setting.",
)
sample_size = _figure(
    "sample_size",
    sample_size_chart,
    "A plan's power, or its equation's error, against the eyes. One axes for each of its aims.",
)


def panel_count(name: str, run: Run, methods: Sequence[str] = ()) -> int:
    """How many axes the figure of this name takes; 0 if the run has no such figure."""
    chart = _chart(name, View(run, methods))
    return len(chart.panels) if chart else 0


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
