"""What the published formulas know, as a prior for an equation's optics and slopes.

Each formula becomes the member of the equation's family that predicts most like it on the reference
eyes. The prior is centred on their weighted mean and, less firmly, on each of them. It is wide
where they disagree, and everywhere by as much as lenses and biometers plausibly differ.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from moeaelp.arrays import Eyes, Floats, take
from moeaelp.methods.priors.equation_family import EquationFamily
from moeaelp.methods.priors.reference_eyes import BIOMETRY_SD, reference_eyes
from moeaelp.methods.priors.source import SOURCE_SHARE, SourceEquation
from moeaelp.methods.rules import columns
from moeaelp.optics.formulas import FORMULAS
from moeaelp.optics.formulas.formula import TYPICAL_A
from moeaelp.optics.formulas.srkt import MM_PER_A
from moeaelp.optics.interface import TYPICAL_POSITION
from moeaelp.stats.mixture_prior import MixturePrior
from moeaelp.stats.robust_regression import Intercepts

# Most of the weight goes to the three that were made to mend the older ones' known faults.
FORMULA_WEIGHTS = {
    "castrop": 0.40,
    "haigis-triple": 0.15,
    "holladay1-wk": 0.15,
    "haigis": 0.08,
    "t2": 0.08,
    "srkt": 0.05,
    "holladay1": 0.05,
    "hoffer-q": 0.04,
}
CONSENSUS_SHARE = 0.6  # of the prior's weight; the single formulas share the rest

# How far a clinic may depart from every formula, as an SD for each term of the optics.
OPTICS_SD = {
    "offset": 0.15,  # D: the length of the refracting lane, and the refractionist
    "length": 0.05,  # mm
    "al": 0.01,  # mm for each mm, as the next four
    "short": 0.03,
    "long": 0.02,
    "very long": 0.04,
    "lt": 0.02,
    "front": 1.0,  # of the 333 in 333/r
    "back": 10.0,  # of the 40 in −40/r
}
# The position, in mm for one SD of a measurement. Optimised Haigis slopes differ between lenses by
# 0.03 mm for an SD of depth, and 0.06 mm for an SD of length.
POSITION_SD = 0.06
# The data choose among these: multiples of the whole spread, and the position's SD for a predictor
# that no formula uses. Each has its weight.
SCALES = {0.5: 0.35, 1.0: 0.55, 2.5: 0.1}
OTHER_PREDICTOR_SD = {0.012: 0.55, 0.04: 0.35, 0.15: 0.1}
_ALWAYS_OPEN = ("long", "very long")  # agreement in ordinary eyes says little about long ones
# These three move nearly all eyes alike, so they can stand in for each other. In a match, one SD of
# any of them costs as much as missing one reference eye by _FIRMLY D; of another term, _LIGHTLY D.
_LEVELS = ("offset", "length", "front")
_FIRMLY, _LIGHTLY = 0.2, 0.03


def formula_prior(
    family: EquationFamily, eyes: Eyes, source: SourceEquation | None = None
) -> MixturePrior:
    """The first mean is the formulas' consensus. With `source`, the last is that equation."""
    known = replace(family, predictors=tuple(n for n in family.predictors if n in BIOMETRY_SD))
    first = len(family.terms)
    is_known = np.array([True] * first + [n in BIOMETRY_SD for n in family.predictors], dtype=bool)
    members = _formulas_as_members(known)
    weights = np.array(list(FORMULA_WEIGHTS.values()))
    consensus = weights @ members
    means = np.zeros((1 + len(members), family.size))
    means[:, is_known] = np.vstack([consensus, members])
    shares = np.array([CONSENSUS_SHARE, *(1 - CONSENSUS_SHARE) * weights])

    spread = np.zeros((family.size, family.size))
    disagreement = ((members - consensus).T * weights) @ (members - consensus)
    spread[np.ix_(is_known, is_known)] = disagreement + np.diag(_departures(known) ** 2)
    open_anyway, other = np.zeros((2, family.size))
    open_anyway[:first] = np.isin(family.terms, _ALWAYS_OPEN) * np.diag(spread)[:first]
    variance = columns(eyes, family.predictors).var(axis=0)
    other[first:] = np.where(is_known[first:], 0, 1 / np.where(variance > 1e-24, variance, 1))
    other_sds = OTHER_PREDICTOR_SD if other.any() else {0.0: 1.0}
    covariances = [
        scale**2 * spread + np.diag(open_anyway + sd**2 * other)
        for scale in SCALES
        for sd in other_sds
    ]
    chances = np.outer(list(SCALES.values()), list(other_sds.values())).ravel()
    if source:
        borrowed = np.append(np.zeros(first), source.slopes_of(family.predictors, BIOMETRY_SD))
        borrowed[is_known] = nearest_member(known, source.refraction(reference_eyes()))
        means = np.vstack([means, borrowed])
        shares = np.append((1 - SOURCE_SHARE) * shares, SOURCE_SHARE)
    return MixturePrior(means, np.array(covariances), np.outer(chances, shares))


def _departures(family: EquationFamily) -> Floats:
    slopes = [POSITION_SD / BIOMETRY_SD[name] for name in family.predictors]
    return np.array([*(OPTICS_SD[term] for term in family.terms), *slopes])


@lru_cache(maxsize=16)
def _formulas_as_members(family: EquationFamily) -> Floats:
    eyes = reference_eyes()
    refractions = []
    for name in FORMULA_WEIGHTS:
        formula = FORMULAS[name]
        position = formula.position(eyes, formula.starting_constants({}))
        if "a_constant" in family.predictors:
            position = position + MM_PER_A * (eyes["a_constant"] - TYPICAL_A)
        refractions.append(formula.optics.refraction(eyes, position, eyes["iol_power"]))
    return np.array([nearest_member(family, refraction) for refraction in refractions])


def nearest_member(family: EquationFamily, refraction: Floats) -> Floats:
    """The member that comes nearest to `refraction` in the reference eyes, by Gauss-Newton."""
    eyes = reference_eyes()
    member: Floats = np.zeros(family.size)
    level = np.full(len(refraction), TYPICAL_POSITION)
    solved = np.isfinite(family.tangent(eyes, member, level)[0])  # a lens table may lack a power
    eyes, refraction, level = take(eyes, solved), refraction[solved], level[solved]
    is_level = [term in _LEVELS for term in family.terms] + [False] * len(family.predictors)
    penalty = np.diag((np.where(is_level, _FIRMLY, _LIGHTLY) / _departures(family)) ** 2)
    ones, group = np.ones(len(level)), np.zeros(len(level), dtype=np.int64)
    for _ in range(3 if solved.any() else 0):
        predicted, slope, matrix = family.tangent(eyes, member, level)
        both = np.column_stack([matrix, refraction - predicted + matrix @ member])
        intercept = Intercepts(group, slope)
        rest = intercept.remove(both, ones)
        products = rest[:, :-1].T @ rest
        member = np.asarray(np.linalg.solve(products[:, :-1] + penalty, products[:, -1]))
        level = level + intercept.fit(both, ones)[0] @ np.append(-member, 1)
    return member
