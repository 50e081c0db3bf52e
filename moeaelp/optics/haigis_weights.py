"""How uncertain each eye's equation for the Haigis constants is, by propagation of errors.

The method and the default figures are those of doi 10.1371/journal.pone.0158988.
"""

from dataclasses import dataclass

import numpy as np

from moeaelp.arrays import Eyes, Floats
from moeaelp.errors import InputError
from moeaelp.optics.formulas.formula import Constants
from moeaelp.optics.thin import HAIGIS_OPTICS
from moeaelp.optics.vergence import AQUEOUS, VERTEX, to_cornea


@dataclass(frozen=True)
class Precision:
    """The SD of each measurement's random error: `al` and `acd` in mm, the others in dioptres."""

    al: float
    acd: float
    k: float = 0.11
    refraction: float = 0.2

    def __post_init__(self) -> None:
        for name, sd in vars(self).items():
            if not 0 <= sd < np.inf:
                raise InputError(f"The precision of {name} is an SD: 0 or more, not {sd}.")


BIOMETERS = {
    "iolmaster700": Precision(al=0.0094, acd=0.010),
    "aladdin": Precision(al=0.020, acd=0.045),
}


def power_sd(power: Floats) -> Floats:
    """The SD of an implant's true power about its label: a third of the ISO 11979-2 tolerance.

    >>> 3 * power_sd(np.array([-5, 15, 15.5, 30, 30.5]))
    array([0.3, 0.3, 0.4, 0.5, 1. ])
    """
    size = np.abs(power)
    return (0.3 + 0.1 * (size > 15) + 0.1 * (size > 25) + 0.5 * (size > 30)) / 3


def variance_terms(
    eyes: Eyes, position: Floats, a1: Floats | float, a2: Floats | float, precision: Precision
) -> dict[str, Floats]:
    """Five terms, in mm², whose sum is the variance of d − a0 − a1·ACD − a2·L for each eye.

    `position` is d, back-calculated with Haigis's optics from the eyes' `al`, `r_front`,
    `iol_power` and `refraction`. Errors reach d through `al`, `iol_power` and `effective_cornea`
    (K and refraction together), and the predictors through `acd_predictor` and `al_predictor`.
    Arrays of any shape broadcast. A term is NaN where `position` is, and infinite at zero power.
    """
    power, refraction = eyes["iol_power"], eyes["refraction"]
    z = to_cornea(HAIGIS_OPTICS.reduce(eyes), refraction)
    z_per_refraction = 1 / (1 - VERTEX / 1000 * refraction) ** 2
    z_variance = precision.k**2 + (z_per_refraction * precision.refraction) ** 2
    # The power is the vergence that leaves the implant less the one that arrives. Differentiating
    # that identity gives every derivative of d the denominator leaving² − arriving².
    leaving = AQUEOUS / (eyes["al"] - position)
    arriving = leaving - power
    with np.errstate(divide="ignore"):
        scale = 1 / (power * (leaving + arriving))
    return {
        "al": (scale * leaving**2 * precision.al) ** 2,
        "iol_power": (scale * AQUEOUS * power_sd(power)) ** 2,
        "effective_cornea": (scale * AQUEOUS * (arriving / z) ** 2) ** 2 * z_variance,
        "acd_predictor": np.full_like(scale, (a1 * precision.acd) ** 2),
        "al_predictor": np.full_like(scale, (a2 * precision.al) ** 2),
    }


def inverse_variance(eyes: Eyes, position: Floats, ols: Constants, precision: Precision) -> Floats:
    """Each eye's weight in the second fit, given the constants of the first, unweighted one."""
    first, *others = variance_terms(eyes, position, ols["a1"], ols["a2"], precision).values()
    return 1 / sum(others, first)
