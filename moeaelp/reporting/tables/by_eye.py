"""Tables of errors and tests over eyes, where each eye is predicted once."""

import itertools
from collections.abc import Iterator
from typing import Any

import pandas as pd

from moeaelp.reporting.contrasts import over_eyes, pair_p
from moeaelp.reporting.formatting import estimate, number, p_value, with_unit
from moeaelp.reporting.labels import column_label
from moeaelp.reporting.tables.printed import Columns, Table, printed
from moeaelp.reporting.view import View
from moeaelp.scoring.table_parts import SMALL_GROUP

METRICS = {"mean_error": "Mean error", "sd": "SD", "mae": "MAE", "medae": "MedAE", "rmse": "RMSE"}
METRIC_NOTE = (
    "An error is observed minus predicted. SD: standard deviation of the errors; MAE and MedAE: "
    "mean and median absolute error; RMSE: root mean squared error."
)
SMALL_NOTE = f"† Fewer than {SMALL_GROUP} eyes: read with caution."
_GROUPINGS = {"al": "Axial length", "k": "Keratometry", "acd": "Anterior chamber depth"}
_TESTS = {
    "mean-t": "Mean error",
    "sd-hc4": "SD (HC4)",
    "mae-bootstrap": "MAE",
    "medae-bootstrap": "MedAE",
    "rmse-bootstrap": "RMSE",
    "trimmed-absolute": "Trimmed MAE",
    "wilcoxon": "Wilcoxon",
}
_WHICH_TESTS = (
    "Mean error: paired t test. MAE, MedAE and RMSE: bootstrap tests. Trimmed MAE: Yuen's test. "
    "Shares within a limit: McNemar's test. The patient is the unit."
)
_HOLM = "P values have Holm's adjustment, within each test, for all pairs of the run's methods."
_REOPTIMISED = "In-sample: each lens's constant was re-optimised on the external eyes."


def metric_columns(view: View, scores: pd.DataFrame) -> Columns:
    return {"Method": map(view.label, scores["method"])} | {
        with_unit(label, view.unit): [number(value, view.decimals) for value in scores[metric]]
        for metric, label in METRICS.items()
    }


def group_label(row: Any) -> str:
    """For a row with `grouping`, `group` and `small`."""
    grouping = _GROUPINGS.get(row.grouping) or column_label(row.grouping)
    return f"{grouping} {row.group} †" if row.small else f"{grouping} {row.group}"


def share_columns(view: View) -> dict[str, float]:
    """The limit of each column of shares in `accuracy`, from the narrowest."""
    names = [name for name in view.table("accuracy") if name.startswith("within_")]
    limits = {name: float(name.removeprefix("within_")) for name in names}
    return dict(sorted(limits.items(), key=lambda item: item[1]))


def percent_columns(view: View, scores: pd.DataFrame) -> Columns:
    return {
        f"Within ±{view.limit(limit)} (%)": [number(100 * share, 1) for share in scores[name]]
        for name, limit in share_columns(view).items()
    }


def accuracy_tables(view: View) -> Iterator[Table]:
    if not view.has("accuracy"):
        return
    yield _accuracy(view, "accuracy", "Prediction errors", view.scored)
    yield _intervals(view)
    if view.has("reoptimised_accuracy"):
        title = "Prediction errors with re-optimised constants"
        yield _accuracy(view, "reoptimised_accuracy", title, _REOPTIMISED)


def significance_tables(view: View) -> Iterator[Table]:
    if not view.has("differences"):
        return
    pairs = [(view.lead, other) for other in view.methods if other != view.lead]
    yield _differences(view, pairs)
    yield _tests(view, pairs, "tests", f"{view.scored} {view.per_eye_caveat}")
    yield _sd_matrix(view)
    yield from _tests_in_groups(view)
    yield from _tests_of_all(view)
    if view.has("reoptimised_tests"):
        yield _tests(view, pairs, "reoptimised_tests", _REOPTIMISED)


