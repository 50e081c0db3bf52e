"""Figures of the search: the front, its spread over splits, and convergence."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection
from matplotlib.ticker import FixedLocator, NullLocator, StrMethodFormatter

from moeaelp.reporting.figures.charts import Chart, Legend, Panel, axis_label, plot_method
from moeaelp.reporting.figures.palette import GREY, INK, PALE, Look, method_looks
from moeaelp.reporting.tables.models import ARC_MEANING, arc_kind, objective_names, shows_search
from moeaelp.reporting.view import View
from moeaelp.settings.names import RECOMMENDED

MOST_FRONTS = 100
_CERTIFIED, _UNCERTIFIED = "Front, certified", "Front, not certified"
_ARCS = {"exact": "Exact arc", "local": "Local arc (not a proof)"}
_LINES: dict[str, dict] = {
    _ARCS["exact"]: {"color": "#F0E442", "linewidth": 4.5, "solid_capstyle": "round"},
    _ARCS["local"]: {"color": PALE, "linewidth": 4.5, "solid_capstyle": "round"},
    _UNCERTIFIED: {"color": GREY, "linewidth": 1, "linestyle": (0, (2, 1))},
    _CERTIFIED: {"color": INK, "linewidth": 1.2},
}
_NEAR_THE_ARC = ("pareto", "pareto-min-mean", RECOMMENDED, "stepwise", "ols", "ridge", "lad")
_CLOSE_UP = ", close-up"


def front_numbers(view: View) -> pd.DataFrame:
    """The first split's front, or that of all eyes. `part` is a line's name, or "solution"."""

    def first(stem: str) -> pd.DataFrame:
        table = view.table(stem)
        return table[table["split"] == 1] if "split" in table else table

    front, solutions = first("fronts" if view.splits else "front"), first("solutions")
    points = pd.concat(
        [_with_parts(front).assign(method=""), solutions.assign(part="solution")], ignore_index=True
    )
    columns = ["part", "method", "f1", "f2"]
    training = points[columns]
    if (kind := arc_kind(view)) in _ARCS:
        arc = first("arcs").assign(part=_ARCS[kind], method="")
        training = pd.concat([arc[columns], training])
    panels = {"training eyes": training}
    if view.splits:
        panels["held-out eyes"] = points.assign(f1=points["test_f1"], f2=points["test_f2"])[columns]
    if len(front) > 1:
        panels = {name + zoom: own for name, own in panels.items() for zoom in ("", _CLOSE_UP)}
    return pd.concat(panels, names=["panel"]).reset_index(level=0).reset_index(drop=True)


def front_chart(view: View) -> Chart | None:
    if not shows_search(view):
        return None
    numbers = front_numbers(view)
    keys = numbers["panel"].unique()
    x, y = _objective_axes(view)
    panels = [Panel(x, y, key.capitalize(), key) for key in keys]
    caption = ["Lower and to the left is better."]
    if view.splits > 1:
        caption.append(f"This is split 1 of {view.splits:,}: an illustration, not the evidence.")
    if keys[-1].endswith(_CLOSE_UP):
        caption.append(ARC_MEANING[arc_kind(view)])
    else:
        caption.append("The front is one point, least squares, so symbols lie on one another.")
    caption.append(
        "The same solutions are then scored on held-out eyes, for which nothing is certified."
        if view.splits
        else "These errors are in-sample, and smaller than those of new eyes."
    )
    if view.study.target.train_on:
        caption.append(
            "The front is in mm of measured lens position, while the scores are in dioptres. "
            "Formulas are fitted to refractions, and have no place on it."
        )
    # A fit also keeps the solutions of the rules that it does not cross-validate.
    looks = method_looks(view, [name for name in numbers["method"].unique() if name])
    title, words = "The Pareto front", " ".join(caption)
    return Chart("front", title, words, numbers, _paint_front, panels, looks, view.simulated)


def _with_parts(front: pd.DataFrame) -> pd.DataFrame:
    return front.assign(part=np.where(front["certified"], _CERTIFIED, _UNCERTIFIED))


def _objective_axes(view: View) -> list[str]:
    unit = view.study.target.front_unit
    return [axis_label(view, name, unit) for name in objective_names(view)]


def _paint_front(ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look]) -> Legend:
    legend: Legend = []
    parts, points = numbers["part"].to_numpy(), numbers[["f1", "f2"]].to_numpy()
    on_front = np.isin(parts, [_CERTIFIED, _UNCERTIFIED])
    for part, style in _LINES.items():
        if not (own := parts == part).any():
            continue
        line = points[own]
        if part == _CERTIFIED:
            line = np.where(own[:, None], points, np.nan)[on_front]
        elif part == _UNCERTIFIED:
            line = points[on_front]
        dot = {"marker": "o", "markersize": 2.5 * style["linewidth"]} if own.sum() == 1 else {}
        legend.append((ax.plot(*line.T, **style, **dot)[0], part))
    methods = numbers["method"].to_numpy()
    for name, look in looks.items():
        legend.append(plot_method(ax, points[methods == name, 0], points[methods == name, 1], look))
    is_close_up = numbers["panel"].iloc[0].endswith(_CLOSE_UP)
    if is_close_up:
        is_near = np.isin(parts, [*_ARCS.values(), _CERTIFIED]) | np.isin(methods, _NEAR_THE_ARC)
        points = points[is_near if is_near.sum() > 1 else on_front | is_near]
    low, high = points.min(axis=0), points.max(axis=0)
    # Without a floor, solutions that differ by rounding alone would be drawn far apart.
    room = np.maximum((0.15 if is_close_up else 0.07) * (high - low), 0.002 * high.max() + 1e-6)
    ax.set(xlim=(low[0] - room[0], high[0] + room[0]), ylim=(low[1] - room[1], high[1] + room[1]))
    return legend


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
        [Panel(*_objective_axes(view))],
        {},
        view.simulated,
        height=55,
    )


def _paint_spread(ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look]) -> Legend:
    values = numbers[["f1", "f2", "certified"]].to_numpy(float)
    fronts = np.split(values, np.flatnonzero(np.diff(numbers["split"])) + 1)
    if len(fronts) == len(values):
        # A signed mean of zero is rounding alone, which must not be spread over the axis.
        room = 0.05 * values[:, 1].max() + 1e-6
        ax.set_xlim(values[:, 0].min() - room, values[:, 0].max() + room)
        return [(ax.plot(*values.T[:2], ".", color=INK)[0], "Front of one point")]
    legend: Legend = []
    lines = {
        _UNCERTIFIED: [front[:, :2] for front in fronts if not front[:, 2].all()],
        _CERTIFIED: [np.where(f[:, 2:] > 0, f[:, :2], np.nan) for f in fronts if f[:, 2].any()],
    }
    for part, own in lines.items():
        if own:
            style = _LINES[part] | {"linewidth": 0.7 * _LINES[part]["linewidth"]}
            legend.append((ax.add_collection(LineCollection(own, **style)), part))
    ax.autoscale_view()
    return legend


def convergence_numbers(view: View) -> pd.DataFrame:
    """The median and the range over splits, at each generation that was recorded."""
    trace = view.table("convergence")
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
        "NSGA-II's own population, on the training eyes. The hypervolume is the share that it "
        "dominates of the square from 0 to twice the least RMSE."
    ]
    if (kind := arc_kind(view)) in _ARCS:
        caption.append(f"The search gap is how far it falls short of the {kind} arc.")
    if view.settings["preset"] == "fast":
        caption.append(
            "This search starts from solutions already known, so it has little left to gain, and "
            "its population can drift slightly from them; --preset paper starts from random ones."
        )
    if view.splits > 1:
        caption.append("The line is the median over splits, and the band their range.")
    title, words = "Convergence of the search", " ".join(caption)
    return Chart("convergence", title, words, numbers, _paint_trace, panels, {}, view.simulated)


def _paint_trace(ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look]) -> Legend:
    generation = numbers["generation"].to_numpy()
    ax.fill_between(generation, numbers["min"], numbers["max"], color=PALE, linewidth=0)
    ax.plot(generation, numbers["median"], ".-", color=INK, linewidth=1, markersize=2)
    ax.set_xscale("log")
    decades = [10**power for power in range(len(str(generation.max())))]
    ax.xaxis.set_major_locator(FixedLocator(decades))
    logarithmic: list[Axis] = [ax.xaxis]
    if numbers["min"].min() > 0 and numbers["max"].max() > 100 * numbers["min"].min():
        ax.set_yscale("log")
        logarithmic.append(ax.yaxis)
    for axis in logarithmic:
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axis.set_minor_locator(NullLocator())
    return []
