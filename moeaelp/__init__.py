"""Fit a clinic's own effective lens position equation with NSGA-II, and test it honestly."""

import importlib
from typing import Any

import lazy_loader

# __init__.pyi lists the names. Each is imported when first used, so the program starts at once.
_import_name, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version(__name__)
    return _import_name(name)
