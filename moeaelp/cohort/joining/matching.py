"""Which rows are about one eye, within a file and between files."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from moeaelp.arrays import Bools, Ints, gathered
from moeaelp.cohort.columns import BIOMETRY, SIDES
from moeaelp.cohort.eyes.patient_codes import joint_codes, renumbered
from moeaelp.cohort.headers.vocabulary import ColumnKind
from moeaelp.cohort.joining import tags
from moeaelp.cohort.joining.exports import Export
from moeaelp.cohort.joining.record_numbers import own_patients, shared_patients
from moeaelp.cohort.joining.row_groups import RowGroups
from moeaelp.cohort.wording import listed, quoted
from moeaelp.errors import InputError

MOST_ROWS_OF_A_PATIENT = 1_000
_PLAN = ("iol_model", "iol_power", "target_refraction")
_NOT_ONE_EYE = 0.3  # mm between two axial lengths

# A side is 0 or 1, as in SIDES. Larger codes tell eyes apart within one file only.
_BLANK, _UNREADABLE = -1, -2


@dataclass(frozen=True)
class Match:
    """How the rows of one file belong to the cohort's eyes and patients."""

    eyes: RowGroups
    patients: RowGroups
    has_no_side: Bools
    unmatched: dict[str, Bools]  # rows, by reason


@dataclass(frozen=True)
class Matching:
    matches: list[Match]  # one for each file
    first_rows: Ints  # of each eye, as positions in the first file
    patient: Ints  # of each eye
    side: Ints  # of each eye
    is_copy: Bools  # of each eye: it is only a row that repeats an earlier one
    notices: list[str]


def match_rows(exports: Sequence[Export], has_rule: bool, new_eyes: bool) -> Matching:
    """The first file says which eyes there are. `has_rule` is whether --repeats was given."""
    main = exports[0]
    patients = shared_patients(exports) if len(exports) > 1 else [own_patients(main)]
    patients[0] = np.where(main.set_apart, -1, patients[0])
    known = max(int(codes.max()) for codes in patients) + 1
    written = [_sides(export) for export in exports]
    for export, codes, sides in zip(exports, patients, written, strict=True):
        if sides is not None or len(exports) > 1:
            _check_repeats(export, codes)
    if len(exports) == 1 and _stand_alone(main, patients[0], written[0], new_eyes):
        patients[0][:] = -1
    # In the first file, a row with no record number is a patient of its own.
    lone = patients[0] < 0
    patients[0] = np.where(lone, known + np.cumsum(lone) - 1, patients[0])
    people = [RowGroups(codes, known + int(lone.sum())) for codes in patients]

    side, of_patient_only = _completed(main, people[0], written[0])
    slot = np.where(side >= 0, patients[0] * (side.max() + 1) + side, -1 - np.arange(len(main)))
    copies = np.zeros(len(main), bool)
    eyes = _grouped(slot, ~of_patient_only)
    if not has_rule and eyes.has_repeats and (copies := _copies(main, eyes)).any():
        side = np.where(copies, _BLANK, side)
        eyes = _grouped(np.where(copies, -1 - np.arange(len(main)), slot), ~of_patient_only)
    first_rows = eyes.first_rows
    patient = patients[0][first_rows]
    own_side = side[first_rows] if written[0] is not None else np.full(eyes.size, _BLANK)
    no_side = [
        np.ones(len(export), bool) if sides is None else sides == _BLANK
        for export, sides in zip(exports, written, strict=True)
    ]
    matches = [Match(eyes, people[0], no_side[0], {})]
    matching = Matching(matches, first_rows, patient, own_side, copies[first_rows], [])
    by_patient_alone = _without_sides(exports, people, written, matching)
    for place, export in enumerate(exports[1:], start=1):
        if written[place] is None or written[0] is None:
            found, unmatched = _by_patient(export, people[place], matching, by_patient_alone)
        else:
            found, unmatched = _by_side(export, people[place], written[place], matching)
        matches.append(Match(RowGroups(found, eyes.size), people[place], no_side[place], unmatched))
    return matching


def _grouped(keys: Ints, rows: Bools) -> RowGroups:
    """`rows` by their keys, with the groups in the order of the file."""
    codes = np.full(len(keys), -1)
    codes[rows] = renumbered(keys[rows])
    return RowGroups(codes, int(codes.max()) + 1)


