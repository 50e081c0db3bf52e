"""Times every command, from the shell and from Python, on small and large simulated cohorts.

    python benchmarks/sweep.py [--eyes 96 5000 50000] [--only compare fit]

The shell's time has start-up, files and the report in it, and its memory includes the workers'.
Python's time is for `out=None`, with the libraries loaded.
"""

import argparse
import logging
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

import moeaelp


def cases(eyes):
    """By name: the command, its argument, its options, and what it writes."""
    refraction = {"target": "refraction"}
    return {
        "simulate": ("simulate", None, {"eyes": eyes, "seed": 31}, "eyes.csv"),
        "check": ("check", "eyes.csv", refraction, "clean.csv"),
        "demo": ("demo", None, {"eyes": eyes}, "demo"),
        "compare": ("compare", "eyes.csv", refraction, "compare"),
        "report": ("report", "compare", {}, None),
        "fit": ("fit", "eyes.csv", {}, "fit-elp"),
        "fit refraction": ("fit", "eyes.csv", refraction, "fit"),
        "predict": ("predict", "new.csv", {"equation": "fit"}, "powers.csv"),
        "predict formula": ("predict", "new.csv", {"formula": "srkt"}, "srkt.csv"),
        "evaluate": (
            "evaluate",
            "new.csv",
            {"equation": "fit", "formula": "srkt,haigis"},
            "scores",
        ),
        "constants": ("constants", "eyes.csv", {"formula": "srkt,haigis"}, "constants"),
        "select": ("select", "eyes.csv", refraction, "select"),
        "plot": ("plot", "compare", {"figure": "front"}, "front.pdf"),
        "manuscript": ("report", "compare", {"manuscript": True}, "paper"),
        "batch": ("batch", "study.toml", {}, "batch"),
    }


STUDY = """cohort = "eyes.csv"
methods = ["pareto-stable", "ols"]
[grid]
train = [0.3, 0.6]
predictors = [["al", "aqd"], ["al", "aqd", "lt"]]
"""


def in_shell(*arguments, python=sys.executable):
    """Seconds, and the most memory that the process and its workers held at once, in MB."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        program = psutil.Popen([python, "-m", "moeaelp", *arguments], stdout=log, stderr=log)
        while program.returncode is None:
            with suppress(psutil.Error):
                family = [program, *program.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(subprocess.TimeoutExpired):
                program.communicate(timeout=0.1)
        if program.returncode:
            log.seek(0)
            sys.exit(log.read().decode())
    return time.perf_counter() - start, peak / 1e6


def in_python(command, argument, options):
    function = getattr(moeaelp, command)
    start = time.perf_counter()
    function(*filter(None, [argument]), **options)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--eyes", type=int, nargs="+", default=[96, 5000, 50_000])
    parser.add_argument("--only", nargs="+", choices=list(cases(0)), help="in the sweep's order")
    arguments = parser.parse_args()
    logging.disable()
    moeaelp.demo(splits=2, jobs=1)  # compiles, if this is the first run
    print(f"--help: {in_shell('--help')[0]:.2f} s")
    print(f"{'':16}{'eyes':>7}{'shell s':>9}{'MB':>6}{'Python s':>10}")
    home = Path.cwd()
    for eyes in arguments.eyes:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            moeaelp.simulate(eyes=eyes, seed=31, out="eyes.csv")
            moeaelp.simulate(eyes=eyes, seed=32, out="new.csv")
            Path("study.toml").write_text(STUDY)
            for name, (command, argument, options, out) in cases(eyes).items():
                if name in (arguments.only or [name]):
                    given = (options | {"out": out}).items()
                    flags = [f"--{k}" if v is True else f"--{k}={v}" for k, v in given if v]
                    seconds, memory = in_shell(
                        command, *filter(None, [argument]), *flags, "--overwrite"
                    )
                    alone = in_python(command, argument, options)
                    print(f"{name:16}{eyes:7}{seconds:9.1f}{memory:6.0f}{alone:10.2f}", flush=True)
            os.chdir(home)


if __name__ == "__main__":
    main()
