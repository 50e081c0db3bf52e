"""Haigis, with its first constant optimised, or all three."""

from dataclasses import replace

import numpy as np

from moeaelp.arrays import Eyes, Floats
from moeaelp.optics.formulas.formula import Constants, Formula
from moeaelp.optics.formulas.srkt import acd_constant
from moeaelp.optics.thin import HAIGIS_OPTICS


def _position(eyes: Eyes, constants: Constants) -> Floats:
    return constants["a0"] + constants["a1"] * eyes["acd"] + constants["a2"] * eyes["al"]


def _a0(a: float | Floats, others: Constants) -> float | Floats:
    """Puts the lens of Haigis's mean eye (ACD 3.37 mm, AL 23.39 mm) at the ACD constant."""
    return acd_constant(a) - 3.37 * others["a1"] - 23.39 * others["a2"]


HAIGIS = Formula(
    "haigis",
    HAIGIS_OPTICS,
    _position,
    "a0",
    _a0,
    others={"a1": 0.4, "a2": 0.1},
    needs=("al", "r_front", "acd"),
)

# The means, SDs and correlation of a1 and a2 over the 60 optimised lenses of IOLCon (October 2025).
_SDS, _CORRELATION = np.array([0.073, 0.047]), -0.41
HAIGIS_TRIPLE = replace(
    HAIGIS,
    name="haigis-triple",
    others={"a1": 0.270, "a2": 0.173},
    others_covariance=np.outer(_SDS, _SDS) * np.array([[1, _CORRELATION], [_CORRELATION, 1]]),
)
