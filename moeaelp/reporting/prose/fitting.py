"""The Methods' sentences on what was fitted, and how."""

from collections.abc import Iterator

from moeaelp.cohort.wording import listed
from moeaelp.optics.formulas import FORMULAS
from moeaelp.planning.study_plan import only_selects
from moeaelp.reporting.prose.sources import Sentence
from moeaelp.reporting.tables.models import arc_kind, objective_names, shows_search
from moeaelp.reporting.view import View, column_words
from moeaelp.runs.manifests import ConstantsManifest, EvaluateManifest
from moeaelp.settings.names import (
    ALGORITHMS,
    INNER_FOLDS,
    LASSO,
    METHODS,
    RECOMMENDED,
    SAVED_EQUATION,
    SPARSE,
)
from moeaelp.targets import BACK_CALCULATED, REFRACTION

MOST_PREDICTORS_NAMED = 30
_METHOD_IS = {
    "pareto": "the mean of 101 solutions evenly spaced along the arc, from least mean error to "
    "least root mean squared error",
    "pareto-knee": "the solution farthest below the chord between the front's ends",
    "pareto-min-mean": "the front's end with the least mean",
    "pareto-min-sd": "the front's end with the least SD",
    "ols": "ordinary least squares on all predictors",
    "ridge": "ridge regression with the penalty of least leave-one-out error",
    "lad": "least absolute deviations regression",
    "mlp": "a neural network, trained anew on these eyes",
    "boosting": "gradient-boosted trees, trained anew on these eyes",
}
_CRITERIA = {
    "mean": "for a mean error of zero",
    "rmse": "for the least root mean squared error",
    "sd": "for the least SD of the error, and then for a mean error of zero",
    "ols": "by least-squares regression of the back-calculated lens position",
    "wls": "by weighted least-squares regression of the back-calculated lens position",
}


def method_sentences(view: View) -> Iterator[Sentence]:
    facts, settings = view.study, view.settings
    built_in = [name for name in view.formulas if name in METHODS]
    formulas = listed(map(view.label, built_in), most=len(METHODS))
    supplied = [view.label(name) for name in view.formulas if name not in METHODS]
    if isinstance(view.facts, ConstantsManifest):
        groups = "lens model and surgeon" if settings["by_surgeon"] else "lens model"
        how = _CRITERIA[settings["criterion"]]
        if built_in:
            yield f"The constants of {formulas} were optimised for each {groups} {how}."
        if supplied:
            yield (
                f"For {listed(supplied, most=len(supplied))}, the change of constant for each "
                f"{groups} was estimated from the file's predictions, by Gatinel's rule."
            )
    elif isinstance(view.facts, EvaluateManifest):
        yield f"We scored {listed(map(view.label, view.methods), most=len(view.methods))}."
        if SAVED_EQUATION in view.methods:
            yield "No saved equation's coefficients were refitted."
        by_constant = settings["zero_by"] == "constant"
        how = "by moving each lens's constant" if by_constant else "by subtraction"
        yield f"Mean errors were {f'zeroed {how}' if view.facts.zeroed_on else 'left as found'}."
    else:
        yield from _fitted_methods(view)
        in_dioptres = facts.target.name == "refraction"
        given, fitted = settings["constants"], "fitted on the training eyes, for each lens"
        if not isinstance(given, dict):
            given, fitted = {}, f"held at a saved value where there was one, and else {fitted}"
        held = [n for n in built_in if in_dioptres and FORMULAS[n].main in given]
        what = "lens constant" if in_dioptres else "offset"
        for names, how in (
            ([n for n in built_in if n not in held], fitted),
            (held, "held at the value given"),
        ):
            if names:
                labels = listed(map(view.label, names), most=len(names))
                yield f"For {labels}, the {what} was {how}."
        if supplied:
            yield (
                f"The predictions of {listed(supplied, most=len(supplied))} came from the file, "
                "and their mean error was zeroed on the training eyes."
            )
    # Zeroing replaces the constants that were given, and the report prints those that it found.
    are_replaced = settings.get("zero") and settings["zero_by"] == "constant"
    if isinstance(fixed := settings["constants"], dict) and fixed and not are_replaced:
        yield f"These constants were given: {listed(f'{k} = {v:g}' for k, v in fixed.items())}."


