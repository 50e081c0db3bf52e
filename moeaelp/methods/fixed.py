"""Formulas as rivals: built in, or known only by a column of their predictions."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from moeaelp.arrays import Eyes
from moeaelp.methods.method import Fit, Method
from moeaelp.methods.model import Model
from moeaelp.methods.rules import LENS, FormulaRule, Linear, PerLens, columns, lens_groups
from moeaelp.optics.formulas import FORMULAS
from moeaelp.settings.names import METHODS, SAVED_EQUATION
from moeaelp.stats.robust_regression import Intercepts
from moeaelp.targets import OpticsChoice, Target

HAIGIS_PREDICTORS = ("acd", "al")  # of a1 and a2


def formula_model(
    name: str, target: Target, constants: Mapping[str, PerLens], reads_a_constant: bool = False
) -> Model:
    """A formula predicts refraction with its own optics, and any other target by its position."""
    optics = OpticsChoice(name=name, measured=FORMULAS[name].optional)
    own = target.with_optics(optics) if target.is_refraction else target
    rule = FormulaRule(formula=name, constants=dict(constants), reads_a_constant=reads_a_constant)
    return Model(target=own, rule=rule)


def supplied_name(column: str, taken: Collection[str] = METHODS) -> str:
    """What a column of predictions is called in tables, where other names are `taken`."""
    return f"{column} (supplied)" if column in (*taken, SAVED_EQUATION) else column


def supplied_model(column: str, target: Target) -> Model:
    """The predictions in `column`, as they stand."""
    if target.is_refraction:
        optics = OpticsChoice(name="supplied", column=column)
        return Model(target=target.with_optics(optics), rule=Linear())
    return Model(target=target, rule=Linear(coefficients={column: 1.0}))


class FixedFormula(Method):
    """Each lens's constant zeroes the training eyes' mean error, unless it is given.

    Against a lens position the offset is always fitted: no formula's is the anatomical one.
    """

    def fit(self, eyes: Eyes, target: Target, rng: np.random.Generator) -> Fit:
        formula, given = FORMULAS[self.family], self.settings.constants
        if formula.others_covariance is not None:
            given = {}
        constants = {k: PerLens(pooled=v) for k, v in formula.starting_constants(given).items()}
        # Where A constants are too many to stand for lens models, each eye starts from its own.
        by_eye = (
            "a_constant" in eyes and LENS not in eyes and not given.keys() & {formula.main, "A"}
        )
        model = formula_model(self.family, target, constants, by_eye and bool(formula.from_a))
        if formula.others_covariance is not None:
            return Fit({self.family: _with_slopes_optimised(model.zeroed(eyes), eyes)})
        is_fixed = target.is_refraction and formula.main in given
        return Fit({self.family: model if is_fixed else model.zeroed(eyes)})


def _with_slopes_optimised(model: Model, eyes: Eyes) -> Model:
    """Haigis's a1 and a2, shared by the lenses and shrunk toward the published ones."""
    rule, target, position = model.rule, model.target, model.position(eyes)
    assert isinstance(rule, FormulaRule)
    formula, slope = FORMULAS[rule.formula], target.slope(eyes, position)
    assert formula.others_covariance is not None
    errors = target.observed(eyes) - model.predict(eyes)
    both = np.column_stack([slope[:, None] * columns(eyes, HAIGIS_PREDICTORS), errors])
    lenses, group = lens_groups(eyes)
    rest = Intercepts(group, slope).remove(both, np.ones(len(slope)))
    products = rest[:, :-1].T @ rest
    left = rest[:, -1] - rest[:, :-1] @ np.linalg.lstsq(products[:, :-1], products[:, -1])[0]
    variance = max(float(left @ left) / max(len(left) - max(len(lenses), 1) - 2, 1), 1e-12)
    penalty = variance * np.linalg.inv(formula.others_covariance)
    change = np.linalg.solve(products[:, :-1] + penalty, products[:, -1])
    slopes = {
        name: PerLens(pooled=start + moved)
        for (name, start), moved in zip(formula.others.items(), change.tolist(), strict=True)
    }
    constants = rule.constants | slopes
    return formula_model(rule.formula, target, constants, rule.reads_a_constant).zeroed(eyes)


@dataclass(frozen=True)
class HeldFormula(Method):
    """A formula with saved constants. Only a lens that has none is zeroed on the training eyes."""

    constants: Mapping[str, PerLens] = field(default_factory=dict)

    def fit(self, eyes: Eyes, target: Target, rng: np.random.Generator) -> Fit:
        model = formula_model(self.family, target, self.constants)
        saved = self.constants[FORMULAS[self.family].main].lenses
        if saved and (others := set(lens_groups(eyes)[0]) - saved.keys()):
            shifts = model.zeroed(eyes).offset.lenses
            offset = PerLens(lenses={lens: shifts[lens] for lens in sorted(others)})
            model = model.model_copy(update={"offset": offset})
        return Fit({self.family: model})


class SuppliedPredictions(Method):
    def fit(self, eyes: Eyes, target: Target, rng: np.random.Generator) -> Fit:
        return Fit({supplied_name(c): supplied_model(c, target).zeroed(eyes) for c in self.names})
