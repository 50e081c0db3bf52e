"""The predict command: what a model says of new eyes, with a note on each doubtful number."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from moeaelp import notices
from moeaelp.arrays import Bools, Eyes, all_finite, take
from moeaelp.cohort.columns import COLUMNS
from moeaelp.cohort.reading import read_cohort
from moeaelp.cohort.table import Cohort
from moeaelp.cohort.values.eye_states import EYE_STATE, STATES
from moeaelp.cohort.wording import counted, row_list
from moeaelp.commands.saving import CohortSource
from moeaelp.errors import InputError
from moeaelp.methods.equation import Equation, load_equation
from moeaelp.methods.model import Model
from moeaelp.methods.notation import as_text
from moeaelp.methods.rules import LENS, FormulaRule
from moeaelp.methods.uncertainty import cautions
from moeaelp.methods.uncertainty.depth_shift import check_depth_against
from moeaelp.optics.formulas import FORMULAS
from moeaelp.planning.applying import (
    Applied,
    apply_equation,
    apply_formula,
    check_constants_are_used,
    check_one_lens,
    forced_owner,
)
from moeaelp.planning.sample import Sample, match_lenses, row_table
from moeaelp.planning.saved_constants import SURGEON
from moeaelp.runs.files import save_file, save_table
from moeaelp.settings.commands import PredictSettings
from moeaelp.settings.keywords import command
from moeaelp.targets import REFRACTION, OpticsChoice, Target

_BESIDE = ("power_for_target", "predicted_refraction")


@command(PredictSettings)
def predict(cohort: CohortSource, settings: PredictSettings) -> pd.DataFrame:
    """Lens position, refraction for `iol_power`, and IOL power for `target_refraction`.

    Give `equation=` (a path, or what `fit` returned), or `formula=` with `constants=`, or both to
    see formulas beside the equation. The table's `attrs["optics"]` says how positions became
    refractions, and `attrs["interval"]` what an equation's `low` and `high` bound.

    >>> eye = pd.DataFrame({"al": [23.41], "r_front": [7.825], "acd": [3.38]})
    >>> table = predict(eye, formula="haigis", constants="a0=-0.705,a1=0.4,a2=0.1")
    >>> round(float(table["power_for_target"][0]), 2)
    18.62
    """
    eyes = read_cohort(cohort, settings, is_lenient=settings.reading is not None, new_eyes=True)
    equation = None if settings.equation is None else load_equation(settings.equation)
    beside = _formulas(eyes, settings)
    lead = apply_equation(equation, eyes, settings) if equation else beside.pop(settings.formula[0])
    for applied in (lead, *beside.values()):
        is_saved = applied.origin == "saved" or (applied is lead and equation)
        if is_saved and applied.model.target.optics:
            check_one_lens(applied, eyes)
    table, said = predict_eyes(eyes, lead, equation)
    for name, applied in beside.items():
        own, also_said = predict_eyes(eyes, applied, None)
        table = _with_formula_beside(table, own, name)
        said += [
            text if name in text else f"{name}: {text}" for text in also_said if text not in said
        ]
    table = table.reset_index(drop=True)
    table.attrs["optics"] = lead.model.target.describe_optics()
    if equation:
        outcome = equation.model.target
        unit = f", in {outcome.unit}" if outcome.unit else ""
        table.attrs["interval"] = (
            f"low to high is a {equation.intervals.coverage:.0%} prediction interval of "
            f"{outcome.name}{unit}."
        )
    if settings.out is not None:
        about = [equation.text if equation else as_text(lead.model)]
        about += [as_text(applied.model) for applied in beside.values()]
        _save(table, Path(settings.out), [*about, *said], settings.overwrite)
    notices.tell(*said)
    return table


def _formulas(cohort: Cohort, settings: PredictSettings) -> dict[str, Applied]:
    check_constants_are_used(settings.constants, settings.formula)
    target, forced = Target(name=REFRACTION, optics=OpticsChoice()), forced_owner(settings)
    return {
        name: apply_formula(
            name, target, cohort, settings.constants, forced=forced, beside=settings.formula
        )
        for name in settings.formula
    }


def _with_formula_beside(table: pd.DataFrame, own: pd.DataFrame, name: str) -> pd.DataFrame:
    """`table` with a formula's power and refraction from `own`, and any notes that are new."""
    own = own.reindex(table.index)
    notes = [
        "; ".join(filter(None, [ours, f"{name}: {theirs}" if theirs not in ours else ""]))
        for ours, theirs in zip(table["note"], own["note"].fillna(""), strict=True)
    ]
    columns = {f"{name}_{column}": own[column] for column in _BESIDE if column in own}
    return table.drop(columns="note").assign(**columns, note=notes)


def _save(table: pd.DataFrame, path: Path, about: list[str], overwrite: bool) -> None:
    if path.suffix.lower() == ".xlsx":
        from moeaelp.reporting.power_list import power_list_workbook

        content = power_list_workbook(table, about)
        save_file(path, content, overwrite=overwrite)
    elif path.suffix.lower() == ".csv" or path.is_dir():
        save_table(table, path, overwrite=overwrite)
    else:
        raise InputError(f"{path.name} must end in .csv or .xlsx.")


