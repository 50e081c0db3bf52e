"""The methods paragraph, from the settings that the run really had."""

from collections.abc import Iterator

from moeaelp.cohort.wording import counted, listed
from moeaelp.optics.formulas import FORMULAS
from moeaelp.reporting.tables.grids import grid_keys
from moeaelp.reporting.tables.models import arc_kind, objective_names, shows_search
from moeaelp.reporting.view import View, column_label
from moeaelp.runs.manifests import BatchManifest, ConstantsManifest, EvaluateManifest
from moeaelp.scoring.predictions import DEFAULT_RESAMPLES
from moeaelp.settings.names import METHODS, RECOMMENDED, SAVED_EQUATION
from moeaelp.targets import BACK_CALCULATED, REFRACTION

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
_NAMED_LIBRARIES = ("moeaelp", "pymoo", "numpy", "scipy", "scikit-learn")


def methods_paragraphs(view: View) -> list[str]:
    parts = (
        [_of_batch(view)]
        if isinstance(view.facts, BatchManifest)
        else [_eyes(view), _methods(view), _search(view), _statistics(view)]
    )
    versions = view.facts.versions
    software = listed(f"{name} {versions[name]}" for name in _NAMED_LIBRARIES if name in versions)
    seed = view.facts.seed
    seeds = listed(seed) if isinstance(seed, list) else seed
    paragraphs = [" ".join(sentences) for sentences in parts]
    return [*filter(None, paragraphs), f"The analysis used {software}, with random seed {seeds}."]


def _in_a_sentence(column: str) -> str:
    label = column_label(column)
    return label if label == column or label[1].isupper() or label[1] == " " else label.lower()


def _eyes(view: View) -> Iterator[str]:
    facts, settings, target = view.study, view.settings, view.study.target
    yield f"We studied {view.eyes(facts.eyes)} of {counted(facts.patients, 'patient')}."
    if settings["where"]:
        yield f"Eyes had to meet the condition {settings['where']}."
    if settings["one_eye"]:
        which = "The first eye" if settings["one_eye"] == "first" else "One eye, drawn at random,"
        yield f"{which} of each patient was kept."
    outcome = target.label.lower() if target.label != target.name else target.name
    yield f"The outcome was {outcome}" + (f", in {view.unit}." if view.unit else ".")
    if settings["lane"] != 6:
        yield f"Refractions were corrected from a lane of {settings['lane']:g} m to 6 m."
    yield "An error is the observed value minus the predicted one."


def _methods(view: View) -> Iterator[str]:
    facts, settings = view.study, view.settings
    built_in = [name for name in view.formulas if name in METHODS]
    formulas = listed(map(view.label, built_in), most=len(METHODS))
    supplied = [view.label(name) for name in view.formulas if name not in METHODS]
    if isinstance(view.facts, ConstantsManifest):
        groups = "lens model and surgeon" if settings["by_surgeon"] else "lens model"
        how = _CRITERIA[settings["criterion"]]
        yield f"The constants of {formulas} were optimised for each {groups} {how}."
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
        held = [n for n in built_in if in_dioptres and FORMULAS[n].main in settings["constants"]]
        what = "lens constant" if in_dioptres else "offset"
        for names, how in (
            ([n for n in built_in if n not in held], "fitted on the training eyes, for each lens"),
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


def _fitted_methods(view: View) -> Iterator[str]:
    facts, settings, target = view.training, view.settings, view.study.target
    if len(view.formulas) == len(view.methods):
        return
    predictors = facts.predictors
    yield f"The predictors were {listed(map(_in_a_sentence, predictors), most=len(predictors))}."
    if facts.coefficients > len(predictors) + 1:
        yield "Each lens model had an intercept of its own."
    if target.train_on:
        yield (
            f"Equations were fitted to the {_in_a_sentence(target.train_on)}, in mm, and an "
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
    if settings["errors"] == "absolute" and {"pareto", RECOMMENDED} & set(view.methods):
        yield (
            "The arc is the part of the Pareto front of mean and SD of absolute error that runs "
            "from least absolute deviations to least squares."
        )
    if RECOMMENDED in view.methods:
        yield f"{view.label(RECOMMENDED)} is calculated directly, and does not depend on NSGA-II."


def _search(view: View) -> Iterator[str]:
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
    yield f"NSGA-II ran with a population of {population} for {generations} generations."
    if view.settings["preset"] == "paper":
        yield "It started from random coefficients of z-scored predictors, without the arc."
    else:
        yield (
            "It searched whitened coefficients from a start along the solutions already known, and "
            "the front is the non-dominated union of those and its own."
        )
    yield (
        "It used simulated binary crossover (probability 0.9, η = 15) and polynomial mutation "
        "(η = 20). These are pymoo's default settings."
    )
    if arc_kind(view) == "exact":
        yield "The arc was calculated exactly, and certified by its duality gap."
    elif arc_kind(view) == "local":
        yield "The arc came from repeated linearisation: it is a local reference, and not a proof."


def _statistics(view: View) -> Iterator[str]:
    if view.scheme == "random":
        trained = " to ".join(f"{n:,}" for n in dict.fromkeys(view.comparison.train_eyes))
        yield (
            f"The cohort was divided in {counted(view.splits, 'random split')}, with {trained} "
            "eyes for training and the rest held out."
        )
    elif view.scheme == "hold-out":
        column = _in_a_sentence(view.settings["hold_out"])
        yield f"Each of the {view.splits} groups of {column} was held out in turn."
    if view.is_fitted_here and view.scheme != "external":
        yield "A patient's eyes stayed together, and all that was fitted saw training eyes only."
    if view.splits > 1 and len(view.methods) > 1:
        yield (
            "Held-out mean absolute errors were compared by the corrected resampled t test of "
            "Nadeau and Bengio, which allows for the overlap of splits. Methods were called "
            "equivalent if the 95% interval of their difference lay within "
            f"±{view.limit(view.comparison.margin)}."
        )
    yield view.scored
    if view.has("bootstrap"):
        resamples = view.settings.get("resamples", DEFAULT_RESAMPLES)
        yield f"Intervals over eyes are from {resamples:,} bootstrap resamples of patients."
    if view.has("differences"):
        yield (
            "Over eyes, SDs were compared by the Morgan-Pitman test with the HC4 standard error, "
            "absolute errors by bootstrap, trimmed-mean and Wilcoxon tests, and shares by "
            "McNemar's test, with the patient as the unit and Holm's adjustment."
        )
    if view.per_eye_caveat:
        yield view.per_eye_caveat


def _of_batch(view: View) -> Iterator[str]:
    cells = view.table("cells")
    source = " of simulated eyes" if view.simulated else ""
    yield f"We ran {counted(len(cells), 'comparison')}{source}."
    for key in grid_keys(view):
        yield f"The setting {key} took the values {listed(cells[key].unique())}."
    yield f"The methods were {listed(map(view.label, view.methods), most=len(view.methods))}."
    yield (
        "Within a comparison all methods had the same splits, and comparisons that differ only in "
        "their predictors had the same eyes. Held-out mean absolute errors were compared by the "
        "corrected resampled t test of Nadeau and Bengio."
    )
    yield (
        "For one comparison's full settings, headers, equations and optics, run moeaelp report on "
        "its folder, cells/1 and so on."
    )
