"""The account of rows that found no partner."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from moeaelp.arrays import Bools
from moeaelp.cohort.joining.exports import Export
from moeaelp.cohort.joining.matching import Matching
from moeaelp.cohort.wording import counted, eyes_in, row_list
from moeaelp.errors import InputError


def describe_unmatched(
    exports: Sequence[Export], matching: Matching, is_lenient: bool
) -> Iterator[str]:
    """Notices. Unless `is_lenient`, a file in which nothing matches is refused."""
    main = exports[0]
    if len(matching.first_rows) < len(main):
        eyes = counted(len(matching.first_rows), "eye")
        yield f"Rows of the same patient and eye were merged, which leaves {eyes}."
    for export, match in zip(exports[1:], matching.matches[1:], strict=True):
        reasons = "; ".join(
            f"{reason} ({row_list(export.rows[rows])})" for reason, rows in match.unmatched.items()
        )
        count = sum(int(rows.sum()) for rows in match.unmatched.values())
        if count == len(export) and is_lenient:
            yield f"None of these eyes is in {export.label}."
            continue
        if count == len(export):
            raise InputError(
                f"No row of {export.label} matches an eye of {main.label}: {reasons}. Check that "
                "both have the same kind of record number, and sides such as OD and OS. Codes for "
                "sides need a legend in their header, as in 'Eye (1=OD, 2=OS)'."
            )
        if count:
            yield f"In {export.label}, no eye matches {counted(count, 'row')}: {reasons}."
        if (alone := _without_partner(export, matching)).any():
            eyes = f"{eyes_in(alone)} of {main.label}: {row_list(main.rows[alone])}"
            yield f"There is nothing in {export.label} for {eyes}."


def unmatched_table(exports: Sequence[Export], matching: Matching) -> pd.DataFrame:
    """`eye` is given where a row of the file holds two."""
    found = [
        (exports[0], f"the eye is not in {export.label}", _without_partner(export, matching))
        for export in exports[1:]
    ]
    for export, match in zip(exports, matching.matches, strict=True):
        found += [(export, reason, rows) for reason, rows in match.unmatched.items()]
    parts = []
    for export, reason, rows in found:
        sides = "" if export.eyes.sides is None else export.eyes.sides[rows]
        table = {"file": export.label, "row": export.rows[rows], "eye": sides, "reason": reason}
        parts.append(pd.DataFrame(table))
    if not parts:
        return pd.DataFrame(columns=["file", "row", "eye", "reason"])
    return pd.concat(parts).sort_values(["file", "row"], kind="stable", ignore_index=True)


def _without_partner(export: Export, matching: Matching) -> Bools:
    """Marks the first row of each eye of the first file that `export` says nothing of."""
    match = matching.matches[export.number - 1]
    if match.eyes.is_member.any() or not match.has_no_side.all():
        is_found = match.eyes.any(match.eyes.is_member)
    else:
        is_found = match.patients.any(match.patients.is_member)[matching.patient]
    rows = np.zeros(len(matching.matches[0].has_no_side), bool)
    rows[matching.first_rows[~is_found & ~matching.is_copy]] = True
    return rows
