"""Holladay 1, as published and with the modified Wang-Koch length for long eyes."""

from collections.abc import Callable

import numpy as np

from moeaelp.arrays import Eyes, Floats
from moeaelp.optics.formulas.formula import Constants, Formula
from moeaelp.optics.thin import ThinLens
from moeaelp.optics.vergence import ReducedEye

WANG_KOCH_ABOVE = 26.0  # mm, as the one open calculator that has this line


def wang_koch_length(al: Floats) -> Floats:
    """The modified (2018) line for Holladay 1."""
    return np.where(al > WANG_KOCH_ABOVE, 0.817 * al + 4.7013, al)


def _holladay(name: str, length: Callable[[Floats], Floats], length_text: str) -> Formula:
    def position(eyes: Eyes, constants: Constants) -> Floats:
        radius = np.maximum(eyes["r_front"], 7)  # here only: the power takes the true radius
        angle_to_angle = np.minimum(13.5, 12.5 / 23.45 * length(eyes["al"]))
        return radius - np.sqrt(radius**2 - angle_to_angle**2 / 4) + (0.56 + constants["SF"])

    optics = ThinLens(
        name,
        f"cornea 333.33/r; {length_text} plus 0.2 mm",
        lambda eyes: ReducedEye(1000 / 3 / eyes["r_front"], length(eyes["al"]) + 0.2),
    )
    return Formula(name, optics, position, "SF", lambda a, others: 0.5663 * a - 65.60)


HOLLADAY = _holladay("holladay1", lambda al: al, "axial length")
HOLLADAY_WANG_KOCH = _holladay(
    "holladay1-wk", wang_koch_length, f"axial length (Wang-Koch above {WANG_KOCH_ABOVE} mm)"
)
