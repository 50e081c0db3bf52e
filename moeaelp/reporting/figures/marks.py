"""Box plots and forest plots, which several figures share."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.ticker import MaxNLocator

from moeaelp.arrays import Floats, Ints
from moeaelp.reporting.figures.charts import Legend, plot_method
from moeaelp.reporting.figures.palette import GREY, INK, PALE, Look

BOX_CAPTION = (
    "Boxes span the quartiles, with the median as a line and the mean as the method's symbol. "
    "Whiskers reach the last value within 1.5 box lengths, and dots lie beyond."
)
SHARED_BOX_CAPTION = (
    "Boxes span the quartiles, with the median as a line and the mean as the method's symbol. "
    "Whiskers reach the 5th and 95th percentiles."
)
MOST_OUTLIERS = 60
_CELLS = 12  # at most, along each axis
_BOX = ("low_whisker", "lower_quartile", "median", "upper_quartile", "high_whisker", "mean")


def box_numbers(panels: Mapping[str, Mapping[str, Floats]]) -> pd.DataFrame:
    """Tukey's box for each panel and method. Outliers are thinned evenly, keeping the extremes."""
    rows = []
    for panel, methods in panels.items():
        for method, values in methods.items():
            if not len(values := np.sort(values[np.isfinite(values)])):
                continue
            lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75])
            reach = 1.5 * (upper - lower)
            is_near = (values >= lower - reach) & (values <= upper + reach)
            near, far = values[is_near], values[~is_near]
            kept = np.linspace(0, len(far) - 1, min(len(far), MOST_OUTLIERS)).round().astype(int)
            box = min(near[0], lower), lower, median, upper, max(near[-1], upper), values.mean()
            rows += [(panel, method, *pair) for pair in zip(_BOX, box, strict=True)]
            rows += [(panel, method, "outlier", value) for value in far[kept]]
    return pd.DataFrame(rows, columns=["panel", "method", "statistic", "value"])


def shared_box_numbers(panels: Mapping[str, Mapping[str, Floats]]) -> pd.DataFrame:
    """Boxes with no dot or whisker that is one eye's own value."""
    rows = [
        (panel, method, *pair)
        for panel, methods in panels.items()
        for method, values in methods.items()
        for pair in zip(
            _BOX, (*np.percentile(values, [5, 25, 50, 75, 95]), values.mean()), strict=True
        )
    ]
    return pd.DataFrame(rows, columns=["panel", "method", "statistic", "value"])


def counts_in_cells(
    x: Floats, y: Floats, spans: tuple[float, float]
) -> tuple[Floats, Floats, Ints]:
    """The centres of a coarse, round grid and the eyes in each, in place of a dot for each eye.

    Panels that give the same `spans` of x and y get the same grid.
    """
    centres = []
    for values, span in zip((x, y), spans, strict=True):
        step = np.diff(MaxNLocator(_CELLS, steps=[1, 2, 2.5, 5, 10]).tick_values(0, span or 1))[0]
        centres.append(np.round(values / step) * step + 0.0)
    cells, counts = np.unique(np.column_stack(centres), axis=0, return_counts=True)
    return cells[:, 0], cells[:, 1], counts


def paint_boxes(ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look]) -> Legend:
    methods, statistics, values = (numbers[n].to_numpy() for n in ("method", "statistic", "value"))
    y = np.array([list(looks).index(method) for method in methods])
    low, lower, median, upper, high, mean = (values[statistics == name] for name in _BOX)
    rows, far = y[statistics == "mean"], statistics == "outlier"
    shown = [looks[method] for method in methods[statistics == "mean"]]
    colours = [look.colour for look in shown]
    ax.hlines([*rows, *rows], [*low, *upper], [*lower, *high], colors=colours, linewidth=0.8)
    faces = [to_rgba(colour, 0.22) for colour in colours]
    add_bars(ax, rows, lower, upper, 0.66, facecolors=faces, edgecolors=colours, linewidths=0.8)
    ax.vlines(median, rows - 0.33, rows + 0.33, colors=INK, linewidth=1, zorder=4)
    ax.plot(values[far], y[far], ".", color=GREY, markersize=2)
    for row, value, look in zip(rows, mean, shown, strict=True):
        plot_method(ax, value, row, look)[0].set_markersize(3.2)
    return []


def add_bars(
    ax: Axes, rows: np.ndarray, left: Floats, right: Floats, thickness: float, **style: object
) -> PolyCollection:
    top, bottom = rows - thickness / 2, rows + thickness / 2
    corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]], dtype=float)
    bars = PolyCollection(list(corners.transpose(2, 0, 1)))
    bars.set(**style)
    ax.add_collection(bars)
    return bars


def paint_forest(
    ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look], row_of: str = "method"
) -> Legend:
    if "margin" in numbers:
        margin = numbers["margin"].iloc[0]
        ax.axvspan(-margin, margin, color=PALE, linewidth=0)
    ax.axvline(0, color=INK, linewidth=0.6)
    rows = [list(looks).index(method) for method in numbers[row_of]]
    shown = [looks[method] for method in numbers[row_of]]
    colours = [look.colour for look in shown]
    ax.hlines(rows, numbers["low"], numbers["high"], colors=colours, linewidth=1.1)
    for row, look, found in zip(rows, shown, numbers.itertuples(), strict=True):
        plot_method(ax, found.mae_difference, row, look)
        ax.text(
            1.03, row, found.verdict, transform=ax.get_yaxis_transform(), va="center", size="small"
        )
    ax.locator_params(axis="x", nbins=4)
    return []
