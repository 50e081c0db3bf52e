"""SRK/T, and T2, which differs only in the corneal height."""

import numpy as np

from moeaelp.arrays import Eyes, Floats
from moeaelp.optics.formulas.formula import Constants, Formula
from moeaelp.optics.thin import ThinLens
from moeaelp.optics.vergence import KERATOMETER, ReducedEye

MM_PER_A = 0.62467
OPTICS = ThinLens(
    "srkt",
    "cornea 333/r; axial length plus the retina, 0.65696 - 0.02029*AL",
    lambda eyes: ReducedEye(333 / eyes["r_front"], (1 - 0.02029) * eyes["al"] + 0.65696),
)


def acd_constant(a: float | Floats) -> float | Floats:
    return MM_PER_A * a - 68.747


def _under_root(eyes: Eyes) -> Floats:
    al, radius = eyes["al"], eyes["r_front"]
    # 1.716, not the 1.715 of some prints: it is continuous at 24.2 and matches the IOLMaster.
    corrected = np.where(al <= 24.2, al, -3.446 + al * (1.716 - 0.0237 * al))
    width = -5.41 + 0.58412 * corrected + 0.098 * KERATOMETER / radius
    return radius * radius - width * width / 4


def _srkt_position(eyes: Eyes, constants: Constants) -> Floats:
    height = eyes["r_front"] - np.sqrt(np.maximum(_under_root(eyes), 0))
    return height + (acd_constant(constants["A"]) - 3.336)


def _t2_position(eyes: Eyes, constants: Constants) -> Floats:
    height = -10.326 + 0.32630 * eyes["al"] + 0.13533 * KERATOMETER / eyes["r_front"]
    return height + (acd_constant(constants["A"]) - 3.336)


SRKT = Formula(
    "srkt",
    OPTICS,
    _srkt_position,
    "A",
    lambda a, others: a,
    caution=(
        "the cornea is too steep for SRK/T's corneal height, which was set to the radius",
        lambda eyes: _under_root(eyes) < 0,
    ),
    mm_per_unit=MM_PER_A,
)
T2 = Formula("t2", OPTICS, _t2_position, "A", lambda a, others: a, mm_per_unit=MM_PER_A)
