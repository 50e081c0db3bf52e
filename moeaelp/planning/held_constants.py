"""Saved lens constants for a comparison, which holds them fixed in every split."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from moeaelp.cohort.table import Cohort
from moeaelp.cohort.wording import listed, quoted
from moeaelp.errors import InputError
from moeaelp.methods.rules import LENS, PerLens
from moeaelp.notices import Public
from moeaelp.planning.applying import check_index
from moeaelp.planning.sample import Sample, find_lens_column, match_lenses
from moeaelp.planning.saved_constants import UNNAMED_LENS, Owner, load_constants, per_lens
from moeaelp.targets import Target


def held_constants(
    source: Any, cohort: Cohort, target: Target, formulas: Sequence[str]
) -> tuple[dict[str, dict[str, PerLens]], list[str]]:
    """By formula, with lenses spelt as in `cohort`; and notices. A formula or a lens that the
    file lacks is left to be optimised as usual."""
    saved = load_constants(source)
    check_index(saved.keratometric_index, cohort, "The constants were")
    if not target.is_refraction:
        raise InputError("Saved constants suit refractions only. Give --target refraction.")
    if not (names := [name for name in formulas if name in saved.by_formula]):
        raise InputError(f"{saved.name} has the constants of none of the formulas in this run.")
    lenses, held, lacking = _lenses(cohort), {}, set()
    for name in names:
        owners = saved.of(name)
        if len({own.surgeon for own in owners}) > 1:
            raise InputError(
                f"{saved.name} has constants by surgeon, and a comparison takes one set for each "
                "lens. Give a copy with one surgeon's rows, or use `moeaelp evaluate`."
            )
        spelt = match_lenses(np.array([own.lens for own in owners]), lenses).tolist()
        if spelt != [UNNAMED_LENS] and (lenses or len(spelt) > 1):
            if not set(spelt) & set(lenses):
                raise InputError(
                    f"{saved.name} is for {quoted(spelt)}, and the cohort names none of them."
                )
            lacking |= set(lenses) - set(spelt)
        elif not lenses:
            spelt = [UNNAMED_LENS]
        held[name] = per_lens(name, dict(zip(map(Owner, spelt), owners.values(), strict=True)))
    notices = [
        f"The constants of {listed(names)} were held at saved values. If those were optimised on "
        "these same eyes, the errors of these formulas are in-sample, and flatter them."
    ]
    if lacking:
        notices.append(
            f"No constants were saved for {listed(sorted(lacking))}, so those were optimised on "
            "the training eyes."
        )
    return held, [Public(text) for text in notices]


def _lenses(cohort: Cohort) -> list[str]:
    if (column := find_lens_column(cohort)) is None:
        return []
    return np.unique(Sample.of(cohort, [], lens_column=column).eyes[LENS]).tolist()
