"""The largest cohort that is read. Each limit is checked before the memory is spent."""

from moeaelp.errors import InputError

MAX_EYES = 1_000_000
MAX_COLUMNS = 1_000
MAX_BYTES = 200_000_000
# Rows times columns. Only a nearly empty table gets this far within MAX_BYTES.
MAX_CELLS = 100_000_000
MAX_WORKBOOK_CELLS = 10_000_000


def check_bytes(size: int, what: str) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{what} is {size:,} bytes; the limit is {MAX_BYTES // 10**6} MB. "
            "Save only the rows and columns that you need."
        )


def check_shape(rows: int, columns: int, max_cells: int = MAX_CELLS, advice: str = "") -> None:
    if columns > MAX_COLUMNS:
        problem = f"{columns:,} columns; the limit is {MAX_COLUMNS:,} columns"
    elif rows > MAX_EYES:
        problem = f"{rows:,} rows of eyes; the limit is {MAX_EYES:,} eyes"
    elif rows * columns > max_cells:
        problem = f"{rows:,} rows of {columns:,} columns; the limit is {max_cells:,} cells"
    else:
        return
    raise InputError(f"The table has {problem}.{advice}")
