"""The short tables that a reader sees first."""

from collections.abc import Iterator, Sequence

import pandas as pd

from moeaelp.reporting.contrasts import against_all
from moeaelp.reporting.formatting import estimate, number, with_unit
from moeaelp.reporting.rivals import Rival
from moeaelp.reporting.tables.by_eye import METRIC_NOTE, metric_columns, percent_columns
from moeaelp.reporting.tables.printed import Columns, Table, printed
from moeaelp.reporting.view import View


def headline_table(view: View, rivals: Sequence[Rival]) -> Table:
    """The lead and its chief rivals, with the scores on which the verdicts rest."""
    metrics = {"mean_error": "Mean error", "sd": "SD", "mae": "MAE"}
    judged = [rival.row for rival in rivals if not rival.is_targets]
    labels = [f"{rival.label}: {', '.join(rival.roles)}" for rival in rivals]
    lead = dict.fromkeys([view.label(view.lead), view.subject])
    columns: Columns = {"Method": [": ".join(lead), *labels]}
    for metric, heading in metrics.items():
        values = [view.scores.loc[view.lead, metric]]
        values += [getattr(rival.row, f"{metric}_against") for rival in rivals]
        columns[with_unit(heading, view.unit)] = [number(v, view.decimals) for v in values]
    if judged and pd.notna(judged[0].within):
        shares = [judged[0].within, *(rival.row.within_against for rival in rivals)]
        heading = f"Within ±{view.limit(judged[0].limit)} (%)"
        columns[heading] = [number(100 * share, 1) for share in shares]
    note = f"MAE: mean absolute error. SD: spread of the errors. {view.direction_note}"
    return printed(view, "answer", "The chief results", columns, note)


def length_tables(view: View) -> Iterator[Table]:
    if not view.has("subgroups"):
        return
    table = view.table("subgroups")
    table = table[(table["grouping"] == "al") & table["method"].isin(view.chief_methods)]
    if not len(table):
        return
    bias, mae = (table[table["metric"] == metric] for metric in ("mean_error", "mae"))
    bounds = bias[["value", "low", "high"]].to_numpy()
    columns: Columns = {
        "Axial length": bias["group"],
        "Method": map(view.label, bias["method"]),
        "Eyes": bias["eyes"],
        with_unit("Mean error", view.unit): [
            estimate(value, low, high, view.decimals) for value, low, high in bounds
        ],
        with_unit("MAE", view.unit): [number(value, view.decimals) for value in mae["value"]],
    }
    notes = view.direction_note, "In brackets, 95% intervals.", view.scored
    yield printed(view, "by_length", "Errors by axial length", columns, *notes, labels=2)


def share_table(view: View) -> Table:
    scores = view.table("accuracy").set_index("method").loc[_ranked(view)]
    columns: Columns = {"Method": map(view.label, scores.index)}
    columns |= percent_columns(view, scores)
    return printed(view, "shares", "Shares of eyes within each limit", columns, view.scored)


def _ranked(view: View) -> list[str]:
    return list(dict.fromkeys([view.lead, *sorted(view.methods, key=view.mae.__getitem__)]))


def results_table(view: View) -> Table:
    """Every method's errors, with the lead's difference from each: a manuscript's main table."""
    methods = _ranked(view)
    columns: Columns = {**metric_columns(view, view.scores.loc[methods].reset_index())}
    notes = [view.basis, METRIC_NOTE]
    if len(verdicts := against_all(view, view.lead)):
        rows = list(verdicts.set_index("against").loc[methods[1:]].itertuples())
        differences = (estimate(r.mae_difference, r.low, r.high, view.decimals) for r in rows)
        columns[with_unit("MAE difference", view.unit)] = ["", *differences]
        lead = view.label(view.lead)
        columns[f"Verdict on {lead}"] = ["", *(row.verdict for row in rows)]
        notes.append(
            f"The difference, with its 95% interval, and the verdict are those of {lead} against "
            f"the row's method. A negative difference favours {lead}."
        )
    return printed(view, "results", "Errors of each method", columns, *notes)
