"""Reading a cohort from a file of any supported kind, or from a DataFrame."""

from os import PathLike
from pathlib import Path

import pandas as pd

from moeaelp.cohort.files.excel_files import read_workbook
from moeaelp.cohort.files.eye_rows import keep_eye_rows
from moeaelp.cohort.files.limits import check_bytes
from moeaelp.cohort.files.sheet import Sheet, sheet_from_frame
from moeaelp.cohort.files.spss_files import read_spss
from moeaelp.cohort.files.text_files import read_text
from moeaelp.cohort.table import Cohort
from moeaelp.errors import InputError
from moeaelp.settings.cohort_reading import ReadSettings

# A file's kind is told by its first bytes, because devices name plain text ".xls".
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SPSS = (b"$FL2", b"$FL3")


def read_cohort(source: str | PathLike[str] | pd.DataFrame, settings: ReadSettings) -> Cohort:
    """The cohort in a CSV, TSV, xlsx, xls or SPSS file, or in a DataFrame, which is left alone."""
    if isinstance(source, pd.DataFrame):
        sheet = keep_eye_rows(sheet_from_frame(source))
    elif isinstance(source, str | PathLike):
        sheet = _read_file(Path(source).expanduser(), settings)
    else:
        raise InputError(f"A cohort is a path or a DataFrame, not a {type(source).__name__}.")
    if not len(sheet.rows):
        raise InputError("The table has no eyes: there are no rows of values under its header.")
    return Cohort(sheet, settings)


def _read_file(path: Path, settings: ReadSettings) -> Sheet:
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
        return read_workbook(raw, settings.sheet)
    if raw.startswith(_SPSS):
        return keep_eye_rows(read_spss(path))
    return keep_eye_rows(read_text(raw, settings.encoding))
