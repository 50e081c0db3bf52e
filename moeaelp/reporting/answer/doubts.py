"""What should make a reader doubt the answer. Each doubt is one or two short sentences."""

from collections.abc import Iterator, Sequence

import pandas as pd

from moeaelp.cohort.wording import counted, listed
from moeaelp.reporting.contrasts import SIGNIFICANT
from moeaelp.reporting.formatting import p_clause
from moeaelp.reporting.rivals import CONTROL, Rival
from moeaelp.reporting.tables.cohorts import ONE_EYE, flow_steps
from moeaelp.reporting.view import PARETO_METHODS, View
from moeaelp.runs.manifests import EvaluateManifest
from moeaelp.scoring.table_parts import SMALL_GROUP
from moeaelp.settings.names import METHODS, SAVED_EQUATION
from moeaelp.targets import BACK_CALCULATED, MEASURED_POSITIONS

_MANY_LEFT_OUT = 0.2  # as a share of the eyes read


def run_doubts(view: View) -> Iterator[str]:
    """Doubts about the data and what is shown, which apply to a run of any command."""
    if view.simulated:
        yield "Simulated eyes show how the analysis works, and are no evidence about patients."
    if view.is_sphere:
        yield (
            "The outcome is the sphere alone, with no cylinder. It can rank methods, but an "
            "equation or a constant fitted to it is not fit for choosing a lens."
        )
    tables = [view.with_eyes.table(stem) for stem in ("headers", "external_headers")]
    forced = dict.fromkeys(
        f"'{row.header}' as {row.taken_as}"
        for table in tables
        for row in table.itertuples()
        if row.forced and not (view.is_sphere and row.taken_as == "refraction")
    )
    if forced:
        yield f"You had {listed(forced, len(forced))} read. The results hold only if that is right."
    for stem, eyes in (("flow", "eyes"), ("external_flow", "external eyes")):
        if view.has(stem) and (share := _share_left_out(view.table(stem))) >= _MANY_LEFT_OUT:
            yield f"{share:.0%} of the {eyes} were left out, and the answer may not hold for them."
    if view.scheme == "hold-out":
        fewest = int(view.table("split_metrics")["eyes"].min())
        if fewest < SMALL_GROUP:
            yield (
                f"The smallest group has only {counted(fewest, 'eye')}, and weighs as much in "
                "these means as any other. Check the errors in each group."
            )
    if view.hidden:
        yield f"Only some methods are shown. The run also has {view.labels(view.hidden)}."


def _share_left_out(flow: pd.DataFrame) -> float:
    steps = flow_steps(flow)
    read = flow["eyes"].iloc[-1] + sum(step.lost for step in steps)
    return sum(step.lost for step in steps if step.criterion != ONE_EYE) / read


def comparison_doubts(view: View, rivals: Sequence[Rival]) -> Iterator[str]:
    if view.lead_is_picked:
        yield f"{view.subject} comes first only because it scored best here, which flatters it."
    if view.formulas and view.study.target.name in (BACK_CALCULATED, *MEASURED_POSITIONS):
        yield (
            "These are errors in lens position, which the formulas were not made to predict. A "
            "gain here need not improve refractions: “--target refraction” tests that."
        )
    if view.is_refraction and view.is_fitted_here and not view.study.formulas:
        yield "No formula was among the methods, and an optimised one may do as well."
    yield from _unequal_terms(view)
    if view.lead in PARETO_METHODS and "ols" not in view.facts.methods:
        yield "Least squares was not among the methods, and it may gain as much."
    chief = [rival for rival in rivals if rival.roles != (CONTROL,) and not rival.is_targets]
    if not chief:
        return
    only_built_in = all(name in METHODS for name in view.study.formulas)
    if view.is_refraction and only_built_in and chief[0].verdict == "better" and view.formulas:
        yield (
            "Closed formulas such as Barrett and Kane were not tested. To test one, add its "
            "predictions as a column."
        )
    # A lead that was named beforehand has one comparison to win, and not one of many pairs.
    for rival in chief if view.lead_is_picked else ():
        if rival.verdict in ("better", "worse") and rival.row.p_adjusted >= SIGNIFICANT:
            yield (
                f"The difference from {rival.label} could be chance once every pair of methods is "
                f"allowed for ({p_clause(rival.row.p_adjusted)})."
            )
    unsettled = [rival.label for rival in chief if rival.row.more_splits_could_change is True]
    if unsettled and view.scheme == "random":
        yield (
            f"Other random splits could change the verdict against {listed(unsettled)}. Run once "
            f"with “--splits {10 * view.splits}”, and report that run whatever it shows."
        )


def _unequal_terms(view: View) -> Iterator[str]:
    facts = view.facts
    if isinstance(facts, EvaluateManifest):
        if facts.training_eyes_scored and SAVED_EQUATION in view.methods:
            yield "The equation is scored on eyes that it was fitted to, so the contest is unfair."
        if not facts.zeroed_on and view.formulas and len(view.methods) > 1:
            yield (
                "No constant was optimised here, so a formula may lose by its mean error alone. "
                "Compare the SDs too, or use “--zero”."
            )
    elif view.is_fitted_here and view.is_refraction and view.settings["constants"]:
        yield "The constants that you gave were held fixed, and optimised ones may do better."
