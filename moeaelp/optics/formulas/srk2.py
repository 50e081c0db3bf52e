"""SRK II. It is a regression with no lens position, so the A constant stands in for one."""

import numpy as np

from moeaelp.arrays import Eyes, Floats
from moeaelp.optics.formulas.formula import Formula
from moeaelp.optics.interface import Optics
from moeaelp.optics.vergence import KERATOMETER

_LENGTH_BANDS = np.array([20, 21, 22, 24.5])
_ADDED_TO_A = np.array([3, 2, 1, 0, -0.5])


def _emmetropia(eyes: Eyes, a: Floats) -> tuple[Floats, Floats]:
    """The power for emmetropia, and the dioptres of power for each dioptre of refraction."""
    added = _ADDED_TO_A[np.searchsorted(_LENGTH_BANDS, eyes["al"], side="right")]
    power = a + added - 2.5 * eyes["al"] - 0.9 * KERATOMETER / eyes["r_front"]
    return power, np.where(power > 14, 1.25, 1.0)


class _Regression(Optics):
    name = "srk2"

    def describe(self) -> str:
        return "SRK II's regression, which has no optics"

    def refraction(self, eyes: Eyes, position: Floats, power: Floats) -> Floats:
        emmetropia, factor = _emmetropia(eyes, position)
        return (emmetropia - power) / factor

    def slope(self, eyes: Eyes, position: Floats, power: Floats) -> Floats:
        return 1 / _emmetropia(eyes, position)[1]

    def power(self, eyes: Eyes, position: Floats, refraction: Floats) -> Floats:
        emmetropia, factor = _emmetropia(eyes, position)
        return emmetropia - factor * refraction


SRK2 = Formula(
    "srk2",
    _Regression(),
    lambda eyes, constants: np.zeros(len(eyes["al"])) + constants["A"],
    "A",
    lambda a, others: a,
    has_position=False,
)
