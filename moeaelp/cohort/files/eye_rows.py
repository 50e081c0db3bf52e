"""Telling rows of eyes from empty rows, notes, repeated headers and summary statistics."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from moeaelp.arrays import Bools, Floats, Ints
from moeaelp.cohort.columns import PER_EYE
from moeaelp.cohort.files.cells import folded, is_blank, parse_number
from moeaelp.cohort.files.sheet import Sheet
from moeaelp.cohort.headers.header_rows import header_score, known_name
from moeaelp.cohort.wording import row_list
from moeaelp.errors import InputError

Statistic = Callable[[Floats], Any]

_WORDS_OF = {
    "mean": r"means?|averages?|avg|mittelwert|mw|moyenne|promedio|media|平均値?",
    "median": r"median[ae]?|médiane|中央値",
    "min": r"minimum|min|m[ií]nimo|最小値?",
    "max": r"maximum|max|m[aá](?:x|ss)imo|最大値?",
    "std": r"standard deviation|st\.? ?dev|std|s\.?d|標準偏差",
    "sem": r"standard error|sem?",
    "var": r"variance",
    "sum": r"(?:sub|grand )?totals?|summe|sum|gesamt|合計",
    "count": r"count|n",
}
_STATISTIC = "|".join([*_WORDS_OF.values(), "range", "iqr"])
_SUMMARY_LABEL = re.compile(
    rf"(?:overall |group )?(?P<word>(?:{_STATISTIC})\.?)"
    rf"(?: ?(?:±|\+/-|[(/,-]) ?(?:{_STATISTIC})\)?| values?| of all| \(.*\))? ?[:=]?",
)
_MOST_KEPT_BY_HAND = 100_000  # larger tables are exports, and are not searched for means
_MOST_NOTES = 2_000
_NO_EYE_HAS = (np.mean, np.std, partial(np.std, ddof=1))
_UNLABELLED = (*_NO_EYE_HAS, np.median, np.min, np.max, len)
_LAST_ROWS = 8  # as many as a block of statistics takes


def keep_eye_rows(sheet: Sheet) -> Sheet:
    _refuse_table_above(sheet)
    filled = np.zeros(len(sheet.rows), bool)
    for cells in sheet.columns:
        filled |= cells.filled
    sheet = sheet.keep(filled)
    for find, what in (
        (_rows_of_words, "a note or a repeated header"),
        (_labelled_summaries, "summary statistics"),
        (_unlabelled_summaries, "statistics of the rows above"),
    ):
        skipped = find(sheet)
        if skipped.any():
            notice = f"Skipped {row_list(sheet.rows[skipped])}: {what}, not an eye."
            if find is _rows_of_words:
                sheet = replace(sheet, notes=list(map(sheet.row_texts, np.flatnonzero(skipped))))
            sheet = replace(sheet.keep(~skipped), notices=(*sheet.notices, notice))
    return sheet


def _refuse_table_above(sheet: Sheet) -> None:
    numeric_rows = [
        place + 1
        for place, row in enumerate(sheet.top[: sheet.header_start])
        if sum(parse_number(cell) is not None for cell in row) >= 3
        and not any(_SUMMARY_LABEL.fullmatch(folded(cell)) for cell in row)
    ]
    if len(numeric_rows) >= 2:
        raise InputError(
            f"There is a table in {row_list(np.array(numeric_rows))}, above the header in row "
            f"{sheet.header_start + 1}. Keep one table, with one header, on the sheet."
        )


def _rows_without_numbers(sheet: Sheet) -> Ints:
    candidates = np.ones(len(sheet.rows), bool)
    for cells in sheet.columns:
        if cells.is_typed:
            candidates &= ~cells.filled
    positions = np.flatnonzero(candidates)
    # Measurements go first, and leave few rows whose text needs parsing.
    named = zip(sheet.headers, sheet.columns, strict=True)
    for _, cells in sorted(named, key=lambda c: known_name(c[0]) not in PER_EYE):
        positions = positions[np.isnan(cells.take(positions).numbers()[0])]
    return positions


def _rows_of_words(sheet: Sheet) -> Bools:
    skipped = np.zeros(len(sheet.rows), bool)
    positions = _rows_without_numbers(sheet)
    if len(positions) == len(sheet.rows):
        return skipped
    top = [_keyed_cells(row) for row in sheet.top]
    # Beyond so many, such rows are left to count as eyes with missing or unreadable values.
    for position in np.union1d(positions[:_MOST_NOTES], positions[-_LAST_ROWS:]):
        texts = sheet.row_texts(position)
        cells = _keyed_cells(texts)
        if len(cells) > 1 and any(cells <= row for row in top):
            skipped[position] = True
        elif header_score(texts)[0] >= 3:
            raise InputError(
                f"Row {sheet.rows[position]} is a second header, with other columns than the "
                "first. Keep one table, with one header, on the sheet."
            )
        elif len(cells) == 1 and len(texts) > 2:
            # A lone record number is an eye with no values, and is counted as one.
            skipped[position] = not re.fullmatch(r"\S*\d\S*|#\S+", cells.pop()[1])
    return skipped


def _keyed_cells(row: Sequence[str]) -> set[tuple[int, str]]:
    return {(place, folded(cell)) for place, cell in enumerate(row) if not is_blank(cell)}


def _labelled_summaries(sheet: Sheet) -> Bools:
    """Rows that start with "Mean", "Max" or the like, and whose numbers bear that out."""
    labelled = np.zeros(len(sheet.rows), bool)
    for cells in sheet.columns:
        if not cells.is_typed:
            labelled |= cells.matching(_SUMMARY_LABEL)
    # A word that fills a column ("Pupil: average") is a value, and labels no statistic.
    if labelled.sum() > min(max(len(sheet.rows) / 2, 2 * _LAST_ROWS), _MOST_NOTES):
        labelled[:-_LAST_ROWS] = False
    labels = {}
    for position in np.flatnonzero(labelled).tolist():
        texts = [text for text in sheet.row_texts(position) if not is_blank(text)]
        words = [text for text in texts if re.match(r"[^\W\d_]", text)]
        if words == texts[:1] and (label := _SUMMARY_LABEL.fullmatch(folded(words[0]))):
            labels[position] = label
    skipped = np.zeros(len(sheet.rows), bool)
    if not labels:
        return skipped

    values = np.column_stack([cells.numbers()[0] for cells in sheet.columns])
    is_eye = np.ones(len(values), bool)
    is_eye[list(labels)] = False
    whole = _statistics(values[is_eye])
    uses = Counter(label[0] for label in labels.values())
    start = end = 0
    for position, label in labels.items():
        if is_eye[position - 1] and position:
            start, end = end, position
        groups = [whole, _statistics(values[start:end][is_eye[start:end]])]
        # "Max" may be a name and "Average" a group of eyes, but "Max:" and "Mean ± SD" are not.
        skipped[position] = label[0] != label["word"] or _is_summary(
            values[position], label["word"], groups, is_lone=uses[label[0]] == 1
        )
    return skipped


def _statistics(values: Floats) -> pd.DataFrame:
    """A row for each statistic, and a column for each of the sheet's."""
    table = pd.DataFrame(values)
    names = ["mean", "median", "min", "max", "std", "sem", "var", "sum", "count"]
    return pd.DataFrame([getattr(table, name)() for name in names], index=names)


