"""One of a clinic's files: its columns, and what each of its rows holds."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from moeaelp.arrays import Bools
from moeaelp.cohort.columns import BIOMETRY, KNOWN, OUTCOMES, PER_EYE, TAGS
from moeaelp.cohort.eyes.two_eyes import one_row_per_eye
from moeaelp.cohort.files.sheet import Sheet
from moeaelp.cohort.headers.header_words import words_of
from moeaelp.cohort.headers.source_column import SourceColumn
from moeaelp.cohort.headers.sources import find_sources, sources_named
from moeaelp.cohort.headers.vocabulary import ColumnKind, interpret
from moeaelp.cohort.joining import tags
from moeaelp.cohort.joining.tags import REFRACTION, tag_of
from moeaelp.cohort.values.acuity import acuity_field
from moeaelp.cohort.values.dates import Dates, read_dates
from moeaelp.cohort.values.eye_states import AFTER_SURGERY, find_alterations
from moeaelp.cohort.values.fields import CheckedField, label_field, number_field
from moeaelp.cohort.wording import column_option, listed, quoted, row_list
from moeaelp.errors import InputError
from moeaelp.settings.cohort_reading import ReadSettings

# What cannot be true of a patient without being true of one eye.
ONE_EYES = PER_EYE | {"iol_model", "a_constant", tags.ACUITY, tags.SURGERY, tags.DAYS}
_CONTENTS = {"biometry": BIOMETRY, "surgery": {"iol_power"}, "visits": OUTCOMES}
_IN_FILE = re.compile(r"(.+?) ?\[file (\d+)\]")
# Each file has its own, so that --column for one file leaves the others' alone.
_IN_EVERY_FILE = ("patient", "eye", tags.VISIT, tags.MEASURED, tags.DAYS)


class Export:
    """A row here is one eye's: a row of the file that holds both eyes has become two."""

    def __init__(
        self, number: int, sheet: Sheet, sources: list[SourceColumn], settings: ReadSettings
    ) -> None:
        self.number, self.sheet, self._settings = number, sheet, settings
        # A bare "Sphere" in a list of visits is postoperative only where its date says so.
        self.has_bare_refraction = False
        self.is_joined = False  # to other files
        self.eyes = one_row_per_eye(sources, sheet.rows)
        self.sources, self.rows = self.eyes.sources, self.eyes.rows
        self.names = tags.tags_in(self.sources)
        self._fields: dict[SourceColumn, CheckedField] = {}
        self._dates: dict[SourceColumn, Dates] = {}

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def contents(self) -> list[str]:
        return [content for content, names in _CONTENTS.items() if self.names & names]

    @property
    def label(self) -> str:
        """A file goes by its place in the command, because its path may hold someone's name."""
        return f"file {self.number}" + (f" ({listed(self.contents)})" if self.contents else "")

    def cite(self, rows: Bools | list[int]) -> str:
        """Some rows as a message names them: with their file, if there are several."""
        return row_list(self.rows[rows]) + (f" of {self.label}" if self.is_joined else "")

    @cached_property
    def set_apart(self) -> Bools:
        """Rows that are merged with no other."""
        return np.isin(self.rows, self.sheet.overlong_rows)

    def named(self, *names: str) -> list[SourceColumn]:
        return [s for s in self.sources if tag_of(s) in names and s.cells.filled.any()]

    def field(self, source: SourceColumn) -> CheckedField | None:
        """The values of an acuity, a time of follow-up, or a known column other than the keys."""
        name = tag_of(source)
        if source in self._fields:
            return self._fields[source]
        if name == tags.ACUITY:
            is_clean = self.sheet.headers[:2] == ["row", "patient"] and source.header == name
            field = acuity_field(source, "logmar" if is_clean else self._settings.acuity_scale)
        elif name == tags.DAYS:
            days, unreadable = source.cells.numbers()
            field = CheckedField(np.round(days * tags.days_in_unit(source)), (source.header,))
            field = field.rejecting(unreadable, source.header, source.cells, "is not a number")
        elif source.known_name not in ("", "patient", "eye"):
            field = label_field(source) if KNOWN[name].is_text else number_field(source)
        else:
            return None
        self._fields[source] = field
        return field

    def dates(self, source: SourceColumn) -> Dates:
        if source not in self._dates:
            order, is_birth = self._settings.date_order, tag_of(source) == tags.BIRTH
            self._dates[source] = read_dates(source.cells, source.header, order, is_birth=is_birth)
        return self._dates[source]

    def filled(self, source: SourceColumn) -> Bools:
        field = self.field(source)
        return ~source.cells.blank if field is None else ~field.missing

    def holding(self, names: Collection[str]) -> Bools:
        """The rows with a value in any of these columns."""
        found = np.zeros(len(self), bool)
        for source in self.sources:
            if tag_of(source) in names:
                found |= self.filled(source)
        return found

    @cached_property
    def implanted(self) -> Bools:
        """Rows of biometry that say, or show, that the eye no longer had its own lens."""
        depths = {s.known_name: self.field(s) for s in self.named("acd", "aqd", "lt")}
        found = find_alterations(self.sources, {n: f for n, f in depths.items() if f})
        marks = [alteration.marked for alteration in found if alteration.state in AFTER_SURGERY]
        return self.holding(BIOMETRY) & np.any(marks, axis=0)

    def is_of_one_eye(self, source: SourceColumn) -> bool:
        is_result = source.meaning.kind in (ColumnKind.OUTCOME, ColumnKind.PREDICTION)
        is_result = is_result and source.header != "simulated"
        return tag_of(source) in ONE_EYES or (is_result and source.is_numeric)


