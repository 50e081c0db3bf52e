"""A column's values in the project's units, with what is wrong with any of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moeaelp.arrays import Bools, Floats
from moeaelp.cohort.columns import BIOMETRY, KNOWN, OUTCOMES, SIDES
from moeaelp.cohort.files.cells import Cells, Spelling, folded, is_blank, label_key
from moeaelp.cohort.headers.source_column import SourceColumn
from moeaelp.cohort.headers.vocabulary import ColumnKind
from moeaelp.cohort.values import spellings
from moeaelp.cohort.values.usual_values import in_own_unit, is_not_measured
from moeaelp.cohort.wording import eyes_in

_SPELLINGS: dict[str, Spelling] = {
    "sex": spellings.read_sex,
    "refraction": spellings.read_refraction,
    "target_refraction": spellings.read_refraction,
    "postop_sphere": spellings.read_sphere,
    "postop_cylinder": spellings.read_cylinder,
}
_LONGEST_LABEL = 100  # NumPy pads every label to the length of the longest
_CODES_FOR_MISSING = [99, 99.9, 99.99, 888, 999, 999.9, 999.99, 8888, 9999, 99999]


@dataclass(frozen=True)
class CellFault:
    """The cells of one column that are wrong in one way."""

    where: Bools
    header: str
    cells: Cells
    reason: str


@dataclass(frozen=True)
class CheckedField:
    values: NDArray[Any]  # numbers with NaN, or text with "", where missing or invalid
    headers: tuple[str, ...]  # of the file's columns that it comes from
    faults: tuple[CellFault, ...] = ()
    ambiguity: str = ""  # why it cannot be used until the user has settled something
    note: str = ""  # for the table of headers
    notice: str = ""  # for any analysis that uses it

    @property
    def origin(self) -> str:
        return " and ".join(f"'{header}'" for header in self.headers) or "the headers"

    @cached_property
    def invalid(self) -> Bools:
        invalid = np.zeros(len(self.values), bool)
        for fault in self.faults:
            invalid |= fault.where
        return invalid

    @cached_property
    def missing(self) -> Bools:
        blank = np.isnan(self.values) if self.values.dtype.kind == "f" else self.values == ""
        return blank & ~self.invalid if self.faults else blank

    @property
    def gap(self) -> float | str:
        return np.nan if self.values.dtype.kind == "f" else ""

    @property
    def is_empty(self) -> bool:
        return not self.ambiguity and bool(self.missing.all())

    def not_measured(self, where: Bools) -> "CheckedField":
        """The field without the 0 or -1 that stands for no value."""
        if not where.any():
            return self
        codes = " or ".join(f"{code:g}" for code in np.unique(self.values[where]))
        notice = (
            f"In {self.origin}, {codes} cannot be a real value, and is taken as missing "
            f"({eyes_in(where)})."
        )
        return replace(self, values=np.where(where, np.nan, self.values), notice=notice)

    def rejecting(self, where: Bools, header: str, cells: Cells, reason: str) -> "CheckedField":
        if not where.any():
            return self
        values = self.values.copy()
        values[where] = self.gap
        faults = (*self.faults, CellFault(where, header, cells, reason))
        return replace(self, values=values, faults=faults)


def combined(rule: Callable[..., Floats], *fields: CheckedField) -> CheckedField:
    """A field computed from others, which inherits their faults."""
    return CheckedField(
        rule(*(field.values for field in fields)),
        tuple(header for field in fields for header in field.headers),
        tuple(fault for field in fields for fault in field.faults),
        next((field.ambiguity for field in fields if field.ambiguity), ""),
    )


def filled_from(field: CheckedField, reserve: CheckedField) -> CheckedField:
    """The field, with its missing values taken from another."""
    gaps = field.missing & ~reserve.missing
    if not gaps.any():
        return field
    faults = tuple(replace(fault, where=fault.where & gaps) for fault in reserve.faults)
    values = np.where(gaps, reserve.values, field.values)
    return replace(field, values=values, faults=field.faults + faults)


def within_limits(field: CheckedField, name: str, header: str, cells: Cells) -> CheckedField:
    column = KNOWN[name]
    outside = (field.values < column.low) | (field.values > column.high)
    reason = f"is outside {column.low:g} to {column.high:g} {column.unit}".strip()
    return field.rejecting(outside, header, cells, reason)


def number_field(source: SourceColumn) -> CheckedField:
    name, cells, header = source.known_name, source.cells, source.header
    is_plain = source.meaning.kind is ColumnKind.OTHER and not source.meaning.note
    if name:
        spelling = _SPELLINGS.get(name, spellings.read_with_unit)
    else:
        spelling = spellings.read_word if is_plain else spellings.read_refraction
    values, unreadable = cells.numbers(spelling)
    if name == "sex":
        return _sex_field(source, values, unreadable)
    field = CheckedField(values, (header,))
    is_unclear = source.meaning.kind is ColumnKind.UNCLEAR and source.meaning.name not in OUTCOMES
    if is_plain or is_unclear or name == "age":
        field = field.not_measured(is_not_measured(values))
    elif name in BIOMETRY and (source.meaning.is_reading or set(source.numbers) <= {0, -1}):
        # A device that lacks a measurement, or made fewer readings, fills the column with a code.
        is_code = np.isin(values, (0, -1))
        if source.meaning.is_reading or (is_code | np.isnan(values)).all():
            field = replace(field, values=np.where(is_code, np.nan, values))
    field = field.rejecting(unreadable, header, cells, "is not a number")
    if not name:
        reason = "looks like a code for a missing value"
        return field.rejecting(_is_code_for_missing(field.values), header, cells, reason)
    values, note = in_own_unit(field.values, name, source.meaning.unit)
    return within_limits(replace(field, values=values, note=note), name, header, cells)


def label_field(source: SourceColumn) -> CheckedField:
    """Text, where spellings that differ only in case or spacing take the first one's form."""
    if source.known_name == "eye":
        sides = CheckedField(np.array([*SIDES, ""], object)[source.side_codes], (source.header,))
        unreadable = sides.missing & ~source.cells.blank
        return sides.rejecting(unreadable, source.header, source.cells, "is not OD or OS")
    codes, texts = source.cells.distinct
    first: dict[str, str] = {}
    labels = [
        "" if is_blank(text) else first.setdefault(label_key(text), text[:_LONGEST_LABEL])
        for text in texts
    ]
    field = CheckedField(np.array(labels, object)[codes], (source.header,))
    errors = source.cells.where(lambda text: text.startswith("#") and text.endswith(("!", "?")))
    return field.rejecting(errors, source.header, source.cells, "is a spreadsheet error")


