"""The level, width and power of the verdict, beside those of the corrected t test.

python benchmarks/verdicts.py [--cohorts 1000] [--seed 0]

Cohorts are drawn from simulated eyes, and the outcome is the lens position. The regressions are
solved here for all splits at once, and the verdicts are the product's.
"""

import argparse
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from moeaelp.cohort.simulator import simulate_cohort
from moeaelp.stats.held_out import Layout, MeanLosses
from moeaelp.stats.verdicts import corrected_t

PREDICTORS = ["al", "aqd", "lt", "cct", "r_front", "r_back", "wtw", "ata_width", "ata_depth", "age"]
# Pairs of the methods in `losses`. The two sets are equally good by construction.
PAIRS = {"sets": (0, 1), "stepwise": (2, 3), "three": (2, 4), "long eyes": (2, 4)}
CEILING, WIDEST = 0.07, 2.0


class Design(NamedTuple):
    eyes: int
    train: float
    both_eyes: bool = False
    splits: int = 30
    scheme: str = "random"  # "once" for cross-validation, or "groups"


DESIGNS = [
    *(Design(40, train) for train in (0.57, 0.9)),
    *(Design(100, train) for train in (0.2, 0.57, 0.9)),
    *(Design(400, train) for train in (0.05, 0.2, 0.57, 0.9)),
    Design(900, 1 / 30),
    *(Design(5000, train) for train in (0.05, 0.57, 0.9)),
    *(
        Design(eyes, train, True)
        for eyes, train in ((40, 0.9), (100, 0.57), (400, 0.1), (400, 0.9))
    ),
    *(Design(100, 0.57, splits=splits) for splits in (5, 100)),
    *(
        Design(eyes, 0.9, both, 10, "once")
        for eyes, both in ((40, False), (100, True), (1000, False))
    ),
    Design(400, 0.75, False, 4, "groups"),
]


@cache
def population() -> np.ndarray:
    """(patients, two eyes, predictors and then the outcome), standardised."""
    eyes = simulate_cohort(200_000, seed=1, both_eyes=1.0)[[*PREDICTORS, "elp"]].to_numpy(float)
    return ((eyes - eyes.mean(axis=0)) / eyes.std(axis=0)).reshape(-1, 2, eyes.shape[1])


def stepwise(products: np.ndarray, train_eyes: np.ndarray) -> np.ndarray:
    """Slopes by entry at p < 0.05 and removal at p > 0.10, from centred sums of products."""
    swept, every = products.copy(), np.arange(len(products))
    inside = np.zeros((len(products), products.shape[1] - 1), dtype=bool)
    for _ in range(2 * inside.shape[1]):
        change = swept[:, :-1, -1] ** 2 / np.abs(np.diagonal(swept, axis1=1, axis2=2)[:, :-1])
        residual, left = swept[:, -1, -1], train_eyes - 1 - inside.sum(axis=1)
        weakest = np.where(inside, change, np.inf).argmin(axis=1)
        strongest = np.where(inside, -1, change).argmax(axis=1)
        loss, gain = change[every, weakest], change[every, strongest] * ~inside[every, strongest]
        removes = inside.any(axis=1) & (special.fdtrc(1, left, loss * left / residual) > 0.1)
        enters = special.fdtrc(1, left - 1, gain * (left - 1) / (residual - gain)) < 0.05
        if not len(moving := np.flatnonzero(removes | enters)):
            break
        k = np.where(removes, weakest, strongest)[moving]
        row, column, pivot = swept[moving, k], swept[moving, :, k], swept[moving, k, k][:, None]
        swept[moving] -= column[:, :, None] * (row / pivot)[:, None]
        swept[moving, k], swept[moving, :, k] = row / pivot, -column / pivot
        swept[moving, k, k] = 1 / pivot[:, 0]
        inside[moving, k] ^= True
    return swept[:, :-1, -1] * inside


