"""The compare and demo commands, and the tables that come of a comparison."""

from collections.abc import Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from moeaelp.arrays import take
from moeaelp.cohort.simulator import simulate_cohort
from moeaelp.commands.saving import CohortSource, run_and_keep
from moeaelp.execution.gathering import (
    fitted_models,
    held_out_predictions,
    out_of_fold,
    task_notices,
    task_tables,
)
from moeaelp.execution.running import Results
from moeaelp.notices import prefixed
from moeaelp.planning.comparison import Comparison, read_cohorts
from moeaelp.planning.sample import about, row_table
from moeaelp.runs.manifests import MANIFESTS, CompareManifest, DemoManifest, digest, identity
from moeaelp.runs.run import Run
from moeaelp.scoring.held_out_errors import SCHEMES, HeldOutErrors
from moeaelp.scoring.influence import influence_table
from moeaelp.scoring.predictions import (
    default_limits,
    default_margin,
    eye_tables,
    prediction_table,
    verdict_limit,
)
from moeaelp.scoring.scored_equations import equation_table
from moeaelp.scoring.side_by_side import side_by_side
from moeaelp.scoring.split_scores import HeldOut, score_splits
from moeaelp.scoring.target_refractions import judge_targets
from moeaelp.scoring.verdict_tables import judge_methods
from moeaelp.settings.commands import CompareSettings, DemoSettings
from moeaelp.settings.keywords import command, command_without_input
from moeaelp.stats.groups import groups

Kind = TypeVar("Kind", bound=CompareManifest)
_LARGE_ERROR = {"D": 0.5, "mm": 0.3}


@command(CompareSettings)
def compare(cohort: CohortSource, settings: CompareSettings) -> Run:
    """Compare methods on held-out eyes over repeated random splits.

    The result's tables include `summary`, `verdicts`, `predictions`, `tests`, `fronts` and
    `coefficients`.
    """
    return _compare(CompareManifest, cohort, settings)


@command_without_input(DemoSettings)
def demo(settings: DemoSettings) -> Run:
    """`compare` on simulated eyes shaped like the main paper's. It needs no file."""
    return _compare(DemoManifest, simulate_cohort(settings.eyes, settings.seed), settings)


def _compare(kind: type[CompareManifest], cohort: CohortSource, settings: CompareSettings) -> Run:
    comparison = Comparison.of(read_cohorts(cohort, settings), settings)
    manifest = comparison_manifest(comparison, kind)
    score = partial(comparison_run, comparison, manifest)
    return run_and_keep(
        comparison.study, manifest, score, settings, settings.jobs, settings.scheduler
    )


def comparison_manifest(comparison: Comparison, kind: type[Kind], **own_fields: Any) -> Kind:
    name = next(name for name, own in MANIFESTS.items() if own is kind)
    plan, settings, target = comparison.plan, comparison.settings, comparison.plan.target
    limits = settings.limits or default_limits(target, comparison.observed)
    large_error = _LARGE_ERROR[target.unit] if target.is_lens_position else limits[-1]
    samples = [comparison.sample, *filter(None, [comparison.external])]
    train_eyes = [split.train_eyes for split in comparison.splits]
    external_notices = comparison.external.notices if comparison.external else []
    cohort_facts = about(comparison.sample, target, plan.names)
    cohort_facts["simulated"] = any(sample.simulated for sample in samples)
    return kind(
        **own_fields,
        **identity(
            name,
            settings,
            digest(*(sample.digest() for sample in samples), *plan.fingerprint),
        ),
        seed=settings.seed,
        **cohort_facts,
        predictors=list(plan.predictors),
        formulas=list(plan.formulas),
        coefficients=plan.coefficient_count(comparison.sample.eyes),
        scheme="external" if comparison.external else "hold-out" if comparison.groups else "random",
        splits=len(comparison.splits),
        groups=comparison.groups,
        train_eyes=[min(train_eyes), max(train_eyes)],
        external_eyes=comparison.external.size if comparison.external else None,
        reference=comparison.reference,
        margin=settings.margin or default_margin(target, comparison.observed),
        large_error=large_error,
        limits=list(limits),
        notices=comparison.sample.notices + prefixed("External cohort", external_notices),
    )


def comparison_run(comparison: Comparison, manifest: CompareManifest, results: Results) -> Run:
    return Run(manifest.with_notices(task_notices(results)), _tables(comparison, manifest, results))


