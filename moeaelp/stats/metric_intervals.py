"""95 % intervals of the error metrics that keep their coverage down to ten eyes.

The percentile bootstrap does not: it cannot reach beyond the eyes that were seen, so ten eyes that
are all within 0.5 D would get 100 % to 100 %. Arrays are (rows, eyes), and the patient is the unit.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from moeaelp.arrays import Bools, Floats
from moeaelp.stats.metrics import centre, divide, within
from moeaelp.stats.patients import Patients

Interval = tuple[Floats, Floats]

_TAIL = 0.025
_FEWEST_FOR_A_MEDIAN = 5  # patients; the range of four holds the median only 87.5 % of the time
# A small group seldom holds one of the rare large errors, and then looks more certain than it is.
# So an upper limit adds to the variance / mean² of errors' sizes (1) or squares (2). What it adds
# has fallen to half at this many patients.
_UNSEEN, _HALF_SEEN = {1: 0.4, 2: 5.0}, 300


def metric_intervals(
    errors: Floats, limits: Sequence[float], patients: Patients
) -> dict[str, Interval]:
    """By the names of `error_metrics`. The range has none, and nor has one patient."""
    if patients.count < 2:
        return {}
    absolute, eyes = np.abs(errors), patients.eyes
    variance = _size_interval(centre(errors) ** 2 * eyes / (eyes - 1), 2, patients)
    mse = _size_interval(errors**2, 2, patients)
    found = {
        "mean_error": mean_interval(errors, patients),
        "sd": (np.sqrt(variance[0]), np.sqrt(variance[1])),
        "mae": _size_interval(absolute, 1, patients),
        "medae": median_interval(absolute, patients),
        "rmse": (np.sqrt(mse[0]), np.sqrt(mse[1])),
        "median_error": median_interval(errors, patients),
        "mse": mse,
        "variance": variance,
    }
    return found | {f"within_{x:g}": share_interval(within(errors, x), patients) for x in limits}


def mean_interval(values: Floats, patients: Patients) -> Interval:
    """Student's interval."""
    reach = _critical_t(patients) * np.sqrt(patients.variance_of_mean(values))
    return values.mean(axis=1) - reach, values.mean(axis=1) + reach


def median_interval(values: Floats, patients: Patients) -> Interval:
    """Between two of the ordered values, further apart where fellow eyes fall on the same side."""
    if patients.count < _FEWEST_FOR_A_MEDIAN:
        return np.full(len(values), np.nan), np.full(len(values), np.nan)
    ordered, eyes = np.sort(values, axis=1), patients.eyes
    sides = np.where(values > ordered[:, [(eyes - 1) // 2]], 0.5, -0.5)
    spread = np.sqrt(np.maximum(patients.sum_of_squares(sides), eyes / 4))
    rank = np.maximum((eyes + 1) / 2 + special.ndtri(_TAIL) * spread, 1).astype(np.int64)
    rows = np.arange(len(values))
    return ordered[rows, rank - 1], ordered[rows, eyes - rank]


def share_interval(is_in: Bools, patients: Patients) -> Interval:
    """Clopper and Pearson's exact interval, for the independent eyes that these are worth.

    >>> low, high = share_interval(np.ones((1, 10), dtype=bool), Patients(np.arange(10)))
    >>> low.round(2), high
    (array([0.69]), array([1.]))
    """
    share = is_in.mean(axis=1)
    least = patients.eyes**2 / (patients.sizes**2).sum()  # if fellow eyes always agreed
    worth = divide(share * (1 - share), patients.variance_of_mean(is_in.astype(float)), least)
    worth = np.clip(worth, least, patients.eyes)
    inside, outside = share * worth, (1 - share) * worth
    low = np.where(inside > 0, special.betaincinv(inside, outside + 1, _TAIL), 0)
    return low, np.where(outside > 0, special.betaincinv(inside + 1, outside, 1 - _TAIL), 1)


def _size_interval(sizes: Floats, power: int, patients: Patients) -> Interval:
    """Student's interval for the logarithm of the mean of |error| to the `power`."""
    mean, count = sizes.mean(axis=1), patients.count
    seen = count * divide(patients.variance_of_mean(sizes), mean**2)
    unseen = _UNSEEN[power] * _HALF_SEEN / (count + _HALF_SEEN)
    down, up = _critical_t(patients) * np.sqrt([seen / count, (seen + unseen) / count])
    return mean * np.exp(-down), mean * np.exp(up)


def _critical_t(patients: Patients) -> float:
    return special.stdtrit(patients.count - 1, 1 - _TAIL)
