"""Every column of a cohort by name, and why a name that is asked for is not there."""

from functools import cached_property

import numpy as np

from moeaelp.cohort.columns import COLUMNS, KNOWN, OUTCOMES, SEXES
from moeaelp.cohort.eyes.two_eyes import EyeColumns
from moeaelp.cohort.files.cells import cell_text
from moeaelp.cohort.headers.header_words import key_of
from moeaelp.cohort.headers.source_column import SourceColumn
from moeaelp.cohort.headers.vocabulary import ColumnKind, interpret
from moeaelp.cohort.values.advice import Advice
from moeaelp.cohort.values.depth_check import depth_doubt
from moeaelp.cohort.values.deriving import derive, merge_twins, parts_of
from moeaelp.cohort.values.eye_states import AFTER_SURGERY, EYE_STATE, eye_states, find_alterations
from moeaelp.cohort.values.fields import CheckedField, label_field, number_field
from moeaelp.cohort.wording import quoted
from moeaelp.errors import InputError
from moeaelp.settings.checking import suggestion
from moeaelp.settings.cohort_reading import ReadSettings

_ONLY_A_CODE = ({0}, {-1})  # a column that the device never measured


class ColumnCatalogue:
    """Canonical columns go by their canonical names, and all others by their headers."""

    def __init__(
        self, eyes: EyeColumns, settings: ReadSettings, doubt_on_headers: str = ""
    ) -> None:
        self.sources, self._merged = eyes.sources, eyes.fields
        self._doubt_on_headers = doubt_on_headers
        self.read: dict[SourceColumn, CheckedField] = {}
        twins: dict[str, list[tuple[SourceColumn, CheckedField]]] = {}
        for source in self.sources:
            name = source.known_name
            if name and name != "patient":
                read = label_field if KNOWN[name].is_text else number_field
                self.read[source] = field = eyes.fields.get(source) or read(source)
                if not field.is_empty:
                    twins.setdefault(name, []).append((source, field))
        self._given = {name: merge_twins(name, pairs, eyes.rows) for name, pairs in twins.items()}
        self._givers = {name: pairs[0][0] for name, pairs in twins.items()}
        derived = derive(self._given, self._givers, eyes.rows, settings)
        self.canonical, self.index = derived.fields, derived.index
        self.read_from = derived.read_from
        if eyes.sides is not None:
            self.canonical["eye"] = CheckedField(eyes.sides, ())
        self.alterations = [
            alteration
            for alteration in find_alterations(self.sources, self._given)
            if not (alteration.state in AFTER_SURGERY and alteration.source in eyes.of_later_rows)
        ]
        if self.alterations:
            self.canonical[EYE_STATE] = eye_states(self.alterations)
        altered = [alteration.marked for alteration in self.alterations]
        phakic = ~np.any([np.zeros(len(eyes.rows), bool), *altered], axis=0)
        self.depth_doubt = depth_doubt(self._given, self._givers, phakic)
        self.depth_sources = {n: self._givers[n] for n in ("acd", "aqd") if n in self._given}
        self.advice = Advice(self.sources, self._givers, self.canonical)

        self.names: dict[SourceColumn, str] = {}
        self.others: dict[str, SourceColumn] = {}
        for source in self.sources:
            name = source.known_name
            if name not in COLUMNS:
                name = source.header
                while name in COLUMNS or name in self.others or name == "row":
                    name += " [2]"
                self.others[name] = source
            self.names[source] = name
        target = self.others.get(self.find(getattr(settings, "target", None) or "") or "")
        refusals = [source.refusal for source in self.sources if source.meaning.name in COLUMNS]
        self.notices = [*derived.notices, *self.advice.notices(but=[target] if target else [])]
        self.notices += filter(None, [*refusals, doubt_on_headers])

    @property
    def sex_codes(self) -> tuple[str, str]:
        """What stands for 0 and for 1. A file of bare numbers does not say which sex is which."""
        if (source := self._givers.get("sex")) is None:
            return SEXES
        cells, values = source.cells.numbers()[0], self.read[source].values
        zero, one = (cells[values == value][:1] for value in (0, 1))
        is_coded = np.isfinite([*zero, *one]).sum() == 2
        return (f"{zero[0]:g}", f"{one[0]:g}") if is_coded else SEXES

    @cached_property
    def _spellings(self) -> list[dict[str, str]]:
        """Ways to name a column, the most exact first."""
        headers = {
            header: name
            for source, name in reversed(self.names.items())
            for header in (source.header, *dict(source.pair).values())
        }
        exact = headers | {name: name for name in (*self.others, *self.canonical, "patient")}
        parts = {name: self.names[source] for name, source in self._givers.items()}
        loose: dict[str, set[str]] = {}
        for spelling, name in exact.items():
            loose.setdefault(key_of(spelling), set()).add(name)
        unique = {key: names.pop() for key, names in loose.items() if key and len(names) == 1}
        return [exact, {key_of(part): name for part, name in parts.items()} | unique]

    def find(self, typed: str) -> str | None:
        exact, loose = self._spellings
        typed = cell_text(typed)
        if typed in COLUMNS:
            return typed
        if name := exact.get(typed) or loose.get(key_of(typed)):
            return name
        meaning = interpret(typed)
        # Not outcomes: "SE 3 months" must not find the column "SE 1 month".
        is_synonym = meaning.kind is ColumnKind.KNOWN and meaning.name in COLUMNS.keys() - OUTCOMES
        return meaning.name if is_synonym else None

    def resolve(self, typed: str, *, measured: bool = False) -> str:
        """Long whole numbers pass for record numbers, unless they are said to be `measured`."""
        name = self.find(typed)
        if name is None:
            usable = [*self.canonical, *(n for n, s in self.others.items() if not s.is_private)]
            raise InputError(
                f"The cohort has no column '{typed}'.{suggestion(typed, usable)} "
                f"It has {quoted(usable, most=40)}."
            )
        source = self.others.get(name)
        if name == "patient" or (
            source and source.is_private and not (measured and source.meaning.tentative)
        ):
            raise InputError(
                f"'{typed}' identifies patients, to judge by its header or its long whole "
                "numbers, and such values are kept out of every result."
            )
        if source:
            if source.refusal:
                raise InputError(source.refusal)
            if source in self._merged and self._merged[source].ambiguity:
                raise InputError(self._merged[source].ambiguity)
            if not source.cells.filled.any():
                raise InputError(f"The column '{name}' is empty.")
        elif name not in self.canonical:
            raise InputError(f"{self.advice.on_absence(name)}\n{self._doubt_on_headers}".strip())
        elif self.canonical[name].ambiguity:
            raise InputError(self.canonical[name].ambiguity)
        return name

    def is_numeric(self, name: str) -> bool:
        return not COLUMNS[name].is_text if name in COLUMNS else self.others[name].is_numeric

    def numbers(self, name: str) -> CheckedField:
        if name in self.canonical and self.is_numeric(name):
            return self.canonical[name]
        if name in self.others:
            source = self.others[name]
            field = self.read.get(source) or self._merged.get(source) or number_field(source)
            if source.is_numeric or not np.isnan(field.values).all():
                return field
        raise InputError(f"The column '{name}' holds text, where numbers are needed.")

    def labels(self, name: str) -> CheckedField:
        if name in self.others:
            return label_field(self.others[name])
        field = self.canonical[name]
        if COLUMNS[name].is_text:
            return field
        distinct, codes = np.unique(field.values, return_inverse=True)
        texts = np.array([cell_text(value) for value in distinct])
        return CheckedField(texts[codes], field.headers, field.faults)

    def default_predictors(self, target: str) -> list[str]:
        target = self.resolve(target)
        barred = {target, *self.parts(target), *self.outcomes}
        states = {alteration.source for alteration in self.alterations}
        # In a table with no ocular measurement, a header such as "c" or "s" is only a name.
        is_ocular = any(KNOWN[name].unit in ("mm", "D") for name in self._given)
        names = [
            name
            for source, name in self.names.items()
            if source.meaning.kind in (ColumnKind.KNOWN, ColumnKind.OTHER, ColumnKind.UNCLEAR)
            and not (is_ocular and source.meaning.name in OUTCOMES)
            and source.known_name not in ("keratometric_index", "lane")
            and not (is_ocular and (source in states or set(source.numbers) in _ONLY_A_CODE))
            and name in self.numeric_names
            and name not in barred
        ]
        return list(dict.fromkeys(names))

    @cached_property
    def numeric_names(self) -> list[str]:
        """The file's own columns of numbers."""
        names = dict.fromkeys(self.names.values())
        present = self.canonical.keys() | self.others.keys()
        return [name for name in names if name in present and self.is_numeric(name)]

    @cached_property
    def outcomes(self) -> set[str]:
        """The columns that are known only after surgery."""
        return (self.canonical.keys() & OUTCOMES) | {
            name
            for source, name in self.names.items()
            if source.known_name in OUTCOMES or source.meaning.kind is ColumnKind.OUTCOME
        }

    def parts(self, name: str) -> set[str]:
        """The columns that restate a part of `name`, as a sphere does of the refraction."""
        parts = {part for route in parts_of(name) for part in route if part not in COLUMNS}
        return {own for source, own in self.names.items() if source.known_name in parts}
