"""The answer of a run that compares methods. It claims no more than the saved verdicts do."""

from collections.abc import Iterator, Sequence

import pandas as pd

from moeaelp.cohort.wording import counted, listed
from moeaelp.reporting.answer.about_groups import NOTABLE_BIAS, group_findings, groups_lost
from moeaelp.reporting.answer.doubts import comparison_doubts, run_doubts
from moeaelp.reporting.answer.parts import ADD_CYLINDERS, Answer, Finding
from moeaelp.reporting.contrasts import against_all
from moeaelp.reporting.formatting import capitalised, fixed
from moeaelp.reporting.rivals import CONTROL, IN_USE, REFERENCE, RUNNER_UP, Rival, chief_rivals
from moeaelp.reporting.tables.headline import headline_table
from moeaelp.reporting.view import PARETO_METHODS, View
from moeaelp.runs.manifests import CompareManifest, DemoManifest, EvaluateManifest, FitManifest
from moeaelp.scoring.verdict_tables import BEST_FORMULA
from moeaelp.settings.names import FORMULA_NAMES, LASSO, SPARSE

RELATIONS = {
    "better": "better than",
    "worse": "worse than",
    "equivalent": "about as good as",
    "inconclusive": "not shown to be better or worse than",
}
_ROLE_WORDS = {
    BEST_FORMULA: "the best formula here",
    IN_USE: "the one you use now",
    REFERENCE: "the reference",
    RUNNER_UP: "the next best",
}
_BY_TARGETS = "what you use now, judged by your target refractions"
_CONTROLS = ("ols", "ridge", "lasso")


def methods_answer(view: View) -> Answer:
    rivals = chief_rivals(view)
    doubts = [*run_doubts(view), *comparison_doubts(view, rivals)]
    table = headline_table(view, rivals)
    if not rivals:
        mae = view.amount(view.mae[view.lead])
        claim = f"{capitalised(view.subject)} has a mean absolute error (MAE) of {mae}."
        why = "there is one method" if len(view.methods) == 1 else "there are too few patients"
        findings = [Finding(claim, f"Nothing is compared: {why}."), *group_findings(view, None)]
        return Answer(view.basis, findings, doubts, table=table)
    findings = [
        _against(view, rival, is_first=rival is rivals[0])
        for rival in rivals
        if rival.roles != (CONTROL,)
    ]
    findings += [*_about_the_lead_in_use(view), *group_findings(view, rivals[0])]
    findings += _against_other_fits(view, rivals)
    return Answer(view.basis, findings, doubts, _next_step(view, rivals), table, "verdicts")


def _against(view: View, rival: Rival, is_first: bool) -> Finding:
    row = rival.row
    words = _ROLE_WORDS
    if view.lead in view.formulas:
        words = words | {BEST_FORMULA: "the best other formula here"}
    roles = " and ".join(words[role] for role in rival.roles if role in words)
    name = _BY_TARGETS if rival.is_targets else f"{rival.label}, {roles}"
    claim = f"{capitalised(view.subject)} is {RELATIONS[row.verdict]} {name}."
    return Finding(claim, " ".join(_evidence(view, rival, is_first)), row.verdict)


def _evidence(view: View, rival: Rival, is_first: bool) -> Iterator[str]:
    row = rival.row
    size = "higher" if row.mae_difference > 0 else "lower"
    if row.mae_against > 10**-view.decimals:
        percent = 100 * abs(row.mae_difference) / row.mae_against
        size = f"{fixed(percent, 0 if percent >= 10 else 1)}% {size}"
    yield (
        f"Its {'mean absolute error (MAE)' if is_first else 'MAE'} is {view.amount(row.mae)} "
        f"against {view.amount(row.mae_against)}, or {size} (95% interval of the difference, "
        f"{view.interval(row.low, row.high)})."
    )
    if BEST_FORMULA in rival.roles and row.verdict == "better":
        yield from _over_other_formulas(view, rival)
    if is_first and pd.notna(row.within):
        yield (
            f"It puts {row.within:.0%} of eyes within {view.limit(row.limit)}, against "
            f"{row.within_against:.0%}."
        )
    if row.verdict == "equivalent":
        yield f"A difference under {view.limit(view.margin)} counts as none."
    if rival.is_targets:
        if row.eyes < view.table("accuracy")["eyes"].iloc[0]:
            yield f"That is over the {counted(row.eyes, 'eye')} with a target."
        if abs(bias := row.mean_error_against) >= NOTABLE_BIAS * row.mae_against:
            yield f"On average, {view.direction(bias)} than the target."
        yield "Part of any gap comes from lens steps and from constants that were not optimised."
    elif IN_USE in rival.roles:
        if not view.settings.get("reference"):
            yield "The first column of predictions is taken as yours: --reference names another."
        if _is_zeroed(view, rival):
            yield f"Here {rival.label} has its mean error removed, which your own use may not."
        if not is_first and row.verdict != "worse" and (lost := groups_lost(view, rival)):
            yield f"It does worse than {rival.label} in eyes with {listed(lost)}."


def _is_zeroed(view: View, rival: Rival) -> bool:
    """Whether a formula's mean error was removed on the training eyes, as a column's always is."""
    is_column = rival.method not in FORMULA_NAMES
    return view.is_fitted_here and (is_column or not view.settings["constants"])


