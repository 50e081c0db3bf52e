"""Which rows are one patient's. Record numbers become codes here, and go no further."""

import re
from collections.abc import Sequence
from itertools import islice, product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from moeaelp.arrays import Ints
from moeaelp.cohort.eyes.patient_codes import joint_codes
from moeaelp.cohort.files.cells import label_key
from moeaelp.cohort.headers.source_column import SourceColumn
from moeaelp.cohort.headers.vocabulary import ColumnKind, interpret
from moeaelp.cohort.joining import tags
from moeaelp.cohort.joining.exports import Export
from moeaelp.cohort.wording import column_option, quoted
from moeaelp.errors import InputError

# Leading zeros, the ' or ="..." that keeps them in Excel, and the ".0" of a float.
_LEADING_ZEROS = re.compile(r"""\n(?:'|=")?0+(?=[^\n."])|\n(?:'|=")""")
_POINT_ZERO = re.compile(r'(?:[.,]0|")\n')
_PLACEHOLDER = re.compile(r"unk|unknown|none|nil|x+|tbc|tbd|anon|anonymous")
_MOST_CHOICES = 256


def own_patients(export: Export) -> Ints:
    """Codes within one file, by record number or else by name and date of birth; -1 for none."""
    if records := record_columns(export):
        # Of several, take the one with the fewest values: another may number the rows.
        return min((_codes([source])[0] for source in records), key=np.max)
    names = [s for s in export.sources if s.meaning.name in ("name", "patient")]
    births = export.named(tags.BIRTH)
    if not (names and births):
        return np.full(len(export), -1)
    is_known = ~births[0].cells.blank & ~np.all([name.cells.blank for name in names], axis=0)
    return np.where(is_known, joint_codes([births[0], *names]), -1)


def shared_patients(exports: Sequence[Export]) -> list[Ints]:
    """For each file, codes that mean the same patient in all; -1 for no record number."""
    options = [record_columns(export) for export in exports]
    for export, sources in zip(exports, options, strict=True):
        if not sources:
            raise InputError(_no_record_numbers(export))
        for source in sources:
            _check_digits(export, source)
    every = [source for sources in options for source in sources]
    codes = dict(zip(every, _codes(every), strict=True))
    # Where a file has several kinds of number, the right one is found in the other files.
    choices = list(islice(product(*options), _MOST_CHOICES))
    if len(choices) > 1:
        shared = [
            min(np.isin(codes[other], codes[own][codes[own] >= 0]).mean() for other in others)
            for own, *others in choices
        ]
        choices = [c for c, share in zip(choices, shared, strict=True) if 2 * share >= max(shared)]
    first, *others = (np.concatenate([codes[source] for source in choice]) for choice in choices)
    if any((pd.factorize(other)[0] != pd.factorize(first)[0]).any() for other in others):
        headers = dict.fromkeys(source.header for choice in choices for source in choice)
        raise InputError(
            f"Patients could be matched by {quoted(headers)}, with different results. "
            "Choose with --column patient=HEADER."
        )
    return [codes[source] for source in choices[0]]


def record_columns(export: Export) -> list[SourceColumn]:
    """A column that holds names is not one of record numbers, whatever its header."""

    def holds_numbers(source: SourceColumn) -> bool:
        texts = source.cells.sample
        if 2 * sum(any(map(str.isdigit, text)) for text in texts) > len(texts):
            return True
        is_name = interpret(source.header).name == "name"
        return source.forced and not is_name and all(map(str.isalnum, texts))

    return list(filter(holds_numbers, export.named("patient")))


def _codes(sources: Sequence[SourceColumn]) -> list[Ints]:
    """Equal where record numbers differ only in case, spacing or leading zeros; -1 for none."""
    keys: list[NDArray[Any]] = [source.cells.raw for source in sources]
    is_exact = all(s.cells.is_typed and np.nanmax(s.cells.raw) < 2**53 for s in sources)
    if not is_exact:
        cells = sources[0].cells
        lines = "\n".join(["", *cells.distinct[1], ""]).replace(" ", "")
        has_zeros = not lines.isascii() or _LEADING_ZEROS.search(lines) or _POINT_ZERO.search(lines)
        if len(sources) == 1 and not (has_zeros or cells.is_typed):  # grouped already, so faster
            return [np.where(cells.matching(_PLACEHOLDER), -1, cells.groups())]
        keys = list(map(_keys, sources))
    codes = pd.factorize(np.concatenate(keys))[0]
    return np.split(codes, np.cumsum([len(key) for key in keys])[:-1])


def _keys(source: SourceColumn) -> NDArray[Any]:
    codes, texts = source.cells.distinct
    lines = label_key("\n".join(["", *texts, ""]))
    lines = _POINT_ZERO.sub("\n", _LEADING_ZEROS.sub("\n", lines))
    keys = np.array(lines[1:-1].split("\n"), dtype=object)[codes]
    keys[source.cells.blank] = None
    if not source.cells.is_typed:
        keys[source.cells.matching(_PLACEHOLDER)] = None
    return keys


def _no_record_numbers(export: Export) -> str:
    ids = [
        source.header
        for source in export.sources
        if source.meaning.kind in (ColumnKind.IDENTIFIER, ColumnKind.COUNTER)
        and source.meaning.name not in ("name", tags.BIRTH)
    ]
    option = column_option("patient", ids[0] if ids else "HEADER")
    return (
        f"--join needs a column of record numbers in every file, and finds none in {export.label}. "
        f"Patients are never matched on a name. If the file has such a column, give {option}."
    )


def _check_digits(export: Export, source: SourceColumn) -> None:
    """Numbers that have lost their last digits would make one patient of several."""
    raw = source.cells.raw
    if raw.dtype.kind != "f":
        return
    long = raw[raw >= 1e11]
    shown_short = len(long) and not (long % 10 ** np.floor(np.log10(long) - 5)).any()
    if shown_short or np.spacing(np.nanmax(raw)) > 1:
        raise InputError(
            f"The record numbers in '{source.header}' of {export.label} have lost their last "
            "digits, as in 1.23457E+11. Export that column again, as text."
        )
