"""Methods that do not search must not depend on the lane kernels."""

import os
import subprocess
import sys

import pandas as pd
import pytest

import moeaelp

METHODS = "pareto-stable,ols,ridge,lad,stepwise,srkt"
STUDY = {"methods": METHODS, "target": "refraction", "splits": 2, "resamples": 100, "jobs": 1}
SCRIPT = f"""
import moeaelp
cohort = moeaelp.simulate(eyes=40, seed=1)
moeaelp.compare(cohort, **{STUDY}).summary.to_pickle(sys.argv[1])
assert "front" not in moeaelp.fit(cohort).tables
assert "pymoo" not in sys.modules
try:
    moeaelp.compare(cohort, methods="pareto,ols")
except moeaelp.InputError as error:
    print(error)
"""


def run(script, *arguments, **variables):
    command = [sys.executable, "-c", f"import sys\n{script}", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("fault", "variables", "cause"),
    [
        ("", {"NUMBA_DISABLE_JIT": "1"}, "NUMBA_DISABLE_JIT"),
        ("sys.modules['moeaelp.search.kernels.lanes'] = None", {}, "lanes"),
    ],
)
def test_other_methods_give_the_same_and_the_search_is_refused(fault, variables, cause, tmp_path):
    message = run(fault + SCRIPT, tmp_path / "summary", **variables)
    assert cause in message and "pareto-stable" in message
    expected = moeaelp.compare(moeaelp.simulate(eyes=40, seed=1), **STUDY).summary
    pd.testing.assert_frame_equal(pd.read_pickle(tmp_path / "summary"), expected)


def test_plain_methods_load_neither_numba_nor_pymoo():
    modules = "controls", "stepwise", "fixed", "boosting", "network"
    script = "".join(f"import moeaelp.methods.{name}\n" for name in modules)
    assert not {"numba", "pymoo"} & set(run(script + "print(*sys.modules)").split())
