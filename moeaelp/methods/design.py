"""The design matrix that every linear method fits: an intercept for each lens, then predictors."""

from dataclasses import dataclass, replace

import numpy as np

from moeaelp.arrays import Eyes, Floats, Ints
from moeaelp.methods.rules import Linear, PerLens, columns, count, informed_lenses, lens_groups
from moeaelp.optics.interface import TYPICAL_POSITION
from moeaelp.search.least_squares import least_squares
from moeaelp.search.objectives import objectives, outcome_and_slope
from moeaelp.search.whitening import linearise
from moeaelp.stats.robust_regression import Intercepts
from moeaelp.targets import Target

# A column for each of more lenses would make the search's cost grow with their cube.
MOST_FREE_LENSES = 12
_DEPENDENT = 1e-7  # the share of a column's spread that the earlier columns leave unexplained


def dependent_columns(matrix: Floats, norms: Floats | None = None) -> list[int]:
    """The columns that are zero, or linear in the independent columns before them.

    Each is judged against its norm, or against `norms` if a part has already been taken out.
    """
    kept = list(range(matrix.shape[1]))
    dependent: list[int] = []
    triangle = np.asarray(np.linalg.qr(matrix, mode="r"))
    norms = np.linalg.norm(triangle, axis=0) if norms is None else norms
    while True:
        left = np.zeros(len(kept))
        left[: len(triangle)] = np.abs(np.diag(np.linalg.qr(triangle[:, kept], mode="r")))
        short = np.flatnonzero(left <= _DEPENDENT * norms[kept])
        if not len(short):
            return dependent
        dependent.append(kept.pop(short[0]))


def centred(values: Floats) -> Floats:
    """Columns less their means; a constant column becomes exactly zero."""
    shifted = values - values[0]
    return shifted - shifted.mean(axis=0)


@dataclass(frozen=True)
class Design:
    """Columns: ones, an indicator for each of `lenses` but the first, then `kept`.

    With more than MOST_FREE_LENSES there are no indicators. Each lens's difference from the pooled
    intercept is then `held` at its least-squares value, and is part of `observed` or of `ratio`.
    """

    predictors: tuple[str, ...]
    kept: tuple[str, ...]
    lenses: tuple[str, ...]  # those with an intercept of their own
    lens_shares: Floats
    held: PerLens
    matrix: Floats
    observed: Floats
    ratio: Floats | None
    least_squares: Floats  # the coefficients of least squared error, on the outcome's scale
    by_lens: Intercepts  # of every lens in the eyes, with the slopes at least squares
    informed: Ints  # the places of `lenses` among those

    @classmethod
    def of(cls, eyes: Eyes, target: Target, predictors: tuple[str, ...]) -> "Design":
        lenses, group = lens_groups(eyes)
        slope, values = target.typical_slope(eyes), columns(eyes, predictors)
        informed = np.flatnonzero(informed_lenses(group, slope))
        sizes = np.bincount(group)[informed]
        shares = sizes / sizes.sum()
        names = tuple(lenses[i] for i in informed) if lenses else ()
        spread = slope[:, None] * centred(values)
        within = Intercepts(group, slope).remove(spread, np.ones(len(slope)))
        dependent = dependent_columns(within, np.linalg.norm(spread, axis=0))
        kept = [i for i in range(len(predictors)) if i not in dependent]

        held = PerLens()
        if len(names) > MOST_FREE_LENSES:
            levels = _least_squares_levels(eyes, target, values[:, kept], group)[informed]
            held = PerLens(lenses=dict(zip(names, levels - levels @ shares, strict=True)))
        matrix = np.hstack([_intercepts(eyes, names, shares), values[:, kept]])
        coefficients = np.zeros(matrix.shape[1])
        coefficients[0] = TYPICAL_POSITION
        observed, rough = _problem(eyes, target, matrix @ coefficients, held)
        coefficients = least_squares(matrix, observed, ratio=rough, start=coefficients)
        # A traced eye's ratio holds only near the position at which it was taken.
        _, ratio = _problem(eyes, target, matrix @ coefficients, held)
        if ratio is not None and rough is not None:
            if (ratio != rough).any():
                coefficients = least_squares(matrix, observed, ratio=ratio, start=coefficients)
            slope = outcome_and_slope(ratio, matrix @ coefficients)[1]
        return cls(
            predictors=predictors,
            kept=tuple(predictors[i] for i in kept),
            lenses=names,
            lens_shares=shares,
            held=held,
            matrix=matrix,
            observed=observed,
            ratio=ratio,
            least_squares=coefficients,
            by_lens=Intercepts(group, slope),
            informed=informed,
        )

    @property
    def intercepts(self) -> int:
        """How many columns come before the predictors."""
        return self.matrix.shape[1] - len(self.kept)

    @property
    def freedom(self) -> int:
        """The number of eyes, less one for each lens's intercept."""
        return len(self.observed) - len(self.lens_shares)

    @property
    def notices(self) -> list[str]:
        return [
            f"{name} is constant, or linear in other columns, in the training eyes, so its "
            "coefficient is 0."
            for name in self.predictors
            if name not in self.kept
        ]

    def objectives_on(
        self, eyes: Eyes, target: Target, coefficients: Floats, errors: str
    ) -> Floats:
        """f1 and f2 of each row of `coefficients` on other eyes. A lens not seen here is pooled."""
        intercepts = _intercepts(eyes, self.lenses, self.lens_shares)
        matrix = np.hstack([intercepts, columns(eyes, self.kept)])
        observed, ratio = _problem(eyes, target, matrix @ self.least_squares, self.held)
        return objectives(matrix, observed, coefficients, ratio=ratio, errors=errors)

    def terms(self, coefficients: Floats) -> tuple[Floats, Floats, dict[str, Floats]]:
        """The pooled intercept, each lens's, and each predictor's slope, on the last axis."""
        by_lens = coefficients[..., : self.intercepts].copy()
        by_lens[..., 1:] += by_lens[..., :1]
        if self.held.lenses:
            by_lens = by_lens + list(self.held.lenses.values())
        pooled = by_lens @ self.lens_shares
        slopes = dict(zip(self.kept, coefficients[..., self.intercepts :].T, strict=True))
        return pooled, by_lens, {name: slopes.get(name, 0 * pooled + 0) for name in self.predictors}

    def rule(self, coefficients: Floats) -> Linear:
        pooled, by_lens, slopes = self.terms(coefficients)
        lenses = dict(zip(self.lenses, by_lens.tolist(), strict=False))
        return Linear(
            intercept=PerLens(pooled=float(pooled), lenses=lenses),
            coefficients={name: float(slope) for name, slope in slopes.items()},
        )

    def linearised(self) -> "Design":
        """The linear problem that is tangent to this one at its least-squares solution."""
        matrix, observed = linearise(self.matrix, self.observed, self.ratio, self.least_squares)
        return replace(self, matrix=matrix, observed=observed, ratio=None)

    def beyond_intercepts(self) -> tuple[Floats, Floats]:
        """The linearised predictors and outcome, less what the intercepts alone explain."""
        both = self.by_lens.remove(np.column_stack(self.tangent()), np.ones(len(self.observed)))
        return both[:, :-1], both[:, -1]

    def tangent(self) -> tuple[Floats, Floats]:
        """The linearised predictors and outcome. `by_lens` stands for the intercepts."""
        linear = self.linearised()
        return linear.matrix[:, self.intercepts :], linear.observed

    def weighted_rule(self, slopes: Floats, weights: Floats, shift: float = 0.0) -> Linear:
        """`slopes`, with the intercepts of least weighted squared error, each moved by `shift`."""
        predictors, outcome = self.tangent()
        levels = self.by_lens.fit((outcome - predictors @ slopes)[:, None], weights)
        levels = levels[self.informed, 0] + shift + (list(self.held.lenses.values()) or 0)
        lenses = dict(zip(self.lenses, levels.tolist(), strict=False))
        return Linear(
            intercept=PerLens(pooled=float(levels @ self.lens_shares), lenses=lenses),
            coefficients=dict.fromkeys(self.predictors, 0.0)
            | dict(zip(self.kept, slopes.tolist(), strict=True)),
        )

    def with_intercepts(self, slopes: Floats) -> Floats:
        """All coefficients, with the intercepts that suit `slopes` best."""
        linear, first = self.linearised(), self.intercepts
        rest = linear.observed - linear.matrix[:, first:] @ slopes
        return np.concatenate([np.linalg.lstsq(linear.matrix[:, :first], rest)[0], slopes])


