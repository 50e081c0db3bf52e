"""Eyes whose every value is possible, but that an analysis must not take as they stand."""

from collections.abc import Collection, Mapping

import numpy as np

from moeaelp.arrays import Bools, Ints
from moeaelp.cohort.columns import BIOMETRY, COLUMNS, KNOWN
from moeaelp.cohort.eyes.copies import first_alike, linked
from moeaelp.cohort.eyes.selection import Tally
from moeaelp.cohort.headers.vocabulary import ColumnKind
from moeaelp.cohort.values.catalogue import ColumnCatalogue
from moeaelp.cohort.values.eye_states import EYE_STATE, STATES, UNALTERED
from moeaelp.cohort.values.fields import CheckedField
from moeaelp.cohort.wording import eyes_in, quoted, row_list
from moeaelp.errors import InputError

# An analysis with one of these is about an implanted lens, unlike a study of a phakic lens's vault.
ABOUT_THE_IMPLANT = frozenset({"refraction", "iol_power", "elp", "postop_acd"})


def check_depth(catalogue: ColumnCatalogue, used: Collection[str], tally: Tally) -> None:
    """Stop where a doubtful depth would move a lens's position or power. Otherwise say so."""
    if doubt := catalogue.depth_doubt:
        matters = not ABOUT_THE_IMPLANT.isdisjoint(used) and ("acd" in used or "aqd" in used)
        if doubt.is_strong and matters:
            raise InputError(doubt.message)
        tally.notices.append(doubt.message)


def leave_out_altered(
    catalogue: ColumnCatalogue, named: Collection[str], tally: Tally, *, new_eyes: bool
) -> None:
    """Leave out altered eyes, unless the user has named the column that marks them."""
    causes: dict[str, Bools] = {}
    kept_states, headers = [UNALTERED], []
    for alteration in catalogue.alterations:
        source, reason = alteration.source, STATES[alteration.state]
        if EYE_STATE in named or (source and catalogue.names[source] in {*named} - {"iol_model"}):
            continue
        if alteration.ambiguity:
            raise InputError(alteration.ambiguity)
        if (marked := alteration.marked & tally.kept).any():
            causes[reason] = marked | causes.get(reason, False)
            kept_states.append(alteration.state)
            headers += [source.header] if source else []
    for reason, marked in list(causes.items()):
        # Where nearly all eyes have an implant, the column is from after surgery.
        share = 0.9 if reason == STATES["pseudophakic"] else 1
        if not new_eyes and marked[tally.kept].mean() >= share:
            del causes[reason]
            tally.notices.append(f"The file marks the whole cohort as {reason}, so it is kept.")
    if causes:
        by = quoted(dict.fromkeys(headers)) or "their depth and lt"
        tally.notices.append(
            f"By {by}, the usual formulas do not hold for some eyes. To use those too, give "
            f'--where "{EYE_STATE} in ({", ".join(dict.fromkeys(kept_states))})".'
        )
        tally.leave_out("not altered before they were measured", causes, faulty=True)


def leave_out_copies(
    catalogue: ColumnCatalogue, fields: Mapping[str, CheckedField], tally: Tally
) -> None:
    """Leave out each row that repeats an earlier one in every measurement and in `fields`."""
    measured = {n: f for n, f in catalogue.canonical.items() if not COLUMNS[n].is_text}
    has_biometry = {"al", "r_front"} <= measured.keys()
    evidence: list[np.ndarray] = []
    also_equal: list[np.ndarray] = []
    kept = slice(None) if tally.kept.all() else tally.kept
    for name, field in (measured | dict(fields)).items():
        source = catalogue.others.get(name)
        follows = source is not None and (
            source.known_name in KNOWN
            or (has_biometry and source.meaning.kind is ColumnKind.PREDICTION)
        )
        is_evidence = field.values.dtype.kind == "f" and not follows
        (evidence if is_evidence else also_equal).append(field.values[kept])
    first = first_alike(evidence, also_equal)
    if first is not None:
        is_copy = np.zeros(len(tally.kept), bool)
        is_copy[kept] = first != np.arange(len(first))
        tally.leave_out("that repeat no other", {"repeats an earlier row": is_copy})


def patients_by_biometry(
    catalogue: ColumnCatalogue, patients: Ints, rows: Ints, tally: Tally
) -> Ints:
    """The kept eyes' `patients`, recoded so that rows with the same biometry are one patient's.

    Such rows are one eye at two visits or with two lenses, and no split may part them.
    """
    kept = slice(None) if tally.kept.all() else tally.kept
    names = [name for name in catalogue.canonical if name in BIOMETRY]
    first = first_alike([catalogue.canonical[name].values[kept] for name in names])
    if first is None or not (parted := patients != patients[first]).any():
        return patients
    tally.notices.append(
        f"The biometry of {eyes_in(parted)} ({row_list(rows[kept][parted])}) "
        "repeats an earlier row's. Such rows count as one patient's, so that no split "
        "parts them."
    )
    return linked(patients, first)
