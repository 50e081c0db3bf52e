"""One value for each eye, from all its rows in one file."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from moeaelp.arrays import Bools, Floats, Ints, gathered
from moeaelp.cohort.columns import BIOMETRY, OUTCOMES, PER_EYE
from moeaelp.cohort.eyes.lenses import lens_key, pooled_name
from moeaelp.cohort.files.cells import Cells, label_key
from moeaelp.cohort.headers.source_column import SourceColumn
from moeaelp.cohort.headers.vocabulary import ColumnKind
from moeaelp.cohort.joining import tags
from moeaelp.cohort.joining.conflicts import Conflict, PickedCells
from moeaelp.cohort.joining.exports import Export
from moeaelp.cohort.joining.matching import Matching
from moeaelp.cohort.joining.tags import REFRACTION, tag_of
from moeaelp.cohort.joining.timeline import RowTimes
from moeaelp.cohort.joining.visits import Visits
from moeaelp.cohort.values.fields import CheckedField, number_field
from moeaelp.cohort.wording import eyes_in, quoted
from moeaelp.settings.cohort_reading import ReadSettings

# An eye has one of each, so rows that differ in these are no repeated measurements.
_FACTS = ("iol_power", "iol_model", "sex")
_OF_SURGERY = ("a_constant", "target_refraction", "surgeon", "age", tags.SURGERY)
_NOT_COMPARED = (ColumnKind.IDENTIFIER, ColumnKind.COUNTER, ColumnKind.DATE)
_CHOOSE_A_VISIT = (
    "Choose the visit by its days after surgery, as in --follow-up 21:180, or take each eye's "
    "latest with --repeats last."
)
_MOST_AL_SPREAD = 1.0  # mm. Lengths further apart are not of one eye, or one is a failed scan.


@dataclass(frozen=True)
class MergedColumn:
    """A file's column with one cell for each eye."""

    picked: PickedCells  # where in the file each is from
    source: SourceColumn
    field: CheckedField | None


def comparable(field: CheckedField, name: str, settings: ReadSettings) -> NDArray[Any]:
    """Values that are equal where they mean the same, and so for all invalid ones."""
    if field.values.dtype.kind == "f":
        return np.where(field.invalid, np.inf, field.values.round(6))
    codes, labels = pd.factorize(field.values)
    if name == "iol_model":
        return np.array([lens_key(pooled_name(n, settings.lens)) for n in labels], object)[codes]
    return np.array([label_key(label) for label in labels], object)[codes]


