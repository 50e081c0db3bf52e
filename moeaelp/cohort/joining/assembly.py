"""The steps from a clinic's files to columns with one cell for each eye."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
import pandas as pd

from moeaelp.arrays import Bools, Floats
from moeaelp.cohort.columns import BIOMETRY
from moeaelp.cohort.eyes.selection import by_cause
from moeaelp.cohort.eyes.two_eyes import EyeColumns
from moeaelp.cohort.files.cells import Cells
from moeaelp.cohort.headers.source_column import SourceColumn
from moeaelp.cohort.headers.vocabulary import ColumnKind, HeaderMeaning
from moeaelp.cohort.joining import tags
from moeaelp.cohort.joining.combining import combine
from moeaelp.cohort.joining.conflicts import PickedCells, describe_conflicts
from moeaelp.cohort.joining.exports import Export, choice_between
from moeaelp.cohort.joining.matching import match_rows
from moeaelp.cohort.joining.merging import FileMerger, MergedColumn
from moeaelp.cohort.joining.tags import REFRACTION, tag_of
from moeaelp.cohort.joining.timeline import Timeline
from moeaelp.cohort.joining.unmatched import describe_unmatched, unmatched_table
from moeaelp.cohort.joining.visits import Visits
from moeaelp.cohort.values.dates import as_yyyymmdd
from moeaelp.cohort.values.fields import CheckedField, filled_from, within_limits
from moeaelp.cohort.wording import column_option, eyes_in, listed, quoted
from moeaelp.errors import InputError
from moeaelp.settings.cohort_reading import NO_LAST_DAY, ReadSettings

YEAR = "year"


@dataclass(frozen=True)
class Criterion:
    """A line of the flow."""

    step: str
    failing: dict[str, Bools]  # eyes, by reason
    is_chosen: bool = False  # by the user, and so worth its line even if it costs no eye
    is_fault: bool = False  # of the eye's own rows


class GatheredEyes:
    """With `is_lenient`, a --follow-up that the files cannot meet is passed over."""

    def __init__(
        self, exports: Sequence[Export], settings: ReadSettings, is_lenient: bool, new_eyes: bool
    ) -> None:
        self.exports, self._settings, self.is_lenient = exports, settings, is_lenient
        self._matching = matching = match_rows(exports, bool(settings.repeats), new_eyes)
        main = exports[0]
        self.has_merged = len(exports) > 1 or len(matching.first_rows) < len(main)
        self.notices = [
            notice if len(exports) == 1 else f"In {export.label}: {notice}"
            for export in exports
            for notice in (*export.sheet.notices, *export.eyes.notices)
        ]
        self.notices += [*matching.notices, *describe_unmatched(exports, matching, is_lenient)]
        self.criteria = [Criterion("counted once", {"repeats an earlier row": matching.is_copy})]

        self._timeline = timeline = Timeline(exports, matching, settings.follow_up is not None)
        self._window = self._usable_window()
        self._doubt = self._check_dates()
        self._visits = Visits(exports, matching, timeline, self._window)
        mergers = [
            FileMerger(export, matching, times, self._visits, settings)
            for export, times in zip(exports, timeline.rows, strict=True)
        ]
        if self.has_merged or any(self._is_cut(place) for place in range(len(exports))):
            columns = [column for merger in mergers for column in merger.columns()]
        else:
            everyone = np.arange(len(main))
            columns = [
                MergedColumn(PickedCells(main, source, everyone), source, main.field(source))
                for source in main.sources
            ]
        self._columns, conflicts = combine(columns, settings)
        derived = self._derived()
        self.derived_names = [source.header for source in derived if not source.known_name]
        conflicts += [*timeline.conflicts, *(c for merger in mergers for c in merger.conflicts)]
        if conflicts and not settings.exclude_invalid:
            raise InputError(describe_conflicts(conflicts))
        failing = by_cause((f"rows disagree on {each.name}", each.eyes) for each in conflicts)
        self._add_fault("whose rows agree", failing)
        self._add_criteria_of_time()
        self.eyes = self._eye_columns(derived)

    @cached_property
    def unmatched(self) -> pd.DataFrame:
        return unmatched_table(self.exports, self._matching)

    @property
    def private_columns(self) -> list[SourceColumn]:
        return [source for export in self.exports for source in export.sources if source.is_private]

    def place(self, header: str, eye: int) -> str | None:
        """The row and file that an eye's cell is from, if that may not be the eye's own row."""
        for column in self._columns if self.has_merged else ():
            if column.source.header == header and (position := column.picked.positions[eye]) >= 0:
                export = column.picked.export
                side = "" if export.eyes.sides is None else f", {export.eyes.sides[position]}"
                return export.cite([position]) + side
        return None

    def _add_fault(self, step: str, failing: dict[str, Bools]) -> None:
        self.criteria.append(Criterion(step, failing, is_fault=True))

    def _is_cut(self, place: int) -> bool:
        usable = self._visits.usable[self.exports[place]]
        return bool(self._timeline.rows[place].is_late.any() or not usable.all())

    def _usable_window(self) -> tuple[int, int] | None:
        if self._settings.follow_up is None:
            return None
        files = list(zip(self.exports, self._timeline.rows, strict=True))
        untimed = [e for e, times in files if e.named(*REFRACTION) and not times.has_visit_days]
        is_timed = any(times.has_visit_days for _, times in files) and not untimed
        if self.is_lenient and not is_timed:
            self.notices.append("--follow-up is passed over: these eyes have no dated visits.")
            return None
        if is_timed:
            return self._settings.follow_up
        lacking = "visit_date" if self._timeline.has_surgery else "surgery_date"
        is_one_files = untimed and self._timeline.has_surgery
        where = f" in {untimed[0].label}" if is_one_files and untimed[0].is_joined else ""
        sources = [s for e in (untimed[:1] if is_one_files else self.exports) for s in e.sources]
        dates = (source for source in sources if source.meaning.kind is ColumnKind.DATE)
        header = next((s.header for s in dates if not tag_of(s)), "HEADER")
        if len(visits := untimed[0].named("refraction") if untimed else []) > 1:
            raise InputError(
                "--follow-up chooses among rows, and here each visit has a column. Leave it out, "
                f"and give {' or '.join(source.option('refraction') for source in visits)}."
            )
        raise InputError(
            f"--follow-up needs the dates of surgery and of each visit, and finds no {lacking}"
            f"{where}. Name it, as in {column_option(lacking, header)}. A column of days since "
            "surgery serves too: --column follow_up_days=HEADER."
        )

    def _check_dates(self) -> str:
        """Stops at a doubtful date on which the choice of rows hangs. Returns any other doubt."""
        timeline = self._timeline
        has_two_dates = any(
            times.has_visit_days or export.names & {tags.MEASURED, tags.EXAMINED}
            for export, times in zip(self.exports, timeline.rows, strict=True)
        )
        is_needed = self._window or (
            self.has_merged and (self._settings.repeats or (timeline.has_surgery and has_two_dates))
        )
        doubt = next(iter(timeline.ambiguities), "")
        if doubt and is_needed:
            raise InputError(doubt)
        wrong = [
            f"'{fault.header}' {fault.reason} in {export.cite(fault.where)}"
            for export, _, fault in timeline.faults
        ]
        if wrong and is_needed and not self._settings.exclude_invalid:
            raise InputError(
                f"{listed(wrong)}. Correct that, or leave those eyes out with --exclude-invalid."
            )
        if wrong and is_needed:
            eyes = np.any([eyes.any(fault.where) for _, eyes, fault in timeline.faults], axis=0)
            self._add_fault("with readable dates", {"invalid date": eyes})
        elif wrong:
            self.notices.append(f"Taken as missing: {listed(wrong)}.")
        if doubt:  # no row may be dropped on a guess
            timeline.rows = [
                replace(times, day=times.day * np.nan, is_late=np.zeros_like(times.is_late))
                for times in timeline.rows
            ]
        return doubt

    def _add_criteria_of_time(self) -> None:
        late, early, too_soon = np.zeros((3, len(self._matching.patient)), bool)
        files = zip(self.exports, self._matching.matches, self._timeline.rows, strict=True)
        for export, match, times in files:
            if times.is_late.any():
                late |= match.eyes.any(times.is_late)
            if (times.day < 0).any():
                too_soon |= match.eyes.any((times.day < 0) & export.holding(REFRACTION))
        if late.any():
            for column in self._columns:
                if tag_of(column.source) in BIOMETRY:
                    early |= column.picked.positions >= 0
            self.notices.append(f"Biometry from after surgery, of {eyes_in(late)}, is not used.")
            failing = {"biometry only from after surgery": late & ~early}
            self._add_fault("with biometry from before surgery", failing)
        if too_soon.any():
            eyes = eyes_in(too_soon)
            self.notices.append(f"Refractions from before surgery, of {eyes}, are not used.")
        if self._window is None:
            return
        unseen = np.isnan(self._visits.day)
        if self._timeline.has_surgery:
            failing = {"no date of surgery": unseen & np.isnan(self._timeline.surgery)}
            self.criteria.append(Criterion("with a date of surgery", failing))
        first, last = self._window
        days = f"{first} or more" if last == NO_LAST_DAY else f"{first} to {last}"
        has_refraction = any(export.names & REFRACTION for export in self.exports)
        what = f"{'refraction' if has_refraction else 'visit'} {days} days after surgery"
        self.criteria.append(Criterion(f"with a {what}", {f"no {what}": unseen}, is_chosen=True))

    def _derived(self) -> dict[SourceColumn, CheckedField]:
        """Age, follow-up, year and acuity, where the files give them."""
        derived = {}

        def add(header: str, meaning: HeaderMeaning, values: Floats, doubt: str) -> None:
            if doubt or not np.isnan(values).all():
                cells = Cells(np.zeros(len(values)) if doubt else values)
                field = CheckedField(values, (header,), ambiguity=doubt, note=meaning.note)
                if meaning.name == "age":
                    field = within_limits(field, "age", header, cells)
                derived[SourceColumn(header, meaning, cells)] = field

        timeline, headers = self._timeline, {column.source.header for column in self._columns}
        ages, doubt = timeline.ages()
        if timeline.has_dates and not any(export.named("age") for export in self.exports):
            meaning = HeaderMeaning(ColumnKind.KNOWN, "age", note="from the date of birth")
            add("age at surgery", meaning, ages, doubt)
        if timeline.has_surgery and YEAR not in map(str.lower, headers):
            meaning = HeaderMeaning(ColumnKind.DATE, note="from the date of surgery")
            years = np.floor(as_yyyymmdd(timeline.surgery) / 10_000)
            add(YEAR, meaning, years, timeline.surgery_ambiguity)
        if any(times.has_visit_days for times in timeline.rows):
            doubt = self._doubt
            if self._visits.has_choice.any():
                doubt = "Eyes have several visits. Choose by the days, as in --follow-up 21:180."
            meaning = HeaderMeaning(ColumnKind.OUTCOME, note="days from surgery to the visit")
            add(tags.DAYS, meaning, self._visits.day, doubt)
        acuities = [c for c in self._columns if tag_of(c.source) == tags.ACUITY and c.field]
        acuities = [c for c in acuities if c.picked.source.cells.filled.any()]
        if acuities:
            fields = [column.field for column in acuities if column.field]
            doubt = next((field.ambiguity for field in fields if field.ambiguity), "")
            for export in self.exports:
                if len(sources := export.named(tags.ACUITY)) > 1:
                    doubt = choice_between(tags.ACUITY, sources)
            field = replace(reduce(filled_from, fields), ambiguity=doubt)
            notes = [f"logMAR, from {quoted(c.source.header for c in acuities)}", field.note]
            meaning = HeaderMeaning(ColumnKind.OUTCOME, note="; ".join(filter(None, notes)))
            cells = Cells(np.where(field.missing, np.nan, np.nan_to_num(field.values)))
            derived[SourceColumn(tags.ACUITY, meaning, cells)] = field
        return derived

    def _eye_columns(self, derived: dict[SourceColumn, CheckedField]) -> EyeColumns:
        main, first_rows = self.exports[0], self._matching.first_rows
        sources, fields, files, later = [], dict(derived), {}, set()
        taken = {source.header for source in derived}
        for column in self._columns:
            source, field = column.source, column.field
            if source.header in taken:
                source = replace(source, header=f"{source.header} (as written)")
            if source.known_name == "patient" and self.has_merged:
                source = replace(source, cells=Cells(self._matching.patient))
            # An acuity keeps its own numbers under its own header, for --where.
            if field and (source.known_name or (field.ambiguity and not tag_of(source))):
                fields[source] = field
            if len(self.exports) > 1:
                files[source] = column.picked.export.label
            if self.has_merged and not source.is_private and not self._is_of_biometry(column):
                later.add(source)
            sources.append(source)
        sides = None if main.eyes.sides is None else main.eyes.sides[first_rows]
        return EyeColumns(
            [*sources, *derived], main.rows[first_rows], sides, (), fields, files, later
        )

    def _is_of_biometry(self, column: MergedColumn) -> bool:
        export, source = column.picked.export, column.picked.source
        return bool(export.names & BIOMETRY) and bool(
            (export.holding(BIOMETRY) & export.filled(source)).any()
        )
