"""The Pareto front on the training eyes, beside what the same methods do on held-out eyes."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from moeaelp.arrays import Bools, Floats
from moeaelp.reporting.figures.charts import (
    MOST_VECTOR_POINTS,
    Chart,
    Legend,
    Panel,
    axis_label,
    by_run,
    label_rows,
)
from moeaelp.reporting.figures.lettering import short_labels
from moeaelp.reporting.figures.palette import GREY, INK, Look, method_looks, tint
from moeaelp.reporting.figures.point_labels import PointLabels
from moeaelp.reporting.tables.models import ARC_MEANING, arc_kind, objective_names
from moeaelp.reporting.view import View

TRAINING, HELD_OUT = "training eyes", "held-out eyes"
CERTIFIED, UNCERTIFIED = "Front, certified", "Front, not certified"
ARCS = {"exact": "Exact arc", "local": "Local arc (not a proof)"}
_LANDMARKS = ("pareto-min-mean", "pareto-knee", "pareto-min-sd", "ols")
_MOST_FORMULAS = 3
_FRONT_COLOUR, _DOMINATED = "#16324F", "#EEF2F7"
_INSET = (0.6, 0.58, 0.38, 0.39)  # left, bottom, width and height, as shares of the panel
_CLEAR_OF_INSET = (0.5, 0.47)  # where its tick labels begin


def objective_axes(view: View) -> tuple[str, str]:
    x, y = (axis_label(view, name, view.study.target.front_unit) for name in objective_names(view))
    return x, y


def _of_split(view: View, name: str) -> pd.DataFrame:
    """The rows of the split that is drawn. A fit has one front, of all its eyes."""
    table = view.table("fronts" if name == "front" and view.splits else name)
    return table[table["split"] == (view.split or 1)] if view.splits else table


def _methods_that_matter(view: View) -> list[str]:
    """The lead, the reference, the front's landmarks and the best formulas; or those asked for."""
    if view.asked_for:
        return view.methods
    # A fit also keeps the solutions of the rules that it does not cross-validate.
    known = {*view.methods, *view.table("solutions")["method"]}
    formulas = sorted(view.formulas, key=view.mae.__getitem__)[:_MOST_FORMULAS]
    landmarks = _LANDMARKS if len(_of_split(view, "front")) > 1 else ["ols"]
    wanted = [view.lead, view.comparison.reference if view.scheme else None, *landmarks, *formulas]
    return [name for name in dict.fromkeys(wanted) if name in known]


def _training_numbers(view: View, methods: list[str]) -> pd.DataFrame:
    """`part` is the name of a line, or "solution"."""
    front, solutions = _of_split(view, "front"), _of_split(view, "solutions")
    parts = [
        front.assign(part=np.where(front["certified"], CERTIFIED, UNCERTIFIED), method=""),
        solutions[solutions["method"].isin(methods)].assign(part="solution"),
    ]
    if (kind := arc_kind(view)) in ARCS and len(front) > 1:
        parts.append(_of_split(view, "arcs").assign(part=ARCS[kind], method=""))
    return pd.concat([part[["part", "method", "f1", "f2"]] for part in parts if len(part)])


def _split_errors(view: View, methods: list[str]) -> pd.DataFrame:
    scores = view.table("split_metrics").rename(columns={"mae": "f1", "sd_absolute": "f2"})
    return scores.loc[scores["method"].isin(methods), ["method", "f1", "f2"]]


def _held_out_numbers(view: View, methods: list[str]) -> pd.DataFrame:
    """`f1` and `f2` are the mean and SD of the absolute error. `part` is "mean", and then "split"
    for each split or, with no splits, "low" and "high" for the 95 % interval of `f1`."""
    if view.splits > 1:
        every = _split_errors(view.with_eyes, methods)
        means = every.groupby("method", sort=False, observed=True).mean().reset_index()
        spread = _split_errors(view, methods).assign(part="split")
    else:
        sizes = {
            name: np.abs(view.with_eyes.errors(name)) for name in methods if name in view.methods
        }
        rows = [(name, size.mean(), size.std(ddof=1)) for name, size in sizes.items()]
        means = pd.DataFrame(rows, columns=["method", "f1", "f2"])
        intervals = view.table("subgroups").query("grouping == 'all' and metric == 'mae'")
        intervals = intervals.loc[intervals["method"].isin(methods), ["method", "low", "high"]]
        spread = intervals.melt("method", var_name="part", value_name="f1")
    return pd.concat([means.sort_values("f1", kind="stable").assign(part="mean"), spread])


