"""Who was studied: how the file was read, which eyes were left out, and a paper's Table 1."""

from collections.abc import Iterator

from moeaelp.cohort.wording import row_list
from moeaelp.reporting.formatting import (
    MISSING,
    decimals_for,
    mean_and_sd,
    number,
    significant,
    span,
    with_unit,
)
from moeaelp.reporting.tables.printed import Table, printed
from moeaelp.reporting.view import View, column_label
from moeaelp.runs.manifests import BatchManifest

_COHORTS = {"": "", "external_": " in the external cohort"}


def header_tables(view: View) -> Iterator[Table]:
    for prefix, where in _COHORTS.items():
        if not view.has(f"{prefix}headers"):
            continue
        headers = view.table(f"{prefix}headers").sort_values(
            "forced", ascending=False, kind="stable"
        )
        words = headers[["header", "taken_as", "unit", "note"]].fillna("")
        columns = {
            "Header": words["header"],
            "Read as": words["taken_as"],
            "Unit": words["unit"],
            "Note": [
                "; ".join(filter(None, ["forced with --column" if forced else "", note]))
                for forced, note in zip(headers["forced"], words["note"], strict=True)
            ],
            "Minimum": map(significant, headers["minimum"].astype(float)),
            "Maximum": map(significant, headers["maximum"].astype(float)),
            "Missing": headers["missing"],
        }
        title = f"How each header was read{where}"
        yield printed(view, f"{prefix}headers", title, columns, labels=4)


def cohort_tables(view: View) -> Iterator[Table]:
    for prefix, where in _COHORTS.items():
        if view.has(f"{prefix}cohort"):
            yield _description(view, prefix, where)
        if view.has(f"{prefix}flow"):
            yield _flow(view, prefix, where)
        if view.has(f"{prefix}excluded"):
            reasons = view.table(f"{prefix}excluded").groupby("reason", observed=True)["row"]
            rows = sorted(((str(why), own.to_numpy()) for why, own in reasons), key=lambda r: r[0])
            columns: dict[str, list] = {
                "Reason": [why for why, _ in rows],
                "Where": [row_list(own) for _, own in rows],
                "Eyes": [len(own) for _, own in rows],
            }
            note = f"{prefix}excluded.csv lists every one."
            if isinstance(view.facts, BatchManifest):
                note += " An eye counts once in each comparison."
            title = f"Eyes left out{where}"
            yield printed(view, f"{prefix}excluded", title, columns, note, labels=2)


def _description(view: View, prefix: str, where: str) -> Table:
    rows: list[tuple[object, ...]] = []
    for row in view.table(f"{prefix}cohort").itertuples():
        if row.column == "sex":
            share = f"{round(row.mean * row.eyes)} ({number(100 * row.mean, 1)}%)"
            rows.append(("Male (coded 1), eyes", row.eyes, share, MISSING, MISSING))
            continue
        decimals = max(decimals_for("", row.sd) - 1, 0)
        if row.unit:
            decimals = {"age": 1, "cct": 3}.get(row.column, 2)
        rows.append(
            (
                with_unit(row.label, row.unit),
                row.eyes,
                mean_and_sd(row.mean, row.sd, decimals),
                number(row.median, decimals),
                span(row.minimum, row.maximum, decimals),
            )
        )
    header = ("Measurement", "Eyes", "Mean ± SD", "Median", "Range")
    columns = dict(zip(header, zip(*rows, strict=True), strict=True))
    return printed(view, f"{prefix}cohort", f"The eyes studied{where}", columns)


def _flow(view: View, prefix: str, where: str) -> Table:
    flow, missing = view.table(f"{prefix}flow"), view.table(f"{prefix}missing")
    gaps = [f"{column_label(name)}, {n:,}" for name, n in missing.to_numpy() if n]
    note = f"Missing values: {'; '.join(gaps)}." if gaps else "No value in use was missing."
    columns = {"Step": [step[:1].upper() + step[1:] for step in flow["step"]], "Left": flow["eyes"]}
    return printed(view, f"{prefix}flow", f"From rows read to eyes used{where}", columns, note)
