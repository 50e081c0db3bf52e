"""The equations and optics that a report prints."""

from collections.abc import Iterator
from typing import NamedTuple

from moeaelp.optics.formulas import FORMULAS
from moeaelp.reporting.view import View
from moeaelp.runs.manifests import BatchManifest


class PrintedEquation(NamedTuple):
    label: str
    text: str  # empty for a formula that has only its optics to show
    optics: str


def printed_equations(view: View) -> list[PrintedEquation]:
    """The lead's comes first."""
    if isinstance(view.facts, BatchManifest):
        return []
    found = {
        name: PrintedEquation(view.label(name), "", FORMULAS[name].optics.describe())
        for name in view.built_in_formulas
    }
    for row in view.table("equations").itertuples():
        # A column has a row in an evaluation only if it was moved.
        if row.method not in view.formulas or row.method in FORMULAS or not view.is_fitted_here:
            found[row.method] = PrintedEquation(view.label(row.method), row.text, row.optics)
    order = dict.fromkeys([view.lead, *view.methods, *found])
    return [found[name] for name in order if name in found]


def equation_remarks(view: View) -> Iterator[str]:
    if not view.is_fitted_here or not printed_equations(view):
        return
    said = f"Fitted to all {view.eyes(view.study.eyes)}."
    if view.training.predictors and len(view.formulas) < len(view.methods):
        eyes = view.comparison.train_eyes[0] if view.splits else view.study.eyes
        count = view.training.coefficients
        said += (
            f" In the {'comparison' if view.splits else 'fit'}, {eyes:,} eyes set {count} "
            f"coefficients: {eyes / count:.1f} eyes per coefficient."
        )
    if view.is_of_a_lens:
        said += " A lens position means something only with the optics under it."
    yield said
