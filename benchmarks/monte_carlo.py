"""The weighted-constants Monte Carlo against a loop over statsmodels.

python benchmarks/monte_carlo.py [--runs 100000]
"""

import argparse
import resource
import sys
import time

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS, WLS
from threadpoolctl import threadpool_limits

from moeaelp.commands.weighting_study import (
    add_noise,
    back_calculate,
    exact_system,
    weighting_study,
)
from moeaelp.optics.haigis_weights import BIOMETERS, variance_terms
from moeaelp.optics.thin import HAIGIS_OPTICS

PRECISION = BIOMETERS["iolmaster700"]


def invented_eyes(count: int = 69) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)
    eyes = {
        "al": rng.normal(23.57, 1.4, count),
        "acd": rng.normal(3.09, 0.44, count),
        "r_front": rng.normal(7.76, 0.3, count),
    }
    position = 1.2 + 0.3 * eyes["acd"] + 0.14 * eyes["al"] + rng.normal(0, 0.3, count)
    power = np.round(2 * HAIGIS_OPTICS.power(eyes, position, rng.normal(-0.4, 1, count))) / 2
    refraction = HAIGIS_OPTICS.refraction(eyes, position, power)
    return eyes | {"iol_power": power, "refraction": refraction}


def statsmodels_fits(eyes: dict[str, np.ndarray]):
    """One cohort's OLS and WLS results, and the CPU seconds spent inside statsmodels."""
    position = back_calculate(eyes)
    design = np.column_stack([np.ones(len(position)), eyes["acd"], eyes["al"]])
    start = time.process_time()
    ols = OLS(position, design).fit()
    seconds = time.process_time() - start
    variance = sum(variance_terms(eyes, position, *ols.params[1:], PRECISION).values())
    start = time.process_time()
    wls = WLS(position, design, weights=1 / variance).fit()
    return ols, wls, seconds + time.process_time() - start


def looped_errors(eyes: dict[str, np.ndarray], runs: int) -> tuple[np.ndarray, float]:
    """Each run's OLS and WLS error, and the CPU seconds spent inside statsmodels."""
    ideal = statsmodels_fits(eyes)[0].params
    exact = exact_system(eyes, ideal)
    design = np.column_stack([np.ones(len(exact["al"])), exact["acd"], exact["al"]])
    rng = np.random.default_rng(1)
    constants, fitting = np.empty((runs, 2, 3)), 0.0
    for run in range(runs):
        noisy = {name: values[0] for name, values in add_noise(exact, PRECISION, 1, rng).items()}
        ols, wls, seconds = statsmodels_fits(noisy)
        constants[run] = ols.params, wls.params
        fitting += seconds
    return np.sqrt(np.mean(((constants - ideal) @ design.T) ** 2, axis=2)), fitting


def report(label: str, errors: np.ndarray, seconds: float) -> float:
    wins = np.mean(errors[:, 1] < errors[:, 0])
    ols, wls = 1000 * np.sqrt(np.mean(errors**2, axis=0))
    print(
        f"{label}: {seconds:.2f} s of CPU; WLS wins {wins:.1%}; RMSE {wls:.1f} against {ols:.1f} µm"
    )
    return wins


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=100_000)
    runs = parser.parse_args().runs
    eyes = invented_eyes()

    start = time.process_time()
    study = weighting_study(pd.DataFrame(eyes), noise=PRECISION, runs=runs)
    ours = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    our_wins = report("batched", study.runs["error"].to_numpy().reshape(runs, 2), ours)
    print(f"  process peak {megabytes:.0f} MB (under 1,000)")

    start = time.process_time()
    errors, fitting = looped_errors(eyes, runs)
    theirs = time.process_time() - start
    their_wins = report("looped", errors, theirs)
    print(f"  of which {fitting:.2f} s inside statsmodels")
    print(f"Batched is {theirs / ours:.0f} times faster (at least 30)")
    agree = abs(our_wins - their_wins) < 3 / np.sqrt(runs)
    raise SystemExit(int(not (agree and theirs >= 30 * ours and megabytes < 1000)))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
