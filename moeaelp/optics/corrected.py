"""An eye model whose optical length, corneal power and offset were learned from operated eyes.

A millimetre of lens position moves the refraction by 1.4 D at 21 D, and by nothing at 0 D. So no
position can mend an error in the optics of a long eye, and the optics has to be fitted as well.
"""

from dataclasses import dataclass

import numpy as np

from moeaelp.arrays import Eyes, Floats
from moeaelp.optics.interface import EyeModel
from moeaelp.optics.thin import THIN_FACTOR


@dataclass(frozen=True)
class Correction:
    """The learned numbers. The defaults change nothing.

    The optical length, in mm, is `length` + `per_al`·al + `per_lt`·lt, plus slope·max(al − knot, 0)
    for each (knot, slope) in `bends`. A thin cornea's power is `front`/r_front + `back`/r_back; a
    thick one has `front` None and stays as it is. `offset` is added to the refraction, in D.
    """

    length: float = 0.0
    per_al: float = 1.0
    bends: tuple[tuple[float, float], ...] = ()
    per_lt: float = 0.0
    front: float | None = None
    back: float = 0.0
    offset: float = 0.0

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(name for name, used in (("lt", self.per_lt), ("r_back", self.back)) if used)

    def apply(self, eyes: Eyes) -> Eyes:
        """The eyes with the length and the radius that the uncorrected optics should be given."""
        al = eyes["al"]
        length = self.length + self.per_al * al
        for knot, slope in self.bends:
            length += slope * np.maximum(al - knot, 0)
        if self.per_lt:
            length += self.per_lt * eyes["lt"]
        if self.front is None:
            return {**eyes, "al": length}
        cornea = self.front / eyes["r_front"]
        if self.back:
            cornea += self.back / eyes["r_back"]
        return {**eyes, "al": length, "r_front": THIN_FACTOR / cornea}


@dataclass(frozen=True)
class CorrectedEye(EyeModel):
    name: str
    plain: EyeModel
    correction: Correction | None  # None until it has been learned

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.plain.needs, *self._numbers.needs)))

    @property
    def _numbers(self) -> Correction:
        return self.correction or Correction()

    def describe(self) -> str:
        if self.name == "fitted":
            return (
                "thin lens; optical length, corneal power and refraction offset fitted with the "
                "equation; index 1.336; spectacles at 12 mm"
            )
        fitted = "optical length and refraction offset fitted with the equation"
        return self.plain.describe().replace("axial length as measured", fitted)

    def refraction(self, eyes: Eyes, position: Floats, power: Floats) -> Floats:
        numbers = self._numbers
        return self.plain.refraction(numbers.apply(eyes), position, power) + numbers.offset

    def slope(self, eyes: Eyes, position: Floats, power: Floats) -> Floats:
        return self.plain.slope(self._numbers.apply(eyes), position, power)

    def power(self, eyes: Eyes, position: Floats, refraction: Floats) -> Floats:
        numbers = self._numbers
        return self.plain.power(numbers.apply(eyes), position, refraction - numbers.offset)

    def ratio(self, eyes: Eyes, power: Floats, position: Floats) -> Floats:
        ratio = self.plain.ratio(self._numbers.apply(eyes), power, position)
        ratio[:3] += self._numbers.offset * ratio[3:]
        return ratio
