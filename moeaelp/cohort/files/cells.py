"""One column of cells as the file gave them, and their reading as numbers or as text."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from moeaelp.arrays import Bools, Floats, Ints, gathered

# Reads a cell that is not a plain number, such as "plano"; None where it cannot.
Spelling = Callable[[str], float | None]

_BLANK = re.compile(r"[-_.?/]*|#?n[./]? ?a\.?|nan|nat|null|<na>|\(?(?:blank|empty|missing)\)?")
# These say something in a column of text ("Complication: none") but nothing in one of numbers.
_NO_NUMBER = re.compile(
    r"none|nil|unknown|unk|x+|\*+|n[./]?[dkmr]\.?|k\.? ?a\.?|#null!|no data"
    r"|not (?:done|measured|available|recorded|known|applicable|measurable)|unmeasured"
    r"|no (?:measurement|reading|value)|failed|unbekannt|nicht gemessen|不明|測定不能|未测"
)
_NUMBER = re.compile(r"'?([+-]?) ?((?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?)(-?)", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?", re.ASCII)
_ONE_GROUP = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_DASHES = str.maketrans(dict.fromkeys("−‐‑‒–—―ー", "-"))
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b-\u200f\u202a-\u202e\ufeff]"
)


def cell_text(cell: Any) -> str:
    """A cell on one line, with a whole number as "2019" and a date as "2019-03-01"."""
    if isinstance(cell, str):
        if not cell.isprintable():
            cell = _INVISIBLE.sub("", cell)
        return " ".join(cell.split())
    if isinstance(cell, float | np.floating):
        return "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0")
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    if isinstance(cell, date):
        return cell.isoformat()[:10]
    return cell_text(str(cell))


def _is_tidy(texts: list[str]) -> bool:
    joined = f"|{'|'.join(texts)}|"
    return joined.isprintable() and not (
        " " in joined and any(gap in joined for gap in ("  ", "| ", " |"))
    )


def folded(text: str) -> str:
    """Text without the differences of case, character width and kind of dash."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).translate(_DASHES).casefold()


def is_blank(text: str) -> bool:
    return _BLANK.fullmatch(folded(text)) is not None


def says_no_value(text: str) -> bool:
    """Whether a cell in a column of numbers stands for a missing one."""
    return is_blank(text) or _NO_NUMBER.fullmatch(folded(text)) is not None


def parse_number(text: str) -> float | None:
    """The number in a cell, with either decimal mark.

    >>> [parse_number(text) for text in ("−0,75", "+ .5", "0.25-", "1.234,5", "23.6.1")]
    [-0.75, 0.5, -0.25, 1234.5, None]
    """
    text = folded(text)
    if match := _NUMBER.fullmatch(text):
        sign, digits, trailing_minus = match.groups()
        value = float((sign or trailing_minus) + digits.replace(",", "."))
        return value if math.isfinite(value) and not (sign and trailing_minus) else None
    if match := _GROUPED.fullmatch(text):
        return float(text.replace(match[1], "").replace(",", "."))
    return None


