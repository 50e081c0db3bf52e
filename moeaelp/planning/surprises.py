"""Refractions that no formula can square with the eye's length, cornea and implant."""

from dataclasses import replace

import numpy as np
import pandas as pd

from moeaelp.arrays import Bools, Eyes, Floats, Ints, all_finite, take
from moeaelp.cohort.wording import counted, row_list
from moeaelp.errors import InputError
from moeaelp.methods.rules import lens_groups
from moeaelp.optics.formulas import FORMULAS
from moeaelp.optics.formulas.formula import TYPICAL_A, Formula
from moeaelp.optics.formulas.srkt import MM_PER_A
from moeaelp.planning.sample import Sample
from moeaelp.settings.cohort_reading import ReadSettings
from moeaelp.targets import LEAST_SLOPE, REFRACTION

SURPRISE = 4.0  # D
_NEEDS = (REFRACTION, "iol_power", "al", "r_front")
_FORMULAS = ("holladay1-wk", "srkt", "hoffer-q", "haigis-triple")
_FEWEST_FOR_A_CONSTANT = 3  # eyes; with fewer, one wrong eye would set its own lens's constant
_FEWEST_FOR_A_PATTERN = 10  # eyes
_MOST_SHIFT = 5.5  # mm from the usual position, which is an A constant of 110 or 128
_MOST_LINES = 20
_KEEP = "If the values are right, give --keep-surprises."


def without_surprises(sample: Sample, settings: ReadSettings) -> Sample:
    """Stops at a cohort, or an eye, whose refraction contradicts its biometry.

    With `exclude_invalid` such an eye is left out, and with `keep_surprises` it is only named.
    """
    known = _with_biometry(sample.eyes)
    if known.sum() < _FEWEST_FOR_A_CONSTANT:
        return sample
    eyes = take(sample.eyes, known)
    predictions, shifts = zip(*_each_formula(eyes), strict=True)
    cause = _contradiction(eyes[REFRACTION], predictions[0], shifts[0])
    if cause and not settings.keep_surprises:
        raise InputError(f"The refractions contradict the biometry. {cause} {_KEEP}")

    misses = np.zeros(sample.size)
    misses[known] = np.fmin.reduce(np.abs(eyes[REFRACTION] - predictions), axis=0)
    far = misses > SURPRISE
    reason = f"the refraction is over {SURPRISE:g} D from what the formulas predict"
    if settings.keep_surprises:
        notices = [f"The refractions contradict the biometry. {cause}"] if cause else []
        if far.any():
            notices.append(f"In {row_list(sample.eyes['row'][far])}, {reason}. Such eyes are kept.")
        return replace(sample, notices=sample.notices + notices)
    if far.any() and not settings.exclude_invalid:
        raise InputError(_stop_message(sample.eyes, misses, np.flatnonzero(far)))
    return sample.without({f"invalid: {reason}": far}, "with a possible refraction")


def expected_refractions(eyes: Eyes) -> Floats:
    """The mean prediction of the optimised formulas; NaN for an eye that they cannot predict."""
    known = _with_biometry(eyes)
    expected = np.full(len(known), np.nan)
    if known.sum() >= _FEWEST_FOR_A_CONSTANT:
        expected[known] = np.mean([own for own, _ in _each_formula(take(eyes, known))], axis=0)
    return expected


def _with_biometry(eyes: Eyes) -> Bools:
    absent = np.full(len(eyes["row"]), np.nan)
    return all_finite(eyes.get(name, absent) for name in _NEEDS)


def _each_formula(eyes: Eyes) -> list[tuple[Floats, float]]:
    formulas = [FORMULAS[name] for name in _FORMULAS if set(FORMULAS[name].needs) <= set(eyes)]
    group = lens_groups(eyes)[1]
    with np.errstate(all="ignore"):
        return [_optimised(formula, eyes, group) for formula in formulas]


