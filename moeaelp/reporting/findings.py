"""What a run found, in plain words that claim no more than its tests allow."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from moeaelp.cohort.wording import counted, listed
from moeaelp.reporting.contrasts import SIGNIFICANT, against_all, pair_p
from moeaelp.reporting.formatting import decimals_for, fixed, p_clause, span
from moeaelp.reporting.tables.grids import grid_keys
from moeaelp.reporting.view import PARETO_METHODS, View
from moeaelp.runs.manifests import BatchManifest

_VERDICTS = ("better", "equivalent", "inconclusive", "worse")
_CLAIMS = {
    "better": "{} is better than {}.",
    "worse": "{} is worse than {}.",
    "equivalent": "{} is equivalent to {}.",
    "inconclusive": "{} against {} is inconclusive.",
}
_CONTROLS = ("ols", "ridge")


@dataclass(frozen=True)
class Finding:
    claim: str
    evidence: str = ""
    verdict: str = ""


def state_findings(view: View) -> list[Finding]:
    found = list(_of_batch(view) if isinstance(view.facts, BatchManifest) else _of_one_cohort(view))
    if view.hidden:
        hidden = listed(map(view.label, view.hidden), most=len(view.hidden))
        evidence = f"Also in the run: {hidden}. Adjusted p values still allow for them."
        found.append(Finding("Only some methods are shown.", evidence))
    return found


def _of_one_cohort(view: View) -> Iterator[Finding]:
    lead, contrasts = view.label(view.lead), against_all(view, view.lead)
    yield _headline(view)
    if not len(contrasts):
        why = "There is one method." if len(view.methods) == 1 else "There are too few patients."
        yield Finding("Nothing is compared.", why)
        return
    shown = view.rivals if view.is_fitted_here else list(contrasts["against"])
    for row in contrasts.set_index("against", drop=False).loc[shown].itertuples():
        claim = _CLAIMS[row.verdict].format(lead, view.label(row.against))
        yield Finding(claim, _evidence(view, row), row.verdict)
    yield from _not_beaten(view, view.lead, contrasts)
    if view.lead != "pareto" and "pareto" in view.methods:
        yield from _not_beaten(view, "pareto", against_all(view, "pareto"))
    yield from _cautions(view, contrasts)


def _headline(view: View) -> Finding:
    lead, mae = view.label(view.lead), view.amount(view.mae[view.lead])
    where = view.scored
    if view.splits and view.scheme != "external":
        trained = " to ".join(f"{n:,}" for n in dict.fromkeys(view.comparison.train_eyes))
        where = (
            f"That is on held-out eyes, over {counted(view.splits, 'split')} of "
            f"{view.eyes(view.study.eyes)} with {trained} for training."
        )
    best = view.best(view.methods)
    if view.lead_is_picked:
        where += " It is the lowest here, and comes first for that reason alone, which flatters it."
    elif view.amount(view.mae[best]) != mae:
        where += f" The lowest is {view.amount(view.mae[best])}, by {view.label(best)}."
    return Finding(f"{lead} has a mean absolute error (MAE) of {mae}.", where)


def _evidence(view: View, row: Any) -> str:
    theirs, size = view.mae[row.against], abs(row.mae_difference)
    share = f" ({fixed(100 * size / theirs, 1)}%)" if theirs > 10**-view.decimals else ""
    interval = f"{span(row.low, row.high, view.decimals + 1)} {view.unit}".rstrip()
    direction = "higher" if row.mae_difference > 0 else "lower"
    said = (
        f"Its MAE is {view.amount(size, 1)}{share} {direction}; "
        f"the 95% interval of the difference is {interval}"
    )
    if view.splits < 2:
        sd = view.table("accuracy").set_index("method")["sd"]
        (p,) = pair_p(view, "sd-hc4", [(row.method, row.against)])
        return (
            f"{said} (Holm-adjusted {p_clause(row.p_adjusted)}). The SDs of the errors are "
            f"{view.amount(sd[row.method])} and {view.amount(sd[row.against])} "
            f"(HC4 test, Holm-adjusted {p_clause(p)})."
        )
    said += f" ({p_clause(row.p)}). It won {row.share_won:.0%} of splits."
    if row.verdict == "equivalent":
        said += f" The interval lies within the margin of ±{view.limit(view.comparison.margin)}."
    elif row.verdict != "inconclusive" and row.p_adjusted >= SIGNIFICANT:
        said += f" This does not survive adjustment for all pairs ({p_clause(row.p_adjusted)})."
    return said


def _not_beaten(view: View, method: str, contrasts: pd.DataFrame) -> Iterator[Finding]:
    if method not in PARETO_METHODS:
        return
    plain = contrasts[contrasts["against"].isin([*_CONTROLS, *view.formulas])]
    if len(standing := plain[plain["verdict"] != "better"]):
        *others, last = map(view.label, standing["against"])
        names = f"{', '.join(others)} or {last}" if others else last
        claim = f"{view.label(method)} is not shown to beat {names}."
        evidence = [
            f"{view.label(row.against)}: {row.verdict}, MAE difference "
            f"{view.amount(row.mae_difference, 1)} ({span(row.low, row.high, view.decimals + 1)})."
            for row in standing.itertuples()
            if method != view.lead or row.against not in view.rivals
        ]
        if method == view.lead and standing["against"].isin(_CONTROLS).any():
            evidence.append("So these results give multi-objective fitting no credit of its own.")
        yield Finding(claim, " ".join(evidence))
    if method == view.lead and "ols" not in view.facts.methods:
        yield Finding(
            "Least squares was not among the methods.",
            "Add ols and ridge before crediting a gain to the Pareto solution: keeping every "
            "predictor can gain as much.",
        )


def _cautions(view: View, contrasts: pd.DataFrame) -> Iterator[Finding]:
    chief = contrasts[contrasts["against"].isin(view.rivals)]
    if (chief["verdict"] == "inconclusive").any():
        yield Finding(
            "Inconclusive does not mean equal.",
            "The eyes cannot settle which method is better. Report the interval.",
        )
    if view.splits > 1 and view.scheme == "random":
        if len(unsettled := chief[chief["more_splits_could_change"]]):
            names = listed(map(view.label, unsettled["against"]))
            yield Finding(
                "Raise --splits.",
                f"The draw of splits could change the verdict against {names}. Run "
                f"--splits {10 * view.splits} once, and report that run whatever it shows.",
            )
    elif view.splits < 2 and view.per_eye_caveat:
        advice = " For a verdict that allows for it, run moeaelp compare with many splits."
        why = view.per_eye_caveat + ("" if view.scheme == "external" else advice)
        yield Finding("These comparisons are over eyes.", why)


def _of_batch(view: View) -> Iterator[Finding]:
    cells, keys = view.table("cells"), grid_keys(view)
    varied = f"What varies: {listed(keys)}." if keys else ""
    yield Finding(f"The grid has {counted(len(cells), 'comparison')}.", varied)
    verdicts = view.table("verdicts")
    verdicts = verdicts[verdicts["against"].isin(view.methods)]
    pareto = [name for name in PARETO_METHODS[:2] if name in view.methods]
    for method in pareto or view.methods:
        own = verdicts[verdicts["method"] == method]
        names = own["against"].map(view.label).mask(own["role"] == "best formula", _BEST_FORMULA)
        for rival, rows in own.groupby(names.to_numpy(), sort=False):
            yield _tally(view.label(method), rival, rows.drop_duplicates("cell"), view)
        yield from _against_ridge(view, method) if pareto else ()
    contrasts = view.table("contrasts")
    if len(contrasts):
        for (ours, theirs), rows in contrasts.groupby(["predictors", "against"], sort=False):
            yield _tally(f"The set of predictors '{ours}'", f"'{theirs}'", rows, view)
    if len(verdicts):
        advice = " More splits could change some verdicts: raise splits."
        yield Finding(
            "Inconclusive does not mean equal.",
            "The comparisons share eyes, so they do not confirm one another, and no verdict is "
            "adjusted for their number."
            + (advice if verdicts["more_splits_could_change"].any() else ""),
        )


_BEST_FORMULA = "the best formula"


def _tally(subject: str, rival: str, rows: pd.DataFrame, view: View) -> Finding:
    counts = rows["verdict"].value_counts()
    claim = f"{subject} is not shown to beat {rival} in any of {counted(len(rows), 'comparison')}."
    if "better" in counts:
        claim = (
            f"{subject} beats {rival} in {counts['better']} of {counted(len(rows), 'comparison')}."
        )
    evidence = f"Verdicts: {listed(f'{counts[v]} {v}' for v in _VERDICTS if v in counts)}."
    summary = view.table("summary")
    for (outcome, unit), own in rows.groupby(["outcome", "unit"], sort=False):
        decimals = decimals_for(unit, summary["mae"][summary["outcome"] == outcome].min()) + 1
        reach = span(own["mae_difference"].min(), own["mae_difference"].max(), decimals)
        evidence += f" {outcome}: MAE differences from {f'{reach} {unit}'.rstrip()}."
    return Finding(claim, evidence)


def _against_ridge(view: View, method: str) -> Iterator[Finding]:
    """A batch keeps no verdict against ridge unless it is the reference."""
    if "ridge" in view.methods and not (view.table("verdicts")["against"] == "ridge").any():
        mae = view.table("summary").pivot(index="cell", columns="method", values="mae")
        both = mae[[method, "ridge"]].dropna()
        yield Finding(
            f"{view.label(method)} is not tested against Ridge here.",
            f"Its MAE is the lower in {(both[method] < both['ridge']).sum()} of "
            f"{counted(len(both), 'comparison')}. For the verdict, run moeaelp report on a "
            "folder in cells/.",
        )
