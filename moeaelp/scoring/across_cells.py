"""The tables that run across the cells of a batch."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from moeaelp.planning.grid import labels_apart_from
from moeaelp.runs.manifests import CompareManifest
from moeaelp.runs.run import Run
from moeaelp.scoring.held_out_errors import HeldOutErrors
from moeaelp.scoring.verdict_tables import NO_ROLE, judge_pairs
from moeaelp.settings.study_files import Cell

KEPT_TABLES = ("summary", "verdicts", "excluded")


class FinishedCell(NamedTuple):
    run: Run  # with at least `KEPT_TABLES`
    fitted: HeldOutErrors | None  # of the methods that use predictors, where the grid varies them
    limit: float


def across_cells(
    cells: Sequence[Cell], described: pd.DataFrame, finished: Sequence[FinishedCell]
) -> dict[str, pd.DataFrame]:
    """`described` is the `cell_table`."""
    front = described.drop(columns="tasks")

    def joined(stem: str, left: pd.DataFrame) -> pd.DataFrame:
        numbered = zip(cells, finished, strict=True)
        parts = [own.run.tables[stem].assign(cell=cell.number) for cell, own in numbered]
        return left.merge(pd.concat([p for p in parts if len(p)] or parts[:1]), on="cell")

    verdicts = joined("verdicts", front)
    tables = {
        "cells": described,
        "summary": joined("summary", front),
        "verdicts": verdicts[verdicts["role"] != NO_ROLE].reset_index(drop=True),
        "excluded": joined("excluded", front[["cell"]]),
    }
    if contrasts := [rows for rows in _contrasts(cells, finished) if len(rows)]:
        tables["contrasts"] = front.drop(columns="predictors").merge(
            pd.concat(contrasts), on="cell"
        )
    return tables


def _contrasts(cells: Sequence[Cell], finished: Sequence[FinishedCell]) -> Iterator[pd.DataFrame]:
    """Each set of predictors against each earlier one: the same method, eyes and splits."""
    alike: dict[tuple[str, ...], list[tuple[Cell, FinishedCell]]] = {}
    for cell, own in zip(cells, finished, strict=True):
        alike.setdefault(labels_apart_from(cell, ["predictors"]), []).append((cell, own))
    pairs = (pair for group in alike.values() for pair in itertools.combinations(group, 2))
    for (earlier, base), (cell, own) in pairs:
        if own.fitted is None or base.fitted is None:
            continue
        count, margin = len(own.fitted.methods), own.run.facts.as_kind(CompareManifest).margin
        places = range(count), range(count, 2 * count)
        rows = judge_pairs(own.fitted.beside(base.fitted), *places, margin=margin, limit=own.limit)
        rows = rows.drop(columns=["against", "eyes"]).assign(cell=cell.number)
        rows.insert(0, "against", earlier.labels["predictors"])
        rows.insert(0, "predictors", cell.labels["predictors"])
        yield rows