def _is_summary(row: Floats, word: str, groups: list[pd.DataFrame], is_lone: bool) -> bool:
    """Whether a row is far from every eye, or holds the statistic that its label names.

    A label that stands only once is given room for a statistic that is out of date.
    """
    mean, sd = groups[0].loc[["mean", "std"]].to_numpy()
    used = ~np.isnan(row) & (sd > 0)
    if not used.any():
        return len(word) > 3 or bool(np.isnan(row).all())
    row, mean, sd = row[used], mean[used], sd[used]
    if (np.abs(row - mean) > 6 * sd).mean() >= 0.5:
        return True
    half_digit = np.select([row.round(digits) == row for digits in (0, 1)], [0.5, 0.05], 0.005)
    for name, words in _WORDS_OF.items():
        if re.fullmatch(words, word.rstrip(".")):
            slack = (0.5 if name in ("mean", "median") else 0.2) if is_lone else 0
            room = np.maximum(np.minimum(half_digit, sd / 2), slack * sd) + 1e-9
            gaps = (np.abs(row - group.loc[name].to_numpy()[used]) for group in groups)
            return any((gap <= room).mean() >= 0.8 for gap in gaps)
    return False


def _unlabelled_summaries(sheet: Sheet) -> Bools:
    """Last rows of means, SDs and the like, with no label or one in another language."""
    count = len(sheet.rows)
    skipped = np.zeros(count, bool)
    named = zip(sheet.headers, sheet.columns, strict=True)
    measured = [cells for header, cells in named if known_name(header) in PER_EYE]
    if len(measured) < 3 or not 6 <= count <= _MOST_KEPT_BY_HAND:
        return skipped
    columns = [cells.numbers()[0] for cells in measured]
    for first in range(max(count - _LAST_ROWS, 5), count):
        if any(_is_statistic(columns, first, first, each) for each in _NO_EYE_HAS):
            for at in range(first, count):
                skipped[at] = any(_is_statistic(columns, first, at, each) for each in _UNLABELLED)
            break
    return skipped


def _is_statistic(columns: list[Floats], eyes: int, position: int, statistic: Statistic) -> bool:
    """Whether a row gives a statistic of the first `eyes` rows, to two decimals, in 3 columns."""
    agreeing = 0
    for column in columns:
        if np.isnan(column[position]):
            continue
        values = column[:eyes][~np.isnan(column[:eyes])]
        if len(values) < 2:
            return False
        if abs(statistic(values) - column[position]) > (0.5 if values[0] > 100 else 0.00501):
            return False
        agreeing += bool(np.ptp(values) > 0.1)
    return agreeing >= 3
