"""Reading a cohort from a file of any supported kind, or from a DataFrame."""

from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from moeaelp.cohort.files.excel_files import read_workbook
from moeaelp.cohort.files.eye_rows import keep_eye_rows
from moeaelp.cohort.files.limits import check_bytes
from moeaelp.cohort.files.sheet import Sheet, sheet_from_frame
from moeaelp.cohort.files.spss_files import read_spss
from moeaelp.cohort.files.text_files import read_text
from moeaelp.cohort.joining.assembly import GatheredEyes
from moeaelp.cohort.joining.exports import open_exports
from moeaelp.cohort.joining.record_numbers import record_columns
from moeaelp.cohort.table import Cohort
from moeaelp.errors import InputError, about_file
from moeaelp.settings.cohort_reading import ReadSettings

Table: TypeAlias = str | PathLike[str] | pd.DataFrame

# A file's kind is told by its first bytes, because devices name plain text ".xls".
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SPSS = (b"$FL2", b"$FL3")


def read_cohort(
    source: Table, settings: ReadSettings, *, is_lenient: bool = False, new_eyes: bool = False
) -> Cohort:
    """The cohort in a CSV, TSV, xlsx, xls or SPSS file, or in a DataFrame, which is left alone.

    With `is_lenient`, options chosen for another cohort are passed over if they cannot be met.
    `new_eyes` are yet to be operated on, so each may have several plans.
    """
    sheets = _read_sheets(source, settings)
    exports, notices = open_exports(sheets, settings, is_lenient=is_lenient)
    if is_lenient and len(exports) > 1 and not record_columns(exports[0]):
        return _read_alone(sheets[0], settings, "it has no record numbers")
    return Cohort(GatheredEyes(exports, settings, is_lenient, new_eyes), settings, notices)


def read_second_cohort(source: Table, settings: ReadSettings, first: Cohort) -> Cohort:
    """A cohort beside the first, such as an external one.

    Another clinic's record numbers mean other people. So the joined files serve it only if it is
    the same kind of export as the first file, and no more complete.
    """
    if not settings.join:
        return read_cohort(source, settings, is_lenient=settings.reading is not None)
    sheet = _read_sheets(source, settings.model_copy(update={"join": ()}))[0]
    own = open_exports([sheet], settings, is_lenient=True)[0][0].contents
    main, *joined = first.contents
    if own == main and any(set(contents) - set(main) for contents in joined):
        return read_cohort(source, settings, is_lenient=True)
    return _read_alone(sheet, settings, "it is not the same kind of export as file 1")


def _read_alone(sheet: Sheet, settings: ReadSettings, reason: str) -> Cohort:
    exports, notices = open_exports([sheet], settings, is_lenient=True)
    notices.append(f"No file is joined to this cohort, because {reason}.")
    gathered = GatheredEyes(exports, settings, is_lenient=True, new_eyes=False)
    return Cohort(gathered, settings, notices)


def _read_sheets(source: Table, settings: ReadSettings) -> list[Sheet]:
    """--sheet is for the first workbook that names no sheet of its own."""
    sheets, wanted = [], settings.sheet
    for number, table in enumerate([source, *settings.join], start=1):
        with about_file(f"In file {number}") if settings.join else nullcontext():
            if isinstance(table, pd.DataFrame):
                sheet = keep_eye_rows(sheet_from_frame(table))
            elif isinstance(table, str | PathLike):
                path, own = _path_and_sheet(table)
                sheet, is_workbook = _read_file(path, own or wanted, settings.encoding)
                wanted = None if is_workbook and not own else wanted
            else:
                kind = type(table).__name__
                raise InputError(f"A cohort is a path or a DataFrame, not a {kind}.")
            if not len(sheet.rows):
                raise InputError("The table has no eyes: no rows of values are under its header.")
        sheets.append(sheet)
    return sheets


def _path_and_sheet(given: str | PathLike[str]) -> tuple[Path, str]:
    """Takes "book.xlsx#Visits" apart, unless a file has that very name."""
    path = Path(given).expanduser()
    name, _, sheet = path.name.rpartition("#")
    if name and not path.exists() and path.with_name(name).is_file():
        return path.with_name(name), sheet
    return path, ""


def _read_file(path: Path, sheet: str | None, encoding: str | None) -> tuple[Sheet, bool]:
    """The table, and whether it is from a workbook."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the cohort's file.")
    try:
        check_bytes(path.stat().st_size, "The file")
        raw = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if not raw:
        raise InputError(f"{path} is empty.")
    if raw.startswith(_WORKBOOKS):
        return read_workbook(raw, sheet), True
    if raw.startswith(_SPSS):
        return keep_eye_rows(read_spss(path)), False
    return keep_eye_rows(read_text(raw, encoding)), False
