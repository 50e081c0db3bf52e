"""Kernels that put parents and children in order of key.

Parents stay in that order, so only children are sorted, and then merged with them.
"""

import numpy as np

from moeaelp.search.kernels.keys import HALF, HIGHEST, LAST_KEY, ONE, bit_length, counts_to_starts
from moeaelp.search.kernels.lanes import helper
from moeaelp.search.kernels.state import Arena, Group, Keys, Words

# Each step of a merge waits for the one before, so this many parts are merged side by side.
_PARTS = 4


@helper
def merge(parents: Group, size: int, children: Group, entrants: int, arena: Arena) -> int:
    """Fill the arena with `size` parents and `entrants` children in order; parents win ties."""
    _sort(children, entrants, arena)
    parents.keys[size] = arena.spare_keys[entrants] = LAST_KEY
    count, next_parents = size + entrants, arena.counts
    length = -(-count // _PARTS)
    for part in range(_PARTS):
        start = min(part * length, count)
        next_parents[part] = _parents_before(start, parents.keys, size, arena.spare_keys, entrants)
    for step in range(length):
        for part in range(_PARTS):
            place = np.uint64(part * length + step)
            next_parents[part] = _take_next(parents, np.uint64(next_parents[part]), arena, place)
    return count


@helper
def _take_next(parents: Group, parent: np.uint64, arena: Arena, place: np.uint64) -> np.uint64:
    """Fill `place` with this parent or the next sorted child, and return the next parent."""
    child = place - parent
    parent_key, child_key = parents.keys[parent], arena.spare_keys[child]
    is_parent = np.uint64(parent_key <= child_key)
    arena.keys[place] = min(parent_key, child_key)
    # Arithmetic makes the choice, since a branch would be guessed wrongly half the time.
    row = np.uint64(arena.spare_rows[child])
    arena.rows[place] = row + is_parent * (parents.rows[parent] - row)
    return parent + is_parent


@helper
def _parents_before(place: int, parents: Keys, size: int, children: Keys, entrants: int) -> int:
    """How many parents are among the first `place` of the two sorted lists together."""
    low, high = max(place - entrants, 0), min(place, size)
    while low < high:
        middle = (low + high) // 2
        if parents[middle] <= children[place - 1 - middle]:
            low = middle + 1
        else:
            high = middle
    return low


@helper
def _sort(children: Group, count: int, arena: Arena) -> None:
    """Copy the `count` entrants to `spare_keys` and `spare_rows`, in order of key.

    A radix sort orders f1, with each child's place below it, and insertion settles its few ties.
    """
    source, target, least, most = arena.keys, arena.spare_keys, HIGHEST, np.uint32(0)
    for i in range(count):
        f1 = np.uint32(children.keys[arena.entrants[i]] >> HALF)
        source[i] = (np.uint64(f1) << HALF) | arena.entrants[i]
        least, most = min(least, f1), max(most, f1)
    for i in range(count):
        source[i] -= np.uint64(least) << HALF
    bits = bit_length(np.uint64(max(most, least) - least))
    passes = -(-bits // min(max(bit_length(np.uint64(count)), 4), 11))
    digit = -(-bits // max(passes, 1))
    for done in range(passes):
        _sort_by_digit(source, target, count, 32 + done * digit, digit, arena.counts)
        source, target = target, source
    keys, rows = arena.spare_keys, arena.spare_rows
    for i in range(count):
        child, j = np.uint32(source[i]), np.uint64(i)
        key = children.keys[child]
        while j and keys[j - ONE] > key:
            keys[j], rows[j] = keys[j - ONE], rows[j - ONE]
            j -= ONE
        keys[j], rows[j] = key, children.rows[child]


@helper
def _sort_by_digit(
    source: Keys, target: Keys, count: int, first_bit: int, bits: int, counts: Words
) -> None:
    shift, mask = np.uint64(first_bit), np.uint64((1 << bits) - 1)
    for value in range(1 << bits):
        counts[value] = 0
    for i in range(count):
        counts[(source[i] >> shift) & mask] += 1
    counts_to_starts(counts, 1 << bits)
    for i in range(count):
        item = source[i]
        value = (item >> shift) & mask
        place = counts[value]
        target[place], counts[value] = item, place + 1
