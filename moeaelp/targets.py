"""What is predicted: the columns it needs, what was observed, and how a position becomes it."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from pydantic import BaseModel, ConfigDict

from moeaelp.arrays import Bools, Eyes, Floats
from moeaelp.cohort.columns import COLUMNS
from moeaelp.errors import InputError
from moeaelp.optics.corrected import CorrectedEye, Correction
from moeaelp.optics.corrections import ClosedFormula
from moeaelp.optics.formulas import FORMULAS
from moeaelp.optics.formulas.castrop import castrop_optics
from moeaelp.optics.implants import LensDesign
from moeaelp.optics.interface import TYPICAL_POSITION, EyeModel, Optics
from moeaelp.optics.thick import ThickEye
from moeaelp.optics.thin import THIN

if TYPE_CHECKING:
    from moeaelp.cohort.table import Cohort

REFRACTION = "refraction"
BACK_CALCULATED = "back-calculated-elp"
MEASURED_POSITIONS = ("elp", "postop_acd")
PAPER_TARGETS = ("elp", REFRACTION, BACK_CALCULATED)  # whose default predictors are the paper's
PAPER_PREDICTORS = (
    *("age", "sex", "al", "lt", "cct", "aqd"),
    *("r_front", "r_back", "ata_width", "ata_depth"),
)
# The surgeon chooses these from a predicted position, so they cannot help to predict one.
CHOSEN_FROM_POSITION = ("iol_power", "target_refraction")
# D/mm. Below it, a quarter dioptre of noise moves the back-calculated lens by over 1 mm.
LEAST_SLOPE = 0.25


class Saved(BaseModel):
    """A part of a model, which is stored as plain JSON and checked when it is read."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class OpticsChoice(Saved):
    """`name` is an `--optics`, a formula's, or "supplied" for the predictions in `column`.

    A `learned` optics gets its `correction` from the training eyes, before any position is fitted.
    """

    name: str = "thin"
    measured: tuple[str, ...] = ()  # which of r_back and cct are read from the eyes
    design: LensDesign | None = None
    pupil: float | None = None
    column: str | None = None
    learned: bool = False
    correction: Correction | None = None

    @property
    def awaits_learning(self) -> bool:
        return self.learned and self.correction is None

    def build(self) -> Optics:
        plain = self.build_plain()
        if self.learned and isinstance(plain, EyeModel):
            return CorrectedEye(self.name, plain, self.correction)
        return plain

    def build_plain(self) -> Optics:
        """The optics without its correction."""
        design = self.design or LensDesign()
        if self.name == "raytrace" and self.pupil:
            from moeaelp.optics.raytrace import RayTrace

            return RayTrace(design, self.pupil, measured=self.measured)
        if self.name == "thick":
            return ThickEye(design, measured=self.measured)
        if self.name == "supplied" and self.column:
            return ClosedFormula(self.column)
        if self.name == "castrop":
            return castrop_optics("r_back" in self.measured)
        return THIN if self.name in ("thin", "fitted") else FORMULAS[self.name].optics


FITTED_OPTICS = OpticsChoice(name="fitted", learned=True)


