"""The verdict on a difference between two methods, and the eyes that it would take to reach one."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from moeaelp.arrays import Bools, Floats
from moeaelp.stats.metrics import divide, without_rounding
from moeaelp.stats.paired import Outcome, t_test

LEVEL = 0.05
POWER = 0.8  # of the study that `eyes_needed` describes
_Z = float(special.ndtri(1 - LEVEL / 2))


@dataclass(frozen=True)
class Differences:
    """Differences in a loss, one for each pair of methods. Negative favours the first."""

    estimate: Floats
    error: Floats  # the standard error
    degrees: Floats
    split_error: Floats  # the standard error that is due to the draw of splits
    cohort_error: Floats  # the standard error that endless splits would leave

    def test(self) -> Outcome:
        return t_test(self.estimate, self.error, self.degrees)

    @property
    def p(self) -> Floats:
        return self.test().p

    def interval(self, level: float = LEVEL) -> tuple[Floats, Floats]:
        reach = special.stdtrit(self.degrees, 1 - level / 2) * self.error
        return self.estimate - reach, self.estimate + reach

    def against_the_best(self) -> tuple[float, float, float]:
        """Low, high and p for one method minus the truly best of its rivals, from all those pairs.

        To beat the best, it must beat each, which needs no adjustment. To lose to the best, it need
        lose to only one, and the luckiest has been picked, so that side has Bonferroni's.
        """
        rivals = len(self.estimate)
        low, high = self.interval(LEVEL / rivals)[0].max(), self.interval()[1].max()
        is_behind = self.estimate > 0
        p = min(1, rivals * self.p[is_behind].min()) if is_behind.any() else self.p.max()
        return low, high, p

    def more_splits_could_change(self, splits: int, margin: float) -> Bools:
        """Whether endless splits could give another verdict, wherever their mean may settle."""
        if splits < 2:
            return np.ones(len(self.estimate), dtype=bool)
        drift = special.stdtrit(splits - 1, 1 - LEVEL / 2) * self.split_error
        settled = self.estimate + np.outer([-1, 0, 1], drift)
        reach = _Z * self.cohort_error
        possible = verdicts(settled - reach, settled + reach, margin)
        return np.any(possible != verdicts(*self.interval(), margin), axis=0)


def corrected_t(differences: Floats, overlap: float) -> Differences:
    """Nadeau and Bengio's corrected resampled t test, from (pairs, splits).

    `overlap` is held-out eyes over training eyes, and 0 gives the plain paired t test. The
    correction is far too large where few of the eyes train, so no verdict rests on it.
    """
    splits = differences.shape[1]
    sd = without_rounding(differences).std(axis=1, ddof=1)
    split_error, cohort_error = sd / np.sqrt(splits), sd * np.sqrt(overlap)
    error, degrees = np.hypot(split_error, cohort_error), np.full(len(sd), splits - 1.0)
    estimate = without_rounding(differences.mean(axis=1))
    return Differences(estimate, error, degrees, split_error, cohort_error)


def share_won(differences: Floats) -> Floats:
    """For each row of (pairs, splits), the share of splits below 0. A tie counts half."""
    return (1 - np.sign(without_rounding(differences)).mean(axis=1)) / 2


def verdicts(low: Floats, high: Floats, margin: float) -> NDArray[np.str_]:
    """Name what each interval shows. One within ±margin is "equivalent" even if it excludes 0.

    >>> verdicts(np.array([-3, 1, -0.5, -3]), np.array([-1, 3, -0.1, 3]), margin=1).tolist()
    ['better', 'worse', 'equivalent', 'inconclusive']
    """
    return np.select(
        [(-margin <= low) & (high <= margin), high < 0, low > 0],
        ["equivalent", "better", "worse"],
        "inconclusive",
    )


def eyes_needed(estimate: Floats, low: Floats, high: Floats, margin: float, eyes: int) -> Floats:
    """About how many eyes in all would settle each inconclusive verdict; NaN for the others.

    It is the fewer of two numbers: the eyes that would show a difference, and those that would
    show equivalence. The difference is taken as hypot(estimate, standard error), the root mean
    square of those that the interval allows. The estimate alone is too often near 0 by chance.

    >>> eyes_needed(np.array([-0.03, -0.09]), np.array([-0.07, -0.13]), np.array([0.01, -0.05]),
    ...             margin=0.02, eyes=100)
    array([250.,  nan])
    """
    error = np.where(estimate > 0, estimate - low, high - estimate) / _Z
    to_differ = divide((_Z + special.ndtri(POWER)) * error, np.hypot(estimate, error), np.inf)
    room = np.maximum(margin - np.abs(estimate), 0)
    widest = np.maximum(estimate - low, high - estimate) / _Z
    # Equivalence can fail at either end, so each end is given half of the chance to fail.
    to_agree = divide((_Z + special.ndtri((1 + POWER) / 2)) * widest, room, np.inf)
    is_open = (verdicts(low, high, margin) == "inconclusive") & np.isfinite(error)
    needed = np.where(is_open, eyes * np.minimum(to_differ, to_agree) ** 2, np.nan)
    step = 10 ** np.maximum(np.floor(np.log10(needed)) - 1, 0)  # two figures are all it has
    return np.ceil(needed / step) * step
