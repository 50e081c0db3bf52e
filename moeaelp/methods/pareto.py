"""One search for the front, and the rules that each pick a solution from it."""

import numpy as np

from moeaelp.arrays import Eyes
from moeaelp.methods.design import Design
from moeaelp.methods.fitted import FittedMethod
from moeaelp.methods.method import Fit
from moeaelp.methods.model import Model
from moeaelp.search.choosing import choose
from moeaelp.search.front import find_front
from moeaelp.targets import Target


class Pareto(FittedMethod):
    uses_kernels = True

    def learn(self, eyes: Eyes, target: Target, design: Design, rng: np.random.Generator) -> Fit:
        settings = self.settings
        front = find_front(
            design.matrix,
            design.observed,
            ratio=design.ratio,
            start=design.least_squares,
            errors=settings.errors,
            preset=settings.preset,
            population=settings.population,
            generations=settings.generations,
            rng=rng,
            threads=self.threads,
        )
        notices = []
        if settings.errors == "signed" and design.ratio is None:
            notices.append(
                "With signed errors and a linear target the front is one point, least squares, "
                "and every Pareto rule returns it."
            )
        models = {n: Model(target=target, rule=design.rule(choose(front, n))) for n in self.names}
        return Fit(models, notices, search=(design, front))
