"""What was fitted: coefficients, lens constants, the search's quality, and influential eyes."""

from collections.abc import Iterator

import pandas as pd

from moeaelp.cohort.columns import COLUMNS
from moeaelp.reporting.formatting import (
    mean_and_sd,
    number,
    scientific,
    significant,
    with_unit,
)
from moeaelp.reporting.labels import column_label
from moeaelp.reporting.tables.printed import Columns, Table, printed
from moeaelp.reporting.view import PARETO_METHODS, View
from moeaelp.runs.manifests import FitManifest

MOST_COEFFICIENTS = 30
_SLOPE = "coef_"
ARC_MEANING = {
    "exact": (
        "The exact arc runs from least absolute deviations to least squares. Only points on it "
        "are certified; the rest of the front is the best that the search found."
    ),
    "local": (
        "The outcome is not linear in the coefficients, so the arc is a local reference from "
        "repeated linearisation. It proves nothing, and no point of the front is certified."
    ),
    "none": "With signed errors and this outcome there is no arc, and no point is certified.",
}


def arc_kind(view: View) -> str:
    return view.table("certificates")["arc_kind"].iloc[0]


def objective_names(view: View) -> tuple[str, str]:
    if view.settings["errors"] == "signed":
        return "Size of mean error", "SD of error"
    return "Mean absolute error", "SD of absolute error"


def shows_search(view: View) -> bool:
    searched = bool(view.facts.kept_method) or any(name in view.methods for name in PARETO_METHODS)
    return searched and view.has("certificates")


def standardised_coefficients(view: View) -> pd.DataFrame:
    """Over the splits. A predictor that a method left out counts as 0."""
    table = view.table("coefficients")
    if not len(table):
        return pd.DataFrame()
    table = table[table["standardised"].notna() & ~table["method"].isin(view.formulas)]
    found = (
        table.assign(used=table["value"] != 0)
        .groupby(["method", "term"], sort=False)
        .agg(mean=("standardised", "mean"), sd=("standardised", "std"), used=("used", "sum"))
        .reset_index()
    )
    found.insert(1, "predictor", [term.removeprefix(_SLOPE) for term in found.pop("term")])
    return found[found["method"].isin(view.methods)]


def coefficient_methods(view: View, coefficients: pd.DataFrame) -> list[str]:
    """The lead and one rival, or failing them any two methods with coefficients."""
    known = set(coefficients.get("method", ()))
    return [m for m in dict.fromkeys([view.lead, *view.rivals, *view.methods]) if m in known][:2]


def equation_tables(view: View) -> Iterator[Table]:
    if view.has("coefficient_intervals") and view.facts.as_kind(FitManifest).method in view.methods:
        yield _coefficient_intervals(view)
    if view.has("influence"):
        yield _influence(view)


def standardised_tables(view: View) -> Iterator[Table]:
    coefficients = standardised_coefficients(view)
    if methods := coefficient_methods(view, coefficients):
        yield _standardised(view, coefficients, methods)


def _term_label(term: str) -> str:
    if term.startswith(_SLOPE):
        name = term.removeprefix(_SLOPE)
        return with_unit(column_label(name), COLUMNS[name].unit if name in COLUMNS else "")
    name, _, lens = term.partition("_")
    return name.replace("intercept", "Intercept") + (f", {lens}" if lens else "")


def _coefficient_intervals(view: View) -> Table:
    found = view.table("coefficient_intervals")
    columns: Columns = {
        "Term": map(_term_label, found["term"]),
        "Value": map(significant, found["value"]),
        "Standard error": [significant(value, 3) for value in found["standard_error"]],
        "95% interval": [
            f"{significant(low, 3)} to {significant(high, 3)}"
            for low, high in zip(found["low"], found["high"], strict=True)
        ],
    }
    equation = view.with_eyes.run.equation or {}
    how = f"Jackknife intervals from {view.folds} refits."
    if (
        equation["intervals"].get("kind") == "scaled"
        and equation["model"]["rule"]["kind"] == "linear"
    ):
        how = (
            "The standard errors and intervals are those of least squares with every predictor, "
            "because an interval about a shrunk or selected value would miss the truth too often."
        )
    note = (
        f"{how} Values are rounded: calculate with the equation itself. "
        f"Optics: {equation['optics']}."
    )
    title = f"Coefficients of {view.label(view.facts.as_kind(FitManifest).method)}"
    return printed(view, "coefficients", title, columns, note)