def _fitted_methods(view: View) -> Iterator[Sentence]:
    facts, settings, target = view.training, view.settings, view.study.target
    if len(view.formulas) == len(view.methods):
        return
    predictors = facts.predictors
    slopes = len(predictors)
    if only_selects(view.facts.methods):
        slopes = min(slopes, settings["max_terms"])
    if len(predictors) > MOST_PREDICTORS_NAMED:
        yield f"There were {len(predictors)} candidate predictors."
    else:
        yield f"The predictors were {listed(map(column_words, predictors), most=len(predictors))}."
    if facts.coefficients > slopes + 1:
        yield "Each lens model had an intercept of its own."
    if target.train_on:
        yield (
            f"Equations were fitted to the {column_words(target.train_on)}, in mm, and an "
            "offset was then fitted to the refractions."
        )
    if target.name in (REFRACTION, BACK_CALCULATED):
        yield f"Lens position and refraction were related by this optics: {target.optics}."
    toward = "the optimised formulas" if target.front_unit == "D" else "zero"
    start = "the mean of the arc" if settings["errors"] == "absolute" else "least squares"
    meanings = _METHOD_IS | {
        RECOMMENDED: f"{start}, with its slopes shrunk toward {toward} by Bayesian averaging over "
        "subsets of the predictors",
        "stepwise": f"regression that enters a predictor at p < {settings['enter']:g} and removes "
        f"it at p > {settings['remove']:g}",
    }
    for name in view.methods:
        if name in meanings:
            yield f"{view.label(name)} is {meanings[name]}."
    yield from _selection_sentences(view)
    if settings["errors"] == "absolute" and {"pareto", RECOMMENDED} & set(view.methods):
        yield (
            "The arc is the part of the Pareto front of mean and SD of absolute error that runs "
            "from least absolute deviations to least squares."
        )
    if RECOMMENDED in view.methods:
        yield f"{view.label(RECOMMENDED)} is calculated directly, and does not depend on NSGA-II."


def _selection_sentences(view: View) -> Iterator[Sentence]:
    if SPARSE in view.methods:
        yield (
            f"{view.label(SPARSE)} is least squares on a subset of at most "
            f"{view.settings['max_terms']} predictors. In each training set, the subset of least "
            "squared error was sought for every size: by trying all subsets where that was "
            "feasible, and otherwise by evolutionary search. The size was the smallest whose mean "
            f"absolute error was within one standard error of the least, in {INNER_FOLDS}-fold "
            "cross-validation by patient that repeated the search."
        )
    if LASSO in view.methods:
        yield (
            f"{view.label(LASSO)} is the lasso on standardised predictors, with the penalty of "
            f"least squared error in {INNER_FOLDS}-fold cross-validation by patient."
        )
    if forced := view.settings.get("force_in"):
        yield f"These were kept without selection or penalty: {listed(forced, most=len(forced))}."
    if view.has("sizes"):
        yield (
            "The best subset of each size was also scored on each split's held-out eyes. A size "
            "counted as good as the best if the 95% interval of their difference lay within "
            f"{view.limit(view.margin)}."
        )


def search_sentences(view: View) -> Iterator[Sentence]:
    if not shows_search(view):
        return
    budget = view.table("certificates")[["population", "generations"]].agg(["min", "max"])
    population, generations = (
        " to ".join(f"{n:,}" for n in budget[name].unique()) for name in budget
    )
    first, second = objective_names(view)
    yield f"The two objectives were the {first.lower()} and the {second}."
    if budget["generations"].max() == 0:
        yield "Their front is one point, least squares, so no search was run."
        return
    algorithm = view.settings.get("algorithm", "nsga2")
    name = ALGORITHMS[algorithm]
    yield f"{name} ran with a population of {population} for {generations} generations."
    if view.settings["preset"] == "paper":
        yield "It started from random coefficients of z-scored predictors, without the arc."
    else:
        yield (
            "It searched whitened coefficients from a start along the solutions already known, and "
            "the front is the non-dominated union of those and its own."
        )
    if algorithm in ("nsga2", "pymoo-nsga2"):
        yield (
            "It used simulated binary crossover (probability 0.9, η = 15) and polynomial mutation "
            "(η = 20). These are pymoo's default settings."
        )
    else:
        yield "It was pymoo's implementation, with its default operators."
    if arc_kind(view) == "exact":
        yield "The arc was calculated exactly, and certified by its duality gap."
    elif arc_kind(view) == "local":
        yield "The arc came from repeated linearisation: it is a local reference, and not a proof."
