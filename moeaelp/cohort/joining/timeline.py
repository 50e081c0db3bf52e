"""When each eye was operated on, and so which of its rows are from before and after surgery."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from moeaelp.arrays import Bools, Floats, gathered
from moeaelp.cohort.columns import BIOMETRY, OUTCOMES
from moeaelp.cohort.headers.source_column import SourceColumn
from moeaelp.cohort.joining import tags
from moeaelp.cohort.joining.conflicts import Conflict, PickedCells
from moeaelp.cohort.joining.exports import Export, choice_between
from moeaelp.cohort.joining.matching import Matching
from moeaelp.cohort.joining.row_groups import RowGroups
from moeaelp.cohort.joining.visit_names import planned_days
from moeaelp.cohort.values.dates import as_yyyymmdd
from moeaelp.cohort.values.fields import CellFault

_ROW_DATES = (tags.VISIT, tags.EXAMINED, tags.DATED)
_NEARLY_ALL = 0.8


@dataclass(frozen=True)
class RowTimes:
    """The rows of one file in time."""

    date: Floats  # for putting rows in order; NaN where there is none
    day: Floats  # of a visit, counted from surgery; NaN where that is unknown
    has_visit_days: bool
    is_late: Bools  # holds biometry that was taken after surgery
    has_named_visits: bool = False  # among which only --follow-up has yet to choose


class Timeline:
    def __init__(self, exports: Sequence[Export], matching: Matching, has_window: bool) -> None:
        self._has_window = has_window
        self._files = list(zip(exports, matching.matches, strict=True))
        self._patient = matching.patient
        self.conflicts: list[Conflict] = []
        self.ambiguities: list[str] = []  # of the dates of surgery, biometry and visits
        self.faults: list[tuple[Export, RowGroups, CellFault]] = []
        self.surgery = np.full(len(matching.patient), np.nan)
        self.next_operation = self.surgery.copy()
        self._measured = self.surgery.copy()
        self._find_surgery()
        self.surgery_ambiguity = next(iter(self.ambiguities), "")
        self.rows = [self._times(export, match.eyes) for export, match in self._files]

    @property
    def has_surgery(self) -> bool:
        return not np.isnan(self.surgery).all()

    @property
    def has_dates(self) -> bool:
        return self.has_surgery or not np.isnan(self._measured).all()

    def ages(self) -> tuple[Floats, str]:
        """Completed years at surgery or, for an eye with no such date, at biometry; or a doubt."""
        if not any(tags.BIRTH in export.names for export, _ in self._files):
            return np.full(len(self.surgery), np.nan), ""
        on = as_yyyymmdd(np.where(np.isnan(self.surgery), self._measured, self.surgery))
        ages, found, doubt = np.full(len(on), np.nan), [], ""
        for export, match in self._files:
            for source in export.named(tags.BIRTH):
                dates = export.dates(source)
                if dates.ambiguity:
                    doubt = dates.ambiguity
                    continue
                born = as_yyyymmdd(dates.days)
                picks = match.patients.first_and_other(born, ~np.isnan(born) & ~export.set_apart)
                cells = [PickedCells(export, source, pick[self._patient]) for pick in picks]
                own = np.floor((on - gathered(born, cells[0].positions)) / 10_000)
                ages = np.where(np.isnan(ages), own % 100 if dates.lacks_century else own, ages)
                if len(self._files) > 1 and not dates.is_year_only:
                    # Without the century, which one file may have and another not.
                    found += [(c, gathered(born, c.positions) % 1_000_000) for c in cells]
        self._compare(found)
        return ages, doubt if np.isnan(ages).all() else self.surgery_ambiguity

    def _compare(self, found: list[tuple[PickedCells, Floats]]) -> None:
        for (first, a), (second, b) in combinations(found, 2):
            if (differ := np.abs(a - b) > 0).any():
                self.conflicts.append(Conflict(differ, first, second))

    def _dates(
        self, export: Export, eyes: RowGroups, names: Sequence[str], rows: Bools
    ) -> tuple[SourceColumn | None, Floats]:
        """The file's column with the first of these tags that it has, and its dates in `rows`."""
        sources = next(filter(None, map(export.named, names)), [])
        if not (sources and rows.any()):
            return None, np.full(len(export), np.nan)
        source, dates = sources[0], export.dates(sources[0])
        if any((np.abs(export.dates(s).days - dates.days) > 0).any() for s in sources[1:]):
            self.ambiguities.append(choice_between(source.meaning.name, sources))
        elif dates.ambiguity:
            self.ambiguities.append(dates.ambiguity)
        if (wrong := dates.unreadable & rows & eyes.is_member).any():
            fault = CellFault(wrong, source.header, source.cells, "is not a date")
            self.faults.append((export, eyes, fault))
        return source, np.where(rows, dates.days, np.nan)

    def _find_surgery(self) -> None:
        is_named = any(export.named(tags.SURGERY) for export, _ in self._files)
        found, operations = [], []
        for export, match in self._files:
            eyes = match.eyes
            if export.named(tags.SURGERY):
                # An operation that was cancelled may have any words for its date.
                rows = ~export.dates(export.named(tags.SURGERY)[0]).unreadable
                rows |= export.holding(["iol_power"]) | ("iol_power" not in export.names)
                source, dates = self._dates(export, eyes, [tags.SURGERY], rows)
            elif export.named(tags.DATED) and not is_named:
                rows = export.holding(["iol_power"]) & ~export.holding(BIOMETRY | OUTCOMES)
                source, dates = self._dates(export, eyes, [tags.DATED], rows)
            else:
                continue
            if source is None:
                continue
            # Of several operations, the one that counts put the lens in.
            implants = eyes.preferring(~np.isnan(dates), export.holding(["iol_power"]))
            picks = eyes.first_and_other(dates, implants)
            if eyes.has_repeats:
                operations.append((eyes, dates))
            found += [(PickedCells(export, source, p), gathered(dates, p)) for p in picks]
        self._compare(found)
        for _, dates in reversed(found):
            self.surgery = np.where(np.isnan(dates), self.surgery, dates)
        for eyes, dates in operations:
            later = eyes.smallest(dates, dates > eyes.spread(self.surgery)) - self.surgery
            self.next_operation = np.fmin(self.next_operation, later)

    def _times(self, export: Export, eyes: RowGroups) -> RowTimes:
        is_late, unknown = np.zeros(len(export), bool), np.full(len(export), np.nan)
        if eyes.has_repeats and export.names & BIOMETRY and export.implanted.any():
            phakic = export.holding(BIOMETRY) & ~export.implanted
            is_late = export.implanted & eyes.share(phakic)
        planned = planned_days(export.sources) if eyes.has_repeats or self._has_window else None
        if planned is None and not export.names & {tags.MEASURED, tags.DAYS, *_ROW_DATES}:
            return RowTimes(unknown, unknown, False, is_late)

        surgery, biometry = eyes.spread(self.surgery), export.holding(BIOMETRY)
        of_visit, of_biometry = _dated_by_row(export, surgery)
        source, seen = self._dates(export, eyes, _ROW_DATES, of_visit)
        day, has_days = seen - surgery, source is not None and self.has_surgery
        for source in export.named(tags.DAYS)[:1]:
            field = export.field(source)
            assert field is not None
            day, has_days = np.where(np.isnan(day), field.values, day), True
            self.faults += [(export, eyes, fault) for fault in field.faults]
        names = [tags.MEASURED] if export.named(tags.MEASURED) else _ROW_DATES
        measured = self._dates(export, eyes, names, of_biometry)[1]
        order, since = np.fmin(measured, seen), day
        if planned is not None and not has_days:
            # A visit's name gives only the day that was planned, so it stands in for a date only
            # where the user asks for a window.
            has_days, since = self._has_window, planned
            day = np.where(has_days | (planned < 0), planned, np.nan)
            order = planned if np.isnan(order).all() else order

        is_late |= measured > surgery
        if eyes.has_repeats and biometry.any() and not export.named(tags.MEASURED):
            # At a visit, biometry may have been copied from before surgery. It is taken for a new
            # measurement only if the eye has an earlier row.
            dated = self._dates(export, eyes, _ROW_DATES, biometry)[1] - surgery
            since = np.where(np.isnan(dated), since, dated)
            is_late |= biometry & (since > 0) & eyes.share(biometry & (since <= 0))
        self._measured = np.fmax(self._measured, eyes.largest(measured, ~is_late))
        return RowTimes(order, day, has_days, is_late, planned is not None and not has_days)


