"""What a report calls a method, a column and a group of eyes."""

import re
from collections.abc import Collection

from moeaelp.cohort.columns import COLUMNS
from moeaelp.cohort.wording import in_a_sentence, listed
from moeaelp.settings.names import METHODS, SAVED_EQUATION


def method_label(method: str) -> str:
    if method in METHODS:
        return METHODS[method].label
    # A column of predictions must not pass for the built-in method whose label it bears.
    if any(method == entry.label for entry in METHODS.values()):
        return f"{method} (column)"
    return f"Saved {method}" if re.fullmatch(rf"{SAVED_EQUATION}( \d+)?", method) else method


def column_label(name: str) -> str:
    return COLUMNS[name].label if name in COLUMNS else name


def column_words(name: str) -> str:
    """A column's name within a sentence."""
    return in_a_sentence(COLUMNS[name].label) if name in COLUMNS else name


def group_words(grouping: str, group: str) -> str:
    """
    >>> group_words("al", "≥ 26 mm")
    'axial length ≥ 26 mm'
    """
    return f"{'keratometry' if grouping == 'k' else column_words(grouping)} {group}"


def columns_in_words(names: Collection[str]) -> str:
    return listed(map(column_words, names), most=len(names))
