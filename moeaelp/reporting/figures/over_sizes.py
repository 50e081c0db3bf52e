"""Figures of a selection: error against size, who is chosen, and the front of each size."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from moeaelp.reporting.figures.charts import Chart, Legend, Panel, axis_label, by_run, plot_method
from moeaelp.reporting.figures.palette import BLUE, GREY, INK, Look, method_looks, tint
from moeaelp.reporting.figures.pareto_front import objective_axes
from moeaelp.reporting.figures.point_labels import PointLabels
from moeaelp.reporting.tables.selected import most_chosen, recommended_size
from moeaelp.reporting.view import View
from moeaelp.settings.names import SELECTING

_HELD_OUT = Look("Held-out eyes", BLUE, "o", "full", "-")
_TRAINING = Look("The eyes that were fitted", GREY, "o", "none", ":")
_SIZE = "Number of predictors"
_WHOLE_SHARE = 60  # a symbol's area, in square points
_MOST_SIZES_NAMED = 12


def size_chart(view: View) -> Chart | None:
    if not view.has("sizes"):
        return None
    sizes = view.table("sizes").merge(view.table("subsets")[["size", "mae"]], how="left")
    least = sizes["held_out_mae"].min()
    numbers = sizes[["size", "held_out_mae", "recommended"]].assign(
        low=least + sizes["excess_low"], high=least + sizes["excess_high"], fitted_mae=sizes["mae"]
    )
    shown = [name for name in (*SELECTING[1:], view.best_formula) if name and name in view.methods]
    numbers = numbers.assign(**{f"mae_{name}": view.mae[name] for name in shown})
    caption = (
        "The fit to its own eyes improves with every predictor, so judge by the held-out "
        "eyes. Each bar is the 95% interval of the difference from the best size, drawn from that "
        "size's MAE. The ring marks the smallest size that is as good as the best."
    )
    return Chart(
        "subset_sizes",
        "Error against the number of predictors",
        caption,
        numbers,
        _paint_sizes,
        [Panel(_SIZE, axis_label(view, "MAE"))],
        method_looks(view, shown) if shown else {},
        view.simulated,
        height=52,
        overlays=True,
    )


def _paint_sizes(ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look]) -> Legend:
    ax.xaxis.set_major_locator(MaxNLocator(11, steps=[1, 2, 5, 10], integer=True))
    legend: Legend = []
    for own, look in by_run(numbers, looks) or [(numbers, _HELD_OUT)]:
        ax.vlines(own["size"], own["low"], own["high"], colors=tint(look.colour, 0.55), linewidth=1)
        legend.append(plot_method(ax, own["size"], own["held_out_mae"], look, joined=True))
    chosen = numbers[numbers["recommended"]]
    ring: dict[str, Any] = {
        "color": INK,
        "fillstyle": "none",
        "markersize": 9,
        "markeredgewidth": 0.8,
    }
    (line,) = ax.plot(chosen["size"], chosen["held_out_mae"], "o", zorder=4, **ring)
    legend.append((line, "Smallest as good"))
    if "run" in numbers:
        return legend
    legend.append(plot_method(ax, numbers["size"], numbers["fitted_mae"], _TRAINING, joined=True))
    for (name, look), dash in zip(looks.items(), ("--", "-."), strict=False):
        level = numbers[f"mae_{name}"].iloc[0]
        line = ax.axhline(level, color=look.colour, linewidth=0.9, linestyle=dash)
        legend.append((line, f"{look.label}, held out"))
    return legend


def share_of_splits_chart(view: View) -> Chart | None:
    if not view.has("predictor_shares") or view.splits < 2:
        return None
    shares = most_chosen(view)
    numbers = view.table("predictor_shares")
    numbers = numbers[numbers["predictor"].isin(shares.index)]
    numbers = numbers.assign(
        rank=shares.index.get_indexer(numbers["predictor"]),
        recommended=numbers["size"] == recommended_size(view),
    )
    caption = (
        f"A circle's area is the share of the {view.splits} splits in which the predictor is in "
        "the best subset of that size. It is filled if the predictor is in the best subset on all "
        "eyes. The shaded column is the smallest size that is as good as the best."
    )
    if len(shares) < len(view.training.predictors):
        caption += f" Only the {len(shares)} that are chosen most are drawn."
    return Chart(
        "predictor_shares",
        "Which predictors are chosen",
        caption,
        numbers,
        _paint_shares,
        [Panel(_SIZE)],
        {},
        view.simulated,
        list(shares.index),
    )


def _paint_shares(ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look]) -> Legend:
    sizes = numbers["size"]
    for size in sizes[numbers["recommended"]].unique():
        ax.axvspan(size - 0.5, size + 0.5, color=tint(GREY, 0.2), linewidth=0)
    whole = _WHOLE_SHARE * min(1, 14 / sizes.nunique()) ** 2
    seen = numbers[numbers["share"] > 0]
    faces = np.where(seen["on_all_eyes"], BLUE, "white")
    style: dict[str, Any] = {"edgecolors": BLUE, "linewidths": 0.6, "zorder": 3}
    ax.scatter(seen["size"], seen["rank"], whole * seen["share"], facecolors=faces, **style)
    ax.set_xlim(sizes.min() - 0.6, sizes.max() + 0.6)
    ax.xaxis.set_major_locator(MaxNLocator(11, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    key: dict[str, Any] = {
        "color": BLUE,
        "marker": "o",
        "linestyle": "none",
        "markeredgewidth": 0.6,
    }
    return [
        (Line2D([], [], markersize=np.sqrt(whole * share), **key), f"{share:.0%} of splits")
        for share in (1, 0.5, 0.1)
    ]


def subset_front_chart(view: View) -> Chart | None:
    if not view.has("subset_front"):
        return None
    numbers = view.table("subset_front")[["size", "f1", "f2"]]
    numbers = numbers.assign(recommended=numbers["size"] == recommended_size(view))
    caption = (
        "The front of three objectives, on the eyes that were fitted. Each number is a size, and "
        "its dot is least squares on the best subset of that size. Its arc trades the SD for the "
        "mean, as far as least absolute deviations. The heavy arc is the smallest size that is as "
        "good as the best on held-out eyes."
    )
    title, panels = "The front of mean, SD and size", [Panel(*objective_axes(view))]
    return Chart(
        "subset_front", title, caption, numbers, _paint_arcs, panels, {}, view.simulated, height=62
    )


def _paint_arcs(ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look]) -> Legend:
    arcs = [own[["f1", "f2"]].to_numpy() for _, own in numbers.groupby("size")]
    ends = numbers.groupby("size").last()
    colours = np.where(ends["recommended"], BLUE, INK).tolist()
    widths = np.where(ends["recommended"], 2.0, 0.8).tolist()
    ax.add_collection(LineCollection(arcs, colors=colours, linewidths=widths))
    ax.scatter(ends["f1"], ends["f2"], 9, colours, zorder=3)
    ax.margins(0.08)
    step = -(-len(ends) // _MOST_SIZES_NAMED)
    named = ends[ends["recommended"] | (np.arange(len(ends)) % step == 0)]
    PointLabels(ax, named[["f1", "f2"]].to_numpy(), list(map(str, named.index)), np.vstack(arcs), 7)
    return []
