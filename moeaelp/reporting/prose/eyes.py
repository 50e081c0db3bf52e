"""The Methods' sentences on who was studied and what was measured."""

from collections.abc import Iterator

from moeaelp.cohort.wording import in_a_sentence, listed
from moeaelp.planning.surprises import SURPRISE
from moeaelp.reporting.prose.references import ERROR_METRICS, Cited, Sentence
from moeaelp.reporting.tables.cohorts import ONE_EYE, flow_steps
from moeaelp.reporting.view import View
from moeaelp.settings.cohort_reading import USUAL_INDEX

_SURPRISES = "with a possible refraction"
_REPEATS = {"mean": "their mean", "first": "the first", "last": "the last"}


def eye_sentences(view: View) -> Iterator[Sentence]:
    settings = view.settings
    yield f"We studied {view.participants}."
    if not view.knows_patients:
        yield "The records did not identify patients, so each eye was taken as independent."
    if settings.get("join"):
        yield "Records from several files were joined by patient and side."
    criteria = [step.criterion for step in flow_steps(view.table("flow"))]
    if criteria := [criterion for criterion in criteria if criterion != ONE_EYE]:
        semicolons = "; ".join(criteria[:-1])
        every = f"{semicolons}; and {criteria[-1]}" if semicolons else criteria[0]
        yield f"We included eyes {every}."
    if settings.get("follow_up"):
        yield "Of several refractions in the follow-up window, the latest was used."
    if settings.get("repeats"):
        yield f"Of repeated measurements of one eye, {_REPEATS[settings['repeats']]} was used."
    if settings["one_eye"]:
        which = "The first eye" if settings["one_eye"] == "first" else "One eye, drawn at random,"
        yield f"{which} of each patient was kept."
    if settings.get("keep_surprises"):
        yield "No eye was excluded for lying far from the formulas' predictions."
    elif _SURPRISES in criteria:
        yield (
            f"A refraction was taken as impossible if it lay over {SURPRISE:g} D from what every "
            "formula predicted with its constant optimised."
        )
    if pooled := settings.get("lens"):
        models = listed(dict.fromkeys(pooled.values()), most=len(pooled))
        yield f"Variants of a lens were pooled as one model under {models}."
    if view.scheme == "external":
        others = view.eyes(view.comparison.external_eyes or 0)
        yield f"These eyes served for training, and a separate cohort of {others} for testing."


def outcome_sentences(view: View) -> Iterator[Sentence]:
    settings, outcome = view.settings, view.outcome
    if outcome != view.study.target.name:
        outcome = f"the {in_a_sentence(outcome)}"
    yield f"The outcome was {outcome}" + (f", in {view.unit}." if view.unit else ".")
    if view.is_sphere:
        yield "The cylinder was not taken into account."
    if view.with_eyes.settings.get("blank_cylinder") == "zero":
        yield "A blank cylinder beside a recorded sphere was taken as zero."
    if settings["lane"] != 6:
        yield f"Refractions were corrected from a lane of {settings['lane']:g} m to 6 m."
    if (index := settings["keratometric_index"]) not in (None, USUAL_INDEX):
        yield f"Keratometry and corneal radius were related by an index of {index:g}."
    yield view.direction_note
    yield Cited(
        "Errors were summarised by their mean, their standard deviation (SD), the mean and median "
        "absolute error (MAE and MedAE), the root mean squared error, and the shares of eyes "
        "within set limits",
        ERROR_METRICS,
    )
