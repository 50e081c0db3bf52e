"""Rows in groups, such as the rows of each eye. Nothing here pairs rows, so the cost is linear."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moeaelp.arrays import Bools, Floats, Ints, gathered


@dataclass(frozen=True)
class RowGroups:
    of_row: Ints  # each row's group, or -1 for a row that belongs to none
    size: int

    @cached_property
    def is_member(self) -> Bools:
        return self.of_row >= 0

    @cached_property
    def has_repeats(self) -> bool:
        return bool(np.count_nonzero(self.first_rows >= 0) < np.count_nonzero(self.is_member))

    @cached_property
    def first_rows(self) -> Ints:
        return self._first_among(np.flatnonzero(self.is_member))

    def later_rows(self) -> tuple[Ints, Ints]:
        """The positions of the rows after the first of their group, and of that first one."""
        first = self.spread(self.first_rows, -1)
        later = np.flatnonzero(self.is_member & (first != np.arange(len(first))))
        return later, first[later]

    def any(self, rows: Bools) -> Bools:
        return self.first(rows) >= 0

    def spread(self, by_group: NDArray[Any], gap: Any = np.nan) -> NDArray[Any]:
        """For each row, its group's value."""
        return gathered(by_group, self.of_row, gap)

    def share(self, rows: Bools) -> Bools:
        """The rows that share a group with any of `rows`."""
        return self.spread(self.any(rows), False)

    def first(self, rows: Bools, order: Ints | None = None) -> Ints:
        """The position of each group's first row among `rows`, or -1. `order` lists all rows."""
        if not self.has_repeats:
            only = self.first_rows
            return only if rows.all() else np.where(rows[only], only, -1)
        rows = rows & self.is_member
        return self._first_among(np.flatnonzero(rows) if order is None else order[rows[order]])

    def first_and_other(self, values: Floats, rows: Bools) -> list[Ints]:
        """Each group's first row and, where groups have several, its first with another value."""
        first = self.first(rows)
        if not self.has_repeats:
            return [first]
        return [first, self.first(rows & (values != self.spread(gathered(values, first))))]

    def _first_among(self, positions: Ints) -> Ints:
        first = np.full(self.size, -1)
        first[self.of_row[positions[::-1]]] = positions[::-1]  # the last one written stays
        return first

    def largest(self, values: Floats, rows: Bools) -> Floats:
        if not self.has_repeats:
            return gathered(values, self.first(rows))
        rows = rows & self.is_member & ~np.isnan(values)
        largest = np.full(self.size, -np.inf)
        np.maximum.at(largest, self.of_row[rows], values[rows])
        return np.where(np.isinf(largest), np.nan, largest)

    def smallest(self, values: Floats, rows: Bools) -> Floats:
        return -self.largest(-values, rows)

    def mean(self, values: Floats, rows: Bools) -> Floats:
        rows = rows & self.is_member
        total = np.bincount(self.of_row[rows], values[rows], minlength=self.size)
        with np.errstate(invalid="ignore"):
            return np.round(total / np.bincount(self.of_row[rows], minlength=self.size), 10)

    def preferring(self, rows: Bools, preferred: Bools) -> Bools:
        """`rows`, narrowed to the preferred ones in each group that has any."""
        if not self.has_repeats:
            return rows
        return rows & (preferred | ~self.share(rows & preferred))
