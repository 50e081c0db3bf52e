"""Fit a clinic's own effective lens position equation with NSGA-II, and test it honestly."""

import importlib
from typing import Any

# Each name is imported when first used, so that starting the program loads no heavy library.
_EXPORTS = {
    "batch": "commands.batch",
    "check": "commands.check",
    "compare": "commands.compare",
    "constants": "commands.constants",
    "demo": "commands.compare",
    "evaluate": "commands.evaluate",
    "figures": "reporting",
    "fit": "commands.fit",
    "predict": "commands.predict",
    "report": "commands.report",
    "simulate": "commands.simulate",
    "load_run": "runs.run",
    "Run": "runs.run",
    "ErrorProblem": "search.problem",
    "ParetoRegressor": "estimator",
    "weighting_study": "commands.weighting_study",
    "InputError": "errors",
    "RunError": "errors",
}
__all__ = sorted(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version(__name__)
    if name not in _EXPORTS:
        raise AttributeError(f"module 'moeaelp' has no attribute '{name}'")
    return getattr(importlib.import_module(f"moeaelp.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
