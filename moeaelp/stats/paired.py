"""Two-sided tests of methods on the same eyes, one test for each row of (tests, eyes) arrays.

Variances are built from patients' totals and degrees of freedom count patients, so two eyes of
one patient are not taken for independent evidence. With one eye a patient, the tests are those of
Wilcox, Holladay, Wang and Koch. Methods that do not differ get the statistic 0 and p = 1.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import special

from moeaelp.arrays import Bools, Floats
from moeaelp.stats.metrics import ROUNDING, centre, divide, without_rounding
from moeaelp.stats.patients import Patients

if TYPE_CHECKING:
    from moeaelp.stats.resampling import Bootstrap

TRIM = 0.2  # of the eyes, from each end


class Outcome(NamedTuple):
    """One statistic and one p value for each test."""

    statistic: Floats
    p: Floats


def t_test(estimate: Floats, standard_error: Floats, degrees: float | Floats) -> Outcome:
    """Student's t test of an estimate against 0."""
    t = _studentise(without_rounding(estimate), standard_error)
    return Outcome(t, 2 * special.stdtr(degrees, -np.abs(t)))


def sd_test(a: Floats, b: Floats, patients: Patients) -> Outcome:
    """The Morgan-Pitman test of equal SDs with the HC4 standard error; positive if a's is larger.

    The SDs are equal exactly when the regression of a + b on a − b has slope 0.
    """
    difference, total = without_rounding(centre(a - b)), centre(a + b)
    squares = (difference**2).sum(axis=1, keepdims=True)
    weights = divide(difference, squares)
    slope = (weights * total).sum(axis=1)
    residuals = total - slope[:, None] * difference
    leverage = patients.totals(1 / patients.eyes + weights * difference)
    discount = np.maximum(1 - leverage, ROUNDING) ** np.minimum(4, patients.count * leverage / 2)
    variance = (patients.totals(weights * residuals) ** 2 / discount).sum(axis=1)
    return t_test(slope, np.sqrt(variance), patients.count - 2)


def trimmed_test(a: Floats, b: Floats, patients: Patients) -> Outcome:
    """Yuen's paired test of equal 20 % trimmed means."""
    (mean_a, winsorised_a), (mean_b, winsorised_b) = _trim(a), _trim(b)
    kept = _untrimmed(patients.eyes)
    variance = _variance(winsorised_a - winsorised_b, patients)
    standard_error = np.sqrt((patients.eyes - 1) * variance / (kept * (kept - 1)))
    return t_test(mean_a - mean_b, standard_error, _untrimmed(patients.count) - 1)


def trimmed_zero_test(errors: Floats, patients: Patients) -> Outcome:
    """The Tukey-McLaughlin test that the 20 % trimmed mean is 0."""
    mean, winsorised = _trim(errors)
    standard_error = np.sqrt(_variance(winsorised, patients) / patients.eyes) / (1 - 2 * TRIM)
    return t_test(mean, standard_error, _untrimmed(patients.count) - 1)


def mcnemar_test(a: Bools, b: Bools, patients: Patients) -> Outcome:
    """McNemar's test of equal shares, with the continuity correction; the statistic is χ²."""
    gains = a.astype(np.int8) - b
    excess = np.maximum(np.abs(gains.sum(axis=1)) - 1, 0)
    chi_squared = divide(excess**2, _sum_of_squares(gains, patients))
    return Outcome(chi_squared, special.chdtrc(1, chi_squared))


def wilcoxon_test(differences: Floats, patients: Patients) -> Outcome:
    """The signed-rank test by the normal approximation; the statistic is z.

    Zero differences are dropped, ties share their mean rank, and there is no continuity correction.
    """
    from scipy.stats import rankdata  # slow to import, and most commands never rank

    rounded = np.round(differences / ROUNDING)
    zeros = (rounded == 0).sum(axis=1, keepdims=True)
    signed_ranks = np.sign(rounded) * (rankdata(np.abs(rounded), axis=1) - zeros)
    z = divide(signed_ranks.sum(axis=1), np.sqrt(_sum_of_squares(signed_ranks, patients)))
    return Outcome(z, 2 * special.ndtr(-np.abs(z)))


def bootstrap_t_test(differences: Floats, bootstrap: "Bootstrap") -> Outcome:
    """The symmetric bootstrap-t test that the mean difference is 0. Its p can be exactly 0."""
    totals = bootstrap.patients.totals(without_rounding(differences))
    count = bootstrap.patients.count
    t = _studentise(totals.mean(axis=1), totals.std(axis=1, ddof=1) / np.sqrt(count))
    centred = centre(totals)
    # Scaled so that fourth powers of errors stay within single precision, whatever their unit.
    centred = divide(centred, np.abs(centred).max(axis=1, keepdims=True))
    mean, square = np.split(bootstrap.patient_sums(np.vstack([centred, centred**2])) / count, 2)
    resampled = _studentise(mean, np.sqrt(np.maximum(square - mean**2, 0) / (count - 1)))
    return Outcome(t, (np.abs(resampled) >= np.abs(t)[:, None]).mean(axis=1))


def percentile_test(difference: Floats, resampled: Floats) -> Outcome:
    """The percentile bootstrap test that a difference is 0; the statistic is the difference."""
    signs = np.sign(without_rounding(resampled))
    return Outcome(difference, 1 - np.abs(signs.mean(axis=1)))


def _studentise(estimate: Floats, standard_error: Floats) -> Floats:
    certain = np.where(estimate == 0, 0.0, np.copysign(np.inf, estimate))
    return divide(estimate, standard_error, otherwise=certain)


def _sum_of_squares(values: np.ndarray, patients: Patients) -> Floats:
    totals = patients.totals(values)
    return np.einsum("ij,ij->i", totals, totals)


def _variance(values: Floats, patients: Patients) -> Floats:
    """The variance of one eye's value, inflated by the likeness of a patient's eyes."""
    correction = patients.count / (patients.count - 1)
    return correction * _sum_of_squares(centre(values), patients) / patients.eyes


def _untrimmed(count: int) -> int:
    return count - 2 * int(TRIM * count)


def _trim(values: Floats) -> tuple[Floats, Floats]:
    """Each row's trimmed mean, and the row winsorised."""
    eyes = values.shape[1]
    cut = (eyes - _untrimmed(eyes)) // 2
    kept = np.sort(values, axis=1)[:, cut : eyes - cut]
    return kept.mean(axis=1), np.clip(values, kept[:, :1], kept[:, -1:])
