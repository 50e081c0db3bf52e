"""The frame shared by every method that learns a position from the predictors."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np

from moeaelp.arrays import Eyes, Floats
from moeaelp.methods.design import Design
from moeaelp.methods.method import Fit, Method
from moeaelp.methods.model import Model
from moeaelp.methods.priors.calibration import with_learned_optics
from moeaelp.methods.rules import remembered, shared
from moeaelp.targets import Target


class FittedMethod(Method):
    @property
    def design_predictors(self) -> tuple[str, ...]:
        return self.predictors

    def fit(self, eyes: Eyes, target: Target, rng: np.random.Generator) -> Fit:
        eyes, predictors = shared(eyes), self.design_predictors
        target = with_learned_optics(eyes, target, self.predictors, self.source)
        training = target.for_training()
        key = "design", training, predictors
        design = remembered(eyes, key, lambda: Design.of(eyes, training, predictors))
        fit = self.learn(eyes, training, design, rng)
        models = fit.models
        if target.train_on:
            models = {n: Model(target=target, rule=m.rule).zeroed(eyes) for n, m in models.items()}
        return replace(fit, models=models, notices=design.notices + fit.notices)

    @abstractmethod
    def learn(self, eyes: Eyes, target: Target, design: Design, rng: np.random.Generator) -> Fit:
        """Models of `target`, which is the measured position if the study trains on one."""


class LinearMethod(FittedMethod):
    """A method that gives one vector of coefficients."""

    def learn(self, eyes: Eyes, target: Target, design: Design, rng: np.random.Generator) -> Fit:
        return Fit({self.family: Model(target=target, rule=design.rule(self.solve(design, rng)))})

    @abstractmethod
    def solve(self, design: Design, rng: np.random.Generator) -> Floats:
        """A coefficient for each column of the design."""
