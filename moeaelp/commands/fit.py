"""The fit command: one front on all eyes, and the equation to keep, cross-validated."""

import importlib
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from moeaelp.arrays import Floats
from moeaelp.cohort.reading import read_cohort
from moeaelp.cohort.table import Cohort
from moeaelp.commands.saving import CohortSource, run_and_keep
from moeaelp.errors import InputError
from moeaelp.execution.gathering import fitted_models, out_of_fold, task_notices, task_tables
from moeaelp.execution.running import Results
from moeaelp.execution.workers import job_count
from moeaelp.methods import notation
from moeaelp.methods.equation import Equation, outward_range
from moeaelp.methods.model import Model
from moeaelp.methods.uncertainty.scaled_intervals import ScaledIntervals
from moeaelp.notices import Public
from moeaelp.planning import splits as splitting
from moeaelp.planning.description import SPHERE, refraction_label
from moeaelp.planning.sample import Sample, about, row_table
from moeaelp.planning.splits import Split
from moeaelp.planning.study_plan import StudyPlan
from moeaelp.planning.training_eyes import lasting_measurements
from moeaelp.planning.workload import Study
from moeaelp.runs.manifests import FitManifest, digest, identity
from moeaelp.runs.run import Run
from moeaelp.scoring.coefficient_intervals import coefficient_intervals
from moeaelp.scoring.held_out_errors import HeldOutErrors
from moeaelp.scoring.influence import influence_table
from moeaelp.scoring.predictions import (
    default_limits,
    default_margin,
    eye_tables,
    prediction_table,
    verdict_limit,
)
from moeaelp.scoring.scored_equations import equation_table
from moeaelp.scoring.target_refractions import judge_targets
from moeaelp.scoring.verdict_tables import judge_methods
from moeaelp.settings.commands import FitSettings
from moeaelp.settings.keywords import command
from moeaelp.settings.names import METHODS, PARETO_RULES, RECOMMENDED, SELECTING
from moeaelp.stats.groups import groups

_RULES = (*PARETO_RULES, RECOMMENDED)


@command(FitSettings)
def fit(cohort: CohortSource, settings: FitSettings) -> Run:
    """Find one front on all eyes, and the equation to keep.

    The result has the tables `front`, `chosen`, `coefficient_intervals`, `accuracy` and
    `verdicts`, and `equation`, which `predict` takes. pareto-sparse and the lasso have no front.
    """
    fitting = Fitting.of(read_cohort(cohort, settings), settings)
    manifest = fitting.manifest()
    score = partial(fitting.results, manifest)
    return run_and_keep(fitting.study, manifest, score, settings, fitting.jobs)


