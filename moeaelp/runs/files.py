"""Single files: written whole or not at all, and with users' text left as text."""

import codecs
import io
import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from pydantic_core import to_json

from moeaelp.errors import InputError
from moeaelp.storage.replacing import asking_to_close

UNFINISHED = ".part"
# A spreadsheet runs a cell that starts with one of these, so it gets an apostrophe in front. A cell
# that starts with an apostrophe gets one too, so that reading can always remove the first.
_GUARDED = ("=", "+", "-", "@", "\t", "\r", "'")
_QUOTED = re.compile(r'[,"\r\n]')
_ROWS_AT_ONCE = 250_000
# pandas 3.1 reads every digit of a float, and deprecates the option that asked for it.
_EXACT_FLOATS: dict[str, Any] = (
    {"float_precision": "round_trip"} if pd.__version__.startswith(("2.", "3.0.")) else {}
)


def write_whole(path: Path, content: bytes) -> None:
    """The file takes the place of `path` only once all of it is written."""
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}{UNFINISHED}")
    try:
        unfinished.write_bytes(content)
        with asking_to_close(path):
            unfinished.replace(path)
    except BaseException:
        unfinished.unlink(missing_ok=True)
        raise


def json_bytes(content: Mapping[str, Any]) -> bytes:
    return json.dumps(content, indent=1, ensure_ascii=False).encode() + b"\n"


def text_columns(table: pd.DataFrame) -> list[str]:
    return [
        str(name) for name, kind in table.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)
    ]


def _guard(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_GUARDED) else cell


def _unguard(cell: str) -> str:
    return cell.removeprefix("'")


def write_csv(table: pd.DataFrame, file: IO[bytes]) -> None:
    """UTF-8, with floats at full precision and no cell that a spreadsheet would run.

    Millions of predictions repeat a few names, rows and outcomes. Spelling each distinct value once
    is several times as fast as `DataFrame.to_csv`.
    """
    file.write((",".join(map(_cell, table.columns)) + "\n").encode())
    for start in range(0, len(table), _ROWS_AT_ONCE):
        columns = []
        for _, values in table.iloc[start : start + _ROWS_AT_ONCE].items():
            is_plain = isinstance(values.dtype, np.dtype)
            codes, distinct = pd.factorize(values.to_numpy() if is_plain else values.array)
            # A missing value has the code -1, and so the last text.
            columns.append(np.array([*_cells(distinct), ""], dtype=object)[codes].tolist())
        file.write(("\n".join(map(",".join, zip(*columns, strict=True))) + "\n").encode())


def _cells(values: Any) -> list[str]:
    if values.dtype.kind in "fiu":
        # The same shortest digits as repr gives, in a third of the time.
        return to_json(values.tolist(), inf_nan_mode="constants")[1:-1].decode().split(",")
    return [_cell(value) for value in values]


def _cell(value: Any) -> str:
    text = str(_guard(value))
    return '"' + text.replace('"', '""') + '"' if _QUOTED.search(text) else text


def csv_bytes(table: pd.DataFrame) -> bytes:
    file = io.BytesIO()
    write_csv(table, file)
    return file.getvalue()


def excel_csv_bytes(table: pd.DataFrame) -> bytes:
    """For people to open. Without a byte-order mark, Excel garbles ± and accented names."""
    content = csv_bytes(table)
    return content if content.isascii() else codecs.BOM_UTF8 + content


def read_csv(source: Path | bytes, text: Sequence[str]) -> pd.DataFrame:
    """What `write_csv` wrote. The columns in `text` stay text, even "NA" and "2019"."""
    table = pd.read_csv(
        io.BytesIO(source) if isinstance(source, bytes) else source,
        dtype={_guard(name): str for name in text},
        keep_default_na=False,
        na_values=[""],
        **_EXACT_FLOATS,
    ).rename(columns=_unguard)
    for name in text:
        codes, words = pd.factorize(table[name])
        table[name] = np.array([*map(_unguard, words), ""], dtype=object)[codes]
    return table


def save_table(table: pd.DataFrame, path: str | os.PathLike[str], *, overwrite: bool) -> None:
    path = Path(path)
    if path.suffix.lower() != ".csv" and not path.is_dir():
        raise InputError(f"--out writes a CSV file here, so {path.name} must end in .csv.")
    save_file(path, excel_csv_bytes(table), overwrite=overwrite)


def save_file(path: Path, content: bytes, *, overwrite: bool, option: str = "--out") -> None:
    """Write one file where the user asked."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; {option} takes the name of a file here.")
    if path.exists() and not overwrite and path.read_bytes() != content:
        raise InputError(f"{path} exists. Choose another {option}, or give --overwrite.")
    write_whole(path, content)
