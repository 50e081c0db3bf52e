"""Bootstrap intervals for eight formulas on 3,357 eyes, against scipy.stats.bootstrap.

python benchmarks/bootstrap.py [--resamples 10000]
"""

import argparse
import resource
import sys
import time

import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits

from moeaelp.scoring.eye_scores import score_eyes
from moeaelp.stats.metrics import error_metrics
from moeaelp.stats.patients import Patients
from moeaelp.stats.resampling import Bootstrap

EYES, FORMULAS = 3357, 8
LIMITS = (0.25, 0.5, 0.75, 1.0)


def our_intervals(errors: np.ndarray, resamples: int) -> np.ndarray:
    """Resamples all twelve metrics, and returns the percentile intervals of MAE and MedAE."""
    resampled = error_metrics(errors, LIMITS, Bootstrap(Patients(np.arange(EYES)), resamples, 0))
    return np.array([np.quantile(resampled[m], (0.025, 0.975), axis=1) for m in ("mae", "medae")])


def scipy_intervals(errors: np.ndarray, resamples: int) -> np.ndarray:
    """Resamples MAE and MedAE only, vectorised, in batches that keep it under 1 GB."""
    result = stats.bootstrap(
        (np.abs(errors),),
        lambda sample, axis: np.stack([sample.mean(axis), np.median(sample, axis)]),
        n_resamples=resamples,
        batch=100,
        axis=-1,
        method="percentile",
        rng=np.random.default_rng(0),
    )
    return np.stack(result.confidence_interval, axis=1)


def all_tables(errors: np.ndarray, resamples: int) -> None:
    formulas, eyes = errors.shape
    rng = np.random.default_rng(1)
    biometry = {
        "patient": np.arange(eyes) * 2 // 3,
        "al": rng.normal(24, 1.5, eyes),
        "r_front": rng.normal(7.7, 0.27, eyes),
        "acd": rng.normal(3.2, 0.4, eyes),
    }
    predicted = {f"formula {number}": -errors[number] for number in range(formulas)}
    score_eyes(
        biometry, np.zeros(eyes), predicted, limits=LIMITS, by=[], resamples=resamples, seed=0
    )


def timed(label: str, work, errors: np.ndarray, resamples: int) -> tuple[float, np.ndarray]:
    start = time.process_time()
    result = work(errors, resamples)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"{label:<60}{seconds:6.2f} s of CPU, process peak so far {megabytes:.0f} MB")
    return seconds, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--resamples", type=int, default=10_000)
    resamples = parser.parse_args().resamples
    rng = np.random.default_rng(0)
    errors = 0.3 * rng.standard_t(6, EYES) + 0.15 * rng.normal(size=(FORMULAS, EYES))

    our_intervals(errors, 10)  # loads the compiled kernels
    ours, our_bounds = timed("moeaelp, 12 metrics", our_intervals, errors, resamples)
    theirs, their_bounds = timed("SciPy, MAE and MedAE", scipy_intervals, errors, resamples)
    timed("moeaelp, every table with subgroups and 28 pairs", all_tables, errors, resamples)
    large = rng.normal(0, 0.4, (15, 50_000))
    timed("the same at 50,000 eyes, 15 methods, 2,000 resamples", all_tables, large, 2000)
    disagreement = np.abs(our_bounds - their_bounds).max()
    print(f"Time against SciPy: {ours / theirs:.3f} (at most 0.5)")
    print(f"Largest difference between bounds: {disagreement:.4f} D")
    raise SystemExit(int(ours > theirs / 2 or disagreement > 0.2 / np.sqrt(resamples)))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
