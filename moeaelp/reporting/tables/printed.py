"""A table for people: words, and numbers with the decimals to show."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral

import pandas as pd

from moeaelp.reporting.formatting import Cell, Number
from moeaelp.reporting.view import SIMULATED, View

Columns = dict[str, Iterable[object]]  # by heading


@dataclass(frozen=True)
class Table:
    """The first `labels` columns hold words, which may be a user's; the rest hold results."""

    name: str
    title: str
    header: list[str]
    cells: list[list[Cell]]
    note: str
    labels: int
    simulated: bool

    @property
    def rows(self) -> list[list[str]]:
        return [list(map(str, row)) for row in self.cells]

    def as_frame(self) -> pd.DataFrame:
        """Columns of plain numbers become numbers, so that no minus sign is guarded as text."""
        frame = pd.DataFrame(self.rows, columns=self.header)
        for name, *cells in zip(self.header, *self.cells, strict=True):
            if all(isinstance(cell, Number) for cell in cells):
                frame[name] = [cell.rounded for cell in cells]
        return frame.assign(Data=SIMULATED.lower()) if self.simulated else frame


def printed(
    view: View,
    name: str,
    title: str,
    columns: Mapping[str, Iterable[object]],
    *notes: str,
    labels: int = 1,
) -> Table:
    rows = [
        [*map(str, row[:labels]), *map(_result, row[labels:])]
        for row in zip(*columns.values(), strict=True)
    ]
    if view.simulated:
        title += f" ({SIMULATED.lower()})"
    note = " ".join(filter(None, notes))
    return Table(name, title, list(columns), rows, note, labels, view.simulated)


def _result(value: object) -> Cell:
    if isinstance(value, Integral):
        return Number(int(value), 0)
    return value if isinstance(value, Number) else str(value)
