"""Held-out error of pareto-stable and its rivals, and the coverage of its intervals.

python benchmarks/accuracy.py                          # simulated problems
python benchmarks/accuracy.py FILE --target vault --train 55   # a cohort of your own
"""

import argparse
import itertools
import logging

import joblib
import numpy as np
import pandas as pd

import moeaelp
from moeaelp.cohort.reading import read_cohort
from moeaelp.methods.families import build_families
from moeaelp.settings.cohort_reading import ReadSettings
from moeaelp.settings.fitting import MethodSettings
from moeaelp.targets import Target, needed_columns

STABLE, RIVALS = "pareto-stable", ["ols", "ridge", "lad", "stepwise"]
SIZES = (30, 55, 120, 400, 2000)
EFFECTS = {
    "few": lambda rng, p: rng.uniform(0.5, 1, p) * (np.arange(p) < rng.integers(1, 4)),
    "decaying": lambda rng, p: rng.uniform(0.55, 0.85) ** np.arange(p),
    "many": lambda rng, p: rng.normal(size=p),
}
TAILS = {
    "light": lambda rng, n: 5.3 * (rng.beta(3, 3, n) - 0.5),
    "normal": lambda rng, n: rng.normal(size=n),
    "skewed": lambda rng, n: (rng.gamma(4, size=n) - 4) / 2,
    "t3": lambda rng, n: 0.65 * rng.standard_t(3, n),
}
TEST_EYES = 2000
# The search has no part in an interval, so the smallest one will do.
QUICK = {"population": 4, "generations": 1, "jobs": 1}


def problem(rng, eyes, effects, tail):
    """Correlated predictors, effects of either sign, and an R² from 0.2 to 0.9."""
    p = rng.choice([4, 7, 10, 10, 15 if eyes > 30 else 10])
    loadings = rng.normal(size=(p, 3)) * rng.uniform(0.2, 1.2)
    count = eyes + TEST_EYES
    X = rng.normal(size=(count, 3)) @ loadings.T + rng.normal(size=(count, p))
    slopes = rng.permutation(EFFECTS[effects](rng, p)) * rng.choice([-1, 1], p) / X.std(axis=0)
    r2 = rng.uniform(0.2, 0.9)
    slopes *= np.sqrt(r2 / (1 - r2)) / (X @ slopes).std()
    table = pd.DataFrame(X, columns=[f"x{i}" for i in range(p)])
    return table.assign(y=X @ slopes + TAILS[tail](rng, count))


def score_kind(seed, repeats, eyes, effects, tail):
    rng = np.random.default_rng(seed)
    rows = []
    for _ in range(repeats):
        table = problem(rng, eyes, effects, tail)
        train, test = (
            {k: v.to_numpy() for k, v in t.items()} for t in (table[:eyes], table[eyes:])
        )
        row = {"eyes": eyes, "effects": effects, "tail": tail}
        for family in build_families([STABLE, *RIVALS], tuple(table)[:-1], MethodSettings()):
            model = family.fit(train, Target(name="y"), rng).models[family.family]
            row[family.family] = np.abs(test["y"] - model.predict(test)).mean()
        rows.append(row)
    return rows


def covered(table, train, seed, target, options):
    """For one random split: whether each held-out eye is inside its interval."""
    logging.disable()
    shuffled = table.sample(frac=1, random_state=seed)
    fitted = moeaelp.fit(shuffled[:train], target=target, seed=seed, **options, **QUICK)
    predicted = moeaelp.predict(shuffled[train:], equation=fitted.equation)
    held_out = shuffled[train:].reset_index(drop=True)
    return held_out.assign(inside=held_out[target].between(predicted["low"], predicted["high"]))


def coverage(parallel, tables, train, target, **options):
    calls = (joblib.delayed(covered)(t, train, s, target, options) for s, t in enumerate(tables))
    return pd.concat(parallel(calls))


