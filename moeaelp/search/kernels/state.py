"""The arrays that the NSGA-II kernels work on. All are allocated once, before the first generation.

Genes are float32 and never move: parents and children name their rows of one table. The two
objectives of an individual are one 64-bit *key*, with the bits of f1 above those of f2. Neither
is negative, so keys sort as the pairs (f1, f2) do.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from moeaelp.arrays import Floats
from moeaelp.search.kernels.lanes import WIDTH

Singles: TypeAlias = NDArray[np.float32]
Words: TypeAlias = NDArray[np.uint32]
Keys: TypeAlias = NDArray[np.uint64]

# Random numbers are drawn for this many pairs, and this many mutations, at a time.
PAIR_BATCH = 8 * WIDTH
SITE_BATCH = 16 * WIDTH
MOST_PEELED = 128  # the most fronts that `ranking.peel_fronts` has room for


class Genes(NamedTuple):
    """`table` has a row for each parent and child, then a spare one that takes unwanted lanes.

    Rows and bounds are padded with zeros from `variables` to whole lanes.
    """

    table: Singles
    lower: Singles
    upper: Singles
    variables: int


class Group(NamedTuple):
    """Individuals: `size` keys and rows of the gene table, followed by padding."""

    keys: Keys
    rows: Words
    size: int


class Nursery(NamedTuple):
    """The random state and the scratch space of selection and variation."""

    random: Words
    words: Words
    entrants: Words
    mates: Words
    draws: Words
    shares: Singles
    sites: Words
    site_values: Singles


class Arena(NamedTuple):
    """The scratch space of survival. Its arrays have room for parents and children together."""

    keys: Keys
    rows: Words
    spare_keys: Keys
    spare_rows: Words
    ranks: Words
    places: Words
    counts: Words
    starts: Words  # where each slot of `ranking.peel_fronts` starts in the list of fronts
    crowding: Singles
    spare_crowding: Singles
    entrants: Words  # the children that compete, by their places among all children
    barrier: Keys  # the parents' last front, which is kept from one generation to the next
    barrier_size: Words  # one number, which is 0 if there is no such front to screen children by


class State(NamedTuple):
    """Parents are in ascending order of key, and `crowding` is theirs."""

    genes: Genes
    parents: Group
    children: Group
    crowding: Singles
    nursery: Nursery
    arena: Arena


def new_state(first: Floats, lower: Floats, upper: Floats, rng: np.random.Generator) -> State:
    """A state with no parents yet, whose children are the rows of `first`."""
    size, variables = first.shape
    stride, room = whole_lanes(variables), whole_lanes(size) + WIDTH
    table, bounds = aligned((2 * size + 1, stride), np.float32), aligned((2, stride), np.float32)
    table[:size, :variables] = first
    bounds[:, :variables] = lower, upper

    def group(start: int) -> Group:
        rows = np.full(room, 2 * size, np.uint32)
        rows[:size] = np.arange(start, start + size)
        return Group(aligned(room, np.uint64), rows, size)

    def twice(dtype: Any) -> Any:
        return aligned(2 * room, dtype)

    nursery = Nursery(
        random=random_state(rng),
        words=twice(np.uint32),
        entrants=twice(np.uint32),
        mates=aligned(room, np.uint32),
        draws=aligned((PAIR_BATCH + 1) * WIDTH, np.uint32),
        shares=aligned((PAIR_BATCH + 1) * WIDTH, np.float32),
        sites=aligned((2, SITE_BATCH + WIDTH), np.uint32),
        site_values=aligned((3, SITE_BATCH + WIDTH), np.float32),
    )
    nursery.entrants[:size] = nursery.entrants[size : 2 * size] = np.arange(size)
    arena = Arena(
        keys=twice(np.uint64),
        rows=twice(np.uint32),
        spare_keys=twice(np.uint64),
        spare_rows=twice(np.uint32),
        ranks=twice(np.uint32),
        places=twice(np.uint32),
        counts=aligned(max(2 * room, 2048), np.uint32),  # 2048: the radix sort's digits
        starts=aligned((MOST_PEELED + 1) * WIDTH, np.uint32),
        crowding=twice(np.float32),
        spare_crowding=twice(np.float32),
        entrants=aligned(room, np.uint32),
        barrier=aligned(room, np.uint64),
        barrier_size=aligned(1, np.uint32),
    )
    genes = Genes(table, bounds[0], bounds[1], variables)
    return State(genes, group(size), group(0), aligned(room, np.float32), nursery, arena)


def random_state(rng: np.random.Generator) -> Words:
    """A seed for `lane_math.random_words`."""
    state = aligned(4 * WIDTH, np.uint32)
    state[:] = rng.integers(2**32, size=len(state), dtype=np.uint32)
    return state


def from_keys(keys: Keys) -> Floats:
    return keys.view(np.float32).reshape(-1, 2)[:, ::-1].astype(float)


def to_keys(values: Floats) -> Keys:
    return np.ascontiguousarray(values[:, ::-1], np.float32).view(np.uint64)[:, 0]


def whole_lanes(count: int) -> int:
    return -(-count // WIDTH) * WIDTH


def aligned(shape: int | tuple[int, ...], dtype: Any) -> Any:
    """Zeros that start on a cache line, so that no load of 16 lanes spans two."""
    length = (math.prod(shape) if isinstance(shape, tuple) else shape) * np.dtype(dtype).itemsize
    memory = np.zeros(length + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + length].view(dtype).reshape(shape)
