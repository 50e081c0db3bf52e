"""Kernels that choose the next parents by rank and crowding, for two objectives.

Parents stay in order of key, so only children are sorted, and then merged with them. In that
order one sweep gives ranks, copies lie side by side, and so do neighbours within a front.
"""

import numpy as np

from moeaelp.search.kernels.lanes import (
    WIDTH,
    count_lanes,
    helper,
    kernel,
    load,
)
from moeaelp.search.kernels.state import Arena, Genes, Group, Keys, Singles, Words

_HALF = np.uint64(32)
_ONE = np.uint64(1)
_HIGHEST = np.uint32(2**32 - 1)
_FEW_FRONTS = 16  # up to this many, peeling them off beats a search for every rank
_MOST_TO_SCREEN = 64  # with more fronts, their number rises too often for a first try to pay
_LOOK_BACK = 64  # how far to look for a duplicate, where thousands share one key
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
    # A child that the parents' last front dominates can survive only if the survivors come to
    # need more fronts. So the first try leaves such children out, and saves sorting them.
    is_screened = arena.barrier_size[0] > 0 and fronts <= _MOST_TO_SCREEN
    while not needed:
        entrants = size
        if is_screened:
            barrier = parents.keys if fronts == 1 else arena.barrier
            entrants = _screen(barrier[: arena.barrier_size[0]], children, arena.counts)
        count = _merge(parents, size if fronts else 0, children, entrants, arena)
        is_few = 0 < fronts <= _FEW_FRONTS
        if is_few:
            most = fronts if is_screened else 2 * _FEW_FRONTS
            needed = _peel_fronts(genes, arena, count, size, most)
        if not needed and not (is_few and is_screened):
            needed, has_copies = _sweep_fronts(genes, arena, count, size)
        if is_screened and needed > fronts:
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
def _screen(barrier: Keys, children: Group, least_f2: Words) -> int:
    """Move up the children that the front `barrier` may not dominate, and return their number.

    f1 is cut into bins, each with the least f2 of the barrier in the bins before it.
    """
    origin = barrier[0] >> _HALF
    span = (barrier[-1] >> _HALF) - origin
    bins = np.uint64(min(8 * len(barrier), children.size))
    shift = np.uint64(max(_bit_length(span) - _bit_length(bins) + 1, 0))
    last = (span >> shift) + _ONE
    for b in range(last + _ONE):
        least_f2[b] = _HIGHEST
    for i in range(len(barrier)):
        least_f2[(((barrier[i] >> _HALF) - origin) >> shift) + _ONE] = np.uint32(barrier[i])
    least = _HIGHEST
    for b in range(last + _ONE):
        least = least_f2[b] = min(least, least_f2[b])
    keys, rows, count = children.keys, children.rows, np.uint64(0)
    for i in range(children.size):
        key = keys[i]
        own_bin = min((max(key >> _HALF, origin) - origin) >> shift, last)
        # Swapping every child and advancing past some is quicker than a branch.
        keys[i], keys[count] = keys[count], key
        rows[i], rows[count] = rows[count], rows[i]
        count += np.uint64(np.uint32(key) < least_f2[own_bin])
    return int(np.int64(count))


@helper
def _merge(parents: Group, size: int, children: Group, entrants: int, arena: Arena) -> int:
    """Fill the arena with `size` parents and `entrants` children in order; parents win ties."""
    order = _sort(children.keys, entrants, arena.spare_keys, arena.keys, arena.counts)
    parent = np.uint64(0)
    for i in range(entrants):
        child, taken = np.uint32(order[i]), np.uint64(i)
        key = children.keys[child]
        while parent < np.uint64(size) and parents.keys[parent] <= key:
            arena.keys[parent + taken] = parents.keys[parent]
            arena.rows[parent + taken] = parents.rows[parent]
            parent += _ONE
        arena.keys[parent + taken], arena.rows[parent + taken] = key, children.rows[child]
    for rest in range(parent, np.uint64(size)):
        arena.keys[rest + np.uint64(entrants)] = parents.keys[rest]
        arena.rows[rest + np.uint64(entrants)] = parents.rows[rest]
    return size + entrants


