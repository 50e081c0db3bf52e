"""Prediction intervals whose width follows the eye. They hold no number that belongs to one eye.

An eye's variance is modelled up to one factor. That factor is conformal: it is the quantile of the
cross-validated errors, each divided by its own eye's modelled SD, so no shape is assumed for them.
"""

from collections.abc import Callable
from typing import Literal

import numpy as np
from pydantic import Field, NonNegativeFloat

from moeaelp.arrays import Eyes, Floats
from moeaelp.methods.model import Model
from moeaelp.methods.priors.calibration import POSITION_SHARE, USUAL_SLOPE, relative_variance
from moeaelp.methods.rules import PerLens, count, lens_groups
from moeaelp.methods.uncertainty.likeness import Likeness, rounded
from moeaelp.targets import Saved

_SHARES = np.linspace(0.05, 0.85, 17)
_SHARE_SD = 0.2  # of the prior about POSITION_SHARE
_TAIL_FREEDOM = 6  # of the Student's t by which the shares are compared
# An eye at the limit of likeness has this much more variance, since no line holds for ever.
_UNLIKE = 0.25
# The formulas disagree by about this many dioptres for each mm outside the ordinary lengths.
_ORDINARY_LENGTHS, _DOUBT_PER_MM = (22.0, 25.0), 0.12
_DOUBT_THAT_STAYS = 0.007  # D² for each such mm, however many eyes train
_LENGTHS = np.array([14, 20, 22, 25, 26.5, 28, 30, 33, 40])


class ScaledIntervals(Saved):
    """The half-width is `multiplier` times the root of

        noise · (1 + lens + d/eyes + (d/limit)²/4) + by_length,

    where d is the squared distance of `likeness`, and noise is 1 − share + share·(slope/1.35)² for
    the refraction's slope in the position. `multiplier` is None if too few eyes were seen.
    """

    kind: Literal["scaled"] = "scaled"
    coverage: float = Field(gt=0, lt=1)
    multiplier: NonNegativeFloat | None
    share: float = Field(ge=0, lt=1)
    lens: PerLens  # 1 over the training eyes of each
    eyes: int = Field(gt=0)
    likeness: Likeness
    by_length: tuple[tuple[float, NonNegativeFloat], ...]  # (mm, variance), joined by lines

    @classmethod
    def of(cls, model: Model, eyes: Eyes, errors: Floats, coverage: float) -> "ScaledIntervals":
        """`errors` are those of the training `eyes`, each from a refit that left it out."""
        size, (lenses, group) = count(eyes), lens_groups(eyes)
        by_lens = zip(lenses, np.bincount(group).tolist(), strict=False)
        sd = 1.25 * float(np.abs(errors).clip(max=np.quantile(np.abs(errors), 0.95)).mean())
        is_refraction = model.target.is_refraction and sd > 0
        found = cls(
            coverage=coverage,
            multiplier=None,
            share=0.0,
            lens=PerLens(
                pooled=rounded(1 / size, 2), lenses={n: rounded(1 / k, 2) for n, k in by_lens}
            ),
            eyes=size,
            likeness=Likeness.of(eyes, model.needs),
            by_length=_doubt_by_length(model, eyes["al"], sd) if is_refraction else (),
        )
        # An eye lies farther from the others than from a group that includes it.
        distance = found.likeness.distance(eyes)
        distance /= np.maximum(1 - (1 + distance) / size, 0.2)
        if is_refraction:
            variances = found._variance(model, eyes, distance, _SHARES[:, None])
            found = found.model_copy(update={"share": _likeliest_share(errors, variances)})
        if coverage * (size + 1) > size + 1e-9:
            return found
        sizes = np.abs(errors) / np.sqrt(found._variance(model, eyes, distance, found.share))
        multiplier = rounded(np.quantile(sizes, coverage, method="weibull"))
        return found.model_copy(update={"multiplier": multiplier})

    @property
    def needs(self) -> tuple[str, ...]:
        return self.likeness.names

    def bounds(self, model: Model, eyes: Eyes) -> tuple[Floats, Floats]:
        """Low and high for each eye's outcome; NaN if too few eyes were seen."""
        variance = self._variance(model, eyes, self.likeness.distance(eyes), self.share)
        reach = (np.nan if self.multiplier is None else self.multiplier) * np.sqrt(variance)
        centre = model.predict(eyes)
        return centre - reach, centre + reach

    def _variance(
        self, model: Model, eyes: Eyes, distance: Floats, share: float | Floats
    ) -> Floats:
        unlike = distance / self.eyes + _UNLIKE * (distance / self.likeness.limit) ** 2
        variance = 1 + self.lens.at(eyes) + unlike
        if not self.by_length:
            return variance
        noise = relative_variance(model.target.slope(eyes, model.position(eyes)), share)
        return noise * variance + np.interp(eyes["al"], *np.transpose(self.by_length))

    def sheet_reach(self, distance: str, lens: str, slope: str, cell: Callable[[str], str]) -> str:
        """The half-width as a spreadsheet formula, from the cells that hold its parts.

        `distance` holds `likeness.distance`, and `lens` the eye's value of `self.lens`.
        `slope` is read only for a refraction.
        """
        if self.multiplier is None:
            return "NA()"
        limit = self.likeness.limit
        variance = f"(1+{lens}+{distance}/{self.eyes}+{_UNLIKE}*({distance}/{limit!r})^2)"
        if self.by_length:
            lengths, values = np.transpose(self.by_length)
            bends = np.diff([0, *np.diff(values) / np.diff(lengths), 0])
            noise = f"{1 - self.share!r}+{self.share!r}*({slope}/{USUAL_SLOPE})^2"
            variance += f"*({noise})+{values[0]}"
            for knot, bend in zip(lengths.tolist(), bends.tolist(), strict=True):
                variance += f"{bend:+}*MAX({cell('al')}-{knot!r},0)"
        return f"{self.multiplier!r}*SQRT({variance})"


