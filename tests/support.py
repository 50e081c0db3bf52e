import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from moeaelp.methods.method import Method

ROOT = Path(__file__).parents[1]
PROGRAM = [sys.executable, "-m", "moeaelp"]
# A small study in this process.
QUICK = {"splits": 3, "population": 20, "generations": 10, "resamples": 100, "jobs": 1}


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip("the outside data are not here")
    return path


def as_eyes(table):
    eyes = {name: values.to_numpy(float) for name, values in table.select_dtypes("number").items()}
    if "iol_model" in table:
        eyes["iol_model"] = table["iol_model"].to_numpy(str)
    return eyes


def run_program(*arguments, **keywords):
    command = [*PROGRAM, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, timeout=300, **keywords)


def stop_after(tasks):
    """A `progress` that interrupts the run, as Ctrl-C does."""

    def progress(done, total):
        if done >= tasks:
            raise KeyboardInterrupt

    return progress


def saved_tables(folder):
    return {path.relative_to(folder): path.read_bytes() for path in sorted(folder.glob("*.csv"))}


@dataclass(frozen=True)
class EndsItsWorker(Method):
    def fit(self, eyes, target, rng):
        os._exit(1)


@dataclass(frozen=True)
class Raises(Method):
    def fit(self, eyes, target, rng):
        raise ArithmeticError("planted fault")
