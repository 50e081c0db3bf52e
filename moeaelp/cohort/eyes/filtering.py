"""Which eyes meet a --where condition."""

import operator
import re
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from moeaelp.arrays import Bools, Floats
from moeaelp.cohort.columns import COLUMNS
from moeaelp.cohort.eyes.condition_words import WordedTest, criteria, in_words
from moeaelp.cohort.eyes.conditions import ColumnTest, Condition, Term, parse_condition
from moeaelp.cohort.eyes.lenses import lens_key
from moeaelp.cohort.files.cells import Cells, folded, is_blank, label_key, parse_number
from moeaelp.cohort.values.catalogue import ColumnCatalogue
from moeaelp.cohort.values.dates import as_yyyymmdd, read_dates
from moeaelp.cohort.values.fields import CheckedField
from moeaelp.cohort.values.spellings import read_sex, read_side, read_sphere, read_word
from moeaelp.cohort.wording import in_a_sentence
from moeaelp.errors import InputError

_COMPARE = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")

# Kleene's logic: "and" is the least of its members, "or" the greatest and "not" is 1 - x.
_UNKNOWN = 0.5
_FEWEST_TO_QUOTE = 5  # eyes with a value: a rarer one may be a name or a case number


class Filter:
    """Which eyes are `undecided`, with the fields that were compared.

    `failed` has each criterion in words that may be shared, with the eyes that fail it.
    """

    def __init__(self, text: str, catalogue: ColumnCatalogue, date_order: str | None) -> None:
        self._catalogue, self._date_order = catalogue, date_order
        self.fields: dict[str, CheckedField] = {}
        self.notices: list[str] = []
        condition = parse_condition(text, [source.header for source in catalogue.sources])
        try:
            truths = [(part, self._truth(part)) for part in criteria(condition)]
        except InputError as error:
            raise InputError(f"--where: {error}") from None
        self.failed = [(in_words(part, self._worded), own == 0) for part, own in truths]
        truth = reduce(np.minimum, (own for _, own in truths))
        self.undecided: Bools = truth == _UNKNOWN

    def _truth(self, condition: Condition) -> Floats:
        if isinstance(condition, ColumnTest):
            return self._compare(condition.left, condition.operator, condition.right)
        members = map(self._truth, condition.members)
        if condition.word == "not":
            return 1 - next(members)
        return reduce(np.minimum if condition.word == "and" else np.maximum, members)

    def _is_column(self, term: Term) -> bool:
        if term.quote == "`":
            return True
        return parse_number(term.text) is None and self._catalogue.find(term.text) is not None

    def _column_first(self, left: Term, sign: str, right: Term) -> tuple[str, str, Term]:
        is_value = left.quote == "'" or parse_number(left.text) is not None
        if is_value and not self._is_column(left) and right.quote != "'":
            left, sign, right = right, _MIRRORED.get(sign, sign), left
        return self._catalogue.resolve(left.text), sign, right

    def _worded(self, test: ColumnTest) -> WordedTest:
        name, sign, value = self._column_first(test.left, test.operator, test.right)
        subject = in_a_sentence(COLUMNS[name].label) if name in COLUMNS else f"'{name}'"
        is_date = bool(_ISO_DATE.fullmatch(value.text))
        return WordedTest(subject, sign, self._value_words(name, sign, value, is_date), is_date)

    def _value_words(self, name: str, sign: str, value: Term, is_date: bool) -> str:
        if is_blank(value.text):
            return "blank"
        if name in COLUMNS and self._catalogue.is_numeric(name):
            number = self._number(name, value)
            if isinstance(number, np.ndarray):
                return value.text
            if name == "sex":
                return "male" if number else "female"
            return f"{number:g} {COLUMNS[name].unit}".rstrip()
        if sign in _MIRRORED or name in ("iol_model", "eye"):
            return value.text
        holders = (self._compare(Term(name, "`"), "==", value) == 1).sum()
        is_personal = is_date or name == "surgeon" or holders < _FEWEST_TO_QUOTE
        return "(value withheld)" if is_personal else f"'{value.text}'"

    def _compare(self, left: Term, sign: str, right: Term) -> Floats:
        name, sign, right = self._column_first(left, sign, right)
        is_ordering = sign in _MIRRORED and not _ISO_DATE.fullmatch(right.text)
        if not (is_ordering or self._catalogue.is_numeric(name)):
            return self._compare_text(name, sign, right.text)
        values = self._numbers(name)
        if is_blank(right.text) and sign not in _MIRRORED:
            return _COMPARE[sign](self.fields[name].missing, True).astype(float)
        other = self._number(name, right)
        # A derived value is off in its last digit, which must not decide "aqd >= 2.5".
        gap = np.round(values - other, 9)
        return np.where(np.isnan(gap), _UNKNOWN, _COMPARE[sign](gap, 0))

    def _numbers(self, name: str) -> Floats:
        self.fields[name] = self._catalogue.numbers(name)
        return self.fields[name].values

    def _number(self, name: str, term: Term) -> float | Floats:
        text = folded(term.text)
        for read in (parse_number, read_sex if name == "sex" else read_sphere, read_word):
            if term.quote != "`" and (number := read(text)) is not None:
                in_micrometres = name == "cct" and number > 100 * COLUMNS["cct"].high
                return number / 1000 if in_micrometres else number
        if not self._is_column(term):
            raise InputError(f"{name} is compared as a number, and '{term.text}' is not one.")
        return self._numbers(self._catalogue.resolve(term.text))

    def _compare_text(self, name: str, sign: str, text: str) -> Floats:
        """An empty cell is the text '', so that "complication != 'PCR'" keeps it."""
        field = self.fields[name] = self._catalogue.labels(name)
        if sign in _MIRRORED:
            dates = read_dates(Cells(field.values), name, self._date_order)
            if dates.ambiguity or dates.unreadable.any():
                raise InputError(dates.ambiguity or f"'{name}' holds text that is not a date.")
            gap = as_yyyymmdd(dates.days) - int(text.replace("-", ""))
            return np.where(np.isnan(gap), _UNKNOWN, _COMPARE[sign](gap, 0))
        codes, labels = pd.factorize(field.values)
        key = lens_key if name == "iol_model" else label_key
        keys: NDArray[Any] = np.array([key(label) for label in labels])
        wanted = "" if is_blank(text) else key(text)
        if name == "eye":
            wanted = read_side(wanted).lower() or wanted
        truth = _COMPARE[sign](keys, wanted).astype(float)
        if wanted and wanted not in keys:
            self.notices.append(f"--where: no eye has '{text}' as its {name}.")
        return np.where(field.invalid, _UNKNOWN, truth[codes])
