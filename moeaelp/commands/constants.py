"""The constants command: optimised constants for each lens model, or each surgeon and lens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from moeaelp.arrays import Eyes, Floats, Ints, all_finite, take
from moeaelp.cohort.reading import read_cohort
from moeaelp.cohort.table import Cohort
from moeaelp.cohort.wording import counted
from moeaelp.commands.saving import CohortSource, keep
from moeaelp.errors import InputError
from moeaelp.methods.fixed import supplied_name
from moeaelp.methods.rules import LENS, FormulaRule
from moeaelp.optics.corrections import ClosedFormula
from moeaelp.optics.formulas import FORMULAS, own_constants
from moeaelp.optics.formulas.formula import Constants, Formula
from moeaelp.optics.haigis_weights import BIOMETERS, Precision
from moeaelp.optics.optimising import Optimised, free_constants, optimise_constants
from moeaelp.planning.applying import apply_formula, cautions, check_constants_are_used
from moeaelp.planning.sample import BIOMETRY, Sample, about, find_lens_column, has_a_constant_by_eye
from moeaelp.planning.saved_constants import SURGEON, UNNAMED_LENS, NoConstants
from moeaelp.planning.supplied_errors import (
    AIM,
    advice_on_columns,
    supplied_columns,
    with_errors_as_predictions,
)
from moeaelp.planning.surprises import without_surprises
from moeaelp.runs.manifests import ConstantsManifest, digest, identity
from moeaelp.runs.run import Run
from moeaelp.scoring.constant_changes import change_table
from moeaelp.scoring.predictions import default_limits, eye_tables, prediction_table
from moeaelp.settings.cohort_reading import USUAL_INDEX
from moeaelp.settings.commands import ConstantsSettings
from moeaelp.settings.keywords import command
from moeaelp.settings.names import CONSTANT_LIMITS
from moeaelp.targets import BACK_CALCULATED, REFRACTION, OpticsChoice, Target

_SPARE_PATIENTS = 2  # beyond one for each free constant
_EYES_PER_CONSTANT = 30  # with fewer, the interval of an A constant is wider than about ±0.15
_SHIFT, _LARGEST_SHIFT = "change in mm", 3.0  # of the lens position, for a closed formula


@command(ConstantsSettings)
def constants(cohort: CohortSource, settings: ConstantsSettings) -> Run:
    """Optimise the lens constants of each `formula` and each column of `predictions`, by lens.

    The result's table `constants` has each value with its 95 % interval, beside the one in use, and
    `constant_changes` has the errors with each.
    """
    return keep(find_constants(read_cohort(cohort, settings), settings), settings)


@dataclass(frozen=True)
class _Candidate:
    """A formula to optimise, and what the clinic does with it now."""

    formula: Formula
    criterion: str
    fixed: dict[str, float]
    current: dict[str, Floats]  # each constant for each eye; NaN where it is not known
    origin: str  # of those constants
    predicted: Floats  # with them


def find_constants(cohort: Cohort, settings: ConstantsSettings) -> Run:
    columns, errors = supplied_columns(cohort, settings.predictions, settings.prediction_errors)
    sample, precision = _sample(cohort, settings, columns, errors), _precision(settings)
    eyes, notices = sample.eyes, sample.notices
    candidates = {name: _built_in(name, cohort, eyes, settings) for name in settings.formula}
    candidates |= {supplied_name(column): _closed(column, eyes, settings) for column in columns}
    keys = pd.DataFrame({LENS: eyes.get(LENS, np.full(sample.size, UNNAMED_LENS))})
    if settings.by_surgeon:
        keys[SURGEON] = eyes[SURGEON]

    rows, predicted = [], {name: np.full(sample.size, np.nan) for name in candidates}
    for key, members in keys.groupby(list(keys)):
        own = take(eyes, index := members.index.to_numpy())
        for name, candidate in candidates.items():
            who = f"{name} for {', '.join(key)}"
            if (found := _optimised(candidate, own, precision)) is None:
                notices.append(
                    f"{counted(len(index), 'eye')} cannot settle the constants of {who}."
                )
                continue
            if len(index) < _EYES_PER_CONSTANT * len(found.standard_errors):
                notices.append(f"The constants of {who} rest on only {len(index)} eyes.")
            predicted[name][index] = candidate.formula.refraction(
                own, found.constants, own["iol_power"]
            )
            group = {"formula": name, **dict(zip(keys, key, strict=True))}
            rows += [group | row for row in _constant_rows(candidate, found, own, index)]
    solved = all_finite(predicted.values())
    if not solved.any():
        raise InputError(" ".join(["Too few eyes, or too alike.", *notices]))

    rows.sort(key=lambda row: list(candidates).index(row["formula"]))
    constants = pd.DataFrame(rows)
    if cohort.keratometric_index not in (None, USUAL_INDEX):
        constants["keratometric_index"] = cohort.keratometric_index
    changes = change_table(
        keys,
        {name: eyes[REFRACTION] - own.predicted for name, own in candidates.items()},
        {name: eyes[REFRACTION] - own for name, own in predicted.items()},
    )
    target, scored = Target(name=REFRACTION), take(eyes, solved)
    observed, predicted = scored[REFRACTION], {n: v[solved] for n, v in predicted.items()}
    limits = default_limits(target, observed)
    found_tables = {
        "constants": constants,
        "constant_changes": changes,
        "predictions": prediction_table(scored, observed, predicted),
    }
    in_use = (own.predicted.tobytes() for own in candidates.values())
    manifest = ConstantsManifest(
        **identity("constants", settings, digest(sample.digest(), *in_use)),
        seed=settings.seed,
        **about(sample, target, list(candidates)),
        formulas=list(candidates),
        optics={name: own.formula.optics.describe() for name, own in candidates.items()},
        limits=list(limits),
        notices=notices + cautions(eyes, settings.formula),
    )
    scores = eye_tables(scored, observed, predicted, limits, settings.seed)
    return Run(manifest, sample.tables | scores | found_tables)


def _built_in(name: str, cohort: Cohort, eyes: Eyes, settings: ConstantsSettings) -> _Candidate:
    formula, unknown = FORMULAS[name], np.full(len(eyes["row"]), np.nan)
    fixed = own_constants(name, settings.constants, settings.formula)
    if not free_constants(formula, settings.criterion, fixed):
        raise InputError(
            f"--constants leaves {name} no constant to optimise. To see the constants that you "
            "use now beside the optimised ones, give them as --current."
        )
    target = Target(name=REFRACTION, optics=OpticsChoice())
    try:
        applied = apply_formula(name, target, cohort, settings.current, beside=settings.formula)
    except NoConstants:
        return _Candidate(formula, settings.criterion, fixed, {}, "", unknown)
    eyes, is_unknown = applied.with_known_lenses({"a_constant": unknown, **eyes})
    rule = cast(FormulaRule, applied.model.rule)
    current = {
        key: np.where(is_unknown, np.nan, own) for key, own in rule.constants_of(eyes).items()
    }
    predicted = formula.refraction(eyes, current, eyes["iol_power"])
    return _Candidate(formula, settings.criterion, fixed, current, applied.origin, predicted)


def _closed(column: str, eyes: Eyes, settings: ConstantsSettings) -> _Candidate:
    """A column of predictions, whose lens is moved by Gatinel's rule. Its A may be unknown."""
    current, origin = {}, ""
    if isinstance(settings.current, dict) and "A" in settings.current:
        current, origin = {"A": np.full(len(eyes["row"]), settings.current["A"])}, "given"
    elif "a_constant" in eyes:
        current, origin = {"A": eyes["a_constant"]}, "the file"
    formula = Formula(column, ClosedFormula(column), _shift, _SHIFT, None)
    criterion = "rmse" if settings.criterion == "rmse" else "mean"
    return _Candidate(formula, criterion, {}, current, origin, eyes[column])


