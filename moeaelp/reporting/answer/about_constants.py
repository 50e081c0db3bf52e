"""The answer of a run that optimises lens constants."""

import pandas as pd

from moeaelp.cohort.wording import counted, listed
from moeaelp.reporting.answer.about_groups import biases
from moeaelp.reporting.answer.doubts import run_doubts
from moeaelp.reporting.answer.parts import ADD_CYLINDERS, Answer, Finding
from moeaelp.reporting.tables.lens_constants import constant_tables, constants_in_use
from moeaelp.reporting.view import View
from moeaelp.scoring.constant_changes import WITHIN


def constants_answer(view: View) -> Answer:
    lenses = counted(view.table("constants")["iol_model"].nunique(), "lens model")
    mae = view.amount(view.mae[view.lead])
    lowest = ", the lowest here" if len(view.methods) > 1 else ""
    changes = view.table("constant_changes").groupby("formula", sort=False)
    findings = [_change(view, str(formula), own) for formula, own in changes]
    findings.append(
        Finding(
            f"With constants optimised for {lenses}, {view.subject} has a mean absolute error "
            f"(MAE) of {mae}{lowest}.",
            " ".join(biases(view, view.lead)),
        )
    )
    next_step = "Check the constants on later eyes with “moeaelp evaluate” before any use."
    if view.is_sphere:
        next_step = ADD_CYLINDERS
    elif not len(constants_in_use(view)) and not view.has("constant_changes"):
        next_step += " To see what the change does, give the constants in use as --current."
    table = next(constant_tables(view), None)
    return Answer(view.scored, findings, list(run_doubts(view)), next_step, table)


def _change(view: View, formula: str, changes: pd.DataFrame) -> Finding:
    """The first two rows of `changes` are of all the eyes, before and after."""
    before, after = changes.iloc[0], changes.iloc[1]
    found = view.table("constants")
    own = found[(found["formula"] == formula) & found["optimised"]]
    # Where a closed formula's constant is not known, the one in use is a change of 0.
    now = own["current"].mask(own["name"].str.startswith("change in"), 0.0)
    off = own[(now < own["low"]) | (now > own["high"])]
    if len(off):
        lenses = listed(lens for lens in off["iol_model"].unique() if lens != "all")
        claim = f"{view.label(formula)}'s current constants do not fit these eyes"
        claim += f", for {lenses}." if lenses else "."
    else:
        claim = f"{view.label(formula)}'s current constants are within the 95% intervals."
    direction = "hyperopic" if before["mean_error"] > 0 else "myopic"
    shares = (f"{row[f'within_{WITHIN}']:.0%}" for row in (before, after))
    evidence = (
        f"With them, {view.eyes(before['eyes'])} ended {view.amount(abs(before['mean_error']))} "
        f"more {direction} than predicted, on average. Optimising takes the mean absolute error "
        f"from {view.amount(before['mae'])} to {view.amount(after['mae'])}, and the share within "
        f"{WITHIN} D from {' to '.join(shares)}."
    )
    return Finding(claim, evidence)
