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
    before_surgery = [name for name in complete if name not in {*outcomes, *_OUTCOMES}]
    seen = np.zeros(len(eyes["row"]), dtype=bool)
    for columns in filter(None, dict.fromkeys([tuple(complete), tuple(before_surgery)])):
        tolerance = np.array([_tolerance(name, known[name]) for name in columns])
        old, asked = (np.column_stack([side[n] for n in columns]) for side in (known, new))
        if not seen.all():
            seen[~seen] = _matches(old / tolerance, asked[~seen] / tolerance, len(asked))
    return seen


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
    finest = np.argmax([len(np.unique(column)) for column in known.T])
    step = np.eye(known.shape[1])[finest]
    decoys = np.array([distance(new + shift * step) for shift in _DECOY_SHIFTS])
    seen = (nearest <= _SHARES_OF_TOLERANCE[0]) & (known.shape[1] >= _ENOUGH_TO_BE_ONE_EYE)
    for reach in _SHARES_OF_TOLERANCE:
        found = (nearest <= reach) & ~seen
        by_chance = (decoys[:, ~seen] <= reach).sum() / len(decoys)
        if found.sum() >= min(_FEWEST_MATCHES, asked) + _TIMES_CHANCE * by_chance:
            seen |= found
    return seen
