"""Which columns an equation predicts from, and which columns of predictions can be scored."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from moeaelp.arrays import Eyes
from moeaelp.cohort.columns import COLUMNS
from moeaelp.cohort.table import Cohort
from moeaelp.cohort.wording import listed, quoted, row_list
from moeaelp.errors import InputError
from moeaelp.methods.rules import columns
from moeaelp.notices import Public
from moeaelp.planning.candidate_columns import every_candidate
from moeaelp.planning.sample import has_a_constant_by_eye
from moeaelp.settings.names import EVERY_CANDIDATE, MOST_CANDIDATES, MOST_PREDICTORS
from moeaelp.targets import (
    BACK_CALCULATED,
    CHOSEN_FROM_POSITION,
    PAPER_TARGETS,
    REFRACTION,
    Target,
    default_predictors,
)

_DEPTHS = ("acd", "aqd", "cct")
_LEAST_POSITION = 2.5  # mm. A median above it is no refraction, and one below it is no position.


def in_every(cohorts: Sequence[Cohort], name: str) -> bool:
    return all(cohort.has(name) for cohort in cohorts)


def choose_predictors(
    cohorts: Sequence[Cohort],
    target: Target,
    named: Sequence[str] | None,
    supplied: Sequence[str],
    forced: Sequence[str] = (),
    only_selects: bool = False,
) -> tuple[list[str], list[str]]:
    """The predictors, and notices. The first cohort trains, and a default is in all the cohorts.

    With `only_selects` they are candidates, which may be many, and linear in each other.
    """
    cohort = cohorts[0]
    predictors: list[str] = []
    notices: list[str] = []
    if not named:
        predictors, notices = _defaults(cohorts, target, supplied)
    wants_all = EVERY_CANDIDATE in (named or ()) and (
        only_selects or not cohort.has(EVERY_CANDIDATE)
    )
    own = [
        cohort.resolve(n, measured=True)
        for n in named or ()
        if not (wants_all and n == EVERY_CANDIDATE)
    ]
    if wants_all:
        predictors, notices = every_candidate(cohorts, target, [*supplied, *own, *forced])
    predictors = list(dict.fromkeys([*predictors, *own, *forced]))
    if set(_DEPTHS) <= set(predictors) and not only_selects:
        if not (unasked := [name for name in _DEPTHS if name not in (*own, *forced)]):
            raise InputError(
                "acd, aqd and cct are linear in each other (acd = aqd + cct). Drop one."
            )
        predictors.remove(unasked[0])
    _check(predictors, cohort, target, MOST_CANDIDATES if only_selects else MOST_PREDICTORS)
    if later := [name for name in predictors if name in cohort.outcomes]:
        notices.append(
            Public(f"With {quoted(later)} as a predictor, no equation can serve before surgery.")
        )
    return predictors, notices


def _defaults(
    cohorts: Sequence[Cohort], target: Target, supplied: Sequence[str]
) -> tuple[list[str], list[str]]:
    shared = partial(in_every, cohorts)
    cohort, notices = cohorts[0], []
    wanted = [name for name in default_predictors(cohort, target) if name not in supplied]
    if target.name not in PAPER_TARGETS:
        used = {*wanted, *supplied, target.name, "simulated"}
        if unused := [name for name in cohort.numeric_names if name not in used]:
            notices.append(
                f"Not among the default predictors: {quoted(unused, most=20)}. Each may be an "
                "outcome, a prediction, a date or an identifier. --predictors can name any but "
                "an identifier."
            )
    elif has_a_constant_by_eye(cohort):
        wanted.append("a_constant")
    if "aqd" in wanted and not shared("aqd") and shared("acd"):
        wanted[wanted.index("aqd")] = "acd"
    if lacking := [name for name in wanted if not shared(name)]:
        notices.append(f"The external cohort lacks {quoted(lacking)}, so no method uses that.")
    predictors = list(dict.fromkeys(filter(shared, wanted)))
    if set(_DEPTHS) <= set(predictors):
        predictors.remove("acd")
    return predictors, notices


def _check(predictors: Sequence[str], cohort: Cohort, target: Target, most: int) -> None:
    if not predictors:
        raise InputError(f"No column can predict {target.name}. Name some with --predictors.")
    if len(predictors) > most:
        advice = ", or let moeaelp select choose" if len(predictors) <= MOST_CANDIDATES else ""
        raise InputError(
            f"There are {len(predictors)} predictors, past the limit of {most}. "
            f"Choose some with --predictors{advice}."
        )
    outcome = REFRACTION if target.name == BACK_CALCULATED else target.name
    for name in predictors:
        if name in (outcome, target.train_on):
            raise InputError(f"{name} is the outcome, so it cannot be a predictor.")
        if name in cohort.parts(outcome):
            raise InputError(f"{name} is a part of the outcome, so it cannot be a predictor.")
        if name in CHOSEN_FROM_POSITION and target.is_lens_position:
            raise InputError(f"{name} cannot predict a lens position: it is chosen from one.")


def check_independent(eyes: Eyes, predictors: tuple[str, ...]) -> None:
    from moeaelp.methods.design import centred, dependent_columns

    values = centred(columns(eyes, predictors))
    for column in dependent_columns(values):
        if not values[:, column].any():
            raise InputError(f"The predictor {predictors[column]} is the same in every eye.")
        scaled = values[:, : column + 1] / np.linalg.norm(values[:, : column + 1], axis=0)
        weights = np.linalg.lstsq(scaled[:, :-1], scaled[:, -1])[0]
        involved = [predictors[i] for i in (*np.flatnonzero(np.abs(weights) > 1e-6), column)]
        raise InputError(f"The predictors {listed(involved)} are linear in each other. Drop one.")


def predicted_target(cohort: Cohort, supplied: Sequence[str]) -> str | None:
    """Which of two measured outcomes some columns predict; None where there is no choice."""
    if not (supplied and cohort.has("elp") and cohort.has(REFRACTION)):
        return None
    values = cohort.select(supplied[:1]).eyes[supplied[0]]
    return "elp" if len(values) and np.median(values) > _LEAST_POSITION else REFRACTION


def check_predictions(eyes: Eyes, supplied: Sequence[str], target: Target) -> None:
    """Refuses a column that cannot be predictions of the target, or holds a code such as 999."""
    if target.name in supplied:
        raise InputError(f"--predictions names {target.name}, which is the outcome itself.")
    for name in supplied if target.is_lens_position else ():
        if target.name == REFRACTION:
            errors = np.abs(eyes[name] - eyes[REFRACTION])
            far = errors > (_LEAST_POSITION if np.median(errors) > _LEAST_POSITION else 10)
            fault = "is too far from the refraction to predict it"
            advice = "--predictions takes the refraction predicted for the implanted power."
        else:
            far = (eyes[name] < COLUMNS["elp"].low) | (eyes[name] > COLUMNS["al"].low)
            fault = "is no lens position in mm"
            advice = "For predicted refractions, give --target refraction."
        if far.any():
            raise InputError(f"{name} {fault}, in {row_list(eyes['row'][far])}. {advice}")
