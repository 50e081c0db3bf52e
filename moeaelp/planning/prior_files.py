"""The saved equation that --prior names, checked against the study that starts from it."""

from collections.abc import Sequence

from moeaelp.cohort.wording import listed
from moeaelp.errors import InputError
from moeaelp.methods.equation import Equation
from moeaelp.methods.priors.source import SourceEquation
from moeaelp.methods.rules import Linear
from moeaelp.settings.names import RECOMMENDED
from moeaelp.targets import Target


def as_source(
    equation: Equation, target: Target, predictors: Sequence[str], methods: Sequence[str]
) -> SourceEquation:
    model, wanted = equation.model, target.for_training().name
    if RECOMMENDED not in methods:
        raise InputError(
            f"--prior is where {RECOMMENDED} starts, so that must be among the methods."
        )
    if not isinstance(model.rule, Linear):
        raise InputError(f"--prior needs a linear equation, and this one is {equation.method}.")
    if wanted not in (model.target.name, model.target.train_on):
        raise InputError(f"--prior predicts {model.target.name}, and this study fits {wanted}.")
    likeness = equation.likeness
    usual = {name: sum(ends) / 2 for name, ends in equation.ranges.items()}
    if likeness:
        usual |= dict(zip(likeness.names, likeness.means, strict=True))
    source = SourceEquation(model, equation.training_eyes, usual, likeness)
    if not target.is_refraction and not source.slopes_of(tuple(predictors)).any():
        raise InputError(
            f"--prior predicts from {listed(model.rule.needs) or 'nothing'}, and none of that is "
            "among this study's predictors."
        )
    return source
