"""Differences in mean absolute error between methods, each with its interval."""

import numpy as np
import pandas as pd

from moeaelp.reporting.view import View
from moeaelp.scoring.split_scores import overlap_ratio
from moeaelp.stats.verdicts import SplitDifferences

SIGNIFICANT = 0.05


def by_split(view: View, metric: str) -> pd.DataFrame:
    """One row for each split and one column for each method."""
    table = view.table("split_metrics")
    return table.pivot(index="split", columns="method", values=metric)[view.methods]


def over_splits(view: View, pairs: list[tuple[str, str]]) -> pd.DataFrame:
    """The verdict of `verdicts.csv` for any pairs (method, against), such as one with ridge."""
    methods, rivals = map(list, zip(*pairs, strict=True))
    mae = by_split(view, "mae")
    compared = SplitDifferences(
        mae[methods].to_numpy().T - mae[rivals].to_numpy().T,
        overlap_ratio(view.table("split_metrics"), view.study.eyes),
    )
    columns = {"method": methods, "against": rivals} | compared.columns(view.comparison.margin)
    return pd.DataFrame(columns).assign(p_adjusted=pair_p(view, "corrected-t", pairs))


def over_eyes(
    view: View, pairs: list[tuple[str, str]], metric: str = "mean_difference"
) -> pd.DataFrame:
    """Paired differences in absolute error, with percentile intervals over patients."""
    saved = view.table("differences")
    found = {}
    for row in saved[saved["metric"] == metric].itertuples():
        found[row.method_a, row.method_b] = row.value, row.low, row.high
        found[row.method_b, row.method_a] = -row.value, -row.high, -row.low
    columns = ["method", "against", "mae_difference", "low", "high"]
    table = pd.DataFrame([(*pair, *found[pair]) for pair in pairs], columns=columns)
    p = np.array(pair_p(view, "mae-bootstrap", pairs))
    direction = np.where(table["mae_difference"] < 0, "better", "worse")
    # The test and the interval resample differently, and a claim needs both.
    is_clear = (p < SIGNIFICANT) & (table["low"] * table["high"] > 0)
    return table.assign(p_adjusted=p, verdict=np.where(is_clear, direction, "inconclusive"))


def against_all(view: View, method: str) -> pd.DataFrame:
    """`method` minus each other one: over splits if there are several, and else over eyes."""
    pairs = [(method, other) for other in view.methods if other != method]
    if pairs and view.splits > 1:
        return over_splits(view, pairs)
    return over_eyes(view, pairs) if pairs and view.has("differences") else pd.DataFrame()


def pair_p(
    view: View,
    test: str,
    pairs: list[tuple[str, str]],
    column: str = "p_adjusted",
    stem: str = "tests",
) -> list[float]:
    """A saved test's p for each pair, in either order; NaN where the test was not made."""
    tests = view.table(stem)
    rows = tests.loc[tests["test"] == test, ["method_a", "method_b", column]].to_numpy()
    found = {frozenset((a, b)): p for a, b, p in rows}
    return [found.get(frozenset(pair), np.nan) for pair in pairs]
