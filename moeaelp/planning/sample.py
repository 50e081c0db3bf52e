"""The eyes on which an analysis runs, with the account of how they were chosen."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypedDict

import numpy as np
import pandas as pd

from moeaelp.arrays import Bools, Eyes, Floats, take
from moeaelp.cohort.eyes.lenses import lens_key
from moeaelp.cohort.eyes.selection import Tally
from moeaelp.cohort.table import Cohort
from moeaelp.cohort.wording import counted
from moeaelp.methods.rules import LENS, LensColumn
from moeaelp.planning.description import background_of, description_tables, refraction_label
from moeaelp.runs.manifests import TargetFacts
from moeaelp.targets import REFRACTION, Target

# Errors are shown against these wherever the cohort has them.
BIOMETRY = ("al", "r_front", "acd")
_MOST_A_CONSTANTS = 10


@dataclass(frozen=True)
class Sample:
    eyes: Eyes
    tally: Tally
    headers: pd.DataFrame
    missing: pd.DataFrame
    unmatched: pd.DataFrame
    notices: list[str]
    simulated: bool
    background: Eyes  # of every eye that was read

    @classmethod
    def of(
        cls,
        cohort: Cohort,
        numbers: Iterable[str],
        labels: Sequence[str] = (),
        optional: Iterable[str] = (),
        lens_column: str | None = None,
        may_be_empty: Sequence[str] = (),
        new_eyes: bool = False,
    ) -> "Sample":
        """With `lens_column`, every eye needs a lens model, which is then under `iol_model`."""
        if lens_column == LENS:
            labels = [*labels, LENS]
        elif lens_column:
            numbers = [*numbers, lens_column]
        chosen = cohort.select(
            list(dict.fromkeys(numbers)),
            labels,
            list(optional),
            may_be_empty=may_be_empty,
            new_eyes=new_eyes,
        )
        eyes = chosen.eyes
        if lens_column:
            eyes = eyes | {LENS: lens_labels(eyes, lens_column)}
        notices = [*cohort.notices, *chosen.notices]
        read = cohort.headers, chosen.missing, cohort.unmatched
        return cls(eyes, chosen.tally, *read, notices, cohort.simulated, background_of(cohort))

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        excluded, flow = self.tally.excluded(), self.tally.flow()
        return {
            "headers": self.headers,
            "excluded": excluded,
            "flow": flow,
            "missing": self.missing,
            **({"unmatched": self.unmatched} if len(self.unmatched) else {}),
            **description_tables(self.eyes, self.background, self.tally.kept, self.headers),
        }

    @property
    def size(self) -> int:
        return len(self.eyes["row"])

    def missed_targets(self, target: Target) -> Floats:
        """Each eye's refraction minus the one aimed for; NaN if unknown, or for another outcome."""
        if target.name != REFRACTION or "target_refraction" not in self.background:
            return np.full(self.size, np.nan)
        return self.eyes[REFRACTION] - self.background["target_refraction"][self.tally.kept]

    def losses(self) -> str:
        """Sentences that explain a shortage: eyes left out, or many eyes for each patient."""
        text = ""
        reasons = self.tally.excluded()["reason"].value_counts().head(3)
        if len(reasons):
            text += (
                f" Eyes left out: {'; '.join(f'{n:,} for {why}' for why, n in reasons.items())}."
            )
        patients = len(np.unique(self.eyes["patient"]))
        if 2 * patients < self.size:
            text += f" The {self.size:,} eyes belong to {counted(patients, 'patient')}."
        return text

    def without(self, reasons: Mapping[str, Bools], step: str) -> "Sample":
        """Leaves out the eyes that each reason marks."""
        reasons = {reason: mask for reason, mask in reasons.items() if mask.any()}
        if not reasons:
            return self
        tally = self.tally.without(step, reasons)
        eyes = take(self.eyes, tally.kept[self.tally.kept])
        return replace(self, eyes=eyes, tally=tally, notices=self.notices + tally.notices)

    def digest(self) -> str:
        """A hash of everything that was read from the eyes in use."""
        digest = hashlib.sha256()
        for name, values in sorted(self.eyes.items()):
            text = values.dtype.kind in "UO"
            digest.update(name.encode())
            digest.update("\0".join(values.tolist()).encode() if text else values.tobytes())
        return digest.hexdigest()


def row_table(eyes: Eyes, index: np.ndarray | slice = slice(None)) -> pd.DataFrame:
    """What names an eye in every output: its row and, where a row holds two, its side."""
    return pd.DataFrame({name: eyes[name][index] for name in ("row", "eye") if name in eyes})


def find_lens_column(cohort: Cohort) -> LensColumn | None:
    """What tells one lens model from another: its name or, failing that, a few A constants."""
    if cohort.has(LENS):
        return LENS
    kinds, is_complete = _a_constants(cohort)
    # With a single A constant, needing the column would only lose the eyes that lack it.
    is_useful = 1 < kinds <= _MOST_A_CONSTANTS or (kinds == 1 and is_complete)
    return "a_constant" if is_useful else None


def has_a_constant_by_eye(cohort: Cohort) -> bool:
    """Whether A constants are all that is known of the lenses, and too many to stand for models."""
    return not cohort.has(LENS) and _a_constants(cohort)[0] > _MOST_A_CONSTANTS


def _a_constants(cohort: Cohort) -> tuple[int, bool]:
    """How many different ones there are, and whether every eye has one."""
    if not cohort.has("a_constant"):
        return 0, False
    values = cohort.select((), optional=["a_constant"]).eyes.get("a_constant", np.empty(0))
    return len(np.unique(values[values > 0])), bool((values > 0).all())


def lens_labels(eyes: Eyes, lens_column: str) -> np.ndarray:
    if lens_column == LENS:
        return eyes[LENS]
    values, which = np.unique(eyes[lens_column], return_inverse=True)
    return np.array([f"A {value:g}" for value in values])[which]


def match_lenses(labels: np.ndarray, known: Collection[str]) -> np.ndarray:
    """`labels`, spelt as in `known` wherever the reader would take the two for one lens."""
    spelling = {lens_key(name): name for name in known}
    names, which = np.unique(labels, return_inverse=True)
    return np.array(
        [name if name in known else spelling.get(lens_key(name), name) for name in names]
    )[which]


class CohortFacts(TypedDict):
    simulated: bool
    eyes: int
    patients: int
    target: TargetFacts
    methods: list[str]


def about(sample: Sample, target: Target, methods: Sequence[str]) -> CohortFacts:
    """The manifest's fields on who was studied, and for what."""
    return CohortFacts(
        simulated=sample.simulated,
        eyes=sample.size,
        patients=len(np.unique(sample.eyes["patient"])),
        target=TargetFacts(
            name=target.name,
            label=refraction_label(sample.headers) if target.name == REFRACTION else target.label,
            unit=target.unit,
            optics=target.describe_optics(),
            train_on=target.train_on,
            front_unit=target.for_training().unit,
        ),
        methods=list(methods),
    )
