"""Figures of one prediction for each eye."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from moeaelp.arrays import Floats
from moeaelp.reporting.figures.charts import (
    MOST_VECTOR_POINTS,
    Chart,
    Legend,
    Panel,
    axis_label,
    row_labels,
)
from moeaelp.reporting.figures.lettering import shortened
from moeaelp.reporting.figures.marks import (
    BOX_CAPTION,
    SHARED_BOX_CAPTION,
    add_bars,
    box_numbers,
    counts_in_cells,
    paint_boxes,
    shared_box_numbers,
)
from moeaelp.reporting.figures.palette import GREY, INK, Look, method_looks
from moeaelp.reporting.tables.by_eye import share_columns
from moeaelp.reporting.view import View

_MOST_AGREEMENT_PANELS = 6
_LARGEST_DOT = 50  # pt²
_LABELLED_SHARE = 9  # %: a narrower segment has no room for its number


def share_numbers(view: View) -> pd.DataFrame:
    """`percent` is the share in each band, and `cumulative` that within its outer limit."""
    limits = share_columns(view)
    bands = [f"≤ {view.limit(limit)}" for limit in limits.values()]
    bands.append(bands[-1].replace("≤", ">"))
    accuracy = view.table("accuracy").set_index("method").loc[view.featured].reset_index()
    cumulative = 100 * np.column_stack([accuracy[list(limits)], np.ones(len(accuracy))])
    return pd.DataFrame(
        {
            "method": np.repeat(accuracy["method"].to_numpy(), len(bands)),
            "band": bands * len(accuracy),
            "percent": np.diff(cumulative, prepend=0).ravel(),
            "cumulative": cumulative.ravel(),
        }
    )


def share_chart(view: View) -> Chart | None:
    if not view.has("accuracy"):
        return None
    looks = method_looks(view, view.featured)
    return Chart(
        "shares",
        "Shares of eyes within each limit of absolute error",
        f"Each number is the share from zero up to that segment's limit. {view.scored}",
        share_numbers(view),
        _paint_shares,
        [Panel("Eyes (%)")],
        looks,
        view.simulated,
        row_labels(looks),
    )


def _paint_shares(ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look]) -> Legend:
    legend: Legend = []
    rows, bands = np.arange(len(looks)), len(numbers) // len(looks)
    for place, darkness in enumerate(np.linspace(0.92, 0.08, bands)):
        own, colour = numbers.iloc[place::bands], colormaps["Blues"](darkness)
        width, end = own["percent"].to_numpy(), own["cumulative"].to_numpy()
        add_bars(ax, rows, end - width, end, 0.8, facecolor=colour, edgecolor=INK, linewidth=0.3)
        legend.append((Patch(facecolor=colour, edgecolor=INK, linewidth=0.3), own["band"].iloc[0]))
        ink = "white" if darkness > 0.6 else INK
        for row in rows[(width >= _LABELLED_SHARE) & (place < bands - 1)]:
            text = f"{end[row]:.0f}"
            ax.text(end[row] - 1, row, text, ha="right", va="center", size="small", color=ink)
    ax.set_xlim(0, 100)
    ax.set_xticks(range(0, 101, 25))
    return legend


def error_box_numbers(view: View) -> pd.DataFrame:
    errors = {method: view.with_eyes.errors(method) for method in view.featured}
    boxes = shared_box_numbers if view.for_sharing else box_numbers
    return boxes({"error": errors, "absolute": {m: abs(e) for m, e in errors.items()}})


def error_box_chart(view: View) -> Chart | None:
    if not view.has("accuracy"):
        return None
    looks = method_looks(view, view.featured)
    panels = [
        Panel(axis_label(view, "Error"), key="error"),
        Panel(axis_label(view, "Absolute error"), key="absolute"),
    ]
    boxes = SHARED_BOX_CAPTION if view.for_sharing else BOX_CAPTION
    return Chart(
        "error_boxes",
        "Distribution of the errors",
        f"{view.direction_note} {boxes} {view.scored}",
        error_box_numbers(view),
        paint_boxes,
        panels,
        looks,
        view.simulated,
        row_labels(looks),
    )


def _plot_eyes(ax: Axes, points: Floats, colour: str) -> None:
    is_dense = len(points) > MOST_VECTOR_POINTS
    size, alpha = (1.2, 0.25) if is_dense else (2.4, 0.7)
    ax.plot(*points.T, "o", color=colour, ms=size, mew=0, alpha=alpha, rasterized=is_dense)


def agreement_numbers(view: View) -> pd.DataFrame:
    """Each eye, then the mean error and the limits of agreement, 1.96 SD to each side of it."""
    fitted_here = view.is_fitted_here
    methods = view.chief_methods[:2] if fitted_here else view.featured
    parts = []
    for method in methods[:_MOST_AGREEMENT_PANELS]:
        observed, predicted = view.with_eyes.outcomes(method)
        error = observed - predicted
        reach = 1.96 * error.std(ddof=1) if len(error) > 1 else np.nan
        eyes = {"kind": "eye", "mean": (observed + predicted) / 2, "error": error}
        if view.for_sharing:
            spans = float(np.ptp(observed)), float(np.ptp(view.with_eyes.errors(methods[0])))
            x, y, counts = counts_in_cells((observed + predicted) / 2, error, spans)
            eyes = {"kind": "cell", "mean": x, "error": y, "eyes": counts}
        lines = {
            "kind": ["lower_limit", "mean_error", "upper_limit"],
            "mean": np.nan,
            "error": error.mean() + np.array([-reach, 0, reach]),
        }
        parts += [pd.DataFrame({"panel": method} | part) for part in (eyes, lines)]
    return pd.concat(parts, ignore_index=True)


def agreement_chart(view: View) -> Chart | None:
    if not view.has_outcomes:
        return None
    numbers = agreement_numbers(view)
    x, y = axis_label(view, "Mean of observed and predicted"), axis_label(view, "Error")
    caption = (
        "Observed minus predicted against their mean. Lines are the mean error and the limits of "
        f"agreement, 1.96 SD to each side. {view.scored}"
    )
    if view.for_sharing:
        caption += " A dot's area is in proportion to the number of eyes near it."
    return Chart(
        "bland_altman",
        "Bland-Altman plots",
        caption,
        numbers,
        partial(_paint_agreement, reach=1.08 * numbers["error"].abs().max() + 1e-6),
        [Panel(x, y, shortened(view.label(key)), key) for key in numbers["panel"].unique()],
        method_looks(view),
        view.simulated,
    )


def _paint_agreement(
    ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look], reach: float
) -> Legend:
    is_eye = numbers["kind"].isin(["eye", "cell"])
    colour, dots = looks[numbers["panel"].iloc[0]].colour, numbers[is_eye]
    if "eyes" in dots:
        area = _LARGEST_DOT * dots["eyes"] / max(dots["eyes"].max(), 8)
        ax.scatter(dots["mean"], dots["error"], area, color=colour, linewidths=0.2)
    else:
        _plot_eyes(ax, dots[["mean", "error"]].to_numpy(), colour)
    for level, dash in zip(numbers.loc[~is_eye, "error"], ("--", "-", "--"), strict=True):
        if np.isfinite(level):
            ax.axhline(level, color=INK, linewidth=0.7, linestyle=dash)
    ax.set_ylim(-reach, reach)
    return []


def bootstrap_numbers(view: View) -> pd.DataFrame:
    """Histograms of MAE, of MedAE, and of the lead's MAE minus each other method's."""
    bins = view.table("bootstrap")
    bins = bins[bins["method"].isin(view.featured)]
    own = bins[bins["metric"].isin(["mae", "medae"])]
    pairs = bins[(bins["metric"] == "mean_difference") & bins["against"].isin(view.featured)]
    ahead = pairs[pairs["method"] == view.lead]
    behind = pairs[pairs["against"] == view.lead].iloc[::-1]
    parts = [
        own,
        ahead.assign(method=ahead["against"]),
        behind.assign(left=-behind["right"], right=-behind["left"]),
    ]
    numbers = pd.concat([part for part in parts if len(part)], ignore_index=True)
    return numbers.drop(columns="against").rename(columns={"metric": "panel"})


def bootstrap_chart(view: View) -> Chart | None:
    if not view.has("bootstrap"):
        return None
    numbers, looks = bootstrap_numbers(view), method_looks(view, view.featured)
    names = {"mae": "MAE", "medae": "MedAE", "mean_difference": "MAE difference"}
    resamples = numbers["count"].sum() // len(numbers[["panel", "method"]].drop_duplicates())
    caption = f"{resamples:,} resamples of the patients, each histogram drawn to the same height."
    if len(looks) > 1:
        caption += (
            f" The last panel is {view.label(view.lead)} minus the row's method, within each "
            "resample: judge by it, and not by the overlap in the others."
        )
    return Chart(
        "bootstrap",
        "Bootstrap distributions",
        f"{caption} {view.scored} {view.per_eye_caveat}",
        numbers,
        _paint_histograms,
        [Panel(axis_label(view, names[key]), key=key) for key in numbers["panel"].unique()],
        looks,
        view.simulated,
        row_labels(looks),
    )


def _paint_histograms(ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look]) -> Legend:
    methods, bins = numbers["method"].to_numpy(), numbers[["left", "right", "count"]].to_numpy()
    outlines, colours = [], []
    for row, (method, look) in enumerate(looks.items()):
        if len(own := bins[methods == method]):
            heights = np.r_[0, np.repeat(own[:, 2] / own[:, 2].max(), 2), 0]
            x = np.r_[own[0, 0], own[:, :2].ravel(), own[-1, 1]]
            outlines.append(np.column_stack([x, row + 0.4 - 0.8 * heights]))
            colours.append(look.colour)
    ax.add_collection(PolyCollection(outlines, color=colours, linewidth=0.3))
    if numbers["panel"].iloc[0] == "mean_difference":
        ax.axvline(0, color=GREY, linewidth=0.6)
    ax.autoscale_view()
    return []
