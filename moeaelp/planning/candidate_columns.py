"""The candidates among which a method selects: every usable column, and squares and products."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from moeaelp.arrays import Eyes
from moeaelp.cohort.columns import COLUMNS
from moeaelp.cohort.table import Cohort
from moeaelp.cohort.wording import quoted
from moeaelp.errors import InputError
from moeaelp.planning.sample import find_lens_column
from moeaelp.settings.names import MOST_CANDIDATES
from moeaelp.targets import (
    BACK_CALCULATED,
    CHOSEN_FROM_POSITION,
    REFRACTION,
    Target,
    default_predictors,
)

# An eye needs every candidate, so patchy columns give way until this share of the eyes is whole.
_EYES_KEPT = 0.8


def every_candidate(
    cohorts: Sequence[Cohort], target: Target, apart_from: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The numeric columns that are known before surgery and are in every cohort, and notices."""
    cohort = cohorts[0]
    outcome = REFRACTION if target.name == BACK_CALCULATED else target.name
    barred = {*apart_from, target.train_on, "simulated"}
    if find_lens_column(cohort):
        barred.add("a_constant")  # each lens has an intercept of its own
    if target.is_lens_position:
        barred.update(CHOSEN_FROM_POSITION)
    found = dict.fromkeys(
        [*default_predictors(cohort, target), *cohort.default_predictors(outcome)]
    )
    names = [n for n in found if n not in barred and all(own.has(n) for own in cohorts)]
    explained = {*names, *barred, *target.needs, *cohort.outcomes.intersection(COLUMNS)}
    unused = [name for name in cohort.numeric_names if name not in explained]

    eyes = cohort.select(target.needs, optional=names).eyes
    known = {name: np.isfinite(eyes.get(name, np.nan * eyes["row"])) for name in names}
    whole, patchy = np.ones(len(eyes["row"]), dtype=bool), []
    for name in sorted(names, key=lambda name: -known[name].sum()):
        if (whole & known[name]).sum() >= _EYES_KEPT * len(whole):
            whole &= known[name]
        else:
            patchy.append(name)
    notices = []
    if unused:
        notices.append(
            f"Not among the candidates: {quoted(unused, most=20)}. Each may be an outcome, a "
            "prediction, a date or an identifier, or is not in every cohort. To add one, give "
            "--predictors all,NAME."
        )
    if patchy:
        notices.append(
            f"Not among the candidates, since too many eyes lack them: {quoted(patchy, most=20)}. "
            "To add one and lose those eyes, give --predictors all,NAME."
        )
    return [name for name in names if name not in patchy], notices


def squares_and_products(
    eyes: Eyes, predictors: Sequence[str], *, squares: bool, products: bool
) -> Eyes:
    """New columns, named as "al^2" and "al*acd". A column of two values has no square."""
    factors: dict[str, tuple[str, str]] = {}
    if squares:
        factors |= {f"{a}^2": (a, a) for a in predictors if len(np.unique(eyes[a])) > 2}
    if products:
        factors |= {f"{a}*{b}": (a, b) for a, b in combinations(predictors, 2)}
    if (count := len(predictors) + len(factors)) > MOST_CANDIDATES:
        raise InputError(
            f"With squares or products, {len(predictors)} columns make {count:,} candidates, past "
            f"the limit of {MOST_CANDIDATES}. Choose fewer with --predictors."
        )
    if taken := [name for name in factors if name in eyes]:
        raise InputError(f"The file already has a column {quoted(taken)}. Rename it.")
    return {name: eyes[a] * eyes[b] for name, (a, b) in factors.items()}
