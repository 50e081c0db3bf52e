"""The main paper's figures 3 to 6."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from moeaelp.reporting.contrasts import SIGNIFICANT, by_split
from moeaelp.reporting.figures.charts import (
    Chart,
    Legend,
    Panel,
    axis_label,
    plot_method,
    row_labels,
)
from moeaelp.reporting.figures.lettering import shortened
from moeaelp.reporting.figures.marks import BOX_CAPTION, box_numbers, paint_boxes
from moeaelp.reporting.figures.palette import GREY, INK, Look, method_looks
from moeaelp.reporting.labels import column_label
from moeaelp.reporting.tables.models import (
    MOST_COEFFICIENTS,
    coefficient_methods,
    largest_coefficients,
    standardised_coefficients,
)
from moeaelp.reporting.view import View

_SHARED_EYES = "The splits share eyes, so their spread understates the uncertainty."
_UNSETTLED = "Wilcoxon p ≥ 0.05"
_LOWER, _HIGHER = "Lower, p < 0.05", "Higher, p < 0.05"


def _has_splits(view: View) -> bool:
    """A report for sharing does not know the errors of a split that holds out few eyes."""
    return view.splits > 1 and bool(view.table("split_metrics")["mae"].notna().any())


def _boxes_over_splits(view: View, methods: list[str], factors: dict[str, int]) -> pd.DataFrame:
    scores = {metric: factor * by_split(view, metric) for metric, factor in factors.items()}
    return box_numbers({k: {m: v[m].to_numpy() for m in methods} for k, v in scores.items()})


def split_error_numbers(view: View) -> pd.DataFrame:
    factors = {"mae": 1, "sd_absolute": 1, "large_error_rate": 100}
    return _boxes_over_splits(view, view.featured, factors)


def split_error_chart(view: View) -> Chart | None:
    if not _has_splits(view):
        return None
    large, looks = view.limit(view.comparison.large_error), method_looks(view, view.featured)
    panels = [
        Panel(axis_label(view, "MAE"), key="mae"),
        Panel(axis_label(view, "SD of absolute error"), key="sd_absolute"),
        Panel(f"Errors ≥ {large} (% of eyes)", key="large_error_rate"),
    ]
    return Chart(
        "split_errors",
        "Held-out errors over the splits",
        f"As the main paper's figure 3, for {view.splits:,} splits. {BOX_CAPTION} {_SHARED_EYES}",
        split_error_numbers(view),
        paint_boxes,
        panels,
        looks,
        view.simulated,
        row_labels(looks),
    )


def r_squared_numbers(view: View) -> pd.DataFrame:
    return _boxes_over_splits(view, view.featured, {"r2": 1})


def r_squared_chart(view: View) -> Chart | None:
    if not _has_splits(view):
        return None
    looks = method_looks(view, view.featured)
    caption = (
        "As the main paper's figure 6: the squared correlation of observed and predicted on each "
        f"split's held-out eyes. It is blind to a constant bias. {BOX_CAPTION}"
    )
    return Chart(
        "r_squared",
        "R² over the splits",
        caption,
        r_squared_numbers(view),
        paint_boxes,
        [Panel("R²", key="r2")],
        looks,
        view.simulated,
        row_labels(looks),
    )


def coefficient_numbers(view: View) -> pd.DataFrame:
    """`row` ranks the predictors by the size of the first method's mean coefficient."""
    numbers = standardised_coefficients(view)
    if not (methods := coefficient_methods(view, numbers)):
        return pd.DataFrame()
    numbers = pd.concat([numbers[numbers["method"] == name] for name in methods])
    ranked = largest_coefficients(numbers, methods[0])
    numbers = numbers[numbers["predictor"].isin(ranked)]
    return numbers.assign(rank=[ranked.index(name) for name in numbers["predictor"]])


