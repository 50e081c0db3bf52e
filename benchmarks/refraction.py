"""The default equation for refraction in simulated clinics: accuracy, coverage and robustness.

python -m benchmarks.refraction accuracy    # also: gains, coverage, slips, prior, coefficients
"""

import argparse
import logging
from functools import cache

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import moeaelp
from benchmarks import clinics
from moeaelp.arrays import take
from moeaelp.methods.families import build_families
from moeaelp.methods.rules import SharedEyes
from moeaelp.methods.uncertainty.scaled_intervals import ScaledIntervals
from moeaelp.optics.formulas import FORMULAS
from moeaelp.planning.prior_files import PriorFile
from moeaelp.scoring.coefficient_intervals import coefficient_intervals
from moeaelp.settings.fitting import MethodSettings
from moeaelp.settings.names import METHODS, RECOMMENDED
from moeaelp.targets import FITTED_OPTICS, PAPER_PREDICTORS, OpticsChoice, Target

FITTED = Target(name="refraction", optics=FITTED_OPTICS)
THIN = Target(name="refraction", optics=OpticsChoice())
RIVALS = [name for name in FORMULAS if METHODS[name].default]
LENGTH_GROUPS = {"to 22": (0, 22), "22-26": (22, 26), "26-28": (26, 28), "over 28": (28, 99)}
# The search has no part in the default equation, so the smallest one will do.
QUICK = {"population": 4, "generations": 1, "jobs": 1}


def as_eyes(table):
    return {name: values.to_numpy(float) for name, values in table.items()}


def predictors_of(eyes):
    names = ("acd" if name == "aqd" and name not in eyes else name for name in PAPER_PREDICTORS)
    return tuple(name for name in names if name in eyes)


def fitted(eyes, method=RECOMMENDED, target=FITTED, source=None):
    [family] = build_families([method], predictors_of(eyes), MethodSettings(), source=source)
    return family.fit(eyes, target, np.random.default_rng(0)).models[method]


@cache
def new_eyes(clinic):
    return as_eyes(clinics.cohort(clinic, 8000, seed=0))


def cohorts(clinic, size, repeats):
    pool = as_eyes(clinics.cohort(clinic, size * repeats, seed=size))
    return [SharedEyes(take(pool, rows)) for rows in np.arange(size * repeats).reshape(-1, size)]


def errors(clinic, training, *how, **named):
    """(cohorts, test eyes)."""
    new = new_eyes(clinic)
    return np.array([new["refraction"] - fitted(t, *how, **named).predict(new) for t in training])


def best_formula(clinic, training):
    usable = [name for name in RIVALS if set(FORMULAS[name].needs) <= set(training[0])]
    maes = {name: np.abs(errors(clinic, training, name)).mean() for name in usable}
    return min(maes.items(), key=lambda item: item[1])