def front_chart(view: View) -> Chart | None:
    if not view.has("certificates"):
        return None
    methods = _methods_that_matter(view)
    parts = {TRAINING: _training_numbers(view, methods), HELD_OUT: _held_out_numbers(view, methods)}
    numbers = pd.concat(parts, names=["panel"]).reset_index(level=0).reset_index(drop=True)
    if view.splits > 1:
        training = f"Training eyes, split {view.split or 1}"
        held_out = f"Held-out eyes, {view.splits:,} splits"
    else:
        training = "Training eyes"
        held_out = "External eyes" if view.scheme == "external" else "Cross-validation"
    rows = int((parts[HELD_OUT]["part"] == "mean").sum())
    error = axis_label(view, "Mean absolute error")
    panels = [
        Panel(*objective_axes(view), training, TRAINING, width=1.9),
        Panel(error, "", held_out, HELD_OUT, rows=rows),
    ]
    return Chart(
        "front",
        "The Pareto front",
        _caption(view, is_one_point=parts[TRAINING]["method"].eq("").sum() == 1),
        numbers,
        _paint,
        panels,
        method_looks(view, methods),
        view.simulated,
        height=64,
        overlays=True,
    )


def _caption(view: View, is_one_point: bool) -> str:
    said = [
        "A: errors on the eyes that were fitted, which flatter every method. Lower and to the "
        "left is better, and some point of the front beats anything in the shaded region.",
        "Here the front is one point." if is_one_point else ARC_MEANING[arc_kind(view)],
    ]
    if view.study.target.train_on:
        said.append("The front is in mm of measured lens position, so formulas are not on it.")
    if view.splits > 1:
        said.append("B: errors on held-out eyes. Dots are splits, and a symbol is their mean.")
    else:
        said.append(f"B: bars are 95% intervals. {view.scored}")
    return " ".join([*said, "The numbers are the mean and the SD of the absolute error."])


def _paint(ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look]) -> Legend:
    if numbers["panel"].iloc[0] == HELD_OUT:
        return _paint_held_out(ax, numbers, looks)
    on_front = (numbers["part"] != "solution").to_numpy()
    points = numbers[["f1", "f2"]].to_numpy(float)
    _set_limits(ax, points, on_front)
    legend = _paint_fronts(ax, numbers, looks, scale=1)
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    is_beyond = (points > (right, top)).any(axis=1) & ~on_front
    if is_beyond.any():
        is_beyond |= _is_under_inset(points, *np.array([(left, bottom), (right, top)])) & ~on_front
    _paint_solutions(ax, numbers[~on_front & ~is_beyond], looks, points[on_front], size=7)
    if is_beyond.any():
        inset = ax.inset_axes(_INSET)
        _paint_fronts(inset, numbers, looks, scale=0.5)
        close_up = Rectangle((left, bottom), right - left, top - bottom)
        close_up.set(fill=False, edgecolor=GREY, linewidth=0.5, linestyle=(0, (2, 1.5)))
        inset.add_patch(close_up)
        outline = (
            np.linspace((left, top), (right, top), 9),
            np.linspace((right, bottom), (right, top), 9),
        )
        _paint_solutions(inset, numbers[is_beyond], looks, np.vstack(outline), size=6)
        _frame_inset(inset, np.vstack([points, (left, bottom), (right, top)]))
    if "run" in numbers or not legend:
        return legend
    # A front bends toward the lower left corner, and never fills it.
    spacing = {"borderpad": 0, "labelspacing": 0.3, "handlelength": 1.5, "handletextpad": 0.6}
    ax.legend(*zip(*legend, strict=True), loc="lower left", frameon=False, fontsize=6.5, **spacing)
    return []


