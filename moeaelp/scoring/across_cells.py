"""The tables that run across the cells of a batch."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from moeaelp.planning.grid import labels_apart_from
from moeaelp.runs.manifests import CompareManifest
from moeaelp.runs.run import Run
from moeaelp.scoring.split_scores import overlap_ratio
from moeaelp.settings.study_files import Cell
from moeaelp.stats.verdicts import SplitDifferences

KEPT_TABLES = ("summary", "verdicts", "split_metrics", "excluded")


def across_cells(
    cells: Sequence[Cell], described: pd.DataFrame, runs: Sequence[Run]
) -> dict[str, pd.DataFrame]:
    """`described` is the `cell_table`; each run has at least `KEPT_TABLES`."""
    front = described.drop(columns="tasks")

    def joined(stem: str, left: pd.DataFrame) -> pd.DataFrame:
        parts = [run.tables[stem].assign(cell=c.number) for c, run in zip(cells, runs, strict=True)]
        return left.merge(pd.concat([p for p in parts if len(p)] or parts[:1]), on="cell")

    tables = {
        "cells": described,
        "summary": joined("summary", front),
        "verdicts": joined("verdicts", front),
        "excluded": joined("excluded", front[["cell"]]),
    }
    if contrasts := list(_contrasts(cells, runs)):
        tables["contrasts"] = front.drop(columns="predictors").merge(
            pd.DataFrame(contrasts), on="cell"
        )
    return tables


def _contrasts(cells: Sequence[Cell], runs: Sequence[Run]) -> Iterator[dict[str, Any]]:
    """Each set of predictors against each earlier one: the same method, eyes and splits."""
    alike: dict[tuple[str, ...], list[tuple[Cell, Run]]] = {}
    for cell, run in zip(cells, runs, strict=True):
        if run.facts.as_kind(CompareManifest).splits > 1:
            alike.setdefault(labels_apart_from(cell, ["predictors"]), []).append((cell, run))
    pairs = (pair for group in alike.values() for pair in itertools.combinations(group, 2))
    for (earlier, base), (cell, run) in pairs:
        facts = run.facts.as_kind(CompareManifest)
        methods = [m for m in facts.methods if m not in facts.formulas]
        if not methods:
            continue
        mae, base_mae = (
            r.split_metrics.pivot(index="method", columns="split", values="mae")
            .loc[methods]
            .to_numpy()
            for r in (run, base)
        )
        overlap = overlap_ratio(run.split_metrics, facts.eyes)
        compared = SplitDifferences(mae - base_mae, overlap)
        columns = {
            "method": np.array(methods),
            "mae": mae.mean(axis=1),
            "mae_against": base_mae.mean(axis=1),
        } | compared.columns(facts.margin)
        named = {"predictors": cell.labels["predictors"], "against": earlier.labels["predictors"]}
        for i in range(len(methods)):
            yield {"cell": cell.number, **named, **{k: v[i].item() for k, v in columns.items()}}
