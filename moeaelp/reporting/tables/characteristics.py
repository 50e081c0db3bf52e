"""A paper's Table 1, and the eyes in use beside those that were left out."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from moeaelp.reporting.formatting import (
    MISSING,
    Cell,
    decimals_for,
    fixed,
    mean_and_sd,
    number,
    span,
    with_unit,
)
from moeaelp.reporting.tables.cohorts import COHORTS
from moeaelp.reporting.tables.printed import Table, printed
from moeaelp.reporting.view import View
from moeaelp.runs.sharing import FEWEST_EYES
from moeaelp.targets import REFRACTION

_DECIMALS = {"age": 1, "cct": 3, "follow_up_days": 0, "year": 0}
_SIDES = {"OD": "Right eye", "OS": "Left eye"}
_MOST_LENSES = 6
_FIRST = ("age", "sex", "eye")


def description_tables(view: View) -> Iterator[Table]:
    for prefix, where in COHORTS.items():
        if not view.has(f"{prefix}cohort"):
            continue
        rows: list[tuple[Any, ...]] = []
        table = view.table(f"{prefix}cohort")
        for row in table.itertuples():
            places = _decimals(row)
            summary = (
                _summary(row.column, row.eyes, row.mean, row.sd, places),
                number(row.median, places),
                span(row.minimum, row.maximum, places),
            )
            cells = (summary[0], MISSING, MISSING) if row.column == "sex" else summary
            rows.append((row.column, _label(view, row), row.eyes, *cells))
        rows += [
            (row.column, label, row.eyes, _count(row.eyes, row.mean), MISSING, MISSING)
            for label, row in _categories(view.table(f"{prefix}characteristics"))
        ]
        header = ("Characteristic", "Eyes", "Mean ± SD, or n (%)", "Median", "Range")
        notes = (
            "Keratometry is as recorded or, from a radius r, 337.5/r."
            if "km" in set(table["column"])
            else "",
            "Ranges are rounded outward." if view.for_sharing else "",
        )
        title = f"The eyes studied{where}"
        yield printed(view, f"{prefix}cohort", title, _in_order(header, rows), *notes)


def exclusion_tables(view: View) -> Iterator[Table]:
    for prefix, where in COHORTS.items():
        table = view.table(f"{prefix}characteristics")
        if not table["excluded_mean"].notna().any():
            continue
        described = {row.column: row for row in view.table(f"{prefix}cohort").itertuples()}
        measures = [
            (_label(view, described[row.column]), row)
            for row in table.itertuples()
            if row.column in described
        ]
        rows = []
        for label, row in [*measures, *_categories(table)]:
            places = _decimals(described[row.column]) if row.column in described else 0
            ours = _summary(row.column, row.eyes, row.mean, row.sd, places)
            theirs = row.excluded_eyes, row.excluded_mean, row.excluded_sd
            cells = row.eyes, ours, row.excluded_eyes, _summary(row.column, *theirs, places)
            rows.append((row.column, label, *cells, number(_standardised_difference(row), 2)))
        header = ("Characteristic", "Included eyes", "Included", "Excluded eyes", "Excluded")
        columns = _in_order((*header, "Standardised difference"), rows)
        note = (
            "Mean ± SD, or n (%), of the eyes in which each is known. The standardised difference "
            "is included minus excluded, over their pooled SD. Fewer than "
            f"{FEWEST_EYES} eyes are not described."
        )
        title = f"Included against excluded eyes{where}"
        yield printed(view, f"{prefix}included_excluded", title, columns, note)


def _in_order(header: tuple[str, ...], rows: list[tuple[Any, ...]]) -> dict[str, tuple]:
    """The columns of rows whose first item names their characteristic. Age, sex and side lead."""
    rows = sorted(rows, key=lambda row: _FIRST.index(row[0]) if row[0] in _FIRST else len(_FIRST))
    return dict(zip(header, zip(*(row[1:] for row in rows), strict=True), strict=True))


def _categories(characteristics: pd.DataFrame) -> Iterator[tuple[str, Any]]:
    for row in characteristics[characteristics["column"] == "eye"].itertuples():
        yield _SIDES.get(row.level, row.level), row
    lenses = characteristics[characteristics["column"] == "iol_model"]
    lenses = lenses.sort_values("mean", ascending=False, kind="stable")
    shown = len(lenses) if len(lenses) <= _MOST_LENSES else _MOST_LENSES - 1
    for row in lenses[:shown].itertuples():
        yield f"IOL model {row.level}", row
    if len(rest := lenses[shown:]):
        shares = {name: rest[name].sum(skipna=False) for name in ("mean", "excluded_mean")}
        yield f"{len(rest):,} other IOL models", next(rest.assign(**shares).itertuples())


def _label(view: View, described: Any) -> str:
    if described.column == REFRACTION and view.is_refraction:
        return with_unit(view.outcome, described.unit)
    if described.column == "sex":
        return "Male (coded 1)"
    return with_unit(described.label, described.unit)


def _decimals(described: Any) -> int:
    usual = 2 if described.unit else max(decimals_for("", described.sd) - 1, 0)
    return _DECIMALS.get(described.column, usual)


def _is_share(column: str) -> bool:
    return column in ("sex", "eye", "iol_model")


def _summary(column: str, eyes: int, mean: float, sd: float, decimals: int) -> Cell:
    return _count(eyes, mean) if _is_share(column) else mean_and_sd(mean, sd, decimals)


def _count(eyes: int, share: float) -> str:
    return f"{round(share * eyes)} ({fixed(100 * share, 1)}%)" if math.isfinite(share) else MISSING


def _standardised_difference(row: Any) -> float:
    variances = row.sd**2, row.excluded_sd**2
    if _is_share(row.column):
        variances = row.mean * (1 - row.mean), row.excluded_mean * (1 - row.excluded_mean)
    pooled = sum(variances) / 2
    return (row.mean - row.excluded_mean) / math.sqrt(pooled) if pooled > 0 else math.nan
