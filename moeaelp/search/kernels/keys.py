"""What sorting, ranking and survival share: the two halves of a key, and counting."""

import numpy as np

from moeaelp.search.kernels.lanes import helper
from moeaelp.search.kernels.state import Words

# numba makes a float of a signed and an unsigned 64-bit number, so constants carry their type.
HALF = np.uint64(32)
ONE = np.uint64(1)
HIGHEST = np.uint32(2**32 - 1)
LAST_KEY = np.uint64(2**64 - 1)  # above the key of any individual


@helper
def f1_of(key: np.uint64) -> np.float32:
    return np.uint32(key >> HALF).view(np.float32)


@helper
def f2_of(key: np.uint64) -> np.float32:
    return np.uint32(key).view(np.float32)


@helper
def bit_length(value: np.uint64) -> int:
    length = 0
    while value:
        value, length = value >> ONE, length + 1
    return length


@helper
def counts_to_starts(counts: Words, length: int) -> None:
    total = 0
    for i in range(length):
        counts[i], total = total, total + counts[i]
