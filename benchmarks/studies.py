"""Whole commands from the shell, report included, beside an earlier release in the same run.

    python -m venv /somewhere/old && /somewhere/old/bin/pip install "git+file://$PWD@eaba4e9"
    python benchmarks/studies.py /somewhere/old/bin/python [--only demo paper]

The two versions take turns, and each figure is the least of `--repeats`. All eyes are simulated.
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from sweep import in_shell

import moeaelp

REFRACTION = "--target refraction"
CASES = {
    "demo": "demo",
    "1500-eyes": f"compare 1500-1.csv {REFRACTION}",
    "50000-eyes": f"compare 50000-1.csv {REFRACTION}",
    "30-lenses": f"compare 3000-30.csv {REFRACTION}",
    "60-lenses": f"compare 3000-60.csv {REFRACTION}",
    "300-lenses": f"compare 3000-300.csv {REFRACTION}",
    "fit": f"fit 1500-1.csv {REFRACTION}",
    "paper-one-job": "demo --preset paper --jobs 1",
    "paper": "demo --preset paper --jobs 2",
}
TOO_SLOW_BEFORE = ("300-lenses",)


def write_cohort(name):
    """A file whose name gives its eyes and its lens models."""
    eyes, lenses = map(int, Path(name).stem.split("-"))
    cohort = moeaelp.simulate(eyes=eyes, seed=41)
    cohort["iol_model"] = [
        f"Lens {n}" for n in np.random.default_rng(41).integers(lenses, size=eyes)
    ]
    cohort.drop(columns="a_constant", errors="ignore").to_csv(name, index=False)


def measure(python, words):
    """Seconds, MB of memory, and MB on disk."""
    shutil.rmtree("run", ignore_errors=True)
    seconds, memory = in_shell(*words, "--out", "run", python=python)
    return seconds, memory, sum(path.stat().st_size for path in Path("run").rglob("*")) / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("before", type=os.path.abspath, help="the Python that has the release")
    parser.add_argument("--only", nargs="+", choices=list(CASES), default=list(CASES))
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    home = Path.cwd()
    print(f"{'':14}{'now: s':>8}{'MB':>6}{'disk':>6}{'before: s':>11}{'MB':>6}{'disk':>6}  ratio")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for python in (sys.executable, options.before):
            measure(python, ["demo", "--splits=2"])  # compiles, if this is the first run
        for name in options.only:
            words = CASES[name].split()
            if words[0] != "demo":
                write_cohort(words[1])
            pythons = (
                [sys.executable] if name in TOO_SLOW_BEFORE else [sys.executable, options.before]
            )
            found = [[measure(python, words) for python in pythons] for _ in range(options.repeats)]
            least = np.min(found, axis=0)
            figures = "   ".join("{:8.1f}{:6.0f}{:6.0f}".format(*row) for row in least)
            ratio = f"{least[0, 0] / least[1, 0]:7.2f}" if len(least) > 1 else ""
            print(f"{name:14}{figures}{ratio}", flush=True)
        os.chdir(home)


if __name__ == "__main__":
    main()
