"""A fitted rule together with its target."""

import numpy as np

from moeaelp.arrays import Eyes, Floats, Ints
from moeaelp.methods.rules import (
    FormulaRule,
    PerLens,
    Rule,
    count,
    informed_lenses,
    lens_groups,
    shared,
)
from moeaelp.optics.formulas import FORMULAS
from moeaelp.optics.optimising import zeroing_shifts
from moeaelp.targets import Saved, Target


class Model(Saved):
    """`offset` is added to the rule's position, as a lens constant is."""

    target: Target
    rule: Rule
    offset: PerLens = PerLens()

    @property
    def needs(self) -> tuple[str, ...]:
        """The measurements from which the position and the power are predicted."""
        optics = self.target.built_optics.needs if self.target.optics else ()
        return tuple(dict.fromkeys((*self.rule.needs, *optics)))

    @property
    def optional(self) -> tuple[str, ...]:
        return FORMULAS[self.rule.formula].optional if isinstance(self.rule, FormulaRule) else ()

    def position(self, eyes: Eyes) -> Floats:
        return self.rule.position(eyes) + self.offset.at(eyes)

    def lens_constants(self) -> dict[str, PerLens]:
        """A formula's constants. An offset fitted to refractions is added to the main constant.

        An offset fitted to positions is listed apart: in a constant it would be dioptres wrong.
        """
        if not isinstance(self.rule, FormulaRule):
            return {}
        formula = FORMULAS[self.rule.formula]
        if self.rule.reads_a_constant:
            others = {k: v for k, v in self.rule.constants.items() if k != formula.main}
            return others | {"offset": self.offset}
        if not self.target.is_refraction:
            return self.rule.constants | {"offset": self.offset}
        main = self.rule.constants[formula.main].plus(self.offset, 1 / formula.mm_per_unit)
        return self.rule.constants | {formula.main: main}

    def refraction_offset(self, eyes: Eyes) -> Floats | float:
        """A formula's constant R."""
        if isinstance(self.rule, FormulaRule) and "R" in self.rule.constants:
            return self.rule.constants["R"].at(eyes)
        return 0.0

    def predict(self, eyes: Eyes) -> Floats:
        """The outcome on the target's scale."""
        outcome = self.target.outcome(eyes, self.position(eyes))
        return outcome + self.refraction_offset(eyes) if self.target.is_refraction else outcome

    def refraction(self, eyes: Eyes, position: Floats, power: Floats) -> Floats:
        optics = self.target.built_optics
        return optics.refraction(eyes, position, power) + self.refraction_offset(eyes)

    def power(self, eyes: Eyes, position: Floats, refraction: Floats) -> Floats:
        optics = self.target.built_optics
        return optics.power(eyes, position, refraction - self.refraction_offset(eyes))

    def zeroed(self, eyes: Eyes) -> "Model":
        """This model, moved so that each lens model's mean error on `eyes` is zero."""
        eyes = shared(eyes)
        lenses, group = lens_groups(eyes)
        pooled = self._shifts(eyes, np.zeros(count(eyes), dtype=np.int64), 0.0)[0]
        shifts = self._shifts(eyes, group, pooled) if len(lenses) > 1 else [pooled] * len(lenses)
        shift = PerLens(pooled=pooled, lenses=dict(zip(lenses, shifts, strict=True)))
        return self.model_copy(update={"offset": self.offset.plus(shift)})

    def _shifts(self, eyes: Eyes, group: Ints, start: float) -> list[float]:
        """The shift for each group. One whose eyes cannot place its lens stays at `start`."""
        target, position, observed = self.target, self.position(eyes), self.target.observed(eyes)
        if not target.is_refraction:
            return list(np.bincount(group, observed - position) / np.bincount(group))
        aim, optics = observed - self.refraction_offset(eyes), target.built_optics
        informed = informed_lenses(group, target.typical_slope(eyes))
        return list(start + zeroing_shifts(optics, eyes, position + start, aim, group, informed))
