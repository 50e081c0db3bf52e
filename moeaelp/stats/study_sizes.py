"""How many eyes a study needs, to tell two formulas apart or to fit an equation."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from moeaelp.arrays import Floats

Metric = Literal["mae", "sd"]

MAE_PER_SD = float(np.sqrt(2 / np.pi))  # for normal errors with a mean of 0
FEWEST_PATIENTS = 10  # the tests have not been checked on fewer
_BIOMETRY_OF_FELLOWS = 0.85  # the correlation of a measurement between a patient's eyes
# A test spends patients on estimating its own variance: z² / 2 times this, found by simulation.
_SPENT = {"mae": 1.0, "sd": 4.0}


@dataclass(frozen=True)
class PairedStudy:
    """Two formulas on the same eyes.

    `spread` is the standard error of their difference times the root of the number of eyes, so it
    already allows for fellow eyes. `both_eyes` is the share of eyes whose fellow is in the study.
    """

    metric: Metric
    difference: float
    spread: float
    both_eyes: float
    alpha: float

    @classmethod
    def from_assumptions(
        cls,
        metric: Metric,
        difference: float,
        *,
        sd: float,
        correlation: float,
        kurtosis: float,
        both_eyes: float,
        fellow_correlation: float,
        alpha: float,
    ) -> "PairedStudy":
        """For unbiased errors that are normal, but for their `kurtosis`, which only an SD feels.

        `sd` is that of the worse formula, and `correlation` is between the formulas' errors.
        """
        better = sd - (difference / MAE_PER_SD if metric == "mae" else difference)
        if metric == "mae":
            joint = np.sqrt(1 - correlation**2) + correlation * np.arcsin(correlation)
            variance = sd**2 + better**2 - 2 * MAE_PER_SD**2 * sd * better * joint - difference**2
            # |a| − |b| is about sign(a) × (a − b), and fellow eyes share some of each factor.
            among_fellows = fellow_correlation * np.arcsin(fellow_correlation) * 2 / np.pi
        else:
            variance = kurtosis / 3 * ((sd**2 + better**2) / 2 - correlation**2 * sd * better)
            among_fellows = fellow_correlation**2
        variance *= 1 + both_eyes * among_fellows
        return cls(metric, difference, float(np.sqrt(variance)), both_eyes, alpha)

    def eyes(self, power: float) -> int:
        needed = ((self._critical + special.ndtri(power)) * self.spread / self.difference) ** 2
        return int(np.ceil(max(needed + self._spent, FEWEST_PATIENTS / _patients(self.both_eyes))))

    def power(self, eyes: ArrayLike) -> Floats:
        """The chance that a two-sided test finds the difference, in the right direction."""
        worth = np.maximum(np.asarray(eyes) - self._spent, 0)
        return special.ndtr(self.difference / self.spread * np.sqrt(worth) - self._critical)

    @property
    def _critical(self) -> float:
        return float(special.ndtri(1 - self.alpha / 2))

    @property
    def _spent(self) -> float:
        return _SPENT[self.metric] * self._critical**2 / 2 / _patients(self.both_eyes)


@dataclass(frozen=True)
class FittingStudy:
    """Least squares with an intercept, on `predictors` that are roughly normal.

    The limit is the error that endless eyes would leave. With n eyes, the mean squared error on new
    eyes is (1 + 1/n)(n − 2)/(n − predictors − 2) times that, whatever the errors' distribution.
    """

    predictors: int
    both_eyes: float
    fellow_correlation: float

    def eyes(self, within: float) -> int:
        """The fewest with which the RMSE is expected to be within this share of its limit."""
        ratio = (1 + within) ** 2
        linear = ratio * (self.predictors + 2) - 1
        root = (linear + np.sqrt(linear**2 - 8 * (ratio - 1))) / (2 * (ratio - 1))
        return int(np.ceil(root * self._eyes_for_one))

    def excess(self, eyes: ArrayLike) -> Floats:
        """By what share the RMSE exceeds its limit; NaN where the eyes are too few to say."""
        worth = np.asarray(eyes) / self._eyes_for_one
        spare = np.where(worth > self.predictors + 2, worth - self.predictors - 2, np.nan)
        return np.sqrt((1 + 1 / worth) * (worth - 2) / spare) - 1

    @property
    def _eyes_for_one(self) -> float:
        """How many eyes are worth one independent eye."""
        return 1 + self.both_eyes * self.fellow_correlation * _BIOMETRY_OF_FELLOWS


def patients_of(eyes: int, both_eyes: float) -> int:
    return int(np.ceil(eyes * _patients(both_eyes) - 1e-9))


def _patients(both_eyes: float) -> float:
    """For each eye."""
    return 1 - both_eyes / 2
