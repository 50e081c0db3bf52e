"""The table that shows each header and what it was taken for."""

import numpy as np
import pandas as pd

from moeaelp.cohort.columns import COLUMNS, KNOWN
from moeaelp.cohort.eyes.two_eyes import EyeColumns
from moeaelp.cohort.headers.source_column import SourceColumn
from moeaelp.cohort.headers.vocabulary import ColumnKind
from moeaelp.cohort.values.catalogue import ColumnCatalogue
from moeaelp.cohort.values.deriving import parts_of
from moeaelp.cohort.values.eye_states import EYE_STATE

_FIELDS = ["header", "taken_as", "unit", "minimum", "maximum", "missing", "forced", "note"]


def describe_headers(catalogue: ColumnCatalogue, eyes: EyeColumns) -> pd.DataFrame:
    """A row for each header. Unknown columns get no range, as they may hold record numbers."""
    lines, files = [], []
    for source in catalogue.sources:
        field, name = catalogue.read.get(source), source.known_name
        for side, header in source.pair or [("", source.header)]:
            own = eyes.sides == side if side else slice(None)
            missing = field.missing if field else ~source.cells.filled
            low = high = np.nan
            if field and not KNOWN[name].is_text and len(values := field.values[own]):
                low, high = np.fmin.reduce(values), np.fmax.reduce(values)
            notes = [side, *_notes(source, catalogue)]
            if field and (invalid := int(field.invalid[own].sum())):
                notes.append(f"{invalid:,} invalid")
            unit = KNOWN[name].unit if name else ""
            note = "; ".join(filter(None, notes))
            count = int(missing[own].sum())
            lines.append((header, _taken_as(source), unit, low, high, count, source.forced, note))
            files.append(eyes.files.get(source, ""))
    table = pd.DataFrame(lines, columns=_FIELDS)
    if eyes.files:
        table.insert(0, "file", files)
    return table


def _taken_as(source: SourceColumn) -> str:
    if source.known_name:
        return source.known_name
    if source.meaning.kind is not ColumnKind.OTHER:
        return str(source.meaning.kind)
    if not source.cells.filled.any():
        return "empty"
    return "other number" if source.is_numeric else "other text"


def _notes(source: SourceColumn, catalogue: ColumnCatalogue) -> list[str]:
    meaning, name = source.meaning, source.known_name
    if source not in catalogue.read:
        notes = [meaning.note, "values never shown" if source.is_private else ""]
        if offered := catalogue.advice.likely.get(source):
            notes.append(f"if it is {offered}, {source.option(offered)}")
        if any(alteration.source is source for alteration in catalogue.alterations):
            notes.append(f"gives {EYE_STATE}")
        return notes
    notes = ["set with --column" if source.forced else "", catalogue.read[source].note]
    if meaning.is_reading:
        notes.append("averaged with the other readings")
    for column, field in catalogue.canonical.items():
        if any(name in parts for parts in parts_of(column)):
            if column != name and source.header in field.headers:
                notes.append(f"gives {column}")
            if field.ambiguity and (column == name or name not in COLUMNS):
                notes.append(f"{column} is ambiguous")
    return notes