def _stand_alone(export: Export, patients: Ints, sides: Ints | None, new_eyes: bool) -> bool:
    """Whether whole rows of one record number and side must each count as an eye.

    They are other people's where each site counts its patients from 1, though a few such rows
    are slips and stop the run. Before surgery, they may be several plans for one measurement.
    """
    if sides is None:
        return False
    slots = _grouped(patients * (sides.max() + 1) + sides, (patients >= 0) & (sides >= 0))
    if not slots.has_repeats:
        return False
    later, first = slots.later_rows()
    fields = {s.known_name: f for s in export.named("al", *_PLAN) if (f := export.field(s))}
    if "al" not in fields or any(f.missing[later].mean() > 0.1 for f in fields.values()):
        return False
    pairs = {name: (f.values[later], f.values[first]) for name, f in fields.items()}
    differs = {name: own != earlier for name, (own, earlier) in pairs.items()}
    if new_eyes and not differs["al"].any():
        return any(rows.any() for rows in differs.values())
    is_far = np.abs(np.subtract(*pairs["al"])) > _NOT_ONE_EYE
    is_stranger = is_far & differs.get("iol_power", True)
    return bool(is_stranger.sum() >= 5 and is_stranger.mean() > 0.5)


def _copies(export: Export, eyes: RowGroups) -> Bools:
    """The later rows of each eye whose rows are all the same."""
    later, first = eyes.later_rows()
    for source in export.sources:
        if len(later) and source.meaning.kind is not ColumnKind.COUNTER:
            codes = pd.factorize(source.cells.raw[np.concatenate([later, first])])[0].reshape(2, -1)
            is_same = ~np.isin(first, first[codes[0] != codes[1]])
            later, first = later[is_same], first[is_same]
    return np.isin(np.arange(len(export)), later)


def _check_repeats(export: Export, patients: Ints) -> None:
    counts = np.bincount(patients[patients >= 0], minlength=1)
    if counts.max() > MOST_ROWS_OF_A_PATIENT:
        raise InputError(
            f"One record number repeats {counts.max():,} times, in "
            f"{export.cite(patients == counts.argmax())}. The limit is "
            f"{MOST_ROWS_OF_A_PATIENT:,} rows for a patient. If it stands for an unknown patient, "
            "empty those cells."
        )


def _sides(export: Export) -> Ints | None:
    """Each row's side, or None for a file that gives none."""
    if export.eyes.sides is not None:
        return (export.eyes.sides == SIDES[1]).astype(np.int64)
    found = []
    for source in export.named("eye"):
        sides = np.where(source.side_codes < 0, _UNREADABLE, source.side_codes)
        sides[source.cells.blank] = _BLANK
        if (sides < 0).all():
            # Codes with no legend tell a patient's eyes apart, but not which is which.
            numbers = source.cells.numbers()[0]
            sides = np.where(np.isin(numbers, (0, 1, 2)), 2 + np.nan_to_num(numbers), sides)
        found.append(sides.astype(np.int64))
    if not found:
        in_headers = {s.side for s in export.sources if export.is_of_one_eye(s)}
        is_one_sided = len(in_headers) == 1 and "" not in in_headers
        return np.full(len(export), SIDES.index(in_headers.pop())) if is_one_sided else None
    sides = found[0]
    for other in found[1:]:
        differ = (sides != other) & (sides != _BLANK) & (other != _BLANK)
        sides = np.where(differ, _UNREADABLE, np.where(sides == _BLANK, other, sides))
    return sides


def _completed(export: Export, patients: RowGroups, sides: Ints | None) -> tuple[Ints, Bools]:
    """Sides with their gaps filled where that is safe, and the rows that are about no one eye.

    A database of forms asks for the side on one form only. A row of another form takes the side of
    its patient's only eye. A side that was merely forgotten stays unknown.
    """
    nowhere = np.zeros(len(export), bool)
    if not patients.has_repeats:
        return np.zeros(len(export), np.int64) if sides is None else sides, nowhere
    if sides is None:
        sides = _told_by_biometry(export)
    blank = sides == _BLANK
    if not blank.any():
        return sides, nowhere
    of_one_eye, of_other_form = nowhere.copy(), blank.copy()
    for source in filter(export.is_of_one_eye, export.sources):
        filled = export.filled(source)
        of_one_eye |= filled
        if 2 * (filled & blank).sum() <= filled.sum():
            of_other_form &= ~filled
    if not (of_one_eye & ~blank).any():
        return sides, nowhere
    # A row that lacks its side, and is not of another form, may be the fellow eye.
    codes = np.where(blank, _UNREADABLE, sides).astype(float)
    low, high = patients.smallest(codes, ~of_other_form), patients.largest(codes, ~of_other_form)
    only = patients.spread(np.where((low == high) & (low >= 0), low, _BLANK), _BLANK)
    sides = np.where(of_other_form, only, sides).astype(np.int64)
    has_an_eye = patients.spread(high >= 0, False)
    return sides, (sides == _BLANK) & ~of_one_eye & has_an_eye