@helper
def _sort(keys: Keys, count: int, order: Keys, scratch: Keys, counts: Words) -> Keys:
    """The places of `keys` in ascending order, in the low halves of `order`.

    A radix sort orders f1, and insertion settles its few ties.
    """
    least, most = np.uint64(_HIGHEST), np.uint64(0)
    for i in range(count):
        least, most = min(least, keys[i] >> _HALF), max(most, keys[i] >> _HALF)
    bits = _bit_length(max(most, least) - least)
    passes = -(-bits // min(max(_bit_length(np.uint64(count)), 4), 11))
    digit = -(-bits // max(passes, 1))
    source, target = (scratch, order) if passes % 2 else (order, scratch)
    for i in range(count):
        source[i] = (((keys[i] >> _HALF) - least) << _HALF) | np.uint64(i)
    for done in range(passes):
        _sort_by_digit(source, target, count, 32 + done * digit, digit, counts)
        source, target = target, source
    for i in range(1, count):
        item, j = order[i], i
        while j > 0 and (order[j - 1] ^ item) >> _HALF == 0:
            if keys[np.uint32(order[j - 1])] <= keys[np.uint32(item)]:
                break
            order[j], order[j - 1] = order[j - 1], item
            j -= 1
    return order


@helper
def _sort_by_digit(
    source: Keys, target: Keys, count: int, first_bit: int, bits: int, counts: Words
) -> None:
    shift, mask = np.uint64(first_bit), np.uint64((1 << bits) - 1)
    for value in range(1 << bits):
        counts[value] = 0
    for i in range(count):
        counts[(source[i] >> shift) & mask] += 1
    _counts_to_starts(counts, 1 << bits)
    for i in range(count):
        item = source[i]
        value = (item >> shift) & mask
        place = counts[value]
        target[place], counts[value] = item, place + 1


@helper
def _counts_to_starts(counts: Words, length: int) -> None:
    total = 0
    for i in range(length):
        counts[i], total = total, total + counts[i]


@helper
def _peel_fronts(genes: Genes, arena: Arena, count: int, size: int, most: int) -> int:
    """As `_sweep_fronts`, by one quick pass for each front. Returns 0 if `most` are not enough."""
    waiting, found = arena.ranks, np.uint64(0)
    for i in range(count):
        waiting[i] = i
    for front in range(most):
        left, joins, least_f2, previous = np.uint64(0), np.uint64(0), _HIGHEST, ~np.uint64(0)
        for n in range(count):
            i = waiting[n]
            key = arena.keys[i]
            if key != previous:
                joins = np.uint64(np.uint32(key) < least_f2)
            elif _is_copy(genes, arena, i):
                continue
            # Writing to both lists and advancing one is quicker than a branch.
            arena.spare_keys[found], arena.places[found], waiting[left] = key, i, i
            found, left = found + joins, left + _ONE - joins
            least_f2, previous = min(least_f2, np.uint32(key)), key
        arena.counts[front], count = found, int(np.int64(left))
        if found >= np.uint64(size):
            return front + 1
    return 0


@helper
def _sweep_fronts(genes: Genes, arena: Arena, count: int, size: int) -> tuple[int, bool]:
    """List front after front in `spare_keys` and `places`, with the end of each in `counts`.

    Copies come last, as if they were a front. Returns how many fronts `size` survivors reach into,
    and whether they reach the copies.
    """
    ranks, ends = arena.ranks, arena.counts
    fronts = _rank(arena.keys, count, ranks, arena.crowding)
    for i in range(1, count):
        if arena.keys[i] == arena.keys[i - 1] and _is_copy(genes, arena, i):
            ranks[i] = fronts
    for rank in range(fronts + 1):
        ends[rank] = 0
    for i in range(count):
        ends[ranks[i]] += 1
    _counts_to_starts(ends, fronts + 1)
    for i in range(count):
        place = ends[ranks[i]]
        arena.spare_keys[place], arena.places[place], ends[ranks[i]] = arena.keys[i], i, place + 1
    needed = 1
    while ends[needed - 1] < size:
        needed += 1
    return needed, needed > fronts


@helper
def _rank(keys: Keys, count: int, ranks: Words, least_f2: Singles) -> int:
    """Each sorted key joins the first front whose least f2 so far is above its own (Jensen 2003).

    Returns the number of fronts.
    """
    for i in range(count + WIDTH):
        least_f2[i] = np.inf
    fronts = rank = 0
    for i in range(count):
        if i == 0 or keys[i] != keys[i - 1]:
            # Halve down to a few lanes' worth of fronts, then count without a branch.
            f2, rank, stop = _f2(keys[i]), 0, fronts
            while stop - rank > 8 * WIDTH:
                middle = (rank + stop) // 2
                rank, stop = (middle, stop) if least_f2[middle] <= f2 else (rank, middle)
            for first in range(rank, stop, WIDTH):
                rank += WIDTH - count_lanes(load(least_f2, first) > f2)
            least_f2[np.uint64(rank)], fronts = f2, max(fronts, rank + 1)
        ranks[i] = rank
    return fronts


@helper
def _is_copy(genes: Genes, arena: Arena, i: int) -> bool:
    """Whether someone earlier in the arena has the same genes, and so the same key."""
    own, other = genes.table[arena.rows[i]], i - 1
    while other >= max(i - _LOOK_BACK, 0) and arena.keys[other] == arena.keys[i]:
        row, j = genes.table[arena.rows[other]], 0
        while j < genes.variables and row[j] == own[j]:
            j += 1
        if j == genes.variables:
            return True
        other -= 1
    return False


@helper
def _crowd_and_cut(arena: Arena, count: int, fronts: int, size: int) -> None:
    """Give the `size` survivors their crowding distances, and mark all others as dropped."""
    start = stop = 0
    for front in range(fronts):
        start, stop = stop, int(np.int64(arena.counts[front]))
        _crowd(arena.spare_keys[start:stop], arena.spare_crowding[start:stop])
    _cut(arena.spare_crowding[start:stop], size - start)
    for i in range(count):
        arena.crowding[i] = _DROPPED
    for i in range(stop):
        arena.crowding[arena.places[i]] = arena.spare_crowding[i]


@helper
def _crowd(keys: Keys, crowding: Singles) -> None:
    """The mean over both objectives of the gap between neighbours, as a share of the range."""
    tiny, half = np.float32(1e-30), np.float32(0.5)
    weight_1 = half / max(_f1(keys[-1]) - _f1(keys[0]), tiny)
    weight_2 = half / max(_f2(keys[0]) - _f2(keys[-1]), tiny)
    for i in range(len(keys) - 2):
        before, after = keys[i], keys[i + 2]
        gap_1, gap_2 = _f1(after) - _f1(before), abs(_f2(before) - _f2(after))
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
        row, distance = arena.rows[i], arena.crowding[i]
        parents.keys[kept], parents.rows[kept], crowding[kept] = arena.keys[i], row, distance
        arena.spare_rows[np.uint64(i) - kept] = row
        kept += np.uint64(distance >= 0)
    for i in range(count - parents.size):
        children.rows[i] = arena.spare_rows[i]


@helper
def _f1(key: np.uint64) -> np.float32:
    return np.uint32(key >> _HALF).view(np.float32)


@helper
def _f2(key: np.uint64) -> np.float32:
    return np.uint32(key).view(np.float32)


@helper
def _bit_length(value: np.uint64) -> int:
    length = 0
    while value:
        value, length = value >> _ONE, length + 1
    return length
