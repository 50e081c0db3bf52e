"""The columns of several files side by side, each under a header of its own."""

from dataclasses import replace

import numpy as np

from moeaelp.cohort.files.cells import Cells
from moeaelp.cohort.headers.header_words import key_of
from moeaelp.cohort.headers.vocabulary import ColumnKind, HeaderMeaning
from moeaelp.cohort.joining import tags
from moeaelp.cohort.joining.conflicts import Conflict
from moeaelp.cohort.joining.merging import MergedColumn, comparable
from moeaelp.cohort.joining.tags import tag_of
from moeaelp.cohort.values.fields import number_field
from moeaelp.cohort.wording import counted
from moeaelp.settings.cohort_reading import ReadSettings

_AGE_TOLERANCE = 2  # years: each file has the age on a day of its own


def combine(
    columns: list[MergedColumn], settings: ReadSettings
) -> tuple[list[MergedColumn], list[Conflict]]:
    """Where two files have one column, the later fills the earlier's gaps."""
    combined: list[MergedColumn] = []
    conflicts: list[Conflict] = []
    places: dict[str, list[int]] = {}
    headers: set[str] = set()
    for column in columns:
        export, source = column.picked.export, column.source
        name = tag_of(source)
        if name in ("patient", "eye") and export.number > 1:
            kind = ColumnKind.IDENTIFIER if name == "patient" else ColumnKind.SET_ASIDE
            meaning = HeaderMeaning(kind, note=f"matches the {name}")
            column = replace(column, source=replace(source, meaning=meaning), field=None)
        elif not source.is_private and source.meaning.kind is not ColumnKind.DATE:
            own = places.setdefault(name or f"'{key_of(source.header)}'", [])
            earlier = [place for place in own if combined[place].picked.export is not export]
            if earlier and not name:
                combined[earlier[0]] = _as_one(combined[earlier[0]], column)
                continue
            for place in earlier:
                column, conflict = _beside(combined[place], column, settings)
                conflicts += [conflict] if conflict.eyes.any() and name != tags.DAYS else []
                if column.field and column.field.ambiguity and (field := combined[place].field):
                    field = replace(field, ambiguity=column.field.ambiguity)
                    combined[place] = replace(combined[place], field=field)
            own.append(len(combined))
        if source.header in headers:
            column = _renamed(column, f" [file {export.number}]")
        headers.add(column.source.header)
        combined.append(column)
    return combined, conflicts


def _beside(
    earlier: MergedColumn, column: MergedColumn, settings: ReadSettings
) -> tuple[MergedColumn, Conflict]:
    """A known column without the values that an earlier file gives otherwise, and where it does."""
    name, first, second = tag_of(column.source), earlier.field, column.field
    assert first is not None and second is not None
    both = ~first.missing & ~second.missing
    differ = comparable(first, name, settings) != comparable(second, name, settings)
    differ &= both & ~first.invalid & ~second.invalid
    if name == "age":
        differ &= np.abs(first.values - second.values) > _AGE_TOLERANCE
    if first.ambiguity or second.ambiguity:
        differ[:] = False
    repeated = both & (first.values != second.values)
    second = replace(
        second,
        values=np.where(repeated, second.gap, second.values),
        faults=tuple(replace(fault, where=fault.where & ~both) for fault in second.faults),
    )
    return replace(column, field=second), Conflict(differ, earlier.picked, column.picked)


def _as_one(earlier: MergedColumn, column: MergedColumn) -> MergedColumn:
    """Two columns that are not understood, but have the same header."""
    first, second = earlier.source.cells, column.source.cells
    cells = Cells(np.where(first.blank, second.raw, first.raw), first.decimal)
    source = replace(earlier.source, cells=cells)
    both = Cells(np.concatenate([first.raw, second.raw])).groups().reshape(2, -1)
    doubt = next((c.field.ambiguity for c in (earlier, column) if c.field), "")
    if count := int(((both[0] != both[1]) & (both >= 0).all(axis=0)).sum()):
        doubt = (
            f"'{source.header}' is in {earlier.picked.export.label} and in "
            f"{column.picked.export.label}, and they disagree for {counted(count, 'eye')}. "
            "Rename one of the two columns."
        )
    field = replace(number_field(source), ambiguity=doubt) if doubt else None
    return replace(earlier, source=source, field=field)


def _renamed(column: MergedColumn, suffix: str) -> MergedColumn:
    header, field = column.source.header + suffix, column.field
    pair = tuple((side, own + suffix) for side, own in column.source.pair)
    if field is not None:
        faults = tuple(replace(fault, header=header) for fault in field.faults)
        field = replace(field, headers=(header,), faults=faults)
    return replace(column, source=replace(column.source, header=header, pair=pair), field=field)
