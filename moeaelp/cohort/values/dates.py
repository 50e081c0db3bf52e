"""Dates as exports write them. The order of day and month is settled for a whole column."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from moeaelp.arrays import Bools, Floats, Ints
from moeaelp.cohort.files.cells import Cells, folded

_TIME = re.compile(r"[ t,]+\d\d?:\d\d.*")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-./年] ?(\d\d?) ?[-./月] ?(\d\d?)[日.]?")
_YEAR_LAST = re.compile(r"(\d\d?)([-./ ]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_NAMED_MONTH = re.compile(
    r"(?:[a-z]+day,? )?(?:(?P<day>\d\d?)(?:st|nd|rd|th)?[-./ ]*(?P<month>[^\W\d]{3,})"
    r"|(?P<month_first>[^\W\d]{3,})[-./ ]*(?P<day_second>\d\d?)(?:st|nd|rd|th)?\b)"
    r"[-./, ]*(?P<year>\d{4}|\d\d)"
)
_NUMBER = re.compile(r"(\d+)(?:[.,]\d+)?")
# In English, German, French and Spanish.
_MONTHS = [
    re.compile(start)
    for start in (
        *("jan|jän|ene", "feb|f[eé]v", "mar|mär|mrz", "apr|avr|abr", "may|mai", "jun|juin"),
        *("jul|juil", "aug|ao[uû]|ago", "sep", "oct|okt", "nov", "dec|dez|déc|dic"),
    )
]
_EXCEL_1970 = 25569  # Excel's number for 1 January 1970
_YEARS = (1890, 2099)

# How a cell is written. Only in the last two is the order of the parts open to doubt.
_UNREADABLE, _SERIAL, _YEAR_ONLY, _PLAIN, _DOTTED, _SLASHED = range(6)


@dataclass(frozen=True)
class Dates:
    days: Floats  # since 1970, and NaN where the cell is empty or unreadable
    unreadable: Bools
    ambiguity: str = ""
    lacks_century: bool = False  # two-digit years were put in the 2000s
    is_year_only: bool = False  # each date is then 1 July


def looks_like_date(text: str) -> bool:
    return _parts(_TIME.sub("", folded(text)))[0] >= _PLAIN


def read_dates(cells: Cells, header: str, order: str | None, *, is_birth: bool = False) -> Dates:
    """`order` ("dmy", "mdy" or "ymd") decides where the column's own values cannot."""
    codes, texts = cells.distinct
    # Without their times, a great many time stamps are a few thousand days.
    days_only = _TIME.sub("", folded("\n".join(texts))).split("\n")
    places, distinct = pd.factorize(np.array(days_only, dtype=object))
    codes = places[codes]
    form, year, first, second = np.array([_parts(text) for text in distinct], np.int64).T

    is_open = form >= _DOTTED
    order, ambiguity = _order(form, first, second, header, order)
    if order == "ymd":
        is_open &= year < 100
        year, first, second = np.where(is_open, [first, second, year], [year, first, second])
    elif order == "dmy":
        first, second = np.where(is_open, [second, first], [first, second])
    is_short = (form >= _PLAIN) & (year < 100)
    year = np.where(is_short, year + np.where((year < 69) | is_birth, 2000, 1900), year)
    days = np.where(form == _SERIAL, first - _EXCEL_1970, _days(year, first, second))
    is_year_only = is_birth and set(form.tolist()) <= {_UNREADABLE, _YEAR_ONLY}
    if not is_year_only:
        days[form == _YEAR_ONLY] = np.nan
    unreadable = np.isnan(days)[codes] & ~cells.blank
    return Dates(days[codes], unreadable, ambiguity, bool(is_short.any()), is_year_only)


def as_yyyymmdd(days: Floats) -> Floats:
    """
    >>> as_yyyymmdd(np.array([19782, np.nan])).tolist()
    [20240229.0, nan]
    """
    # Each day of the span is worked out once, and then looked up.
    whole = np.nan_to_num(days).astype(np.int64)
    day = np.arange(whole.min(), whole.max() + 1).astype("datetime64[D]")
    month = day.astype("datetime64[M]")
    years, months = np.divmod(month.astype(np.int64), 12)
    number = (years + 1970) * 10_000 + (months + 1) * 100 + (day - month).astype(np.int64) + 1
    return np.where(np.isnan(days), np.nan, number[whole - whole.min()])


def _parts(text: str) -> tuple[int, int, int, int]:
    """The form, the year, and the other two numbers: month and day where their order is plain."""
    if match := _YEAR_FIRST.fullmatch(text):
        return _PLAIN, int(match[1]), int(match[2]), int(match[3])
    if match := _YEAR_LAST.fullmatch(text):
        form = _DOTTED if match[2] == "." else _SLASHED
        return form, int(match[4]), int(match[1]), int(match[3])
    if len(text) < 30 and (match := _NUMBER.fullmatch(text)):
        number = int(match[1])
        if len(match[1]) == 8:
            return _PLAIN, number // 10_000, number // 100 % 100, number % 100
        if _YEARS[0] <= number <= _YEARS[1]:
            return _YEAR_ONLY, number, 7, 1
        if 2100 < number < 73_000 and number not in (9999, 8888):
            return _SERIAL, 0, number, 0
    elif match := _NAMED_MONTH.fullmatch(text):
        name, day = match["month"] or match["month_first"], match["day"] or match["day_second"]
        for month, start in enumerate(_MONTHS, start=1):
            if start.match(name):
                return _PLAIN, int(match["year"]), month, int(day)
    return _UNREADABLE, 0, 0, 0


def _order(form: Ints, first: Ints, second: Ints, header: str, told: str | None) -> tuple[str, str]:
    """The order of day, month and year, or else why it cannot be told."""
    is_open, is_plain = form >= _DOTTED, form == _PLAIN
    if told == "ymd" or not is_open.any():
        return told or "dmy", ""
    day_first = (is_open & (first > 12) & (second <= 12)).any()
    month_first = (is_open & (second > 12) & (first <= 12)).any()
    could_swap = is_open & (first <= 12) & (second <= 12)
    # A spreadsheet set to the other order converts just the dates that it can, and swaps them.
    if is_plain.sum() >= 3 and (second[is_plain] <= 12).all() and not could_swap.any():
        return "dmy", (
            f"In '{header}', the dates up to the 12th are stored as dates and the others as text, "
            "so a spreadsheet may have swapped day and month. Export the column again."
        )
    if day_first != month_first:
        return "dmy" if day_first else "mdy", ""
    if told:
        return told, ""
    # Dates with full stops are written day first.
    is_settled = not (could_swap & (form == _SLASHED) & (first != second)).any()
    if is_settled and not day_first:
        return "dmy", ""
    doubt = "have the day first in some rows and the month first in others"
    if not day_first:
        doubt = "may have the day or the month first"
    return "dmy", f"The dates in '{header}' {doubt}. Give --date-order dmy or --date-order mdy."


def _days(year: Ints, month: Ints, day: Ints) -> Floats:
    start = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    date = start.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    exists = (date.astype("datetime64[M]") == start) & (month >= 1) & (month <= 12)
    exists &= (year >= _YEARS[0]) & (year <= _YEARS[1])
    return np.where(exists, date.astype(np.int64), np.nan)
