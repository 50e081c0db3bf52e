"""The Methods' sentences on how predictions were tested and compared."""

from collections.abc import Iterator

from moeaelp.cohort.wording import counted
from moeaelp.reporting.contrasts import is_judged_by_patient
from moeaelp.reporting.labels import column_words
from moeaelp.reporting.prose.references import Sentence
from moeaelp.reporting.view import View
from moeaelp.runs.manifests import BatchManifest
from moeaelp.scoring.predictions import DEFAULT_RESAMPLES


def validation_sentences(view: View) -> Iterator[Sentence]:
    if view.scheme == "random":
        yield (
            f"The cohort was divided in {counted(view.splits, 'random split')}, with "
            f"{view.train_eyes} eyes for training and the rest held out."
        )
    elif view.scheme == "hold-out":
        column = column_words(view.settings["hold_out"])
        yield (
            f"Each of {view.splits} groups by {column} was held out in turn, and had the same "
            "weight in the means over groups."
        )
    if view.is_fitted_here and view.scheme != "external":
        together = "A patient's eyes stayed together, and all" if view.knows_patients else "All"
        yield f"{together} that was fitted saw training eyes only."
    if view.scheme == "random":
        yield (
            "For the tables and figures over eyes (shares, biometry, tests), each eye "
            f"was also predicted once, in {view.folds}-fold cross-validation."
        )
    elif view.scheme != "hold-out":
        yield view.scored


def significance_sentences(view: View) -> Iterator[Sentence]:
    yield from _verdict_sentences(view)
    resamples = f"{view.settings.get('resamples', DEFAULT_RESAMPLES):,}"
    if view.has("differences"):
        yield (
            "Over eyes, SDs were compared by the Morgan-Pitman test with the HC4 standard error, "
            f"absolute errors by bootstrap ({resamples} resamples), trimmed-mean and Wilcoxon "
            "tests, and shares by McNemar's test, with the patient as the unit and Holm's "
            "adjustment."
        )
    if "group_tests" not in view.run.tables:  # format 1
        if view.has("bootstrap"):
            yield f"Intervals over eyes are from {resamples} bootstrap resamples of patients."
    else:
        if view.has("differences"):
            yield "Mean errors were compared by the paired t test."
        if (view.table("tests")["test"] == "friedman").any():
            yield "Friedman's and Cochran's tests compared all methods at once."
        yield (
            "Intervals of a single method are Student's for means (on a logarithmic scale for "
            "sizes of error), from order statistics for medians, and Clopper and Pearson's for "
            "shares, each widened for fellow eyes."
        )
    if view.per_eye_caveat:
        yield view.per_eye_caveat


def _verdict_sentences(view: View) -> Iterator[Sentence]:
    is_batch = isinstance(view.facts, BatchManifest)
    if not (view.has("contrasts") or len(view.methods) > 1):
        return
    if is_judged_by_patient(view):
        if not (view.has("verdicts") or view.has("contrasts")):
            return
        yield from _paired_t_sentences(view, is_batch)
    elif is_batch or view.splits > 1:
        yield (
            "Held-out mean absolute errors were compared by the corrected resampled t test of "
            "Nadeau and Bengio, which allows for the overlap of splits."
        )
    else:
        if view.has("differences"):
            yield (
                "A method was called better or worse only if the bootstrap test of mean absolute "
                "errors had p < 0.05 after Holm's adjustment."
            )
        return
    margin = "the comparison's margin" if is_batch else f"±{view.limit(view.margin)}"
    yield (
        "Methods were called equivalent if the 95% interval of their difference lay within "
        f"{margin}."
    )


def _paired_t_sentences(view: View, is_batch: bool) -> Iterator[Sentence]:
    said = "Mean absolute errors were compared by a paired t test with the patient as the unit"
    allowing = ", whose variance also allows for the variation between training sets"
    if is_batch:
        said += f"{allowing} wherever there were several"
    elif view.is_fitted_here and view.splits != 1:
        said += allowing
    if view.scheme == "hold-out":
        said += " and between the groups left out"
    yield f"{said}."
    if len(view.formulas) > 1:
        yield (
            "Against the best formula, a method was called better only if it beat every "
            "formula, and worse only after Bonferroni's adjustment for their number."
        )
