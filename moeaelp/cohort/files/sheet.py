"""A table as any kind of file gives it: headers, cells and the numbers of its rows."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from moeaelp.arrays import Bools, Ints
from moeaelp.cohort.files.cells import Cells, cell_text
from moeaelp.cohort.files.limits import check_shape


@dataclass(frozen=True)
class Sheet:
    headers: list[str]
    columns: list[Cells]
    rows: Ints  # as a spreadsheet numbers them
    # The rows down to the last of the header, and where in them the header starts.
    top: Sequence[Sequence[str]] = ()
    header_start: int = 0
    overlong_rows: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    notices: tuple[str, ...] = ()
    notes: Sequence[Sequence[str]] = ()  # the rows of words between and under the eyes
    # What an SPSS file says of a column, by its name: its label, and the labels of its codes.
    descriptions: Mapping[str, str] = field(default_factory=dict)
    value_labels: Mapping[str, dict[str, str]] = field(default_factory=dict)
    assumed_code_page: str = ""  # of a text file that is not Unicode, unless --encoding named it

    @property
    def remarks(self) -> list[str]:
        """The titles and the notes, a line for each row."""
        rows = [*self.top[: self.header_start], *self.notes]
        return [" ".join(filter(None, row)) for row in rows]

    def keep(self, wanted: Bools) -> "Sheet":
        if wanted.all():
            return self
        columns = [cells.take(wanted) for cells in self.columns]
        return replace(self, columns=columns, rows=self.rows[wanted])

    def row_texts(self, position: int | np.integer) -> list[str]:
        return [cells.text_at(position) for cells in self.columns]


def sheet_from_frame(frame: pd.DataFrame) -> Sheet:
    check_shape(*frame.shape)
    named = [(name, frame.index.get_level_values(name)) for name in frame.index.names if name]
    named = [(name, values) for name, values in named if name not in frame.columns]
    named += list(frame.items())
    headers = [_header_text(name) for name, _ in named]
    # pandas reads a second "AL" as "AL.1", which would hide that the file has two.
    present = Counter(headers)
    headers = [
        stem if present[stem := re.sub(r"\.\d+$", "", header)] else header for header in headers
    ]
    columns = [Cells(raw_array(values)) for _, values in named]
    return Sheet(headers, columns, np.arange(2, len(frame) + 2), top=[headers])


def raw_array(values: pd.Series | pd.Index) -> NDArray[Any]:
    """A column as numbers or as objects. It may be the caller's memory, and is never written to."""
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "fiu":
        return values.to_numpy()
    if values.dtype.kind == "f":
        return values.to_numpy(dtype=np.float64, na_value=np.nan)
    if values.dtype == object and pd.api.types.infer_dtype(values) in ("mixed", "mixed-integer"):
        # Lists and other cells that cannot be hashed count as their text.
        values = values.map(cell_text)
    return np.asarray(values.astype(object) if values.dtype.kind != "O" else values, dtype=object)


def _header_text(name: Any) -> str:
    parts = map(cell_text, name if isinstance(name, tuple) else [name])
    return " ".join(part for part in parts if not part.startswith("Unnamed: ")).strip()
