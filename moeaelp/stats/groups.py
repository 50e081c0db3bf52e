"""The groups of eyes in which formulas are known to behave differently."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from moeaelp.arrays import Bools, Eyes, Floats
from moeaelp.optics.vergence import KERATOMETER

UNKNOWN = "unknown"
KERATOMETRY = "k"  # the grouping by 337.5 / r_front
_UNITS = {"al": " mm", "acd": " mm", KERATOMETRY: " D"}

CutPoints = Mapping[str, Sequence[float]]  # rising, for each column


def groups(
    eyes: Eyes, by: Sequence[str] = (), cut_points: CutPoints | None = None
) -> Iterator[tuple[str, str, Bools]]:
    """(grouping, group, members) for each group that has an eye.

    An eye that lacks a measurement is in no group of that measurement. `cut_points` replace the
    usual groups of their columns.
    """
    groupings = _biometric_groups(eyes)
    for column in by:
        labels = np.array([_label(value) for value in eyes[column]])
        groupings[column] = {str(label): labels == label for label in np.unique(labels)}
    for column, points in (cut_points or {}).items():
        values = _keratometry(eyes) if column == KERATOMETRY else eyes[column]
        groupings[column] = _between(values, points, _UNITS.get(column, ""))
    for grouping, members_of in groupings.items():
        for group, members in members_of.items():
            if members.any():
                yield grouping, group, members


def _biometric_groups(eyes: Eyes) -> dict[str, dict[str, Bools]]:
    groupings = {}
    if "al" in eyes:
        al = eyes["al"]
        groupings["al"] = {
            "≤ 22 mm": al <= 22,
            "22–26 mm": (al > 22) & (al < 26),
            "≥ 26 mm": al >= 26,
        }
    if "r_front" in eyes:
        k = _keratometry(eyes)
        groupings[KERATOMETRY] = {
            "< 42 D": k < 42,
            "42–46 D": (k >= 42) & (k <= 46),
            "> 46 D": k > 46,
        }
    if "acd" in eyes:
        acd = eyes["acd"]
        groupings["acd"] = {
            "≤ 3 mm": acd <= 3,
            "3–3.5 mm": (acd > 3) & (acd < 3.5),
            "≥ 3.5 mm": acd >= 3.5,
        }
    return groupings


def _keratometry(eyes: Eyes) -> Floats:
    # Rounded so that a K of 42 that was stored as a radius comes back as 42.
    return np.round(KERATOMETER / eyes["r_front"], 6)


def _between(values: Floats, points: Sequence[float], unit: str) -> dict[str, Bools]:
    """A value that equals a point goes with the group above it."""
    values = np.round(values, 9)  # a change of unit may leave a value just under its point
    inner = {
        f"{low:.12g} to < {high:.12g}{unit}": (values >= low) & (values < high)
        for low, high in pairwise(points)
    }
    first, last = points[0], points[-1]
    return {
        f"< {first:.12g}{unit}": values < first,
        **inner,
        f"≥ {last:.12g}{unit}": values >= last,
    }


def _label(value: object) -> str:
    if isinstance(value, float):
        return UNKNOWN if np.isnan(value) else f"{value:.12g}"
    return UNKNOWN if value is None else str(value) or UNKNOWN
