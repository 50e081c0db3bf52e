"""The tables across a batch's grid."""

from collections.abc import Iterable, Iterator

import pandas as pd

from moeaelp.reporting.formatting import decimals_for, number
from moeaelp.reporting.tables.by_eye import METRIC_NOTE
from moeaelp.reporting.tables.judged import verdict_columns
from moeaelp.reporting.tables.printed import Table, printed
from moeaelp.reporting.view import View
from moeaelp.runs.manifests import BatchManifest

_VERDICT_NOTE = (
    "Verdicts are not adjusted for the size of the grid: among many, some will be wrong by chance. "
    "Inconclusive does not mean equal."
)


def grid_keys(view: View, *apart_from: str) -> list[str]:
    """The settings that take more than one value."""
    cells = view.table("cells")
    grid = view.facts.as_kind(BatchManifest).grid
    return [key for key in grid if key not in apart_from and cells[key].nunique() > 1]


def row_decimals(rows: pd.DataFrame) -> list[int]:
    return list(map(decimals_for, rows["unit"], rows["mae"]))


def grid_tables(view: View) -> Iterator[Table]:
    if not isinstance(view.facts, BatchManifest) or not view.has("summary"):
        return
    rows, verdicts = view.table("summary"), view.table("verdicts")
    words = _settings(view, rows) | {"Method": map(view.label, rows["method"])}
    words |= {"Unit": rows["unit"]}
    columns = words | {"Training eyes": rows["train_eyes"]}
    for label, metric in (("SD", "sd"), ("MAE", "mae"), ("MedAE", "medae")):
        columns[label] = map(number, rows[metric], row_decimals(rows))
    judged = verdicts[verdicts["role"] == "reference"]
    found = {
        (row.cell, row.method): f"{row.verdict}{' *' if row.more_splits_could_change else ''}"
        + f" ({view.label(row.against)})"
        for row in judged.itertuples()
    }
    keys = zip(rows["cell"], rows["method"], strict=True)
    columns["Verdict (against)"] = [found.get(key, "") for key in keys]
    notes = (
        "Means over splits, on held-out eyes.",
        METRIC_NOTE,
        _VERDICT_NOTE,
        "* More splits could change this verdict."
        if judged["more_splits_could_change"].any()
        else "",
        "verdicts.csv has each difference with its interval.",
    )
    yield printed(view, "grid", "Errors across the grid", columns, *notes, labels=len(words))


def predictor_tables(view: View) -> Iterator[Table]:
    if not view.has("contrasts"):
        return
    rows = view.table("contrasts")
    words = _settings(view, rows) | {
        "Against": rows["against"],
        "Method": map(view.label, rows["method"]),
        "Unit": rows["unit"],
    }
    columns = words | verdict_columns(rows, row_decimals(rows))
    note = "The same method, eyes and splits. A negative difference favours the first set."
    title = "Sets of predictors side by side"
    yield printed(view, "predictor_sets", title, columns, note, _VERDICT_NOTE, labels=len(words))


def _settings(view: View, rows: pd.DataFrame) -> dict[str, Iterable[object]]:
    settings = {key.replace("_", " ").capitalize(): rows[key] for key in grid_keys(view)}
    if rows["simulated"].nunique() > 1:
        settings["Source"] = rows["simulated"].map({True: "simulated", False: "real"})
    return {"Cell": rows["cell"]} | settings
