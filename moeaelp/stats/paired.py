"""Two-sided tests of methods on the same eyes, one test for each row of (tests, eyes) arrays.

Variances are built from patients' totals and degrees of freedom count patients, so two eyes of
one patient are not taken for independent evidence. With one eye a patient, the tests are those of
Wilcox, Holladay, Wang and Koch. Methods that do not differ get the statistic 0 and p = 1.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import special

from moeaelp.arrays import Bools, Floats, Ints
from moeaelp.stats.metrics import ROUNDING, centre, divide, without_rounding
from moeaelp.stats.patients import Patients

if TYPE_CHECKING:
    from moeaelp.stats.resampling import Bootstrap

TRIM = 0.2  # of the eyes, from each end


class Outcome(NamedTuple):
    """One statistic and one p value for each test."""

    statistic: Floats
    p: Floats


class Trimmed(NamedTuple):
    """Each row's 20 % trimmed mean, and the row with its ends drawn in to the values kept."""

    mean: Floats
    winsorised: Floats

    @classmethod
    def of(cls, values: Floats) -> "Trimmed":
        cut = int(TRIM * values.shape[1])
        kept = np.sort(values, axis=1)[:, cut : values.shape[1] - cut]
        return cls(kept.mean(axis=1), np.clip(values, kept[:, :1], kept[:, -1:]))

    def rows(self, places: Ints) -> "Trimmed":
        return Trimmed(self.mean[places], self.winsorised[places])


def t_test(estimate: Floats, standard_error: Floats, degrees: float | Floats) -> Outcome:
    """Student's t test of an estimate against 0."""
    t = _studentise(without_rounding(estimate), standard_error)
    return Outcome(t, 2 * special.stdtr(degrees, -np.abs(t)))


def sd_test(a: Floats, b: Floats, patients: Patients) -> Outcome:
    """The Morgan-Pitman test of equal SDs with the HC4 standard error; positive if a's is larger.

    The SDs are equal exactly when the regression of a + b on a − b has slope 0.
    """
    difference, total = without_rounding(centre(a - b)), centre(a + b)
    squares = np.einsum("ij,ij->i", difference, difference)[:, None]
    weights = divide(difference, squares)
    slope = np.einsum("ij,ij->i", weights, total)
    total -= slope[:, None] * difference
    influence = patients.totals(weights * total)
    leverage = patients.totals(weights * difference) + patients.sizes / patients.eyes
    power = np.minimum(4, patients.count / 2 * leverage)
    influence *= np.maximum(1 - leverage, ROUNDING) ** (-power / 2)
    variance = np.einsum("ij,ij->i", influence, influence)
    return t_test(slope, np.sqrt(variance), patients.count - 2)


def mean_test(differences: Floats, patients: Patients) -> Outcome:
    """The paired t test that the mean difference is 0."""
    error = np.sqrt(patients.variance_of_mean(differences))
    return t_test(differences.mean(axis=1), error, patients.count - 1)


def trimmed_test(a: Trimmed, b: Trimmed, patients: Patients) -> Outcome:
    """Yuen's paired test of equal 20 % trimmed means."""
    eyes, kept = patients.eyes, _untrimmed(patients.eyes)
    variance = patients.variance_of_mean(a.winsorised - b.winsorised)
    standard_error = np.sqrt(variance * eyes * (eyes - 1) / (kept * (kept - 1)))
    return t_test(a.mean - b.mean, standard_error, _untrimmed(patients.count) - 1)


def trimmed_zero_test(errors: Floats, patients: Patients) -> Outcome:
    """The Tukey-McLaughlin test that the 20 % trimmed mean is 0."""
    mean, winsorised = Trimmed.of(errors)
    standard_error = np.sqrt(patients.variance_of_mean(winsorised)) / (1 - 2 * TRIM)
    return t_test(mean, standard_error, _untrimmed(patients.count) - 1)


def mcnemar_test(a: Bools, b: Bools, patients: Patients) -> Outcome:
    """McNemar's test of equal shares, with the continuity correction; the statistic is χ²."""
    gains = a.astype(np.int8) - b
    excess = np.maximum(np.abs(gains.sum(axis=1)) - 1, 0)
    chi_squared = divide(excess**2, patients.sum_of_squares(gains))
    return Outcome(chi_squared, special.chdtrc(1, chi_squared))


