"""The constants command: optimised constants for each lens model, or each surgeon and lens."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from moeaelp import notices
from moeaelp.arrays import all_finite, take
from moeaelp.cohort.reading import read_cohort
from moeaelp.cohort.table import Cohort
from moeaelp.cohort.wording import counted
from moeaelp.commands.saving import CohortSource, keep
from moeaelp.errors import InputError
from moeaelp.methods.rules import LENS
from moeaelp.optics.formulas import FORMULAS, own_constants
from moeaelp.optics.haigis_weights import BIOMETERS, Precision
from moeaelp.optics.optimising import free_constants, optimise_constants
from moeaelp.planning.applying import UNNAMED_LENS
from moeaelp.planning.sample import BIOMETRY, Sample, about, find_lens_column, has_a_constant_by_eye
from moeaelp.planning.study_plan import cautions, check_constants_are_used
from moeaelp.planning.surprises import without_surprises
from moeaelp.runs.manifests import ConstantsManifest, identity
from moeaelp.runs.run import Run
from moeaelp.scoring.predictions import default_limits, eye_tables, prediction_table
from moeaelp.settings.cohort_reading import USUAL_INDEX
from moeaelp.settings.commands import ConstantsSettings
from moeaelp.settings.keywords import command
from moeaelp.settings.names import CONSTANT_LIMITS
from moeaelp.targets import BACK_CALCULATED, REFRACTION, OpticsChoice, Target

_SPARE_PATIENTS = 2  # beyond one for each free constant
_EYES_PER_CONSTANT = 30  # with fewer, the interval of an A constant is wider than about ±0.15


@command(ConstantsSettings)
def constants(cohort: CohortSource, settings: ConstantsSettings) -> Run:
    """Optimise the lens constants of each `formula`, for each lens model.

    The result's table `constants` has each value with its 95 % interval.
    """
    run = find_constants(read_cohort(cohort, settings), settings)
    notices.tell(*run.facts.notices)
    return keep(run, settings)


def find_constants(cohort: Cohort, settings: ConstantsSettings) -> Run:
    sample, precision = _sample(cohort, settings), _precision(settings)
    eyes, notices = sample.eyes, sample.notices
    if has_a_constant_by_eye(cohort):
        raise InputError(
            "The eyes have many A constants and no lens model, so one constant would suit none. "
            "Name the lens's column with --column iol_model=HEADER or, for a single lens, remove "
            "the column of A constants."
        )
    keys = pd.DataFrame({LENS: eyes.get(LENS, np.full(sample.size, UNNAMED_LENS))})
    if settings.by_surgeon:
        keys["surgeon"] = eyes["surgeon"]
    rows, predicted = [], {name: np.full(sample.size, np.nan) for name in settings.formula}
    for name in settings.formula:
        formula = FORMULAS[name]
        given = own_constants(name, settings.constants, settings.formula)
        free = free_constants(formula, settings.criterion, given)
        if not free:
            raise InputError(f"--constants leaves {name} no constant to optimise.")
        for key, members in keys.groupby(list(keys)):
            own, who = take(eyes, members.index.to_numpy()), f"{name} for {', '.join(key)}"
            freedom = len(np.unique(own["patient"])) - len(free)
            found = None
            if freedom >= _SPARE_PATIENTS:
                found = optimise_constants(
                    formula, own, own["patient"], settings.criterion, given, precision
                )
            if found is None or not _possible(found.constants):
                notices.append(
                    f"{counted(len(members), 'eye')} cannot settle the constants of {who}."
                )
                continue
            if len(members) < _EYES_PER_CONSTANT * len(free):
                notices.append(f"The constants of {who} rest on only {len(members)} eyes.")
            predicted[name][members.index] = formula.refraction(
                own, found.constants, own["iol_power"]
            )
            for constant, value in found.constants.items():
                reach = stdtrit(freedom, 0.975) * found.standard_errors.get(constant, 0.0)
                interval = value, value - reach, value + reach
                rows.append((name, *key, constant, *interval, constant in free, len(members)))
    solved = all_finite(predicted.values())
    if not solved.any():
        raise InputError(" ".join(["Too few eyes, or too alike.", *notices]))

    columns = ["formula", *keys, "name", "value", "low", "high", "optimised", "eyes"]
    target, scored = Target(name=REFRACTION), take(eyes, solved)
    observed, predicted = scored[REFRACTION], {n: v[solved] for n, v in predicted.items()}
    limits = default_limits(target, observed)
    constants = pd.DataFrame(rows, columns=columns)
    if cohort.keratometric_index not in (None, USUAL_INDEX):
        constants["keratometric_index"] = cohort.keratometric_index
    found_tables = {
        "constants": constants,
        "predictions": prediction_table(scored, observed, predicted),
    }
    manifest = ConstantsManifest(
        **identity("constants", settings, sample.digest()),
        seed=settings.seed,
        **about(sample, target, settings.formula),
        formulas=list(settings.formula),
        optics={name: FORMULAS[name].optics.describe() for name in settings.formula},
        limits=list(limits),
        notices=notices + cautions(eyes, settings.formula),
    )
    scores = eye_tables(scored, observed, predicted, limits, settings.seed)
    return Run(manifest, sample.tables | scores | found_tables)


def _sample(cohort: Cohort, settings: ConstantsSettings) -> Sample:
    check_constants_are_used(settings.constants, settings.formula)
    on_positions = settings.criterion in ("ols", "wls")
    if on_positions and settings.formula != ("haigis",):
        raise InputError(f"--criterion {settings.criterion} is for --formula haigis alone.")
    formulas = [FORMULAS[name] for name in settings.formula]
    sample = Sample.of(
        cohort,
        [REFRACTION, "iol_power", *(name for formula in formulas for name in formula.needs)],
        ["surgeon"] * settings.by_surgeon,
        [*BIOMETRY, *(name for formula in formulas for name in formula.optional)],
        find_lens_column(cohort),
    )
    sample = without_surprises(sample, settings)
    if not on_positions:
        return sample
    haigis = Target(name=BACK_CALCULATED, optics=OpticsChoice(name="haigis"))
    return sample.without(haigis.unusable(sample.eyes), "with a back-calculated position")


def _precision(settings: ConstantsSettings) -> Precision:
    biometer = BIOMETERS[settings.biometer]
    if unknown := sorted(settings.precision.keys() - vars(biometer).keys()):
        raise InputError(f"--precision takes {', '.join(vars(biometer))}, not {unknown[0]}.")
    return replace(biometer, **settings.precision)


def _possible(constants: dict[str, float]) -> bool:
    return all(CONSTANT_LIMITS[k][0] <= v <= CONSTANT_LIMITS[k][1] for k, v in constants.items())
