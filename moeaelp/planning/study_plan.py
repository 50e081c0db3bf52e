"""From settings and a cohort to what will be fitted, on which columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from moeaelp.arrays import Eyes
from moeaelp.cohort.table import Cohort
from moeaelp.cohort.wording import listed, row_list
from moeaelp.errors import InputError
from moeaelp.methods.families import build_families
from moeaelp.methods.fixed import supplied_name
from moeaelp.methods.method import Method
from moeaelp.methods.model import Model
from moeaelp.methods.rules import LENS, LensColumn, PerLens, informed_lenses, lens_groups
from moeaelp.notices import Public
from moeaelp.optics.formulas import FORMULAS
from moeaelp.planning.applying import cautions, check_constants_are_used, check_formula
from moeaelp.planning.cut_points import cut_columns, resolve_cut_points
from moeaelp.planning.held_constants import held_constants
from moeaelp.planning.implant_files import read_implant
from moeaelp.planning.predictors import (
    check_independent,
    choose_predictors,
    in_every,
    predicted_target,
)
from moeaelp.planning.prior_files import PriorFile
from moeaelp.planning.sample import BIOMETRY, Sample, find_lens_column, has_a_constant_by_eye
from moeaelp.planning.supplied_errors import AIM, supplied_columns, with_errors_as_predictions
from moeaelp.planning.surprises import without_surprises
from moeaelp.settings.commands import CompareSettings, FitSettings
from moeaelp.settings.names import METHODS, SELECTING, SPARSE
from moeaelp.stats.groups import CutPoints
from moeaelp.targets import (
    FITTED_OPTICS,
    REFRACTION,
    OpticsChoice,
    Target,
    choose_target,
)

SPARE_EYES = 5  # beyond one for each coefficient
EYES_PER_COEFFICIENT = 3


@dataclass(frozen=True)
class StudyPlan:
    settings: CompareSettings | FitSettings
    target: Target
    predictors: tuple[str, ...]
    methods: tuple[str, ...]
    supplied: tuple[str, ...]  # columns of other formulas' predictions, or of their errors
    errors: tuple[str, ...]  # those that hold errors
    lens_column: LensColumn | None
    numbers: tuple[str, ...]  # every numeric column that an eye needs
    notices: tuple[str, ...]
    cut_points: CutPoints
    prior: PriorFile | None
    held: dict[str, dict[str, PerLens]]  # saved lens constants, by formula

    @classmethod
    def of(
        cls,
        cohorts: Sequence[Cohort],
        settings: CompareSettings | FitSettings,
        methods: Sequence[str],
        predictions: Sequence[str] = (),
        errors: Sequence[str] = (),
        with_default_formulas: bool = False,
    ) -> "StudyPlan":
        """The first cohort trains. A default column is one that all the cohorts have."""
        cohort = cohorts[0]
        shared = partial(in_every, cohorts)
        optics = _optics(settings, tuple(filter(shared, ("r_back", "cct"))))
        supplied, errors = supplied_columns(cohort, predictions, errors)
        name = settings.target or (REFRACTION if errors else predicted_target(cohort, supplied))
        target = choose_target(cohort, name, optics, settings.train_on)
        for formula_name in (name for name in methods if name in FORMULAS):
            check_formula(formula_name, target)
        predictors: list[str] = []
        notices: list[str] = []
        forced = tuple(dict.fromkeys(map(cohort.resolve, settings.force_in)))
        if forced and not set(SELECTING) & set(methods):
            raise InputError(f"--force-in goes with select, {listed(SELECTING)}.")
        if any(name not in FORMULAS for name in methods):
            predictors, notices = choose_predictors(
                cohorts, target, settings.predictors, supplied, forced, only_selects(methods)
            )
            if settings.optics != "thin":
                target = target.with_optics_to_learn()
        if with_default_formulas and target.is_lens_position:
            methods = list(dict.fromkeys([*methods, *_rivals(cohorts, target, predictors)]))
        formulas = [FORMULAS[name] for name in methods if name in FORMULAS]
        constants, names = settings.constants, [formula.name for formula in formulas]
        held: dict[str, dict[str, PerLens]] = {}
        if not isinstance(constants, dict):
            held, about_held = held_constants(constants, cohort, target, names)
            constants, notices = {}, notices + about_held
        check_constants_are_used(constants, names)

        numbers = [cohort.resolve(name) for name in target.needs]
        numbers += [name for formula in formulas for name in formula.needs]
        learns = any(METHODS[name].kind == "learner" for name in methods)
        can_use_a = target.is_lens_position and shared("a_constant")
        if can_use_a and (learns or has_a_constant_by_eye(cohort)):
            numbers.append("a_constant")
        needed = tuple(dict.fromkeys([*predictors, *numbers, *supplied]))
        prior = None
        if settings.prior is not None:
            kept = [settings.method] if isinstance(settings, FitSettings) else methods
            prior = PriorFile.read(settings.prior, target, predictors, kept)
        return cls(
            settings=settings.model_copy(update={"force_in": forced, "constants": constants}),
            target=target,
            predictors=tuple(predictors),
            methods=tuple(methods),
            supplied=supplied,
            errors=errors,
            lens_column=find_lens_column(cohort),
            numbers=needed,
            notices=tuple(notices),
            cut_points=resolve_cut_points(cohorts[-1], settings.cut_points),
            prior=prior,
            held=held,
        )

    @property
    def fingerprint(self) -> tuple[str, ...]:
        """What files gave the plan, so that a run is not resumed once they have changed."""
        from_files = (self.target, self.prior.equation) if self.prior else (self.target,)
        held = [repr(self.held)] if self.held else []
        return (*(part.model_dump_json() for part in from_files), *held)

    @property
    def names(self) -> tuple[str, ...]:
        """Every competitor, as tables name them."""
        return (*self.methods, *map(supplied_name, self.supplied))

    @property
    def formulas(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name in FORMULAS or name not in METHODS)

    def families(
        self, methods: Sequence[str] | None = None, threads: int = 1
    ) -> tuple[Method, ...]:
        names = self.methods if methods is None else methods
        source = self.prior.source if self.prior else None
        return build_families(
            names, self.predictors, self.settings, self.supplied, threads, source, self.held
        )

    @property
    def optional(self) -> list[str]:
        """The columns that a formula reads where an eye has them."""
        return [c for name in self.methods if name in FORMULAS for c in FORMULAS[name].optional]

    def sample(
        self,
        cohort: Cohort,
        labels: Sequence[str] = (),
        also: Sequence[str] = (),
        optional: Sequence[str] = (),
    ) -> Sample:
        """The eyes on which every method can be scored. `also` names more needed numbers."""
        optional = list(dict.fromkeys([*BIOMETRY, *self.optional, *optional]))
        if self.supplied:
            optional.append(AIM)
        optional += cut_columns(self.cut_points)
        has_ours = cohort.has(self.lens_column or "")
        lens_column = self.lens_column if has_ours else find_lens_column(cohort)
        sample = Sample.of(cohort, [*self.numbers, *also], labels, optional, lens_column)
        if self.target.optics:
            sample = without_surprises(sample, self.settings)
        sample = sample.without(self.target.unusable(sample.eyes), "that the optics can solve")
        sample = with_errors_as_predictions(sample, self.supplied, self.errors, self.target)
        sample.notices.extend(cautions(sample.eyes, self.methods))
        if self.prior:
            sample.notices.extend(self.prior.notices(sample.eyes))
        learns = any(METHODS[name].kind == "learner" for name in self.methods)
        if self.target.for_training().is_refraction and learns:
            sample.notices.extend(_without_position(sample.eyes, self.target))
        return sample

    def check_training(self, sample: Sample, train_eyes: int) -> list[str]:
        """Refuses what no split could fit, and returns warnings."""
        eyes = sample.eyes
        needed = self.coefficient_count(eyes) + SPARE_EYES
        if train_eyes < needed:
            fewer = "lower --max-terms" if only_selects(self.methods) else "name fewer --predictors"
            raise InputError(
                f"Too few eyes: at most {train_eyes} to train on, and "
                f"{self.coefficient_count(eyes)} coefficients need at least {needed}."
                f"{sample.losses()} Add eyes, or {fewer}."
            )
        if only_selects(self.methods):
            check_independent(eyes, self.settings.force_in)
        elif self.settings.predictors and self.predictors:
            check_independent(eyes, self.predictors)
        notices = list(self.notices)
        if pooled := sorted(set(lens_groups(eyes)[0]) - self.lens_eyes(eyes).keys()):
            notices.append(
                f"The eyes with {listed(pooled)} are too few, or their powers too low, to place "
                "that lens. It takes the pooled intercept or constant."
            )
        if train_eyes < EYES_PER_COEFFICIENT * self.coefficient_count(eyes):
            notices.append(
                Public(
                    f"{train_eyes} training eyes are fewer than {EYES_PER_COEFFICIENT} for each of "
                    f"{self.coefficient_count(eyes)} coefficients: expect unstable equations."
                )
            )
        fixed = [
            n for n in self.methods if n in FORMULAS and FORMULAS[n].main in self.settings.constants
        ]
        if fixed and self.target.is_refraction and len(lens_groups(eyes)[0]) > 1:
            notices.append(f"--constants gives {listed(fixed)} one constant for several lenses.")
        return notices

    def lens_eyes(self, eyes: Eyes) -> dict[str, int]:
        """The lenses that get an intercept of their own, with the number of their eyes."""
        lenses, group = lens_groups(eyes)
        slope = self.target.typical_slope(eyes)
        found = zip(lenses, np.bincount(group), informed_lenses(group, slope), strict=False)
        return {lens: int(count) for lens, count, is_informed in found if is_informed}

    def coefficient_count(self, eyes: Eyes) -> int:
        slopes = len(self.predictors)
        if only_selects(self.methods):
            slopes = min(slopes, self.settings.max_terms)
        return slopes + (len(np.unique(eyes[LENS])) if LENS in eyes else 1)

    def regressors(self, models: Mapping[str, Model]) -> tuple[str, ...]:
        """The columns of the least-squares fit that is used to check the eyes and the equation.

        Candidates can be too many for that, and then those that pareto-sparse kept stand in.
        """
        if not only_selects(self.methods):
            return self.predictors
        kept = models[SPARSE].rule.needs if SPARSE in models else ()
        return tuple(name for name in kept if name in self.numbers)


def only_selects(methods: Sequence[str]) -> bool:
    """Whether every fitted method among these chooses its own predictors."""
    return all(name in SELECTING or name in FORMULAS for name in methods)


def _rivals(cohorts: Sequence[Cohort], target: Target, predictors: Sequence[str]) -> list[str]:
    """The default formulas that these cohorts have the measurements for."""
    names = [
        name
        for name, formula in FORMULAS.items()
        if METHODS[name].default and all(in_every(cohorts, column) for column in formula.needs)
    ]
    if not target.is_refraction:
        names = [name for name in names if name != "holladay1-wk"]  # its position is Holladay 1's
    if "castrop" in names and "lt" not in predictors:
        # It may not cost the other methods the eyes that lack a lens thickness.
        known = (cohort.select((), optional=["lt"]).eyes.get("lt", np.nan) for cohort in cohorts)
        if not all(np.isfinite(thickness).all() for thickness in known):
            names.remove("castrop")
    return names


def _optics(
    settings: CompareSettings | FitSettings, measured: tuple[str, ...]
) -> OpticsChoice | None:
    if settings.optics in (None, "fitted", "thin"):
        if settings.implant is not None:
            raise InputError("--implant goes with --optics thick or raytrace.")
        return FITTED_OPTICS if settings.optics == "fitted" else None
    return OpticsChoice(
        name=str(settings.optics),
        measured=measured,
        design=read_implant(settings.implant),
        pupil=settings.pupil if settings.optics == "raytrace" else None,
    )


def _without_position(eyes: Eyes, target: Target) -> list[str]:
    return [
        f"In {row_list(eyes['row'][mask])}, {reason}. The learners do not train on such eyes."
        for reason, mask in target.without_position(eyes).items()
        if mask.any()
    ]
