"""The tables of verdicts. Every command that judges methods makes them here, by one rule."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from moeaelp.arrays import Bools, Floats, Ints
from moeaelp.runs.table_schemas import TABLES
from moeaelp.scoring.held_out_errors import HeldOutErrors
from moeaelp.scoring.table_parts import FEWEST_PATIENTS_TO_TEST, SMALL_GROUP, Rows, table
from moeaelp.stats.held_out import Layout, MeanLosses
from moeaelp.stats.metrics import divide, within, without_rounding
from moeaelp.stats.multiplicity import holm
from moeaelp.stats.verdicts import eyes_needed, share_won, verdicts

LEAST_SQUARES = "ols"
BEST_FORMULA, NO_ROLE = "best formula", "other"
VERDICT_COLUMNS = (
    *("method", "against", "role", "eyes", "mae", "mae_against", "mae_difference", "mae_ratio"),
    *("low", "high", "p", "p_adjusted", "verdict", "eyes_needed"),
    *("share_won", "split_error", "more_splits_could_change"),
    *("sd", "sd_against", "sd_difference", "sd_low", "sd_high"),
    *("limit", "within", "within_against", "within_difference", "within_low", "within_high"),
)


@threadpool_limits.wrap(1)  # so that no table depends on the number of cores
def judge_methods(
    scored: HeldOutErrors,
    groups: Iterable[tuple[str, str, Bools]],
    *,
    reference: str | None,
    formulas: Sequence[str],
    margin: float,
    limit: float,
) -> dict[str, pd.DataFrame]:
    """`verdicts` and `group_verdicts`, for every ordered pair. docs/statistics.md has the columns.

    They have no rows for one method, or for fewer than five patients.
    """
    if len(scored.methods) < 2 or not _can_judge(scored.layout):
        empty = {"verdicts": VERDICT_COLUMNS, "group_verdicts": TABLES["group_verdicts"].columns}
        return {name: table([], columns) for name, columns in empty.items()}
    a, b = np.nonzero(~np.eye(len(scored.methods), dtype=bool))
    absolute = _absolute(scored)
    mae = MeanLosses.of(absolute.errors, scored.layout, absolute.refits)
    pairs = _pair_rows(scored, mae, a, b, margin, limit)
    adjusted = np.zeros((len(scored.methods),) * 2)
    adjusted[np.triu_indices_from(adjusted, 1)] = holm(pairs["p"].to_numpy()[a < b])
    pairs["p_adjusted"] = (adjusted + adjusted.T)[a, b]

    roles = {
        "reference": pairs[pairs["against"] == reference],
        BEST_FORMULA: _against_best_formula(pairs, mae, scored, formulas, margin),
        "least squares": pairs[pairs["against"] == LEAST_SQUARES],
    }
    roles[NO_ROLE] = pairs.drop(index=[i for rows in roles.values() for i in rows.index])
    found = pd.concat([rows.assign(role=role) for role, rows in roles.items()], ignore_index=True)
    in_groups = (
        _group_rows(absolute, grouping, group, members, a, b, margin)
        for grouping, group, members in groups
        if members[scored.eye].any()  # a few random splits may never hold out a small group
    )
    return {
        "verdicts": found[list(VERDICT_COLUMNS)],
        "group_verdicts": table(in_groups, TABLES["group_verdicts"].columns),
    }


@threadpool_limits.wrap(1)
def judge_pairs(
    scored: HeldOutErrors, a: Sequence[int], b: Sequence[int], *, margin: float, limit: float
) -> pd.DataFrame:
    """The methods at the places `a` against those at `b`, as in `verdicts` but with no role."""
    if not len(a) or not _can_judge(scored.layout):
        return table([], [name for name in VERDICT_COLUMNS if name != "role"])
    absolute = _absolute(scored)
    mae = MeanLosses.of(absolute.errors, scored.layout, absolute.refits)
    pairs = _pair_rows(scored, mae, np.array(a), np.array(b), margin, limit)
    pairs["p_adjusted"] = holm(pairs["p"].to_numpy())
    return pairs[[name for name in VERDICT_COLUMNS if name != "role"]]


def judge_errors(
    errors: Mapping[str, Floats], patient: NDArray[Any], *, margin: float, limit: float
) -> pd.DataFrame:
    """The first method against each other, from one error for each eye."""
    others = range(1, len(errors))
    scored = HeldOutErrors.once(errors, patient)
    return judge_pairs(scored, [0] * len(others), others, margin=margin, limit=limit)


def _can_judge(layout: Layout) -> bool:
    return int(np.count_nonzero(np.bincount(layout.patient))) >= FEWEST_PATIENTS_TO_TEST


def _absolute(scored: HeldOutErrors) -> HeldOutErrors:
    refits = None if scored.refits is None else np.abs(scored.refits)
    return replace(scored, errors=np.abs(scored.errors), refits=refits)


def _pair_rows(
    scored: HeldOutErrors, mae: MeanLosses, a: Ints, b: Ints, margin: float, limit: float
) -> pd.DataFrame:
    methods, differences = np.array(scored.methods), mae.differences(a, b)
    mean, splits = without_rounding(mae.mean), len(mae.of_splits)
    of_splits = (mae.of_splits[:, a] - mae.of_splits[:, b]).T
    is_random = scored.layout.scheme == "random"
    row = {
        "method": methods[a],
        "against": methods[b],
        "eyes": scored.eyes,
        "mae": mae.mean[a],
        "mae_against": mae.mean[b],
        "mae_difference": differences.estimate,
        "mae_ratio": divide(mean[a], mean[b], otherwise=np.where(mean[a] == 0, 1, np.inf)),
        "p": differences.p,
        "share_won": share_won(of_splits) if splits > 1 else np.nan,
        "split_error": differences.split_error if splits > 1 else np.nan,
        "more_splits_could_change": is_random
        and differences.more_splits_could_change(splits, margin),
        "limit": limit,
    }
    row |= _judged(differences.estimate, *differences.interval(), margin, scored.eyes)
    for name, losses in (("sd", _sd_losses(scored)), ("within", _share_losses(scored, limit))):
        found = losses.differences(a, b)
        low, high = found.interval()
        if name == "within":
            low, high = np.maximum(low, -1), np.minimum(high, 1)
        row |= {name: losses.mean[a], f"{name}_against": losses.mean[b]}
        row |= {f"{name}_difference": found.estimate, f"{name}_low": low, f"{name}_high": high}
    return table([row])


def _judged(estimate: Floats, low: Floats, high: Floats, margin: float, eyes: int) -> Rows:
    return {
        "low": low,
        "high": high,
        "verdict": verdicts(low, high, margin),
        "eyes_needed": eyes_needed(estimate, low, high, margin, eyes),
    }


def _sd_losses(scored: HeldOutErrors) -> MeanLosses:
    """The mean over splits of each method's SD. To first order, an eye adds deviation² / (2 SD)."""
    sizes = np.bincount(scored.layout.split)
    starts = np.cumsum(sizes) - sizes
    means = np.add.reduceat(scored.errors, starts) / sizes[:, None]
    squares = (scored.errors - np.repeat(means, sizes, axis=0)) ** 2
    variances = divide(np.add.reduceat(squares, starts), sizes[:, None] - 1)
    sd = np.sqrt(variances).sum(axis=0) / max(np.count_nonzero(sizes > 1), 1)
    scale = divide(np.full(len(sd), 0.5), without_rounding(sd))
    squares *= scale
    refits = None if scored.refits is None else (scored.refits - means.mean(axis=0)) ** 2 * scale
    losses = MeanLosses.of(squares, scored.layout, refits)
    # Squares have long tails, which a few patients seldom show.
    widening = 1 + 5 / losses.patients
    return replace(losses, mean=sd, from_patients=losses.from_patients * widening)


