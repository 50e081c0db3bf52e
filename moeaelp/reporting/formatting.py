"""Numbers as a journal prints them."""

import math
from dataclasses import dataclass

MINUS = "−"
MISSING = "–"


@dataclass(frozen=True)
class Number:
    """A table's cell that a spreadsheet should hold as a number."""

    value: float
    decimals: int

    def __str__(self) -> str:
        return fixed(self.value, self.decimals)

    @property
    def rounded(self) -> float:
        # Adding 0 turns a negative zero into zero.
        return round(float(self.value), self.decimals or None) + 0


Cell = str | Number


def number(value: float, decimals: int) -> Cell:
    return Number(value, decimals) if math.isfinite(value) else MISSING


def fixed(value: float, decimals: int) -> str:
    """
    >>> fixed(-0.1234, 2), fixed(-0.001, 2), fixed(math.nan, 2)
    ('−0.12', '0.00', '–')
    """
    return f"{value:z.{decimals}f}".replace("-", MINUS) if math.isfinite(value) else MISSING


def significant(value: float, digits: int = 4) -> Cell:
    """To so many digits, without trailing zeros, and with an exponent if very large or small."""
    text = f"{value:z.{digits}g}"
    if "e" in text:
        return text.replace("-", MINUS)
    return number(float(text), len(text.partition(".")[2]))


def scientific(value: float) -> str:
    return f"{value:.1e}".replace("-", MINUS) if math.isfinite(value) else MISSING


def span(low: float, high: float, decimals: int) -> str:
    if not math.isfinite(low + high):
        return MISSING
    return f"{fixed(low, decimals)} to {fixed(high, decimals)}"


def estimate(value: float, low: float, high: float, decimals: int) -> Cell:
    """
    >>> estimate(0.5, -1, 2, 1), str(estimate(0.5, math.nan, math.nan, 1))
    ('0.5 (−1.0 to 2.0)', '0.5')
    """
    shown = number(value, decimals)
    return f"{shown} ({span(low, high, decimals)})" if math.isfinite(low + high) else shown


def mean_and_sd(mean: float, sd: float, decimals: int) -> Cell:
    shown = number(mean, decimals)
    return f"{shown} ± {fixed(sd, decimals)}" if math.isfinite(sd) else shown


def p_value(p: float) -> Cell:
    """Never rounded up onto 0.05, where a reader would take it for not significant.

    >>> [str(p_value(p)) for p in (0.0004, 0.0496, 0.04999, 0.5)]
    ['<0.001', '0.0496', '0.0499', '0.500']
    """
    if p < 0.001:
        return "<0.001"
    return number(min(p, 0.0499), 4) if 0.0495 <= p < 0.05 else number(p, 3)


def p_clause(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p_value(p)}"


def decimals_for(unit: str, typical_error: float) -> int:
    """Three for millimetres and dioptres; for any other outcome, four significant digits."""
    if unit in ("mm", "D") or not 0 < typical_error < math.inf:
        return 3
    return min(max(3 - math.floor(math.log10(typical_error)), 0), 9)


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def with_unit(quantity: str, unit: str) -> str:
    return f"{quantity} ({unit})" if unit else quantity
