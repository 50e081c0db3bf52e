"""The day that a visit's name stands for, as in "1 month" or REDCap's "week_4_arm_1"."""

import re

import numpy as np

from moeaelp.arrays import Floats
from moeaelp.cohort.headers.header_words import BEFORE, key_of, words_of
from moeaelp.cohort.headers.source_column import SourceColumn

DAYS_IN = {"d": 1.0, "w": 7.0, "m": 365.25 / 12, "y": 365.25}

_HEADER = re.compile(
    r"(?:redcap)?(?:visit[ae]?|event|timepoint|time|zeitpunkt|followup|fu)(?:name|type|label)?"
)
_UNIT = r"(?:po)?(d|w|m|y)(?:ays?|eeks?|ks?|onths?|os?|ears?|rs?)?"
_TIME = re.compile(rf"\b(?:{_UNIT} (\d+)|(\d+) {_UNIT})\b")
_MOST_NAMES = 200


def planned_days(sources: list[SourceColumn]) -> Floats | None:
    """For each row, from a column that names visits. A visit before surgery is on day -1."""
    for source in sources:
        if _HEADER.fullmatch(key_of(source.stem)) and not source.cells.is_typed:
            codes, texts = source.cells.distinct
            days = np.array([_day(text) for text in texts] if len(texts) < _MOST_NAMES else [])
            if (days > 0).any():
                return days[codes]
    return None


def _day(name: str) -> float:
    """
    >>> [_day(name) for name in ("POD1", "week_4_arm_1", "3 months", "Pre-op", "Final")]
    [1.0, 28.0, 91.0, -1.0, nan]
    """
    words = words_of(name)
    if BEFORE.search(words) or "screening" in words:
        return -1.0
    if match := _TIME.search(words):
        return float(round(int(match[2] or match[3]) * DAYS_IN[match[1] or match[4]]))
    return np.nan
