"""Excel files, in which text is never taken for a formula."""

import io
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache, partial
from typing import Any

import xlsxwriter

from moeaelp.reporting.formatting import Number
from moeaelp.reporting.tables.printed import Table

FIXED_DATE = datetime(2000, 1, 1)  # so that the same run gives the same bytes


def workbook_bytes(fill: Callable[[Any], None]) -> bytes:
    file = io.BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(file, options) as book:
        book.set_properties({"created": FIXED_DATE})
        fill(book)
    return file.getvalue()


def tables_workbook(tables: Sequence[Table]) -> bytes:
    """One sheet for each table: its title, its header in row 2, its rows and its note."""
    return workbook_bytes(partial(_add_tables, tables=tables))


def _add_tables(book: Any, tables: Sequence[Table]) -> None:
    @cache
    def style(**properties: object) -> Any:
        return book.add_format(properties)

    for table in tables:
        sheet = book.add_worksheet(table.name)
        sheet.write_string(0, 0, table.title, style(bold=True))
        for place, (heading, *cells) in enumerate(zip(table.header, *table.cells, strict=True)):
            align = "left" if place < table.labels else "right"
            ruled = style(bold=True, top=1, bottom=1, text_wrap=True, align=align)
            sheet.write_string(1, place, heading, ruled)
            sheet.set_column(place, place, min(max([10, *(len(str(c)) for c in cells)]) + 2, 60))
            for row, cell in enumerate(cells, 2):
                if isinstance(cell, Number):
                    shown = style(num_format=f"{0:.{cell.decimals}f}")
                    sheet.write_number(row, place, cell.rounded, shown)
                else:
                    sheet.write_string(row, place, cell, style(align=align))
        sheet.write_string(len(table.cells) + 3, 0, table.note)
        sheet.freeze_panes(2, 0)