def simulated(parallel, splits):
    kinds = list(itertools.product(SIZES, EFFECTS, TAILS))
    calls = (joblib.delayed(score_kind)([2027, i], splits, *kind) for i, kind in enumerate(kinds))
    scores = pd.DataFrame(itertools.chain(*parallel(calls)))
    mae = scores.groupby(["eyes", "effects", "tail"]).mean()
    ratio = mae.div(mae[RIVALS].min(axis=1), axis=0)
    print(f"Simulated: MAE over the best rival's, in {len(kinds)} kinds × {splits} problems")
    overall = ratio.agg(["mean", "max"]).rename({"max": "worst"})
    print(pd.concat([overall, *(ratio.groupby(by).mean() for by in mae.index.names)]).round(3))

    print(f"\nSimulated: coverage of 90 % intervals over {splits} cohorts")
    for train in (30, 55, 300):
        tables = [moeaelp.simulate(eyes=train + 200, seed=seed) for seed in range(splits)]
        print(f"elp, {train} eyes: {coverage(parallel, tables, train, 'elp')['inside'].mean():.3f}")
    rng = np.random.default_rng(1)
    tables = [problem(rng, 55, "many", "t3")[:255] for _ in range(splits)]
    print(f"heavy tails, 55 eyes: {coverage(parallel, tables, 55, 'y')['inside'].mean():.3f}")


def with_and_without_prior(table, train, seed, **options):
    """Cross-validated MAE in `train` eyes: alone, with a prior from the rest, and a false one."""
    logging.disable()
    shuffled, target = table.sample(frac=1, random_state=seed), options["target"]
    own, others = shuffled[:train], shuffled[train:]
    scrambled = others.assign(**{target: np.roll(others[target], 1)})
    priors = [None, *(moeaelp.fit(source, **options, **QUICK) for source in (others, scrambled))]
    runs = (moeaelp.fit(own, prior=prior, **options, **QUICK) for prior in priors)
    return [run.accuracy.set_index("method")["mae"][STABLE] for run in runs]


def own_cohort(parallel, arguments):
    options = {"target": arguments.target, "column": arguments.column}
    run = moeaelp.compare(
        arguments.cohort, splits=arguments.splits, train=arguments.train, **options
    )
    mae = run.summary.set_index("method")["mae"]
    print(pd.DataFrame({"mae": mae, f"{STABLE} over it": mae[STABLE] / mae}).round(4))
    facts = run.manifest
    target, train = facts["target"]["name"], facts["train_eyes"][1]
    cohort = read_cohort(arguments.cohort, ReadSettings.checked({"column": arguments.column}))
    eyes = cohort.select([*facts["predictors"], *needed_columns(cohort, target)]).eyes
    tables = [pd.DataFrame(eyes).drop(columns="row")] * arguments.splits
    if arguments.prior:
        options = {"target": target, "predictors": facts["predictors"]}
        draws = range(arguments.splits)
        call = joblib.delayed(with_and_without_prior)
        maes = np.mean(parallel(call(tables[0], train, s, **options) for s in draws), axis=0)
        print(
            "MAE alone, with a prior from the other eyes, and with a scrambled one:", maes.round(3)
        )
        return
    eyes = coverage(parallel, tables, train, target, predictors=facts["predictors"])
    share = eyes["inside"].mean()
    print(f"Coverage of 90 % intervals with {train} training eyes: {share:.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cohort", nargs="?")
    parser.add_argument("--target")
    parser.add_argument("--column", action="append")
    parser.add_argument("--train", type=float)
    parser.add_argument("--splits", type=int, default=200)
    parser.add_argument("--prior", action="store_true", help="measure --prior, not the coverage")
    arguments = parser.parse_args()
    with joblib.Parallel(n_jobs=-1) as parallel:
        if arguments.cohort:
            own_cohort(parallel, arguments)
        else:
            simulated(parallel, arguments.splits)


if __name__ == "__main__":
    main()
