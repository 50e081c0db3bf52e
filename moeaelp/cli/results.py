"""Standard output: what each command found."""

import sys
import textwrap
from typing import Any

import pandas as pd

from moeaelp.cohort.wording import counted
from moeaelp.runs.files import write_csv
from moeaelp.runs.manifests import (
    BatchManifest,
    CohortManifest,
    CompareManifest,
    ConstantsManifest,
    EvaluateManifest,
    FitManifest,
)
from moeaelp.runs.run import Run
from moeaelp.scoring.lead_method import lead_method
from moeaelp.settings.names import EQUATION_FILE

_METRICS = ["mean_error", "sd", "mae", "medae", "rmse"]
_MOST_LINES = 200


def show(command: str, result: Any, out: str | None) -> None:
    if isinstance(result, Run):
        if command != "report":
            _SHOW_RUN[type(result.facts)](result)
        if result.folder:
            print(f"\nReport: {result.folder / 'report.html'}")
        return
    if command == "check":
        _table(result.headers.drop(columns="forced"))  # its note says so
        print(f"\n{len(result.table):,} eyes read, {len(result.excluded):,} left out.")
    elif out is None and (command == "simulate" or len(result) > _MOST_LINES):
        write_csv(result, sys.stdout.buffer)
    elif command == "predict":
        _say(f"Optics: {result.attrs['optics']}")
        if "interval" in result.attrs:
            _say(result.attrs["interval"])
        if len(result) <= _MOST_LINES:
            _table(result, "{:.3f}")
    if out is not None:
        print(f"Saved: {out}")


def _say(text: str) -> None:
    print(textwrap.fill(text, 100, subsequent_indent="  ", break_on_hyphens=False))


def _table(table: pd.DataFrame, number: str = "{:.5g}") -> None:
    """Text to the left and numbers to the right, with nothing cut off in a narrow window."""
    columns = []
    for name, values in table.items():
        is_float, is_number = values.dtype.kind == "f", values.dtype.kind in "fiu"
        texts = ("" if pd.isna(v) else number.format(v) if is_float else str(v) for v in values)
        cells = [str(name), *(" ".join(text.split()) for text in texts)]
        width = max(map(len, cells))
        columns.append([cell.rjust(width) if is_number else cell.ljust(width) for cell in cells])
    print("\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True)))


def _number_format(table: pd.DataFrame) -> str:
    least = table["mae"].min()
    return "{:.1f}" if least >= 20 else "{:.4f}" if least > 0.01 else "{:.3g}"


def _heading(run: Run, what: str) -> None:
    facts = run.facts.as_kind(CohortManifest)
    target = facts.target
    forced = run.headers[run.headers["forced"].astype(bool)]
    read_as = "".join(
        f" '{h}' is taken as {c}." for h, c in forced[["header", "taken_as"]].to_numpy()
    )
    unit = f" ({target.unit})" if target.unit else ""
    eyes = counted(facts.eyes, "simulated eye" if facts.simulated else "eye")
    _say(f"{target.label}{unit}, {eyes}.{read_as} {what}")
    print()


def _comparison(run: Run) -> None:
    facts = run.facts.as_kind(CompareManifest)
    trained = " to ".join(map(str, dict.fromkeys(facts.train_eyes)))
    splits = counted(facts.splits, "split")
    how = f"Held-out errors, as means over {splits} with {trained} training eyes."
    if facts.scheme == "external":
        how = f"Errors on {facts.external_eyes:,} external eyes, with nothing re-optimised."
    _heading(run, how)
    number, verdicts = _number_format(run.summary), run.verdicts
    table = run.summary[["method", *_METRICS]]
    if len(verdicts):
        verdict = verdicts[verdicts["role"] == "reference"].set_index("method")["verdict"]
        table = table.assign(**{f"against {facts.reference}": table["method"].map(verdict)})
    _table(table, number)
    if len(run.table("reoptimised_accuracy")):
        print("\nWith each lens's constant re-optimised on the external eyes:\n")
        _table(run.reoptimised_accuracy[["method", *_METRICS]], number)
    lead = lead_method(run.summary.set_index("method")["mae"].to_dict())
    own = verdicts[verdicts["method"] == lead].drop_duplicates("against")
    if len(own):
        print()
    for row in own.itertuples():
        difference, low, high = map(number.format, (row.mae_difference, row.low, row.high))
        _say(
            f"{lead} against {row.against} ({row.role}): {row.verdict}. MAE difference "
            f"{difference}, 95% interval {low} to {high}; won {row.share_won:.0%} of splits."
        )


def _fit(run: Run) -> None:
    assert run.equation is not None
    _heading(run, f"The equation of {run.equation['method']}:")
    for line in run.equation["text"].splitlines():
        _say(line)
    _say(f"Optics: {run.equation['optics']}")
    print("\nErrors in cross-validation:\n")
    _table(run.accuracy[["method", *_METRICS]], _number_format(run.accuracy))
    if run.folder:
        print(f"\nEquation: {run.folder / EQUATION_FILE}", end="")


def _evaluation(run: Run) -> None:
    zeroed = run.facts.as_kind(EvaluateManifest).zeroed_on
    _heading(run, f"Mean errors {f'were zeroed on the {zeroed}' if zeroed else 'are as found'}.")
    shares = [name for name in run.summary if name.startswith("within_")]
    _table(run.summary[["method", *_METRICS, *shares]], _number_format(run.summary))
    tests = run.tests[run.tests["test"] == "sd-hc4"]
    if len(tests):
        print("\nDo the SDs differ? (HC4 test, with Holm's adjustment)\n")
        _table(tests[["method_a", "method_b", "p", "p_adjusted"]], "{:.3g}")


def _constants(run: Run) -> None:
    criterion = run.facts.settings["criterion"]
    _heading(run, f"Constants by the criterion '{criterion}', with 95% intervals.")
    _table(run.constants, "{:.4f}")


def _batch(run: Run) -> None:
    if run.facts.simulated:
        print("These results include simulated eyes.\n")
    if run.table("summary").empty:
        _table(run.cells)
        print(
            f"\n{len(run.cells):,} comparisons, {run.cells['tasks'].sum():,} tasks. None was run."
        )
        return
    front = ["cell", *run.facts.as_kind(BatchManifest).grid, "unit", "train_eyes"]
    _table(run.summary[[*front, "method", "sd", "mae"]], _number_format(run.summary))


_SHOW_RUN = {
    CompareManifest: _comparison,
    FitManifest: _fit,
    EvaluateManifest: _evaluation,
    ConstantsManifest: _constants,
    BatchManifest: _batch,
}
