"""A comparison: the same eyes and splits for every method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from moeaelp.arrays import Eyes, Floats
from moeaelp.cohort.reading import read_cohort, read_second_cohort
from moeaelp.cohort.table import Cohort
from moeaelp.errors import about_file
from moeaelp.methods.rules import LENS
from moeaelp.planning import splits as splitting
from moeaelp.planning.groupings import grouped, hold_out_labels
from moeaelp.planning.sample import Sample, match_lenses
from moeaelp.planning.splits import Split
from moeaelp.planning.study_plan import StudyPlan
from moeaelp.planning.training_eyes import recognised
from moeaelp.planning.workload import Study
from moeaelp.settings.commands import CompareSettings
from moeaelp.settings.names import METHODS

DEFAULT_METHODS = tuple(
    n for n, entry in METHODS.items() if entry.default and entry.kind != "formula"
)


def read_cohorts(source: Any, settings: CompareSettings) -> list[Cohort]:
    """The cohort, and then the external one if there is one."""
    cohorts = [read_cohort(source, settings)]
    if settings.external is not None:
        with about_file("In the external cohort"):
            cohorts.append(read_second_cohort(settings.external, settings, cohorts[0]))
    return cohorts


def plan_comparison(cohorts: Sequence[Cohort], settings: CompareSettings) -> StudyPlan:
    methods = settings.methods or DEFAULT_METHODS
    return StudyPlan.of(
        cohorts,
        settings,
        methods,
        settings.predictions,
        settings.prediction_errors,
        not settings.methods,
    )


@dataclass(frozen=True)
class Comparison:
    settings: CompareSettings
    plan: StudyPlan
    sample: Sample
    external: Sample | None
    eyes: Eyes  # the sample's, then the external ones
    splits: list[Split]
    folds: list[Split]  # between them they hold out each scored eye once
    groups: list[str]  # the name of each split, with --hold-out
    by: list[str]
    reference: str

    @classmethod
    def of(
        cls, cohorts: Sequence[Cohort], settings: CompareSettings, also: Sequence[str] = ()
    ) -> "Comparison":
        """A second cohort is the external one. Eyes need the columns in `also` too."""
        plan = plan_comparison(cohorts, settings)
        by = [cohorts[-1].resolve(name) for name in settings.by]
        hold_out = [cohorts[0].resolve(settings.hold_out)] if settings.hold_out else []
        sample = plan.sample(cohorts[0], hold_out if len(cohorts) > 1 else hold_out + by, also)
        left_out = hold_out_labels(sample, hold_out[0]) if hold_out else None
        if len(cohorts) == 1:
            sample, by, cut_points = grouped(sample, by, plan.cut_points)
        external, eyes = None, sample.eyes
        groups: list[str] = []
        if len(cohorts) > 1:
            with about_file("In the external cohort"):
                external = _apart_from(sample, plan.sample(cohorts[1], by, also), plan.target.name)
                external, by, cut_points = grouped(external, by, plan.cut_points)
            eyes = _joined(sample, external)
            splits = folds = [Split("split", 1, np.arange(len(eyes["row"])) >= sample.size)]
        elif left_out is not None:
            splits, groups = splitting.group_splits(eyes["patient"], left_out, hold_out[0])
            folds = splits
        else:
            plan.check_training(sample, sample.size)
            size = splitting.training_size(settings.train, sample.size)
            splits = splitting.random_splits(eyes["patient"], settings.splits, size, settings.seed)
            folds = splitting.folds(eyes["patient"], settings.seed)
        fewest = min(split.train_eyes for split in (*splits, *folds))
        sample.notices.extend(plan.check_training(sample, fewest))
        usual = next(name for name in ("stepwise", "ols", plan.names[0]) if name in plan.names)
        reference = settings.reference_among(plan.names) or usual
        plan = replace(plan, cut_points=cut_points)
        return cls(settings, plan, sample, external, eyes, splits, folds, groups, by, reference)

    @cached_property
    def study(self) -> Study:
        # Workers get only what fitting needs, and so no surgeons' names.
        fitted = {
            "row",
            "patient",
            LENS,
            *self.plan.numbers,
            *self.plan.predictors,
            "cct",
            "r_back",
        }
        eyes = {name: values for name, values in self.eyes.items() if name in fitted}
        extra = [] if self.folds is self.splits else self.folds
        whole = [] if self.external else [splitting.all_eyes(self.sample.size)]
        families = self.plan.families()
        tasks = tuple((split, families) for split in (*self.splits, *extra, *whole))
        keep_models = self.folds is self.splits
        return Study(eyes, self.plan.target, tasks, self.settings.seed, keep_models)

    @cached_property
    def observed(self) -> Floats:
        return self.plan.target.observed(self.eyes)


def _apart_from(training: Sample, external: Sample, outcome: str) -> Sample:
    seen = recognised(training.eyes, external.eyes, [outcome])
    return external.without({"it is also a training eye": seen}, "not trained on")


def _joined(first: Sample, second: Sample) -> Eyes:
    later = dict(second.eyes, patient=second.eyes["patient"] + first.eyes["patient"].max())
    labels = later.pop(LENS, np.full(second.size, "(not given)"))
    if LENS in first.eyes:
        later[LENS] = match_lenses(labels, np.unique(first.eyes[LENS]))
    joined = {}
    for name, known in {**first.eyes, **later}.items():
        gap = np.nan if known.dtype.kind == "f" else ""
        parts = ((first.eyes, first.size), (later, second.size))
        joined[name] = np.concatenate([eyes.get(name, np.full(size, gap)) for eyes, size in parts])
    return joined
