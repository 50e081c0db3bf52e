"""The Methods' sentences on what was fitted, and how."""

from collections.abc import Iterator

from moeaelp.methods.priors.formula_prior import FORMULA_WEIGHTS
from moeaelp.methods.priors.source import SOURCE_SHARE
from moeaelp.planning.study_plan import only_selects
from moeaelp.reporting.labels import column_words, columns_in_words
from moeaelp.reporting.prose.references import LEARNED_POSITION, MAIN_PAPER, Cited, Sentence
from moeaelp.reporting.tables.models import arc_kind, objective_names, shows_search
from moeaelp.reporting.view import View
from moeaelp.settings.names import (
    ALGORITHMS,
    INNER_FOLDS,
    LASSO,
    RECOMMENDED,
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


def equation_sentences(view: View) -> Iterator[Sentence]:
    """What every fitted method has in common."""
    if not _fits_an_equation(view):
        return
    facts, target = view.training, view.study.target
    predictors, slopes = facts.predictors, len(facts.predictors)
    if only_selects([name for name in facts.methods if name not in facts.formulas]):
        slopes = min(slopes, view.settings["max_terms"])
    if target.name in (REFRACTION, BACK_CALCULATED, "elp"):
        yield Cited("Equations were fitted for the effective lens position (ELP)", MAIN_PAPER)
    if len(predictors) > MOST_PREDICTORS_NAMED:
        yield f"There were {len(predictors)} candidate predictors."
    else:
        yield f"The predictors were {columns_in_words(predictors)}."
    if facts.coefficients > slopes + 1:
        yield "Each lens model with enough eyes had an intercept of its own."
    if target.train_on:
        yield (
            f"Equations were fitted to the {column_words(target.train_on)}, in mm, and an "
            "offset was then fitted to the refractions."
        )
    if target.name in (REFRACTION, BACK_CALCULATED):
        yield f"Lens position and refraction were related by these optics: {target.optics}."
    learns_optics = view.is_refraction and _has_priors(view) and view.settings["optics"] != "thin"
    if learns_optics:
        yield (
            "The optics were learned from the training eyes, by robust Bayesian regression "
            f"under a prior made from {len(FORMULA_WEIGHTS)} published formulas. Every fitted "
            "method then used the same optics."
        )
    if view.settings.get("prior"):
        users = f"{'the optics and of ' if learns_optics else ''}{view.label(RECOMMENDED)}"
        yield (
            f"An equation from another cohort made up {SOURCE_SHARE:.0%} of the prior of {users}, "
            "and the training eyes decided how far it was trusted."
        )


def _interval_sentences(view: View) -> Iterator[Sentence]:
    how = "from cross-validated errors, each scaled by its eye's modelled SD"
    yield (
        f"The equation's {view.settings['coverage']:.0%} prediction intervals are conformal, "
        f"{how if _has_priors(view) else 'by the CV+ method'}."
    )


def method_sentences(view: View) -> Iterator[Sentence]:
    if not _fits_an_equation(view):
        return
    settings = view.settings
    if settings["errors"] == "absolute" and {"pareto", RECOMMENDED} & set(view.methods):
        yield (
            "The mean and the SD of the absolute error cannot both be least, and the equations "
            "that trade one for the other form a Pareto front. Its arc is the part that runs from "
            "least absolute deviations to least squares."
        )
    if RECOMMENDED in view.methods:
        yield from _stable_sentences(view)
    meanings = _METHOD_IS | {
        "stepwise": f"regression that enters a predictor at p < {settings['enter']:g} and removes "
        f"it at p > {settings['remove']:g}",
    }
    for name in filter(meanings.__contains__, view.methods):
        said = f"{view.label(name)} is {meanings[name]}"
        yield Cited(said, LEARNED_POSITION) if name == "mlp" else f"{said}."
    yield from _selection_sentences(view)
    if view.facts.kept_method:
        yield from _interval_sentences(view)


def _fits_an_equation(view: View) -> bool:
    return view.is_fitted_here and len(view.formulas) < len(view.methods)


def _has_priors(view: View) -> bool:
    """False for a run of version 0.1, which learned no optics and gave eyes no weights."""
    return "prior" in view.settings


def _stable_sentences(view: View) -> Iterator[Sentence]:
    in_dioptres = view.study.target.front_unit == "D" and view.is_refraction
    start = "the mean of the arc" if view.settings["errors"] == "absolute" else "least squares"
    toward = "those of the published formulas" if in_dioptres else "zero"
    how = "by Bayesian averaging over subsets of the predictors"
    if in_dioptres and _has_priors(view):
        how = "under a Bayesian prior"
    yield f"{view.label(RECOMMENDED)} is {start}, with its slopes shrunk toward {toward} {how}."
    if _has_priors(view):
        yield "It weights down an eye whose leave-one-out error or influence is unusually large."
    yield "It is calculated directly, with no evolutionary search."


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
    if forced := view.with_eyes.settings.get("force_in"):
        names = columns_in_words(forced)
        yield f"These were kept without selection or penalty: {names}."
    for option in ("squares", "products"):
        if view.settings.get(option):
            yield f"The candidates included the {option} of the measurements."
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
    yield f"The front's two objectives were the {first.lower()} and the {second}."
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
            "It searched whitened (decorrelated) coefficients, starting from the solutions already "
            "known, and the front is the non-dominated union of those and its own."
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
