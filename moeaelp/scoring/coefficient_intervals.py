"""95 % intervals for the terms of the equation that `fit` keeps.

A shrunk or selected coefficient is biased on purpose, so no interval about it can cover. The
intervals are those of least squares with every predictor, stretched to hold the equation's value.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from moeaelp.arrays import Eyes, Floats, Ints
from moeaelp.execution.task_records import model_terms
from moeaelp.methods.design import Design
from moeaelp.methods.fixed import HAIGIS_PREDICTORS
from moeaelp.methods.model import Model
from moeaelp.methods.priors.calibration import calibrate
from moeaelp.methods.rules import FormulaRule, Linear, count, lens_groups
from moeaelp.targets import Target

# A term's unbiased estimate, its standard error, and the degrees of freedom of that.
Estimates = dict[str, tuple[float, float, int]]
_UNKNOWN = np.nan, np.nan, 1  # where least squares has no solution


def coefficient_intervals(
    model: Model, refits: Sequence[Model], eyes: Eyes, predictors: tuple[str, ...]
) -> pd.DataFrame:
    """`refits` each lack a tenth of the patients. They serve for terms that are not shrunk."""
    found = _jackknife(model, refits)
    if isinstance(model.rule, Linear):
        # After --train-on, an intercept includes the offset that was fitted to refractions.
        kept = "intercept" if model.target.train_on else ()
        unshrunk: Estimates = {}
        if len(predictors) + len(lens_groups(eyes)[0]) + 2 <= count(eyes):
            unshrunk = _least_squares(eyes, model.target.for_training(), predictors)
        for term in found:
            if not term.startswith(kept):
                found[term] = unshrunk.get(term, _UNKNOWN)
    elif isinstance(model.rule, FormulaRule) and model.rule.formula == "haigis-triple":
        unshrunk = _least_squares(eyes, model.target, HAIGIS_PREDICTORS)
        found |= {
            "a1": unshrunk.get("coef_acd", found["a1"]),
            "a2": unshrunk.get("coef_al", found["a2"]),
        }
        if model.target.is_refraction:
            found |= {term.replace("intercept", "a0", 1): row for term, row in unshrunk.items()}
    rows = []
    for term, value in model_terms(model).items():
        centre, error, freedom = found[term]
        reach = stdtrit(freedom, 0.975) * error
        bounds = np.minimum(centre - reach, value), np.maximum(centre + reach, value)
        rows.append((term, value, error, *bounds))
    return pd.DataFrame(rows, columns=["term", "value", "standard_error", "low", "high"])


def _jackknife(model: Model, refits: Sequence[Model]) -> Estimates:
    found, refit_terms = {}, [model_terms(refit) for refit in refits]
    for term, value in model_terms(model).items():
        # A refit that never saw a lens has only the pooled value for it.
        values = [terms.get(term, terms.get(term.split("_")[0], 0.0)) for terms in refit_terms]
        found[term] = value, float(np.sqrt((len(values) - 1) * np.var(values))), len(values) - 1
    return found


def _least_squares(eyes: Eyes, target: Target, predictors: tuple[str, ...]) -> Estimates:
    """Each variance is the larger of the usual one and the sandwich by patient (HC3)."""
    design, ones = Design.of(eyes, target, predictors), np.ones(count(eyes))
    lenses, patient, width = design.by_lens, eyes["patient"], len(design.kept)
    within, outcome = design.beyond_intercepts()
    solver = np.linalg.pinv(within / (norms := np.linalg.norm(within, axis=0))) / norms[:, None]
    errors = outcome - within @ (solver @ outcome)
    leverage = np.vecdot(within, solver.T) + lenses.leverage(ones)
    enlarged = errors / np.maximum(1 - leverage, 1e-3)
    spare = max(design.freedom - width, 1)
    noise = errors @ errors / spare

    # Every term is a combination of the slopes, plus for an intercept the mean of its own eyes.
    def of_lenses(values: Floats) -> Floats:
        own = lenses.fit(values, ones)[design.informed]
        return np.vstack([design.lens_shares @ own, own])

    combinations = np.vstack([-of_lenses(design.tangent()[0]), np.eye(width)])
    scores = np.array([np.bincount(patient, row * enlarged) for row in solver]).reshape(width, -1)
    variance = np.maximum(
        *(
            np.vecdot(combinations @ c, combinations)
            for c in (noise * solver @ solver.T, scores @ scores.T)
        )
    )
    information = lenses.information(ones)
    by_patient = _squared_sums(lenses.slope * enlarged, lenses.group, patient) / information**2
    own = np.maximum(noise / information, by_patient)[design.informed]
    variance[: 1 + len(own)] += np.append(design.lens_shares**2 @ own, own)

    if target.optics and target.optics.learned:
        # The optics was estimated too, and another one would have given other terms.
        derivatives, covariance = calibrate(eyes, target.before_learning(), predictors).of_optics(
            eyes
        )
        moves = combinations @ (solver @ derivatives)
        moves[: 1 + len(own)] += of_lenses(derivatives)
        variance += np.vecdot(moves @ covariance, moves)

    names = ["intercept", *(f"intercept_{lens}" for lens in design.lenses or ("",))]
    names += [f"coef_{name}" for name in design.kept]
    values = model_terms(Model(target=target, rule=design.rule(design.least_squares)))
    freedom = min(spare, len(np.unique(patient)) - 1)
    return {
        name: (values[name], float(np.sqrt(v)), freedom)
        for name, v in zip(names, variance, strict=True)
        if name in values
    }


def _squared_sums(values: Floats, group: Ints, patient: Ints) -> Floats:
    """For each group, the sum over its patients of the square of their own sum."""
    groups = group.max() + 1
    pairs, pair = np.unique(patient * groups + group, return_inverse=True)
    return np.bincount(pairs % groups, np.bincount(pair, values) ** 2).astype(float)
