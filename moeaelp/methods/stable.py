"""pareto-stable: the mean of the exact arc, shrunk as far as the training eyes call for."""

from dataclasses import replace

import numpy as np

from moeaelp.arrays import Eyes, Floats
from moeaelp.methods.design import Design
from moeaelp.methods.fitted import FittedMethod
from moeaelp.methods.fixed import FixedFormula
from moeaelp.methods.method import Fit
from moeaelp.methods.model import Model
from moeaelp.optics.formulas import FORMULAS
from moeaelp.search.arc import exact_arc
from moeaelp.search.choosing import choose
from moeaelp.search.least_squares import least_squares
from moeaelp.settings.fitting import MethodSettings
from moeaelp.stats.subsets import average_over_subsets
from moeaelp.targets import Target

PRIOR_FORMULAS = ("srkt", "haigis", "hoffer-q", "holladay1")
_NORMAL_MAE = np.sqrt(2 / np.pi)  # of errors whose RMSE is 1


class StablePareto(FittedMethod):
    def learn(self, eyes: Eyes, target: Target, design: Design, rng: np.random.Generator) -> Fit:
        linear = design.linearised()
        errors = linear.observed - linear.matrix @ design.least_squares
        solution, residual = design.least_squares, float(errors @ errors)
        if self.settings.errors == "absolute":
            solution = choose(exact_arc(linear.matrix, linear.observed), "pareto")
            # With heavy tails the arc is steadier than least squares, and needs less shrinking.
            residual = min(residual, len(errors) * (np.abs(errors).mean() / _NORMAL_MAE) ** 2)

        first = design.intercepts
        prior = np.zeros(len(design.kept))
        if target.is_refraction:
            prior = _as_the_formulas_predict(eyes, target, design, rng)[first:]
        predictors, _ = design.beyond_intercepts()
        slopes = prior + average_over_subsets(
            predictors, solution[first:] - prior, residual, len(errors) - first
        )
        coefficients = replace(linear, observed=linear.matrix @ solution).with_intercepts(slopes)
        return Fit({self.family: Model(target=target, rule=design.rule(coefficients))})


def _as_the_formulas_predict(
    eyes: Eyes, target: Target, design: Design, rng: np.random.Generator
) -> Floats:
    """The equation nearest to the mean refraction of the published formulas, once optimised.

    Only formulas that need no more than the predictors take part, so that a study of fewer
    measurements, or one with more rivals, changes nothing here.
    """
    known = {*design.predictors, *target.needs}
    if "aqd" in known and "cct" in known:
        eyes, known = {**eyes, "acd": eyes["aqd"] + eyes["cct"]}, known | {"acd"}
    refractions = [
        FixedFormula(name, (name,), (), MethodSettings())
        .fit(eyes, target, rng)
        .models[name]
        .predict(eyes)
        for name in PRIOR_FORMULAS
        if known.issuperset(FORMULAS[name].needs)
    ]
    linear = replace(design, observed=np.mean(refractions, axis=0)).linearised()
    return least_squares(linear.matrix, linear.observed)
