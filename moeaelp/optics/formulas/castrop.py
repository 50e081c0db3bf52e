"""Castrop (2021): a two-surface cornea and a thin implant."""

import numpy as np

from moeaelp.arrays import Eyes, Floats
from moeaelp.optics.corrections import cmal
from moeaelp.optics.formulas.formula import Constants, Formula
from moeaelp.optics.thick import BACK_TO_FRONT_RADIUS, MODEL_CCT
from moeaelp.optics.thin import ThinLens
from moeaelp.optics.vergence import ReducedEye, two_surface_eye


def castrop_optics(reads_back: bool) -> ThinLens:
    """Without `reads_back`, the back radius is the model eye's even where it was measured."""

    def reduce(eyes: Eyes) -> ReducedEye:
        back = BACK_TO_FRONT_RADIUS * eyes["r_front"]
        if reads_back and "r_back" in eyes:
            back = np.where(np.isnan(eyes["r_back"]), back, eyes["r_back"])
        cct = np.nan_to_num(eyes.get("cct", MODEL_CCT), nan=MODEL_CCT)
        return two_surface_eye(eyes["r_front"], back, cct, cmal(eyes["al"], eyes["lt"]))

    radius = "back radius 6.4/7.77 of the front" + (" unless measured" if reads_back else "")
    assumptions = (
        f"cornea of index 1.376, {radius}, 0.5 mm thick unless measured; "
        "Cooke's modified axial length"
    )
    return ThinLens("castrop", assumptions, reduce)


def _position(eyes: Eyes, constants: Constants) -> Floats:
    return eyes["acd"] + constants["C"] * eyes["lt"] + constants["H"]


CASTROP = Formula(
    "castrop",
    castrop_optics(reads_back=True),
    _position,
    "H",
    None,
    others={"C": 0.4, "R": 0.0},
    needs=("al", "r_front", "acd", "lt"),
    optional=("cct", "r_back"),
)
