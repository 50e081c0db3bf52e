"""Learning the optics from the training eyes, together with a position that is linear in them."""

from dataclasses import dataclass, replace

import numpy as np

from moeaelp.arrays import Eyes, Floats
from moeaelp.methods.priors.equation_family import EquationFamily
from moeaelp.methods.priors.formula_prior import formula_prior
from moeaelp.methods.priors.reference_eyes import BIOMETRY_SD
from moeaelp.methods.priors.source import SourceEquation
from moeaelp.methods.rules import count, lens_groups, remembered
from moeaelp.optics.interface import TYPICAL_POSITION
from moeaelp.stats.robust_regression import Intercepts, robust_fit
from moeaelp.targets import REFRACTION, Target

# The part of an ordinary eye's error variance that comes from where the lens settles. It grows with
# the square of the refraction's slope in the position; the rest is the same in every eye.
POSITION_SHARE = 0.4
USUAL_SLOPE = 1.35  # D/mm
MOST_MOVE = 0.0075  # D; the most by which one eye of 60 or more moves the others' refractions (RMS)
_USUAL_SD = 0.4  # D
_LENS_PENALTY = 0.01  # (D/mm)²; keeps a lens whose powers are all near 0 with the others
_MOST_PREDICTORS = 100


@dataclass(frozen=True)
class Calibration:
    """The posterior of one equation. `covariance` is of the optics' terms, then the slopes."""

    family: EquationFamily
    target: Target  # with the learned optics
    member: Floats
    covariance: Floats
    weights: Floats  # of each eye, for its noise and for how far it is trusted
    sd: float

    @property
    def slopes(self) -> Floats:
        return self.member[len(self.family.terms) :]

    def of_optics(self, eyes: Eyes) -> tuple[Floats, Floats]:
        """Each refraction's derivatives in the optics' terms, and the covariance of those terms."""
        first, level = len(self.family.terms), np.full(count(eyes), TYPICAL_POSITION)
        derivatives = self.family.tangent(eyes, self.member, level)[2]
        return derivatives[:, :first], self.covariance[:first, :first]

    def slope_covariance(self, predictors: tuple[str, ...]) -> Floats:
        """Of these predictors' slopes, once the optics and the other slopes are fixed."""
        own = [len(self.family.terms) + self.family.predictors.index(n) for n in predictors]
        return np.linalg.inv(np.linalg.inv(self.covariance)[np.ix_(own, own)])


def with_learned_optics(
    eyes: Eyes, target: Target, predictors: tuple[str, ...], source: SourceEquation | None = None
) -> Target:
    """`target`, with the numbers of its optics if those are to be learned."""
    if target.optics is None or not target.optics.awaits_learning:
        return target
    if len(predictors) > _MOST_PREDICTORS:
        predictors = tuple(name for name in predictors if name in BIOMETRY_SD)
    return calibrate(eyes, target, predictors, source).target


def calibrate(
    eyes: Eyes, target: Target, predictors: tuple[str, ...], source: SourceEquation | None = None
) -> Calibration:
    key = "calibration", target, predictors
    return remembered(eyes, key, lambda: _calibrate(eyes, target, predictors, source))


def relative_variance(slope: Floats, share: float | Floats = POSITION_SHARE) -> Floats:
    """The variance of the noise in an eye with this slope, over that in an ordinary eye."""
    return 1 - share + share * (slope / USUAL_SLOPE) ** 2


def _calibrate(
    eyes: Eyes, target: Target, predictors: tuple[str, ...], source: SourceEquation | None
) -> Calibration:
    assert target.optics is not None
    measured = tuple(name for name in ("lt", "r_back") if name in predictors)
    family = EquationFamily(target.optics, predictors, measured)
    prior, level = formula_prior(family, eyes, source), np.full(count(eyes), TYPICAL_POSITION)
    if target.train_on:  # the position was measured, so only the optics is left to learn
        family, level = replace(family, predictors=()), eyes[target.train_on]
        prior = prior.marginal(family.size)
    member, group = prior.means[0], lens_groups(eyes)[1]
    most_move = MOST_MOVE * max(1, 60 / count(eyes))
    scale = 1 / np.sqrt(relative_variance(target.typical_slope(eyes)))
    start = np.ones(count(eyes)), _USUAL_SD
    for turn in range(3):
        predicted, slope, matrix = family.tangent(eyes, member, level)
        both = scale[:, None] * np.column_stack(
            [matrix, eyes[REFRACTION] - predicted + matrix @ member]
        )
        lenses = Intercepts(group, scale * slope, _LENS_PENALTY)
        if turn:  # the first turn only brings each lens near its place
            fit = robust_fit(both[:, :-1], both[:, -1], lenses, prior.posterior, start, most_move)
            member, start = fit.coefficients, (fit.weights, fit.sd)
        unexplained = both @ np.append(-member, 1)
        level = level + np.clip(lenses.fit(unexplained[:, None], start[0])[group, 0], -2, 2)
    optics = family.optics_of(member, eyes)
    learned = Target(name=target.name, optics=optics, train_on=target.train_on)
    return Calibration(family, learned, member, fit.covariance, fit.weights * scale**2, fit.sd)
