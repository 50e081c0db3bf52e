"""What the training eyes were like as a group, so that an eye unlike them can be told."""

from collections.abc import Collection
from typing import Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from moeaelp.arrays import Eyes, Floats
from moeaelp.methods.rules import columns, count
from moeaelp.targets import Saved

_RIDGE = 1e-3  # added to the correlations' diagonal, so that dependent columns do no harm
_RARE = 0.001  # the share of normally distributed eyes that lie past the limit
_MOST_MARKED = 0.01  # of the training eyes, whose tails are heavier than normal


def rounded(value: float, digits: int = 3) -> float:
    """To so many significant digits, which is too coarse to solve for one eye's values."""
    return float(f"{value:.{digits}g}")


class Likeness(Saved):
    """The training eyes' means and covariance, for the squared Mahalanobis distance.

    Row i of the triangle `whitening` combines the first i + 1 z-scores into a score of variance 1
    that is uncorrelated with the other rows'. An eye whose distance is over `limit` is unlike them.
    """

    names: tuple[str, ...]
    means: tuple[float, ...]
    sds: tuple[PositiveFloat, ...]
    whitening: tuple[tuple[float, ...], ...]
    limit: float = Field(gt=0)

    @classmethod
    def of(cls, eyes: Eyes, names: tuple[str, ...]) -> "Likeness":
        from scipy.special import fdtri

        names = tuple(name for name in names if np.ptp(eyes[name]))
        values, size, width = columns(eyes, names), count(eyes), len(names)
        means, sds = values.mean(axis=0), values.std(axis=0)
        scores = (values - means) / sds
        correlation = scores.T @ scores / size + _RIDGE * np.eye(width)
        whitening = np.linalg.inv(np.linalg.cholesky(correlation))
        spare = max(size - width, 2)
        limit = width * (size + 1) / spare * fdtri(width, spare, 1 - _RARE) if width else 1.0
        distances = np.sum((scores @ whitening.T) ** 2, axis=1)
        places = (2 - np.floor(np.log10(sds))).astype(int).tolist()
        return cls(
            names=names,
            means=tuple(map(round, means.tolist(), places)),
            sds=tuple(rounded(sd) for sd in sds),
            whitening=tuple(tuple(row[: i + 1].round(2) + 0.0) for i, row in enumerate(whitening)),
            limit=rounded(max(limit, np.quantile(distances, 1 - _MOST_MARKED)), 2),
        )

    @model_validator(mode="after")
    def _whole(self) -> Self:
        width = len(self.names)
        rows = [len(row) for row in self.whitening]
        if {len(self.means), len(self.sds)} != {width} or rows != list(range(1, width + 1)):
            raise ValueError("the sizes do not agree")
        return self

    @property
    def triangle(self) -> Floats:
        """`whitening` for differences from the means, in place of z-scores."""
        triangle = np.zeros((len(self.names),) * 2)
        for i, row in enumerate(self.whitening):
            triangle[i, : i + 1] = row
        return triangle / self.sds

    def distance(self, eyes: Eyes) -> Floats:
        """Squared, so that its mean over the training eyes is the number of measurements."""
        return np.sum(((columns(eyes, self.names) - self.means) @ self.triangle.T) ** 2, axis=1)

    def regression(self, name: str, on: Collection[str]) -> tuple[dict[str, float], float]:
        """The slopes of one measurement on others in the training eyes, and the SD about them."""
        root = np.linalg.pinv(self.triangle)
        covariance, own = root @ root.T, self.names.index(name)
        given = [i for i, other in enumerate(self.names) if other in on and i != own]
        slopes = np.linalg.lstsq(covariance[np.ix_(given, given)], covariance[given, own])[0]
        left = covariance[own, own] - slopes @ covariance[given, own]
        return dict(zip([self.names[i] for i in given], slopes.tolist(), strict=True)), left**0.5
