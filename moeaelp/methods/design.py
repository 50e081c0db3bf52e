"""The design matrix that every linear method fits: an intercept for each lens, then predictors."""

from dataclasses import dataclass, replace

import numpy as np

from moeaelp.arrays import Eyes, Floats
from moeaelp.methods.rules import Linear, PerLens, columns, count, informed_lenses, lens_groups
from moeaelp.optics.interface import TYPICAL_POSITION
from moeaelp.search.least_squares import least_squares
from moeaelp.search.objectives import objectives
from moeaelp.search.whitening import linearise
from moeaelp.targets import Target

_DEPENDENT = 1e-7  # the share of a column's spread that the earlier columns leave unexplained


def dependent_columns(matrix: Floats) -> list[int]:
    """The columns that are zero, or linear in the independent columns before them."""
    kept = list(range(matrix.shape[1]))
    dependent: list[int] = []
    triangle = np.asarray(np.linalg.qr(matrix, mode="r"))
    norms = np.linalg.norm(triangle, axis=0)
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
    """Columns: ones, an indicator for each of `lenses` but the first, then `kept`."""

    predictors: tuple[str, ...]
    kept: tuple[str, ...]
    lenses: tuple[str, ...]
    lens_shares: Floats
    matrix: Floats
    observed: Floats
    ratio: Floats | None
    least_squares: Floats  # the coefficients of least squared error, on the outcome's scale

    @classmethod
    def of(cls, eyes: Eyes, target: Target, predictors: tuple[str, ...]) -> "Design":
        lenses, group = lens_groups(eyes)
        slope = target.typical_slope(eyes)
        informed = np.flatnonzero(informed_lenses(group, slope))
        sizes = np.bincount(group)[informed]
        shares = sizes / sizes.sum()
        names = tuple(lenses[i] for i in informed) if lenses else ()
        intercepts, values = _intercepts(eyes, names, shares), columns(eyes, predictors)
        dependent = dependent_columns(slope[:, None] * np.hstack([intercepts, centred(values)]))
        kept = [i for i in range(len(predictors)) if i + intercepts.shape[1] not in dependent]
        matrix, observed = np.hstack([intercepts, values[:, kept]]), target.observed(eyes)

        coefficients = np.zeros(matrix.shape[1])
        coefficients[0] = TYPICAL_POSITION
        rough = target.ratio(eyes, matrix @ coefficients)
        coefficients = least_squares(matrix, observed, ratio=rough, start=coefficients)
        # A traced eye's ratio holds only near the position at which it was taken.
        ratio = target.ratio(eyes, matrix @ coefficients)
        if ratio is not None and rough is not None and (ratio != rough).any():
            coefficients = least_squares(matrix, observed, ratio=ratio, start=coefficients)
        kept_names = tuple(predictors[i] for i in kept)
        return cls(predictors, kept_names, names, shares, matrix, observed, ratio, coefficients)

    @property
    def intercepts(self) -> int:
        return len(self.lens_shares)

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
        ratio = target.ratio(eyes, matrix @ self.least_squares)
        return objectives(matrix, target.observed(eyes), coefficients, ratio=ratio, errors=errors)

    def terms(self, coefficients: Floats) -> tuple[Floats, Floats, dict[str, Floats]]:
        """The pooled intercept, each lens's, and each predictor's slope, on the last axis."""
        by_lens = coefficients[..., : self.intercepts].copy()
        by_lens[..., 1:] += by_lens[..., :1]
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
        linear = self.linearised()
        basis = np.linalg.qr(linear.matrix[:, : self.intercepts])[0]
        both = np.column_stack([linear.matrix[:, self.intercepts :], linear.observed])
        both -= basis @ (basis.T @ both)
        return both[:, :-1], both[:, -1]

    def with_intercepts(self, slopes: Floats) -> Floats:
        """All coefficients, with the intercepts that suit `slopes` best."""
        linear, first = self.linearised(), self.intercepts
        rest = linear.observed - linear.matrix[:, first:] @ slopes
        return np.concatenate([np.linalg.lstsq(linear.matrix[:, :first], rest)[0], slopes])


def _intercepts(eyes: Eyes, lenses: tuple[str, ...], shares: Floats) -> Floats:
    indicators = [
        PerLens(pooled=share, lenses={other: other == lens for other in lenses}).at(eyes)
        for lens, share in zip(lenses[1:], shares[1:], strict=True)
    ]
    return np.column_stack([np.ones(count(eyes)), *indicators])
