"""The thin-lens eye that the fitted equations and the fixed formulas share."""

from collections.abc import Callable
from dataclasses import dataclass

from moeaelp.arrays import Eyes, Floats
from moeaelp.optics import vergence
from moeaelp.optics.interface import EyeModel
from moeaelp.optics.vergence import ReducedEye


@dataclass(frozen=True)
class ThinLens(EyeModel):
    """A thin implant, in an eye whose corneal power and optical length `reduce` supplies."""

    name: str
    assumptions: str
    reduce: Callable[[Eyes], ReducedEye]

    def describe(self) -> str:
        return f"thin lens; {self.assumptions}; index 1.336; spectacles at 12 mm"

    def refraction(self, eyes: Eyes, position: Floats, power: Floats) -> Floats:
        return vergence.thin_refraction(self.reduce(eyes), position, power)

    def slope(self, eyes: Eyes, position: Floats, power: Floats) -> Floats:
        eye = self.reduce(eyes)
        leaving = vergence.AQUEOUS / (eye.length - position)
        arriving = leaving - power
        carried = 1 + (position - eye.origin) / vergence.AQUEOUS * arriving
        at_spectacles = carried + eye.vertex / 1000 * (arriving - eye.cornea * carried)
        return power * (leaving + arriving) / (vergence.AQUEOUS * at_spectacles**2)

    def power(self, eyes: Eyes, position: Floats, refraction: Floats) -> Floats:
        return vergence.thin_power(self.reduce(eyes), position, refraction)

    def ratio(self, eyes: Eyes, power: Floats, position: Floats) -> Floats:
        return vergence.refraction_ratio(self.reduce(eyes), vergence.Surfaces(power))


def measured_length_optics(name: str, corneal_factor: float) -> ThinLens:
    """The optics with corneal power `corneal_factor` / r and the axial length as measured."""
    return ThinLens(
        name,
        f"cornea {corneal_factor:g}/r; axial length as measured",
        lambda eyes: ReducedEye(corneal_factor / eyes["r_front"], eyes["al"]),
    )


THIN_FACTOR = 333.0
THIN = measured_length_optics("thin", THIN_FACTOR)
HAIGIS_FACTOR = 331.5  # as the IOLMaster; 332 misses it by 0.08 D
HAIGIS_OPTICS = measured_length_optics("haigis", HAIGIS_FACTOR)
