"""How the file was read, and which eyes were left out."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import pandas as pd

from moeaelp.cohort.wording import row_list
from moeaelp.reporting.formatting import capitalised, significant
from moeaelp.reporting.labels import column_label
from moeaelp.reporting.tables.printed import Table, printed
from moeaelp.reporting.view import View
from moeaelp.runs.manifests import BatchManifest

COHORTS = {"": "", "external_": " in the external cohort"}
ONE_EYE = "after keeping one for each patient"
_PLAINER = {
    "not ruled out by --where": "that met the study's filter",  # in run folders of format 1
    "one eye of each patient": ONE_EYE,
    "with regular rows": "with a readable record",
    "that repeat no other": "not recorded twice",
    "that all can predict": "that every method could predict",
}


class FlowStep(NamedTuple):
    criterion: str  # words that follow "eyes"
    left: int
    lost: int


def flow_steps(flow: pd.DataFrame) -> list[FlowStep]:
    """The criteria between the eyes that were read and those that were used."""
    steps = flow[flow["step"] != "eyes used"].itertuples()
    return [
        FlowStep(_PLAINER.get(step.step, step.step), step.eyes, before.eyes - step.eyes)
        for before, step in pairwise(steps)
        if step.step != "eyes in those rows"
    ]


def header_tables(view: View) -> Iterator[Table]:
    for prefix, where in COHORTS.items():
        if not view.has(f"{prefix}headers"):
            continue
        headers = view.table(f"{prefix}headers").sort_values(
            "forced", ascending=False, kind="stable"
        )
        words = headers[["header", "taken_as", "unit", "note"]].fillna("")
        columns = {
            "Header": words["header"],
            "Read as": words["taken_as"],
            "Unit": words["unit"],
            "Note": [
                "; ".join(filter(None, ["forced with --column" if forced else "", note]))
                for forced, note in zip(headers["forced"], words["note"], strict=True)
            ],
            "Minimum": map(significant, headers["minimum"].astype(float)),
            "Maximum": map(significant, headers["maximum"].astype(float)),
            "Missing": headers["missing"],
        }
        title = f"How each header was read{where}"
        yield printed(view, f"{prefix}headers", title, columns, labels=4)


def selection_tables(view: View) -> Iterator[Table]:
    for prefix, where in COHORTS.items():
        if view.has(f"{prefix}flow"):
            yield _flow(view, prefix, where)
        if view.has(f"{prefix}excluded"):
            reasons = view.table(f"{prefix}excluded").groupby("reason", observed=True)["row"]
            rows = sorted(((str(why), own.to_numpy()) for why, own in reasons), key=lambda r: r[0])
            columns: dict[str, list] = {
                "Reason": [why for why, _ in rows],
                "Where": [row_list(own) for _, own in rows],
                "Eyes": [len(own) for _, own in rows],
            }
            note = f"{prefix}excluded.csv lists every one."
            if isinstance(view.facts, BatchManifest):
                note += " An eye counts once in each comparison."
            title = f"Eyes left out{where}"
            yield printed(view, f"{prefix}excluded", title, columns, note, labels=2)


def _flow(view: View, prefix: str, where: str) -> Table:
    flow, missing = view.table(f"{prefix}flow"), view.table(f"{prefix}missing")
    gaps = [f"{column_label(name)}, {n:,}" for name, n in missing.to_numpy() if n]
    note = f"Missing values: {'; '.join(gaps)}." if gaps else "No value in use was missing."
    columns = {"Step": map(capitalised, flow["step"]), "Left": flow["eyes"]}
    return printed(view, f"{prefix}flow", f"From rows read to eyes used{where}", columns, note)
