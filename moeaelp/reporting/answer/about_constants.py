"""The answer of a run that optimises lens constants."""

from moeaelp.cohort.wording import counted
from moeaelp.reporting.answer.about_groups import biases
from moeaelp.reporting.answer.doubts import run_doubts
from moeaelp.reporting.answer.parts import Answer, Finding
from moeaelp.reporting.tables.models import constant_tables
from moeaelp.reporting.view import View


def constants_answer(view: View) -> Answer:
    lenses = counted(view.table("constants")["iol_model"].nunique(), "lens model")
    mae = view.amount(view.mae[view.lead])
    lowest = ", the lowest here" if len(view.methods) > 1 else ""
    findings = [
        Finding(f"The constants are optimised for {lenses}."),
        Finding(
            f"With them, {view.subject} has a mean absolute error (MAE) of {mae}{lowest}.",
            " ".join(biases(view, view.lead)),
        ),
    ]
    next_step = "Check the constants on later eyes with “moeaelp evaluate” before any use."
    table = next(constant_tables(view), None)
    return Answer(view.scored, findings, list(run_doubts(view)), next_step, table)
