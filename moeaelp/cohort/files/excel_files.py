"""Excel workbooks: how far each sheet reaches, and which one holds the cohort."""

import io
import re
import zipfile
import zlib
from xml.etree import ElementTree

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from moeaelp.cohort.columns import PER_EYE
from moeaelp.cohort.files.cells import Cells, cell_text
from moeaelp.cohort.files.eye_rows import keep_eye_rows
from moeaelp.cohort.files.limits import MAX_WORKBOOK_CELLS, check_bytes, check_shape
from moeaelp.cohort.files.sheet import Sheet
from moeaelp.cohort.files.text_files import NO_HEADER
from moeaelp.cohort.headers.header_rows import GROUP_END, PREVIEW_ROWS, find_header, known_name
from moeaelp.cohort.wording import column_letters, quoted
from moeaelp.errors import InputError

# A cell that holds something. One that only has a format closes its own tag.
_FILLED_CELL = re.compile(rb"""[<:]c [^>]*?\br=["']([A-Z]{1,3})(\d+)[^>]*(?<!/)>(?!</)""")
_BAD_ARCHIVE = (zipfile.BadZipFile, zlib.error, ElementTree.ParseError, KeyError, EOFError)


def read_workbook(raw: bytes, wanted: str | None) -> Sheet:
    """The rows of eyes on the sheet named, or on the one sheet that holds a cohort."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(raw)) if raw.startswith(b"PK") else None
        parts = _sheet_parts(archive) if archive else {}
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        names = _sheets_to_try(workbook, wanted)
        if archive:
            for name in names:
                _check_extent(archive, parts[name], name)
        found: dict[str, Sheet] = {}
        failures: dict[str, InputError] = {}
        for name in names:
            if sheet := _load_sheet(workbook, name):
                try:
                    found[name] = keep_eye_rows(sheet)
                except InputError as failure:
                    found[name], failures[name] = sheet, failure
    except PasswordError:
        raise InputError("The workbook has a password. Save a copy without one.") from None
    except (CalamineError, *_BAD_ARCHIVE):
        raise InputError(
            "The file is damaged or is not an Excel workbook. Save it again as xlsx or CSV."
        ) from None
    name = _cohort_sheet(found)
    if name in failures:
        raise failures[name]
    return found[name]


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """Where in an xlsx file each sheet is kept."""
    check_bytes(sum(part.file_size for part in archive.infolist()), "Unpacked, the workbook")
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    parts = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        target = next(targets[value] for key, value in sheet.items() if key.endswith("}id"))
        parts[sheet.attrib["name"]] = target[1:] if target.startswith("/") else f"xl/{target}"
    return parts


def _check_extent(archive: zipfile.ZipFile, part: str, name: str) -> None:
    """Refuse a sheet that reaches too far: the library allocates its whole rectangle at once."""
    last_row, last_letters, rest = 0, b"A", b""
    with archive.open(part) as stream:
        while chunk := stream.read(4_000_000):
            if cells := _FILLED_CELL.findall(rest + chunk):
                letters, rows = map(set, zip(*cells, strict=True))
                last_row = max(last_row, *map(int, rows))
                last_letters = max(last_letters, *letters, key=lambda text: (len(text), text))
            rest = chunk[-300:]
    width = sum((letter - 64) * 26**power for power, letter in enumerate(last_letters[::-1]))
    advice = (
        f" Sheet '{name}' reaches row {last_row:,} and column {column_letters(width - 1)}: "
        "delete any stray cells, or choose another sheet with --sheet."
    )
    check_shape(last_row - 1, width, MAX_WORKBOOK_CELLS, advice)


def _sheets_to_try(workbook: CalamineWorkbook, wanted: str | None) -> list[str]:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = [sheet.name for sheet in sheets]
    for name in names:
        if name.strip().casefold() == wanted.strip().casefold():
            return [name]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return [names[int(wanted) - 1]]
    raise InputError(f"--sheet: the workbook has no sheet '{wanted}', only {quoted(names)}.")


def _load_sheet(workbook: CalamineWorkbook, name: str) -> Sheet | None:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
    try:
        grid = np.array(sheet.to_python(skip_empty_area=False, preserve_errors=True), dtype=object)
    except BaseException as error:
        # For a negative duration the library's Rust panics, with a class that cannot be imported.
        if not (isinstance(error, OverflowError) or type(error).__name__ == "PanicException"):
            raise
        raise InputError(
            f"Sheet '{name}' has a huge number in a cell that is formatted as a duration, such as "
            "[h]:mm, which Excel shows as ####. Give that cell the format General, or delete it."
        ) from None
    if grid.size == 0:
        return None
    for column in grid.T:
        if CellError in set(map(type, column)):
            column[:] = [cell.value if isinstance(cell, CellError) else cell for cell in column]
    preview = [[cell_text(cell) for cell in row] for row in grid[:PREVIEW_ROWS]]
    height, width = grid.shape
    merged = [
        (top, left, bottom, right)
        for (top, left), (bottom, right) in sheet.merged_cell_ranges
        if top < height and left < width
    ]
    marked = [row.copy() for row in preview]
    for top, left, _, right in merged:
        if top < len(marked) and left < right < width - 1:
            marked[top][right + 1] = marked[top][right + 1] or GROUP_END
    header = find_header(marked)
    if header is None:
        return None
    # A patient's cell merged over the rows of both eyes belongs to both.
    for top, left, bottom, _ in merged:
        if top >= header.end:
            grid[top : bottom + 1, left] = grid[top, left]
    columns = [Cells(column) for column in grid[header.end :].T]
    rows = np.arange(header.end, height) + 1
    return Sheet(header.names, columns, rows, preview[: header.end], header.first)


def _cohort_sheet(sheets: dict[str, Sheet]) -> str:
    """Sheets with measurements of eyes come before other tables, and those before notes."""

    def rank(sheet: Sheet) -> tuple[bool, bool]:
        has_numbers = any(
            np.isfinite(cells.take(slice(PREVIEW_ROWS)).numbers()[0]).any()
            for cells in sheet.columns
        )
        return has_numbers, len(PER_EYE & set(map(known_name, sheet.headers))) >= 2

    if not sheets:
        raise InputError(NO_HEADER)
    ranks = {name: rank(sheet) for name, sheet in sheets.items()}
    best = [name for name in sheets if ranks[name] == max(ranks.values())]
    if len(best) > 1 and ranks[best[0]][0]:
        raise InputError(f"The sheets {quoted(best)} each hold a table. Choose one with --sheet.")
    return best[0]
