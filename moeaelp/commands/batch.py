"""The batch command."""

import os
from collections.abc import Mapping
from typing import Any

from moeaelp import notices
from moeaelp.commands.batch_cells import CellWork, run_cells
from moeaelp.commands.compare import comparison_manifest
from moeaelp.commands.saving import run_folder, save_with_report
from moeaelp.planning import grid
from moeaelp.runs.manifests import BatchManifest, CompareManifest, digest, identity
from moeaelp.runs.run import Run
from moeaelp.scoring.across_cells import across_cells
from moeaelp.scoring.algorithm_scores import algorithm_tables
from moeaelp.settings.commands import BatchSettings
from moeaelp.settings.keywords import command
from moeaelp.settings.study_files import read_study


@command(BatchSettings)
def batch(study: str | os.PathLike[str] | Mapping[str, Any], settings: BatchSettings) -> Run:
    """Run a grid of comparisons as one pool of tasks. Repeating it with the same `out` resumes it.

    `study` is a TOML file or its content. The result's tables are `cells`, `summary`, `verdicts`
    and, where predictors or algorithms vary, `contrasts` or `algorithms`; with `dry_run=True`,
    only `cells`.
    """
    cells, in_file = read_study(study)
    given = {name: getattr(settings, name) for name in settings.model_fields_set}
    settings = BatchSettings.checked(in_file | given)
    sources = (s for cell in cells for s in (cell.cohort, *cell.settings.sources().values()))
    settings.protect_inputs(*{source for source in sources if isinstance(source, os.PathLike)})
    comparisons = grid.prepare(cells)
    manifests = [comparison_manifest(comparison, CompareManifest) for comparison in comparisons]
    described = grid.cell_table(cells, comparisons)
    manifest = BatchManifest(
        **identity(
            "batch",
            settings,
            digest(*(f"{own.id}{cell.name}" for cell, own in zip(cells, manifests, strict=True))),
        ),
        seed=sorted({cell.settings.seed for cell in cells}),
        grid=list(cells[0].labels),
        named_in_grid=list(cells[0].named),
        simulated=any(own.simulated for own in manifests),
        methods=list(dict.fromkeys(name for own in manifests for name in own.methods)),
        notices=list(dict.fromkeys(notice for own in manifests for notice in own.notices)),
        public_notices=list(dict.fromkeys(n for own in manifests for n in own.public_notices)),
    )
    notices.tell(*manifest.notices)
    if settings.dry_run:
        return Run(manifest, {"cells": described})

    with run_folder(manifest, settings) as folder:
        folders = (
            folder.inner([f"cells/{c.number}" for c in cells]) if folder else [None] * len(cells)
        )
        studies = map(grid.cell_study, cells, comparisons)
        parts = zip(studies, comparisons, manifests, folders, strict=True)
        is_contrasted = "predictors" in manifest.grid
        finished = run_cells([CellWork(*part, is_contrasted) for part in parts], settings)
        in_order = [cell.run for cell in finished]
        later = [
            f"In {cell.name}: {notice}"
            for cell, run in zip(cells, in_order, strict=True)
            for notice in run.facts.notices
            if notice not in manifest.notices
        ]
        notices.tell(*later)
        tables = across_cells(cells, described, finished)
        tables |= algorithm_tables(cells, described, in_order)
        whole = Run(manifest.with_notices(later), tables)
        return save_with_report(whole, folder, settings)
