"""The exact arc: the part of the front from least absolute deviations to least squares.

f1² + f2² is the mean squared error, so this part is the path of the convex problem
min ½‖r‖² + λ‖r‖₁, and each of its points can be proved optimal by duality.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from moeaelp.arrays import Floats, Ints
from moeaelp.errors import RunError
from moeaelp.search.homotopy import LAST_PENALTY, SPACING, walk
from moeaelp.search.indicators import non_dominated
from moeaelp.search.least_squares import descend, interpolate_rows, least_squares
from moeaelp.search.objectives import TrainingArrays, objectives
from moeaelp.search.whitening import Whitened, linearise, whiten

# Breaks ties between residuals. The duality gap is that of the problem without it.
_JITTER = 1e-10
_DUALS_PER_WALK = 250_000


@dataclass(frozen=True)
class Arc:
    """Non-dominated points with f1 ascending, from least f1 to least squares.

    Neighbours differ by less than 0.1 % in each objective. `duality_gap` bounds how far the
    convex objective of any point is above its minimum, as a share of that objective.
    """

    coefficients: Floats
    f1: Floats
    f2: Floats
    duality_gap: float

    @classmethod
    def through(cls, coefficients: Floats, values: Floats, duality_gap: float) -> "Arc":
        """The arc of those rows of `coefficients` whose objective `values` are not dominated."""
        kept = non_dominated(values)
        return cls(coefficients[kept], values[kept, 0], values[kept, 1], duality_gap)

    @classmethod
    def at(cls, coefficients: Floats, values: Floats, duality_gap: float = 0.0) -> "Arc":
        """The arc of one point."""
        return cls(coefficients[None], values[:1], values[1:], duality_gap)

    @property
    def values(self) -> Floats:
        return np.column_stack([self.f1, self.f2])


def exact_arc(design: Floats, observed: Floats) -> Arc:
    """The exact arc of a linear problem. `design` has full column rank and needs no intercept.

    Where least absolute deviations has many solutions, the arc starts at the one with least f2.

    >>> arc = exact_arc(np.ones((3, 1)), np.array([0.0, 1.0, 5.0]))
    >>> arc.coefficients[[0, -1], 0].round(6)  # from the median to the mean
    array([1., 2.])
    """
    whitened = whiten(design, observed)
    coefficients, penalty, bound = follow_path(whitened)
    values = objectives(design, observed, coefficients)
    if whitened.rmse == 0:
        return Arc.through(coefficients, values, 0.0)
    f1, f2 = values.T / whitened.rmse
    primal = (f1 * f1 + f2 * f2) / 2 + penalty * f1
    return Arc.through(coefficients, values, float(np.max(np.abs(1 - bound / primal))))


def arc_of(sample: TrainingArrays, centre: Floats) -> tuple[Arc, str]:
    """A problem's arc and its kind: "exact", "local" or "none". `centre` is least squares."""
    if sample.errors == "signed":
        gap, kind = (0.0, "exact") if sample.ratio is None else (np.nan, "none")
        return Arc.at(centre, sample.objectives(centre[None])[0], gap), kind
    if sample.ratio is None:
        return exact_arc(sample.design, sample.observed), "exact"
    return local_arc(sample.design, sample.observed, sample.ratio, centre), "local"


def least_absolute(
    design: Floats, observed: Floats, *, ratio: Floats | None = None, start: Floats | None = None
) -> Floats:
    """Coefficients with the least mean absolute error; of several, those with the least f2.

    For a ratio this is a local minimum, by repeated linearisation from least squares.
    """
    if ratio is None:
        return follow_path(whiten(design, observed))[0][-1]
    centre = least_squares(design, observed, ratio=ratio, start=start)
    return descend(design, observed, ratio, centre, least_absolute, power=1, tolerance=1e-9)


def local_arc(design: Floats, observed: Floats, ratio: Floats, centre: Floats) -> Arc:
    """An approximate arc for a ratio, whose least-squares coefficients are `centre`.

    The problem is linearised at each end of the arc, and the two exact arcs are blended so that
    each counts most near its own end. The duality gap is the larger of theirs.
    """
    first = least_absolute(design, observed, ratio=ratio, start=centre)
    left, right = (exact_arc(*linearise(design, observed, ratio, at)) for at in (first, centre))
    longer = max(left, right, key=lambda arc: len(arc.f1))
    share = _progress(longer)
    weight = share[:, None]
    blend = (1 - weight) * _at_progress(left, share) + weight * _at_progress(right, share)
    coefficients = np.vstack([first, blend[1:-1], centre])
    values = objectives(design, observed, coefficients, ratio=ratio)
    return Arc.through(coefficients, values, max(left.duality_gap, right.duality_gap))


def _progress(arc: Arc) -> Floats:
    """From 0 at the arc's first point to 1 at its last, in step with both objectives."""
    travelled = arc.f1 - arc.f1[0] + arc.f2[0] - arc.f2
    return travelled / (travelled[-1] or 1.0)


def _at_progress(arc: Arc, share: Floats) -> Floats:
    return interpolate_rows(share, _progress(arc), arc.coefficients)