def _shift(eyes: Eyes, constants: Constants) -> Floats:
    return np.full(len(eyes["row"]), constants[_SHIFT])


def _optimised(candidate: _Candidate, eyes: Eyes, precision: Precision) -> Optimised | None:
    """None if these eyes cannot settle the constants."""
    formula, criterion, fixed = candidate.formula, candidate.criterion, candidate.fixed
    free = free_constants(formula, criterion, fixed)
    if len(np.unique(eyes["patient"])) - len(free) < _SPARE_PATIENTS:
        return None
    found = optimise_constants(formula, eyes, eyes["patient"], criterion, fixed, precision)
    limits = CONSTANT_LIMITS | {_SHIFT: (-_LARGEST_SHIFT, _LARGEST_SHIFT)}
    if found and all(limits[k][0] <= v <= limits[k][1] for k, v in found.constants.items()):
        return found
    return None


def _constant_rows(
    candidate: _Candidate, found: Optimised, eyes: Eyes, index: Ints
) -> Iterator[dict[str, Any]]:
    """A constant in use that varies within the group is given as its mean."""
    values, errors = found.constants, found.standard_errors
    current = {key: float(own[index].mean()) for key, own in candidate.current.items()}
    spread = stdtrit(len(np.unique(eyes["patient"])) - len(errors), 0.975)
    if _SHIFT in values:
        per_mm = 1 / FORMULAS["srkt"].mm_per_unit
        name = "A" if np.isfinite(current.get("A", np.nan)) else "change in A"
        values = {name: values[_SHIFT] * per_mm + (current["A"] if name == "A" else 0)} | values
        errors = {name: errors[_SHIFT] * per_mm} | errors
    elif current and np.isfinite(current[candidate.formula.main]):
        current.setdefault("R", 0.0)
    for name, value in values.items():
        reach, now = spread * errors.get(name, 0.0), current.get(name, np.nan)
        yield {
            "name": name,
            "value": value,
            "low": value - reach,
            "high": value + reach,
            "optimised": name in errors,
            "current": now,
            "current_from": candidate.origin if np.isfinite(now) else "",
            "eyes": len(index),  # last and never empty, so that a file cut short is noticed
        }