def _set_limits(ax: Axes, points: Floats, on_front: Bools) -> None:
    """The front and what lies near it fill the panel. Limits that the user has set stay."""
    far_corner, reach = points[on_front].max(axis=0), np.ptp(points[on_front], axis=0)
    # A front of one point, or nearly so, has no size of its own to measure nearness by.
    reach = np.maximum(0.85 * reach, (0.04 if on_front.sum() > 1 else 0.12) * far_corner.max())
    is_near = (points <= far_corner + reach).all(axis=1)
    while True:
        near = points[is_near]
        span = np.ptp(near, axis=0)
        # Without a floor, solutions that differ by rounding alone would be drawn far apart.
        span = np.maximum(span, max(0.3 * span.max(), 0.02 * near.max()) + 1e-6)
        low = near.min(axis=0) - np.array([0.1, 0.17]) * span  # the legend goes below
        high = near.min(axis=0) + (1.08 if on_front.sum() > 1 else 2.2) * span
        hidden = is_near & ~on_front & _is_under_inset(points, low, high)
        if is_near.all() or not hidden.any():
            break
        is_near &= ~hidden
    if ax.get_autoscalex_on():
        ax.set_xlim(low[0], high[0])
    if ax.get_autoscaley_on():
        ax.set_ylim(low[1], high[1])


def _is_under_inset(points: Floats, low: Floats, high: Floats) -> Bools:
    return np.asarray(((points - low) / (high - low) > _CLEAR_OF_INSET).all(axis=1))


def _paint_fronts(ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look], scale: float) -> Legend:
    if "run" in numbers:
        legend: Legend = []
        for own, look in by_run(numbers[numbers["part"].isin([CERTIFIED, UNCERTIFIED])], looks):
            style: dict[str, Any] = {
                "color": look.colour,
                "linestyle": look.dash,
                "linewidth": 1.4 * scale,
            }
            if len(own) == 1:
                style = look.points | {"fillstyle": "none", "markersize": 9 * scale}
            legend.append((ax.plot(own["f1"], own["f2"], **style)[0], look.label))
        return legend

    parts, points = numbers["part"].to_numpy(), numbers[["f1", "f2"]].to_numpy(float)
    front = points[np.isin(parts, [CERTIFIED, UNCERTIFIED])]
    if scale == 1:
        far = 10 * points.max()
        corners = [(front[0, 0], far), *front, (far, front[-1, 1]), (far, far)]
        ax.fill(*np.transpose(corners), color=_DOMINATED, linewidth=0, zorder=0)
    if len(front) == 1:
        ring: dict[str, Any] = {
            "marker": "o",
            "markersize": 8.5 * scale,
            "fillstyle": "none",
            "linestyle": "none",
        }
        ax.plot(*front.T, color=_FRONT_COLOUR, **ring)
        return []
    dots: dict[str, Any] = {
        "marker": "o",
        "markersize": 2.1 * scale,
        "markeredgewidth": 0,
        "linestyle": "none",
    }
    legend = []
    if (searched := parts == UNCERTIFIED).any():
        (line,) = ax.plot(*points[searched].T, color=tint(_FRONT_COLOUR, 0.65), **dots)
        legend.append((line, "Found by the search"))
    for name in ARCS.values():
        if (arc := parts == name).any():
            style = {"linewidth": 2 * scale, "solid_capstyle": "round"}
            legend.insert(0, (ax.plot(*points[arc].T, color=_FRONT_COLOUR, **style)[0], name))
    return legend


def _named(rows: pd.DataFrame, looks: dict[str, Look]) -> list[tuple[dict, str, str]]:
    """The symbol, the name and the run of each row's method. Overlaid runs give the colours."""
    short = dict(zip(looks, short_labels(look.label for look in looks.values()), strict=True))
    if "run" not in rows:
        return [(looks[method].points, short[method], "") for method in rows["method"]]
    return [
        (looks[method].points | {"color": looks[run].colour}, short[method], short[run])
        for method, run in zip(rows["method"], rows["run"], strict=True)
    ]