def _share_losses(scored: HeldOutErrors, limit: float) -> MeanLosses:
    """The shares within `limit`."""
    refits = None if scored.refits is None else within(scored.refits, limit).astype(float)
    losses = MeanLosses.of(within(scored.errors, limit).astype(float), scored.layout, refits)
    # As if one more patient favoured each method of a pair, so that no interval is a point.
    unseen = np.eye(len(scored.methods)) / (losses.patients + 2) ** 2
    return replace(losses, from_patients=losses.from_patients + unseen)


def _against_best_formula(
    pairs: pd.DataFrame,
    mae: MeanLosses,
    scored: HeldOutErrors,
    formulas: Sequence[str],
    margin: float,
) -> pd.DataFrame:
    """The rows against the formula of least MAE, with intervals that allow for its being picked."""
    places = np.flatnonzero(np.isin(scored.methods, formulas))
    if not len(places):
        return pairs[:0]
    rows = pairs[pairs["against"] == scored.methods[places[np.argmin(mae.mean[places])]]]
    found = []
    for own in map(scored.methods.index, rows["method"]):
        rivals = places[places != own]
        found.append(mae.differences(np.full(len(rivals), own), rivals).against_the_best())
    low, high, p = np.transpose(found)
    judged = _judged(rows["mae_difference"].to_numpy(), low, high, margin, scored.eyes)
    return rows.assign(p=p, p_adjusted=np.maximum(rows["p_adjusted"], p), **judged)


def _group_rows(
    absolute: HeldOutErrors,
    grouping: str,
    group: str,
    members: Bools,
    a: Ints,
    b: Ints,
    margin: float,
) -> Rows:
    own = members[absolute.eye]
    layout, methods = absolute.layout.of_group(own), np.array(absolute.methods)
    mae = MeanLosses.of(absolute.errors[own], layout, absolute.refits)
    differences = mae.differences(a, b)
    low = high = p = np.full(len(a), np.nan)
    if _can_judge(layout):
        (low, high), p = differences.interval(), differences.p
    eyes = np.count_nonzero(np.bincount(absolute.eye[own]))
    row = (
        grouping,
        group,
        methods[a],
        methods[b],
        eyes,
        eyes < SMALL_GROUP,
        mae.mean[a],
        mae.mean[b],
    )
    judged = (differences.estimate, low, high, p, verdicts(low, high, margin))
    return dict(zip(TABLES["group_verdicts"].columns, row + judged, strict=True))