def predict_eyes(
    cohort: Cohort, applied: Applied, equation: Equation | None
) -> tuple[pd.DataFrame, list[str]]:
    """The table of predictions, indexed by each eye's place in the cohort, and notices."""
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
    eyes, is_unknown = applied.with_known_lenses(blank | dict(sample.eyes))
    if is_unknown.all():
        raise applied.refusal(eyes, is_unknown)
    if equation:
        check_depth_against(equation, cohort, eyes)
    places = np.flatnonzero(sample.tally.kept)
    notices = [*sample.notices, *applied.notices]

    # An eye that cannot be predicted keeps its line, so that no one reads the next eye's power.
    lacking = sample.tally.excluded(only_faulty=True).rename(columns={"reason": "note"})
    lines = [lacking.set_axis(np.flatnonzero(sample.tally.faulty))] if len(lacking) else []
    if is_unknown.any():
        owner = "lens and surgeon" if applied.surgeons else "lens"
        note = f"no intercept or constant for this {owner}"
        lines.append(row_table(eyes, is_unknown).assign(note=note).set_axis(places[is_unknown]))
        notices.append(f"In {row_list(eyes['row'][is_unknown])}: {note}.")
        eyes, places = take(eyes, ~is_unknown), places[~is_unknown]

    with np.errstate(all="ignore"):
        columns, notes = _outcomes(model, eyes, "iol_power" in sample.eyes)
        if equation:
            columns |= _uncertainty(equation, eyes, columns, notes)
    if EYE_STATE in eyes:
        notes |= {words: eyes[EYE_STATE] == state for state, words in STATES.items()}
    text = np.full(len(places), "", dtype=object)
    if model.target.optics and "target_refraction" not in eyes:
        notices.append("There is no target_refraction, so every power aims at 0 D.")
    for note, marked in notes.items():
        if marked.any():
            text[marked & (text != "")] += "; "
            text[marked] += note
            notices.append(f"In {row_list(eyes['row'][marked])}: {note}.")
    table = row_table(eyes).assign(**columns, note=text).set_axis(places)
    return _with_side_and_lens(pd.concat([table, *lines]).sort_index(), cohort, applied), notices


def _with_side_and_lens(table: pd.DataFrame, cohort: Cohort, applied: Applied) -> pd.DataFrame:
    """`table` with each eye's side, lens and surgeon, to check against the patient's record."""
    names = ["eye", LENS, SURGEON] if applied.surgeons else ["eye", LENS]
    if not cohort.has(LENS) and (applied.lenses or "a_constant" in applied.model.needs):
        names.append("a_constant")
    found: dict[str, Any] = {n: own[table.index] for n, own in cohort.unfiltered(names).items()}
    if applied.forced.lens or (
        len(applied.lenses) == 1 and not found.keys() & {LENS, "a_constant"}
    ):
        found.pop("a_constant", None)
        used = np.array([applied.forced.lens or applied.lenses[0]])
        found[LENS] = str(match_lenses(used, applied.lenses)[0])
    if applied.surgeons and applied.forced.surgeon:
        found[SURGEON] = applied.forced.surgeon
    table = table.assign(**{name: own for name, own in found.items() if name not in table})
    first = [name for name in ("row", "eye", LENS, "a_constant", SURGEON) if name in table]
    return table[[*first, *table.columns.drop(first)]]


def _outcomes(
    model: Model, eyes: Eyes, has_power: bool
) -> tuple[dict[str, np.ndarray], dict[str, Bools]]:
    target, position = model.target, model.position(eyes)
    formula = FORMULAS[model.rule.formula] if isinstance(model.rule, FormulaRule) else None
    notes = {formula.caution[0]: formula.caution[1](eyes)} if formula and formula.caution else {}
    columns = {} if target.is_refraction else {"predicted": position}
    if target.is_lens_position and (formula is None or formula.has_position):
        outside = (position <= 0) | (position >= eyes.get("al", np.inf))
        notes[cautions.OUTSIDE_THE_EYE] = outside
        low, high = cautions.PLAUSIBLE_POSITIONS
        notes[cautions.IMPLAUSIBLE] = ~outside & ((position < low) | (position > high))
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
    lower = np.floor(power / cautions.POWER_STEP + cautions.SLACK) * cautions.POWER_STEP
    steps = {"power_for_target": power}
    for side, step in (("lower", lower), ("upper", lower + cautions.POWER_STEP)):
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
    notes[cautions.NOT_MADE] = (power < made.low) | (power > made.high)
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
        if count < cautions.FEW_EYES:
            notes[f"{lens} had only {counted(count, 'training eye')}"] = eyes[LENS] == lens
    outside = np.zeros(len(low), dtype=bool)
    for name, (least, most) in equation.ranges.items():
        marked = (eyes[name] < least - cautions.SLACK) | (eyes[name] > most + cautions.SLACK)
        notes[f"{name} is outside the training range, {least:g} to {most:g}"] = marked
        outside |= marked
    if likeness := equation.likeness:
        unlike = (likeness.distance(eyes) > likeness.limit) & ~outside
        notes[cautions.UNLIKE] = unlike
        outside |= unlike
    return {"low": low, "high": high, "outside_training_range": outside}
