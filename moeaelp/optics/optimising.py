"""Lens constants that suit a set of operated eyes, with their standard errors."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from moeaelp.arrays import Bools, Eyes, Floats, Ints
from moeaelp.optics.formulas import FORMULAS
from moeaelp.optics.formulas.formula import Formula
from moeaelp.optics.haigis_weights import Precision, inverse_variance
from moeaelp.optics.interface import Optics
from moeaelp.optics.thin import HAIGIS_OPTICS

_MOST_STEPS = 60
_NUDGE = 1e-5
_STEP_OF_SRK2 = 0.5  # D; its rule jumps, so its mean error may never be exactly zero
_WORST_CONDITION = 1e6
_SAME_SLOPE_WITHIN = 0.05  # mm
_LEAST_MEAN_SLOPE = 0.05  # D/mm; with less, refractions say nothing of where the lens sits


class Optimised(NamedTuple):
    constants: dict[str, float]  # the fixed ones too
    standard_errors: dict[str, float]  # of the free ones


def free_constants(formula: Formula, criterion: str, fixed: Mapping[str, float]) -> list[str]:
    """The constants to optimise. For the least SD, the offset R is free to take up the mean."""
    frees_one = criterion == "mean" and formula.others_covariance is None
    keys = [formula.main] if frees_one else [formula.main, *formula.others]
    if criterion == "sd":
        keys.append("R")
    return [key for key in dict.fromkeys(keys) if key not in fixed]


def zeroing_shifts(
    optics: Optics, eyes: Eyes, position: Floats, refraction: Floats, group: Ints, movable: Bools
) -> Floats:
    """How far to move each group's lenses, in mm, for its mean error in `refraction` to be zero.

    Newton's method, for all groups at once. A group that is not `movable` gets 0.
    """
    size, power = np.bincount(group), eyes["iol_power"]
    shift, step = np.zeros(len(size)), np.full(len(size), np.inf)
    for _ in range(_MOST_STEPS):
        moved = position + shift[group]
        error = np.bincount(group, refraction - optics.refraction(eyes, moved, power)) / size
        if not np.abs(step).max() < _SAME_SLOPE_WITHIN:
            slope = np.bincount(group, optics.slope(eyes, moved, power)) / size
        step = error / np.where(movable & (np.abs(slope) >= _LEAST_MEAN_SLOPE), slope, np.inf)
        shift += np.clip(step, -1, 1)
        if np.abs(step).max() < 1e-9:
            break
    return shift


def optimise_constants(
    formula: Formula,
    eyes: Eyes,
    patient: Ints,
    criterion: str,
    fixed: Mapping[str, float],
    precision: Precision,
) -> Optimised | None:
    """None if these eyes cannot tell the free constants apart.

    "mean", "rmse" and "sd" work on refractions; "ols" and "wls" on Haigis's back-calculated
    position, which must be known for every eye.
    """
    start = {"R": 0.0} if criterion == "sd" else {}
    start |= formula.starting_constants(fixed)
    free = free_constants(formula, criterion, fixed)
    power, refraction = eyes["iol_power"], eyes["refraction"]

    def in_dioptres(constants: Mapping[str, float]) -> Floats:
        return refraction - formula.refraction(eyes, constants, power)

    if criterion == "mean" and free == [formula.main]:
        return _solve(in_dioptres, _zeroed(formula, eyes, start), free, None, patient)
    if criterion in ("mean", "rmse", "sd"):
        found = _solve(in_dioptres, start, free, np.ones(len(power)), patient)
        if found and criterion == "mean" and formula.main in free:
            return found._replace(constants=_zeroed(formula, eyes, found.constants))
        return found

    position = HAIGIS_OPTICS.position(eyes, power, refraction - start.get("R", 0.0))

    def errors(constants: Mapping[str, float]) -> Floats:
        return position - FORMULAS["haigis"].position(eyes, constants)

    found = _solve(errors, start, free, np.ones(len(power)), patient)
    if criterion == "ols" or found is None:
        return found
    weights = inverse_variance(eyes, position, found.constants, precision)
    return _solve(errors, found.constants, free, weights, patient)


def _zeroed(formula: Formula, eyes: Eyes, constants: dict[str, float]) -> dict[str, float]:
    aim, position = eyes["refraction"] - constants.get("R", 0.0), formula.position(eyes, constants)
    group = np.zeros(len(aim), dtype=np.int64)
    [shift] = zeroing_shifts(formula.optics, eyes, position, aim, group, np.array([True]))
    return constants | {formula.main: constants[formula.main] + float(shift) / formula.mm_per_unit}


def _solve(
    errors: Callable[[Mapping[str, float]], Floats],
    start: Mapping[str, float],
    free: list[str],
    weights: Floats | None,
    patient: Ints,
) -> Optimised | None:
    """Weighted least squares by Gauss-Newton, with standard errors.

    With no `weights`, `start` should already zero the mean error, and only its error is found.
    """
    constants = dict(start)
    for _ in range(_MOST_STEPS):
        error = errors(constants)
        nudged = [
            errors(constants | {key: constants[key] - _NUDGE})
            - errors(constants | {key: constants[key] + _NUDGE})
            for key in free
        ]
        jacobian = np.column_stack(nudged) / (2 * _NUDGE)
        # An eye on a step of SRK II's rule has no slope to speak of.
        jacobian[np.abs(jacobian) > 1e3] = 0
        z = np.ones_like(jacobian) if weights is None else weights[:, None] * jacobian
        sizes = np.linalg.norm(jacobian, axis=0)
        if not (sizes > 1e-6).all() or not np.linalg.cond(jacobian / sizes) < _WORST_CONDITION:
            return None
        influence = np.linalg.solve(z.T @ jacobian, z.T).T
        step = error @ influence
        largest_change = np.abs(jacobian @ step).max()
        if weights is None:
            if largest_change > _STEP_OF_SRK2:
                return None
            break
        step /= max(1.0, largest_change / 2)  # at most 2 D or 2 mm at a time
        constants |= {key: constants[key] + float(s) for key, s in zip(free, step, strict=True)}
        if largest_change < 1e-9:
            break
    # The sandwich estimate by patient, with each error enlarged for its leverage (HC3).
    leverage = np.minimum(np.sum(influence * jacobian, axis=1), 0.99)
    scores = influence * (error / (1 - leverage))[:, None]
    variances = [np.sum(np.bincount(patient, score) ** 2) for score in scores.T]
    return Optimised(constants, dict(zip(free, np.sqrt(variances).tolist(), strict=True)))
