"""Small published corrections to measurements and predictions."""

from dataclasses import dataclass

from moeaelp.arrays import Eyes, Floats
from moeaelp.optics.interface import Optics
from moeaelp.optics.vergence import KERATOMETER


def cmal(al: Floats, lt: Floats) -> Floats:
    """Cooke's modified axial length, which approximates a sum of segments."""
    return 1.23853 + 0.95855 * al - 0.05467 * lt


def lane_correction(metres: float) -> float:
    """What to add to a refraction taken at `metres` to refer it to 6 m.

    >>> round(lane_correction(3.048), 4)
    -0.1614
    """
    return 1 / 6 - 1 / metres


@dataclass(frozen=True)
class ClosedFormula(Optics):
    """A formula known only by its predictions for the implanted power, held in column `name`.

    The position is a shift of the formula's lens constant, in mm. Gatinel's rule gives its effect.
    """

    name: str

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.name, "r_front")

    def describe(self) -> str:
        return "supplied predictions, moved by 0.0006·(P² + 2·K·P) D for each mm of lens constant"

    def refraction(self, eyes: Eyes, position: Floats, power: Floats) -> Floats:
        k = KERATOMETER / eyes["r_front"]
        return eyes[self.name] + 0.0006 * power * (power + 2 * k) * position

    def power(self, eyes: Eyes, position: Floats, refraction: Floats) -> Floats:
        raise TypeError("A column of predictions says nothing about another power.")
