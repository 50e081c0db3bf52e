"""The results of a study's tasks, gathered into predictions, models, tables and notices."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from moeaelp.arrays import Floats
from moeaelp.execution.running import Results
from moeaelp.methods.model import Model
from moeaelp.planning.splits import Split


def held_out_predictions(results: Results, split: Split, names: Iterable[str]) -> dict[str, Floats]:
    found = {k: v for task in results[split.name].values() for k, v in task.predicted.items()}
    return {name: found[name] for name in names}


def out_of_fold(
    results: Results, splits: Sequence[Split], names: Sequence[str]
) -> dict[str, Floats]:
    """Each eye's prediction from the one split that held it out; NaN where none did."""
    predicted = {name: np.full(len(splits[0].held_out), np.nan) for name in names}
    for split in splits:
        for name, values in held_out_predictions(results, split, names).items():
            predicted[name][split.held_out] = values
    return predicted


def fitted_models(results: Results, split: Split) -> dict[str, Model]:
    tasks = results[split.name].values()
    return {name: Model.model_validate(model) for t in tasks for name, model in t.models.items()}


def task_tables(
    results: Results, splits: Sequence[Split], families: Sequence[str]
) -> dict[str, pd.DataFrame]:
    """The tasks' own tables joined, with `split` in front, in an order that no timing changes."""
    joined: dict[str, dict[str, list[Any]]] = {}
    for split in splits:
        for family in families:
            for stem, columns in results[split.name][family].tables.items():
                table = joined.setdefault(stem, {"split": []})
                table["split"] += [split.number] * len(next(iter(columns.values()), ()))
                for name, values in columns.items():
                    table.setdefault(name, []).extend(values)
    return {stem: pd.DataFrame(table) for stem, table in joined.items() if len(table) > 1}


def task_notices(results: Results) -> list[str]:
    """Each notice once, with the number of fits that gave it."""
    fits: dict[str, int] = {}
    for tasks in results.values():
        for notice in {notice for task in tasks.values() for notice in task.notices}:
            fits[notice] = fits.get(notice, 0) + 1
    return [f"{notice} (In {n} of {len(results)} fits.)" for notice, n in sorted(fits.items())]