def choice_between(name: str, sources: Sequence[SourceColumn]) -> str:
    """Says that several columns of one file have one tag, and how to choose."""
    name = name if name in TAGS else tags.VISIT
    return (
        f"{quoted(source.header for source in sources)} may each be the {name}. "
        f"Choose one, as in {column_option(name, sources[0].header)}."
    )


def open_exports(
    sheets: Sequence[Sheet], settings: ReadSettings, *, is_lenient: bool
) -> tuple[list[Export], list[str]]:
    """The files with their columns understood, and notices.

    With `is_lenient`, a --column whose header is in no file is passed over.
    """
    forced, notices = _forced_by_file(sheets, settings, is_lenient)
    tagged = []
    for sheet, own in zip(sheets, forced, strict=True):
        sources = find_sources(sheet, {name: own[name] for name in own if name not in TAGS})
        tagged.append(tags.with_tags(sources, {name: own[name] for name in own if name in TAGS}))
    chosen = {tag_of(s) for sources in tagged for s in sources if s.forced}
    names = [tags.tags_in(sources) for sources in tagged]
    has_surgery = any(tags.SURGERY in own or {tags.DATED, "iol_power"} <= own for own in names)
    has_visits = any(_lists_refractions(sources) for sources in tagged)
    exports = []
    for number, (sheet, sources) in enumerate(zip(sheets, tagged, strict=True), start=1):
        sources = [_unless_chosen_elsewhere(source, chosen) for source in sources]
        if has_visits and tags.tags_in(sources) & BIOMETRY:
            sources = list(map(_doubted_if_bare, sources))
        after = _as_postoperative(sources, chosen) if has_surgery else sources
        exports.append(Export(number, sheet, after, settings))
        exports[-1].is_joined = len(sheets) > 1
        exports[-1].has_bare_refraction = after != sources
    return exports, notices


def _forced_by_file(
    sheets: Sequence[Sheet], settings: ReadSettings, is_lenient: bool
) -> tuple[list[dict[str, str]], list[str]]:
    """Each --column goes to every file with its header, or to the one that "[file 2]" names."""
    forced: list[dict[str, str]] = [{} for _ in sheets]
    if not settings.column:
        return forced, []
    notices, plain = [], [find_sources(sheet, {}) for sheet in sheets]
    for name, headers in settings.column.items():
        for typed in [headers] if isinstance(headers, str) else headers:
            match = _IN_FILE.fullmatch(typed)
            header = match[1] if match else typed
            places = [
                place
                for place, sources in enumerate(plain)
                if sources_named(sources, header, required=False)
                and (not match or int(match[2]) == place + 1)
            ]
            every = [source for sources in plain for source in sources]
            # Were "ACD" passed over as aqd, an "ACD (mm)" would be read as acd.
            is_near = any(
                source.known_name not in ("", name)
                and words_of(source.header).startswith(f"{words_of(header)} ")
                for source in every
            )
            if not places and (is_near or not is_lenient):
                sources_named(every, typed)
            if not places:
                notices.append(f"No header is '{typed}', so {name} is not taken from it.")
            for place in places:
                if forced[place].setdefault(name.lower(), header) != header:
                    raise InputError(f"--column: {name} is given twice.")
    return forced, notices


def _unless_chosen_elsewhere(source: SourceColumn, chosen: set[str]) -> SourceColumn:
    name = tag_of(source)
    if source.forced or name not in chosen or name in _IN_EVERY_FILE:
        return source
    if not source.known_name:
        return tags.untagged(source)
    return source.taken_for(ColumnKind.SET_ASIDE, note=f"{name} is taken from another file")


def _lists_refractions(sources: list[SourceColumn]) -> bool:
    """Whether a file has refractions, read or still in doubt, and no biometry."""
    names = {source.meaning.name for source in sources}
    return bool(names & REFRACTION) and not names & BIOMETRY


def _doubted_if_bare(source: SourceColumn) -> SourceColumn:
    if source.known_name in REFRACTION and source.is_untimed:
        return source.doubted("may be from before surgery, since another file has the visits")
    return source


def _as_postoperative(sources: list[SourceColumn], chosen: set[str]) -> list[SourceColumn]:
    """In a dated list of visits, takes a bare "Sphere" or "SE" as "Postop sphere" would be."""
    names = tags.tags_in(sources)
    is_dated = bool(names & {tags.VISIT, tags.EXAMINED, tags.DATED})
    if not is_dated or names & (BIOMETRY | REFRACTION | {"iol_power"}) or chosen & REFRACTION:
        return sources

    def promoted(source: SourceColumn) -> SourceColumn:
        if source.meaning.kind is ColumnKind.UNCLEAR and source.meaning.name in REFRACTION:
            meaning = interpret(f"postop {source.stem}")
            if meaning.kind is ColumnKind.KNOWN and meaning.name == source.meaning.name:
                return replace(source, meaning=meaning)
        return source

    return list(map(promoted, sources))