def coefficient_chart(view: View) -> Chart | None:
    if not len(numbers := coefficient_numbers(view)):
        return None
    caption = (
        "As the main paper's figure 4. Correlated predictors can trade weight with one another."
    )
    if view.splits > 1:
        caption += f" Mean ± SD over {view.splits:,} splits; a predictor left out counts as 0."
    if len(view.training.predictors) > MOST_COEFFICIENTS:
        caption += f" Only the largest {MOST_COEFFICIENTS} are drawn."
    return Chart(
        "coefficients",
        "Standardised coefficients",
        caption,
        numbers,
        _paint_coefficients,
        [Panel("Standardised coefficient β")],
        method_looks(view, list(numbers["method"].unique())),
        view.simulated,
        [column_label(name) for name in numbers.sort_values("rank")["predictor"].unique()],
    )


def _paint_coefficients(ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look]) -> Legend:
    ax.axvline(0, color=GREY, linewidth=0.6)
    legend: Legend = []
    for place, (method, look) in enumerate(looks.items()):
        own = numbers[numbers["method"] == method]
        y, sd = own["rank"] + 0.4 * (place - (len(looks) - 1) / 2), own["sd"].fillna(0)
        ax.hlines(y, own["mean"] - sd, own["mean"] + sd, colors=look.colour, linewidth=0.9)
        legend.append(plot_method(ax, own["mean"], y, look))
    return legend


def split_pair_numbers(view: View) -> pd.DataFrame:
    """Each split's MAE of the lead and its first rival. Only the reference has a `wilcoxon_p`."""
    mae, rival = by_split(view, "mae"), view.rivals[0]
    numbers = (
        pd.DataFrame(
            {
                "method": view.lead,
                "against": rival,
                "mae": mae[view.lead],
                "mae_against": mae[rival],
            }
        )
        .dropna()
        .reset_index()
    )
    tested = view.table("paper_splits")
    tested = tested[(tested["method"] == view.lead) & (tested["against"] == rival)]
    p = dict(zip(tested["split"], tested["wilcoxon_p"], strict=True))
    return numbers.assign(wilcoxon_p=[p.get(split, np.nan) for split in numbers["split"]])


def split_pair_chart(view: View) -> Chart | None:
    if not _has_splits(view) or not view.rivals:
        return None
    numbers = split_pair_numbers(view)
    lead, rival = view.label(view.lead), view.label(view.rivals[0])
    caption = (
        f"As the main paper's figure 5. Each point is a split; below the line, {lead} has the "
        f"smaller error. {_SHARED_EYES}"
    )
    if numbers["wilcoxon_p"].notna().any():
        caption += " Triangles mark splits where the paper's unadjusted Wilcoxon test has p < 0.05."
    x, y = (axis_label(view, f"MAE, {shortened(name)}") for name in (rival, lead))
    return Chart(
        "split_pairs",
        f"{lead} against {rival}, split by split",
        caption,
        numbers,
        _paint_pairs,
        [Panel(x, y)],
        method_looks(view, [view.lead]),
        view.simulated,
        height=66,
    )


def _paint_pairs(ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look]) -> Legend:
    x, y, p = numbers[["mae_against", "mae", "wilcoxon_p"]].to_numpy().T
    ends = [min(x.min(), y.min()), max(x.max(), y.max())]
    ax.plot(ends, ends, color=GREY, linewidth=0.6)
    (look,), differs = looks.values(), p < SIGNIFICANT
    groups: dict[str, tuple[np.ndarray, dict]] = {
        _UNSETTLED: (~differs, look.points | {"markersize": 3.5, "alpha": 0.7}),
        _LOWER: (differs & (y < x), look.points | {"marker": "v", "color": INK}),
        _HIGHER: (differs & (y >= x), look.points | {"marker": "^", "color": INK}),
    }
    legend: Legend = [
        (ax.plot(x[own], y[own], **style)[0], label)
        for label, (own, style) in groups.items()
        if own.any()
    ]
    return legend if differs.any() else []
