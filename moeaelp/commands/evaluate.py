"""The evaluate command: scores for columns of predictions, saved equations and formulas."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Final

import numpy as np
import pandas as pd

from moeaelp import notices
from moeaelp.arrays import Eyes, all_finite, take
from moeaelp.cohort.reading import read_cohort, read_second_cohort
from moeaelp.cohort.table import Cohort
from moeaelp.cohort.wording import counted, names_option
from moeaelp.commands.saving import CohortSource, keep
from moeaelp.errors import InputError, about_file
from moeaelp.methods.equation import Equation, load_equation
from moeaelp.methods.fixed import supplied_model, supplied_name
from moeaelp.methods.model import Model
from moeaelp.methods.rules import LENS
from moeaelp.planning.applying import (
    Applied,
    apply_equation,
    apply_formula,
    cautions,
    check_constants_are_used,
    check_formula,
    forced_owner,
)
from moeaelp.planning.cut_points import cut_columns, resolve_cut_points
from moeaelp.planning.groupings import grouped
from moeaelp.planning.predictors import predicted_target
from moeaelp.planning.sample import BIOMETRY, Sample, about, find_lens_column, match_lenses
from moeaelp.planning.supplied_errors import (
    AIM,
    advice_on_columns,
    errors_as_predictions_of_zero,
    lacks_refractions,
    supplied_columns,
    with_errors_as_predictions,
)
from moeaelp.planning.surprises import without_surprises
from moeaelp.planning.training_eyes import recognised, training_eyes_of
from moeaelp.runs.manifests import EvaluateManifest, digest, identity
from moeaelp.runs.run import Run
from moeaelp.scoring.held_out_errors import HeldOutErrors
from moeaelp.scoring.predictions import (
    default_limits,
    default_margin,
    eye_tables,
    prediction_table,
    verdict_limit,
)
from moeaelp.scoring.scored_equations import ScoredModel, scored_equation_table
from moeaelp.scoring.target_refractions import judge_targets
from moeaelp.scoring.verdict_tables import judge_methods
from moeaelp.settings.commands import EvaluateSettings
from moeaelp.settings.keywords import command
from moeaelp.settings.names import SAVED_EQUATION
from moeaelp.stats.groups import groups
from moeaelp.targets import REFRACTION, OpticsChoice, Target, choose_target

ON_THE_COHORT: Final = "cohort"


@command(EvaluateSettings)
def evaluate(cohort: CohortSource, settings: EvaluateSettings) -> Run:
    """Score and compare columns of `predictions`, a saved `equation` and each built-in `formula`.

    The result's tables include `summary`, `verdicts`, `tests`, `subgroups` and `differences`.
    """
    return keep(evaluate_cohort(read_cohort(cohort, settings), settings), settings)


def evaluate_cohort(cohort: Cohort, settings: EvaluateSettings) -> Run:
    equations = {
        f"{SAVED_EQUATION} {number}" if number > 1 else SAVED_EQUATION: load_equation(source)
        for number, source in enumerate(settings.equation, start=1)
    }
    supplied, errors = supplied_columns(cohort, settings.predictions, settings.prediction_errors)
    if not (supplied or equations or settings.formula):
        raise InputError(
            "Say what to score, with --predictions, --prediction-errors, --equation or --formula."
            + advice_on_columns(cohort)
        )
    errors_only = (
        supplied == errors
        and not (equations or settings.formula)
        and settings.target in (None, REFRACTION)
        and lacks_refractions(cohort, errors)
    )
    if errors_only:
        target = Target(name=REFRACTION, optics=OpticsChoice())
    else:
        target = _target(cohort, settings, list(equations.values()), supplied)
    rivals = _rivals(cohort, settings, target, equations, supplied)
    sample_of = partial(_sample, settings, target, rivals, errors_only)
    by = [cohort.resolve(name) for name in settings.by]
    cut_points = resolve_cut_points(cohort, settings.cut_points)
    reference = settings.reference_among(list(rivals))
    sample = sample_of(cohort, by, cut_columns(cut_points))
    sample, seen = _apart_from_training(sample, equations, settings)
    sample, by, cut_points = grouped(sample, by, cut_points)

    observed, zeroed_on, on_cohort = target.observed(sample.eyes), None, True
    if isinstance(settings.zero, str) and settings.zero == ON_THE_COHORT:
        zeroed_on = sample
    elif settings.zero is not None:
        with about_file("In the --zero file"):
            second = sample_of(read_second_cohort(settings.zero, settings, cohort))
        zeroed_on, on_cohort = _zeroing_set(second, sample, target, errors, errors_only)
        sample.notices.extend(notices.prefixed("Zeroing set", zeroed_on.notices))
    scored = {
        name: replace(
            _zeroed(rival, target, sample.eyes, zeroed_on, settings.zero_by),
            is_column=name not in (*equations, *settings.formula),
        )
        for name, rival in rivals.items()
    }
    predicted = {name: own.predict() for name, own in scored.items()}
    solved = all_finite(predicted.values())
    sample = sample.without({"a formula's optics has no solution": ~solved}, "that all can predict")
    observed, predicted = observed[solved], {n: v[solved] for n, v in predicted.items()}

    limits = settings.limits or default_limits(target, observed)
    scores = eye_tables(
        sample.eyes, observed, predicted, limits, settings.seed, by, settings.resamples, cut_points
    )
    formulas = [name for name in rivals if name not in equations]
    margin = settings.margin or default_margin(target, observed)
    judged, limit = (
        HeldOutErrors.once({n: observed - v for n, v in predicted.items()}, sample.eyes["patient"]),
        verdict_limit(target, observed),
    )
    if "target_refraction" not in supplied:
        scores |= judge_targets(judged, sample.missed_targets(target), margin=margin, limit=limit)
    scores |= judge_methods(
        judged,
        groups(sample.eyes, by, cut_points),
        reference=reference,
        formulas=formulas,
        margin=margin,
        limit=limit,
    )
    of_rivals = [n for rival in rivals.values() for n in rival.notices]

    manifest = EvaluateManifest(
        **identity(
            "evaluate",
            settings,
            digest(sample.digest(), *(values.tobytes() for values in predicted.values())),
        ),
        seed=settings.seed,
        **about(sample, target, list(rivals)),
        formulas=formulas,
        reference=reference,
        margin=margin,
        limits=list(limits),
        zeroed_on=(ON_THE_COHORT if on_cohort else "separate set") if zeroed_on else None,
        training_eyes_scored=seen,
        notices=list(
            dict.fromkeys([*sample.notices, *of_rivals, *cautions(sample.eyes, settings.formula)])
        ),
    )
    found = {
        "summary": scores["accuracy"],
        "predictions": prediction_table(sample.eyes, observed, predicted),
    }
    if len(written := scored_equation_table(scored)):
        found["equations"] = written
    if errors_only:
        described = {n: -v if n in errors else v for n, v in sample.eyes.items() if n != REFRACTION}
        return Run(
            manifest, replace(sample, eyes=described).tables | _without_outcomes(scores | found)
        )
    return Run(manifest, sample.tables | scores | found)


def _zeroing_set(
    second: Sample, scored: Sample, target: Target, errors: Sequence[str], errors_only: bool
) -> tuple[Sample, bool]:
    """The eyes of --zero apart from any that are scored, and whether it is the cohort itself."""
    is_scored = recognised(scored.eyes, second.eyes, errors if errors_only else [target.name])
    if is_scored.all() or (
        np.array_equal(target.observed(scored.eyes), target.observed(second.eyes))
        and all(np.array_equal(scored.eyes[name], second.eyes[name]) for name in errors)
    ):
        return second, True
    return second.without({"it is also scored": is_scored}, "not scored"), False


def _without_outcomes(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """With errors alone, 0 stands in for each refraction. This blanks whatever rests on it."""
    by_eye = tables["predictions"]
    errors = by_eye["observed"] - by_eye["predicted"]
    accuracy = tables["accuracy"].assign(
        r2=np.nan, calibration_slope=np.nan, calibration_intercept=np.nan
    )
    by_eye = by_eye.assign(observed=np.nan, predicted=np.nan, error=errors)
    return tables | {"predictions": by_eye, "accuracy": accuracy, "summary": accuracy}


def _target(
    cohort: Cohort, settings: EvaluateSettings, equations: list[Equation], supplied: Sequence[str]
) -> Target:
    if not equations:
        default = REFRACTION if cohort.has(REFRACTION) else None
        told = None if settings.prediction_errors else predicted_target(cohort, supplied)
        try:
            return choose_target(cohort, settings.target or told or default)
        except InputError as error:
            if not settings.predictions or settings.target or settings.formula:
                raise
            option = names_option("--prediction-errors", supplied)
            raise InputError(f"{error}\nIf the columns hold errors, give {option}.") from None
    first = equations[0].model.target
    name = choose_target(cohort, settings.target or first.name).name
    for own in (equation.model.target for equation in equations):
        if name != own.name and not (name == REFRACTION and own.optics):
            raise InputError(f"An equation predicts {own.name}, so it cannot be scored on {name}.")
        if name != REFRACTION and own.optics != first.optics:
            raise InputError("The equations differ in their optics. Give --target refraction.")
    return Target(name=name, optics=first.optics)


def _rivals(
    cohort: Cohort,
    settings: EvaluateSettings,
    target: Target,
    equations: dict[str, Equation],
    supplied: Sequence[str],
) -> dict[str, Applied]:
    rivals = {}
    for name, equation in equations.items():
        own = Target(name=target.name, optics=equation.model.target.optics)
        model = Model(target=own, rule=equation.model.rule, offset=equation.model.offset)
        rivals[name] = replace(apply_equation(equation, cohort, settings), model=model)
    moves_constants = settings.zero is not None and settings.zero_by == "constant"
    check_constants_are_used(settings.constants, settings.formula)
    for name in settings.formula:
        check_formula(name, target)
        rivals[name] = apply_formula(
            name,
            target,
            cohort,
            settings.constants,
            forced=forced_owner(settings),
            will_optimise=moves_constants,
            beside=settings.formula,
        )
        if not target.is_refraction and settings.zero is None:
            rivals[name].notices.append(
                notices.Public(
                    "A formula's position is not the anatomical one: without --zero, its "
                    "mean error against a lens position means little."
                )
            )
    # A column is scored as it stands, and needs no biometry, unless its constant is to be moved.
    for column in supplied:
        as_it_stands = target.is_refraction and not moves_constants
        model = supplied_model(column, Target(name=REFRACTION) if as_it_stands else target)
        rivals[supplied_name(column, rivals)] = Applied(model)
    return rivals


def _sample(
    settings: EvaluateSettings,
    target: Target,
    rivals: dict[str, Applied],
    errors_only: bool,
    cohort: Cohort,
    by: Sequence[str] = (),
    also_wanted: Sequence[str] = (),
) -> Sample:
    numbers = [REFRACTION] if target.is_refraction else list(target.needs)
    labels, optional = list(by), [*BIOMETRY, LENS, *also_wanted]
    supplied, errors = supplied_columns(cohort, settings.predictions, settings.prediction_errors)
    if supplied:
        optional.append(AIM)
    if target.optics:
        optional.append("iol_power")  # with it, a refraction that cannot be right is found
    for rival in rivals.values():
        lens_numbers, lens_labels = rival.lens_needs(cohort)
        numbers += [*rival.model.needs, *lens_numbers]
        if rival.model.target.is_refraction:
            numbers.append("iol_power")
        labels += lens_labels
        optional += rival.model.optional
    by_lens = settings.zero is not None and settings.zero_by == "constant"
    lens_column = find_lens_column(cohort) if by_lens else None
    if errors_only:
        numbers = [name for name in numbers if name != REFRACTION]
    sample = Sample.of(cohort, numbers, labels, optional, lens_column, may_be_empty=[REFRACTION])
    if errors_only:
        return replace(sample, eyes=errors_as_predictions_of_zero(sample.eyes, errors))
    if target.optics:
        sample = without_surprises(sample, settings)
    if target.optics and not target.is_refraction:
        sample = sample.without(target.unusable(sample.eyes), "that the optics can solve")
    return with_errors_as_predictions(sample, supplied, errors, target)


def _apart_from_training(
    sample: Sample, equations: dict[str, Equation], settings: EvaluateSettings
) -> tuple[Sample, int]:
    """The sample to score, and how many of any equation's training eyes are in it."""
    seen = np.zeros(sample.size, dtype=bool)
    for source, (name, equation) in zip(settings.equation, equations.items(), strict=True):
        if (own := training_eyes_of(source, equation, sample.eyes)) is None:
            sample.notices.append(
                notices.Public(
                    f"Only the file of the saved {name} was given, which holds nothing about its "
                    "training eyes, so they cannot be recognised. Any that are among these eyes "
                    "flatter it. To leave them out, give the fit's whole folder as --equation."
                )
            )
        else:
            seen |= own
    if settings.allow_training_eyes:
        if seen.any():
            sample.notices.append(
                notices.Public(
                    f"The equation is scored on {counted(int(seen.sum()), 'eye')} that it was "
                    "fitted to, which flatters it."
                )
            )
        return sample, int(seen.sum())
    if seen.all():
        raise InputError(
            "These are the equation's own training eyes, on which it looks better than it is. "
            "Use new eyes or `moeaelp compare`, or insist with --allow-training-eyes."
        )
    return sample.without({"the equation was trained on it": seen}, "new to the equation"), 0


def _zeroed(
    rival: Applied, target: Target, eyes: Eyes, zeroed_on: Sample | None, zero_by: str
) -> ScoredModel:
    model, eyes = rival.model, rival.with_lenses(eyes)
    if zeroed_on is None:
        return ScoredModel(model, eyes)
    other = rival.with_lenses(zeroed_on.eyes)
    errors = target.observed(other) - model.predict(other)
    if not (solved := np.isfinite(errors)).any():
        raise InputError("No eye of --zero can be predicted: the optics has no solution for any.")
    if zero_by == "subtraction":
        return ScoredModel(model, eyes, added=float(errors[solved].mean()))
    other = take(other, solved)
    if LENS in eyes and LENS in other:
        other = {**other, LENS: match_lenses(other[LENS], np.unique(eyes[LENS]))}
    return ScoredModel(model.zeroed(other), eyes)