def _told_by_biometry(export: Export) -> Ints:
    """With no sides, each row of biometry is an eye, unless a list of visits repeats it exactly."""
    codes = np.arange(len(export))
    measured = export.named(*BIOMETRY)
    if len(measured) >= 3 and export.names & {tags.VISIT, tags.DAYS}:
        codes = joint_codes(measured)
    return np.where(export.holding(BIOMETRY), 2 + codes, _BLANK)


def _without_sides(
    exports: Sequence[Export],
    people: list[RowGroups],
    written: list[Ints | None],
    matching: Matching,
) -> bool:
    """Whether values of eyes are matched by patient alone. Refused unless each has one eye."""
    sideless = [
        (export, patients)
        for export, patients, sides in zip(exports, people, written, strict=True)
        if sides is None and (export.number == 1 or any(map(export.is_of_one_eye, export.sources)))
    ]
    others = [e for e in exports[1:] if any(map(e.is_of_one_eye, e.sources))]
    if not (sideless and others):
        return False
    sided = [(p, sides) for p, sides in zip(people, written, strict=True) if sides is not None]
    right, left = (np.any([p.any(s == side) for p, s in sided], axis=0) for side in (0, 1))
    has_two = np.any(right & left) or np.bincount(matching.patient[~matching.is_copy]).max() > 1
    for export, patients in sideless:
        if has_two or (sided and patients.has_repeats):
            headers = [s.header for s in export.sources if export.is_of_one_eye(s)]
            advice = "Add a column of sides, or name it with --column eye=HEADER."
            if not headers:
                advice = "Name a file of eyes first, and give this one to --join."
            raise InputError(
                f"There is no side in {export.label}, so it cannot be told which of a patient's "
                f"eyes has its {quoted(headers, most=3) or 'rows'}. {advice}"
            )
    matching.notices.append(
        f"There is no side in {listed(export.label for export, _ in sideless)}. No patient has two "
        "eyes, so rows are matched by patient alone: check that none is of the fellow eye."
    )
    return True


def _by_patient(
    export: Export, patients: RowGroups, matching: Matching, has_one_eye: bool
) -> tuple[Ints, dict[str, Bools]]:
    eye_of = np.full(patients.size, -1)
    eye_of[matching.patient[~matching.is_copy]] = np.flatnonzero(~matching.is_copy)
    found = np.where(export.set_apart, -1, patients.spread(eye_of, -1))
    unmatched = _by_first_reason(found < 0, _about_patients(export, patients, matching))
    return found if has_one_eye else np.full(len(found), -1), unmatched


def _by_side(
    export: Export, patients: RowGroups, written: Ints | None, matching: Matching
) -> tuple[Ints, dict[str, Bools]]:
    side, of_patient_only = _completed(export, patients, written)
    eye_of = np.full(2 * patients.size, -1)
    sided = np.flatnonzero(np.isin(matching.side, (0, 1)))
    eye_of[2 * matching.patient[sided] + matching.side[sided]] = sided
    usable = patients.is_member & np.isin(side, (0, 1)) & ~export.set_apart
    found = gathered(eye_of, np.where(usable, 2 * patients.of_row + side, -1), -1)
    reasons = _about_patients(export, patients, matching) | {
        "the side is empty": side == _BLANK,
        "the side is not OD or OS": ~usable,
        "file 1 has the patient, but not this eye": found < 0,
    }
    return found, _by_first_reason((found < 0) & ~of_patient_only, reasons)


def _about_patients(export: Export, patients: RowGroups, matching: Matching) -> dict[str, Bools]:
    is_in_cohort = np.bincount(matching.patient, minlength=patients.size) > 0
    return {
        "more cells than headers": export.set_apart,
        "no record number": ~patients.is_member,
        "the patient is not in file 1": ~patients.spread(is_in_cohort, False),
    }


def _by_first_reason(rows: Bools, reasons: dict[str, Bools]) -> dict[str, Bools]:
    found = {}
    for reason, marked in reasons.items():
        if (rows & marked).any():
            found[reason], rows = rows & marked, rows & ~marked
    return found
