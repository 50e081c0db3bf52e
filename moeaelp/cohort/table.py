"""A cohort that has been read: what it has, and the eyes that an analysis can use."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from moeaelp.cohort.eyes import screening
from moeaelp.cohort.eyes.filtering import Filter
from moeaelp.cohort.eyes.lenses import pool_lenses
from moeaelp.cohort.eyes.patient_codes import find_patients, renumbered
from moeaelp.cohort.eyes.selection import Selection, Tally, by_cause, second_eyes
from moeaelp.cohort.files.cells import folded, parse_number
from moeaelp.cohort.headers.overview import describe_headers
from moeaelp.cohort.headers.source_column import SourceColumn
from moeaelp.cohort.headers.sources import doubt_on_encoding
from moeaelp.cohort.headers.vocabulary import ColumnKind
from moeaelp.cohort.joining.assembly import GatheredEyes
from moeaelp.cohort.joining.tags import ACUITY
from moeaelp.cohort.values.acuity import LETTER, least_acuity
from moeaelp.cohort.values.catalogue import ColumnCatalogue
from moeaelp.cohort.values.fields import CellFault, CheckedField
from moeaelp.cohort.wording import row_list
from moeaelp.errors import InputError
from moeaelp.settings.cohort_reading import ReadSettings

_WORD = re.compile(r"\w{3,}")


class Cohort:
    """All the eyes of a file. Values are checked by `select`, in the columns that it is given."""

    def __init__(self, gathered: GatheredEyes, settings: ReadSettings, notices: list[str]) -> None:
        self._settings, self._gathered, self._eyes = settings, gathered, gathered.eyes
        sheets = [export.sheet for export in gathered.exports]
        self._overlong = np.isin(self._eyes.rows, sheets[0].overlong_rows)
        garbled = next(filter(None, map(doubt_on_encoding, sheets)), "")
        self._catalogue = ColumnCatalogue(self._eyes, settings, garbled)
        canonical = self._catalogue.canonical
        if "iol_model" in canonical:
            canonical["iol_model"], unused = pool_lenses(canonical["iol_model"], settings.lens)
            notices = notices + unused
        patients, about_patients = find_patients(self._eyes.sources, self._eyes.rows)
        self._names_patients = patients is not None
        self._patients = self._eyes.rows if patients is None else patients
        self.notices: list[str] = [
            *gathered.notices,
            *notices,
            *self._catalogue.notices,
            *about_patients,
            *self._repeated_eyes(),
        ]

    @cached_property
    def headers(self) -> pd.DataFrame:
        """Each header, what it was taken for, and the range of a known measurement."""
        return describe_headers(self._catalogue, self._eyes)

    @property
    def unmatched(self) -> pd.DataFrame:
        """The rows that --join found no partner for."""
        return self._gathered.unmatched

    @property
    def derived(self) -> list[str]:
        """Those of follow_up_days, year and cdva that came from dates and acuities."""
        return self._gathered.derived_names

    @property
    def likely_meanings(self) -> dict[str, str]:
        """For headers that were not read, the column that each may be."""
        return {source.header: name for source, name in self._catalogue.advice.likely.items()}

    @property
    def contents(self) -> list[list[str]]:
        """For each file, which of biometry, surgery and visits it holds."""
        return [export.contents for export in self._gathered.exports]

    @cached_property
    def simulated(self) -> bool:
        source = self._catalogue.others.get("simulated")
        return source is not None and bool((source.cells.numbers()[0] == 1).any())

    @property
    def predictions(self) -> list[str]:
        """The numeric columns whose headers name a formula or a prediction."""
        return [
            name
            for name, source in self._catalogue.others.items()
            if source.meaning.kind is ColumnKind.PREDICTION and source.is_numeric
        ]

    @property
    def keratometric_index(self) -> float | None:
        """The index with which K gave most radii; None where the file has radii."""
        index = self._catalogue.index
        return None if index is None else float(pd.Series(index.values).mode().max())

    @property
    def assumes_index(self) -> bool:
        """Whether K gave the radii with an index that neither the file nor an option states."""
        index = self._catalogue.index
        is_given = "keratometric_index" in self._settings.model_fields_set
        return index is not None and not (index.headers or is_given)

    @property
    def unconfirmed_depth(self) -> tuple[str, SourceColumn] | None:
        """The file's only chamber depth and what it was taken for, unless an option said which."""
        depths = list(self._catalogue.depth_sources.items())
        return depths[0] if len(depths) == 1 and not depths[0][1].forced else None

    @property
    def sex_codes(self) -> tuple[str, str]:
        return self._catalogue.sex_codes

    def read_from(self, name: str) -> tuple[str, ...]:
        """The file's columns that give this one, by their canonical names: k1 and k2, say."""
        return self._catalogue.read_from.get(name, (name,))

    @property
    def numeric_names(self) -> list[str]:
        return self._catalogue.numeric_names

    @property
    def outcomes(self) -> set[str]:
        return self._catalogue.outcomes

    def parts(self, name: str) -> set[str]:
        return self._catalogue.parts(name)

    def has(self, name: str) -> bool:
        """Whether a column is there with some value, even if it is ambiguous."""
        if name == "patient":
            return self._names_patients or self._eyes.sides is not None
        source = self._catalogue.others.get(name)
        if source is None:
            return name in self._catalogue.canonical
        is_barred = source.refusal or (source.is_private and not source.meaning.tentative)
        return not is_barred and bool(source.cells.filled.any())

    def resolve(self, name: str, *, measured: bool = False) -> str:
        """The column that a user means by a canonical name or a header."""
        return self._catalogue.resolve(name, measured=measured)

    def default_predictors(self, target_column: str) -> list[str]:
        """The file's own numeric columns that are known before surgery, in the file's order."""
        return self._catalogue.default_predictors(target_column)

    def unfiltered(self, names: Sequence[str]) -> dict[str, np.ndarray]:
        """Every eye's value in those of the columns that are there. A bad value is missing."""
        fields = {name: self._field(name) for name in names if self.has(name)}
        return {name: field.values for name, field in fields.items() if not field.ambiguity}

    def select(
        self,
        numbers: Sequence[str],
        labels: Sequence[str] = (),
        optional: Sequence[str] = (),
        *,
        may_be_empty: Sequence[str] = (),
        text_type: type = str,
        new_eyes: bool = False,
    ) -> Selection:
        """The eyes that meet the settings and have all of `numbers` and `labels`.

        A bad value in an `optional` column is taken as missing. The numbers in `may_be_empty` can
        be absent too, but never wrong. `new_eyes` are each to get a prediction, so they may repeat.

        Text comes as arrays of `text_type`. For a DataFrame, `object` saves two conversions.
        """
        catalogue, rows, sides = self._catalogue, self._eyes.rows, self._eyes.sides
        needed = {name: catalogue.numbers(self.resolve(name, measured=True)) for name in numbers}
        for name in labels:
            if name not in (*needed, "patient"):
                is_number = name in optional and catalogue.is_numeric(name)
                read = catalogue.numbers if is_number else catalogue.labels
                needed[name] = read(self.resolve(name))

        present = (name for name in may_be_empty if self.has(name) and name not in needed)
        valid = {name: catalogue.numbers(self.resolve(name)) for name in present}

        tally = Tally(rows, sides)
        self._leave_out_overlong(tally)
        for each in self._gathered.criteria:
            tally.leave_out(each.step, each.failing, faulty=each.is_fault, always=each.is_chosen)
        checked = self._apply_acuity(tally) | self._apply_where(tally)
        used = [*needed, *may_be_empty]
        if not screening.ABOUT_THE_IMPLANT.isdisjoint(used):
            screening.leave_out_altered(catalogue, [*checked, *needed], tally, new_eyes=new_eyes)
        screening.check_depth(catalogue, used, tally)
        tally.notices += [field.notice for field in (needed | valid).values() if field.notice]
        considered = tally.kept.copy()
        required = [*checked.items(), *needed.items()]
        self._leave_out_invalid(tally, [*required, *valid.items()])
        missing = by_cause((name, field.missing) for name, field in required)
        tally.leave_out("with every needed value", missing, "missing ", faulty=True)
        if numbers and not new_eyes:
            screening.leave_out_copies(catalogue, needed | valid, tally)
        self._keep_one_eye(tally)

        fields = needed | valid
        fields |= self._optional_fields([name for name in optional if name not in fields], tally)
        patients = self._patients[tally.kept]
        if not new_eyes:
            patients = screening.patients_by_biometry(catalogue, patients, rows, tally)
        eyes = {
            "row": rows[tally.kept],
            "patient": renumbered(patients) + 1,
            **({} if sides is None else {"eye": sides[tally.kept]}),
        }
        is_whole = tally.kept.all()
        for name, field in fields.items():
            values = field.values.copy() if is_whole else field.values[tally.kept]
            eyes[name] = values.astype(float if values.dtype.kind == "f" else text_type, copy=False)
        counts = [(name, int((f.missing & considered).sum())) for name, f in fields.items()]
        missing_counts = pd.DataFrame(counts, columns=["column", "missing"])
        return Selection(eyes, tally, tally.excluded(), tally.flow(), missing_counts, tally.notices)

    def _leave_out_overlong(self, tally: Tally) -> None:
        if self._overlong.any() and not self._settings.exclude_invalid:
            raise InputError(
                "There are more cells than headers in "
                f"{row_list(self._eyes.rows[self._overlong])}, "
                "so values may stand under the wrong header. A decimal comma or a comma in a text "
                "does this. Correct the file, or leave those eyes out with --exclude-invalid."
            )
        causes = {"more cells than headers": self._overlong}
        tally.leave_out("with regular rows", causes, faulty=True)

    def _apply_acuity(self, tally: Tally) -> dict[str, CheckedField]:
        """Leave out the eyes that see too poorly. Returns the acuity, which the others need."""
        wanted = self._settings.min_acuity
        if wanted is None:
            return {}
        least = least_acuity(wanted, self._settings.acuity_scale)
        if not self.has(ACUITY):
            if not self._gathered.is_lenient:
                raise InputError(
                    "--min-acuity needs a corrected acuity from after surgery, and finds none. "
                    "Name its column with --column cdva=HEADER."
                )
            tally.notices.append("--min-acuity is passed over: these eyes have no acuity.")
            return {}
        acuity = self._catalogue.numbers(self.resolve(ACUITY))
        # Half a letter of slack makes 0.3 logMAR, 0.5 and 20/40 one line of the chart.
        failing = {f"acuity worse than {wanted}": acuity.values > least + LETTER / 2}
        if (acuity.missing & tally.kept).any():
            failing["no acuity"] = acuity.missing
        tally.leave_out(f"with a corrected acuity of {wanted} or better", failing, always=True)
        return {ACUITY: acuity}

    def _apply_where(self, tally: Tally) -> dict[str, CheckedField]:
        """Leave out the eyes that fail --where. Returns the gaps that leave others undecided."""
        if not (self._settings.where or "").strip():
            return {}
        where = Filter(str(self._settings.where), self._catalogue, self._settings.date_order)
        tally.notices += dict.fromkeys(where.notices)
        if ACUITY in where.fields:
            tally.notices.append("--where compares cdva in logMAR, where lower is better.")
        for words, failed in where.failed:
            which = f" ({words})" if len(where.failed) > 1 else ""
            tally.leave_out(f"with {words}", {f"does not meet --where{which}": failed}, always=True)
        return {
            name: CheckedField(
                np.where(where.undecided & (field.missing | field.invalid), np.nan, 0),
                field.headers,
                tuple(replace(f, where=f.where & where.undecided) for f in field.faults),
            )
            for name, field in where.fields.items()
        }

    def _leave_out_invalid(self, tally: Tally, fields: list[tuple[str, CheckedField]]) -> None:
        lines = self._describe(tally, [fault for _, field in fields for fault in field.faults])
        if lines and not self._settings.exclude_invalid:
            raise InputError(
                "\n  ".join(["Some values are unreadable or impossible:", *lines])
                + "\nCorrect them, or leave those eyes out with --exclude-invalid."
            )
        invalid = by_cause((name, field.invalid) for name, field in fields)
        tally.leave_out("with valid values", invalid, "invalid ", faulty=True)

    def _keep_one_eye(self, tally: Tally) -> None:
        if self._settings.one_eye is None:
            return
        if not self.has("patient"):
            raise InputError(
                "--one-eye needs to know whose eyes they are. Name the column that identifies "
                "patients with --column patient=HEADER."
            )
        second = second_eyes(
            self._patients, tally.kept, self._settings.one_eye, self._settings.seed
        )
        tally.leave_out("one eye of each patient", {"the patient's other eye is used": second})

    def _optional_fields(self, names: list[str], tally: Tally) -> dict[str, CheckedField]:
        fields, ambiguities = {}, []
        for name in names:
            if name == "patient" or not self.has(name):
                continue
            field = self._field(name)
            if field.ambiguity:
                ambiguities.append(field.ambiguity)
            else:
                fields[name] = field
        tally.notices += dict.fromkeys(ambiguities)
        if lines := self._describe(tally, [f for field in fields.values() for f in field.faults]):
            tally.notices.append(f"Taken as missing: {'; '.join(lines)}.")
        return fields

    def _field(self, name: str) -> CheckedField:
        catalogue = self._catalogue
        return catalogue.numbers(name) if catalogue.is_numeric(name) else catalogue.labels(name)

    def _describe(self, tally: Tally, faults: list[CellFault]) -> list[str]:
        return tally.describe(faults, self._is_personal, self._gathered.place)

    def _is_personal(self, header: str, text: str) -> bool:
        """Whether a faulty cell may be a date of birth, or shares a word with an identifier."""
        age = self._catalogue.canonical.get("age")
        if age and header in age.headers and re.match(r"\d{4}", text):
            return True
        if parse_number(text) is not None and not (text.isdecimal() and len(text) >= 5):
            return False
        return any(word in self._personal_words for word in _WORD.findall(folded(text)))

    @cached_property
    def _personal_words(self) -> set[str]:
        private = self._gathered.private_columns
        texts = (" ".join(source.cells.distinct[1]) for source in private)
        return {word for text in texts for word in _WORD.findall(folded(text))}

    def _repeated_eyes(self) -> list[str]:
        eye = self._catalogue.canonical.get("eye")
        if not self._names_patients or eye is None or eye.ambiguity or self._gathered.has_merged:
            return []
        slots = 2 * self._patients + (eye.values == "OS")
        named = ~eye.missing & ~eye.invalid
        repeated = named & (np.bincount(slots, weights=named)[slots] > 1)
        if not repeated.any():
            return []
        return [
            f"One eye of one patient appears more than once, in "
            f"{row_list(self._eyes.rows[repeated])}. Each row counts as an eye."
        ]