def _tables(
    comparison: Comparison, manifest: CompareManifest, results: Results
) -> dict[str, pd.DataFrame]:
    plan, names = comparison.plan, comparison.plan.names
    held_out = [
        HeldOut(
            split.number,
            split.train_eyes,
            comparison.observed[split.held_out],
            held_out_predictions(results, split, names),
        )
        for split in comparison.splits
    ]
    scored = np.any([fold.held_out for fold in comparison.folds], axis=0)
    eyes, observed = take(comparison.eyes, scored), comparison.observed[scored]
    once = {n: v[scored] for n, v in out_of_fold(results, comparison.folds, names).items()}
    scoring = (
        manifest.limits,
        comparison.settings.seed,
        comparison.by,
        comparison.settings.resamples,
        plan.cut_points,
    )
    errors = HeldOutErrors.of_study(
        results, comparison.splits, names, comparison.eyes, plan.target, SCHEMES[manifest.scheme]
    )
    limit = verdict_limit(plan.target, comparison.observed)
    samples = filter(None, [comparison.sample, comparison.external])
    missed = np.concatenate([sample.missed_targets(plan.target) for sample in samples])
    parts = [
        lambda: eye_tables(eyes, observed, once, *scoring),
        lambda: score_splits(
            held_out, reference=comparison.reference, large_error=manifest.large_error
        ),
        lambda: judge_methods(
            errors,
            groups(comparison.eyes, comparison.by, plan.cut_points),
            reference=comparison.reference,
            formulas=plan.formulas,
            margin=manifest.margin,
            limit=limit,
        ),
        lambda: judge_targets(errors, missed, margin=manifest.margin, limit=limit),
        lambda: {
            "predictions": _predictions(comparison, held_out),
            "splits": _membership(comparison),
        },
    ]
    over_eyes, over_splits, *others = side_by_side(parts, len(observed), comparison.settings.jobs)
    tests = [over_splits["tests"], over_eyes["tests"]]
    models = fitted_models(results, comparison.study.tasks[-1][0])

    found = comparison.sample.tables | over_splits | over_eyes
    for tables in others:
        found |= tables
    if errors.refits is not None:
        found["refit_errors"] = errors.refit_table()
    found |= task_tables(
        results, comparison.splits, [m.family for m in comparison.study.tasks[0][1]]
    )
    found |= {
        "tests": pd.concat([t for t in tests if len(t)] or tests[:1], ignore_index=True),
        "out_of_fold": prediction_table(eyes, observed, once),
        "equations": equation_table({name: models[name] for name in plan.methods}),
    }
    if regressors := plan.regressors(models):
        found["influence"] = influence_table(comparison.sample.eyes, plan.target, regressors)
    if comparison.external:
        described = comparison.external.tables
        found |= {f"external_{stem}": table for stem, table in described.items()}
        there = {**comparison.external.eyes, **eyes}  # with its lenses, even if training named none
        again = {name: models[name].zeroed(there).predict(there) for name in names}
        scores = eye_tables(eyes, observed, again, *scoring)
        found |= {f"reoptimised_{s}": scores[s] for s in ("accuracy", "subgroups", "tests")}
        found["reoptimised_predictions"] = prediction_table(eyes, observed, again)
    return found


def _predictions(comparison: Comparison, held_out: Sequence[HeldOut]) -> pd.DataFrame:
    named = {name: comparison.eyes[name] for name in ("row", "eye") if name in comparison.eyes}
    parts = [
        prediction_table(take(named, split.held_out), part.observed, part.predicted)
        for split, part in zip(comparison.splits, held_out, strict=True)
    ]
    table = pd.concat(parts, ignore_index=True)
    table.insert(0, "split", np.repeat([h.split for h in held_out], [len(p) for p in parts]))
    return table


def _membership(comparison: Comparison) -> pd.DataFrame:
    count = len(comparison.observed)
    table = row_table(comparison.eyes, np.tile(np.arange(count), len(comparison.splits)))
    table.insert(0, "split", np.repeat([split.number for split in comparison.splits], count))
    held_out = np.concatenate([split.held_out for split in comparison.splits]).astype(np.int8)
    return table.assign(set=pd.Categorical.from_codes(held_out, ["train", "test"]))
