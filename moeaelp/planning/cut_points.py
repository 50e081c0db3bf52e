"""The user's own groups of a numeric column, checked against the cohort."""

from collections.abc import Iterable, Mapping

from moeaelp.cohort.columns import KNOWN
from moeaelp.cohort.table import Cohort
from moeaelp.errors import InputError
from moeaelp.stats.groups import KERATOMETRY, CutPoints


def resolve_cut_points(cohort: Cohort, given: Mapping[str, Iterable[float]]) -> CutPoints:
    """The same points, under the columns' canonical names."""
    resolved = {}
    for name, points in given.items():
        is_keratometry = name.lower() in (KERATOMETRY, "km")
        column = cohort.resolve("r_front" if is_keratometry else name)
        is_number = not KNOWN[column].is_text if column in KNOWN else column in cohort.numeric_names
        if not is_number:
            raise InputError(f"--cut-points needs numbers in {name}. For labels, use --by.")
        known = KNOWN.get("km" if is_keratometry else column)
        for point in points:
            if known and not known.low <= point <= known.high:
                raise InputError(
                    f"--cut-points: {point:g} is impossible for {name}, which lies from "
                    f"{known.low:g} to {known.high:g} {known.unit}".rstrip()
                    + "."
                )
        resolved[KERATOMETRY if is_keratometry else column] = tuple(points)
    return resolved


def cut_columns(cut_points: CutPoints) -> list[str]:
    """The columns that a sample must carry, where an eye has them."""
    return ["r_front" if name == KERATOMETRY else name for name in cut_points]
