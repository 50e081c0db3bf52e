"""The figure that stands with the answer: the lead against its rivals, and by axial length."""

from dataclasses import replace
from functools import partial

import pandas as pd

from moeaelp.reporting.contrasts import against_all
from moeaelp.reporting.figures.charts import Chart, Panel, axis_label, row_labels
from moeaelp.reporting.figures.lettering import shortened
from moeaelp.reporting.figures.marks import paint_forest
from moeaelp.reporting.figures.palette import GREY, Look, method_looks
from moeaelp.reporting.rivals import chief_rivals, length_groups
from moeaelp.reporting.view import View
from moeaelp.runs.manifests import CohortManifest

_COLUMNS = ["method", "against", "group", "eyes", "mae_difference", "low", "high", "verdict"]
_TARGETS = Look("Target refractions", GREY, "X", "full", "-")


def verdict_numbers(view: View) -> pd.DataFrame:
    """The first rival, its groups by length, and then the other rivals that matter."""
    rivals = chief_rivals(view)
    if not rivals:
        return pd.DataFrame()
    rows = [rival.row._asdict() for rival in rivals]
    others = against_all(view, view.lead)
    others = others[~others["against"].isin([rival.method for rival in rivals])]
    if view.is_fitted_here and not view.asked_for:
        others = others[(others["verdict"] == "worse") & others["against"].isin(view.featured)]
    rows += others.to_dict("records")
    groups = length_groups(view, rivals[0]).to_dict("records")
    numbers = pd.DataFrame([rows[0], *groups, *rows[1:]]).reindex(columns=_COLUMNS)
    numbers["group"] = numbers["group"].astype(object).where(numbers["group"].notna(), "all")
    return numbers.assign(margin=view.margin) if view.margin else numbers


def verdict_chart(view: View) -> Chart | None:
    if not isinstance(view.facts, CohortManifest) or not len(numbers := verdict_numbers(view)):
        return None
    known, lead = method_looks(view), view.label(view.lead)
    looks = {}
    for line, row in enumerate(numbers.itertuples()):
        look = known.get(row.against, _TARGETS)
        label = f"vs {look.label}" if row.group == "all" else f"{row.group} ({int(row.eyes):,})"
        looks[str(line)] = replace(look, label=label)
    caption = f"Left of zero, {lead} has the smaller error. Bars are 95% intervals."
    if (numbers["group"] != "all").any():
        caption += " Under the first rival are its groups by axial length, with their eyes."
    if view.margin:
        caption += f" Within the band, ±{view.limit(view.margin)}, a difference counts as none."
    return Chart(
        "verdicts",
        f"{lead} against its rivals",
        caption,
        numbers.assign(line=list(looks)),
        partial(paint_forest, row_of="line"),
        [Panel(axis_label(view, "MAE difference"), title=shortened(lead, 22), key="verdicts")],
        looks,
        view.simulated,
        row_labels(looks),
    )
