"""Kernels that choose the next parents by rank and crowding, for two objectives.

In order of key, ranks are quick to find, copies lie side by side, and so do a front's neighbours.
"""

import numpy as np

from moeaelp.search.kernels.keys import HALF, HIGHEST, ONE, bit_length, f1_of, f2_of
from moeaelp.search.kernels.lanes import WIDTH, helper, kernel
from moeaelp.search.kernels.ranking import peel_fronts, sweep_fronts
from moeaelp.search.kernels.sorting import merge
from moeaelp.search.kernels.state import Arena, Genes, Group, Keys, Singles

_FEW_FRONTS = 48  # up to this many, peeling is quicker than a sweep
_DROPPED = np.float32(-1)  # in place of a crowding distance


@kernel
def survive(
    genes: Genes, parents: Group, children: Group, crowding: Singles, arena: Arena, fronts: int
) -> int:
    """Replace the parents, who form `fronts` fronts (0 at the start), and return the new number.

    Whole fronts survive in order, and the front that does not fit is cut by crowding distance.
    Duplicates compete once. The next children reuse the rows of those who are dropped.
    """
    size, count, needed, has_copies = parents.size, 0, 0, False
    # A child that the parents' last front dominates can hardly ever survive. So the first try
    # leaves such children out, and saves sorting them.
    barrier = (parents.keys if fronts == 1 else arena.barrier)[: arena.barrier_size[0]]
    is_screened = len(barrier) > 0
    while not needed:
        entrants = _screen(barrier, children, arena) if is_screened else _admit_all(size, arena)
        count = merge(parents, size if fronts else 0, children, entrants, arena)
        if 0 < fronts <= _FEW_FRONTS:
            needed = peel_fronts(genes, arena, count, size)
        if not needed:
            needed, has_copies = sweep_fronts(genes, arena, count, size)
        if is_screened and needed > fronts and (has_copies or _is_ahead(barrier, arena, needed)):
            needed = 0
        is_screened = False
    _crowd_and_cut(arena, count, needed, size)
    if needed == 1:
        arena.barrier_size[0] = size
    else:
        arena.barrier_size[0] = 0 if has_copies else _note_barrier(arena, needed)
    _keep(arena, count, parents, children, crowding)
    return needed


@helper
def _note_barrier(arena: Arena, fronts: int) -> int:
    """Keep the survivors of the last front for the next generation, and return their number."""
    kept = np.uint64(0)
    for i in range(arena.counts[fronts - 2], arena.counts[fronts - 1]):
        arena.barrier[kept] = arena.spare_keys[i]
        kept += np.uint64(arena.spare_crowding[i] >= 0)
    return int(np.int64(kept))


@helper
def _is_ahead(barrier: Keys, arena: Arena, fronts: int) -> bool:
    """Whether part of `barrier` ranks before the last of `fronts`, and so may hide a survivor."""
    i, least_f2 = arena.counts[fronts - 2], HIGHEST
    for key in barrier:
        while i < arena.counts[fronts - 1] and arena.spare_keys[i] <= key:
            i, least_f2 = np.uint32(i + 1), np.uint32(arena.spare_keys[i])
        if np.uint32(key) < least_f2:
            return True
    return False


@helper
def _admit_all(size: int, arena: Arena) -> int:
    for i in range(size):
        arena.entrants[i] = i
    return size


@helper
def _screen(barrier: Keys, children: Group, arena: Arena) -> int:
    """List as `entrants` the children that `barrier` may not dominate, and return their number.

    f1 is cut into bins, each with the least f2 of the barrier in the bins before it.
    """
    least_f2, origin = arena.counts, barrier[0] >> HALF
    span = (barrier[-1] >> HALF) - origin
    bins = np.uint64(min(4 * len(barrier), children.size))
    shift = np.uint64(max(bit_length(span) - bit_length(bins) + 1, 0))
    last = (span >> shift) + ONE
    for b in range(last + ONE):
        least_f2[b] = HIGHEST
    for i in range(len(barrier)):
        least_f2[(((barrier[i] >> HALF) - origin) >> shift) + ONE] = np.uint32(barrier[i])
    least = HIGHEST
    for b in range(last + ONE):
        least = least_f2[b] = min(least, least_f2[b])
    count = np.uint64(0)
    for i in range(children.size):
        key = children.keys[i]
        own_bin = min((max(key >> HALF, origin) - origin) >> shift, last)
        arena.entrants[count] = i  # listing every child and advancing past some needs no branch
        count += np.uint64(np.uint32(key) < least_f2[own_bin])
    return int(np.int64(count))


@helper
def _crowd_and_cut(arena: Arena, count: int, fronts: int, size: int) -> None:
    """Give the `size` survivors their crowding distances, and mark all others as dropped."""
    start = stop = 0
    for front in range(fronts):
        start, stop = stop, int(np.int64(arena.counts[front]))
        _crowd(arena.spare_keys[start:stop], arena.spare_crowding[start:stop])
    _cut(arena.spare_crowding[start:stop], size - start)
    for i in range(stop, count + WIDTH):
        arena.spare_crowding[i] = _DROPPED


@helper
def _crowd(keys: Keys, crowding: Singles) -> None:
    """The mean over both objectives of the gap between neighbours, as a share of the range."""
    tiny, half = np.float32(1e-30), np.float32(0.5)
    weight_1 = half / max(f1_of(keys[-1]) - f1_of(keys[0]), tiny)
    weight_2 = half / max(f2_of(keys[0]) - f2_of(keys[-1]), tiny)
    for i in range(len(keys) - 2):
        before, after = keys[i], keys[i + 2]
        gap_1, gap_2 = f1_of(after) - f1_of(before), abs(f2_of(before) - f2_of(after))
        crowding[i + 1] = gap_1 * weight_1 + gap_2 * weight_2
    crowding[0] = crowding[-1] = np.inf


@helper
def _cut(crowding: Singles, wanted: int) -> None:
    """Drop all but the `wanted` largest. Of equal distances, those with less f1 stay.

    The threshold is found bit by bit, as counting is far quicker than partitioning.
    """
    bits, threshold, reached = np.uint32(0), np.float32(0), len(crowding)
    for bit in range(30, -1, -1):
        if reached == wanted:
            break
        trial = np.uint32(bits | (1 << bit))
        level, count = trial.view(np.float32), np.int32(0)
        for i in range(len(crowding)):
            count = np.int32(count + (crowding[i] >= level))
        if count >= wanted:
            bits, threshold, reached = trial, level, int(count)
    for i in range(len(crowding)):
        crowding[i] = crowding[i] if crowding[i] >= threshold else _DROPPED
    i = len(crowding)
    while reached > wanted:
        i -= 1
        if crowding[i] == threshold:
            crowding[i], reached = _DROPPED, reached - 1


@helper
def _keep(arena: Arena, count: int, parents: Group, children: Group, crowding: Singles) -> None:
    """Copy the survivors to the parents, and hand the other rows to the children that entered."""
    kept = np.uint64(0)
    for i in range(count):
        row, distance = arena.rows[i], arena.spare_crowding[arena.places[i]]
        parents.keys[kept], parents.rows[kept], crowding[kept] = arena.keys[i], row, distance
        arena.spare_rows[np.uint64(i) - kept] = row
        kept += np.uint64(distance >= 0)
    for i in range(count - parents.size):
        children.rows[arena.entrants[i]] = arena.spare_rows[i]