def _over_other_formulas(view: View, best: Rival) -> Iterator[str]:
    others = [name for name in view.formulas if name not in (view.lead, best.method)]
    gains = sorted(round(100 * (1 - view.mae[view.lead] / view.mae[name])) for name in others)
    if gains:
        by = " to ".join(map(str, dict.fromkeys([gains[0], gains[-1]])))
        yield f"It is {by}% lower than that of {counted(len(others), 'other formula')}."


def _about_the_lead_in_use(view: View) -> Iterator[Finding]:
    if view.lead == view.in_use:
        yield Finding(f"{view.subject} is also what you use now.")


def _against_other_fits(view: View, rivals: Sequence[Rival]) -> Iterator[Finding]:
    """Whether a simpler or another way of fitting would have done as well."""
    verdicts = against_all(view, view.lead)
    if not len(verdicts):
        return
    told = [rival.method for rival in rivals if rival.roles != (CONTROL,)]
    fits = verdicts[~verdicts["against"].isin(view.formulas)]
    ahead = fits.loc[(fits["verdict"] == "worse") & ~fits["against"].isin(told), "against"]
    if len(ahead):
        scores = listed(f"{view.label(name)} ({view.amount(view.mae[name])})" for name in ahead)
        yield Finding("Another method does better.", f"The MAE is lower with {scores}.", "worse")
    if view.lead != SPARSE and SPARSE in view.methods:
        of_sparse = against_all(view, SPARSE).set_index("against")["verdict"]
        if of_sparse.get(LASSO) == "worse":
            yield Finding(f"The lasso predicts better than {view.label(SPARSE)}.")
    controls = fits[fits["against"].isin(_CONTROLS)]
    if view.lead not in PARETO_METHODS or not len(controls):
        return
    level = controls[controls["verdict"].isin(["equivalent", "inconclusive"])]
    if len(level):
        names = " or ".join(map(view.label, level["against"]))
        is_tie = (level["verdict"] == "equivalent").any()
        yield Finding(
            f"Plain regression {'does as well' if is_tie else 'may do as well'}.",
            f"The Pareto method is not shown to beat {names}.",
        )
    elif not len(ahead) and (controls["verdict"] == "better").all():
        yield Finding(
            "It also beats plain regression.",
            f"It is better than {view.labels(controls['against'])}.",
        )


def _next_step(view: View, rivals: Sequence[Rival]) -> str:
    if isinstance(view.facts, DemoManifest):
        return "Run “moeaelp compare” on a file of your own eyes."
    rival = next((own for own in rivals if own.verdict == "worse"), rivals[0])
    name = "your present method" if rival.is_targets else rival.label
    if rival.verdict == "better" and view.lead != view.in_use:
        lost = [] if rival.is_targets else groups_lost(view, rival)
        keep = f" Prefer {name} for eyes with {listed(lost)}." if lost else ""
        return _after_a_win(view) + keep
    if view.lead == view.in_use and rival.verdict != "worse":
        return f"Keep {view.subject}: nothing here is shown to be better."
    if rival.verdict == "inconclusive":
        needed = rival.row.eyes_needed
        more = f"About {int(needed):,} eyes in all" if pd.notna(needed) else "Only more eyes"
        advice = f"Do not switch to {view.subject} on this evidence. {more} would settle it."
        return advice + _about_constants(view, rival)
    if view.lead in view.formulas:
        return f"These eyes give no reason to prefer {view.subject} to {name}."
    advice = f"Use {name}: these eyes give no reason to prefer {view.subject}."
    return advice + _about_constants(view, rival)


def _about_constants(view: View, rival: Rival) -> str:
    """Whether the clinic stands to gain from a formula's optimised constants."""
    table = view.table("target_verdicts")
    beats_targets = (table.loc[table["method"] == rival.method, "verdict"] == "better").any()
    is_optimised = rival.method in FORMULA_NAMES and _is_zeroed(view, rival)
    if not (beats_targets and is_optimised) or view.is_sphere:
        return ""
    return (
        f" With optimised constants, {rival.label} already beats your target refractions: "
        "“moeaelp constants” gives them."
    )


def _after_a_win(view: View) -> str:
    if view.is_sphere:
        return ADD_CYLINDERS
    if view.lead in view.formulas:
        return f"Confirm {view.subject} on later eyes before you change your practice."
    if isinstance(view.facts, CompareManifest):
        then = "" if view.scheme == "external" else ", and test it on later eyes before any use"
        method = f" --method {view.lead}" if view.lead != PARETO_METHODS[0] else ""
        return f"Fit the equation to all your eyes with “moeaelp fit{method}”{then}."
    if isinstance(view.facts, FitManifest):
        return "Test the equation on later eyes with “moeaelp evaluate” before any use."
    evaluation = view.facts.as_kind(EvaluateManifest)
    if evaluation.training_eyes_scored:
        return "Test the equation on eyes that it was not fitted to, before you report this."
    if view.built_in_formulas and not (view.is_refraction or evaluation.zeroed_on):
        return "Add “--zero cohort” before you report this: no formula's position is anatomical."
    return "Report this result, and keep checking the equation as new eyes come in."
