"""Whether new eyes' chamber depths start where those of an equation's training eyes did.

From the epithelium or the endothelium is a cornea's thickness, and about 0.6 D of power.
"""

import numpy as np

from moeaelp.arrays import Eyes
from moeaelp.cohort.table import Cohort
from moeaelp.errors import InputError
from moeaelp.methods.equation import Equation

_CORNEA = 0.54  # mm
_BETWEEN_CLINICS = 0.1  # mm; the SD by which devices and populations differ in their mean depth
_USUAL_WITHIN = 2.5  # SDs; farther out, the depth is no longer linear in the other measurements
_FEWEST_EYES = 3
_ODDS_TO_STOP = 40


def check_depth_against(equation: Equation, cohort: Cohort, eyes: Eyes) -> None:
    """Stops where a shift by the cornea explains the depths far better than none does."""
    likeness, read = equation.likeness, cohort.unconfirmed_depth
    depths = [name for name in ("acd", "aqd") if likeness and name in likeness.names]
    if likeness is None or read is None or len(depths) != 1:
        return
    slopes, sd = likeness.regression(depths[0], likeness.names)
    departure = {
        name: eyes[name] - mean for name, mean in zip(likeness.names, likeness.means, strict=True)
    }
    excess = departure[depths[0]] - sum(slope * departure[name] for name, slope in slopes.items())
    for name, spread in zip(likeness.names, likeness.sds, strict=True):
        if name in slopes:
            excess[np.abs(departure[name]) > _USUAL_WITHIN * spread] = np.nan
    excess = excess[np.isfinite(excess)]
    if len(excess) < _FEWEST_EYES:
        return
    middle = np.median(excess)
    shift = float(np.clip(excess, middle - 2 * sd, middle + 2 * sd).mean())
    # A fit to few eyes understates the scatter of new ones.
    size, width = equation.training_eyes, len(slopes) + 1
    scatter = sd**2 * (size + width) / max(size - width, 1)
    variance = _BETWEEN_CLINICS**2 + scatter * (1 / len(excess) + 1 / size)
    if _CORNEA * (abs(shift) - _CORNEA / 2) / variance < np.log(_ODDS_TO_STOP):
        return
    name, source = read
    message = (
        f"Which depth is '{source.header}'? It is {abs(shift):.2f} mm "
        f"{'deeper' if shift > 0 else 'shallower'} than in the equation's training eyes with like "
        f"measurements. If it starts at the epithelium, give {source.option('acd')}. If it starts "
        f"at the endothelium, give {source.option('aqd')}."
    )
    if (shift > 0) == (name == "acd"):
        message += " Check the training eyes' depth too: it may have been taken for the other kind."
    raise InputError(message)
