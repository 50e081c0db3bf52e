"""Keeping a lens's own number from giving away the few eyes that it was fitted to.

With one eye, a lens's intercept is that eye's position less the equation's other terms. Its 16
digits would single out the eye's measurements among all that are possible.
"""

import numpy as np

from moeaelp.arrays import Eyes
from moeaelp.methods.model import Model
from moeaelp.methods.rules import FormulaRule, Linear, PerLens, lens_groups
from moeaelp.optics.formulas import FORMULAS

FEWEST_EYES = 5


def without_telling_digits(model: Model, eyes: Eyes) -> Model:
    """A small lens keeps two decimals. The rest then keep three, or their mean would restore it."""
    lenses, group = lens_groups(eyes)
    small = {lens for lens, n in zip(lenses, np.bincount(group), strict=False) if n < FEWEST_EYES}
    if not small:
        return model

    def rounded(value: PerLens) -> PerLens:
        own = {k: round(v, 2 if k in small else 3) for k, v in value.lenses.items()}
        return PerLens(pooled=round(value.pooled, 3), lenses=own)

    rule = model.rule
    if isinstance(rule, Linear):
        rule = rule.model_copy(update={"intercept": rounded(rule.intercept)})
    elif isinstance(rule, FormulaRule):
        fitted = (FORMULAS[rule.formula].main, "R")
        constants = {k: rounded(v) if k in fitted else v for k, v in rule.constants.items()}
        rule = rule.model_copy(update={"constants": constants})
    elif constant := rule.features.lens_constant:
        features = rule.features.model_copy(update={"lens_constant": rounded(constant)})
        rule = rule.model_copy(update={"features": features})
    return model.model_copy(update={"rule": rule, "offset": rounded(model.offset)})
