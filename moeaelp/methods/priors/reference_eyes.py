"""A fixed population of invented eyes, on which equations and formulas are matched to each other.

It is wider than any clinic's, so that a clinic with no long eye still starts from an equation that
treats long eyes as the formulas do. It has no outcomes, and nothing is learned from it.
"""

from functools import cache

import numpy as np

from moeaelp.arrays import Eyes
from moeaelp.optics.formulas import FORMULAS
from moeaelp.optics.formulas.formula import TYPICAL_A
from moeaelp.optics.thick import BACK_TO_FRONT_RADIUS

# The measurements of which formulas know something, each with its SD among adults.
BIOMETRY_SD = {
    "al": 1.3,
    "acd": 0.41,
    "aqd": 0.41,
    "lt": 0.44,
    "r_front": 0.26,
    "r_back": 0.24,
    "cct": 0.034,
    "a_constant": 0.5,
}
_USUAL, _SPREAD_OUT = 420, 180  # eyes
_LENGTHS = (20.0, 33.0)  # mm


@cache
def reference_eyes() -> Eyes:
    """Depth, radius and lens thickness correlate about as in 6,874 IOLMaster 700 eyes."""
    count = _USUAL + _SPREAD_OUT
    noise = np.random.default_rng(0).standard_normal((7, count))
    al = np.concatenate([23.6 + 1.1 * noise[0, :_USUAL], np.linspace(*_LENGTHS, _SPREAD_OUT)])
    size = np.tanh((al - 23.6) / 2.5)  # the front of a long eye stops growing with its length
    acd = 3.12 + 0.45 * size + 0.37 * noise[1]
    r_front = 7.72 + 0.3 * np.minimum(size, 0.5) + 0.23 * noise[2]
    cct = 0.55 + BIOMETRY_SD["cct"] * noise[3]
    eyes = {
        "al": al,
        "acd": acd,
        "aqd": acd - cct,
        "lt": 4.6 - 0.15 * size - 0.26 * noise[1] + 0.35 * noise[4],
        "r_front": r_front,
        "r_back": BACK_TO_FRONT_RADIUS * r_front + 0.11 * noise[5],
        "cct": cct,
        "a_constant": TYPICAL_A + BIOMETRY_SD["a_constant"] * noise[6],
        "refraction": np.resize([0.0, -0.5, 0.0, -0.5, -2.5], count),
    }
    castrop = FORMULAS["castrop"]
    power = castrop.power(eyes, castrop.starting_constants({}), eyes["refraction"])
    return eyes | {"iol_power": power}
