"""What `predict` found, as an Excel file to print or to send round."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from moeaelp.cohort.wording import column_letters
from moeaelp.reporting.calculator.calculator_sheets import ORANGE
from moeaelp.reporting.equation_files import DISCLAIMER
from moeaelp.reporting.workbooks import workbook_bytes

_MEANINGS = {
    "row": "the eye's row in your file",
    "predicted": "the outcome to which the equation was fitted",
    "predicted_elp": "the lens position in mm, which means something only with these optics",
    "predicted_refraction": "the refraction in D with the file's iol_power",
    "power_for_target": "the IOL power in D that would give target_refraction",
    "power_lower": "the 0.5 D step below that power; refraction_lower is its refraction",
    "power_upper": "the 0.5 D step above that power; refraction_upper is its refraction",
    "note": "why a number is missing or doubtful. Rows with a note are orange",
}


def power_list_workbook(table: pd.DataFrame, about: Sequence[str]) -> bytes:
    """The first sheet has the columns of the CSV file, and the second says what they mean."""
    lines = [f"{name}: {text}." for name, text in _MEANINGS.items() if name in table]
    lines += filter(None, [table.attrs.get("interval"), f"Optics: {table.attrs['optics']}."])
    return workbook_bytes(partial(_fill, table=table, lines=[DISCLAIMER, *lines, *about]))


def _fill(book: Any, table: pd.DataFrame, lines: Sequence[str]) -> None:
    sheet, notes = book.add_worksheet("Predictions"), book.add_worksheet("About")
    heading = book.add_format({"bold": True, "bottom": 1, "align": "center"})
    number = book.add_format({"num_format": "0.00", "align": "center"})
    plain = book.add_format({"align": "center"})
    for place, (name, values) in enumerate(table.items()):
        is_float = values.dtype.kind == "f"
        width = 60 if name == "note" else max(len(str(name)) + 2, 7)
        if values.dtype.kind == "O" and name != "note":
            width = min(max(width, values.astype(str).str.len().max() + 2), 40)
        style = number if is_float else plain
        sheet.set_column(place, place, width, None if name == "note" else style)
        sheet.write_string(0, place, name, heading)
        for row, value in values.dropna().astype(object).items():
            # `write` would take a lens named "{=A1}" for a formula.
            write = sheet.write_string if isinstance(value, str) else sheet.write
            write(row + 1, place, value)
    has_note = {"type": "formula", "criteria": f'=${column_letters(table.shape[1] - 1)}2<>""'}
    marked = has_note | {"format": book.add_format(ORANGE)}
    sheet.conditional_format(1, 0, len(table), table.shape[1] - 1, marked)
    sheet.freeze_panes(1, 1)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)
    notes.set_column(0, 0, 120, book.add_format({"text_wrap": True, "valign": "top"}))
    for row, line in enumerate(lines):
        notes.write_string(row, 0, line)
