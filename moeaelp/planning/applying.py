"""Getting a saved equation or a fixed formula ready for a cohort's eyes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from moeaelp.arrays import Bools, Eyes
from moeaelp.cohort.table import Cohort
from moeaelp.cohort.wording import listed, quoted, row_list
from moeaelp.errors import InputError
from moeaelp.methods.equation import Equation
from moeaelp.methods.fixed import formula_model
from moeaelp.methods.model import Model
from moeaelp.methods.rules import LENS
from moeaelp.methods.uncertainty.cautions import FITTED_TO_SPHERES
from moeaelp.notices import Public
from moeaelp.optics.formulas import FORMULAS, own_constants
from moeaelp.optics.published_lenses import PUBLISHED_LENSES, published_constants
from moeaelp.planning.sample import lens_labels, match_lenses
from moeaelp.planning.saved_constants import (
    SURGEON,
    UNNAMED_LENS,
    NoConstants,
    Owner,
    load_constants,
    per_lens,
)
from moeaelp.settings.cohort_reading import USUAL_INDEX
from moeaelp.settings.commands import ApplySettings
from moeaelp.targets import Target

POOLED = "pooled"
_NOT_FORCED = Owner("")


@dataclass(frozen=True)
class Applied:
    """A model, with what it must know of each eye's lens and surgeon."""

    model: Model
    # Those for whom it has numbers. With none, it takes every eye alike.
    owners: tuple[Owner, ...] = ()
    lens_column: str | None = None
    forced: Owner = _NOT_FORCED  # what the user says of every eye
    notices: list[str] = field(default_factory=list)
    origin: str = ""  # of a formula's constants

    @property
    def lenses(self) -> list[str]:
        return list(dict.fromkeys(own.lens for own in self.owners if own.lens != UNNAMED_LENS))

    @property
    def surgeons(self) -> list[str]:
        return list(dict.fromkeys(own.surgeon for own in self.owners if own.surgeon))

    @property
    def choices(self) -> str:
        return f"Choose one with --iol-model: {quoted([*self.lenses, POOLED])}."

    @property
    def _surgeon_choices(self) -> str:
        return f"Choose one with --surgeon: {quoted(self.surgeons)}."

    def lens_needs(self, cohort: Cohort) -> tuple[list[str], list[str]]:
        """The numbers and the labels that tell whose constants each eye takes."""
        column = self.lens_column or LENS
        needed = [column] if self.lenses and not self.forced.lens and cohort.has(column) else []
        if self.surgeons and not self.forced.surgeon and cohort.has(SURGEON):
            needed.append(SURGEON)
        numbers = [name for name in needed if name == "a_constant"]
        return numbers, [name for name in needed if name not in numbers]

    def with_lenses(self, eyes: Eyes) -> Eyes:
        """`eyes` with each lens named as the model names it. An unknown lens is refused."""
        eyes, is_unknown = self.with_known_lenses(eyes)
        if is_unknown.any():
            raise self.refusal(eyes, is_unknown)
        return eyes

    def with_known_lenses(self, eyes: Eyes) -> tuple[Eyes, Bools]:
        """As `with_lenses`, but marking the eyes for which the model has no number."""
        if not (self.lenses or self.surgeons):
            return eyes, np.zeros(len(eyes["row"]), dtype=bool)
        labels = self._lens_of(eyes)
        if self.surgeons:
            pairs = zip(labels.tolist(), self._surgeon_of(eyes).tolist(), strict=True)
            labels = np.array([Owner(*pair).label for pair in pairs])
        known = [POOLED, *(own.label for own in self.owners)]
        return {**eyes, LENS: labels}, ~np.isin(labels, known)

    def refusal(self, eyes: Eyes, is_unknown: Bools) -> InputError:
        unknown = quoted(np.unique(eyes[LENS][is_unknown]).tolist())
        advice = self.choices
        if self.surgeons:
            advice = f"There are constants for {quoted([own.label for own in self.owners])}."
        return InputError(f"There is no intercept or constant for {unknown}. {advice}")

    def _lens_of(self, eyes: Eyes) -> np.ndarray:
        column, lenses = self.lens_column or LENS, self.lenses
        if self.forced.lens and lenses:
            labels = np.full(len(eyes["row"]), self.forced.lens)
        elif column in eyes and lenses:
            labels = lens_labels(eyes, column)
        elif len(lenses) > 1:
            raise InputError(f"The cohort does not say which lens each eye has. {self.choices}")
        else:
            labels = np.full(len(eyes["row"]), lenses[0] if lenses else UNNAMED_LENS)
            self.notices.extend(
                f"No lens is named, so every eye is taken to have {lens}." for lens in lenses
            )
        return match_lenses(labels, [*lenses, POOLED])

    def _surgeon_of(self, eyes: Eyes) -> np.ndarray:
        if SURGEON in eyes and not self.forced.surgeon:
            return match_lenses(eyes[SURGEON], self.surgeons)
        if not self.forced.surgeon and len(self.surgeons) > 1:
            raise InputError(
                f"The constants are by surgeon, and no surgeon is named. {self._surgeon_choices}"
            )
        chosen = np.full(len(eyes["row"]), self.forced.surgeon or self.surgeons[0])
        return match_lenses(chosen, self.surgeons)


