"""The answer of a batch: how its comparisons came out."""

from collections.abc import Iterator

import pandas as pd

from moeaelp.cohort.wording import counted, listed
from moeaelp.reporting.answer.doubts import run_doubts
from moeaelp.reporting.answer.parts import Answer, Finding
from moeaelp.reporting.formatting import decimals_for, span
from moeaelp.reporting.tables.algorithm_grid import start_note
from moeaelp.reporting.tables.grids import grid_keys
from moeaelp.reporting.view import PARETO_METHODS, View
from moeaelp.settings.names import ALGORITHMS

_VERDICTS = ("better", "equivalent", "inconclusive", "worse")
_BEST_FORMULA = "the best formula"


def batch_answer(view: View) -> Answer:
    doubts, verdicts = list(run_doubts(view)), view.table("verdicts")
    if len(verdicts):
        doubts.append(
            "The comparisons share eyes, so they do not confirm one another, and no verdict is "
            "adjusted for their number. Inconclusive does not mean equal."
        )
    if verdicts["more_splits_could_change"].any():
        doubts.append("More splits could change some verdicts.")
    next_step = (
        "For one comparison's own answer, settings and equations, run “moeaelp report” on its "
        "folder in cells/."
    )
    basis = "Errors are on eyes that the fit had not seen."
    return Answer(basis, list(_findings(view)), doubts, next_step, figure="learning_curve")


def _findings(view: View) -> Iterator[Finding]:
    cells, keys = view.table("cells"), grid_keys(view)
    varied = f"What varies: {listed(keys)}." if keys else ""
    yield Finding(f"The grid has {counted(len(cells), 'comparison')}.", varied)
    yield from _about_algorithms(view)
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


def _about_algorithms(view: View) -> Iterator[Finding]:
    for problem, own in view.table("algorithms").groupby("problem", sort=False):
        found = own.groupby("algorithm")[["hypervolume", "seconds"]].median()
        best, quickest = found["hypervolume"].idxmax(), found["seconds"].idxmin()
        reach = own.groupby("algorithm")["hypervolume"].agg(["min", "max"])
        is_clear = (
            own["seed"].nunique() > 2 and (reach["max"].drop(best) < reach["min"][best]).all()
        )
        doubt = "" if is_clear else "With these seeds, the order may be chance. "
        seeds = counted(own["seed"].nunique(), "seed")
        yield Finding(
            f"{ALGORITHMS[best]} has the largest median hypervolume over {seeds}"
            + (f", with {problem}." if problem else "."),
            f"The medians run from {found['hypervolume'].min():.4f} to "
            f"{found['hypervolume'].max():.4f} of the reference front's. {doubt}"
            f"{ALGORITHMS[quickest]} takes the least time. {start_note(view)}".strip(),
        )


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
    """Counts wins over ridge, against which a batch has verdicts only if it is the reference."""
    if "ridge" in view.methods and not (view.table("verdicts")["against"] == "ridge").any():
        mae = view.table("summary").pivot(index="cell", columns="method", values="mae")
        both = mae[[method, "ridge"]].dropna()
        yield Finding(
            f"{view.label(method)} is not tested against Ridge here.",
            f"Its MAE is the lower in {(both[method] < both['ridge']).sum()} of "
            f"{counted(len(both), 'comparison')}. For the verdict, run moeaelp report on a "
            "folder in cells/.",
        )
