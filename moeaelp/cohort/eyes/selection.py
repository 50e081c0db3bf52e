"""The eyes that an analysis uses, and an account of those that it leaves out."""

import re
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from moeaelp.arrays import Bools, Ints
from moeaelp.cohort.values.dates import looks_like_date
from moeaelp.cohort.values.fields import CellFault
from moeaelp.cohort.wording import eyes_in, listed, row_list
from moeaelp.errors import InputError

_MOST_FAULTS = 20
# A date or a record number that has slipped into a column of measurements.
_PERSONAL_NUMBER = re.compile(r"\d+([-./ ])\w+\1\d{2,}|(?<![.,\d])\d{6,}")


def by_cause(marks: Iterable[tuple[str, Bools]]) -> dict[str, Bools]:
    """The eyes that each cause marks, where a cause may be listed several times."""
    causes: dict[str, Bools] = {}
    for cause, marked in marks:
        causes[cause] = marked | causes.get(cause, False)
    return causes


class Tally:
    """Eyes still in, with the reason for each one that is out and the count after each step."""

    def __init__(self, rows: Ints, sides: NDArray[np.str_] | None) -> None:
        self._rows, self._sides = rows, sides
        self._reasons = np.full(len(rows), "", dtype=object)
        self._steps = [("rows read", int((np.diff(rows) > 0).sum()) + 1)]
        if sides is not None:
            self._steps.append(("eyes in those rows", len(rows)))
        self.kept: Bools = np.ones(len(rows), bool)
        self.faulty: Bools = np.zeros(len(rows), bool)  # out for a missing or invalid value
        self.notices: list[str] = []

    def leave_out(
        self,
        step: str,
        causes: Mapping[str, Bools],
        prefix: str = "",
        *,
        faulty: bool = False,
        always: bool = False,
    ) -> None:
        """Drop the eyes that any cause marks. An eye's reason is `prefix` and its causes.

        A criterion that the user set is `always` a step, even if it costs no eye.
        """
        causes = {cause: marked & self.kept for cause, marked in causes.items()}
        counts = [
            f"{cause} ({marked.sum():,})" if len(causes) > 1 else cause
            for cause, marked in causes.items()
            if marked.any()
        ]
        if counts:
            out = np.any(list(causes.values()), axis=0)
            self.notices.append(f"Left out {eyes_in(out)}: {prefix}{listed(counts)}.")
            self.faulty |= out & faulty
        if counts or always:
            self._drop(step, causes, prefix)

    def without(self, step: str, reasons: Mapping[str, Bools]) -> "Tally":
        """A copy with more eyes left out. Each mask runs over the eyes that are still in."""
        tally, causes = deepcopy(self), {}
        tally.notices = []
        for reason, mask in reasons.items():
            marked = causes[reason] = self.kept.copy()
            marked[self.kept] = mask
            rows = row_list(self._rows[marked])
            tally.notices.append(f"Left out {eyes_in(marked)} ({rows}): {reason}.")
        tally._drop(step, causes)
        return tally

    def _drop(self, step: str, causes: Mapping[str, Bools], prefix: str = "") -> None:
        for cause, marked in causes.items():
            self._reasons[marked & ~self.kept] += f", {cause}"
            self._reasons[marked & self.kept] = prefix + cause
            self.kept &= ~marked
        self._steps.append((step, int(self.kept.sum())))
        if not self.kept.any():
            raise InputError(" ".join(["No eye is left.", *self.notices]))

    def excluded(self, *, only_faulty: bool = False) -> pd.DataFrame:
        out = self.faulty if only_faulty else ~self.kept
        sides = {} if self._sides is None else {"eye": self._sides[out]}
        return pd.DataFrame({"row": self._rows[out], **sides, "reason": self._reasons[out]})

    def flow(self) -> pd.DataFrame:
        steps = [*self._steps, ("eyes used", int(self.kept.sum()))]
        return pd.DataFrame(steps, columns=["step", "eyes"])

    def describe(
        self,
        faults: list[CellFault],
        is_personal: Callable[[str, str], bool],
        place: Callable[[str, int], str | None],
    ) -> list[str]:
        """A line for each of the first faulty cells, and one that counts the rest."""
        # Two derived columns can share a part, and so a fault.
        cells: dict[tuple[str, str], tuple[CellFault, Bools]] = {}
        for fault in faults:
            _, seen = cells.get((fault.header, fault.reason), (fault, False))
            cells[fault.header, fault.reason] = fault, (fault.where & self.kept) | seen
        first = [
            (int(position), fault)
            for fault, where in cells.values()
            for position in np.flatnonzero(where)[:_MOST_FAULTS]
        ]
        lines = []
        for position, fault in sorted(first, key=lambda cell: cell[0])[:_MOST_FAULTS]:
            text = fault.cells.text_at(position)
            hidden = (
                len(text) > 30 or _PERSONAL_NUMBER.search(text) or is_personal(fault.header, text)
            )
            if hidden or looks_like_date(text):
                text = "the value (not shown, as it may be personal)"
            side = "" if self._sides is None else f" {self._sides[position]}"
            row = place(fault.header, position) or f"row {self._rows[position]}{side}"
            lines.append(f"{row}, {fault.header}: {text} {fault.reason}")
        rest = sum(int(where.sum()) for _, where in cells.values()) - len(lines)
        return [*lines, f"and {rest:,} more"] if rest else lines


@dataclass(frozen=True)
class Selection:
    eyes: dict[str, NDArray[Any]]
    tally: Tally
    excluded: pd.DataFrame  # row, [eye], reason
    flow: pd.DataFrame  # step, eyes
    missing: pd.DataFrame  # column, missing
    notices: list[str]


def second_eyes(patients: Ints, kept: Bools, rule: str, seed: int) -> Bools:
    """All but one of each patient's eyes, among those that are kept."""
    order = np.flatnonzero(kept)
    if rule == "random":
        order = np.random.default_rng(seed).permutation(order)
    second = np.zeros(len(kept), bool)
    second[order] = pd.Series(patients[order]).duplicated()
    return second
