"""The comparisons of a batch, one for each cell of its grid."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from moeaelp.cohort.table import Cohort
from moeaelp.errors import about_file
from moeaelp.planning.comparison import Comparison, plan_comparison, read_cohorts
from moeaelp.planning.workload import Study
from moeaelp.settings.cohort_reading import ReadSettings
from moeaelp.settings.names import PARETO_RULES
from moeaelp.settings.study_files import Cell

# Cells that differ only in these use the same eyes, and so can be set side by side.
_SAME_EYES = ("predictors", "methods", "optics", "train_on", "prior")


def prepare(cells: Sequence[Cell]) -> list[Comparison]:
    """Reads and checks everything, so that no mistake waits until the work is half done."""
    read: dict[str, list[Cohort]] = {}
    needed: dict[tuple[str, ...], dict[str, None]] = {}
    cohorts = []
    for cell in cells:
        # The seed changes what is read only where it draws one eye of each patient.
        names = [n for n in ReadSettings.model_fields if n != "seed" or cell.settings.one_eye]
        reading = [getattr(cell.settings, name) for name in names]
        key = repr([*reading, *(cell.labels.get(name) for name in ("cohort", "external", "join"))])
        with about_file(f"In {cell.name}"):
            if key not in read:
                read[key] = read_cohorts(cell.cohort, cell.settings)
            cohorts.append(read[key])
            numbers = plan_comparison(read[key], cell.settings).numbers
        needed.setdefault(labels_apart_from(cell, _SAME_EYES), {}).update(dict.fromkeys(numbers))
    comparisons = []
    for cell, own in zip(cells, cohorts, strict=True):
        with about_file(f"In {cell.name}"):
            also = list(needed[labels_apart_from(cell, _SAME_EYES)])
            comparisons.append(Comparison.of(own, cell.settings, also))
    return comparisons


def cell_study(cell: Cell, comparison: Comparison) -> Study:
    """Where algorithms vary, the last fit, which is to all eyes, also scores its search."""
    study = replace(comparison.study, name=cell.name)
    if "algorithm" not in cell.labels:
        return study
    return study.changing(PARETO_RULES[0], [study.tasks[-1][0].name], scores_search=True)


def labels_apart_from(cell: Cell, keys: Sequence[str]) -> tuple[str, ...]:
    return tuple(label for key, label in cell.labels.items() if key not in keys)


def cell_table(cells: Sequence[Cell], comparisons: Sequence[Comparison]) -> pd.DataFrame:
    rows = [
        {
            "cell": cell.number,
            **cell.labels,
            "outcome": comparison.plan.target.label,
            "unit": comparison.plan.target.unit,
            "simulated": comparison.sample.simulated,
            "cohort_eyes": comparison.sample.size,
            "train_eyes": max(split.train_eyes for split in comparison.splits),
            "tasks": comparison.study.task_count,
        }
        for cell, comparison in zip(cells, comparisons, strict=True)
    ]
    return pd.DataFrame(rows)
