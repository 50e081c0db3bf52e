"""Figures of the search: the spread of its fronts over splits, and its convergence."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection
from matplotlib.ticker import FixedLocator, NullLocator, StrMethodFormatter

from moeaelp.arrays import Floats
from moeaelp.reporting.figures.charts import Chart, Legend, Panel, by_run, plot_method
from moeaelp.reporting.figures.palette import GREY, INK, Look
from moeaelp.reporting.figures.pareto_front import ARCS, CERTIFIED, UNCERTIFIED, objective_axes
from moeaelp.reporting.tables.models import arc_kind, shows_search
from moeaelp.reporting.view import View

MOST_FRONTS = 100
_LINES: dict[str, dict] = {
    UNCERTIFIED: {"color": GREY, "linewidth": 0.7, "linestyle": (0, (2, 1))},
    CERTIFIED: {"color": INK, "linewidth": 0.85},
}


def spread_numbers(view: View) -> pd.DataFrame:
    fronts = view.table("fronts")
    return fronts.loc[fronts["split"] <= MOST_FRONTS, ["split", "f1", "f2", "certified"]]


def spread_chart(view: View) -> Chart | None:
    if not shows_search(view) or view.splits < 2:
        return None
    which = f"each of {view.splits}" if view.splits <= MOST_FRONTS else f"the first {MOST_FRONTS}"
    caption = (
        f"The front on the training eyes of {which} splits. The wider the fronts lie apart, the "
        "more a solution depends on which eyes were drawn."
    )
    return Chart(
        "front_spread",
        "Fronts over the splits",
        caption,
        spread_numbers(view),
        _paint_spread,
        [Panel(*objective_axes(view))],
        {},
        view.simulated,
        height=55,
        overlays=True,
    )


def _paint_spread(ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look]) -> Legend:
    legend: Legend = []
    for own, look in by_run(numbers, looks):
        fronts = [front[:, :2] for front in _fronts(own)]
        if len(fronts) == len(own):
            legend.append(plot_method(ax, own["f1"], own["f2"], look))
        else:
            lines = LineCollection(fronts, color=look.colour, linestyle=look.dash, linewidth=0.7)
            legend.append((ax.add_collection(lines), look.label))
    legend = legend or _paint_spread_of_one_run(ax, numbers)
    ax.autoscale_view()
    if np.ptp(numbers["f1"]) < 1e-6:
        # A signed mean of zero is rounding alone, which must not be spread over the axis.
        room = 0.05 * numbers["f2"].max() + 1e-6
        ax.set_xlim(numbers["f1"].min() - room, numbers["f1"].max() + room)
    return legend


def _fronts(numbers: pd.DataFrame) -> list[Floats]:
    values = numbers[["f1", "f2", "certified"]].to_numpy(float)
    return np.split(values, np.flatnonzero(np.diff(numbers["split"])) + 1)


def _paint_spread_of_one_run(ax: Axes, numbers: pd.DataFrame) -> Legend:
    if len(fronts := _fronts(numbers)) == len(numbers):
        return [(ax.plot(numbers["f1"], numbers["f2"], ".", color=INK)[0], "Front of one point")]
    lines = {
        UNCERTIFIED: [front[:, :2] for front in fronts if not front[:, 2].all()],
        CERTIFIED: [np.where(f[:, 2:] > 0, f[:, :2], np.nan) for f in fronts if f[:, 2].any()],
    }
    return [
        (ax.add_collection(LineCollection(own, **_LINES[part])), part)
        for part, own in lines.items()
        if own
    ]


def convergence_numbers(view: View) -> pd.DataFrame:
    """The median and the range over splits, at each generation that was recorded."""
    trace = view.table("convergence")
    if view.split and view.splits:
        trace = trace[trace["split"] == view.split]
    measures = {"search_gap": 100 * trace["search_gap"], "hypervolume": trace["hypervolume"]}
    panels = {
        name: values.groupby(trace["generation"]).agg(["median", "min", "max"])
        for name, values in measures.items()
        if np.isfinite(values).all()
    }
    return pd.concat(panels, names=["panel"]).reset_index()


def convergence_chart(view: View) -> Chart | None:
    if not shows_search(view) or not view.has("convergence"):
        return None
    numbers = convergence_numbers(view)
    names = {"search_gap": "Search gap (%)", "hypervolume": "Hypervolume (share)"}
    panels = [Panel("Generation", names[key], key=key) for key in numbers["panel"].unique()]
    caption = [
        "The search's population, on the training eyes. The hypervolume is the share that it "
        "dominates of the square from 0 to twice the least RMSE."
    ]
    if (kind := arc_kind(view)) in ARCS:
        caption.append(f"The search gap is how far it falls short of the {kind} arc.")
    if view.settings["preset"] == "fast":
        caption.append(
            "This search starts from solutions already known, so it has little left to gain, and "
            "its population can drift slightly from them; --preset paper starts from random ones."
        )
    if view.splits > 1:
        caption.append("The line is the median over splits, and the band their range.")
    title, words = "Convergence of the search", " ".join(caption)
    return Chart(
        "convergence",
        title,
        words,
        numbers,
        _paint_trace,
        panels,
        {},
        view.simulated,
        overlays=True,
    )


def _paint_trace(ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look]) -> Legend:
    legend: Legend = []
    for own, look in by_run(numbers, looks) or [(numbers, Look("", INK, "o", "full", "-"))]:
        band: dict = {"color": look.colour, "alpha": 0.16, "linewidth": 0}
        ax.fill_between(own["generation"], own["min"], own["max"], **band)
        (line,) = ax.plot(own["generation"], own["median"], **look.curve)
        line.set_markersize(1.5)
        legend += [(line, look.label)] if look.label else []
    ax.set_xscale("log")
    decades = [10**power for power in range(len(str(numbers["generation"].max())))]
    ax.xaxis.set_major_locator(FixedLocator(decades))
    logarithmic: list[Axis] = [ax.xaxis]
    if numbers["min"].min() > 0 and numbers["max"].max() > 100 * numbers["min"].min():
        ax.set_yscale("log")
        logarithmic.append(ax.yaxis)
    for axis in logarithmic:
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axis.set_minor_locator(NullLocator())
    return legend
