"""The groups of --by and --hold-out. Their names are printed, so none may give a patient away."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from moeaelp.arrays import Floats, Ints
from moeaelp.cohort.columns import COLUMNS
from moeaelp.errors import InputError
from moeaelp.planning.sample import Sample
from moeaelp.stats.groups import CutPoints

FEWEST_PATIENTS = 3  # who share a value, for it to be printed
OTHER = "other"
_WITH_USUAL_GROUPS = ("al", "acd")
# Up to this many different numbers are a group each. Years and centres' codes may be more.
_MOST_VALUES, _MOST_CODES = 12, 40
_MOST_RARE_VALUES = 4
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE = re.compile(
    r"\b\d{1,4}[-./]\d{1,2}[-./]\d{1,4}|^(?:19|20)\d\d[01]\d[0-3]\d$"
    rf"|\b\d{{1,2}}\W*(?:{_MONTH})[a-z]*\W*\d{{2,4}}|\b(?:{_MONTH})[a-z]*\W*\d{{1,2}}\W+\d{{4}}",
    re.IGNORECASE,
)
_ADVICE = "Use a column of a few categories, such as the surgeon, the centre or the year."


def grouped(
    sample: Sample, by: Sequence[str], cut_points: CutPoints
) -> tuple[Sample, list[str], CutPoints]:
    """The sample with labels that may be printed, the columns that have them, and the bins.

    A column of many numbers is cut near its quartiles, unless `cut_points` cuts it already.
    """
    eyes, labelled, cut_points = dict(sample.eyes), [], dict(cut_points)
    for column in (name for name in by if name not in (*_WITH_USUAL_GROUPS, *cut_points)):
        values = _printable(column, eyes[column], eyes["patient"])
        if values.dtype.kind == "f":
            cut_points[column] = _round_quartiles(values[np.isfinite(values)])
        else:
            labelled.append(column)
        if eyes[column].dtype.kind != "f":  # a predictor keeps its numbers
            eyes[column] = values
    return replace(sample, eyes=eyes), labelled, cut_points


def hold_out_labels(sample: Sample, column: str) -> np.ndarray:
    labels = _printable(column, sample.eyes[column], sample.eyes["patient"])
    if labels.dtype.kind == "f":
        raise InputError(f"--hold-out needs groups, and '{column}' is a measurement. {_ADVICE}")
    return labels


def _printable(column: str, values: np.ndarray, patient: Ints) -> np.ndarray:
    """Each eye's label, with a few rare ones pooled; or its number, if it must go into bins."""
    if column in COLUMNS and COLUMNS[column].is_text:
        return values  # a lens, a surgeon or a side
    distinct, which = np.unique(values, return_inverse=True)
    numbers = pd.to_numeric(pd.Series(distinct), errors="coerce").to_numpy(float)
    texts = [f"{value:.12g}" for value in distinct] if values.dtype.kind == "f" else distinct
    if any(map(_DATE.search, texts)):
        raise InputError(
            f"The column '{column}' holds dates, which can identify patients and so are never "
            f"printed. {_ADVICE}"
        )
    is_rare = pd.Series(patient).groupby(which).nunique().to_numpy() < FEWEST_PATIENTS
    is_mostly_rare = is_rare.all() or (is_rare.sum() > _MOST_RARE_VALUES and is_rare.mean() > 0.5)
    if np.isfinite(numbers[which]).mean() > 0.9:
        is_whole = not np.nansum(numbers % 1)
        may_be_codes = is_whole and (column == "year" or column not in COLUMNS)
        counts_cases = len(numbers) >= 0.9 * len(np.unique(patient))
        if (
            may_be_codes
            and counts_cases
            and np.nanmax(numbers) - np.nanmin(numbers) < 1.2 * len(numbers)
        ):
            raise InputError(f"The column '{column}' numbers the cases. {_ADVICE}")
        # A spreadsheet may have saved dates as its count of days, which has five digits.
        too_many = np.nanmax(numbers) > 9999 or len(numbers) > (
            _MOST_CODES if may_be_codes else _MOST_VALUES
        )
        if too_many or is_mostly_rare or (values.dtype.kind == "f" and is_rare.any()):
            return numbers[which]
    elif is_mostly_rare:
        raise InputError(
            f"Most values of '{column}' belong to one or two patients, as case numbers and notes "
            f"do, so they make no groups and are never printed. {_ADVICE}"
        )
    return np.where(is_rare, OTHER, texts)[which]


def _round_quartiles(values: Floats) -> tuple[float, ...]:
    """
    >>> _round_quartiles(np.arange(50.3, 90))
    (60.0, 70.0, 80.0)
    """
    quartiles = np.quantile(values, [0.25, 0.5, 0.75])
    step = 10 ** np.floor(np.log10((np.ptp(quartiles) or np.ptp(values) or 1) / 2))
    return tuple(
        float(f"{edge + 0.0:.12g}") for edge in np.unique(np.round(quartiles / step) * step)
    )
