"""The paraxial eye with a two-surface cornea and a thick implant."""

from dataclasses import dataclass, field

import numpy as np

from moeaelp.arrays import Eyes, Floats
from moeaelp.optics import vergence
from moeaelp.optics.implants import LensDesign
from moeaelp.optics.interface import EyeModel

# Liou and Brennan's model eye stands in for what was not measured.
BACK_TO_FRONT_RADIUS = 6.4 / 7.77
MODEL_CCT = 0.5  # mm


@dataclass(frozen=True)
class ThickEye(EyeModel):
    """The position is that of the implant's front surface.

    `measured` names those of `r_back` and `cct` that are read from the eyes. It is fixed when a
    model is fitted, because a measured cornea and a modelled one imply different positions.
    """

    design: LensDesign = field(default_factory=LensDesign)
    measured: tuple[str, ...] = field(default=(), kw_only=True)
    name = "thick"

    @property
    def needs(self) -> tuple[str, ...]:
        return (*super().needs, *self.measured)

    def describe(self) -> str:
        return f"paraxial thick lens; {self.describe_geometry()}"

    def describe_geometry(self) -> str:
        back = "as measured" if "r_back" in self.measured else "6.4/7.77 of the front"
        thickness = "as measured" if "cct" in self.measured else f"{MODEL_CCT} mm"
        return (
            f"cornea of index 1.376, back radius {back}, thickness {thickness}; "
            f"{self.design.describe()}, placed by its front surface; axial length as measured; "
            "index 1.336; spectacles at 12 mm"
        )

    def cornea(self, eyes: Eyes) -> tuple[Floats, Floats, Floats]:
        """Front radius, back radius and thickness."""
        r_front = eyes["r_front"]
        return (
            r_front,
            eyes["r_back"] if "r_back" in self.measured else BACK_TO_FRONT_RADIUS * r_front,
            eyes["cct"] if "cct" in self.measured else np.full(len(r_front), MODEL_CCT),
        )

    def reduce(self, eyes: Eyes) -> vergence.ReducedEye:
        return vergence.two_surface_eye(*self.cornea(eyes), eyes["al"])

    def ratio(self, eyes: Eyes, power: Floats, position: Floats) -> Floats:
        return vergence.refraction_ratio(self.reduce(eyes), self.design.surfaces(power))

    def power(self, eyes: Eyes, position: Floats, refraction: Floats) -> Floats:
        # An implant acts about half a millimetre behind its front surface.
        start = vergence.thin_power(self.reduce(eyes), position + 0.5, refraction)
        return self.solve_power(eyes, position, refraction, self.design.nearest_made(start))