@dataclass(frozen=True)
class Fitting:
    settings: FitSettings
    plan: StudyPlan
    sample: Sample
    folds: list[Split]
    cohort: Cohort

    @classmethod
    def of(cls, cohort: Cohort, settings: FitSettings) -> "Fitting":
        methods, notices = _methods_beside(settings.method)
        plan = StudyPlan.of([cohort], settings, methods)
        # A formula is a rival only where it costs the equation no eye.
        rivals = StudyPlan.of([cohort], settings, methods, with_default_formulas=True)
        sample = plan.sample(cohort, optional=[*rivals.numbers, *rivals.optional])
        if all(np.isfinite(sample.eyes.get(name, np.nan)).all() for name in rivals.numbers):
            plan = rivals
        sample.notices.extend([*notices, *plan.check_training(sample, sample.size)])
        folds = splitting.folds(sample.eyes["patient"], settings.seed)
        fewest = min(fold.train_eyes for fold in folds)
        if fewest < plan.coefficient_count(sample.eyes) + 2:  # a fold could not be fitted at all
            plan.check_training(sample, fewest)
        return cls(settings, plan, sample, folds, cohort)

    @property
    def compared(self) -> list[str]:
        """The methods that are cross-validated."""
        return [m for m in self.plan.methods if m == self.settings.method or m not in _RULES]

    @property
    def margin(self) -> float:
        target = self.plan.target
        return self.settings.margin or default_margin(target, target.observed(self.sample.eyes))

    @property
    def jobs(self) -> int:
        """One process, unless the refits are slow enough to be worth starting workers for."""
        method, paper = self.settings.method, self.settings.preset == "paper"
        searches_long = method in PARETO_RULES and (paper or self.sample.size > 5000)
        slow = searches_long or (METHODS[method].kind == "learner" and self.sample.size > 1000)
        return job_count(self.settings.jobs) if slow else 1

    @cached_property
    def study(self) -> Study:
        threads = job_count(self.settings.jobs) // self.jobs
        whole = splitting.all_eyes(self.sample.size), self.plan.families(threads=threads)
        refits = self.plan.families(self.compared, threads)
        tasks = (whole, *((fold, refits) for fold in self.folds))
        return Study(
            self.sample.eyes, self.plan.target, tasks, self.settings.seed, keep_models=True
        )

    def manifest(self) -> FitManifest:
        target = self.plan.target
        return FitManifest(
            **identity("fit", self.settings, digest(self.sample.digest(), *self.plan.fingerprint)),
            seed=self.settings.seed,
            **about(self.sample, target, self.compared),
            method=self.settings.method,
            predictors=list(self.plan.predictors),
            formulas=list(self.plan.formulas),
            coefficients=self.plan.coefficient_count(self.sample.eyes),
            limits=list(default_limits(target, target.observed(self.sample.eyes))),
            reference=self.settings.reference_among(self.compared),
            margin=self.margin,
            notices=self.sample.notices,
        )

    def results(self, manifest: FitManifest, results: Results) -> Run:
        plan, eyes, method = self.plan, self.sample.eyes, self.settings.method
        whole, families = self.study.tasks[0]
        models = fitted_models(results, whole)
        own = task_tables(results, [whole], [family.family for family in families])
        own = {stem: table.drop(columns="split") for stem, table in own.items()}
        observed = plan.target.observed(eyes)
        once = out_of_fold(results, self.folds, self.compared)
        refits = [fitted_models(results, fold)[method] for fold in self.folds]
        found = self.sample.tables | own
        found |= eye_tables(
            eyes, observed, once, manifest.limits, self.settings.seed, cut_points=plan.cut_points
        )
        errors = HeldOutErrors.of_study(
            results, self.folds, self.compared, eyes, plan.target, "once"
        )
        limit, missed = (
            verdict_limit(plan.target, observed),
            self.sample.missed_targets(plan.target),
        )
        found |= judge_targets(errors, missed, margin=self.margin, limit=limit)
        found |= judge_methods(
            errors,
            groups(eyes, cut_points=plan.cut_points),
            reference=manifest.reference,
            formulas=plan.formulas,
            margin=self.margin,
            limit=limit,
        )
        terms = coefficient_intervals(models[method], refits, eyes, plan.predictors)
        found |= {
            # A candidate that was left out, and has no interval, needs no row.
            "coefficient_intervals": terms[(terms["value"] != 0) | terms["low"].notna()],
            "out_of_fold": prediction_table(eyes, observed, once),
            "equations": equation_table({name: models[name] for name in plan.methods}),
            "training_eyes": row_table(eyes).join(pd.DataFrame(lasting_measurements(eyes))),
        }
        if "front" in own:
            found["chosen"] = _chosen(own, list(dict.fromkeys([*_RULES, method])))
        if regressors := plan.regressors(models):
            found["influence"] = influence_table(eyes, plan.target, regressors)
        equation = self._equation(models[method], observed - once[method]).as_json()
        return Run(manifest.with_notices(task_notices(results)), found, equation)

    def _equation(self, model: Model, held_out_errors: Floats) -> Equation:
        eyes = self.sample.eyes
        index = self.cohort.keratometric_index if "r_front" in model.needs else None
        from_k = f"; radii from K as {1000 * (index - 1):.5g}/K" if index else ""
        return Equation(
            method=self.settings.method,
            simulated=self.sample.simulated,
            is_of_spheres=bool(model.target.optics)
            and refraction_label(self.sample.headers) == SPHERE,
            text=notation.as_text(model),
            optics=model.target.describe_optics() + from_k,
            latex=notation.as_latex(model),
            model=model,
            lens_column=self.plan.lens_column,
            lenses=self.plan.lens_eyes(eyes),
            keratometric_index=index,
            read_from={name: self.cohort.read_from(name) for name in model.needs},
            sex_codes=self.cohort.sex_codes,
            ranges={name: outward_range(eyes[name]) for name in model.needs},
            training_eyes=self.sample.size,
            intervals=ScaledIntervals.of(model, eyes, held_out_errors, self.settings.coverage),
        )


def _methods_beside(method: str) -> tuple[list[str], list[str]]:
    """Every method to fit when `method` is the one to keep, and any notices."""
    if method in SELECTING:  # its candidates may be too many for any other
        return list(dict.fromkeys([method, *SELECTING])), []
    try:
        importlib.import_module("moeaelp.search.kernels")
    except InputError:
        notice = "The compiled search cannot run here, so this fit has no Pareto front."
        return list(dict.fromkeys([method, RECOMMENDED, "ols"])), [Public(notice)]
    return list(dict.fromkeys([method, *_RULES, "ols"])), []


def _chosen(own: dict[str, pd.DataFrame], rules: list[str]) -> pd.DataFrame:
    """The linear solutions, with the columns of the front."""
    terms = own["coefficients"].pivot(index="method", columns="term", values="value")
    wide = own["solutions"].set_index("method").join(terms)
    rules = [rule for rule in rules if METHODS[rule].kind == "linear"]
    columns = [name for name in own["front"] if name != "certified"]
    return wide.loc[rules, columns].rename_axis(index="rule", columns=None).reset_index()
