"""The saved equation that --prior names, checked against the study that starts from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from moeaelp.arrays import Eyes
from moeaelp.cohort.wording import counted, listed
from moeaelp.errors import InputError, about_file
from moeaelp.methods.equation import Equation, load_equation
from moeaelp.methods.priors.source import SourceEquation
from moeaelp.methods.rules import Linear
from moeaelp.notices import Public
from moeaelp.planning.training_eyes import training_eyes_of
from moeaelp.settings.names import RECOMMENDED
from moeaelp.targets import Target


@dataclass(frozen=True)
class PriorFile:
    given: Any  # a path, or what `fit` returned
    equation: Equation
    source: SourceEquation

    @classmethod
    def read(
        cls, given: Any, target: Target, predictors: Sequence[str], methods: Sequence[str]
    ) -> "PriorFile":
        if RECOMMENDED not in methods:
            raise InputError(f"--prior goes with the method {RECOMMENDED}, which starts from it.")
        with about_file("In --prior"):
            equation = load_equation(given)
        model, wanted = equation.model, target.for_training().name
        if not isinstance(model.rule, Linear):
            raise InputError(f"--prior needs a linear equation, and this one is {equation.method}.")
        if wanted not in (model.target.name, model.target.train_on):
            raise InputError(f"--prior predicts {model.target.name}, and this study fits {wanted}.")
        usual = {name: sum(ends) / 2 for name, ends in equation.ranges.items()}
        if likeness := equation.likeness:
            usual |= dict(zip(likeness.names, likeness.means, strict=True))
        source = SourceEquation(model, equation.training_eyes, usual, likeness)
        if not target.is_refraction and not source.slopes_of(tuple(predictors)).any():
            raise InputError(
                f"--prior predicts from {listed(model.rule.needs) or 'nothing'}, and none of that "
                "is among this study's predictors."
            )
        return cls(given, equation, source)

    def notices(self, eyes: Eyes) -> list[str]:
        said = []
        if self.equation.simulated:
            said.append("The equation of --prior was fitted to simulated eyes.")
        seen = training_eyes_of(self.given, self.equation, eyes)
        if seen is not None and seen.any():
            said.append(
                f"The equation of --prior was itself fitted to {counted(int(seen.sum()), 'eye')} "
                "of this cohort, so held-out errors and intervals are too small."
            )
        return list(map(Public, said))