def wilcoxon_test(differences: Floats, patients: Patients) -> Outcome:
    """The signed-rank test by the normal approximation; the statistic is z.

    Zero differences are dropped, ties share their mean rank, and there is no continuity correction.
    """
    signed_ranks = _signed_ranks(differences, in_place=patients.count < patients.eyes)
    z = divide(signed_ranks.sum(axis=1), np.sqrt(patients.sum_of_squares(signed_ranks)))
    return Outcome(z, 2 * special.ndtr(-np.abs(z)))


def friedman_test(values: Floats, patients: Patients) -> Outcome:
    """Friedman's test that no row of (methods, eyes) tends to rank above the others."""
    from scipy.stats import rankdata  # slow to import, and most commands never rank

    return _test_of_scores(rankdata(np.round(values / ROUNDING), axis=0), patients)


def cochran_test(is_in: Bools, patients: Patients) -> Outcome:
    """Cochran's Q test that all rows of (methods, eyes) have the same share."""
    return _test_of_scores(is_in.astype(float), patients)


def bootstrap_t_test(differences: Floats, bootstrap: "Bootstrap") -> Outcome:
    """The symmetric bootstrap-t test that the mean difference is 0. Its p can be exactly 0."""
    differences = without_rounding(differences)
    t = mean_test(differences, bootstrap.patients).statistic
    count = bootstrap.units.count
    centred = centre(bootstrap.units.totals(differences))
    # Scaled so that fourth powers of errors stay within single precision, whatever their unit.
    centred = divide(centred, np.abs(centred).max(axis=1, keepdims=True))
    mean, square = np.split(bootstrap.unit_sums(np.vstack([centred, centred**2])) / count, 2)
    # |t*| >= |t|, squared and multiplied out so that a resample without spread needs no care.
    bound = np.minimum(t**2, 1e30)[:, None] / (count - 1)
    is_as_far = mean**2 >= bound * np.maximum(square - mean**2, 0)
    return Outcome(t, (is_as_far & ((mean != 0) | (bound == 0))).mean(axis=1))


def percentile_test(difference: Floats, resampled: Floats) -> Outcome:
    """The percentile bootstrap test that a difference is 0; the statistic is the difference."""
    signs = np.sign(without_rounding(resampled))
    return Outcome(difference, 1 - np.abs(signs.mean(axis=1)))


def _studentise(estimate: Floats, standard_error: Floats) -> Floats:
    certain = np.where(estimate == 0, 0.0, np.copysign(np.inf, estimate))
    return divide(estimate, standard_error, otherwise=certain)


def _signed_ranks(differences: Floats, in_place: bool) -> Floats:
    """Zeros get 0. Unless `in_place`, each row's ranks are left in rising order of size."""
    from scipy.stats import rankdata

    rounded = np.round(differences / ROUNDING)
    # SciPy ranks sorted values so much faster that it pays to sort them first.
    order = np.argsort(np.abs(rounded), axis=1)
    order += differences.shape[1] * np.arange(len(order))[:, None]
    ordered = rounded.take(order)
    zeros = (ordered == 0).sum(axis=1, keepdims=True)
    signed = np.sign(ordered) * (rankdata(np.abs(ordered), axis=1) - zeros)
    if not in_place:
        return signed
    rounded.put(order, signed)
    return rounded


def _test_of_scores(scores: Floats, patients: Patients) -> Outcome:
    """The χ² that Friedman's test, with its correction for ties, and Cochran's have in common."""
    deviations, degrees = scores - scores.mean(axis=0), len(scores) - 1
    between = (deviations.sum(axis=1) ** 2).sum(keepdims=True)
    chi_squared = divide(degrees * between, patients.sum_of_squares(deviations).sum())
    return Outcome(chi_squared, special.chdtrc(degrees, chi_squared))


def _untrimmed(count: int) -> int:
    return count - 2 * int(TRIM * count)
