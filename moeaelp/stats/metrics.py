"""Measures of prediction error. Arrays have one row for each method and one column for each eye."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from moeaelp.arrays import Bools, Floats

if TYPE_CHECKING:
    from moeaelp.stats.resampling import Bootstrap

# Smaller differences are rounding: 1.1 − 0.6 is within 0.5, though not in floating point.
ROUNDING = 1e-9


def error_metrics(
    errors: Floats, limits: Sequence[float] = (), bootstrap: "Bootstrap | None" = None
) -> dict[str, Floats]:
    """Each metric by name: (methods,) for the eyes as they are, else (methods, resamples).

    `sd` and `variance` divide by n − 1, and are NaN for one eye. `range` is not resampled,
    because no resample reaches beyond the extremes that were observed.

    >>> metrics = error_metrics(np.array([[-1.0, 0.5, 2.0]]), limits=[1])
    >>> metrics["mean_error"], metrics["sd"], metrics["medae"], metrics["within_1"].round(2)
    (array([0.5]), array([1.5]), array([1.]), array([0.67]))
    """
    absolute = np.abs(errors)
    centred = centre(errors)
    offset = errors.mean(axis=1)
    summed = [centred, centred**2, absolute, *(within(errors, limit) for limit in limits)]
    rows = np.vstack([np.ones(errors.shape[1]), *summed])
    ranked = np.vstack([errors, absolute])
    if bootstrap is None:
        sums, medians = rows.sum(axis=1), median(ranked)
    else:
        sums, medians, offset = bootstrap.sums(rows), bootstrap.medians(ranked), offset[:, None]

    eyes = sums[0]
    shift, square, mae, *shares = np.split(sums[1:] / eyes, len(summed))
    median_error, medae = np.split(medians, 2)
    mean_error = offset + shift
    spread = np.maximum(square - shift**2, 0)
    variance = divide(spread * eyes, eyes - 1, otherwise=np.nan)
    mse = spread + mean_error**2
    metrics = {
        "mean_error": mean_error,
        "sd": np.sqrt(variance),
        "mae": mae,
        "medae": medae,
        "rmse": np.sqrt(mse),
        "median_error": median_error,
        "mse": mse,
        "variance": variance,
    }
    if bootstrap is None:
        metrics["range"] = np.ptp(errors, axis=1)
    return metrics | {f"within_{limit:g}": s for limit, s in zip(limits, shares, strict=True)}


def calibration(observed: Floats, predicted: Floats) -> dict[str, Floats]:
    """The least-squares line of observed on predicted, and their squared correlation.

    A constant prediction explains nothing: its slope and `r2` are 0.
    """
    x, y = without_rounding(centre(predicted)), without_rounding(centre(observed))
    covariation = x @ y
    slope = divide(covariation, (x**2).sum(axis=1))
    return {
        "r2": np.minimum(divide(slope * covariation, y @ y), 1),
        "calibration_slope": slope,
        "calibration_intercept": observed.mean() - slope * predicted.mean(axis=1),
    }


def within(errors: Floats, limit: float) -> Bools:
    """Whether each error is at most `limit` in size."""
    return np.abs(errors) <= limit + ROUNDING


def at_least(errors: Floats, limit: float) -> Bools:
    """Whether each error is `limit` or more in size."""
    return np.abs(errors) >= limit - ROUNDING


def median(values: Floats) -> Floats:
    """Each row's median. NumPy's own takes twice as long as its sort."""
    ordered, count = np.sort(values, axis=1), values.shape[1]
    return (ordered[:, (count - 1) // 2] + ordered[:, count // 2]) / 2


def centre(values: Floats) -> Floats:
    """Each row less its mean."""
    return values - values.mean(axis=-1, keepdims=True)


def without_rounding(differences: Floats) -> Floats:
    """Differences with rounding set to 0, so that two routes to one fit count as the same."""
    return np.where(np.abs(differences) < ROUNDING, 0.0, differences)


def divide(top: NDArray[Any], bottom: NDArray[Any] | float, otherwise: Any = 0.0) -> Floats:
    """`top / bottom`, and `otherwise` where `bottom` is 0."""
    is_zero = np.equal(bottom, 0)
    if not is_zero.any():
        return np.divide(top, bottom)
    return np.where(is_zero, otherwise, top / np.where(is_zero, 1, bottom))
