"""The Methods' sentences on how predictions were tested and compared."""

from collections.abc import Iterator

from moeaelp.cohort.wording import counted
from moeaelp.reporting.prose.sources import Sentence
from moeaelp.reporting.view import View, column_words
from moeaelp.scoring.predictions import DEFAULT_RESAMPLES


def validation_sentences(view: View) -> Iterator[Sentence]:
    if view.scheme == "random":
        yield (
            f"The cohort was divided in {counted(view.splits, 'random split')}, with "
            f"{view.train_eyes} eyes for training and the rest held out."
        )
    elif view.scheme == "hold-out":
        column = column_words(view.settings["hold_out"])
        yield f"Each of the {view.splits} groups of {column} was held out in turn."
    if view.is_fitted_here and view.scheme != "external":
        yield "A patient's eyes stayed together, and all that was fitted saw training eyes only."
    yield view.scored


def significance_sentences(view: View) -> Iterator[Sentence]:
    if view.has("bootstrap"):
        resamples = view.settings.get("resamples", DEFAULT_RESAMPLES)
        yield f"Intervals over eyes are from {resamples:,} bootstrap resamples of patients."
    if view.splits > 1 and len(view.methods) > 1:
        yield (
            "Held-out mean absolute errors were compared by the corrected resampled t test of "
            "Nadeau and Bengio, which allows for the overlap of splits. Methods were called "
            "equivalent if the 95% interval of their difference lay within "
            f"±{view.limit(view.margin)}."
        )
    if view.has("differences"):
        yield (
            "Over eyes, SDs were compared by the Morgan-Pitman test with the HC4 standard error, "
            "absolute errors by bootstrap, trimmed-mean and Wilcoxon tests, and shares by "
            "McNemar's test, with the patient as the unit and Holm's adjustment."
        )
    if view.per_eye_caveat:
        yield view.per_eye_caveat
