"""NSGA-II and annealing on lanes. A change to any file here compiles all of them again."""

import importlib

from moeaelp.errors import InputError

try:
    importlib.import_module("moeaelp.search.kernels.lanes")
except Exception as error:
    raise InputError(
        f"The compiled search cannot run here ({error}). It needs numba, switched on and in a "
        "version that moeaelp allows. Only pareto, pareto-knee, pareto-min-mean and pareto-min-sd "
        "use it: name other methods, such as pareto-stable or ols."
    ) from error