def _sample(
    cohort: Cohort, settings: ConstantsSettings, columns: Sequence[str], errors: Sequence[str]
) -> Sample:
    if not (settings.formula or columns):
        advice = "Say whose constants to optimise, with --formula or --predictions."
        raise InputError(advice + advice_on_columns(cohort))
    check_constants_are_used(settings.constants, settings.formula)
    if isinstance(settings.current, dict):
        others = {k: v for k, v in settings.current.items() if k != "A" or not columns}
        check_constants_are_used(others, settings.formula, "--current")
    on_positions = settings.criterion in ("ols", "wls")
    if on_positions and (settings.formula != ("haigis",) or columns):
        raise InputError(f"--criterion {settings.criterion} is for --formula haigis alone.")
    if has_a_constant_by_eye(cohort):
        raise InputError(
            "The eyes have many A constants and no lens model, so one constant would suit none. "
            "Name the lens's column with --column iol_model=HEADER or, for a single lens, remove "
            "the column of A constants."
        )
    formulas = [FORMULAS[name] for name in settings.formula]
    needed = [name for formula in formulas for name in formula.needs]
    needed += [name for column in columns for name in ClosedFormula(column).needs]
    optional = [name for formula in formulas for name in formula.optional]
    optional += [AIM] if columns else []
    sample = Sample.of(
        cohort,
        [REFRACTION, "iol_power", *needed],
        [SURGEON] if settings.by_surgeon else [],
        [*BIOMETRY, *optional, "a_constant", SURGEON],
        find_lens_column(cohort),
    )
    sample = without_surprises(sample, settings)
    sample = with_errors_as_predictions(sample, columns, errors, Target(name=REFRACTION))
    if not on_positions:
        return sample
    haigis = Target(name=BACK_CALCULATED, optics=OpticsChoice(name="haigis"))
    return sample.without(haigis.unusable(sample.eyes), "with a back-calculated position")


def _precision(settings: ConstantsSettings) -> Precision:
    biometer = BIOMETERS[settings.biometer]
    if unknown := sorted(settings.precision.keys() - vars(biometer).keys()):
        raise InputError(f"--precision takes {', '.join(vars(biometer))}, not {unknown[0]}.")
    return replace(biometer, **settings.precision)