def subgroup_tables(view: View) -> Iterator[Table]:
    for stem in ("subgroups", "reoptimised_subgroups"):
        table = view.table(stem)
        if len(table) and len(groups := table[table["grouping"] != "all"]):
            source = view.scored if stem == "subgroups" else _REOPTIMISED
            yield _subgroups(view, stem, groups, source)


def _accuracy(view: View, stem: str, title: str, note: str) -> Table:
    scores = view.table(stem)
    columns = metric_columns(view, scores) | percent_columns(view, scores)
    return printed(view, stem, title, columns, note, METRIC_NOTE)


def _intervals(view: View) -> Table:
    subgroups, scores = view.table("subgroups"), view.table("accuracy")
    overall = _by_key(subgroups[subgroups["grouping"] == "all"])
    columns: Columns = {"Method": map(view.label, view.methods)}
    for metric in ("mean_error", "sd", "mae", "medae"):
        columns[with_unit(METRICS[metric], view.unit)] = [
            estimate(*overall["all", "all", method, metric], view.decimals)
            for method in view.methods
        ]
    columns |= {
        "R²": [number(value, 3) for value in scores["r2"]],
        "Slope": [number(value, 3) for value in scores["calibration_slope"]],
        "Intercept": [number(value, view.decimals) for value in scores["calibration_intercept"]],
    }
    note = (
        "In brackets, 95% intervals over patients. R² is the squared correlation of "
        "observed and predicted. The calibration line of observed on predicted has slope 1 and "
        "intercept 0 at best."
    )
    title = "Intervals and calibration"
    return printed(view, "intervals", title, columns, view.scored, note, view.per_eye_caveat)


def _by_key(subgroups: pd.DataFrame) -> dict[tuple[str, ...], tuple[float, float, float]]:
    keys = subgroups[["grouping", "group", "method", "metric"]].to_numpy()
    values = subgroups[["value", "low", "high"]].to_numpy(float)
    return dict(zip(map(tuple, keys), map(tuple, values), strict=True))


def _differences(view: View, pairs: list[tuple[str, str]]) -> Table:
    columns: Columns = {"Against": [view.label(other) for _, other in pairs]}
    for metric in ("mean", "median"):
        found = over_eyes(view, pairs, f"{metric}_difference")
        columns[with_unit(f"{metric.capitalize()} difference", view.unit)] = [
            estimate(row.mae_difference, row.low, row.high, view.decimals + 1)
            for row in found.itertuples()
        ]
    lead = view.label(view.lead)
    note = f"A negative difference favours {lead}. In brackets, unadjusted 95% intervals."
    title = f"Absolute error of {lead} minus that of each other method, eye by eye"
    return printed(view, "differences", title, columns, view.scored, note, view.per_eye_caveat)


def _tests(view: View, pairs: list[tuple[str, str]], stem: str, source: str) -> Table:
    columns = {"Against": [view.label(other) for _, other in pairs]} | {
        label: list(map(p_value, pair_p(view, test, pairs, stem=stem)))
        for test, label in _pair_tests(view).items()
    }
    note = f"{_WHICH_TESTS} {_HOLM} {stem}.csv has every pair."
    title = f"P values of {view.label(view.lead)} against each other method, over eyes"
    if stem != "tests":
        title += ", with re-optimised constants"
    return printed(view, stem, title, columns, source.strip(), note)


def _pair_tests(view: View) -> dict[str, str]:
    """The heading of each test of two methods that the run made."""
    names = _TESTS | _share_tests(view, "mcnemar")
    made = set(view.table("tests")["test"])
    return {test: label for test, label in names.items() if test in made}


def _share_tests(view: View, test: str) -> dict[str, str]:
    return {f"{test}-{x:g}": f"Within ±{view.limit(x)}" for x in share_columns(view).values()}