def _dated_by_row(export: Export, surgery: Floats) -> tuple[Bools, Bools]:
    """The rows whose date is that of a visit, and those whose date is that of their biometry.

    In a row that holds several things, a date such as "Exam date" is known by the side of surgery
    on which nearly all of them fall.
    """
    biometry, outcome = export.holding(BIOMETRY), export.holding(OUTCOMES)
    implant, is_named = export.holding(["iol_power"]), bool(export.named(tags.VISIT))
    after = np.nan
    for source in next(filter(None, map(export.named, _ROW_DATES)), [])[:1]:
        days = (export.dates(source).days - surgery)[biometry | implant]
        if known := np.count_nonzero(~np.isnan(days)):
            after = np.count_nonzero(days > 0) / known

    # With no outcome that is understood, the visits are for one of the user's own.
    of_visit = outcome | export.holding([tags.ACUITY]) | (not export.names & OUTCOMES)
    if is_named:
        of_visit &= outcome | ~biometry | (not after < 0.5)
    else:
        is_mixed = outcome | implant | export.holding([tags.SURGERY])
        is_later = after > _NEARLY_ALL and bool(export.named(tags.EXAMINED))
        of_visit &= ~(biometry | implant) | (is_mixed & is_later)
    if export.named(tags.MEASURED):
        return of_visit, biometry
    of_biometry = ~outcome & (after < 0.5)
    if not is_named:
        of_biometry |= ~is_mixed | (after < 1 - _NEARLY_ALL)
    return of_visit, biometry & of_biometry
