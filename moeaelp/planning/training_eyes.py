"""Recognising the eyes that something was trained on, even in a later export of them.

An export may round otherwise, or give K for radii, so eyes are matched within a tolerance. The
wider that is, the more strangers match by chance. Matches therefore count only where they far
outnumber those of decoys: the same eyes, with one measurement moved a little.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from moeaelp.arrays import Bools, Eyes, Floats
from moeaelp.cohort.columns import COLUMNS
from moeaelp.errors import InputError
from moeaelp.methods.equation import Equation, load_equation
from moeaelp.runs.run import Run, RunEquation
from moeaelp.runs.stored_runs import load_run

# These say little about which eye it is, or may differ in a later export of the same eye.
_CHANGEABLE = {"row", "patient", "age", "sex", "a_constant", "target_refraction"}
_CHANGEABLE |= {"follow_up_days", "year", "cdva"}
_OUTCOMES = ("refraction", "elp")
_COARSEST_ROUNDING = 0.05  # mm or D: the most that keeping one decimal moves a value
_SHARES_OF_TOLERANCE = (0.001, 0.012, 0.12, 0.45, 1.02)
_DECOY_SHIFTS = np.array([-10, -8, -6, -4, 4, 6, 8, 10])  # in tolerances; even, to stay on a grid
_FEWEST_MATCHES, _TIMES_CHANCE = 3, 5
_ENOUGH_TO_BE_ONE_EYE = 5  # equal measurements


def lasting_measurements(eyes: Eyes) -> dict[str, Floats]:
    """The columns by which these eyes could be known again."""
    return {
        name: values
        for name, values in eyes.items()
        if name not in _CHANGEABLE and values.dtype.kind == "f"
    }


def training_eyes_of(source: Any, equation: Equation, eyes: Eyes) -> Bools | None:
    """Which eyes the equation from `source` was trained on; None if nothing at hand can tell."""
    if equation.fingerprints:
        return equation.fingerprints.recognise(eyes)
    if isinstance(source, str | os.PathLike):
        source = _fit_beside(Path(source), equation)
    if not isinstance(source, Run | RunEquation) or "training_eyes" not in source.tables:
        return None
    table = source.tables["training_eyes"]
    known = {str(name): values.to_numpy() for name, values in table.items()}
    return recognised(known, eyes, [equation.model.target.name])


def _fit_beside(path: Path, equation: Equation) -> Run | None:
    try:
        run = load_run(path if path.is_dir() else path.parent)
    except InputError:
        return None
    return run if run.equation and load_equation(run) == equation else None


def recognised(known: Mapping[str, Floats], eyes: Eyes, outcomes: Iterable[str] = ()) -> Bools:
    """Which of `eyes` are among the `known`. Their `outcomes` may have been remeasured."""
    known, new = lasting_measurements(known), lasting_measurements(eyes)
    names = [name for name in known if name in new and np.nanstd(known[name]) > 0]
    complete = [n for n in names if np.isfinite(known[n]).all() and np.isfinite(new[n]).all()]
    complete = _without_derived(complete, known)
    before_surgery = [name for name in complete if name not in {*outcomes, *_OUTCOMES}]
    seen = np.zeros(len(eyes["row"]), dtype=bool)
    for columns in filter(None, dict.fromkeys([tuple(complete), tuple(before_surgery)])):
        tolerance = np.array([_tolerance(name, known[name]) for name in columns])
        old, asked = (np.column_stack([side[n] for n in columns]) for side in (known, new))
        if not seen.all():
            seen[~seen] = _matches(old / tolerance, asked[~seen] / tolerance, len(asked))
    return seen


def _without_derived(names: list[str], known: Mapping[str, Floats]) -> list[str]:
    """Less the columns that follow from the biometry, as a formula's predictions do.

    Strangers with like biometry have like predictions, which decoys would not have.
    """
    measured = [known[name] for name in names if name in COLUMNS and name not in _OUTCOMES]
    if len(measured) < 3 or len(measured[0]) < 10 * len(measured):
        return names
    design = np.column_stack([np.ones(len(measured[0])), *measured])

    def is_derived(values: Floats) -> bool:
        return bool((values - design @ np.linalg.lstsq(design, values)[0]).var() < values.var() / 2)

    return [name for name in names if name in COLUMNS or not is_derived(known[name])]


def _tolerance(name: str, values: Floats) -> float:
    spread = float(values.std())
    return min(spread / 4, _COARSEST_ROUNDING) if name in COLUMNS else spread / 8


def _matches(known: Floats, new: Floats, asked: int) -> Bools:
    """Both are (eyes, measurements), in units of each measurement's tolerance."""
    from scipy.spatial import KDTree

    tree = KDTree(known)

    def distance(points: Floats) -> Floats:
        return tree.query(points, p=np.inf, distance_upper_bound=_SHARES_OF_TOLERANCE[-1])[0]

    nearest = distance(new)
    step = np.eye(known.shape[1])[_freest_column(known)]
    decoys = np.array([distance(new + shift * step) for shift in _DECOY_SHIFTS])
    seen = (nearest <= _SHARES_OF_TOLERANCE[0]) & (known.shape[1] >= _ENOUGH_TO_BE_ONE_EYE)
    for reach in _SHARES_OF_TOLERANCE:
        found = (nearest <= reach) & ~seen
        by_chance = (decoys[:, ~seen] <= reach).sum() / len(decoys)
        if found.sum() >= min(_FEWEST_MATCHES, asked) + _TIMES_CHANCE * by_chance:
            seen |= found
    return seen


def _freest_column(known: Floats) -> int:
    """The finely recorded one that the others say least about.

    A decoy must be a likely eye. One that was moved off a grid, or in a column that follows from
    others, as the chamber's depths do, would match nothing and make chance look small.
    """
    is_fine = np.array([np.median(np.diff(np.unique(column))) <= 2.01 for column in known.T])
    covariance = np.atleast_2d(np.cov(known.T)) + 1e-6 * np.eye(known.shape[1])
    unexplained = 1 / np.diag(np.linalg.inv(covariance))
    return int(np.lexsort((unexplained, is_fine))[-1])
