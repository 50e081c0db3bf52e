"""The keratometric index and the lane: as the file states them, or else as the options do."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from moeaelp.arrays import Bools
from moeaelp.cohort.headers.source_column import SourceColumn
from moeaelp.cohort.values.fields import CheckedField
from moeaelp.cohort.wording import eyes_in, listed
from moeaelp.settings.cohort_reading import ReadSettings

_ROUNDING = 2e-4  # relative; the nearest two indices in use differ by twice as much


def keratometric_index(
    given: Mapping[str, CheckedField], sources: Mapping[str, SourceColumn], settings: ReadSettings
) -> CheckedField:
    """Each eye's index, from a column of indices, the header of K, a title or the option."""
    powers = [name for name in ("k1", "k2", "km") if name in given]
    if not powers:
        return stated_setting("keratometric_index", None, np.zeros(0, bool), settings)
    stated, first = given.get("keratometric_index"), sources[powers[0]]
    has_k = np.any([~given[name].missing for name in powers], axis=0)
    if stated is None and first.meaning.index:
        stated = CheckedField(np.full(len(has_k), first.meaning.index), (first.header,))
    return stated_setting("keratometric_index", stated, has_k, settings)


def stated_setting(
    name: str, stated: CheckedField | None, needed: Bools, settings: ReadSettings
) -> CheckedField:
    """A setting for each eye. It has headers only if the file states it.

    The option fills the file's gaps, and may not contradict a file that has none.
    """
    value, flag = getattr(settings, name), f"--{name.replace('_', '-')}"
    if stated is None:
        return CheckedField(np.array([value]), ())
    gaps, is_given = stated.missing & needed, name in settings.model_fields_set
    what, problem = name.replace("_", " "), ""
    if gaps.any() and not is_given:
        problem = (
            f"{stated.origin} gives no {what} for {eyes_in(gaps)}. "
            f"Fill it in, or give theirs with {flag}."
        )
    elif is_given and not gaps.any() and (np.abs(stated.values - value) > _ROUNDING * value).any():
        problem = (
            f"The file gives the {what} as {distinct_values(stated)} for {stated.origin}, and "
            f"{flag} as {value:g}. Leave out the option, or correct the file."
        )
    values = np.where(stated.missing, value, stated.values)
    return replace(stated, values=values, ambiguity=stated.ambiguity or problem)


def distinct_values(setting: CheckedField) -> str:
    values = np.unique(setting.values[~np.isnan(setting.values)])
    return listed((f"{value:g}" for value in values), most=4)
