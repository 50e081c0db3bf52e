"""The sentences that justify a study's size, for its protocol."""

from typing import Any

from moeaelp.cohort.wording import counted
from moeaelp.reporting.view import View
from moeaelp.runs.manifests import PlanManifest

METRIC_WORDS = {"mae": "mean absolute error", "sd": "the standard deviation of the errors"}
_TEST_WORDS = {
    "mae": "a two-sided paired t test of absolute errors",
    "sd": "the two-sided Morgan-Pitman test with the HC4 standard error",
}


def protocol_sentence(view: View, row: Any) -> str:
    """`row` is one of the table `plan`."""
    facts = view.facts.as_kind(PlanManifest)
    eyes = f"{row.eyes:,} eyes of {counted(row.patients, 'patient')}"
    fellows = f"{view.settings['fellow_correlation']:g}"
    among_fellows = f" Errors are assumed to correlate {fellows} between fellow eyes."
    if not facts.both_eyes:
        among_fellows = ""
    if row.aim == "fit":
        return (
            f"With {eyes}, a least-squares equation with "
            f"{counted(int(row.predictors), 'predictor')} is expected to have a root mean squared "
            f"error on new eyes within {percent(row.within)} of the least that any number of eyes "
            f"would give.{among_fellows}"
        )
    rivals = view.labels(facts.methods) if facts.pilot else "two formulas"
    said = (
        f"With {eyes}, {_TEST_WORDS[row.aim]} at the {percent(row.alpha)} level has "
        f"{percent(row.power)} power to detect a difference of {sized(view, row.difference)} in "
        f"{METRIC_WORDS[row.aim]} between {rivals} on the same eyes"
    )
    if facts.pilot:
        return f"{said}, given the variation in a pilot of {view.eyes(facts.pilot.eyes)}."
    kurtosis, errors = view.settings["kurtosis"], "normal errors with no bias"
    if row.aim == "sd" and kurtosis != 3:
        errors = f"errors with a kurtosis of {kurtosis:g}"
    return (
        f"{said}, assuming {errors}, a standard deviation of "
        f"{sized(view, row.sd)} for the worse formula, and a correlation of {row.correlation:g} "
        f"between the formulas' errors.{among_fellows}"
    )


def percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def sized(view: View, value: float) -> str:
    """To three figures, with the plan's unit."""
    figures = float(f"{value:.3g}")
    return f"{figures:.12g} {view.facts.as_kind(PlanManifest).unit}".rstrip().replace("-", "−")
