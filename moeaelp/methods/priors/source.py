"""Another cohort's equation, as a place to start from."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from moeaelp.arrays import Eyes, Floats
from moeaelp.methods.model import Model
from moeaelp.methods.rules import Linear, count
from moeaelp.methods.uncertainty.likeness import Likeness

SOURCE_SHARE = 0.5  # of the prior's weight, before the training eyes are seen
# How far the two cohorts' true equations may lie apart, with each distance's weight: the variance
# that one predictor's difference adds to a prediction, as a share of the noise's.
_DIFFERENCES = {0.0: 0.4, 0.005: 0.3, 0.03: 0.2, 0.2: 0.1}


@dataclass(frozen=True)
class SourceEquation:
    model: Model
    training_eyes: int
    usual: dict[str, float]  # a value for each measurement that the model needs
    likeness: Likeness | None  # a file of format 1 has none

    def slopes_of(self, predictors: tuple[str, ...], also_known: Collection[str] = ()) -> Floats:
        """Its slope in each of `predictors`, which stand in for any measurement that is lacking."""
        slopes = self._without_lacking({*predictors, *also_known})
        if "acd" in predictors and "aqd" not in predictors and "aqd" in slopes:
            slopes["acd"] = slopes.pop("aqd")
        if "aqd" in predictors and "acd" not in predictors and "acd" in slopes:
            slopes["aqd"] = slopes.pop("acd")
        return np.array([slopes.get(name, 0.0) for name in predictors])

    def refraction(self, eyes: Eyes) -> Floats:
        """For `eyes`, with any measurement that they lack held at its usual value."""
        lacking = {name: np.full(count(eyes), value) for name, value in self.usual.items()}
        return self.model.predict(lacking | dict(eyes))

    def _without_lacking(self, known: set[str]) -> dict[str, float]:
        """Each lacking measurement is replaced by its regression on the known ones."""
        if not isinstance(self.model.rule, Linear):
            return {}
        slopes = dict(self.model.rule.coefficients)
        if not known.isdisjoint({"acd", "aqd"}):
            known = known | {"acd", "aqd"}
        if self.likeness is None:
            return slopes
        for lacking in self.model.rule.needs:
            if lacking not in known:
                for name, weight in self.likeness.regression(lacking, known)[0].items():
                    slopes[name] = slopes.get(name, 0.0) + weight * slopes[lacking]
        return slopes

    def blend(
        self,
        names: tuple[str, ...],
        predictors: Floats,
        estimates: Floats,
        residual: float,
        freedom: int,
        alone: tuple[Floats, float],
    ) -> Floats:
        """The posterior slopes, between this equation's and those that the eyes give `alone`.

        The arguments, and the slopes and evidence in `alone`, are as in `average_over_subsets`.
        About this equation the prior is Zellner's g, as wide as its own error plus a difference.
        """
        if alone[1] == np.inf:  # a perfect fit needs no prior
            return alone[0]
        start = self.slopes_of(names)
        distance = float(np.sum((predictors @ (estimates - start)) ** 2))
        g = freedom * (1 / self.training_eyes + np.array(list(_DIFFERENCES)))
        evidence = -len(names) / 2 * np.log1p(g)
        evidence -= freedom / 2 * np.log(residual + distance / (1 + g) + 1e-300)
        evidence = np.append(evidence, alone[1])
        shares = np.append(SOURCE_SHARE * np.array(list(_DIFFERENCES.values())), 1 - SOURCE_SHARE)
        shares *= np.exp(evidence - evidence.max())
        candidates = start + np.outer(g / (1 + g), estimates - start)
        return shares @ np.vstack([candidates, alone[0]]) / shares.sum()
