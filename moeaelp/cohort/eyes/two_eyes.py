"""Rows that hold both eyes of a patient, turned into one row for each eye."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moeaelp.arrays import Bools, Ints
from moeaelp.cohort.columns import PER_EYE, SIDES
from moeaelp.cohort.files.cells import Cells
from moeaelp.cohort.files.limits import check_shape
from moeaelp.cohort.headers.header_words import key_of, words_of
from moeaelp.cohort.headers.source_column import SourceColumn
from moeaelp.cohort.headers.vocabulary import ColumnKind, names_within
from moeaelp.cohort.values.fields import CheckedField

_OCULAR = re.compile(r"\b(?:vault|pupil|iop|ecd|ecc|tk|astig\w*|tilt|decentration|kappa)\b")
_SIDE_MARK = re.compile(
    r"(?i:(?<![a-z])(?:od|os|right|left|re?|le?)(?: eye)?(?![a-z]))|(?<=[a-z])(?:O[DS]|Right|Left)"
)


@dataclass(frozen=True)
class EyeColumns:
    """Columns with one cell for each eye."""

    sources: list[SourceColumn]
    rows: Ints
    sides: NDArray[np.str_] | None = None  # only where a row holds two eyes
    notices: tuple[str, ...] = ()
    # Columns that were read before an eye's rows were merged, and with --join each one's file.
    fields: Mapping[SourceColumn, CheckedField] = field(default_factory=dict)
    files: Mapping[SourceColumn, str] = field(default_factory=dict)
    of_later_rows: Collection[SourceColumn] = ()  # from other rows than the biometry's


def one_row_per_eye(sources: list[SourceColumn], rows: Ints) -> EyeColumns:
    measured = {source.side for source in sources if source.known_name in PER_EYE}
    every_side = {source.side for source in sources}
    # "AL OD" is not the length of an eye that the file calls OS, even if there is no "AL OS".
    has_fellows = len(measured - {""}) == len(measured) == 1 and any(
        source.known_name == "eye" and SIDES.index(side) in source.side_codes
        for source in sources
        for side in {*SIDES} - measured
    )
    if not (has_fellows or set(SIDES) <= measured or (set(SIDES) <= every_side and not measured)):
        return EyeColumns([_beside_unsided(source, measured) for source in sources], rows)

    present = np.zeros((len(rows), 2), bool)
    for source in sources:
        if source.side and (source.known_name in PER_EYE or not measured):
            present[:, SIDES.index(source.side)] |= ~source.cells.blank
    present[~present.any(axis=1), 0] = True  # so that the row is counted, as an eye with no values
    notices = []
    for source in sources:
        if source.known_name == "eye" and not source.side:
            present[source.side_codes == 0] = True, False
            present[source.side_codes == 1] = False, True
            notices.append(
                f"Where '{source.header}' names one eye, only that eye's columns are read."
            )
    position, side = np.nonzero(present)
    check_shape(len(position), len(sources))
    has_both = present[:, 0] & present[:, 1]

    joined = []
    for members in _pairs(sources):
        if members[0].side:
            joined.append(_join(members, position, side))
        else:
            shared = _shared(members[0], has_both)
            joined.append(replace(shared, cells=shared.cells.take(position)))
    return EyeColumns(joined, rows[position], np.array(SIDES)[side], tuple(notices))


def _beside_unsided(source: SourceColumn, measured: set[str]) -> SourceColumn:
    """Sets aside an "AL OS" that stands among columns with no side: it may be the fellow eye's."""
    if source.side and source.known_name in PER_EYE and "" in measured and not source.forced:
        return source.doubted("is one side's, where other measurements name no side")
    return source


def _pairs(sources: list[SourceColumn]) -> list[list[SourceColumn]]:
    """The sources in the file's order, with a right and a left column of one thing together."""
    groups: dict[object, list[SourceColumn]] = {}
    turns: Counter[tuple[str, str]] = Counter()
    for source in sources:
        thing = source.known_name or key_of(source.stem)
        turns[source.side, thing] += 1
        key = (thing, turns[source.side, thing]) if source.side else source.header
        groups.setdefault(key, []).append(source)
    return list(groups.values())


def _join(members: list[SourceColumn], position: Ints, side: Ints) -> SourceColumn:
    typed = all(member.cells.is_typed for member in members)
    raw: NDArray[Any] = np.full(len(position), np.nan, dtype=float if typed else object)
    for member in members:
        own = side == SIDES.index(member.side)
        raw[own] = member.cells.raw[position[own]]
    first = members[0]
    return replace(
        first,
        header=_without_side(first),
        cells=Cells(raw, first.cells.decimal),
        pair=tuple((member.side, member.header) for member in members),
    )


def _without_side(source: SourceColumn) -> str:
    """The header without its side, in the user's own spelling: "Kane" for "Kane (OD)"."""
    for mark in _SIDE_MARK.finditer(source.header):
        rest = source.header[: mark.start()] + source.header[mark.end() :]
        rest = " ".join(re.sub(r"\(\)|\[\]", "", rest).replace("__", "_").split()).strip(" _-.,")
        if key_of(re.sub(r" \[\d+\]$", "", rest)) == key_of(source.stem):
            return rest
    return source.stem or source.header


def _shared(source: SourceColumn, has_both: Bools) -> SourceColumn:
    if source.known_name == "eye":
        return source.taken_for(ColumnKind.SET_ASIDE, note="chooses the eye of each row")
    if not (_is_of_one_eye(source) and (has_both & ~source.cells.blank).any()):
        return source
    why = "names no side, in rows that hold two eyes"
    refusal = (
        f"'{source.header}' {why}. Add OD or OS to its header, or add a column Eye that says "
        "which eye of each row to read."
    )
    return replace(
        source.taken_for(ColumnKind.SET_ASIDE, source.meaning.name, why), refusal=refusal
    )


def _is_of_one_eye(source: SourceColumn) -> bool:
    """Whether a column holds a number of an eye, as opposed to one of the patient."""
    kind = source.meaning.kind
    if kind in (ColumnKind.KNOWN, ColumnKind.UNCLEAR):
        return source.meaning.name in PER_EYE
    if kind not in (ColumnKind.OTHER, ColumnKind.OUTCOME):
        return kind is ColumnKind.PREDICTION and source.is_numeric
    return source.is_numeric and bool(
        source.meaning.unit in ("mm", "µm", "D")
        or PER_EYE.intersection(names_within(source.stem))
        or _OCULAR.search(words_of(source.stem))
    )