def _tests_in_groups(view: View) -> Iterator[Table]:
    """The lead against its chief rivals."""
    saved, names = view.table("group_tests"), _pair_tests(view)
    saved = saved[(saved["method_a"] == view.lead) | (saved["method_b"] == view.lead)]
    saved = saved.assign(
        against=saved["method_a"].mask(saved["method_a"] == view.lead, saved["method_b"])
    )
    saved = saved[saved["against"].isin(view.rivals)]
    if not len(saved):
        return
    rows = saved[saved["test"] == "sd-hc4"]  # every test has its rows in this order
    columns: Columns = {
        "Group": map(group_label, rows.itertuples()),
        "Against": map(view.label, rows["against"]),
        "Eyes": rows["eyes"],
    }
    for test, label in names.items():
        columns[label] = map(p_value, saved["p_adjusted"][saved["test"] == test])
    title = f"P values of {view.label(view.lead)} against its chief rivals, by group"
    note = f"{_WHICH_TESTS} {_HOLM} Nothing is adjusted for the number of groups."
    notes = view.scored, note, SMALL_NOTE if rows["small"].any() else "", view.per_eye_caveat
    yield printed(view, "group_tests", title, columns, *notes, labels=2)


def _tests_of_all(view: View) -> Iterator[Table]:
    names = {"friedman": "Absolute error (Friedman)"} | _share_tests(view, "cochran")
    overall, in_groups = (
        rows[rows["test"].isin(list(names))] for rows in map(view.table, ("tests", "group_tests"))
    )
    if not len(overall):
        return
    labels = [
        "All eyes",
        *map(group_label, in_groups[in_groups["test"] == "friedman"].itertuples()),
    ]
    both = pd.concat([rows[["test", "p"]] for rows in (overall, in_groups) if len(rows)])
    columns: Columns = {"Group": labels}
    columns |= {
        label: map(p_value, both["p"][both["test"] == test]) for test, label in names.items()
    }
    note = (
        "Shares within a limit: Cochran's Q test. A small p says that some method differs from the "
        "others, and not which. The patient is the unit, and no p is adjusted."
    )
    notes = view.scored, note, SMALL_NOTE if in_groups["small"].any() else "", view.per_eye_caveat
    yield printed(view, "all_methods_tests", "P values for all methods at once", columns, *notes)


def _sd_matrix(view: View) -> Table:
    sd = view.table("accuracy").set_index("method")["sd"]
    ranked = sorted(view.methods, key=sd.__getitem__)
    pairs = list(itertools.combinations(ranked, 2))
    p = dict(zip(pairs, map(p_value, pair_p(view, "sd-hc4", pairs)), strict=True))
    columns: Columns = {
        "Method": [f"{place}. {view.label(name)}" for place, name in enumerate(ranked, 1)],
        with_unit("SD", view.unit): [number(sd[name], view.decimals) for name in ranked],
    }
    columns |= {
        f"vs {place}": [p.get((first, second), "") for second in ranked]
        for place, first in enumerate(ranked[:-1], 1)
    }
    title = "P values of the HC4 test of equal SDs, for each pair"
    return printed(view, "sd_tests", title, columns, view.scored, _HOLM, view.per_eye_caveat)


def _subgroups(view: View, stem: str, table: pd.DataFrame, source: str) -> Table:
    found = _by_key(table)
    rows = list(table[table["metric"] == "mae"].itertuples())

    def measured(row: Any, metric: str) -> tuple[float, float, float]:
        return found[row.grouping, row.group, row.method, metric]

    columns = {
        "Group": list(map(group_label, rows)),
        "Method": [view.label(row.method) for row in rows],
        "Eyes": [row.eyes for row in rows],
    }
    for metric in ("mean_error", "sd", "mae", "medae"):
        columns[with_unit(METRICS[metric], view.unit)] = [
            estimate(*measured(row, metric), view.decimals)
            if metric in ("mean_error", "mae")
            else number(measured(row, metric)[0], view.decimals)
            for row in rows
        ]
    for name, limit in list(share_columns(view).items())[:2]:
        shares = [number(100 * measured(row, name)[0], 1) for row in rows]
        columns[f"Within ±{view.limit(limit)} (%)"] = shares
    note = (
        f"{SMALL_NOTE} In brackets, 95% intervals over patients. "
        f"{stem}.csv has every metric with its interval."
    )
    title = "Prediction errors by group"
    if stem != "subgroups":
        title += ", with re-optimised constants"
    return printed(view, stem, title, columns, source, note, view.per_eye_caveat, labels=2)