def each_case(repeats):
    for size, count in ((55, repeats), (300, max(repeats // 3, 1))):
        for clinic in clinics.NAMES:
            yield size, clinic, cohorts(clinic, size, count)


def accuracy(repeats):
    """MAE over the best optimised formula's, and the mean error above 28 mm."""
    rows = {}
    for size, clinic, training in each_case(repeats):
        (best, mae), found = best_formula(clinic, training), errors(clinic, training)
        long = found[:, new_eyes(clinic)["al"] > 28].mean()
        limit = np.abs(errors(clinic, cohorts(clinic, 20_000, 1))).mean()
        rows[size, clinic] = best, np.abs(found).mean() / mae, limit / mae, long
    columns = ["best formula", "ratio", "with 20,000 eyes", "over 28 mm"]
    table = pd.DataFrame(rows.values(), rows.keys(), columns)
    return table.round(3), table[columns[1:3]].groupby(level=0).agg(["mean", "max"]).round(3)


def gains(repeats):
    """The same for each ingredient and each optics: the mean ratio, and the worst long-eye bias."""
    variants = {
        "ols, thin": ("ols", THIN),
        "stable, thin": (RECOMMENDED, THIN),
        "ols, fitted": ("ols", FITTED),
        "stable, fitted": (RECOMMENDED, FITTED),
    }
    for name, pupil in (("thick", None), ("raytrace", 3.0)):
        optics = OpticsChoice(name=name, pupil=pupil, learned=True)
        variants[f"stable, {name}"] = RECOMMENDED, Target(name="refraction", optics=optics)
    rows = []
    for size, clinic, training in each_case(repeats):
        mae = best_formula(clinic, training)[1]
        for name, how in variants.items():
            found = errors(clinic, training, *how)
            long = found[:, new_eyes(clinic)["al"] > 28].mean()
            rows.append((name, size, np.abs(found).mean() / mae, abs(long)))
    table = pd.DataFrame(rows, columns=["variant", "eyes", "ratio", "over 28 mm"])
    summary = table.groupby(["variant", "eyes"], sort=False).agg(
        {"ratio": "mean", "over 28 mm": "max"}
    )
    return (summary.unstack().round(3),)


def intervals_of(eyes, target=FITTED):
    """The model and its intervals, as `fit` makes them."""
    fold, held_out = np.arange(len(eyes["al"])) % 10, np.empty(len(eyes["al"]))
    for left_out in (fold == k for k in range(10)):
        refit = fitted(take(eyes, ~left_out), target=target)
        held_out[left_out] = (eyes[target.name] - refit.predict(eyes))[left_out]
    model = fitted(eyes, target=target)
    return model, ScaledIntervals.of(model, eyes, held_out, 0.9)


def coverage(repeats):
    """The share of new eyes inside their 90 % interval, and of those marked as unlike."""
    rows = {}
    for size, clinic, training in each_case(repeats):
        new, inside, unlike = new_eyes(clinic), [], []
        for model, intervals in map(intervals_of, training):
            low, high = intervals.bounds(model, new)
            inside.append((low <= new["refraction"]) & (new["refraction"] <= high))
            unlike.append(intervals.likeness.distance(new) > intervals.likeness.limit)
        by_eye = np.mean(inside, axis=0)
        groups = [(a < new["al"]) & (new["al"] <= b) for a, b in LENGTH_GROUPS.values()]
        rows[size, clinic] = by_eye.mean(), *(by_eye[g].mean() for g in groups), np.mean(unlike)
    table = pd.DataFrame(rows.values(), rows.keys(), ["all", *LENGTH_GROUPS, "unlike"])
    return (100 * table).round(1), (100 * table).groupby(level=0).agg(["min", "max"]).round(1)


def slip_moves(eyes, rows):
    """For each slip that would not stop a run, how far 95 % of the powers stay within, in D."""

    def powers(training):
        model = fitted(training)
        return model.power(eyes, model.position(eyes), np.zeros(len(eyes["al"])))

    sizes = {"refraction": (0.5, 1, 2, 3.5), "al": (0.3, 1), "iol_power": (2, 4)}
    before, moves = powers(eyes), []
    for row in rows:
        for name, steps in sizes.items():
            for step in (*steps, *np.negative(steps)):
                slipped = eyes[name].copy()
                slipped[row] += step
                moves.append(np.quantile(np.abs(powers(eyes | {name: slipped}) - before), 0.95))
    return np.array(moves)


def slips(repeats):
    """One wrong refraction, length or power among 60 eyes, kept even where it would stop a run."""
    rows = {}
    for clinic in clinics.NAMES:
        some = range(0, 60, 6)
        moves = np.concatenate(
            [slip_moves(e, some) for e in cohorts(clinic, 60, repeats // 30 + 1)]
        )
        rows[clinic] = len(moves), np.median(moves), moves.max(), np.mean(moves > 0.15)
    return (
        pd.DataFrame(rows.values(), rows.keys(), ["slips", "median", "worst", "over 0.15"]).round(
            3
        ),
    )


def prior(repeats):
    """MAE at 55 eyes with a prior from 1,000 eyes of each clinic (columns), over that with none."""
    sources = {}
    for clinic in clinics.NAMES:
        run = moeaelp.fit(clinics.cohort(clinic, 1000, seed=1), **QUICK)
        sources[clinic] = PriorFile.read(run, FITTED, (), [RECOMMENDED]).source
    rows = {}
    for clinic in clinics.NAMES:
        maes = [
            np.abs(errors(clinic, cohorts(clinic, 55, repeats), source=source)).mean()
            for source in (None, *sources.values())
        ]
        rows[clinic] = np.divide(maes[1:], maes[0])
    return (pd.DataFrame(rows.values(), rows.keys(), clinics.NAMES).round(3),)


def coefficients(repeats):
    """How often a 95 % interval holds the true slope or intercept, by size and kind of truth."""
    rng, rows = np.random.default_rng(0), {}
    for size in (10, 20, 55, 300):
        pool = moeaelp.simulate(eyes=size * 10 * repeats, seed=size, both_eyes=0.5)
        names = ("aqd", "lt") if size < 20 else ("al", "aqd", "lt", "r_front", "age")
        truth = dict(
            zip(names, (0.3, 0.1) if size < 20 else (0.1, 0.5, 0.2, 0, 0.002), strict=True)
        )
        pool = as_eyes(
            pool[[*names, "al", "r_front", "iol_power", "patient"]].T.drop_duplicates().T
        )
        position = sum(slope * pool[name] for name, slope in truth.items())
        truth = [5 - position.mean(), *truth.values()]
        position = position + truth[0]
        patient = pool["patient"] = pool["patient"].astype(int)
        noise = rng.standard_t(5, len(patient)) + rng.normal(size=len(patient) + 1)[patient]
        pool["elp"] = position + 0.12 * noise
        pool["refraction"] = THIN.outcome(pool, position) + 0.25 * noise
        for target in (Target(name="elp"), FITTED):
            [family], inside = build_families([RECOMMENDED], names, MethodSettings()), []
            for own in np.arange(len(patient)).reshape(-1, size):
                eyes = SharedEyes(take(pool, own))
                model = family.fit(eyes, target, rng).models[RECOMMENDED]
                found = coefficient_intervals(model, [model] * 10, eyes, names)
                inside.append((found["low"] <= truth) & (truth <= found["high"]))
            shares = 100 * np.mean(inside, axis=0)
            rows[size, target.name] = shares.min(), shares.max()
    return (pd.DataFrame(rows.values(), rows.keys(), ["worst term", "best term"]).round(1),)


def main():
    parts = {f.__name__: f for f in (accuracy, gains, coverage, slips, prior, coefficients)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=parts)
    parser.add_argument("--repeats", type=int, default=90, help="cohorts of 55 eyes a clinic")
    arguments = parser.parse_args()
    logging.disable()
    with threadpool_limits(1):
        tables = parts[arguments.part](arguments.repeats)
    print("Simulated.", parts[arguments.part].__doc__)
    print(*(table.to_string() for table in tables), sep="\n\n")


if __name__ == "__main__":
    main()
