"""Tables of verdicts: on all eyes, and within groups."""

from collections.abc import Iterable, Iterator

import pandas as pd

from moeaelp.reporting.contrasts import against_all, has_every_verdict
from moeaelp.reporting.formatting import estimate, number, p_value, with_unit
from moeaelp.reporting.tables.by_eye import SMALL_NOTE, group_label
from moeaelp.reporting.tables.printed import Columns, Table, printed
from moeaelp.reporting.view import View
from moeaelp.runs.manifests import CohortManifest
from moeaelp.scoring.verdict_tables import BEST_FORMULA

_ROLE_TABLES = {"reference": "verdicts_reference", BEST_FORMULA: "verdicts_formula"}


def verdict_columns(rows: pd.DataFrame, decimals: Iterable[int]) -> Columns:
    bounds = rows[["mae_difference", "low", "high"]].to_numpy(float)
    columns: Columns = {
        "Verdict": rows["verdict"],
        "MAE difference (95% interval)": [
            estimate(value, low, high, places + 1)
            for (value, low, high), places in zip(bounds, decimals, strict=False)
        ],
        "P": map(p_value, rows["p"]),
    }
    if _has(rows, "share_won"):
        columns["Splits won (%)"] = [number(100 * share, 0) for share in rows["share_won"]]
    if _has(rows, "eyes_needed"):
        columns["Eyes needed"] = ["" if pd.isna(n) else int(n) for n in rows["eyes_needed"]]
    return columns


def verdict_tables(view: View) -> Iterator[Table]:
    """The lead against each other method, and each against the reference and the best formula."""
    if not isinstance(view.facts, CohortManifest) or not len(own := against_all(view, view.lead)):
        return
    lead = view.label(view.lead)
    yield _verdicts(view, "verdicts", f"{lead} against each other method", own)
    if has_every_verdict(view):
        yield _beside_the_verdicts(view, own)
    saved = view.table("verdicts")
    for role, name in _ROLE_TABLES.items():
        rows = saved[(saved["role"] == role) & saved["against"].isin(view.methods)]
        if len(rows):
            title = f"Each method against the {role}, {view.label(rows['against'].iloc[0])}"
            yield _verdicts(view, name, title, rows)


def group_verdict_tables(view: View) -> Iterator[Table]:
    """The lead against its chief rivals, in each group."""
    rows = view.table("group_verdicts")
    if not len(rows):
        return
    rows = rows[
        (rows["method"] == view.lead) & rows["against"].isin([*view.chief_methods, *view.rivals])
    ]
    if len(rows):
        columns: Columns = {
            "Group": map(group_label, rows.itertuples()),
            "Against": map(view.label, rows["against"]),
            "Eyes": rows["eyes"],
        }
        columns |= verdict_columns(rows, [view.decimals] * len(rows))
        note = "Nothing is adjusted for the number of groups, so a few verdicts may be chance."
        title = f"{view.label(view.lead)} against its chief rivals, by group"
        notes = _meaning(view), note, SMALL_NOTE if rows["small"].any() else ""
        yield printed(view, "group_verdicts", title, columns, *notes, labels=2)


def _has(rows: pd.DataFrame, column: str) -> bool:
    return column in rows and bool(rows[column].notna().any())


def _meaning(view: View) -> str:
    unit = f", in {view.unit}" if view.unit else ""
    said = f"Differences in MAE{unit}; negative is better."
    if margin := view.study.margin:
        said += f" Equivalent: the interval lies within ±{view.limit(margin)}."
    return f"{said} Inconclusive: these eyes cannot settle it."


def _verdicts(view: View, name: str, title: str, rows: pd.DataFrame) -> Table:
    varying = "against" if name == "verdicts" else "method"
    columns: Columns = {varying.capitalize(): map(view.label, rows[varying])}
    columns |= verdict_columns(rows, [view.decimals] * len(rows))
    notes = [_meaning(view)]
    if "p_adjusted" in rows:
        columns["P (Holm)"] = map(p_value, rows["p_adjusted"])
        notes.append("Holm's p allows for all pairs of the run; the verdicts do not.")
    if has_every_verdict(view) and (rows["role"] == BEST_FORMULA).any():
        notes.append("Intervals against the best formula allow for its being picked on these eyes.")
    if _has(rows, "eyes_needed"):
        notes.append("Eyes needed: roughly how large a cohort would settle it.")
    if view.scheme == "random" and view.splits > 1:
        unsettled = rows["more_splits_could_change"].astype(bool)
        columns["Verdict"] = rows["verdict"].mask(unsettled, rows["verdict"] + " *")
        columns["Split error"] = [number(v, view.decimals + 1) for v in rows["split_error"]]
        notes.append("Split error: the standard error that is due to the draw of splits.")
        notes.append("* More splits could change this verdict." if unsettled.any() else "")
    return printed(view, name, title, columns, *notes, labels=2)


def _beside_the_verdicts(view: View, rows: pd.DataFrame) -> Table:
    sd = rows[["sd_difference", "sd_low", "sd_high"]].to_numpy(float)
    share = 100 * rows[["within_difference", "within_low", "within_high"]].to_numpy(float)
    columns: Columns = {
        "Against": map(view.label, rows["against"]),
        with_unit("SD", view.unit): [
            estimate(d, low, high, view.decimals + 1) for d, low, high in sd
        ],
        f"Within ±{view.limit(rows['limit'].iloc[0])} (percentage points)": [
            estimate(d, low, high, 1) for d, low, high in share
        ],
    }
    lead = view.label(view.lead)
    note = f"In brackets, 95% intervals. A lower SD and a higher share favour {lead}."
    title = f"SD and share of small errors: {lead} minus each other method"
    return printed(view, "verdicts_sd_and_share", title, columns, note)
