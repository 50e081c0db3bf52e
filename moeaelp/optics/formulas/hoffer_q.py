"""Hoffer Q, with its errata."""

import numpy as np

from moeaelp.arrays import Eyes, Floats
from moeaelp.optics.formulas.formula import Constants, Formula
from moeaelp.optics.thin import measured_length_optics
from moeaelp.optics.vergence import KERATOMETER

_DEGREE = np.pi / 180


def _position(eyes: Eyes, constants: Constants) -> Floats:
    short = eyes["al"] <= 23
    m, g = np.where(short, 1.0, -1.0), np.where(short, 28.0, 23.5)
    length = np.clip(eyes["al"], 18.5, 31)  # here only: the vergence takes the measured length
    chamber = (
        0.3 * (length - 23.5)
        + np.tan(KERATOMETER * _DEGREE / eyes["r_front"]) ** 2
        + 0.1 * m * (23.5 - length) ** 2 * np.tan(0.1 * _DEGREE * (g - length) ** 2)
    )
    return chamber + (constants["pACD"] - 0.99166 + 0.05)


HOFFER_Q = Formula(
    "hoffer-q",
    measured_length_optics("hoffer-q", KERATOMETER),
    _position,
    "pACD",
    lambda a, others: 0.58357 * a - 63.896,
)
