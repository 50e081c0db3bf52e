"""Rows of one eye that contradict each other."""

from dataclasses import dataclass

import numpy as np

from moeaelp.arrays import Bools, Ints
from moeaelp.cohort.headers.source_column import SourceColumn
from moeaelp.cohort.joining.exports import Export
from moeaelp.cohort.joining.tags import tag_of
from moeaelp.cohort.wording import column_option, eyes_in

_MOST_LINES = 20


@dataclass(frozen=True)
class PickedCells:
    """For each eye, one cell of a file's column."""

    export: Export
    source: SourceColumn
    positions: Ints  # -1 for an eye with no such cell

    def describe(self, eye: int) -> str:
        position = self.positions[eye]
        place = self.export.cite([position])
        field = self.export.field(self.source)
        is_measured = tag_of(self.source) not in ("age", "sex", "surgeon")
        if field is None or not is_measured or field.invalid[position]:  # nothing personal is shown
            return f"'{self.source.header}' in {place}"
        value = field.values[position]
        text = value if isinstance(value, str) else f"{value:g}"
        return f"'{self.source.header}' is {text} in {place}"


@dataclass(frozen=True)
class Conflict:
    eyes: Bools
    first: PickedCells
    second: PickedCells

    @property
    def name(self) -> str:
        """The column, as --column takes it."""
        return tag_of(self.first.source)


def describe_conflicts(conflicts: list[Conflict]) -> str:
    each = max(_MOST_LINES // len(conflicts), 1)
    lines = dict.fromkeys(
        f"{conflict.name}: {conflict.first.describe(eye)}, against {conflict.second.describe(eye)}"
        for conflict in conflicts
        for eye in np.flatnonzero(conflict.eyes)[:each].tolist()
    )
    eyes = eyes_in(np.any([conflict.eyes for conflict in conflicts], axis=0))
    advice = (
        "A wrong side or record number does this, and so does a second operation. Correct the "
        "rows, or leave those eyes out with --exclude-invalid."
    )
    if between := [c for c in conflicts if c.first.export is not c.second.export]:
        name, cells = between[0].name, between[0].second
        option = column_option(name, f"{cells.source.header} [file {cells.export.number}]")
        advice += f" To trust one file, name its column, as in {option}."
    shown = "\n  ".join(list(lines)[:_MOST_LINES])
    return f"The rows of {eyes} disagree:\n  {shown}\n{advice}"