def forced_owner(settings: ApplySettings) -> Owner:
    return Owner(settings.iol_model or "", settings.surgeon or "")


def apply_equation(equation: Equation, cohort: Cohort, settings: ApplySettings) -> Applied:
    check_index(equation.keratometric_index, cohort, "The equation was")
    if "a_constant" in equation.model.needs and settings.iol_model not in (None, POOLED):
        raise InputError(
            "This equation reads each eye's a_constant, which --iol-model cannot change. Put the "
            f"other lens's name and A constant in the file, or give --iol-model {POOLED}."
        )
    notices: list[str] = []
    if equation.simulated:
        notices.append(Public("This equation was fitted to simulated eyes."))
    if equation.is_of_spheres:
        notices.append(Public(FITTED_TO_SPHERES))
    owners = tuple(map(Owner, equation.lenses))
    applied = Applied(equation.model, owners, equation.lens_column, forced_owner(settings), notices)
    return _with_lenses_checked(applied, cohort)


def check_one_lens(applied: Applied, cohort: Cohort) -> None:
    """Refuses a cohort of several lenses for a model that was fitted to one, unnamed."""
    if applied.lenses or applied.forced.lens or "a_constant" in applied.model.needs:
        return
    if len(lenses := _lenses(cohort)) > 1:
        raise InputError(
            f"This was fitted to eyes that named no lens, so it cannot tell {quoted(lenses)} "
            f"apart. Keep the eyes with its own lens, by --where, or give --iol-model {POOLED} to "
            "treat every eye as having that lens."
        )


def check_index(fitted: float | None, cohort: Cohort, what: str) -> None:
    """Refuses to assume the usual index for a model fitted at another: that can cost over 1 D."""
    if cohort.assumes_index and fitted not in (None, USUAL_INDEX):
        raise InputError(
            f"{what} fitted to K at the index {fitted:g}. Give --keratometric-index {fitted:g} "
            "if this file is from such a device too, or else its own index."
        )


def _with_lenses_checked(applied: Applied, cohort: Cohort) -> Applied:
    """Refuses, or warns, when the cohort names its lenses in a way that the model cannot use."""
    told = [name for name in (LENS, "a_constant") if cohort.has(name)]
    if applied.lenses:
        if told and not applied.forced.lens and applied.lens_column not in told:
            raise InputError(
                f"Lenses were told apart by {applied.lens_column}, and this cohort has only "
                f"{told[0]}. {applied.choices}"
            )
    elif (told or applied.forced.lens) and "a_constant" not in applied.model.needs:
        applied.notices.append(
            "This was fitted to eyes that named no lens, so it treats every lens as the one that "
            "they had. For any other lens, its predictions are wrong."
        )
    return applied