def _paint_solutions(
    ax: Axes, solutions: pd.DataFrame, looks: dict[str, Look], curves: Floats, size: float
) -> None:
    """Methods with the same errors share one label, which names their run if it is but one."""
    found: dict[tuple[float, ...], list[tuple[str, str]]] = {}
    points = solutions[["f1", "f2"]].to_numpy(float)
    for point, (style, name, run) in zip(points, _named(solutions, looks), strict=True):
        style = style | {"markersize": 0.8 * size}
        if style["fillstyle"] == "full":
            style |= {"markeredgecolor": "white", "markeredgewidth": 0.5, "markersize": size}
        ax.plot(*point, zorder=4, **style)
        found.setdefault(tuple(point.round(7)), []).append((name, run))
    if len(curves) == 1:
        found.setdefault(tuple(curves[0].round(7)), []).append(("The whole front", ""))
    texts = []
    for own in found.values():
        names, runs = (list(dict.fromkeys(part)) for part in zip(*own, strict=True))
        texts.append("\n".join(filter(None, names + runs if len(runs) == 1 else names)))
    if found:
        PointLabels(ax, np.array(list(found)), texts, curves, size)


def _frame_inset(inset: Axes, points: Floats) -> None:
    low, span = points.min(axis=0), np.ptp(points, axis=0)
    span = np.maximum(span, 0.3 * span.max())
    (left, bottom), (right, top) = low - 0.05 * span, low + 1.15 * span
    inset.set(xlim=(left, right), ylim=(bottom, top), facecolor="white")
    inset.spines[:].set(visible=True, color=GREY, linewidth=0.5)
    inset.tick_params(labelsize=6, length=1.5, width=0.5, pad=1.5, color=GREY)
    for axis in (inset.xaxis, inset.yaxis):
        axis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))


def _paint_held_out(ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look]) -> Legend:
    means = numbers[numbers["part"] == "mean"].sort_values("f1", kind="stable")
    spread, named = numbers[numbers["part"] != "mean"], _named(means, looks)
    keys = [name for name in ("run", "method") if name in numbers]
    decimals = int(np.clip(2 - np.floor(np.log10(means["f1"].max() or 1)), 0, 6))
    spread_keys, spread_values = spread[keys].to_numpy(), spread["f1"].to_numpy()
    for row, (mean, (style, *_)) in enumerate(zip(means.to_dict("records"), named, strict=True)):
        own = (spread_keys == [mean[key] for key in keys]).all(axis=1)
        values = spread_values[own]
        if (spread["part"].to_numpy()[own] == "split").any():
            heights = row + np.linspace(-0.24, 0.24, len(values))
            dots: dict[str, Any] = {
                "color": tint(style["color"], 0.5),
                "markersize": 2,
                "markeredgewidth": 0,
            }
            ax.plot(values, heights, "o", rasterized=len(values) > MOST_VECTOR_POINTS, **dots)
        else:
            ax.plot(values, [row] * len(values), color=style["color"], linewidth=1.1)
        if style["fillstyle"] == "full":
            style = style | {"markeredgecolor": INK, "markeredgewidth": 0.5}
        elif style["fillstyle"] == "none":
            style = style | {"fillstyle": "full", "markerfacecolor": "white"}
        ax.plot(mean["f1"], row, zorder=4, **style)[0].set_markersize(5.5)
        _write_beside(ax, row, [f"{mean[name]:.{decimals}f}" for name in ("f1", "f2")], INK)
    _write_beside(ax, -0.75, ["Mean", "SD"], "#666666")
    ax.axvline(means["f1"].iloc[0], color=GREY, linewidth=0.5, linestyle=(0, (2, 1.5)), zorder=1)
    ax.locator_params(axis="x", nbins=4)
    label_rows(ax, [f"{run}: {name}" if run else name for _, name, run in named])
    ax.set_ylim(top=-1.05)
    return []


def _write_beside(ax: Axes, row: float, texts: list[str], colour: str) -> None:
    """One line of the small table to the right of the panel."""
    for text, right_edge in zip(texts, (26, 52), strict=True):
        ax.annotate(
            text,
            (1, row),
            (right_edge, 0),
            xycoords=ax.get_yaxis_transform(),
            textcoords="offset points",
            ha="right",
            va="center_baseline",
            size=7,
            color=colour,
        )