def largest_coefficients(coefficients: pd.DataFrame, method: str) -> list[str]:
    """The predictors by the size of one method's mean standardised coefficient."""
    own = coefficients[coefficients["method"] == method]
    ranked = own.sort_values("mean", key=lambda mean: -mean.abs(), kind="stable")
    return list(ranked["predictor"][:MOST_COEFFICIENTS])


def _standardised(view: View, coefficients: pd.DataFrame, methods: list[str]) -> Table:
    predictors = view.training.predictors
    is_cut = len(predictors) > MOST_COEFFICIENTS
    if is_cut:
        predictors = largest_coefficients(coefficients, methods[0])
    columns: Columns = {"Predictor": map(column_label, predictors)}
    for method in dict.fromkeys([*methods, *{"stepwise"}.intersection(view.methods)]):
        own = coefficients[coefficients["method"] == method].set_index("predictor")
        own = own.reindex(predictors)
        pairs = zip(own["mean"], own["sd"], strict=True)
        columns[view.label(method)] = [mean_and_sd(mean, sd, 3) for mean, sd in pairs]
        if method == "stepwise":
            columns["Splits in which stepwise picks it"] = [number(n, 0) for n in own["used"]]
    note = "A coefficient times its predictor's SD, over the SD of what the equation predicts."
    if view.splits > 1:
        note += f" Mean ± SD over {view.splits:,} splits; a predictor left out counts as 0."
    if is_cut:
        note += f" Only the largest {MOST_COEFFICIENTS} are shown."
    return printed(view, "standardised", "Standardised coefficients", columns, note)


def _influence(view: View) -> Table:
    found, unit = view.table("influence"), view.study.target.front_unit
    sides = found.get("eye", [""] * len(found))
    columns: Columns = {
        "Row": [f"{row} {side}".strip() for row, side in zip(found["row"], sides, strict=True)],
        with_unit("Error", unit): [number(value, view.decimals) for value in found["error"]],
        "Leverage": [number(value, 3) for value in found["leverage"]],
        "Cook's distance": [number(value, 3) for value in found["cook_distance"]],
    }
    note = (
        "In-sample, from least squares on all eyes. Check these rows against the records. "
        "A large distance alone is no reason to leave an eye out."
    )
    return printed(view, "influence", "The most influential eyes", columns, note)


def search_tables(view: View) -> Iterator[Table]:
    if not shows_search(view):
        return
    found, kind = view.table("certificates"), arc_kind(view)
    local = " of the linearised problem" if kind == "local" else ""
    rows = {
        "Population": (found["population"], 0),
        "Generations": (found["generations"], 0),
        f"Duality gap{local}": (found["duality_gap"], None),
        "Search gap (%)": (100 * found["search_gap"], 2),
    }
    summaries = {"Median": "median", "Largest": "max"} if len(found) > 1 else {"Value": "max"}
    columns = {"Quantity": list(rows)} | {
        label: [
            scientific(values.agg(how)) if places is None else number(values.agg(how), places)
            for values, places in rows.values()
        ]
        for label, how in summaries.items()
    }
    note = (
        "The duality gap bounds how far the arc is from solving its convex problem. The search "
        "gap is how far the search's last population falls short of the arc (multiplicative "
        "epsilon, minus one). Both concern the training eyes, and say nothing of new ones."
    )
    title = "Quality of the search" + (f" over {len(found):,} splits" if len(found) > 1 else "")
    yield printed(view, "search", title, columns, ARC_MEANING[kind], "" if kind == "none" else note)
    if view.has("chosen"):
        chosen, unit = view.table("chosen"), view.study.target.front_unit
        columns = {"Rule": list(map(view.label, chosen["rule"]))} | {
            with_unit(label, unit): [number(value, view.decimals + 1) for value in chosen[name]]
            for label, name in zip(objective_names(view), ("f1", "f2"), strict=True)
        }
        note = "In-sample: on the training eyes. chosen.csv has each solution's coefficients."
        yield printed(view, "chosen", "The solution that each rule chooses", columns, note)
