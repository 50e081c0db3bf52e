"""Standard output: what each command found."""

import sys
import textwrap
from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any

import pandas as pd

from moeaelp.cohort.wording import listed
from moeaelp.commands.check import CheckResult
from moeaelp.runs.files import write_csv
from moeaelp.runs.manifests import (
    BatchManifest,
    CompareManifest,
    DemoManifest,
    EvaluateManifest,
    FitManifest,
    Manifest,
    SelectManifest,
)
from moeaelp.runs.run import Run
from moeaelp.settings.names import EQUATION_FILE

_METRICS = ["mean_error", "sd", "mae", "medae", "rmse"]
_MOST_LINES = 200
# A console that lacks one of these would show a question mark, even in place of a minus sign.
_IN_ASCII = str.maketrans(
    {"−": "-", "–": "-", "≤": "<=", "≥": ">=", "±": "+/-", "“": '"', "”": '"'}
)


def show(command: str, result: Any, out: str | None) -> None:
    _SHOW.get(command, _show_run)(result, out)
    if isinstance(result, Run):
        if result.folder:
            print(f"\nReport: {result.folder / 'report.html'}")
    elif out is not None:
        print(f"Saved: {out}")


def _show_cohort(table: pd.DataFrame, out: str | None) -> None:
    if out is None:
        write_csv(table, sys.stdout.buffer)


def _show_predictions(table: pd.DataFrame, out: str | None) -> None:
    if out is None and len(table) > _MOST_LINES:
        write_csv(table, sys.stdout.buffer)
        return
    _say(f"Optics: {table.attrs['optics']}")
    if "interval" in table.attrs:
        _say(table.attrs["interval"])
    if len(table) <= _MOST_LINES:
        _table(table, "{:.3f}")


def _show_check(result: CheckResult, out: str | None) -> None:
    _table(result.headers.drop(columns="forced"))  # its note says so
    if len(lenses := result.lenses):
        print()
        _table(lenses if lenses["resembles"].any() else lenses.drop(columns="resembles"))
    if len(result.unmatched):
        print("\nRows with no partner:")
    for (file, reason), rows in result.unmatched.groupby(["file", "reason"])["row"]:
        _say(f"{file}, {reason}: {listed(rows.unique(), most=_MOST_LINES)}")
    print(f"\n{len(result.table):,} eyes read, {len(result.excluded):,} left out.")


def _say(text: str) -> None:
    print(
        textwrap.fill(
            text.translate(_IN_ASCII), 100, subsequent_indent="  ", break_on_hyphens=False
        )
    )


def _table(table: pd.DataFrame, number: str = "{:.5g}") -> None:
    columns = []
    for name, values in table.items():
        shown = number.format if values.dtype.kind == "f" else str
        columns.append([str(name), *("" if pd.isna(value) else shown(value) for value in values)])
    _columns(columns, [place for place, kind in enumerate(table.dtypes) if kind.kind not in "fiu"])


def _columns(columns: Iterable[Sequence[str]], of_words: Container[int]) -> None:
    """Words to the left and numbers to the right, with nothing cut off in a narrow window."""
    padded = []
    for place, column in enumerate(columns):
        cells = [" ".join(cell.translate(_IN_ASCII).split()) for cell in column]
        width, pad = max(map(len, cells)), str.ljust if place in of_words else str.rjust
        padded.append([pad(cell, width) for cell in cells])
    print("\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True)))


def _number_format(table: pd.DataFrame) -> str:
    least = table["mae"].min()
    return "{:.1f}" if least >= 20 else "{:.4f}" if least > 0.01 else "{:.3g}"


def _show_run(run: Run, out: str | None) -> None:
    """In the report's order: the answer, its table, the next step, doubts, and then details."""
    from moeaelp.reporting.answer import answer_of
    from moeaelp.reporting.view import View

    if isinstance(run.facts, BatchManifest) and run.table("summary").empty:
        _dry_run(run)
        return
    view = View(run)
    answer = answer_of(view)
    _say(f"{view.scope} {answer.basis}".strip())
    print()
    for finding in answer.findings:
        _say(f"{finding.claim} {finding.evidence}")
    if table := answer.table:
        print()
        _columns(zip(table.header, *table.rows, strict=True), range(table.labels))
        _say(table.note)
    if answer.next_step:
        print()
        _say(f"Next: {answer.next_step}")
    for doubt in answer.doubts:
        _say(f"Caution: {doubt}")
    if details := _DETAILS.get(type(run.facts)):
        details(run)


def _errors(heading: str, scores: pd.DataFrame) -> None:
    print(f"\n{heading}:")
    _table(scores.sort_values("mae", kind="stable")[["method", *_METRICS]], _number_format(scores))


def _comparison(run: Run) -> None:
    _errors("Every method", run.summary)
    if len(again := run.table("reoptimised_accuracy")):
        _errors("With each lens's constant re-optimised on the external eyes", again)


def _selection(run: Run) -> None:
    print("\nThe best subset of each size, on all eyes:")
    for row in run.subsets.itertuples():
        _say(f"{row.size}: {row.predictors}")


def _fit(run: Run) -> None:
    assert run.equation is not None
    print(f"\nThe equation of {run.equation['method']}:")
    for line in run.equation["text"].splitlines():
        _say(line)
    _say(f"Optics: {run.equation['optics']}")
    if run.folder:
        print(f"\nEquation: {run.folder / EQUATION_FILE}", end="")


def _dry_run(run: Run) -> None:
    _table(run.cells)
    print(f"\n{len(run.cells):,} comparisons, {run.cells['tasks'].sum():,} tasks. None was run.")


def _batch(run: Run) -> None:
    print()
    front = ["cell", *run.facts.as_kind(BatchManifest).grid, "unit", "train_eyes"]
    _table(run.summary[[*front, "method", "sd", "mae"]], _number_format(run.summary))


_DETAILS: dict[type[Manifest], Callable[[Run], None]] = {
    CompareManifest: _comparison,
    DemoManifest: _comparison,
    SelectManifest: _selection,
    FitManifest: _fit,
    EvaluateManifest: _comparison,
    BatchManifest: _batch,
}
# The commands that have no answer to show. Each function takes the result and --out.
_SHOW: dict[str, Callable[[Any, str | None], None]] = {
    "check": _show_check,
    "predict": _show_predictions,
    "simulate": _show_cohort,
    "report": lambda run, out: None,
    "plot": lambda figure, out: None,
}
