"""In which eyes the overall result does not hold."""

from collections.abc import Iterator

import pandas as pd

from moeaelp.cohort.wording import counted, listed
from moeaelp.reporting.answer.parts import Finding
from moeaelp.reporting.labels import group_words
from moeaelp.reporting.rivals import Rival, length_groups
from moeaelp.reporting.view import View
from moeaelp.runs.sharing import FEWEST_EYES

_SHORT, _LONG = 22, 26  # mm
# A bias is worth a clinician's attention from this share of the method's own MAE.
NOTABLE_BIAS = 1 / 3
_MOST_GROUPS = 3


def group_findings(view: View, rival: Rival | None) -> Iterator[Finding]:
    # A group too small to be shown still counts against "in each group". Its errors stay unsaid.
    view = view.with_eyes
    remarks = list(biases(view, view.lead, view.subject))
    if rival and not rival.is_targets and not remarks:
        remarks += biases(view, rival.method)
    remarks += _absent_lengths(view)
    claim, evidence, verdict = _comparison(view, rival) if rival else ("", "", "")
    if claim or remarks:
        claim = claim or "Mind which eyes this holds for."
        yield Finding(claim, " ".join(filter(None, [evidence, *remarks])), verdict)


def groups_lost(view: View, rival: Rival) -> list[str]:
    """The groups of any kind in which the lead is worse than a rival, the widest gap first."""
    table = view.table("group_verdicts")
    own = table[(table["method"] == view.lead) & (table["against"] == rival.method)]
    lost = own[own["verdict"] == "worse"].sort_values("mae_difference", ascending=False)
    return [group_words(row.grouping, row.group) for row in lost.itertuples()][:_MOST_GROUPS]


def _comparison(view: View, rival: Rival) -> tuple[str, str, str]:
    groups = length_groups(view, rival)
    if not len(groups):
        return "", "", ""
    won = groups["verdict"] == "better"
    if len(groups) == 1 and not groups_lost(view, rival):
        return "", "", ""
    if rival.verdict != "worse" and (lost := groups_lost(view, rival)):
        caution = "Among many groups, one can lose by chance."
        return f"It is worse than {rival.label} in eyes with {listed(lost)}.", caution, "worse"
    if won.all():
        return f"It beats {rival.label} in each group by axial length.", "", ""
    if rival.verdict == "better" and not won.any():
        return "No group by axial length shows the gain by itself.", "", ""
    if rival.verdict == "better":
        unproven = groups[~won]
        return f"The gain is not shown at {_lengths(unproven)}.", _errors(view, unproven), ""
    if won.any():
        caution = f"{_errors(view, groups[won])} One group can win by chance."
        return f"It beats {rival.label} only at {_lengths(groups[won])}.", caution, ""
    return f"It is not shown to beat {rival.label} in any group by axial length.", "", ""


def _lengths(groups: pd.DataFrame) -> str:
    return f"axial lengths {' or '.join(groups['group'])}"


def _errors(view: View, groups: pd.DataFrame) -> str:
    each = (
        f"{view.amount(row.mae)} against {view.amount(row.mae_against)} in "
        f"{counted(row.eyes, 'eye')}"
        for row in groups.itertuples()
        if row.eyes >= FEWEST_EYES
    )
    return f"There the MAE is {said}." if (said := listed(each)) else ""


def biases(view: View, method: str, name: str = "") -> Iterator[str]:
    """A sentence if the errors lean one way, and one for each length where they lean otherwise."""
    table = view.table("subgroups")
    own = table[(table["method"] == method) & (table["metric"] == "mean_error")]
    notable = NOTABLE_BIAS * view.mae[method]
    leaning = own[(own["value"].abs() >= notable) & (own["low"] * own["high"] > 0)]
    overall = leaning.loc[leaning["grouping"] == "all", "value"].sum()
    by_length = leaning[(leaning["grouping"] == "al") & (leaning["eyes"] >= FEWEST_EYES)]
    places = {"On average": overall} if overall else {}
    places |= {
        f"At lengths {row.group}": row.value
        for row in by_length.itertuples()
        if abs(row.value - overall) >= notable
    }
    for place, error in places.items():
        yield f"{place}, {view.direction(error)} than {name or view.label(method)} predicts."


def _absent_lengths(view: View) -> Iterator[str]:
    cohort = view.table("external_cohort" if view.scheme == "external" else "cohort")
    for row in cohort[cohort["column"] == "al"].itertuples():
        if row.minimum > _SHORT:
            yield f"No short eye ({_SHORT} mm or less) was tested."
        if row.maximum < _LONG:
            yield f"No long eye ({_LONG} mm or more) was tested."
