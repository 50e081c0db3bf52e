"""What a run found, for a reader with two minutes. The page and the terminal both open with it."""

from collections.abc import Callable

from moeaelp.reporting.answer.about_batch import batch_answer
from moeaelp.reporting.answer.about_constants import constants_answer
from moeaelp.reporting.answer.about_methods import methods_answer
from moeaelp.reporting.answer.about_plan import plan_answer
from moeaelp.reporting.answer.about_subsets import subsets_answer
from moeaelp.reporting.answer.parts import Answer
from moeaelp.reporting.view import View
from moeaelp.runs.manifests import (
    BatchManifest,
    ConstantsManifest,
    Manifest,
    PlanManifest,
    SelectManifest,
)

_ANSWERS: dict[type[Manifest], Callable[[View], Answer]] = {
    BatchManifest: batch_answer,
    ConstantsManifest: constants_answer,
    PlanManifest: plan_answer,
    SelectManifest: subsets_answer,
}


def answer_of(view: View) -> Answer:
    return _ANSWERS.get(type(view.facts), methods_answer)(view)
