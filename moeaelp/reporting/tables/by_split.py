"""Tables of errors over repeated splits into training and held-out eyes."""

from collections.abc import Iterable, Iterator

import pandas as pd

from moeaelp.reporting.contrasts import SIGNIFICANT, by_split, pair_p
from moeaelp.reporting.formatting import mean_and_sd, number, p_value, with_unit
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
        (with_unit("MAE", view.unit), by_split(view.with_eyes, "mae"), view.decimals),
        (
            with_unit("SD of absolute error", view.unit),
            by_split(view.with_eyes, "sd_absolute"),
            view.decimals,
        ),
        (large, 100 * by_split(view.with_eyes, "large_error_rate"), 1),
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
