"""The verdicts, differences and tests that a run saved, for the pairs that a report shows."""

import numpy as np
import pandas as pd

from moeaelp.reporting.view import View
from moeaelp.scoring.split_scores import overlap_ratio
from moeaelp.scoring.verdict_tables import BEST_FORMULA, NO_ROLE, VERDICT_COLUMNS
from moeaelp.stats.verdicts import corrected_t, share_won, verdicts

SIGNIFICANT = 0.05


def by_split(view: View, metric: str) -> pd.DataFrame:
    """One row for each split and one column for each method."""
    table = view.table("split_metrics")
    return table.pivot(index="split", columns="method", values=metric)[view.methods]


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
    return pd.DataFrame([(*pair, *found[pair]) for pair in pairs], columns=columns)


def against_all(view: View, method: str) -> pd.DataFrame:
    """The verdict on `method` against each other one, with the columns of `verdicts.csv`.

    Against the best formula, it is the verdict that allows for that formula's being picked.
    """
    rivals = [other for other in view.methods if other != method]
    saved = view.table("verdicts")
    if rivals and not has_every_verdict(view):
        saved = _from_saved_tests(view.with_eyes, [(method, other) for other in rivals]).assign(
            role=NO_ROLE,
            mae=view.mae[method],
            mae_against=lambda rows: rows["against"].map(view.mae),
        )
    saved = saved.reindex(columns=VERDICT_COLUMNS)
    own = saved[(saved["method"] == method) & saved["against"].isin(rivals)]
    own = own.sort_values("role", key=lambda role: role != BEST_FORMULA, kind="stable")
    own = own.drop_duplicates("against")
    return own.sort_values("against", key=lambda names: names.map(rivals.index), ignore_index=True)


def in_groups(view: View, method: str, against: str, grouping: str = "al") -> pd.DataFrame:
    """The verdict on one pair in each group. A run of format 1 has none."""
    rows = view.table("group_verdicts")
    is_pair = (rows["method"] == method) & (rows["against"] == against)
    return rows[is_pair & (rows["grouping"] == grouping)]


def has_every_verdict(view: View) -> bool:
    """Whether the run saved a verdict on every pair of methods, overall and in each group."""
    return "group_verdicts" in view.run.tables


def is_judged_by_patient(view: View) -> bool:
    """Whether the saved verdicts rest on the paired t test over patients, new in format 2."""
    return "eyes_needed" in view.table("verdicts")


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


def _from_saved_tests(view: View, pairs: list[tuple[str, str]]) -> pd.DataFrame:
    """Verdicts for a run that did not save every pair: one of format 1, or of `constants`.

    They rest on the corrected t test where there are splits, and else on the bootstrap over eyes.
    """
    if view.splits < 2:
        if not view.has("differences"):
            return pd.DataFrame(columns=["against"])
        table = over_eyes(view, pairs).assign(
            p=pair_p(view, "mae-bootstrap", pairs, "p"),
            p_adjusted=pair_p(view, "mae-bootstrap", pairs),
        )
        is_clear = (table["p_adjusted"] < SIGNIFICANT) & (table["low"] * table["high"] > 0)
        direction = np.where(table["mae_difference"] < 0, "better", "worse")
        return table.assign(verdict=np.where(is_clear, direction, "inconclusive"))
    methods, rivals = map(list, zip(*pairs, strict=True))
    mae, margin = by_split(view, "mae"), view.comparison.margin
    differences = mae[methods].to_numpy().T - mae[rivals].to_numpy().T
    found = corrected_t(differences, overlap_ratio(view.table("split_metrics"), view.study.eyes))
    low, high = found.interval()
    return pd.DataFrame(
        {
            "method": methods,
            "against": rivals,
            "mae_difference": found.estimate,
            "low": low,
            "high": high,
            "p": found.p,
            "p_adjusted": pair_p(view, "corrected-t", pairs),
            "verdict": verdicts(low, high, margin),
            "share_won": share_won(differences),
            "split_error": found.split_error,
            "more_splits_could_change": found.more_splits_could_change(view.splits, margin),
        }
    )
