"""In which eyes the overall result does not hold."""

from collections.abc import Iterator

import pandas as pd

from moeaelp.cohort.wording import counted, listed
from moeaelp.reporting.answer.parts import Finding
from moeaelp.reporting.rivals import Rival, length_groups
from moeaelp.reporting.view import View, group_words

_SHORT, _LONG = 22, 26  # mm
# A bias is worth a clinician's attention from this share of the method's own MAE.
_NOTABLE_BIAS = 1 / 3
_MOST_GROUPS = 3


def group_findings(view: View, rival: Rival | None) -> Iterator[Finding]:
    remarks = [*biases(view, view.lead), *_absent_lengths(view)]
    claim, evidence, verdict = _comparison(view, rival) if rival else ("", "", "")
    if claim or remarks:
        claim = claim or "The errors depend on the eye."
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
    if rival.verdict != "worse" and (lost := groups_lost(view, rival)):
        caution = "Among many groups, one can lose by chance."
        return f"It is worse than {rival.label} in eyes with {listed(lost)}.", caution, "worse"
    if won.all():
        return f"It beats {rival.label} in each group by length.", "", ""
    if rival.verdict == "better":
        return f"The gain is not shown in eyes of {_lengths(groups[~won])}.", "", ""
    if won.any():
        caution = "One group can win by chance."
        return f"It beats {rival.label} only in eyes of {_lengths(groups[won])}.", caution, ""
    return f"It is not shown to beat {rival.label} in any group by length.", "", ""


def _lengths(groups: pd.DataFrame) -> str:
    return " or ".join(f"{row.group} ({counted(row.eyes, 'eye')})" for row in groups.itertuples())


def biases(view: View, method: str) -> Iterator[str]:
    """A sentence for all eyes or, failing that, for each length in which the errors lean."""
    table = view.table("subgroups")
    own = table[(table["method"] == method) & (table["metric"] == "mean_error")]
    is_large = own["value"].abs() >= _NOTABLE_BIAS * view.mae[method]
    leaning = own[is_large & (own["low"] * own["high"] > 0)]
    overall = leaning[leaning["grouping"] == "all"]
    for row in (overall if len(overall) else leaning[leaning["grouping"] == "al"]).itertuples():
        where = "On average" if len(overall) else f"In eyes of {row.group}"
        yield f"{where}, {view.direction(row.value)} than {view.label(method)} predicts."


def _absent_lengths(view: View) -> Iterator[str]:
    cohort = view.table("external_cohort" if view.scheme == "external" else "cohort")
    for row in cohort[cohort["column"] == "al"].itertuples():
        if row.minimum > _SHORT:
            yield f"No short eye ({_SHORT} mm or less) was tested."
        if row.maximum < _LONG:
            yield f"No long eye ({_LONG} mm or more) was tested."
