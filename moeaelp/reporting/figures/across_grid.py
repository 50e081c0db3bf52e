"""Figures of a batch: the learning curve, and sets of predictors side by side."""

from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from moeaelp.reporting.figures.charts import (
    MOST_PANELS,
    Chart,
    Legend,
    Panel,
    plot_method,
    row_labels,
)
from moeaelp.reporting.figures.lettering import shortened
from moeaelp.reporting.figures.marks import paint_forest
from moeaelp.reporting.figures.palette import Look, method_looks
from moeaelp.reporting.formatting import with_unit
from moeaelp.reporting.tables.grids import grid_keys
from moeaelp.reporting.view import View
from moeaelp.runs.manifests import BatchManifest


def _with_panel_names(rows: pd.DataFrame, keys: list[str], *columns: str) -> pd.DataFrame:
    """One panel for each combination of the settings in `keys`."""
    names = ["; ".join(map("{} {}".format, keys, values)) for values in rows[keys].to_numpy()]
    return rows[["cell", "outcome", "unit", "method", *columns]].assign(panel=names)


def _panels(numbers: pd.DataFrame) -> tuple[list[tuple[str, str, str]], str]:
    """The key, title and unit of each panel that fits, and a note on any that do not."""
    found = numbers.drop_duplicates("panel")[["panel", "unit"]].to_numpy()
    panels = [(key, "; ".join(map(shortened, key.split("; "))), unit) for key, unit in found]
    note = f" The first {MOST_PANELS} of {len(found)} panels are drawn; the table has them all."
    return panels[:MOST_PANELS], note if len(found) > MOST_PANELS else ""


def learning_numbers(view: View) -> pd.DataFrame:
    if not isinstance(view.facts, BatchManifest) or "train" not in grid_keys(view):
        return pd.DataFrame()
    rows = view.table("summary")
    keys = grid_keys(view, "train")
    numbers = _with_panel_names(rows, keys, "train_eyes", "mae", "mae_sd_over_splits")
    return numbers.sort_values("train_eyes", kind="stable", ignore_index=True)


def learning_chart(view: View) -> Chart | None:
    if not len(numbers := learning_numbers(view)):
        return None
    panels, note = _panels(numbers)
    caption = (
        "MAE on held-out eyes, as a mean over splits. Where a curve has flattened, more eyes gain "
        "little; where one crosses a formula's, fitting your own equation begins to pay. With more "
        "training eyes fewer are held out, so the last points are the least precise."
    )
    ranges = numbers.groupby("outcome")["mae"].agg(["min", "max"])
    return Chart(
        "learning_curve",
        "How many eyes are needed",
        caption + note,
        numbers,
        partial(_paint_curves, ranges=ranges),
        [Panel("Training eyes", with_unit("MAE", unit), title, key) for key, title, unit in panels],
        method_looks(view),
        view.simulated,
    )


def _paint_curves(
    ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look], ranges: pd.DataFrame
) -> Legend:
    # Panels of one outcome share a scale.
    sizes = numbers["train_eyes"]
    ax.update_datalim([(sizes.min(), mae) for mae in ranges.loc[numbers["outcome"].iloc[0]]])
    ax.locator_params(axis="x", integer=True)
    return [
        plot_method(ax, own["train_eyes"], own["mae"], looks[method], joined=True)
        for method, own in numbers.groupby("method", sort=False)
    ]


def predictor_set_numbers(view: View) -> pd.DataFrame:
    if not view.has("contrasts"):
        return pd.DataFrame()
    rows = view.table("contrasts")
    keys = grid_keys(view, "predictors")
    measures = ("mae", "mae_against", "mae_difference", "low", "high", "p", "verdict")
    if len(rows[["predictors", "against"]].drop_duplicates()) > 1:
        keys = ["predictors", "against", *keys]
    return _with_panel_names(rows, keys, "predictors", "against", *measures)


def predictor_set_chart(view: View) -> Chart | None:
    if not len(numbers := predictor_set_numbers(view)):
        return None
    shown, note = _panels(numbers)
    first = numbers.drop_duplicates("panel").set_index("panel")
    panels = []
    for key, title, unit in shown:
        ours, theirs = (shortened(name) for name in first.loc[key, ["predictors", "against"]])
        panels.append(Panel(with_unit(f"MAE, {ours} minus {theirs}", unit), "", title, key))
    looks = method_looks(view, list(numbers["method"].unique()))
    caption = (
        "The same method, eyes and splits with two sets of predictors. Left of zero, the first set "
        "has the smaller error. Bars are unadjusted 95% intervals. Each panel has its own scale."
    )
    return Chart(
        "predictor_sets",
        "Sets of predictors side by side",
        caption + note,
        numbers,
        paint_forest,
        panels,
        looks,
        view.simulated,
        row_labels(looks),
    )
