"""Visual acuity in any of its notations, as logMAR."""

import math
import re

import numpy as np

from moeaelp.arrays import Floats
from moeaelp.cohort.files.cells import folded, parse_number
from moeaelp.cohort.headers.header_words import key_of
from moeaelp.cohort.headers.source_column import SourceColumn
from moeaelp.cohort.values.fields import CheckedField
from moeaelp.errors import InputError

LETTER = 0.02  # logMAR; a chart's line of five letters is 0.1
_LETTERS_AT_0 = 85  # on an ETDRS chart
_LIMITS = (-0.5, 3.0)
_NUMBER = r"\d+(?:[.,]\d+)?"
_FRACTION = re.compile(
    rf"(?P<distance>{_NUMBER}) ?/ ?(?P<size>{_NUMBER})"
    r"(?P<letters>(?: ?\(?[+-] ?\d?\)?){0,2}) ?(?:p|pt|part|cc)?"
)
_PART_OF_A_LINE = re.compile(rf"({_NUMBER}) ?(?:pp?|cc)")
# Below the chart there is no measurement. These are conventional values, in the right order.
_OFF_THE_CHART = [
    (re.compile(r"nlp|npl|nopl|no (?:light|perception).*"), 3.0),
    (re.compile(r"(?:lp|pl)\b.*|light perception|perception of light"), 2.7),
    (re.compile(r"(?:hm|hb|hbw)(?![a-z]).*|hand (?:motion|movement).*"), 2.3),
    (re.compile(r"(?:cf|fc|fz)(?![a-z]).*|count(?:ing)? fingers.*|finger count.*"), 1.9),
]


def read_notation(text: str) -> float | None:
    """The logMAR of a Snellen fraction, or of a word for vision below the chart.

    >>> [round(read_notation(text), 2) for text in ("20/40", "6/12", "20/25-2", "cf 1m")]
    [0.3, 0.3, 0.14, 1.9]
    """
    if match := _FRACTION.fullmatch(text):
        distance, size = parse_number(match["distance"]), parse_number(match["size"])
        if not (distance and size):
            return None
        marks = re.findall(r"([+-]) ?(\d?)", match["letters"])
        return math.log10(size / distance) - LETTER * sum(int(s + (n or "1")) for s, n in marks)
    return next((value for words, value in _OFF_THE_CHART if words.fullmatch(text)), None)


def acuity_field(source: SourceColumn, scale: str | None) -> CheckedField:
    """`scale` says what plain numbers are, "decimal" or "logmar", where the header does not."""
    cells, header = source.cells, source.header
    numbers, worded = cells.numbers(_plain_number)
    values, unreadable = cells.numbers(lambda text: _plain_number(text) or read_notation(text))
    is_plain = ~np.isnan(numbers)
    note, ambiguity = "", ""
    if is_plain.any():
        scale = _scale_in(header) or scale or _scale_of(numbers[is_plain])
        if re.search("etdrs|letters", key_of(header)) and np.nanmedian(numbers) > _LIMITS[1]:
            scale = "letters"
        if scale == "decimal":
            with np.errstate(all="ignore"):
                values = np.where(is_plain, -np.log10(np.maximum(numbers, 0.001)) + 0.0, values)
            unreadable = unreadable | (numbers < 0)
            note = "converted from decimal acuity"
        elif scale == "letters":
            values = np.where(is_plain, (_LETTERS_AT_0 - numbers) * LETTER, values)
            note = "converted from ETDRS letters"
        elif scale is None:
            ambiguity = (
                f"The numbers in '{header}' could be decimal acuity or logMAR. "
                "Give --acuity-scale decimal or --acuity-scale logmar."
            )
    elif worded.any():
        note = "converted from Snellen fractions"
    field = CheckedField(values, (header,), ambiguity=ambiguity, note=note)
    wrong = unreadable | (values < _LIMITS[0]) | (values > _LIMITS[1])
    return field.rejecting(wrong, header, cells, "is not an acuity")


def least_acuity(text: str, scale: str | None) -> float:
    """The logMAR that --min-acuity stands for."""
    text = folded(text).strip()
    if (value := read_notation(text)) is not None:
        return value
    number = parse_number(re.sub("logmar|decimal", "", text).strip(" =:"))
    scale = _scale_in(text) or scale
    if number is not None and scale == "decimal" and 0 < number <= 2:
        return -math.log10(number)
    if number is not None and (scale == "logmar" or number <= 0) and number <= _LIMITS[1]:
        return number
    raise InputError(
        "--min-acuity takes a fraction such as 20/40 or 6/12, or a number with its scale, "
        'as in "0.5 decimal" or "0.3 logMAR".'
    )


def _plain_number(text: str) -> float | None:
    match = _PART_OF_A_LINE.fullmatch(text)
    return parse_number(match[1]) if match else None


def _scale_in(words: str) -> str | None:
    key = key_of(words)
    return "logmar" if "logmar" in key else "decimal" if re.search("de[cz]imal|dec$", key) else None


def _scale_of(numbers: Floats) -> str | None:
    """Many operated eyes see well, which is about 0 in logMAR and about 1 as a decimal."""
    near_zero, near_one = np.mean(numbers <= 0), np.mean(numbers >= 0.8)
    if near_zero >= 0.1 and near_one < 1 / 3:
        return "logmar"
    if (numbers < 0).any():
        return "logmar" if near_one < 1 / 3 else None
    if near_zero < 0.02 and near_one >= 1 / 3 and numbers.max() >= 1:
        return "decimal"
    return None
