"""Compiling with numba's public interface, and keeping the result for the next run."""

from collections.abc import Callable
from typing import Any

import numba
from numba.extending import register_jitable

# Marks a function that a cached one calls. Keep both in one file: numba watches no other.
callee = register_jitable(error_model="numpy")


def cached(function: Callable[..., Any], **options: Any) -> Any:
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the install folder nor the user's cache folder is writable
        return numba.njit(**options)(function)
