"""How often each 95 % interval over eyes holds the truth, from ten eyes up.

python benchmarks/interval_coverage.py [--cohorts 2000] [--seed 0]
"""

import argparse
from functools import cache

import numpy as np
import pandas as pd

from moeaelp.scoring.held_out_errors import HeldOutErrors
from moeaelp.scoring.verdict_tables import judge_pairs
from moeaelp.stats.metric_intervals import mean_interval, median_interval, metric_intervals
from moeaelp.stats.metrics import error_metrics
from moeaelp.stats.patients import Patients

FLOOR = 0.9
LIMITS = (0.25, 0.5, 1.0)
SHAPES = ("normal", "long tails", "surprises", "skewed")


def draw_errors(
    rng: np.random.Generator, shape: str, cohorts: int, patient: np.ndarray
) -> np.ndarray:
    """(two formulas, cohorts, eyes) in dioptres. Fellow eyes correlate about 0.6."""
    patients = patient.max() + 1
    of_patient = rng.normal(size=(3, cohorts, patients))[..., patient]
    shared, a, b = 0.6**0.5 * of_patient + 0.4**0.5 * rng.normal(size=of_patient.shape)
    if shape == "long tails":  # Student's t with 5 degrees of freedom
        shared *= np.sqrt(3 / rng.chisquare(5, (cohorts, patients)))[:, patient]
    elif shape == "surprises":  # one eye in twenty has three times the SD
        shared *= np.where(rng.random(shared.shape) < 0.05, 3, 1)
    elif shape == "skewed":
        shared = np.expm1(0.35 * shared) / 0.35
    return 0.35 * shared + np.array([0.1 * a, 0.15 + 0.2 * b])


@cache
def truth(shape: str) -> dict[str, float]:
    a, b = draw_errors(np.random.default_rng(0), shape, 1, np.arange(1_000_000))
    ours, theirs = ({k: v.item() for k, v in error_metrics(e, LIMITS).items()} for e in (a, b))
    return ours | {
        "mean difference": ours["mae"] - theirs["mae"],
        "median difference": np.median(np.abs(a) - np.abs(b)),
        "sd difference": ours["sd"] - theirs["sd"],
        "share difference": ours["within_0.5"] - theirs["within_0.5"],
    }


def coverage(shape: str, eyes: int, both_eyes: bool, cohorts: int, seed: int) -> dict[str, float]:
    patient = np.arange(eyes) // (1 + both_eyes)
    a, b = draw_errors(np.random.default_rng(seed), shape, cohorts, patient)
    patients, excess = Patients(patient), np.abs(a) - np.abs(b)
    found = metric_intervals(a, LIMITS, patients)
    found["mean difference"] = mean_interval(excess, patients)
    found["median difference"] = median_interval(excess, patients)
    judged = []
    for start in range(0, cohorts, 50):  # as 50 pairs of methods on one cohort
        errors = [*a[start : start + 50], *b[start : start + 50]]
        scored = HeldOutErrors.once({str(i): row for i, row in enumerate(errors)}, patient)
        places = np.arange(len(errors)).reshape(2, -1)
        judged.append(judge_pairs(scored, *places, margin=0.02, limit=0.5))
    rows = pd.concat(judged)
    found["sd difference"] = rows["sd_low"], rows["sd_high"]
    found["share difference"] = rows["within_low"], rows["within_high"]
    true = truth(shape)
    return {n: np.mean((low <= true[n]) & (true[n] <= high)) for n, (low, high) in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cohorts", type=int, default=2000, help="for each case")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    found = pd.DataFrame(
        {
            (eyes, shape, both_eyes): coverage(
                shape, eyes, both_eyes, options.cohorts, options.seed
            )
            for eyes in (10, 20, 50, 100, 300, 1000)
            for shape in SHAPES
            for both_eyes in (False, True)
        }
    ).T
    print("Least and most coverage in %, over four shapes of error and one or two eyes a patient")
    print((100 * found.groupby(level=0).agg(["min", "max"]).T.unstack()).round(1).to_string())
    raise SystemExit(int(found.min(axis=None) < FLOOR))


if __name__ == "__main__":
    main()
