"""The predictions of a large comparison, of which only the first splits are saved as text.

As CSV, 30 splits of 50,000 eyes take over 300 MB, and no spreadsheet opens them. The later splits
are saved as arrays, in which a prediction takes 8 bytes and each eye is listed once for a split.
"""

import io

import numpy as np
import pandas as pd

LATER_SPLITS = "predictions-later-splits.npz"
MOST_ROWS = 3_000_000
SPREADSHEET_ROWS = 1_048_575


def divided(table: pd.DataFrame) -> tuple[pd.DataFrame, bytes | None]:
    """The rows for predictions.csv, and the content of LATER_SPLITS if there are too many."""
    if len(table) <= MOST_ROWS or "split" not in table:
        return table, None
    split = table["split"].to_numpy()
    is_first = split < max(split[SPREADSHEET_ROWS], split[0] + 1)
    if is_first.all():
        return table, None
    later = table[~is_first]
    eyes = later[later["method"] == later["method"].iloc[0]].drop(columns=["method", "predicted"])
    arrays = {name: _compact(values) for name, values in eyes.items()}
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, predicted=later["predicted"].to_numpy(), **arrays)
    return table[is_first], file.getvalue()


def rejoined(first: pd.DataFrame, content: bytes) -> pd.DataFrame:
    """The whole table. Each split lists its eyes once for each method, in the same order."""
    arrays = dict(np.load(io.BytesIO(content)))
    predicted, methods = arrays.pop("predicted"), first["method"].unique()
    eyes = pd.DataFrame(arrays)
    splits = eyes.groupby("split").indices.values()
    later = eyes.iloc[np.concatenate([np.tile(own, len(methods)) for own in splits])].assign(
        method=np.concatenate([np.repeat(methods, len(own)) for own in splits]), predicted=predicted
    )
    return pd.concat([first, later.astype(first.dtypes)], ignore_index=True)


def _compact(values: pd.Series) -> np.ndarray:
    if values.dtype.kind == "i":
        return values.to_numpy(np.int32)
    return values.to_numpy() if values.dtype.kind == "f" else values.to_numpy(str)
