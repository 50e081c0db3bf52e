"""Optimised lens constants, beside those in use."""

from collections.abc import Iterator

import pandas as pd

from moeaelp.reporting.formatting import number, span
from moeaelp.reporting.tables.printed import Columns, Table, printed
from moeaelp.reporting.view import View
from moeaelp.scoring.constant_changes import WITHIN

_ORIGINS = {
    "the file": "the A constants in the file",
    "given": "those that were given",
    "saved": "those that were saved earlier",
    "ULIB": "ULIB's published ones",
    "converted from A": "converted from the A constant",
}


def constants_in_use(view: View) -> pd.DataFrame:
    """The rows of `constants` whose current value is known. A run of format 1 has none."""
    found = view.table("constants")
    return found.dropna(subset="current") if "current" in found else found.iloc[:0]


def _whose(view: View, found: pd.DataFrame) -> Columns:
    words: Columns = {"Formula": map(view.label, found["formula"]), "Lens": found["iol_model"]}
    return words | ({"Surgeon": found["surgeon"]} if "surgeon" in found else {})


def constant_tables(view: View) -> Iterator[Table]:
    if not len(found := view.table("constants")):
        return
    columns = _whose(view, found) | {"Constant": found["name"]}
    labels = len(columns)
    # a2 multiplies the axial length, so its fourth decimal is worth up to 0.02 D.
    places = [4 if name in ("a1", "a2") else 3 for name in found["name"]]
    notes = ["A constant holds only with its own formula's optics, and for this clinic's devices."]
    if len(known := constants_in_use(view)):
        columns["Current"] = list(map(number, found["current"], places))
        for origin, own in known.groupby("current_from", sort=False):
            formulas = ", ".join(map(view.label, own["formula"].unique()))
            notes.append(f"The current constants of {formulas} are {_ORIGINS[str(origin)]}.")
    columns |= {
        "Optimised": list(map(number, found["value"], places)),
        "95% interval": [
            span(row.low, row.high, decimals) if row.optimised else "held fixed"
            for row, decimals in zip(found.itertuples(), places, strict=True)
        ],
        "Eyes": found["eyes"],
    }
    if set(found["formula"]) - set(view.settings["formula"]):
        notes.append(
            "For a formula given as a column, the change is an estimate by Gatinel's rule: "
            "recalculate some eyes with the new constant to check it."
        )
    yield printed(view, "constants", "Optimised lens constants", columns, *notes, labels=labels)


def change_tables(view: View) -> Iterator[Table]:
    if not len(found := view.table("constant_changes")):
        return
    columns = _whose(view, found) | {"Constants": found["constants"]}
    labels = len(columns)
    columns["Eyes"] = found["eyes"]
    for heading, name in (("Mean error (D)", "mean_error"), ("SD (D)", "sd"), ("MAE (D)", "mae")):
        columns[heading] = [number(value, 3) for value in found[name]]
    columns[f"Within {WITHIN} D (%)"] = [number(100 * v, 1) for v in found[f"within_{WITHIN}"]]
    note = (
        "A positive error is an eye that ended more hyperopic than predicted. The optimised "
        "constants are scored on the eyes that set them, which flatters them."
    )
    title = "What the change of constants does"
    yield printed(view, "constant_changes", title, columns, note, labels=labels)
