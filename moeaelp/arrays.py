"""Names for the array types that pass between packages."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]

# Columns by canonical name, one value for each eye.
Eyes: TypeAlias = Mapping[str, NDArray[Any]]


def all_finite(columns: Iterable[Floats]) -> Bools:
    """For each eye, whether every column has a number for it."""
    return np.asarray(np.isfinite(list(columns)).all(axis=0))


def take(eyes: Eyes, index: NDArray[Any]) -> Eyes:
    """The eyes at `index`, which is a mask or a list of positions."""
    return {name: values[index] for name, values in eyes.items()}


def gathered(values: NDArray[Any], positions: Ints, gap: Any = np.nan) -> NDArray[Any]:
    """`values` at `positions`, and `gap` where a position is -1."""
    found = values[positions]
    absent = positions < 0
    if absent.any():
        if gap is np.nan and found.dtype.kind in "iu":
            found = found.astype(float if np.abs(found).max() < 2**53 else object)
        found[absent] = gap
    return found
