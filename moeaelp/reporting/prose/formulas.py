"""The Methods' sentences on the formulas, their constants, and columns of predictions."""

from collections.abc import Iterator

from moeaelp.cohort.wording import listed
from moeaelp.optics.formulas import FORMULAS
from moeaelp.optics.formulas.holladay import WANG_KOCH_ABOVE
from moeaelp.reporting.prose.references import WEIGHTED_HAIGIS, Cited, Sentence
from moeaelp.reporting.rivals import chief_rivals
from moeaelp.reporting.view import View
from moeaelp.runs.manifests import ConstantsManifest, EvaluateManifest
from moeaelp.settings.names import SAVED_EQUATION

_CRITERIA = {
    "mean": "for a mean error of zero",
    "rmse": "for the least root mean squared error",
    "sd": "for the least SD of the error, and then for a mean error of zero",
    "ols": "by least-squares regression of the back-calculated lens position",
    "wls": "by weighted least-squares regression of the back-calculated lens position",
}
_TRIPLE = "haigis-triple"


def formula_sentences(view: View) -> Iterator[Sentence]:
    settings = view.settings
    built_in = view.built_in_formulas
    supplied = [name for name in view.formulas if name not in built_in]
    if isinstance(view.facts, ConstantsManifest):
        yield from _optimised(view, built_in, supplied)
    elif isinstance(view.facts, EvaluateManifest):
        yield from _evaluated(view, view.facts)
    else:
        yield from _as_rivals(view, built_in, supplied)
    # Zeroing replaces the constants that were given, and the report prints those that it found.
    are_replaced = settings.get("zero") and settings["zero_by"] == "constant"
    if isinstance(given := settings["constants"], dict) and given and not are_replaced:
        yield f"These constants were given: {listed(f'{k} = {v:g}' for k, v in given.items())}."
    if "holladay1-wk" in built_in:
        yield (
            f"{view.label('holladay1-wk')} used the modified Wang-Koch axial length in eyes longer "
            f"than {WANG_KOCH_ABOVE:g} mm."
        )
    if "castrop" in built_in and view.is_refraction:
        yield f"{view.label('castrop')} used the posterior corneal radius where it was measured."
    if settings.get("prediction_errors") and not view.has_outcomes:
        yield "The errors were scored as recorded, without the refractions themselves."
    elif settings.get("prediction_errors"):
        yield "Where the records held a formula's errors, its predictions were worked from them."
    if view.hidden:
        yield f"The analysis also included {view.labels(view.hidden)}, with no results shown here."
    if any(rival.is_targets for rival in chief_rivals(view)):
        yield "The target refractions, as recorded, stood for the clinic's present practice."


def _optimised(view: View, built_in: list[str], supplied: list[str]) -> Iterator[Sentence]:
    criterion = view.settings["criterion"]
    groups = "lens model and surgeon" if view.settings["by_surgeon"] else "lens model"
    if built_in:
        said = (
            f"For each {groups}, the constants of {view.labels(built_in)} were optimised "
            f"{_CRITERIA[criterion]}"
        )
        yield Cited(said, WEIGHTED_HAIGIS) if criterion == "wls" else f"{said}."
    if _TRIPLE in built_in and criterion == "mean":
        yield f"Before that, those of {view.label(_TRIPLE)} were set for the least squared error."
    if supplied:
        yield (
            f"For {view.labels(supplied)}, the change of constant for each {groups} was estimated "
            "from the recorded predictions, by Gatinel's rule."
        )


def _evaluated(view: View, facts: EvaluateManifest) -> Iterator[Sentence]:
    yield f"We scored {view.labels(view.methods)}."
    if SAVED_EQUATION in view.methods:
        yield "No saved equation's coefficients were refitted."
    how = "by subtraction"
    if view.settings["zero_by"] == "constant":
        how = f"by moving each lens's {'constant' if view.is_refraction else 'offset'}"
    yield f"Mean errors were {f'zeroed {how}' if facts.zeroed_on else 'left as found'}."


def _as_rivals(view: View, built_in: list[str], supplied: list[str]) -> Iterator[Sentence]:
    given, or_saved = view.settings["constants"], ""
    if not isinstance(given, dict):
        given, or_saved = {}, "held as saved earlier or, where nothing was saved, "
    fitted = f"{or_saved}set for a mean error of zero in the training eyes"
    single = [name for name in built_in if name != _TRIPLE]
    held = [name for name in single if view.is_refraction and FORMULAS[name].main in given]
    what = "lens constant" if view.is_refraction else "offset"
    for names, how in (
        ([name for name in single if name not in held], f"{fitted} of each lens model"),
        (held, "held at the value given"),
    ):
        if names:
            yield f"For {view.labels(names)}, the {what} was {how}."
    if _TRIPLE in built_in:
        yield (
            f"For {view.label(_TRIPLE)}, all three constants were {or_saved}optimised on the "
            "training eyes, with a1 and a2 shared by the lenses and shrunk toward published values."
        )
    if supplied:
        yield (
            f"The predictions of {view.labels(supplied)} came from the records, and their mean "
            "error was zeroed on the training eyes."
        )