def apply_formula(
    name: str,
    target: Target,
    cohort: Cohort,
    constants: Any,
    *,
    forced: Owner = _NOT_FORCED,
    will_optimise: bool = False,
    beside: Sequence[str] = (),
) -> Applied:
    """`constants` are values or saved ones. Failing those, they come from the cohort's A constants
    or the published table. `beside` names every formula that shares `constants`."""
    formula = FORMULAS[name]
    lenses = [forced.lens] if forced.lens else _lenses(cohort)

    def ready(
        given: Mapping[Owner, Mapping[str, float]],
        origin: str,
        notices: Sequence[str] = (),
        column: str = LENS,
        reads_a: bool = False,
    ) -> Applied:
        model = formula_model(name, target, per_lens(name, given), reads_a)
        # What is said of where the constants came from is untrue once they are optimised.
        said = [] if will_optimise else list(notices)
        return Applied(model, tuple(given), column, forced, said, origin)

    if not isinstance(constants, dict):
        saved = load_constants(constants)
        check_index(saved.keratometric_index, cohort, "The constants were")
        column = _column_naming({own.lens for own in saved.of(name)}, cohort)
        return _with_lenses_checked(ready(saved.of(name), "saved", column=column), cohort)
    given = own_constants(name, constants, beside)
    for_all = {Owner(UNNAMED_LENS): given}
    if name == "haigis" and len(given.keys() & {"a1", "a2"}) == 1:
        raise InputError("Give both of Haigis's a1 and a2, or neither: they only work as a pair.")
    unsaid = {k: v for k, v in formula.starting_constants(given).items() if k not in given}
    by_default = listed(f"{key} = {value:g}" for key, value in unsaid.items())
    defaults = [f"{name} takes {by_default} by default."] if unsaid else []
    converted = (
        f"{name}'s {formula.main} is converted from the A constant, which is only a starting "
        "value. `moeaelp constants` optimises it."
    )
    if formula.main in given or ("A" in given and formula.from_a):
        is_own = formula.main in given
        notices = defaults if is_own else [converted]
        if len(lenses) > 1:
            notices.append(f"One set of constants serves {quoted(lenses)}.")
        return ready(for_all, "given" if is_own else "converted from A", notices)
    if formula.main == "H" and "C" in given:
        return ready(for_all, "given", defaults)

    published = {Owner(lens): own for lens in lenses if (own := published_constants(lens, name))}
    has_a = cohort.has("a_constant") and formula.from_a and not forced.lens
    if len(published) == len(lenses):
        use_table = not (has_a and formula.main == "A")
    else:
        use_table = not (has_a or will_optimise)  # the other lenses are then unknown
    if use_table and published and formula.from_a and not given:
        in_table = listed(own.lens for own in published)
        return ready(published, "ULIB", [f"{name} takes ULIB's constants for {in_table}."])
    if has_a and formula.main == "A":
        return ready(for_all, "the file", reads_a=True)
    if has_a:
        return ready(for_all, "converted from A", [converted], reads_a=True)
    if will_optimise:
        return ready(for_all, "")
    example = ",".join(f"{k}={v:.3f}" for k, v in formula.starting_constants({}).items())
    table = f", or a lens in the published table ({listed(PUBLISHED_LENSES)}) as --iol-model"
    raise NoConstants(
        f"{name} needs your lens's constants, in the form --constants {example}"
        f"{table if formula.from_a else ''}."
    )


def _lenses(cohort: Cohort) -> list[str]:
    labels = cohort.select((), optional=[LENS]).eyes.get(LENS, ())
    return [lens for lens in np.unique(labels).tolist() if lens]


def _column_naming(lenses: Collection[str], cohort: Cohort) -> str:
    """The cohort's column in which to look up saved lenses: their names, or their A constants."""
    if not cohort.has("a_constant"):
        return LENS
    eyes = cohort.select((), optional=["a_constant"]).eyes
    is_known = "a_constant" in eyes and np.isin(lens_labels(eyes, "a_constant"), list(lenses)).any()
    return "a_constant" if is_known or not cohort.has(LENS) else LENS


def check_formula(name: str, target: Target) -> None:
    if not (target.is_refraction or (target.is_lens_position and FORMULAS[name].has_position)):
        raise InputError(f"{name} does not predict {target.name}.")


def check_constants_are_used(
    constants: object, formulas: Sequence[str], option: str = "--constants"
) -> None:
    if not isinstance(constants, dict):
        return  # saved ones may be for other formulas too
    used = {key for name in formulas for key in FORMULAS[name].keys}
    if unused := [key for key in constants if key not in used]:
        chosen = listed(formulas) or "no formula"
        raise InputError(f"{option} gives {listed(unused)}, which is no constant of {chosen}.")


def cautions(eyes: Eyes, methods: Sequence[str]) -> list[str]:
    found = (FORMULAS[name].caution for name in methods if name in FORMULAS)
    marked = ((text, applies(eyes)) for text, applies in filter(None, found))
    return [f"In {row_list(eyes['row'][mask])}, {text}." for text, mask in marked if mask.any()]
