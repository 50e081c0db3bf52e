"""Time reading and checking a clean CSV against `pandas.read_csv`, and check the answers.

python benchmarks/reading.py [--eyes 500000] [--repeats 5]
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from moeaelp.commands.check import check

MEAN_AND_SD = {
    "age": (73, 6),
    "al": (23.7, 1.1),
    "acd": (3.15, 0.3),
    "lt": (4.6, 0.35),
    "cct": (0.54, 0.03),
    "r_front": (7.7, 0.25),
    "r_back": (6.4, 0.25),
    "wtw": (11.9, 0.4),
    "iol_power": (21, 3),
    "refraction": (-0.4, 0.6),
}


def cohorts(eyes: int) -> Iterator[tuple[str, pd.DataFrame, str]]:
    rng = np.random.default_rng(0)
    exact = pd.DataFrame({name: rng.normal(*normal, eyes) for name, normal in MEAN_AND_SD.items()})
    yield "numbers, 3 decimals", exact.round(3), "\n"
    yield "the same with Windows line ends", exact.round(3), "\r\n"
    yield "numbers, 17 digits", exact, "\n"
    labelled = exact.round(3).assign(
        patient=[f"P{number // 2:07d}" for number in range(eyes)],
        eye=np.resize(["OD", "OS"], eyes),
        sex=rng.choice(["M", "F"], eyes),
        iol_model=rng.choice(["SN60WF", "ZCB00", "XY1"], eyes),
    )
    yield "with patient, eye, sex and lens as text", labelled, "\n"


def cpu_seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--eyes", type=int, default=500_000)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    print(f"{options.eyes:,} eyes; pandas {pd.__version__}; least CPU time of {options.repeats}")
    print(f"{'file':42}{'MB':>6}{'read_csv':>10}{'check':>8}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "cohort.csv"
        for name, cohort, line_end in cohorts(options.eyes):
            cohort.to_csv(path, index=False, lineterminator=line_end)
            jobs = [partial(pd.read_csv, path), partial(check, path, target="refraction")]
            columns = list(MEAN_AND_SD)
            np.testing.assert_allclose(jobs[1]().table[columns], cohort[columns], atol=1e-12)
            times = [[cpu_seconds(job) for job in jobs] for _ in range(options.repeats)]
            plain, ours = np.min(times, axis=0)
            size = path.stat().st_size / 1e6
            print(f"{name:42}{size:6.0f}{plain:9.2f}s{ours:7.2f}s{ours / plain:7.1f}")


if __name__ == "__main__":
    main()
