"""The subset search beside abess and stock pymoo, and pareto-sparse beside its rivals.

    python benchmarks/subset_search.py quality|speed|command|noise|prediction [--vault FILE]

The cohorts are simulated, but for the file of --vault: icl-vault.csv of ruipinge/icl-calc.
Times are CPU time on one core.
"""

import argparse
import itertools
import resource
import subprocess
import sys
import tempfile
import time

import moocore
import numpy as np
import pandas as pd
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.optimize import minimize
from search_cohorts import correlated
from threadpoolctl import threadpool_limits

import moeaelp
from moeaelp.search.best_subsets.for_pymoo import CompiledSubsetSearch, SubsetProblem

TERMS = 10
METHODS = ("pareto-sparse", "stepwise", "lasso", "pareto-stable")


def ours(problem: SubsetProblem, generations: int = 200, certify: bool = True) -> np.ndarray:
    algorithm = CompiledSubsetSearch(TERMS, certify=certify)
    return minimize(problem, algorithm, ("n_gen", generations), seed=1).F


def quality() -> None:
    import abess

    print("| eyes × candidates | abess's RSS over ours: mean | least | most | ours lower by |")
    for eyes, candidates in ((200, 60), (150, 120), (300, 200), (100, 200)):
        ratios = []
        for seed in range(10):
            x, y = correlated(eyes, candidates, seed=seed)
            problem = SubsetProblem(x, y)
            fits = (abess.LinearRegression(support_size=[k + 1]).fit(x, y) for k in range(TERMS))
            theirs = problem.evaluate(np.array([fit.coef_ != 0 for fit in fits]))
            ratios += list((theirs[:, 0] / ours(problem)[1:, 0]) ** 2)
        print(
            f"| {eyes} × {candidates} | {np.mean(ratios):.3f} | {min(ratios):.6f} "
            f"| {max(ratios):.2f} | {1 - np.mean(1 / np.array(ratios)):.1%} |"
        )


def speed() -> None:
    """Stock pymoo starts from small subsets. From its usual coin flips it does far worse."""
    print(
        "| eyes × candidates | pymoo, s | its hypervolume / ours | ours to reach it, ms | ratio |"
    )
    for eyes, candidates, seed in ((200, 60, 0), (300, 200, 0), (300, 200, 1)):
        x, y = correlated(eyes, candidates, seed=seed)
        problem, volume = SubsetProblem(x, y), moocore.Hypervolume(ref=[y.std(), TERMS + 1])
        whole = volume(ours(problem))
        first = np.random.default_rng(0).random((200, candidates)) < TERMS / 2 / candidates
        stock = NSGA2(200, first, crossover=TwoPointCrossover(), mutation=BitflipMutation())
        start = time.process_time()
        aim = volume(minimize(problem, stock, ("n_gen", 200), seed=1).F)
        theirs = time.process_time() - start
        for generations in 2 ** np.arange(12):
            start = time.process_time()
            reached = volume(ours(SubsetProblem(x, y), generations, certify=False))
            seconds = time.process_time() - start
            if reached >= aim * (1 - 1e-12):
                break
        else:
            seconds = np.nan
        print(
            f"| {eyes} × {candidates} | {theirs:.1f} | {aim / whole:.4f} | {1000 * seconds:.1f} "
            f"| {theirs / seconds:,.0f}× |"
        )


def as_table(x: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(x).add_prefix("reading_").assign(y=y, simulated=1)


def command() -> None:
    def seconds(*words: str) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        program = [sys.executable, "-m", "moeaelp", *words, "--jobs", "1"]
        subprocess.run(program, cwd=folder, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    with tempfile.TemporaryDirectory() as folder:
        as_table(*correlated(300, 200)).to_csv(f"{folder}/wide.csv", index=False)
        demo, select = seconds("demo"), seconds("select", "wide.csv", "--target", "y")
    print(f"demo {demo:.1f} s, select on 300 × 200 {select:.1f} s: {select / demo:.2f}×")


def prediction(vault: str | None) -> None:
    """Held-out MAE over that of stepwise regression. Each simulated row is of 20 cohorts."""

    def relative(cohort: object, **options: object) -> np.ndarray:
        run = moeaelp.compare(cohort, methods=METHODS, resamples=100, jobs=1, **options)
        mae = run.summary.set_index("method")["mae"]
        return (mae[list(METHODS)] / mae["stepwise"]).to_numpy()

    def show(*words: object, ratios: np.ndarray) -> None:
        print("|", " | ".join([*map(str, words), *(f"{ratio:.3f}" for ratio in ratios)]), "|")

    print("| predictors that matter | training eyes |", " | ".join(METHODS), "|")
    for true, eyes in itertools.product((3, 30, 0), (55, 200)):
        tables = (as_table(*correlated(eyes + 1000, 30, true, seed, 2)) for seed in range(20))
        found = [relative(t[:eyes], external=t[eyes:], target="y") for t in tables]
        show(f"{true} of 30", eyes, ratios=np.mean(found, axis=0))
    for eyes in (55, 200) if vault else ():
        show("vault", eyes, ratios=relative(vault, target="vault", train=eyes))


def noise() -> None:
    """How often select claims a gain where there is none to be had."""
    print("| eyes × candidates | cohorts | with a gain claimed | least MAE over that with none |")
    for eyes, candidates in ((96, 10), (96, 60), (60, 200)):
        tables = (as_table(*correlated(eyes, candidates, 0, seed)) for seed in range(20))
        options = {"target": "y", "splits": 10, "max_terms": 5, "resamples": 100, "jobs": 1}
        found = [moeaelp.select(table, **options).sizes for table in tables]
        claimed = sum((sizes["against_none"] == "better").any() for sizes in found)
        least = np.mean([s["held_out_mae"][1:].min() / s["held_out_mae"][0] for s in found])
        print(f"| {eyes} × {candidates} | {len(found)} | {claimed} | {least:.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=["quality", "speed", "command", "noise", "prediction"])
    parser.add_argument("--vault", help="the real eyes, for prediction")
    given = parser.parse_args()
    if given.part == "prediction":
        prediction(given.vault)
    else:
        {"quality": quality, "speed": speed, "command": command, "noise": noise}[given.part]()


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
