"""Which eyes belong to one patient. Only codes leave this module, never what they stand for."""

import numpy as np
import pandas as pd

from moeaelp.arrays import Ints
from moeaelp.cohort.headers.source_column import SourceColumn
from moeaelp.cohort.values.fields import label_field
from moeaelp.cohort.wording import column_option, counted, quoted


def find_patients(sources: list[SourceColumn], rows: Ints) -> tuple[Ints | None, list[str]]:
    """A code for each eye's patient, or None where the file does not say; and notices."""
    records = [s for s in sources if s.known_name == "patient" and s.cells.filled.any()]
    identifiers = [s for s in sources if s.is_private and not s.known_name and s.cells.filled.any()]
    personal = [source for source in identifiers if source.meaning.name in ("name", "birth_date")]
    notices = []
    if records:
        candidates = [_completed(source.cells.groups(), rows) for source in records]
        # Of several identifiers, take the one with the fewest values: another may number the rows.
        best = int(np.argmin([codes.max() for codes in candidates]))
        codes, used = candidates[best], records[best : best + 1]
        if any((codes != other).any() for other in candidates):
            notices.append(
                f"{quoted(s.header for s in records)} group the eyes differently; "
                f"'{used[0].header}' is used. Choose with --column patient=HEADER."
            )
        if unknown := int(used[0].cells.blank.sum()):
            notices.append(
                f"'{used[0].header}' is empty for {counted(unknown, 'eye')}; each such row "
                "counts as a patient of its own."
            )
    elif unnamed := [s.cells.blank for s in personal if s.meaning.name == "name"]:
        codes = _completed(np.where(np.all(unnamed, axis=0), -1, joint_codes(personal)), rows)
        used = personal
        notices.append(
            f"Eyes with the same {quoted(s.header for s in used)} count as one patient's. "
            "To go by another column, give --column patient=HEADER."
        )
    elif paired := [source for source in identifiers if _pairs_fellow_eyes(source, sources, rows)]:
        codes, used = _completed(paired[0].cells.groups(), rows), paired[:1]
        notices.append(
            f"'{used[0].header}' repeats only for a right and a left eye, so it is taken to mean "
            "patients."
        )
    else:
        return None, [
            f"'{source.header}' repeats, but it is not taken to mean patients, so two eyes of one "
            "patient count as unrelated. If it does, give "
            f"{column_option('patient', source.header)}."
            for source in identifiers
            if source.meaning.name == "id"
            and _completed(source.cells.groups(), rows).max() + 1 < len(np.unique(rows))
        ]
    if crowded := int((np.bincount(codes) > 2).sum()):
        notices.append(
            f"By {quoted(s.header for s in used)}, more than two eyes belong to "
            f"{counted(crowded, 'patient')}. Look for repeated visits or shared identifiers."
        )
    return codes, notices


def _pairs_fellow_eyes(source: SourceColumn, sources: list[SourceColumn], rows: Ints) -> bool:
    """Whether an "ID" repeats, each time for one right and one left eye, as no row number does."""
    eye = next((other for other in sources if other.known_name == "eye"), None)
    if eye is None or source.meaning.name != "id":
        return False
    codes, sides = _completed(source.cells.groups(), rows), label_field(eye).values
    counts, right, left = (np.bincount(codes, on) for on in (None, sides == "OD", sides == "OS"))
    return counts.max() == 2 and bool((right * left == 1)[counts == 2].all())


def joint_codes(sources: list[SourceColumn]) -> Ints:
    """Equal for rows that are alike in all these columns."""
    joint = np.zeros(len(sources[0].cells), np.int64)
    for source in sources:
        joint = pd.factorize(joint * (len(joint) + 1) + source.cells.groups() + 1)[0]
    return joint


def _completed(codes: Ints, rows: Ints) -> Ints:
    """Codes from 0 by first appearance, where a row with no identifier is its own patient."""
    return renumbered(np.where(codes < 0, -rows, codes))


def renumbered(codes: Ints) -> Ints:
    """Codes from 0, by first appearance."""
    steps = np.diff(codes, prepend=codes[:1])
    return np.cumsum(steps > 0) if (steps >= 0).all() else pd.factorize(codes)[0]
