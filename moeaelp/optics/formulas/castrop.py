"""Castrop (2021): a two-surface cornea and a thin implant."""

import numpy as np

from moeaelp.arrays import Eyes, Floats
from moeaelp.optics.corrections import cmal
from moeaelp.optics.formulas.formula import Constants, Formula
from moeaelp.optics.thick import BACK_TO_FRONT_RADIUS, MODEL_CCT
from moeaelp.optics.thin import ThinLens
from moeaelp.optics.vergence import ReducedEye, two_surface_eye


def _reduce(eyes: Eyes) -> ReducedEye:
    radius = eyes["r_front"]
    cct = np.nan_to_num(eyes.get("cct", MODEL_CCT), nan=MODEL_CCT)
    return two_surface_eye(radius, BACK_TO_FRONT_RADIUS * radius, cct, cmal(eyes["al"], eyes["lt"]))


def _position(eyes: Eyes, constants: Constants) -> Floats:
    return eyes["acd"] + constants["C"] * eyes["lt"] + constants["H"]


CASTROP = Formula(
    "castrop",
    ThinLens(
        "castrop",
        "cornea of index 1.376, back radius 6.4/7.77 of the front, 0.5 mm thick unless measured; "
        "Cooke's modified axial length",
        _reduce,
    ),
    _position,
    "H",
    None,
    others={"C": 0.4, "R": 0.0},
    needs=("al", "r_front", "acd", "lt"),
    optional=("cct",),
)