class Target(Saved):
    """`name` is refraction, back-calculated-elp, or a column that is predicted as it stands."""

    name: str
    optics: OpticsChoice | None = None
    train_on: str | None = None

    @cached_property
    def built_optics(self) -> Optics:
        if self.optics is None:
            raise TypeError(f"The target {self.name} has no optics.")
        return self.optics.build()

    @property
    def _eye_model(self) -> EyeModel:
        if not isinstance(self.built_optics, EyeModel):
            raise TypeError(f"{self.built_optics.name} has no lens position.")
        return self.built_optics

    @property
    def is_refraction(self) -> bool:
        """Whether a position passes through the optics to give the outcome."""
        return self.name == REFRACTION and self.optics is not None

    @property
    def is_lens_position(self) -> bool:
        """Whether what a method predicts for this target is where the lens sits."""
        return self.name in (REFRACTION, BACK_CALCULATED, *MEASURED_POSITIONS)

    @property
    def label(self) -> str:
        if self.name == BACK_CALCULATED:
            return "Back-calculated lens position"
        return COLUMNS[self.name].label if self.name in COLUMNS else self.name

    @property
    def unit(self) -> str:
        if self.name == BACK_CALCULATED:
            return "mm"
        return COLUMNS[self.name].unit if self.name in COLUMNS else ""

    @property
    def needs(self) -> tuple[str, ...]:
        if self.optics is None:
            return (self.name,)
        measured = (self.train_on,) if self.train_on else ()
        return (REFRACTION, "iol_power", *self.built_optics.needs, *measured)

    def describe_optics(self) -> str:
        if self.optics is not None:
            return self.built_optics.describe()
        if self.is_lens_position:
            return "none: a measured position gives no refraction or power without a fitted offset"
        return "none"

    def with_optics(self, optics: OpticsChoice) -> "Target":
        return Target(name=self.name, optics=optics)

    def with_optics_to_learn(self) -> "Target":
        """A refraction's optics, with a correction to be learned. The thin lens becomes fitted."""
        if not self.is_refraction or self.optics is None:
            return self
        optics = FITTED_OPTICS
        if self.optics.name in ("thick", "raytrace"):
            optics = self.optics.model_copy(update={"learned": True})
        return Target(name=self.name, optics=optics, train_on=self.train_on)

    def before_learning(self) -> "Target":
        """This target without the numbers that its optics has learned."""
        optics = self.optics and self.optics.model_copy(update={"correction": None})
        return Target(name=self.name, optics=optics, train_on=self.train_on)

    def for_training(self) -> "Target":
        return Target(name=self.train_on) if self.train_on else self

    def observed(self, eyes: Eyes) -> Floats:
        return self.position(eyes) if self.name == BACK_CALCULATED else eyes[self.name]

    def position(self, eyes: Eyes) -> Floats:
        """The position that would have predicted each eye exactly; NaN where none is known."""
        if self.optics is None:
            return eyes[self.name]
        return np.where(self._is_stable(eyes), self._back_calculated(eyes), np.nan)

    def outcome(self, eyes: Eyes, position: Floats) -> Floats:
        if not self.is_refraction:
            return position
        return self.built_optics.refraction(eyes, position, eyes["iol_power"])

    def slope(self, eyes: Eyes, position: Floats) -> Floats:
        """The derivative of `outcome`."""
        if not self.is_refraction:
            return np.ones_like(position)
        return self.built_optics.slope(eyes, position, eyes["iol_power"])

    def typical_slope(self, eyes: Eyes) -> Floats:
        """`slope` where a lens usually sits: how much a millimetre matters in each eye."""
        return self.slope(eyes, _typical(eyes))

    def ratio(self, eyes: Eyes, position: Floats) -> Floats | None:
        """`outcome` near `position` in the form that the search takes; None where it is linear."""
        if not self.is_refraction:
            return None
        return self._eye_model.ratio(eyes, eyes["iol_power"], position)

    def unusable(self, eyes: Eyes) -> dict[str, Bools]:
        """The eyes that cannot be scored on this target, by reason."""
        if self.optics is None:
            return {}
        traced = self.built_optics.refraction(eyes, _typical(eyes), eyes["iol_power"])
        no_solution = ~np.isfinite(traced)
        reason = "a ray misses a surface, or the power is outside the lens table"
        if self.is_refraction:
            return {reason: no_solution}
        return {reason: no_solution} | {
            reason: mask & ~no_solution for reason, mask in self.without_position(eyes).items()
        }

    def without_position(self, eyes: Eyes) -> dict[str, Bools]:
        """The eyes whose position cannot be back-calculated, by reason."""
        stable = self._is_stable(eyes)
        return {
            "the lens power is too near 0 for a stable back-calculated position": ~stable,
            "no lens position explains the refraction": stable
            & np.isnan(self._back_calculated(eyes)),
        }

    def _back_calculated(self, eyes: Eyes) -> Floats:
        return self._eye_model.position(eyes, eyes["iol_power"], eyes[REFRACTION])

    def _is_stable(self, eyes: Eyes) -> Bools:
        slope = self.built_optics.slope(eyes, _typical(eyes), eyes["iol_power"])
        return np.abs(slope) >= LEAST_SLOPE


def _typical(eyes: Eyes) -> Floats:
    return np.full(len(next(iter(eyes.values()))), TYPICAL_POSITION)


def choose_target(
    cohort: "Cohort",
    name: str | None,
    optics: OpticsChoice | None = None,
    train_on: str | None = None,
) -> Target:
    """The target that a user's `name` stands for in this cohort, or the default one."""
    if name is None:
        name = "elp" if cohort.has("elp") and not (optics or train_on) else REFRACTION
        if not cohort.has(name):
            try:
                cohort.resolve(name)
            except InputError as error:
                raise InputError(
                    f"There is nothing to predict: no measured elp, and no refraction. {error} "
                    "To predict another column, name it with --target."
                ) from None
    if name != BACK_CALCULATED:
        name = cohort.resolve(name)
    if train_on and name != REFRACTION:
        raise InputError("--train-on goes with --target refraction.")
    if name == BACK_CALCULATED and optics and optics.name == FITTED_OPTICS.name:
        raise InputError(
            "--optics fitted goes with --target refraction: a back-calculated position needs an "
            "optics that is fixed beforehand."
        )
    if name in (REFRACTION, BACK_CALCULATED):
        return Target(name=name, optics=optics or OpticsChoice(), train_on=train_on)
    if optics:
        message = f"--optics has no part in predicting {name}."
        if name in MEASURED_POSITIONS:
            message += f" To score it in refraction, give --target refraction --train-on {name}."
        raise InputError(message)
    return Target(name=name)


def needed_columns(cohort: "Cohort", target_name: str | None) -> list[str]:
    return [cohort.resolve(name) for name in choose_target(cohort, target_name).needs]


def default_predictors(cohort: "Cohort", target: Target) -> list[str]:
    if target.name in PAPER_TARGETS:
        names = [n if n != "aqd" or cohort.has(n) else "acd" for n in PAPER_PREDICTORS]
        return [name for name in names if cohort.has(name)]
    barred = CHOSEN_FROM_POSITION if target.is_lens_position else ()
    return [name for name in cohort.default_predictors(target.name) if name not in barred]
