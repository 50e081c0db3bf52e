"""The sheets of equation.xlsx: the calculator, what it is, its lenses and its other numbers."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from moeaelp.cohort.columns import KNOWN
from moeaelp.methods.equation import Equation
from moeaelp.methods.rules import LENS
from moeaelp.reporting.calculator.cell_formulas import LENS_COLUMNS, ROW, Calculation, Key
from moeaelp.reporting.calculator.entries import Prompt
from moeaelp.reporting.workbooks import workbook_bytes

ROWS = 50
ORANGE = {"bg_color": "#FFD9A0"}
_WIDTHS = {"label": 14, "eye": 5, LENS: 18, "note": 70}
_GRID = {"border": 1, "border_color": "#CCCCCC", "align": "center"}


def calculator_workbook(equation: Equation, outcome: str, about: Sequence[str]) -> bytes:
    """`outcome` names what is predicted, and `about` starts with where the equation comes from,
    and ends with the disclaimer."""
    return workbook_bytes(partial(_fill, work=Calculation(equation, outcome), about=about))


def _fill(book: Any, work: Calculation, about: Sequence[str]) -> None:
    calculator, notes = book.add_worksheet("Calculator"), book.add_worksheet("About")
    _write_calculator(book, calculator, work)
    _mark_doubts(book, calculator, work)
    calculator.set_footer("&L&8" + about[-1].replace("&", "&&"))
    calculator.write_string(ROWS + 2, 0, f"{about[0]} {about[-1]}")
    notes.set_column(0, 0, 120, book.add_format({"text_wrap": True, "valign": "top"}))
    lines = [*about, "", *_directions(work), "", *work.equation.text.splitlines()]
    _write_rows(notes, [[line] for line in lines])
    if work.equation.lenses:
        lenses = book.add_worksheet("Lenses")
        lenses.set_column(0, len(LENS_COLUMNS) - 1, 22)
        _write_rows(lenses, [LENS_COLUMNS[: len(work.lenses[0])], *work.lenses])
    numbers = book.add_worksheet("Numbers")
    numbers.set_column(0, 0, 20)
    _write_rows(numbers, work.numbers)
    for sheet in book.worksheets():
        sheet.fit_to_pages(1, 0)
        # No password: this only keeps a slip of the hand from replacing a formula.
        sheet.protect(options={"format_columns": True})


def _write_rows(sheet: Any, rows: Sequence[Sequence[object]]) -> None:
    for row, cells in enumerate(rows):
        for place, cell in enumerate(cells):
            (sheet.write_string if isinstance(cell, str) else sheet.write_number)(row, place, cell)


def _directions(work: Calculation) -> Iterator[str]:
    yield "Enter one eye in each row of the Calculator. Its results appear once the row is whole."
    yield "Orange marks an eye unlike those that were fitted, or another doubt. Read its note."
    is_refraction = work.equation.model.target.is_refraction
    if work.gives_interval and is_refraction:
        yield (
            "The interval is of the refraction with the IOL power that you chose or, if you chose "
            "none, with the exact power for the target."
        )
    if work.equation.model.target.optics and not work.gives_powers:
        yield "A spreadsheet cannot hold these optics. For powers, use “moeaelp predict”."
    elif not work.gives_interval:
        yield "This equation has no interval that a spreadsheet can hold. See “moeaelp predict”."
    yield "The file holds nothing about any one eye until you enter some. Share an empty copy."


def _write_calculator(book: Any, sheet: Any, work: Calculation) -> None:
    heading = {"bold": True, "text_wrap": True, "valign": "vcenter"} | _GRID
    asking = book.add_format(heading | {"bg_color": "#DCE9F5"})
    telling = book.add_format(heading | {"bg_color": "#D9D9D9"})
    number = book.add_format({"locked": False} | _GRID)
    text = book.add_format({"locked": False, "num_format": "@"} | _GRID)
    result = {"bg_color": "#F2F2F2"} | _GRID
    styles = {
        "power": book.add_format(result | {"num_format": "0.00", "bold": True}),
        "refraction": book.add_format(result | {"num_format": "+0.00;-0.00;0.00"}),
        "note": book.add_format(result | {"align": "left"}),
        "other": book.add_format(result | {"num_format": "0.000"}),
    }
    signed = ("low", "high") if work.equation.model.target.is_refraction else ()
    entries = {entry.name: entry for entry in work.entries}
    for place, (key, title) in enumerate(work.headings.items()):
        is_asked, is_result = key.kind in ("chosen", "typed"), key.kind == "result"
        width = _WIDTHS.get(key.name, 12) if key.kind != "typed" else 12
        sheet.set_column(place, place, width, None, {"hidden": not (is_asked or is_result)})
        sheet.write_string(0, place, title, asking if is_asked else telling)
        kind = "refraction" if "refraction" in key.name or key.name in signed else key.name
        style = styles.get(kind.partition("_")[0], styles["other"]) if is_result else None
        for row in range(1, ROWS + 1):
            if is_asked:
                sheet.write_blank(row, place, None, text if key.kind == "chosen" else number)
            elif key in work.formulas:
                formula = "=" + work.formulas[key].replace(ROW, str(row + 1))
                sheet.write_formula(row, place, formula, style, "")
        if key.kind == "typed":
            sheet.data_validation(1, place, ROWS, place, _validation(work, entries[key.name]))
        elif key.kind == "chosen" and key.name != "label":
            choices = ["OD", "OS"] if key.name == "eye" else "=" + work.lens_range("Lens")
            sheet.data_validation(1, place, ROWS, place, {"validate": "list", "source": choices})
    sheet.set_row(0, 80)
    sheet.freeze_panes(1, 2)
    sheet.set_landscape()
    sheet.print_area(0, 0, ROWS, list(work.headings).index(Key("result", "note")))


def _validation(work: Calculation, entry: Prompt) -> dict[str, Any]:
    hint = {"input_message": entry.hint} if entry.hint else {}
    if entry.name == "sex":
        return {"validate": "list", "source": list(work.equation.sex_codes)}
    if entry.name == "cct":
        cell = work.cell("typed", "cct").replace(ROW, "2")
        ranges = [(entry.low * scale, entry.high * scale) for scale in (1000, 1)]
        within = ",".join(f"AND({cell}>={low:g},{cell}<={high:g})" for low, high in ranges)
        message = "Enter {:g} to {:g} µm, or the same in mm.".format(*ranges[0])
        return {"validate": "custom", "value": f"=OR({within})", "error_message": message}
    message = "Enter a number."
    if entry.name in KNOWN:
        message = f"Enter {entry.low:g} to {entry.high:g} {KNOWN[entry.name].unit}".rstrip() + "."
    limits = {"criteria": "between", "minimum": entry.low, "maximum": entry.high}
    return {"validate": "decimal", "error_message": message} | limits | hint


def _mark_doubts(book: Any, sheet: Any, work: Calculation) -> None:
    """An entry that puts a value outside the training range, and all results that have a note."""
    orange, keys = book.add_format(ORANGE), list(work.headings)

    def mark(first: Key, last: Key, condition: str) -> None:
        rule = {"type": "formula", "criteria": "=" + condition.replace(ROW, "2"), "format": orange}
        sheet.conditional_format(1, keys.index(first), ROWS, keys.index(last), rule)

    for name in work.values:
        for part in work.equation.read_from.get(name, (name,)):
            mark(Key("typed", part), Key("typed", part), work.is_outside(name))
    first, *_, note = (key for key in keys if key.kind == "result")
    mark(first, note, f'{work.cell(*note)}<>""')