class FileMerger:
    def __init__(
        self,
        export: Export,
        matching: Matching,
        times: RowTimes,
        visits: Visits,
        settings: ReadSettings,
    ) -> None:
        self._export, self._times, self._visits, self._settings = export, times, visits, settings
        self._match = matching.matches[export.number - 1]
        self._patient = matching.patient
        self._eyes = self._match.eyes
        self.conflicts: list[Conflict] = []
        # Columns that need an option, with the eyes for which they do.
        self._need_window: dict[SourceColumn, Bools] = {}
        self._need_rule: dict[SourceColumn, Bools] = {}

    def columns(self) -> list[MergedColumn]:
        merged = {source: self._merge(source) for source in self._export.sources}
        for needs, advice in (
            (self._need_rule, "Choose with --repeats mean, --repeats first or --repeats last."),
            (self._need_window, "Choose by the days after surgery, as in --follow-up 21:180."),
        ):
            if not needs:
                continue
            if self._settings.repeats == "mean" and needs is self._need_rule:
                advice = "These have no mean. Choose with --repeats first or --repeats last."
            if self._times.has_named_visits and OUTCOMES & set(map(tag_of, needs)):
                advice = _CHOOSE_A_VISIT
            eyes = np.any(list(needs.values()), axis=0)
            rows = self._export.cite(self._eyes.spread(eyes, False))
            doubt = (
                f"There are several values of {quoted((s.header for s in needs), most=5)} for "
                f"{eyes_in(eyes)}, in {rows}. {advice}"
            )
            for source in needs:
                column = merged[source]
                field = replace(column.field or number_field(column.source), ambiguity=doubt)
                merged[source] = replace(column, field=field)
        return list(merged.values())

    @cached_property
    def _order(self) -> Ints | None:
        """The rows by date, and then as in the file; backwards for --repeats last."""
        if self._settings.repeats is None:
            return None
        when = np.where(np.isnan(self._times.date), self._times.day, self._times.date)
        order = np.argsort(np.nan_to_num(when, nan=-np.inf), kind="stable")
        return order[::-1] if self._settings.repeats == "last" else order

    @cached_property
    def _before_surgery(self) -> Bools:
        return self._export.holding(BIOMETRY | {"iol_power"})

    @cached_property
    def _of_patient_only(self) -> Bools:
        """Rows that are about no one eye."""
        rows = self._match.has_no_side & ~self._export.set_apart
        if self._export.number == 1 and self._eyes.is_member.all():
            return ~self._eyes.is_member
        if rows.any():
            for source in filter(self._export.is_of_one_eye, self._export.sources):
                rows = rows & ~self._export.filled(source)
        return rows

    @cached_property
    def _refraction_rows(self) -> tuple[Bools, Bools]:
        """A sphere and its cylinder come from the same rows."""
        export = self._export
        rows, has_choice = self._visits.rows(export, export.holding(REFRACTION), same_day=True)
        if self._eyes.has_repeats and self._settings.repeats == "mean":
            rows = self._eyes.preferring(rows, export.holding(["postop_cylinder"]))
        elif self._eyes.has_repeats and self._settings.repeats:
            rows = np.isin(np.arange(len(rows)), self._eyes.first(rows, self._order))
        return rows, has_choice

    def _rows(self, source: SourceColumn, filled: Bools) -> Bools:
        """The rows from which an eye's value may come."""
        name, export = tag_of(source), self._export
        if name in BIOMETRY:
            return filled & ~self._times.is_late
        if name in REFRACTION:
            rows, has_choice = self._refraction_rows
        elif self._is_of_visits(source, filled):
            same_day = name in (tags.ACUITY, tags.DAYS) and bool(export.names & REFRACTION)
            rows, has_choice = self._visits.rows(export, filled, same_day=same_day)
            if export.names & REFRACTION and self._eyes.has_repeats:
                rows = self._eyes.preferring(rows, self._refraction_rows[0])
        elif not self._eyes.has_repeats or name in _FACTS:
            return filled
        else:
            implant, measured = export.holding(["iol_power"]), export.holding(BIOMETRY)
            order = [implant, measured] if name in _OF_SURGERY else [measured, implant]
            rows = filled if name in _OF_SURGERY else filled & ~self._times.is_late
            for preferred in (*order, self._refraction_rows[0]):
                rows = self._eyes.preferring(rows, preferred)
            return rows
        if has_choice.any() and source.meaning.kind not in _NOT_COMPARED:
            self._need_window[source] = has_choice
        return rows & filled

    def _is_of_visits(self, source: SourceColumn, filled: Bools) -> bool:
        name = tag_of(source)
        if name in OUTCOMES or name in (tags.ACUITY, tags.DAYS, tags.VISIT, "lane"):
            return True
        if name or source.is_private or source.header == "simulated":
            return False
        if source.meaning.kind is ColumnKind.OUTCOME:
            return True
        return self._times.has_visit_days and not (filled & self._before_surgery).any()

    def _merge(self, source: SourceColumn) -> MergedColumn:
        export, name = self._export, tag_of(source)
        if source.is_private and self._eyes.is_member.any():
            return self._take(source, self._eyes.first_rows)
        if name == "eye":
            return self._take(source, self._eyes.first(~source.cells.blank))
        field, filled = export.field(source), export.filled(source)
        is_patients = name == "sex" and self._eyes.has_repeats
        if self._of_patient_only.any():
            is_patients = name == "sex" or not (filled & ~self._of_patient_only).any()
        groups = self._match.patients if is_patients else self._eyes
        rows = filled & ~export.set_apart if is_patients else self._rows(source, filled)

        def by_eye(by_group: NDArray[Any]) -> NDArray[Any]:
            return by_group[self._patient] if is_patients else by_group

        first = groups.first(rows, self._order)
        is_compared = source.meaning.kind not in _NOT_COMPARED and not source.is_private
        if not (groups.has_repeats and is_compared) or name in ("age", tags.DAYS):
            return self._take(source, by_eye(first))
        keys = source.cells.groups() if field is None else comparable(field, name, self._settings)
        other = groups.first(rows & (keys != keys[first[groups.of_row]]))
        differs = other >= 0
        if not differs.any():
            return self._take(source, by_eye(first))
        if name in _FACTS:
            self._add_conflict(source, by_eye(differs), by_eye(first), by_eye(other))
        elif self._settings.repeats == "mean" and (numbers := self._to_average(source)):
            if name == "al":
                self._check_lengths(source, numbers.values, rows)
            # A bad reading is passed on as it is, so that it is reported and not averaged away.
            wrong = groups.first(rows & numbers.invalid)
            means = np.where(differs & (wrong < 0), groups.mean(numbers.values, rows), np.nan)
            return self._take(source, by_eye(np.where(wrong < 0, first, wrong)), by_eye(means))
        elif self._settings.repeats in (None, "mean"):
            self._need_rule[source] = by_eye(differs)
        return self._take(source, by_eye(first))

    def _to_average(self, source: SourceColumn) -> CheckedField | None:
        name = tag_of(source)
        if name:
            return self._export.field(source) if name in PER_EYE or name == tags.ACUITY else None
        return number_field(source) if source.is_numeric else None

    def _check_lengths(self, source: SourceColumn, lengths: Floats, rows: Bools) -> None:
        eyes = self._eyes
        shortest, longest = eyes.smallest(lengths, rows), eyes.largest(lengths, rows)
        if (apart := longest - shortest > _MOST_AL_SPREAD).any():
            ends = [eyes.first(rows & (lengths == eyes.spread(end))) for end in (shortest, longest)]
            self._add_conflict(source, apart, *ends)

    def _add_conflict(self, source: SourceColumn, eyes: Bools, first: Ints, other: Ints) -> None:
        if eyes.any():
            cells = [PickedCells(self._export, source, positions) for positions in (first, other)]
            self.conflicts.append(Conflict(eyes, *cells))

    def _take(
        self, source: SourceColumn, positions: Ints, means: Floats | None = None
    ) -> MergedColumn:
        picked, field = PickedCells(self._export, source, positions), self._export.field(source)
        if len(positions) == len(source.cells) and (positions == np.arange(len(positions))).all():
            return MergedColumn(picked, source, field)
        cells = source.cells.picked(positions)
        if field is not None:
            faults = tuple(
                replace(fault, where=gathered(fault.where, positions, False), cells=cells)
                for fault in field.faults
            )
            values = gathered(field.values, positions, field.gap)
            field = replace(field, values=values, faults=faults)
        if means is not None and field is not None:
            field = replace(field, values=np.where(np.isnan(means), field.values, means))
        elif means is not None:
            cells = Cells(np.where(np.isnan(means), cells.raw, means), cells.decimal)
        return MergedColumn(picked, replace(source, cells=cells), field)
