"""The two objectives in float64. An error is observed minus predicted."""

from dataclasses import dataclass

import numpy as np

from moeaelp.arrays import Floats
from moeaelp.errors import InputError

ERROR_KINDS = ("absolute", "signed")

# Errors held at a time: 256 kB, which stays in a core's cache.
_BLOCK = 32_768


@dataclass(frozen=True)
class TrainingArrays:
    """The training eyes as arrays, and how their errors are taken. See `find_front`."""

    design: Floats
    observed: Floats
    ratio: Floats | None = None
    errors: str = "absolute"

    def objectives(self, coefficients: Floats) -> Floats:
        return objectives(
            self.design, self.observed, coefficients, ratio=self.ratio, errors=self.errors
        )


def objectives(
    design: Floats,
    observed: Floats,
    coefficients: Floats,
    *,
    ratio: Floats | None = None,
    errors: str = "absolute",
) -> Floats:
    """f1 and f2, shape (m, 2), of each of the m rows of `coefficients`.

    With absolute errors they are the mean and the SD of |e|; with signed errors, |mean e| and
    the SD of e. The SD divides by n, so f1² + f2² is the mean squared error.

    >>> objectives(np.ones((2, 1)), np.array([1.0, -3.0]), np.zeros((1, 1)))
    array([[2., 1.]])
    """
    check_error_kind(errors)
    eyes = len(observed)
    columns = np.ascontiguousarray(design.T)
    values = np.empty((len(coefficients), 2))
    rows = max(4, _BLOCK // eyes)
    for first in range(0, len(coefficients), rows):
        error = error_at(coefficients[first : first + rows] @ columns, observed, ratio)
        if errors == "absolute":
            np.abs(error, out=error)
        mean = error.sum(axis=1) / eyes
        error -= mean[:, None]
        values[first : first + rows, 0] = np.abs(mean)
        values[first : first + rows, 1] = np.sqrt(np.vecdot(error, error) / eyes)
    return values


def error_at(position: Floats, observed: Floats, ratio: Floats | None) -> Floats:
    """Observed minus the outcome at `position`, whose last axis runs over eyes."""
    if ratio is None:
        return observed - position
    return observed - quadratic(ratio[:3], position) / quadratic(ratio[3:], position)


def outcome_and_slope(ratio: Floats, position: Floats) -> tuple[Floats, Floats]:
    """(n0 + n1·p + n2·p²) / (d0 + d1·p + d2·p²) and its derivative, at position p.

    `ratio` has the rows n0, n1, n2, d0, d1, d2 and a column for each eye.
    """
    denominator = quadratic(ratio[3:], position)
    outcome = quadratic(ratio[:3], position) / denominator
    rise = quadratic_slope(ratio[:3], position) - outcome * quadratic_slope(ratio[3:], position)
    return outcome, rise / denominator


def quadratic(terms: Floats, at: Floats) -> Floats:
    return terms[0] + at * (terms[1] + at * terms[2])


def quadratic_slope(terms: Floats, at: Floats) -> Floats:
    return terms[1] + 2 * at * terms[2]


def check_error_kind(errors: str) -> None:
    if errors not in ERROR_KINDS:
        raise InputError(f"errors must be 'absolute' or 'signed', not {errors!r}.")
