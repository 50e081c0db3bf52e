"""The predict command: what a model says of new eyes, with a note on each doubtful number."""

import numpy as np
import pandas as pd

from moeaelp import notices
from moeaelp.arrays import Bools, Eyes, all_finite
from moeaelp.cohort.columns import COLUMNS
from moeaelp.cohort.reading import read_cohort
from moeaelp.cohort.table import Cohort
from moeaelp.cohort.values.eye_states import EYE_STATE, STATES
from moeaelp.cohort.wording import counted, row_list
from moeaelp.commands.saving import CohortSource
from moeaelp.methods.equation import Equation, load_equation
from moeaelp.methods.model import Model
from moeaelp.methods.rules import LENS, FormulaRule
from moeaelp.optics.formulas import FORMULAS
from moeaelp.planning.applying import Applied, apply_equation, apply_formula, check_one_lens
from moeaelp.planning.depth_shift import check_depth_against
from moeaelp.planning.sample import Sample, row_table
from moeaelp.planning.study_plan import check_constants_are_used
from moeaelp.runs.files import save_table
from moeaelp.settings.commands import PredictSettings
from moeaelp.settings.keywords import command
from moeaelp.targets import REFRACTION, OpticsChoice, Target

POWER_STEP = 0.5  # D
_PLAUSIBLE_POSITIONS = (2.5, 9.0)  # mm
_FEW_EYES = 10  # with fewer, a lens's intercept leaves a power uncertain by over ±0.35 D


@command(PredictSettings)
def predict(cohort: CohortSource, settings: PredictSettings) -> pd.DataFrame:
    """Lens position, refraction for `iol_power`, and IOL power for `target_refraction`.

    Give `equation=` (a path, or what `fit` returned), or `formula=` with `constants=`. The table's
    `attrs["optics"]` says how positions became refractions, and `attrs["interval"]` what an
    equation's `low` and `high` bound.

    >>> eye = pd.DataFrame({"al": [23.41], "r_front": [7.825], "acd": [3.38]})
    >>> table = predict(eye, formula="haigis", constants="a0=-0.705,a1=0.4,a2=0.1")
    >>> round(float(table["power_for_target"][0]), 2)
    18.62
    """
    eyes, equation = read_cohort(cohort, settings, is_lenient=settings.reading is not None), None
    if settings.formula:
        if isinstance(settings.constants, dict):
            check_constants_are_used(settings.constants, [settings.formula])
        target = Target(name=REFRACTION, optics=OpticsChoice())
        applied = apply_formula(settings.formula, target, eyes, settings)
    else:
        equation = load_equation(settings.equation)
        applied = apply_equation(equation, eyes, settings)
    if applied.model.target.optics and (equation or not isinstance(settings.constants, dict)):
        check_one_lens(applied, eyes)
    table, said = predict_eyes(eyes, applied, equation)
    table.attrs["optics"] = applied.model.target.describe_optics()
    if equation:
        outcome = equation.model.target
        unit = f", in {outcome.unit}" if outcome.unit else ""
        table.attrs["interval"] = (
            f"low to high is a {equation.intervals.coverage:.0%} prediction interval of "
            f"{outcome.name}{unit}."
        )
    if settings.out is not None:
        save_table(table, settings.out, overwrite=settings.overwrite)
    notices.tell(*said)
    return table


def predict_eyes(
    cohort: Cohort, applied: Applied, equation: Equation | None
) -> tuple[pd.DataFrame, list[str]]:
    """The table of predictions, and notices."""
    model = applied.model
    numbers, labels = applied.lens_needs(cohort)
    may_be_empty = list(model.optional)
    if model.target.optics:
        may_be_empty += ["iol_power", "target_refraction"]
    for_intervals = equation.intervals.needs if equation else ()
    sample = Sample.of(
        cohort,
        [*model.needs, *numbers],
        labels,
        [*for_intervals, EYE_STATE],
        may_be_empty=may_be_empty,
        new_eyes=True,
    )
    blank = dict.fromkeys([*for_intervals, "iol_power"], np.full(sample.size, np.nan))
    eyes = applied.with_lenses(blank | dict(sample.eyes))
    if equation:
        check_depth_against(equation, cohort, eyes)

    with np.errstate(all="ignore"):
        columns, notes = _outcomes(model, eyes, "iol_power" in sample.eyes)
        if equation:
            columns |= _uncertainty(equation, eyes, columns, notes)
    if EYE_STATE in eyes:
        notes |= {words: eyes[EYE_STATE] == state for state, words in STATES.items()}
    text = np.full(sample.size, "", dtype=object)
    notices = [*sample.notices, *applied.notices]
    if model.target.optics and "target_refraction" not in eyes:
        notices.append("There is no target_refraction, so every power aims at 0 D.")
    for note, marked in notes.items():
        if marked.any():
            text[marked & (text != "")] += "; "
            text[marked] += note
            notices.append(f"In {row_list(eyes['row'][marked])}: {note}.")
    table = row_table(eyes).assign(**columns, note=text)

    # An eye that lacks a measurement keeps its line, so that no one reads the next eye's power.
    lacking = sample.tally.excluded(only_faulty=True).rename(columns={"reason": "note"})
    if len(lacking):
        order = [name for name in ("row", "eye") if name in table]
        table = pd.concat([table, lacking]).sort_values(order, kind="stable", ignore_index=True)
    return table, notices