def _doubt_by_length(model: Model, al: Floats, sd: float) -> tuple[tuple[float, float], ...]:
    """How wrong the optics may be at each length, as a variance over the noise's.

    It starts as the formulas' disagreement. Where the optics is learned, each training eye that is
    long (or short) as well takes some of it away.
    """

    def beyond_ordinary(lengths: Floats) -> Floats:
        return lengths - np.clip(lengths, *_ORDINARY_LENGTHS)

    is_learned = model.target.optics is not None and model.target.optics.learned
    doubts = []
    for beyond in beyond_ordinary(_LENGTHS):
        doubt = (_DOUBT_PER_MM * beyond / sd) ** 2
        if is_learned and beyond:
            alike = np.sum(np.clip(beyond_ordinary(al) / beyond, 0, 1) ** 2)
            doubt = doubt / (1 + doubt * alike) + _DOUBT_THAT_STAYS * abs(beyond) / sd**2
        doubts.append(rounded(doubt, 2))
    return tuple(zip(_LENGTHS.tolist(), doubts, strict=True))


def _likeliest_share(errors: Floats, variances: Floats) -> float:
    """The posterior mean over _SHARES, each of which has a row of `variances`."""
    scales = np.sqrt(variances)
    sizes = np.abs(errors) / scales
    scales *= 1.1 * np.minimum(sizes, np.quantile(sizes, 0.99)).mean(axis=1, keepdims=True)
    misfit = (_TAIL_FREEDOM + 1) / 2 * np.log1p((errors / scales) ** 2 / _TAIL_FREEDOM)
    log_chance = -np.sum(misfit + np.log(scales), axis=1)
    log_chance -= ((_SHARES - POSITION_SHARE) / _SHARE_SD) ** 2 / 2
    return round(float(np.average(_SHARES, weights=np.exp(log_chance - log_chance.max()))), 2)
