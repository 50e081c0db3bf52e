"""A fitted equation as text, as LaTeX and as a calculator."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from moeaelp.cohort.columns import COLUMNS
from moeaelp.cohort.wording import column_letters, listed
from moeaelp.methods.notation import latex_text
from moeaelp.methods.rules import LENS
from moeaelp.reporting.formatting import with_unit
from moeaelp.reporting.latex import document_part
from moeaelp.reporting.view import View, column_label
from moeaelp.reporting.workbooks import workbook_bytes

DISCLAIMER = (
    "moeaelp is a research tool and not a medical device. Do not choose a patient's lens with it."
)
CALCULATOR_ROWS = 50
# A quoted string, which may be a lens's name that looks like a cell, or a cell of row 2.
_STRING_OR_CELL = re.compile(r'"[^"]*"|\b([A-Z]{1,3})2\b')


def equation_files(view: View) -> Iterator[tuple[str, bytes]]:
    if (equation := view.run.equation) is None:
        return
    about = [
        f"{view.label(equation['method'])}, fitted to {view.eyes(equation['training_eyes'])}.",
        *([f"It holds for {listed(equation['lenses'], most=100)}."] if equation["lenses"] else []),
        f"Optics: {equation['optics']}.",
        DISCLAIMER,
    ]
    headings = _headings(view, equation)
    lines = [equation["text"], "", *about]
    if headings:
        lines += ["", "For a spreadsheet, with one eye in row 2:"]
        for place, (name, formula) in enumerate(equation["spreadsheet"].items()):
            lines.append(f"{column_letters(place)}2  {headings[name]}  {formula}".rstrip())
        yield "equation.xlsx", workbook_bytes(partial(_calculator, equation, headings, about))
    yield "equation.txt", "\n".join([*lines, ""]).encode()

    legend = "; ".join(
        f"{name}: {headings[name]}" for name in equation["ranges"] if name in headings
    )
    body = [equation["latex"] or latex_text(equation["text"]) + "."]
    body += [latex_text(line) for line in (f"{legend}." if legend else "", *about) if line]
    yield "equation.tex", document_part(*body)


def in_row(formula: str, row: int) -> str:
    """A formula of row 2, moved to another row.

    >>> in_row('=IF(K2="MA2",B2*1.2,0)', 7)
    '=IF(K7="MA2",B7*1.2,0)'
    """
    return _STRING_OR_CELL.sub(lambda found: f"{found[1]}{row}" if found[1] else found[0], formula)


def _headings(view: View, equation: Mapping[str, Any]) -> dict[str, str]:
    target = view.study.target
    known = {name: with_unit(column.label, column.unit) for name, column in COLUMNS.items()}
    inputs = known | {"sex": "Sex (male 1, female 0)"}
    outputs = {
        "predicted": with_unit(f"Predicted: {target.label}", target.unit),
        "predicted_elp": "Predicted lens position (mm)",
        "predicted_refraction": "Predicted refraction for the IOL power (D)",
        "power_for_target": "IOL power for the target refraction (D)",
    }
    return {
        name: (outputs if formula else inputs).get(name, name)
        for name, formula in equation["spreadsheet"].items()
    }


def _calculator(
    equation: Mapping[str, Any], headings: Mapping[str, str], about: list[str], book: Any
) -> None:
    sheet, notes = book.add_worksheet("Calculator"), book.add_worksheet("About")
    heading = book.add_format({"bold": True, "text_wrap": True, "bottom": 1})
    result = book.add_format({"num_format": "0.000", "bg_color": "#EEEEEE"})
    entry = book.add_format({"locked": False})
    name_entry = book.add_format({"locked": False, "num_format": "@"})
    unusual = book.add_format({"bg_color": "#FFD9A0"})

    lines = [
        *about,
        "Enter one eye in each row. A result is #N/A until all that it needs is entered.",
        "An empty target refraction counts as 0." if "target_refraction" in headings else "",
        "An input turns orange outside the range of the training eyes.",
        *equation["text"].splitlines(),
    ]
    lines = [line for line in lines if line]
    for row, line in enumerate([*lines, *equation["lenses"]]):
        notes.write_string(row, 0, line, book.add_format({"text_wrap": True}))
    notes.set_column(0, 0, 110)
    lenses = f"=About!$A${len(lines) + 1}:$A${len(lines) + len(equation['lenses'])}"

    for place, (name, formula) in enumerate(equation["spreadsheet"].items()):
        sheet.write_string(0, place, headings[name], heading)
        sheet.set_column(place, place, 15)
        cells = 1, place, CALCULATOR_ROWS, place
        for row in range(1, CALCULATOR_ROWS + 1):
            if formula:
                sheet.write_formula(row, place, in_row(formula, row + 1), result, "#N/A")
            else:
                sheet.write_blank(row, place, None, name_entry if name == LENS else entry)
        if not formula:
            sheet.data_validation(*cells, _validation(name, lenses))
        if name in equation["ranges"] and not formula:
            cell, (low, high) = f"{column_letters(place)}2", equation["ranges"][name]
            outside = f"=AND(ISNUMBER({cell}),OR({cell}<{low!r},{cell}>{high!r}))"
            sheet.conditional_format(
                *cells, {"type": "formula", "criteria": outside, "format": unusual}
            )
    for row, line in enumerate(about):
        sheet.write_string(row + 1, len(headings) + 1, line)
    sheet.set_row(0, 48)
    sheet.freeze_panes(1, 0)
    # No password: this only keeps a slip of the hand from replacing a formula.
    sheet.protect(options={"format_columns": True})


def _validation(name: str, lenses: str) -> dict[str, Any]:
    if name == LENS:
        return {"validate": "list", "source": lenses}
    if name == "sex":
        return {"validate": "list", "source": [0, 1]}
    low, high = (COLUMNS[name].low, COLUMNS[name].high) if name in COLUMNS else (-1e300, 1e300)
    rule = {"validate": "decimal", "criteria": "between", "minimum": low, "maximum": high}
    if name not in COLUMNS:
        return rule | {"error_message": "Enter a number."}
    limits = f"from {low:g} to {high:g} {COLUMNS[name].unit}".rstrip()
    return rule | {"error_message": f"{column_label(name)} must be {limits}."}
