"""The tables of a selection of predictors."""

from collections.abc import Iterator

import pandas as pd

from moeaelp.reporting.equations import PrintedEquation
from moeaelp.reporting.formatting import MISSING, estimate, number
from moeaelp.reporting.tables.printed import Table, printed
from moeaelp.reporting.view import View
from moeaelp.runs.manifests import SelectManifest
from moeaelp.settings.names import SELECTING

MOST_PREDICTORS_SHOWN = 15
_AGAINST_BEST = {"equivalent": "as good", "worse": "worse", "inconclusive": "unclear"}


def recommended_size(view: View) -> int:
    sizes = view.table("sizes")
    return int(sizes.loc[sizes["recommended"], "size"].iloc[0])


def shows_a_gain(view: View) -> bool:
    return bool((view.table("sizes")["against_none"] == "better").any())


def best_subset(view: View, size: int) -> pd.Series:
    """The predictors of the best subset on all eyes, each with its share of the splits."""
    shares = view.table("predictor_shares")
    return shares[(shares["size"] == size) & shares["on_all_eyes"]].set_index("predictor")["share"]


def baseline_words(view: View) -> str:
    is_forced = bool(view.facts.as_kind(SelectManifest).forced)
    return "the forced predictors alone" if is_forced else "no predictors"


def size_tables(view: View) -> Iterator[Table]:
    if not view.has("sizes"):
        return
    rows = view.table("sizes")
    decimals, is_first = view.decimals, rows.index == 0
    columns = {
        "Predictors": rows["size"],
        "Held-out MAE": [number(mae, decimals) for mae in rows["held_out_mae"]],
        "Gain (95% interval)": [
            MISSING if first else estimate(row.gain, row.gain_low, row.gain_high, decimals)
            for row, first in zip(rows.itertuples(), is_first, strict=True)
        ],
        "Against the best": [
            "best" if row.best else _AGAINST_BEST.get(row.against_best, MISSING)
            for row in rows.itertuples()
        ],
    }
    notes = (
        "Each split chose its own subset of each size, and the MAE is of those.",
        f"The gain is over {baseline_words(view)}.",
        f"As good means within {view.limit(view.margin)} of the best, with 95% confidence.",
    )
    title = "Error for each number of predictors"
    yield printed(view, "sizes", title, columns, *notes)


def fitted_tables(view: View) -> Iterator[Table]:
    if not len(rows := view.table("subsets")):
        return
    columns = {
        "Size": rows["size"],
        "Best subset": rows["predictors"],
        "Every subset tried": rows["certified"].map({True: "yes", False: "no"}),
        "RMSE": [number(rmse, view.decimals) for rmse in rows["rmse"]],
        "MAE": [number(mae, view.decimals) for mae in rows["mae"]],
    }
    notes = [
        "In-sample, from least squares on all eyes.",
        "Where every subset of a size was tried, none has a lower RMSE.",
    ]
    if view.is_refraction:
        notes.append("For a refraction that holds in the linear approximation, which ranks them.")
    yield printed(view, "subsets", "The best subset of each size", columns, *notes, labels=3)


def most_chosen(view: View) -> pd.DataFrame:
    """Shares of splits, with a row for each often chosen predictor and a column for each size."""
    shares = view.table("predictor_shares").pivot(index="predictor", columns="size", values="share")
    shares = shares.fillna(0.0)
    kept = best_subset(view, recommended_size(view)).index
    order = shares.sum(axis=1).sort_values(ascending=False, kind="stable").index
    others = [name for name in order if name not in kept]
    shown = {*kept, *others[: max(MOST_PREDICTORS_SHOWN - len(kept), 0)]}
    return shares.reindex([name for name in order if name in shown])


def choice_tables(view: View) -> Iterator[Table]:
    if not view.has("predictor_shares") or view.splits < 2:
        return
    shares, size = most_chosen(view), recommended_size(view)
    columns: dict[str, list[object]] = {"Predictor": list(shares.index)}
    if size in shares:
        columns[f"Best {size}, %"] = [number(100 * share, 0) for share in shares[size]]
    slopes = view.table("coefficients")
    for method in (name for name in SELECTING if name in view.methods):
        kept = slopes.loc[(slopes["method"] == method) & (slopes["value"] != 0), "term"]
        counts = kept.value_counts()
        columns[f"{view.label(method)}, %"] = [
            number(100 * counts.get(f"coef_{name}", 0) / view.splits, 0) for name in shares.index
        ]
    note = (
        f"The share of the {view.splits} splits in which each was kept. Measurements that say the "
        "same thing share their turns, so a low share need not mean a useless one."
    )
    yield printed(view, "predictor_shares", "How often each predictor is chosen", {**columns}, note)


def recommended_equations(view: View) -> list[PrintedEquation]:
    if not shows_a_gain(view):
        return []
    subsets = view.table("subsets")
    return [
        PrintedEquation(
            f"The best subset of {row.size}, fitted to all eyes", row.equation, row.optics
        )
        for row in subsets[subsets["size"] == recommended_size(view)].itertuples()
    ]
