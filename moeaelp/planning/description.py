"""Who was studied, and how they differ from those left out: the numbers of a paper's Table 1."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from moeaelp.arrays import Bools, Eyes, Floats
from moeaelp.cohort.columns import COLUMNS, Column
from moeaelp.cohort.headers.vocabulary import interpret
from moeaelp.cohort.table import Cohort
from moeaelp.runs.sharing import FEWEST_EYES
from moeaelp.settings.cohort_reading import USUAL_INDEX

SPHERE = "Postoperative sphere"

# Described wherever a cohort has them, whether or not the analysis uses them.
_BACKGROUND = (
    *("age", "sex", "eye", "al", "r_front", "acd", "lt", "iol_model", "iol_power"),
    *("target_refraction", "refraction", "follow_up_days", "cdva", "year"),
)
_DERIVED = {
    "km": Column("Mean keratometry", "D"),
    "follow_up_days": Column("Follow-up", "days"),
    "cdva": Column("Corrected distance acuity", "logMAR"),
    "year": Column("Year of surgery"),
}


def background_of(cohort: Cohort) -> Eyes:
    """The customary characteristics of every eye that was read, with K beside the radius."""
    background = {}
    for name, values in cohort.unfiltered(_BACKGROUND).items():
        if name == "r_front":
            background["km"] = 1000 * ((cohort.keratometric_index or USUAL_INDEX) - 1) / values
        background[name] = values
    return background


def refraction_label(headers: pd.DataFrame) -> str:
    """What the refraction is. A column forced into that role need not be a spherical equivalent."""
    forced = headers.loc[(headers["taken_as"] == "refraction") & headers["forced"], "header"]
    if not len(forced):
        return COLUMNS["refraction"].label
    is_sphere = any(interpret(header).name == "postop_sphere" for header in forced)
    return SPHERE if is_sphere else "Postoperative refraction"


def description_tables(
    eyes: Eyes, background: Eyes, kept: Bools, headers: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """`cohort` summarises the eyes in use. `characteristics` sets them beside those left out.

    In `characteristics`, a category has a row for each `level`, whose mean is that level's share.
    """
    known = COLUMNS | _DERIVED | {"refraction": Column(refraction_label(headers), "D")}
    described = {name: values[kept] for name, values in background.items()} | dict(eyes)
    summaries = [
        _summary(name, known.get(name, Column(name)), values[np.isfinite(values)])
        for name, values in described.items()
        if values.dtype.kind == "f" and np.isfinite(values).any()
    ]
    comparisons = [row for name in background for row in _compared(name, background[name], kept)]
    columns = ["column", "level", "eyes", "mean", "sd"]
    columns += ["excluded_eyes", "excluded_mean", "excluded_sd"]
    return {
        "cohort": pd.DataFrame(summaries),
        "characteristics": pd.DataFrame(comparisons, columns=columns),
    }


def _summary(name: str, column: Column, values: Floats) -> Mapping[str, object]:
    return {
        "column": name,
        "label": column.label,
        "unit": column.unit,
        "eyes": len(values),
        "mean": values.mean(),
        "sd": values.std(ddof=len(values) > 1),
        "median": np.median(values),
        "minimum": values.min(),
        "maximum": values.max(),
    }


def _compared(name: str, values: np.ndarray, kept: Bools) -> Iterator[tuple[object, ...]]:
    if values.dtype.kind == "f":
        known = np.isfinite(values)
        measures = {"": values}
    else:
        codes, levels = pd.factorize(values, sort=True)
        known = values != ""
        measures = {levels[code]: codes == code for code in np.unique(codes[known & kept])}
    included, excluded = np.flatnonzero(known & kept), np.flatnonzero(known & ~kept)
    if not len(included):
        return
    for level, measure in measures.items():
        ours, theirs = measure[included], measure[excluded]
        others = (theirs.mean(), theirs.std(ddof=1)) if len(theirs) >= FEWEST_EYES else ()
        own = len(ours), ours.mean(), ours.std(ddof=len(ours) > 1)
        yield name, level, *own, len(theirs), *(others or (np.nan, np.nan))
