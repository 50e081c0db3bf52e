"""Columns that hold a formula's errors, observed minus predicted, in place of its predictions.

Either kind of column passes for the other in every statistic, with the ranking reversed. So each
is checked against its header and, where the eyes had different aims, against those.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from moeaelp.arrays import Eyes, Floats
from moeaelp.cohort.headers.header_words import words_of
from moeaelp.cohort.table import Cohort
from moeaelp.cohort.wording import names_option, quoted, row_list
from moeaelp.errors import InputError
from moeaelp.planning.predictors import check_predictions
from moeaelp.planning.sample import Sample
from moeaelp.planning.surprises import expected_refractions
from moeaelp.targets import REFRACTION, Target

AIM = "target_refraction"

_ERROR = re.compile(
    r"\b(?:r?pe|m?ae|ape|err|errors?|surprise|diff|difference|delta|deviation|residuals?)\b|δ"
)
_ABSOLUTE = re.compile(r"\b(?:m?ae|ape|abs|absolute)\b")
_PREDICTED = re.compile(r"\b(?:predicted|pred|expected|estimated|target)\b")
# A "predicted refractive error" and a "predicted residual" are refractions.
_REFRACTION_LEFT = re.compile(r"\b(?:ref\w* error|residual(?: ref\w*(?: error)?| se)?)\b")
_WITH_SIGNS = "--prediction-errors takes observed minus predicted, with its sign."
_FEWEST_EYES = 15
_CLEARLY_NEARER = 0.65  # as a ratio of two SDs
_LARGEST_MEDIAN, _LARGEST_ERROR = 2.5, 10  # D or mm


def says_error(header: str) -> bool:
    """
    >>> [says_error(text) for text in ("Kane PE", "Kane predicted refractive error", "Kane")]
    [True, False, False]
    """
    words = words_of(header)
    if _PREDICTED.search(words):
        words = _REFRACTION_LEFT.sub("", words)
    return _ERROR.search(words) is not None


def supplied_columns(
    cohort: Cohort, predictions: Sequence[str], errors: Sequence[str]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """All the supplied columns by their names in the cohort, and those that hold errors."""
    predictions, errors = ([*map(cohort.resolve, typed)] for typed in (predictions, errors))
    if both := [name for name in predictions if name in errors]:
        raise InputError(f"--predictions and --prediction-errors both name {quoted(both)}.")
    if wrong := [name for name in predictions if says_error(name)]:
        raise InputError(
            f"By the header, {quoted(wrong)} must be errors, not predictions. Give "
            f"{names_option('--prediction-errors', wrong)}, or else rename the columns."
        )
    for name in errors:
        words = words_of(name)
        if _ABSOLUTE.search(words):
            raise InputError(f"'{name}' holds absolute errors. {_WITH_SIGNS}")
        if _PREDICTED.search(words) and not _ERROR.search(words) and "minus" not in words:
            raise InputError(
                f"By its header, '{name}' holds predictions, not errors. Give "
                f"{names_option('--predictions', [name])}, or else rename the column."
            )
    return tuple(dict.fromkeys([*predictions, *errors])), tuple(dict.fromkeys(errors))


def advice_on_columns(cohort: Cohort) -> str:
    """The options that would score the columns whose headers name a formula."""
    signed = [name for name in cohort.predictions if not _ABSOLUTE.search(words_of(name))]
    errors = [name for name in signed if says_error(name)]
    others = [name for name in signed if name not in errors]
    advice = []
    if errors:
        advice.append(f"For columns of errors, give {names_option('--prediction-errors', errors)}.")
    if others and cohort.has(REFRACTION):
        advice.append(f"For predicted refractions, give {names_option('--predictions', others)}.")
    elif others and not errors:
        option = names_option("--prediction-errors", others)
        advice.append(f"If the columns of formulas hold their errors, give {option}.")
    return "".join(f" {sentence}" for sentence in advice)


def lacks_refractions(cohort: Cohort, errors: Sequence[str]) -> bool:
    """Whether some eye has its errors but not the refraction that they are errors of."""
    columns = cohort.unfiltered([REFRACTION, *errors])
    if REFRACTION not in columns:
        return True
    gaps = np.isnan(columns[REFRACTION])
    return any(pd.notna(columns[name][gaps]).any() for name in errors)


def with_errors_as_predictions(
    sample: Sample, supplied: Sequence[str], errors: Sequence[str], target: Target
) -> Sample:
    """The sample, with the prediction that each column of errors stands for in its place."""
    eyes = sample.eyes
    # First, since a column in the wrong unit would also fail to follow the aims.
    check_predictions(eyes, [name for name in supplied if name not in errors], target)
    for name in supplied if target.is_refraction else ():
        _check_against_aims(eyes, name, name in errors)
    if target.is_refraction:
        _check_against_formulas(eyes, [name for name in supplied if name not in errors])
    if errors:
        observed = target.observed(eyes)
        for name in errors:
            _check_errors(eyes, name, target)
            if target.is_refraction:
                _check_sign(name, eyes[name], observed)
        eyes = {**eyes, **{name: observed - eyes[name] for name in errors}}
        check_predictions(eyes, errors, target)
    return replace(sample, eyes=eyes)


def errors_as_predictions_of_zero(eyes: Eyes, errors: Sequence[str]) -> Eyes:
    """Stand-ins that give the same errors: a refraction of 0, and predictions of minus each."""
    for name in errors:
        _check_errors(eyes, name, Target(name=REFRACTION))
    return {**eyes, REFRACTION: np.zeros(len(eyes["row"])), **{n: -eyes[n] for n in errors}}


def _check_errors(eyes: Eyes, name: str, target: Target) -> None:
    errors = eyes[name]
    if name == target.name:
        raise InputError(f"--prediction-errors names {name}, which is the outcome itself.")
    if target.is_lens_position:
        is_shifted = np.median(np.abs(errors)) > _LARGEST_MEDIAN
        if (far := np.abs(errors) > (_LARGEST_MEDIAN if is_shifted else _LARGEST_ERROR)).any():
            raise InputError(f"{name} is too large for an error, in {row_list(eyes['row'][far])}.")
    if len(errors) >= _FEWEST_EYES and 0 <= errors.min() < errors.std() / 4:
        raise InputError(f"No value of '{name}' is negative, as in absolute errors. {_WITH_SIGNS}")


def _check_sign(name: str, errors: Floats, refractions: Floats) -> None:
    """A refraction is its prediction plus the error, so it rises with the error."""
    slope, uncertainty = _slope(errors, refractions)
    if slope + 3 * uncertainty < 0:
        raise InputError(
            f"'{name}' falls as the refraction rises, so it is predicted minus observed. "
            f"{_WITH_SIGNS} Multiply the column by -1."
        )


def _check_against_aims(eyes: Eyes, name: str, is_error: bool) -> None:
    """A predicted refraction follows the eye's aim, with a slope of 1. An error does not."""
    known = np.isfinite(eyes.get(AIM, np.empty(0)))
    if name == AIM or known.sum() < _FEWEST_EYES or eyes[AIM][known].std() < 0.3:
        return
    slope, uncertainty = _slope(eyes[AIM][known], eyes[name][known])
    if is_error and slope - 3 * uncertainty > 0.5:
        raise InputError(
            f"'{name}' follows the target refraction, as a prediction does and an error does not. "
            f"Give {names_option('--predictions', [name])}."
        )
    reached, doubt = _slope(eyes[AIM][known], eyes[REFRACTION][known])
    is_unmoved = abs(slope) + 3 * uncertainty < 0.5 < reached - 2 * doubt
    if is_unmoved and not (is_error or _PREDICTED.search(words_of(name))):
        raise _holds_errors(name, "does not follow the target refraction, as a prediction would")


