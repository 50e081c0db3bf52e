"""The work of one split: fit each family on the training eyes, and predict the rest."""

import sys
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from threadpoolctl import ThreadpoolController

from moeaelp.arrays import Eyes, take
from moeaelp.cohort.wording import row_list
from moeaelp.errors import RunError
from moeaelp.execution import task_records
from moeaelp.methods.method import Method
from moeaelp.methods.model import Model
from moeaelp.methods.rules import SharedEyes, lens_groups
from moeaelp.methods.small_lenses import without_telling_digits
from moeaelp.planning.splits import Split
from moeaelp.runs.task_files import TaskResult
from moeaelp.targets import Target


@dataclass(frozen=True)
class Work:
    """Tasks that share a split travel together, so that the eyes are sent once."""

    study: int  # its place among those that share a pool
    eyes: Eyes
    target: Target
    split: Split
    families: tuple[Method, ...]
    seed: int
    keep_models: bool


def do_work(work: Work) -> list[TaskResult | str]:
    """For each family, its result or the cause of its failure."""
    held_out = work.split.held_out
    train, test = SharedEyes(take(work.eyes, ~held_out)), SharedEyes(take(work.eyes, held_out))
    unseen = _unseen_lenses(train, test)
    outcomes: list[TaskResult | str] = []
    # Sums come out differently on another number of threads.
    with _thread_pools(len(sys.modules)).limit(limits=1):
        for method in work.families:
            try:
                outcomes.append(_do_task(work, method, train, test, unseen))
            except Exception as error:
                outcomes.append(f"{type(error).__name__}: {error}")
    return outcomes


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the pools takes as long as a small fit, and only an import can add one."""
    return ThreadpoolController()


def _unseen_lenses(train: Eyes, test: Eyes) -> list[str]:
    return [
        f"The lens {lens} is absent from the training eyes, and takes the pooled intercept."
        for lens in sorted(set(lens_groups(test)[0]) - set(lens_groups(train)[0]))
    ]


def _do_task(work: Work, method: Method, train: Eyes, test: Eyes, notices: list[str]) -> TaskResult:
    split = work.split
    fit = method.fit(train, work.target, split.rng(work.seed, method.family))
    if split.kind == "all":  # these are the models that get published
        models = {name: without_telling_digits(model, train) for name, model in fit.models.items()}
        fit = replace(fit, models=models)
    predicted = {name: _checked(name, model, test) for name, model in fit.models.items()}
    tables, errors = {}, method.settings.errors
    if split.kind == "split":
        tables = fit.tables | task_records.of_split(fit, work.target, errors, train, test)
    elif split.kind == "all":
        tables = fit.tables | task_records.of_whole_cohort(fit, work.target, errors, train)
    keep = work.keep_models or split.kind == "all"
    kept = {name: model.model_dump(mode="json") for name, model in fit.models.items() if keep}
    return TaskResult(predicted, tables, kept, [*fit.notices, *notices])


def _checked(name: str, model: Model, eyes: Eyes) -> np.ndarray:
    if not len(eyes["row"]):
        return np.empty(0)
    predicted = model.predict(eyes)
    failed = ~np.isfinite(predicted)
    if failed.any():
        raise RunError(f"{name}'s optics has no solution for {row_list(eyes['row'][failed])}")
    return predicted
