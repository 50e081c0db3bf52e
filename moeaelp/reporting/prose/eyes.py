"""The Methods' sentences on who was studied and what was measured."""

from collections.abc import Iterator

from moeaelp.cohort.wording import counted, in_a_sentence, listed
from moeaelp.planning.description import SPHERE
from moeaelp.reporting.prose.sources import ERROR_METRICS, Cited, Sentence
from moeaelp.reporting.tables.cohorts import flow_steps
from moeaelp.reporting.view import View
from moeaelp.settings.cohort_reading import USUAL_INDEX

_REPEATS = {"mean": "their mean", "first": "the first", "last": "the last"}


def eye_sentences(view: View) -> Iterator[Sentence]:
    facts, settings = view.study, view.settings
    yield f"We studied {view.eyes(facts.eyes)} of {counted(facts.patients, 'patient')}."
    if settings.get("join"):
        yield "Records from several files were joined by patient and side."
    if criteria := [step.criterion for step in flow_steps(view.table("flow"))]:
        yield f"Eyes were selected in this order: {'; '.join(criteria)}."
    if settings.get("follow_up"):
        yield "Of several refractions in the follow-up window, the latest was used."
    if settings.get("repeats"):
        yield f"Of repeated measurements of one eye, {_REPEATS[settings['repeats']]} was used."
    if settings["one_eye"]:
        which = "The first eye" if settings["one_eye"] == "first" else "One eye, drawn at random,"
        yield f"{which} of each patient was kept."
    if pooled := settings.get("lens"):
        models = listed(dict.fromkeys(pooled.values()), most=len(pooled))
        yield f"Variants of a lens were pooled as one model under {models}."
    if view.scheme == "external":
        yield f"A separate cohort of {view.eyes(view.comparison.external_eyes or 0)} was the test."


def outcome_sentences(view: View) -> Iterator[Sentence]:
    settings, outcome = view.settings, view.outcome
    if outcome != view.study.target.name:
        outcome = f"the {in_a_sentence(outcome)}"
    yield f"The outcome was {outcome}" + (f", in {view.unit}." if view.unit else ".")
    if view.outcome == SPHERE:
        yield "The cylinder was not taken into account."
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