class Cells:
    """One column's cells. Each distinct text is parsed once, and only when it is asked for."""

    def __init__(self, raw: NDArray[Any], decimal: str = ".") -> None:
        self.raw = raw
        self.decimal = decimal
        self.is_typed = raw.dtype.kind in "fiu"
        self._is_as_given = True  # no text needed tidying, so the distinct texts all differ

    def __len__(self) -> int:
        return len(self.raw)

    def take(self, index: NDArray[Any] | slice) -> "Cells":
        return Cells(self.raw[index], self.decimal)

    def picked(self, positions: Ints) -> "Cells":
        """The cells at `positions`, where -1 gives an empty one. No text is sorted out again."""
        cells = Cells(gathered(self.raw, positions), self.decimal)
        if not self.is_typed:
            codes, texts = self.distinct
            cells.distinct = gathered(codes, positions, -1), texts
            cells._is_as_given = self._is_as_given
        return cells

    def text_at(self, position: int | np.integer) -> str:
        return cell_text(self.raw[position])

    @cached_property
    def distinct(self) -> tuple[Ints, list[str]]:
        """For each cell, its place in a list of texts. The last text is the empty one."""
        codes, cells = pd.factorize(self.raw)
        texts = cells.tolist()
        # One pass over all the text spares a call for each of 250,000 record numbers.
        if pd.api.types.infer_dtype(cells, skipna=False) != "string" or not _is_tidy(texts):
            texts = list(map(cell_text, texts))
            self._is_as_given = False
        return codes.astype(np.int64, copy=False), [*texts, ""]

    @cached_property
    def _words(self) -> tuple[list[int], str]:
        """The places of the texts that do not end in a digit, and those texts as folded lines."""
        texts = self.distinct[1]
        codes = np.frombuffer("\n".join(["", *texts, ""]).encode(errors="replace"), np.uint8)
        last = codes[np.flatnonzero(codes == ord("\n"))[1:] - 1]
        places = np.flatnonzero((last < ord("0")) | (last > ord("9"))).tolist()
        return places, folded("".join([f"\n{texts[place]}" for place in places]) + "\n")

    def matching(self, pattern: re.Pattern[str]) -> Bools:
        """Which cells match a lower-case pattern in full. Cells that end in a digit never do."""
        (codes, texts), (places, lines) = self.distinct, self._words
        found, line, offset = np.zeros(len(texts), bool), 0, 0
        for match in re.finditer(f"\n(?:{pattern.pattern})(?=\n)", lines):
            line += lines.count("\n", offset, match.start())
            found[places[line]], offset = True, match.start()
        return found[codes]

    @cached_property
    def blank(self) -> Bools:
        """Cells that are empty or hold a mark for a missing value."""
        return ~self.filled if self.is_typed else self.matching(_BLANK)

    def groups(self) -> Ints:
        """Equal for cells that differ only in case or spacing, and -1 for blank ones."""
        if self.is_typed:
            return pd.factorize(self.raw)[0]
        codes, texts = self.distinct
        joined = "".join(texts)
        is_plain = joined.isascii() and " " not in joined
        if not (is_plain and joined in (joined.upper(), joined.lower()) and self._is_as_given):
            keys = label_key("\n".join(texts)).split("\n")
            codes = pd.factorize(np.array(keys, dtype=object))[0][codes]
        return np.where(self.blank, -1, codes)

    @cached_property
    def filled(self) -> Bools:
        """Cells that hold anything, even a mark for a missing value."""
        if self.is_typed:
            return ~np.isnan(self.raw)
        codes, texts = self.distinct
        return codes >= 0 if texts.index("") == len(texts) - 1 else self.where(bool)

    def where(self, test: Callable[[str], object]) -> Bools:
        codes, texts = self.distinct
        return np.fromiter(map(bool, map(test, texts)), bool, len(texts))[codes]

    @cached_property
    def sample_places(self) -> Ints:
        """Up to 300 filled cells, spread over the column."""
        places = np.flatnonzero(self.filled)
        return places[:: len(places) // 300 + 1].copy()

    @cached_property
    def sample(self) -> list[str]:
        texts = map(cell_text, self.raw[self.sample_places].tolist())
        return [text for text in texts if not is_blank(text)]

    def relabelled(self, legend: Mapping[str, str]) -> "Cells":
        """The cells, with the label of a legend in place of each code that it has."""
        if not legend:
            return self
        codes, texts = self.distinct
        labels = [legend.get(folded(text).removesuffix(".0"), text) for text in texts]
        return Cells(np.array(labels, object)[codes], self.decimal)

    def numbers(self, spelling: Spelling | None = None) -> tuple[Floats, Bools]:
        """Values, NaN where missing or unreadable, and which of them are unreadable."""
        if self.is_typed:
            values = self.raw.astype(np.float64, copy=False)
            infinite = np.isinf(values)
            return np.where(infinite, np.nan, values) if infinite.any() else values, infinite
        codes, texts = self.distinct
        values = np.full(len(texts), np.nan)
        unreadable = np.zeros(len(texts), bool)
        for place, text in enumerate(texts):
            value = parse_number(text)
            if value is None and spelling:
                value = spelling(folded(text))
            if value is not None:
                values[place] = value
            else:
                unreadable[place] = not says_no_value(text)
        self._settle_thousands(texts, values)
        return values[codes], unreadable[codes]

    def _settle_thousands(self, texts: list[str], values: Floats) -> None:
        """Read "1,100" as 1100 if the decimal mark is "." and the column is in the hundreds."""
        matches = (_ONE_GROUP.fullmatch(text) for text in texts)
        doubtful = np.array([match is not None and match[1] != self.decimal for match in matches])
        if doubtful.any():
            peers = np.abs(values[~doubtful & ~np.isnan(values)])
            if len(peers) and np.median(peers) >= 100:
                values[doubtful] = np.round(values[doubtful] * 1000)


def label_key(text: str) -> str:
    """A label without case or spaces, by which two spellings of it are matched."""
    return folded(text).replace(" ", "")