def _intercepts(eyes: Eyes, lenses: tuple[str, ...], shares: Floats) -> Floats:
    free = range(1, len(lenses) if len(lenses) <= MOST_FREE_LENSES else 1)
    indicators = [
        PerLens(pooled=shares[i], lenses={other: other == lenses[i] for other in lenses}).at(eyes)
        for i in free
    ]
    return np.column_stack([np.ones(count(eyes)), *indicators])


def _problem(
    eyes: Eyes, target: Target, position: Floats, held: PerLens
) -> tuple[Floats, Floats | None]:
    """The observations and the ratio, for a position to which `held` is yet to be added."""
    shift = held.at(eyes)
    ratio = target.ratio(eyes, position + shift)
    if ratio is None:
        return target.observed(eyes) - shift, None
    if held.lenses:
        for constant, linear, square in (ratio[:3], ratio[3:]):
            constant += shift * (linear + shift * square)
            linear += 2 * shift * square
    return target.observed(eyes), ratio


def _least_squares_levels(eyes: Eyes, target: Target, values: Floats, group: Ints) -> Floats:
    """Each lens's intercept in the least-squares fit, by Gauss-Newton with no indicator columns."""
    values, observed, ones = centred(values), target.observed(eyes), np.ones(len(group))
    position = np.full(len(group), TYPICAL_POSITION)
    for _ in range(4 if target.is_refraction else 1):
        slope = target.slope(eyes, position)
        aim = observed - target.outcome(eyes, position) + slope * position
        both, lenses = np.column_stack([slope[:, None] * values, aim]), Intercepts(group, slope)
        rest = lenses.remove(both, ones)
        slopes = np.linalg.lstsq(rest[:, :-1], rest[:, -1])[0]
        levels = lenses.fit(both, ones) @ np.append(-slopes, 1)
        # A lens whose powers are all near 0 can be sent far outside the eye.
        position = np.clip(levels[group] + values @ slopes, 0, 2 * TYPICAL_POSITION)
    return levels