def _sex_field(source: SourceColumn, values: Floats, unreadable: Bools) -> CheckedField:
    header, cells = source.header, source.cells
    is_code = ~np.isnan(cells.numbers()[0])
    if (~is_code & ~np.isnan(values)).any():
        if {"h", "m"} <= (initials := set(map(folded, cells.distinct[1]))) and "f" not in initials:
            values = np.where(cells.where(lambda text: folded(text) == "m"), 0, values)  # mujer
        field = CheckedField(values, (header,), note="male 1, female 0")
        field = field.rejecting(is_code, header, cells, "is a code among words, with no legend")
    elif (values == 2).any() and not (values == 0).any():
        note = "the file's 1 is 1, and its 2 is 0"
        field = CheckedField(np.where(values == 2, 0.0, values), (header,), note=note)
    else:
        field = CheckedField(values, (header,), note="0 and 1 as in the file")
    is_other = unreadable | (field.values * (field.values - 1) != 0) & ~np.isnan(field.values)
    return field.rejecting(is_other, header, cells, "is not M, F, 0 or 1")


def _is_code_for_missing(values: Floats) -> Bools:
    """Which values are codes such as 999, far from the rest of a column that has no limits."""
    size = np.abs(values)
    suspect = np.isin(size, _CODES_FOR_MISSING)
    others = values[~suspect & ~np.isnan(values)]
    if not (suspect.any() and len(others)):
        return np.zeros(len(values), bool)
    return suspect & ((size > 5 * np.abs(others).max()) | ((values < 0) & (others.min() >= 0)))