def follow_path(whitened: Whitened) -> tuple[Floats, Floats, Floats]:
    """Coefficients along the path from least squares, the λ of each, and its dual bound.

    λ and the lower bound on MSE/2 + λ·MAE are for errors in units of `whitened.rmse`.
    """
    k, eyes = whitened.columns.shape
    stretches = [(np.zeros((1, k + 1)), np.array([0.5]))]
    path = _Path(whitened.columns, whitened.residual)
    while whitened.rmse > 0 and path.penalty < LAST_PENALTY * (1 - 1e-9):
        if len(stretches) > 1000 + eyes:
            raise RunError("The exact arc did not reach its end. Look for collinear predictors.")
        stretches.append(path.advance())
    points, bounds = (np.concatenate(parts) for parts in zip(*stretches, strict=True))
    return whitened.centre + points[:, 1:] @ whitened.axes, points[:, 0], bounds


class _Path:
    """The path, followed in stretches that each watch only the residuals nearest to zero."""

    def __init__(self, columns: Floats, residual: Floats) -> None:
        self.columns, self.residual = columns, residual
        self.jittered = residual + _jitter(len(residual))
        self.reach = np.sqrt(np.einsum("ji,ji->i", columns, columns)) + 1e-300
        self.sign = np.copysign(1.0, self.jittered)
        self.is_held = np.zeros(len(residual), dtype=bool)
        self.move, self.penalty = np.zeros(len(columns)), 0.0
        self.watched = self.fewest = 200 + 2 * len(columns) + int(4 * np.sqrt(len(residual)))

    def advance(self) -> tuple[Floats, Floats]:
        """The points (λ, d) of the next stretch, and their dual bounds."""
        k, eyes = self.columns.shape
        current = self.jittered - self.move @ self.columns
        distance = np.where(self.is_held, -1.0, np.abs(current) / self.reach)
        near, radius = _nearest_to_zero(distance, self.watched)
        columns, sign, is_held = (
            self.columns.take(near, axis=1),
            self.sign[near],
            self.is_held[near],
        )
        if radius < np.inf and (end := self._tied_end(columns, self.residual[near], current)):
            self.penalty = LAST_PENALTY
            return end

        far_sign = self.sign.copy()
        far_sign[near] = 0.0
        far_pull, far_gain = self.columns @ far_sign, far_sign @ self.residual
        room = 16 + _DUALS_PER_WALK // max(len(near), 500)
        points, duals = np.empty((room, k + 1)), np.empty((room, len(near)))
        count, knots = walk(
            columns,
            current[near],
            sign,
            is_held,
            far_pull + columns @ np.where(is_held, 0.0, sign),
            self.move,
            self.penalty,
            float(np.abs(current).mean()),
            eyes,
            radius,
            1 + eyes // 400,
            points,
            duals,
        )
        points, duals = points[:count], duals[:count].clip(-1, 1)
        # Copies of a held row stay near zero without crossing it, and can crowd out all others.
        is_idle = knots < 20 + self.fewest / 50
        self.watched = 2 * len(near) if is_idle else max(self.fewest, len(near) * 3 // 4)
        self.sign[near], self.is_held[near], self.penalty = sign, is_held, float(points[-1, 0])
        pull, gain = far_pull + duals @ columns.T, far_gain + duals @ self.residual[near]
        return points, _dual_bound(points[:, 0], pull, gain, eyes)

    def _tied_end(
        self, near_columns: Floats, near_residual: Floats, current: Floats
    ) -> tuple[Floats, Floats] | None:
        """The last point, if it is close by and fits all the watched rows exactly.

        Where thousands of outcomes are equal, the path spirals into such a point through
        hundreds of thousands of knots. Here it is solved for, and proved by its own dual.
        """
        gram = near_columns @ near_columns.T
        move, _, rank, _ = np.linalg.lstsq(gram, near_columns @ near_residual, rcond=1e-8)
        if rank < len(move) or np.abs(near_residual - move @ near_columns).max() > _JITTER:
            return None
        last = self.residual - move @ self.columns
        before, after = np.abs(current), np.abs(last)
        if max(before.mean() / after.mean(), after.std() / before.std()) > 1 + SPACING:
            return None
        is_tied = after <= _JITTER
        sign, tied = np.where(is_tied, 0.0, np.sign(last)), self.columns[:, is_tied]
        sign[is_tied] = -np.linalg.solve(tied @ tied.T, self.columns @ sign) @ tied
        if np.abs(sign).max() > 1:
            return None
        penalty = np.array([LAST_PENALTY])
        bound = _dual_bound(penalty, self.columns @ sign, sign @ self.residual, len(sign))
        return np.concatenate([penalty, move])[None], bound


def _dual_bound(penalty: Floats, pull: Floats, gain: Floats, eyes: int) -> Floats:
    """Any s in [−1, 1]ⁿ, with `pull` Qᵀs and `gain` sᵀe, bounds MSE/2 + λ·MAE from below."""
    return 0.5 + penalty * (gain - penalty * np.vecdot(pull, pull) / 2) / eyes


def _nearest_to_zero(distance: Floats, count: int) -> tuple[Ints, float]:
    """The rows worth watching, and how far the path can move before any other changes sign."""
    if count >= len(distance):
        return np.arange(len(distance)), np.inf
    order = np.argpartition(distance, count)
    return np.sort(order[:count]), float(distance[order[count]])


@lru_cache(maxsize=8)
def _jitter(eyes: int) -> Floats:
    return np.random.default_rng(0).uniform(-_JITTER, _JITTER, eyes)
