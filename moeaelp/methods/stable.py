"""pareto-stable: the mean of the exact arc, with doubtful eyes weighted down, and then shrunk."""

from typing import NamedTuple

import numpy as np

from moeaelp.arrays import Eyes, Floats
from moeaelp.methods.design import Design, centred
from moeaelp.methods.fitted import FittedMethod
from moeaelp.methods.method import Fit
from moeaelp.methods.model import Model
from moeaelp.methods.priors.calibration import calibrate
from moeaelp.methods.rules import Linear, columns
from moeaelp.search.arc import exact_arc
from moeaelp.search.choosing import choose
from moeaelp.search.least_squares import least_squares
from moeaelp.stats.robust_regression import robust_fit, without_prior
from moeaelp.stats.subsets import average_over_subsets
from moeaelp.targets import Target

_NORMAL_MAE = np.sqrt(2 / np.pi)  # of errors whose RMSE is 1
_FEWEST_TO_JUDGE = 5  # eyes beyond one for each coefficient; with fewer, none can be doubted


class ArcMean(NamedTuple):
    """The mean of the exact arc of the weighted eyes, once each lens's own level is taken out."""

    predictors: Floats  # times the root of each eye's weight
    slopes: Floats
    beyond_least_squares: Floats  # the slopes less those of least squares
    shift: float  # of every lens's intercept
    residual: float  # the sum of squares by which to judge how well the slopes are known


class StablePareto(FittedMethod):
    def learn(self, eyes: Eyes, target: Target, design: Design, rng: np.random.Generator) -> Fit:
        if target.is_refraction:
            return Fit({self.family: self._toward_the_formulas(eyes, target, design)})
        return Fit({self.family: Model(target=target, rule=self._toward_zero(design))})

    def _toward_the_formulas(self, eyes: Eyes, target: Target, design: Design) -> Model:
        found = calibrate(eyes, target.before_learning(), self.predictors, self.source)
        if found.target != target:  # so many predictors that the shared optics saw only some
            design = Design.of(eyes, found.target, self.predictors)
        # A predictor that the design dropped hands its slope to those on which it depends.
        position = found.family.centred(eyes) @ found.slopes
        slopes = np.asarray(np.linalg.lstsq(centred(columns(eyes, design.kept)), position)[0])
        # The posterior rests on squared errors. The arc's step away from them is shrunk alike.
        arc = self._arc_mean(design, found.weights)
        pull = arc.predictors.T @ (arc.predictors @ arc.beyond_least_squares) / found.sd**2
        slopes += found.slope_covariance(design.kept) @ pull
        rule = design.weighted_rule(slopes, found.weights, arc.shift)
        return Model(target=found.target, rule=rule)

    def _toward_zero(self, design: Design) -> Linear:
        weights = _weights(design)
        arc = self._arc_mean(design, weights)
        estimates = arc.predictors, arc.slopes, arc.residual, design.freedom
        slopes, evidence = average_over_subsets(*estimates)
        if self.source:
            slopes = self.source.blend(design.kept, *estimates, (slopes, evidence))
        return design.weighted_rule(slopes, weights, arc.shift)

    def _arc_mean(self, design: Design, weights: Floats) -> ArcMean:
        root = np.sqrt(weights)
        rest = root[:, None] * design.by_lens.remove(np.column_stack(design.tangent()), weights)
        predictors, outcome = rest[:, :-1], rest[:, -1]
        matrix = np.column_stack([root * design.by_lens.slope, predictors])
        solution = plain = least_squares(matrix, outcome)
        errors = outcome - matrix @ plain
        residual = float(errors @ errors)
        if self.settings.errors == "absolute":
            solution = choose(exact_arc(matrix, outcome), "pareto")
            # With heavy tails the arc is steadier than least squares, and needs less shrinking.
            residual = min(residual, len(errors) * (np.abs(errors).mean() / _NORMAL_MAE) ** 2)
        return ArcMean(predictors, solution[1:], (solution - plain)[1:], solution[0], residual)


def _weights(design: Design) -> Floats:
    """1 for an ordinary eye, and less for one whose outcome or measurements may be wrong."""
    predictors, outcome = design.tangent()
    errors = outcome - design.matrix @ design.least_squares
    ones, sd = np.ones(len(errors)), float(errors.std())
    if design.freedom - len(design.kept) < _FEWEST_TO_JUDGE or sd <= 1e-9 * outcome.std():
        return ones
    return robust_fit(predictors, outcome, design.by_lens, without_prior, (ones, sd)).weights
