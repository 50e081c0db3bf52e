"""The select command: a comparison of pareto-sparse and the lasso that also scores every size."""

from dataclasses import replace
from functools import partial

import numpy as np

from moeaelp.arrays import take
from moeaelp.commands.compare import comparison_manifest, comparison_run
from moeaelp.commands.saving import CohortSource, run_and_keep
from moeaelp.errors import InputError
from moeaelp.execution.gathering import fitted_models, task_tables
from moeaelp.execution.running import Results
from moeaelp.methods.selecting.sparse import size_name
from moeaelp.planning.candidate_columns import squares_and_products
from moeaelp.planning.comparison import Comparison, read_cohorts
from moeaelp.planning.study_plan import only_selects
from moeaelp.runs.manifests import SelectManifest
from moeaelp.runs.run import Run
from moeaelp.scoring.held_out_errors import SCHEMES, HeldOutErrors
from moeaelp.scoring.predictions import verdict_limit
from moeaelp.scoring.subset_scores import share_table, size_table, subset_tables
from moeaelp.settings.commands import SelectSettings
from moeaelp.settings.keywords import command
from moeaelp.settings.names import EVERY_CANDIDATE, LASSO, SELECTING, SPARSE


@command(SelectSettings)
def select(cohort: CohortSource, settings: SelectSettings) -> Run:
    """Find which predictors are worth measuring: the best subset of each size, and its error.

    The result has the tables `subsets`, `sizes`, `predictor_shares` and `subset_front`, and those
    of `compare` for pareto-sparse, the lasso and any other `methods`.
    """
    settings = settings.model_copy(
        update={
            "methods": tuple(dict.fromkeys((*SELECTING, *settings.methods))),
            "predictors": settings.predictors or (EVERY_CANDIDATE,),
            "reference": settings.reference or LASSO,
        }
    )
    comparison = _with_more_terms(Comparison.of(read_cohorts(cohort, settings), settings), settings)
    plan = comparison.plan
    forced = list(plan.settings.force_in)
    if len(forced) in (len(plan.predictors), settings.max_terms):
        raise InputError(
            "--force-in leaves nothing to select. Add candidates or raise --max-terms."
        )
    manifest = comparison_manifest(comparison, SelectManifest, forced=forced)
    scored = [split.name for split in (*comparison.splits, comparison.study.tasks[-1][0])]
    study = comparison.study.changing(SPARSE, scored, every_size=True)
    score = partial(_selection_run, comparison, manifest)
    return run_and_keep(study, manifest, score, settings, settings.jobs, settings.scheduler)


def _with_more_terms(comparison: Comparison, settings: SelectSettings) -> Comparison:
    plan = comparison.plan
    terms = squares_and_products(
        comparison.eyes, plan.predictors, squares=settings.squares, products=settings.products
    )
    if terms and not only_selects(plan.methods):
        raise InputError("With --squares or --products, --methods can add only formulas.")
    plan = replace(plan, predictors=(*plan.predictors, *terms))
    return replace(comparison, plan=plan, eyes={**comparison.eyes, **terms})


def _selection_run(comparison: Comparison, manifest: SelectManifest, results: Results) -> Run:
    run, settings = comparison_run(comparison, manifest, results), comparison.settings
    whole = comparison.study.tasks[-1][0]
    members = task_tables(results, [whole], [SPARSE])["split_subsets"]
    if members.empty:
        raise InputError("Every candidate is the same in all eyes of a lens, so none can predict.")
    sizes = list(range(len(manifest.forced), members["size"].max() + 1))
    target, names = comparison.plan.target, list(map(size_name, sizes))
    scored = HeldOutErrors.of_study(
        results, comparison.splits, names, comparison.eyes, target, SCHEMES[manifest.scheme]
    )
    limit = verdict_limit(target, comparison.observed)
    tables = {"sizes": size_table(scored, sizes, manifest.margin, limit)}
    tables["predictor_shares"] = share_table(run.tables["split_subsets"], members, manifest.splits)

    models = fitted_models(results, whole)
    eyes = take(comparison.eyes, np.arange(len(comparison.observed)) < comparison.sample.size)
    by_size = {size: models[size_name(size)] for size in sizes}
    tables |= subset_tables(members, by_size, eyes, tables["sizes"], settings.errors)
    for stem in ("coefficients", "solutions"):  # the sizes are no methods of the comparison
        own = run.tables[stem]
        tables[stem] = own[own["method"].isin(manifest.methods)].reset_index(drop=True)
    needs = by_size[sizes[0]].target.built_optics.needs if target.is_refraction else ()
    return Run(run.facts.model_copy(update={"optics_needs": list(needs)}), {**run.tables, **tables})