def absolute_errors(table: np.ndarray, trains: np.ndarray, select: bool = False) -> np.ndarray:
    """(splits, eyes) for a regression of the last column on the others."""
    count = trains.sum(axis=1)
    means = trains @ table / count[:, None]
    products = (trains @ (table[:, :, None] * table[:, None]).reshape(len(table), -1)).reshape(
        len(trains), table.shape[1], -1
    ) - count[:, None, None] * means[:, :, None] * means[:, None]
    if select:
        slopes = stepwise(products, count)
    else:
        slopes = np.linalg.solve(products[:, :-1, :-1], products[:, :-1, -1:])[..., 0]
    weights = np.column_stack([-slopes, np.ones(len(trains))])
    return np.abs(weights @ table.T - (weights * means).sum(axis=1, keepdims=True))


def one_cohort(rng: np.random.Generator, design: Design) -> np.ndarray:
    """For each pair: the estimate, the verdict's reach, and the corrected t test's."""
    per_patient = 1 + design.both_eyes
    patients = design.eyes // per_patient
    drawn = population()[rng.integers(len(population()), size=(2, patients)), :per_patient]
    own, other = drawn.reshape(2, design.eyes, -1)
    if design.scheme == "random":
        held_out = rng.random((design.splits, patients)).argsort(axis=1) >= round(
            design.train * patients
        )
    else:
        held_out = np.arange(patients) % design.splits == np.arange(design.splits)[:, None]
    held_out = np.repeat(held_out, per_patient, axis=1)
    trains, total = 1.0 - held_out, own[:, -1:] + other[:, -1:]
    losses = np.dstack(
        [
            absolute_errors(np.hstack([own[:, :5], total]), trains),
            absolute_errors(np.hstack([other[:, :5], total]), trains),
            absolute_errors(own, trains),
            absolute_errors(own, trains, select=True),
            absolute_errors(own[:, [0, 1, 2, -1]], trains),
        ]
    )
    split, eye = np.nonzero(held_out)
    share, sizes = trains.mean(), held_out.sum(axis=1)
    pooled = split * (design.scheme != "once")
    layout = Layout(
        eye // per_patient, pooled, 1 / np.bincount(pooled)[pooled], design.scheme, share
    )
    a, b = np.transpose(list(PAIRS.values()))
    is_long = own[eye, 0] > 1.06  # 26 mm
    reaches = np.full((3, len(PAIRS)), np.nan)
    for members, places in ((slice(None), slice(-1)), (is_long, slice(-1, None))):
        if len(np.unique(layout.patient[members])) >= 5:
            means = MeanLosses.of(losses[held_out][members], layout.of_group(members), losses)
            found = means.differences(a[places], b[places])
            reaches[:2, places] = found.estimate, found.interval()[1] - found.estimate
    of_splits = (losses * held_out[..., None]).sum(axis=1).T / sizes
    old = corrected_t(of_splits[a] - of_splits[b], (1 - share) / share)
    reaches[2] = old.interval()[1] - old.estimate
    return reaches


def measure(design: Design, cohorts: int, seed: int) -> dict[str, float]:
    """A miss is an interval without the true difference: 0 for the sets, else the cohorts' mean."""
    rng = np.random.default_rng(seed)
    drawn = np.array([one_cohort(rng, design) for _ in range(cohorts)])
    estimate, reach, old_reach = (pd.DataFrame(drawn[:, i], columns=list(PAIRS)) for i in range(3))
    truth = estimate.mean().mask(estimate.columns == "sets", 0)
    misses = ((estimate - truth).abs() > reach).sum() / estimate.count()
    called_for = 1.96 * estimate["stepwise"].std()
    return {
        **{f"miss: {pair}": misses[pair] for pair in PAIRS},
        "width": reach["stepwise"].mean() / called_for,
        "width: t": old_reach["stepwise"].mean() / called_for,
        "power": (estimate.abs() > reach)["three"].mean(),
        "power: t": (estimate.abs() > old_reach)["three"].mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cohorts", type=int, default=1000, help="for each design")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rows = [d._asdict() | measure(d, options.cohorts, options.seed) for d in DESIGNS]
    found = pd.DataFrame(rows)
    print(found.round(3).to_string(index=False))
    worst, widest = found.filter(like="miss").max(axis=None), found["width"].max()
    print(f"Most misses: {worst:.1%} (at most {CEILING:.0%}). Widest: {widest:.2f} (at most 2).")
    raise SystemExit(int(worst > CEILING or widest > WIDEST))


if __name__ == "__main__":
    main()