def _optimised(formula: Formula, eyes: Eyes, group: Ints) -> tuple[Floats, float]:
    """Its refractions once each lens's median error is zero, and how far that moved most lenses."""
    optics, power = formula.optics, eyes["iol_power"]
    position = formula.position(eyes, formula.starting_constants({}))
    if "a_constant" in eyes:
        position = position + MM_PER_A * np.nan_to_num(eyes["a_constant"] - TYPICAL_A)
    slope, shift = optics.slope(eyes, position, power), np.zeros(len(power))
    slope[np.abs(slope) < 2 * LEAST_SLOPE] = np.nan
    for _ in range(2):
        error = eyes[REFRACTION] - optics.refraction(eyes, position + shift, power)
        wanted = pd.Series(shift + error / slope)
        by_lens, pooled = wanted.groupby(group), wanted.median() if wanted.count() else 0.0
        own = by_lens.median().where(by_lens.count() >= _FEWEST_FOR_A_CONSTANT, pooled)
        shift = own.to_numpy()[group].clip(-_MOST_SHIFT, _MOST_SHIFT)
    return optics.refraction(eyes, position + shift, power), pooled


def _contradiction(observed: Floats, predicted: Floats, shift: float) -> str | None:
    """The likely cause, where the cohort as a whole cannot be right."""
    size = len(observed)
    if size < _FEWEST_FOR_A_PATTERN:
        return None
    if not np.ptp(observed) and np.std(predicted) > 0.25:
        return f"All {size:,} are {observed[0]:g} D, so the column may hold the aim or a filler."
    if abs(shift) > _MOST_SHIFT:
        return (
            "No lens constant explains them. Check that the power is that of the implant, that the "
            "refraction is from after surgery, and that the implant replaced the natural lens."
        )
    # With their extremes drawn in, so that one slip cannot pass for a pattern.
    drawn_in = [
        np.clip(x, *np.sort(x)[[size // 25 + 1, -(size // 25) - 2]]) for x in (observed, predicted)
    ]
    varies = np.ptp(drawn_in, axis=1).all()
    correlation = np.asarray(np.corrcoef(drawn_in))[0, 1] if varies else 0.0
    sureness = correlation * np.sqrt(size / (1.001 - correlation**2))  # as Student's t
    none_negative = observed.min() >= 0 and np.median(observed) > 0
    if none_negative and (
        sureness < -2.5 or (size >= 2 * _FEWEST_FOR_A_PATTERN and correlation < 0.35)
    ):
        return (
            f"None of the {size:,} is negative, although the formulas expect myopia in some. The "
            "column has probably lost its minus signs."
        )
    if correlation < -0.35 and sureness < -4:
        return (
            "They are hyperopic where the formulas predict myopia, and the reverse. Their signs "
            "are probably reversed, or the column holds something else, such as an error."
        )
    errors = np.abs(observed - predicted)
    apart = _myopes_are_elsewhere(observed, predicted) and _myopes_are_elsewhere(
        predicted, observed
    )
    unrelated = correlation < 0.4 and (apart or np.quantile(errors, 0.75) > 1.25)
    if unrelated or np.median(errors) > 1.5:
        return (
            f"They miss the optimised formulas by {errors.mean():.1f} D on average. They may be "
            "from before surgery, a column may have been sorted apart from the others, or right "
            "and left eyes may be swapped."
        )
    return None


def _myopes_are_elsewhere(first: Floats, second: Floats) -> bool:
    """Whether several eyes stand out as myopic in `first`, and most of them do not in `second`."""
    myopic = first < np.median(first) - 1.5
    return bool(myopic.sum() >= 3 and np.median(second[myopic]) > np.median(second) - 0.5)


def _stop_message(eyes: Eyes, misses: Floats, far: Ints) -> str:
    lines = []
    for i in far[:_MOST_LINES]:
        side = f" {eyes['eye'][i]}" if "eye" in eyes else ""
        lines.append(
            f"row {eyes['row'][i]}{side}: a refraction of {eyes[REFRACTION][i]:+.2f} D is "
            f"{misses[i]:.1f} D from the nearest formula's, for length {eyes['al'][i]:.2f} mm, "
            f"radius {eyes['r_front'][i]:.2f} mm and power {eyes['iol_power'][i]:g} D"
        )
    if len(far) > _MOST_LINES:
        lines.append(f"and {len(far) - _MOST_LINES:,} more")
    return "\n  ".join([f"{counted(len(far), 'eye')} cannot be right:", *lines]) + (
        f"\nCorrect the file, or give --exclude-invalid to leave such eyes out. {_KEEP}"
    )