def _outcomes(
    model: Model, eyes: Eyes, has_power: bool
) -> tuple[dict[str, np.ndarray], dict[str, Bools]]:
    target, position = model.target, model.position(eyes)
    formula = FORMULAS[model.rule.formula] if isinstance(model.rule, FormulaRule) else None
    notes = {formula.caution[0]: formula.caution[1](eyes)} if formula and formula.caution else {}
    columns = {} if target.is_refraction else {"predicted": position}
    if target.is_lens_position and (formula is None or formula.has_position):
        outside = (position <= 0) | (position >= eyes.get("al", np.inf))
        notes["the predicted position is outside the eye"] = outside
        low, high = _PLAUSIBLE_POSITIONS
        notes["the predicted position is implausible: check the constants and the measurements"] = (
            ~outside & ((position < low) | (position > high))
        )
        position = columns["predicted_elp"] = np.where(outside, np.nan, position)
    if target.optics is None:
        return columns, notes

    if has_power:
        refraction = columns["predicted_refraction"] = model.refraction(
            eyes, position, eyes["iol_power"]
        )
        notes["no iol_power, so no predicted refraction"] = np.isnan(eyes["iol_power"])
        if target.is_refraction:
            columns = {"predicted": refraction} | columns
    aim = eyes.get("target_refraction", np.zeros(len(position)))
    notes["no target_refraction, so the power aims at 0 D"] = np.isnan(aim)
    aim = np.nan_to_num(aim)
    power = model.power(eyes, position, aim)
    lower = np.floor(power / POWER_STEP + 1e-9) * POWER_STEP
    steps = {"power_for_target": power}
    for side, step in (("lower", lower), ("upper", lower + POWER_STEP)):
        steps |= {
            f"power_{side}": step,
            f"refraction_{side}": model.refraction(eyes, position, step),
        }
    unsolved = ~all_finite(steps.values())
    if has_power:
        unsolved |= ~np.isfinite(refraction) & np.isfinite(eyes["iol_power"])
    notes["the optics has no solution: a ray misses a surface, or the lens is not made"] = (
        unsolved & np.isfinite(position)
    )
    made = COLUMNS["iol_power"]
    notes["no lens is made in this power"] = (power < made.low) | (power > made.high)
    return columns | {"target_refraction": aim} | steps, notes


def _uncertainty(
    equation: Equation, eyes: Eyes, columns: dict[str, np.ndarray], notes: dict[str, Bools]
) -> dict[str, np.ndarray]:
    """The interval of the outcome. With no implanted power, it is for `power_for_target`."""
    if equation.model.target.is_refraction:
        power = eyes["iol_power"]
        eyes = {**eyes, "iol_power": np.where(np.isnan(power), columns["power_for_target"], power)}
    low, high = equation.intervals.bounds(equation.model, eyes)
    notes["no interval: too few training eyes, or a measurement is missing"] = np.isnan(low)
    for lens, count in equation.lenses.items():
        if count < _FEW_EYES:
            notes[f"{lens} had only {counted(count, 'training eye')}"] = eyes[LENS] == lens
    outside = np.zeros(len(low), dtype=bool)
    for name, (least, most) in equation.ranges.items():
        marked = (eyes[name] < least) | (eyes[name] > most)
        notes[f"{name} is outside the training range, {least:g} to {most:g}"] = marked
        outside |= marked
    if likeness := equation.likeness:
        unlike = (likeness.distance(eyes) > likeness.limit) & ~outside
        notes["each measurement is in range, but together they are unlike the training eyes"] = (
            unlike
        )
        outside |= unlike
    return {"low": low, "high": high, "outside_training_range": outside}
