"""Least squares by QR, and coordinates in which the squared error grows equally every way."""

from dataclasses import dataclass

import numpy as np

from moeaelp.arrays import Floats
from moeaelp.search.objectives import outcome_and_slope

# An error below this share of the terms that make a prediction is rounding, not misfit.
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Whitened:
    """At coefficients `centre + move @ axes` the errors are `rmse * (residual - move @ columns)`.

    `columns` has k orthonormal rows. `residual` is orthogonal to them and has an RMS of 1.
    A perfect fit has an `rmse` of 0.
    """

    centre: Floats
    axes: Floats
    columns: Floats
    residual: Floats
    rmse: float


def whiten(design: Floats, observed: Floats) -> Whitened:
    """The whitened form of a linear problem whose design has full column rank."""
    q, r = np.linalg.qr(design)
    columns, inverse = np.ascontiguousarray(q.T), np.linalg.inv(r)
    centre = inverse @ (columns @ observed)
    # One step of refinement makes the residual orthogonal even where it is tiny.
    residual = observed - design @ centre
    correction = columns @ residual
    centre += inverse @ correction
    residual -= correction @ columns
    rmse = float(np.sqrt(residual @ residual / len(residual)))
    rounding = _ROUNDING * float(np.max(np.abs(design) @ np.abs(centre)))
    if rmse <= rounding:
        return Whitened(centre, inverse.T, columns, np.zeros_like(residual), 0.0)
    return Whitened(centre, rmse * inverse.T, columns, residual / rmse, rmse)


def linearise(
    design: Floats, observed: Floats, ratio: Floats | None, at: Floats
) -> tuple[Floats, Floats]:
    """The design and observations of the linear problem that is tangent at coefficients `at`."""
    if ratio is None:
        return design, observed
    position = design @ at
    outcome, slope = outcome_and_slope(ratio, position)
    return design * slope[:, None], observed - outcome + slope * position