def _check_against_formulas(eyes: Eyes, names: Sequence[str]) -> None:
    """Formulas agree with each other, so a column is near their predictions or their errors."""
    names = [name for name in names if not _PREDICTED.search(words_of(name))]
    if not names:
        return
    expected = expected_refractions(eyes)
    if (known := np.isfinite(expected)).sum() < 2 * _FEWEST_EYES:
        return
    for name in names:
        from_errors = np.std((eyes[name] - (eyes[REFRACTION] - expected))[known])
        if from_errors < _CLEARLY_NEARER * np.std((eyes[name] - expected)[known]):
            raise _holds_errors(
                name, "follows the built-in formulas' errors, not their predictions"
            )


def _holds_errors(name: str, sign: str) -> InputError:
    return InputError(
        f"'{name}' {sign}. If it holds errors, give {names_option('--prediction-errors', [name])}. "
        "If not, add the word 'predicted' to its header."
    )


def _slope(x: Floats, y: Floats) -> tuple[float, float]:
    """The least-squares slope of y on x, and its standard error."""
    x, y = x - x.mean(), y - y.mean()
    if len(x) < _FEWEST_EYES or not x.any():
        return 0.0, np.inf
    slope = float(x @ y / (x @ x))
    return slope, float(np.sqrt(((y - slope * x) ** 2).sum() / (len(x) - 2) / (x @ x)))
