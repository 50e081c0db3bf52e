"""Tables of errors and verdicts over repeated splits into training and held-out eyes."""

from collections.abc import Iterable, Iterator

import pandas as pd

from moeaelp.reporting.contrasts import SIGNIFICANT, against_all, by_split, pair_p
from moeaelp.reporting.formatting import estimate, mean_and_sd, number, p_value, with_unit
from moeaelp.reporting.tables.by_eye import METRIC_NOTE, metric_columns
from moeaelp.reporting.tables.printed import Table, printed
from moeaelp.reporting.view import View

PAPER_CAVEAT = (
    "These tests take the splits for independent although they share eyes, and so they overstate "
    "significance. They are here for comparison with the paper; the verdict does not use them."
)
_PAPER_TESTS = {
    "paper-wilcoxon-mae": "MAE (Wilcoxon)",
    "paper-t-sd": "SD of absolute error (paired t)",
    "paper-wilcoxon-large-errors": "Large errors (Wilcoxon)",
}


def verdict_columns(rows: pd.DataFrame, decimals: Iterable[int]) -> dict[str, Iterable[object]]:
    bounds = rows[["mae_difference", "low", "high"]].to_numpy()
    return {
        "Verdict": rows["verdict"],
        "MAE difference (95% interval)": [
            estimate(value, low, high, places + 1)
            for (value, low, high), places in zip(bounds, decimals, strict=False)
        ],
        "P": map(p_value, rows["p"]),
        "Splits won (%)": [number(100 * share, 0) for share in rows["share_won"]],
    }


def verdict_tables(view: View) -> Iterator[Table]:
    if view.splits < 2 or len(view.methods) < 2:
        return
    own = against_all(view, view.lead)
    title = f"{view.label(view.lead)} against each other method"
    yield _verdicts(view, "verdicts", title, own)
    saved = view.table("verdicts")
    for role, name in (("reference", "verdicts_reference"), ("best formula", "verdicts_formula")):
        rows = saved[(saved["role"] == role) & saved["against"].isin(view.methods)]
        if len(rows):
            title = f"Each method against the {role}, {view.label(rows['against'].iloc[0])}"
            pairs = list(zip(rows["method"], rows["against"], strict=True))
            rows = rows.assign(p_adjusted=pair_p(view, "corrected-t", pairs))
            yield _verdicts(view, name, title, rows)


def _verdicts(view: View, name: str, title: str, rows: pd.DataFrame) -> Table:
    varying = "against" if name == "verdicts" else "method"
    columns = {varying.capitalize(): map(view.label, rows[varying])} | verdict_columns(
        rows, [view.decimals] * len(rows)
    )
    columns["P (Holm)"] = map(p_value, rows["p_adjusted"])
    unit = f", in {view.unit}," if view.unit else ""
    notes = [
        f"Differences in held-out MAE{unit} over {view.splits:,} "
        "splits, by the corrected resampled t test; negative is better. Equivalent: the interval "
        f"lies within ±{view.limit(view.comparison.margin)}. Inconclusive: these eyes cannot "
        "settle it. Verdicts and intervals are unadjusted; Holm's p allows for all pairs of the "
        "run."
    ]
    if view.scheme == "random":
        unsettled = rows["more_splits_could_change"].astype(bool)
        columns["Verdict"] = rows["verdict"].mask(unsettled, rows["verdict"] + " *")
        columns["Split error"] = [number(v, view.decimals + 1) for v in rows["split_error"]]
        notes.append("Split error: the standard error that is due to the draw of splits.")
        notes.append("* More splits could change this verdict." if unsettled.any() else "")
    return printed(view, name, title, columns, *notes, labels=2)


def split_tables(view: View) -> Iterator[Table]:
    if not view.has("split_metrics") or view.scheme == "external":
        return
    summary = view.table("summary")
    columns = metric_columns(view, summary) | {
        with_unit("SD of MAE over splits", view.unit): [
            number(value, view.decimals) for value in summary["mae_sd_over_splits"]
        ],
        "Median R²": [number(value, 3) for value in summary["r2_median"]],
    }
    title = "Errors on held-out eyes"
    if view.splits > 1:
        title += f", as means over {view.splits:,} splits"
    yield printed(view, "summary", title, columns, METRIC_NOTE)
    if view.scheme == "hold-out":
        rows = view.table("split_metrics")
        groups = {"Left out": [view.comparison.groups[split - 1] for split in rows["split"]]}
        columns = groups | metric_columns(view, rows) | {"Eyes": rows["eyes"]}
        yield printed(view, "groups", "Errors in each group left out", columns, labels=2)


def paper_tables(view: View) -> Iterator[Table]:
    if view.splits < 2:
        return
    columns: dict[str, Iterable[object]] = {"Method": map(view.label, view.methods)}
    large = f"Errors of {view.limit(view.comparison.large_error)} or more (%)"
    for label, values, decimals in (
        (with_unit("MAE", view.unit), by_split(view, "mae"), view.decimals),
        (
            with_unit("SD of absolute error", view.unit),
            by_split(view, "sd_absolute"),
            view.decimals,
        ),
        (large, 100 * by_split(view, "large_error_rate"), 1),
    ):
        pairs = zip(values.mean(), values.std(), strict=True)
        columns[label] = [mean_and_sd(mean, sd, decimals) for mean, sd in pairs]
    note = f'Mean ± SD over {view.splits:,} splits. The paper calls the MAE "MAPE".'
    yield printed(view, "paper_metrics", "The main paper's measures of error", columns, note)
    if view.has("paper_splits") and view.comparison.reference in view.methods:
        yield _paper_tests(view, view.comparison.reference)


def _paper_tests(view: View, reference: str) -> Table:
    splits = view.table("paper_splits")
    differs = splits["wilcoxon_p"] < SIGNIFICANT
    flags = {
        "Splits not normal": splits["shapiro_p"] < SIGNIFICANT,
        "Splits better": differs & (splits["mae"] < splits["mae_against"]),
        "Splits worse": differs & (splits["mae"] > splits["mae_against"]),
    }
    pairs = [(method, reference) for method in view.methods if method != reference]
    counts = pd.DataFrame(flags).groupby(splits["method"].to_numpy()).sum()
    counts = counts.loc[[method for method, _ in pairs]]
    columns = (
        {"Method": list(map(view.label, counts.index))}
        | {f"P: {t}": map(p_value, pair_p(view, k, pairs, "p")) for k, t in _PAPER_TESTS.items()}
        | {"P: MAE (corrected t)": map(p_value, pair_p(view, "corrected-t", pairs, "p"))}
        | {label: counts[label] for label in flags}
    )
    note = (
        "The corrected t test stands beside them. No p is adjusted. The last columns count, of "
        f"{view.splits:,} splits, those where p < {SIGNIFICANT} for the absolute errors by the "
        "Shapiro-Wilk test, and by Wilcoxon's test in each direction."
    )
    title = f"The main paper's tests against {view.label(reference)}, which overstate"
    return printed(view, "paper_tests", title, columns, PAPER_CAVEAT, note)
