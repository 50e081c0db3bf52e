"""Rows that repeat other rows more often than chance allows, and so are not more eyes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from moeaelp.arrays import Bools, Floats, Ints

_FEWEST_COLUMNS = 3
# Repeats must be this many times as common as chance makes them, so that few are honest ones.
_EXCESS = 20
_LEVEL = 1e-3
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # odd, so that multiplying by it loses no bit


def first_alike(evidence: Sequence[Floats], also_equal: Sequence[NDArray[Any]] = ()) -> Ints | None:
    """For each row, the first that it repeats, or itself. None if chance explains all repeats.

    Rows repeat if they are equal in every column. Only `evidence` makes that improbable: columns
    that follow from it, as a formula's predictions do, belong in `also_equal`.
    """
    if len(evidence) < _FEWEST_COLUMNS or not (suspects := _suspects(evidence)).any():
        return None
    count, places = len(suspects), np.flatnonzero(suspects)
    table = pd.DataFrame(dict(enumerate(column[places] for column in (*evidence, *also_equal))))
    groups = table.groupby(list(table), dropna=False, sort=False).ngroup().to_numpy()
    first = np.arange(count)
    first[places] = places[np.unique(groups, return_index=True)[1]][groups]

    # Rows with many gaps are alike by chance where full rows are not, so each has its own chance.
    chance = _chance_of_a_twin(evidence) * (count - 1) / 2
    repeats = first != np.arange(count)
    is_telling = chance * _EXCESS < repeats.mean()
    observed, expected = int((repeats & is_telling).sum()), float(chance[is_telling].sum())
    if not observed or observed < _EXCESS * expected:
        return None
    # The Poisson tail, which its first term bounds closely this far from the mean.
    if observed * math.log(max(expected, 1e-300)) - math.lgamma(observed + 1) > math.log(_LEVEL):
        return None
    return np.where(is_telling, first, np.arange(count))


def _suspects(columns: Sequence[Floats]) -> Bools:
    """Rows whose hash equals another's: a quick first test, at which most files end."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for values in columns:
        hashes += values.view(np.uint64)
        hashes *= _MIXER
    ordered = np.sort(hashes)
    return np.isin(hashes, ordered[1:][ordered[1:] == ordered[:-1]])


def _chance_of_a_twin(columns: Sequence[Floats]) -> Floats:
    """For each row, the probability that another eye has its values in all columns.

    A column that the earlier ones predict is likelier to agree when they do. For normal values
    that is by the ratio of its SD to its residual SD.
    """
    chance = np.ones(len(columns[0]))
    sample = slice(None, None, len(chance) // 5000 + 1)
    earlier = np.ones((len(chance[sample]), 1))
    for values in columns:
        is_known = ~np.isnan(values)
        counts = np.unique(values[is_known], return_counts=True)[1]
        if len(counts) < 2:
            continue
        agreeing = ((counts * (counts - 1)).sum() + 1) / (counts.sum() * (counts.sum() - 1))
        centred = np.nan_to_num(values[sample] - values[is_known].mean())
        residuals = centred - earlier @ np.linalg.lstsq(earlier, centred)[0]
        unexplained = np.linalg.norm(residuals) / (np.linalg.norm(centred) + 1e-300)
        chance[is_known] *= agreeing / max(unexplained, agreeing)
        earlier = np.column_stack([earlier, centred])
    return chance


def linked(patients: Ints, first: Ints) -> Ints:
    """Patients' codes, made equal for the patients of each row and of the row that it repeats."""
    own = pd.factorize(patients)[0]
    lowest = np.arange(own.max() + 1)
    while (lowest[own] != lowest[own[first]]).any():
        lower = np.minimum(lowest[own], lowest[own[first]])
        np.minimum.at(lowest, own, lower)
        np.minimum.at(lowest, own[first], lower)
        lowest = lowest[lowest]
    return lowest[own]
