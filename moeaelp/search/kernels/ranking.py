"""Kernels that divide the arena's sorted keys into fronts.

In that order a key is dominated just if a different key before it has no larger f2. Peeling takes
one quick pass for each front, and sweeping one slower pass for all of them. Both list front after
front in `spare_keys`, with the end of each in `counts` and each key's place there in `places`.
"""

import numpy as np

from moeaelp.search.kernels.keys import HIGHEST, LAST_KEY, ONE, counts_to_starts, f2_of
from moeaelp.search.kernels.lane_math import magnitude
from moeaelp.search.kernels.lanes import (
    WIDTH,
    any_lane,
    count_lanes,
    helper,
    load,
    repeat,
    shifted,
    store,
    to_integer,
    where,
)
from moeaelp.search.kernels.state import MOST_PEELED, Arena, Genes, Singles, Words

_LOOK_BACK = 64  # how far to look for a copy, where thousands share one key
# Peeling replaces an f2 with a mark: the float with these bits plus the rank, far above any f2.
_FIRST_MARK = np.uint32(0x7E000000)
_ABOVE_ANY_F2 = _FIRST_MARK.view(np.float32)


@helper
def peel_fronts(genes: Genes, arena: Arena, count: int, size: int) -> int:
    """List enough fronts for `size` survivors and return how many, or 0 if peeling cannot.

    The keys' f2 run down one column of a grid after another, and each lane takes a column.
    `starts` has a *slot* for each front's part of each column.
    """
    grid, starts, height = arena.crowding, arena.starts, -(-count // WIDTH)
    twins = _lay_out(genes, arena, count, height)
    fronts = _peel(grid[: height * WIDTH], size, starts, arena.spare_crowding)
    for n in range(twins):
        cell = np.uint64(arena.ranks[n])
        grid[cell] = grid[arena.spare_rows[n]]
        starts[_slot(grid, cell, fronts)] += 1
    counts_to_starts(starts, fronts * WIDTH + 1)
    found = starts[fronts * WIDTH]
    if found < size:
        return 0
    for lane in range(WIDTH):  # keys without a mark may share any places past the last front
        starts[fronts * WIDTH + lane] = found
    for front in range(fronts):
        arena.counts[front] = starts[(front + 1) * WIDTH]
    for row in range(height):
        for lane in range(WIDTH):
            slot = _slot(grid, np.uint64(row * WIDTH + lane), fronts)
            arena.places[np.uint64(lane * height + row)] = starts[slot]
            starts[slot] += 1
    return _list_fronts(arena, count, size)


@helper
def _lay_out(genes: Genes, arena: Arena, count: int, height: int) -> int:
    """Fill the grid with the f2 of each different key, and return the number of *twins*.

    A twin has another's key but its own genes. Its cell is noted in `ranks`, and the cell whose
    rank it will share in `spare_rows`. Copies are left out.
    """
    grid, keys = arena.crowding, arena.keys
    for empty in range(height * WIDTH):
        grid[empty] = np.inf
    twins, previous, previous_cell = 0, LAST_KEY, np.uint64(0)
    for lane in range(WIDTH):
        for row in range(min(height, count - lane * height)):
            i, cell = np.uint64(lane * height + row), np.uint64(row * WIDTH + lane)
            if keys[i] != previous:
                grid[cell], previous, previous_cell = f2_of(keys[i]), keys[i], cell
            elif not _is_copy(genes, arena, np.int64(i)):
                arena.ranks[twins], arena.spare_rows[twins] = cell, previous_cell
                twins += 1
    return twins


@helper
def _peel(grid: Singles, size: int, counts: Words, tops: Singles) -> int:
    """Mark fronts until they hold `size` keys, count them by slot, and return how many fronts."""
    waiting, found = repeat(np.inf), 0  # each column's least f2 that has no mark yet
    for first in range(0, len(grid), WIDTH):
        waiting = min(waiting, load(grid, first))
    for front in range(MOST_PEELED):
        # A column starts from the least f2 of the columns before it.
        store(tops, 0, waiting)
        before = _ABOVE_ANY_F2
        for lane in range(WIDTH):
            tops[lane], before = before, min(before, tops[lane])
        if found >= size or before == _ABOVE_ANY_F2:
            return front
        least, waiting, joined = load(tops, 0), repeat(np.inf), repeat(0)
        mark = np.uint32(_FIRST_MARK + front).view(np.float32)
        for first in range(0, len(grid), WIDTH):
            f2 = load(grid, first)
            joins, least = f2 < least, min(least, f2)
            # The sum rounds to the mark. A plain `where` compiles to a masked store, which is slow.
            f2 += where(joins, mark, 0)
            waiting, joined = min(waiting, f2), joined + where(joins, 1, 0)
            store(grid, first, f2)
        store(counts, front * WIDTH, to_integer(joined))
        for lane in range(WIDTH):
            found += counts[front * WIDTH + lane]
    return MOST_PEELED


@helper
def _slot(grid: Singles, cell: np.uint64, fronts: int) -> np.uint64:
    """Cells without a mark count as one more front."""
    rank = min(np.uint32(np.float32(grid[cell]).view(np.uint32) - _FIRST_MARK), np.uint32(fronts))
    return np.uint64(rank * WIDTH) + cell % np.uint64(WIDTH)


@helper
def sweep_fronts(genes: Genes, arena: Arena, count: int, size: int) -> tuple[int, bool]:
    """List all fronts, and then the copies as if they were one.

    Returns how many fronts `size` survivors reach into, and whether they reach the copies.
    """
    fronts, ends = _rank(genes, arena, count), arena.counts
    counts_to_starts(ends, fronts + 1)
    for i in range(count):
        rank = min(arena.ranks[i], np.uint32(fronts))
        arena.places[i] = ends[rank]
        ends[rank] += 1
    needed = _list_fronts(arena, count, size)
    return needed, needed > fronts


@helper
def _rank(genes: Genes, arena: Arena, count: int) -> int:
    """Each key joins the first front whose least f2 so far is above its own (Jensen 2003).

    Fills `ranks`, with the highest number for a copy, and `counts`, with the size of each front.
    Returns the number of fronts.
    """
    keys, ranks, least_f2, f2s = arena.keys, arena.ranks, arena.crowding, arena.spare_crowding
    for i in range(count + WIDTH):
        least_f2[i], f2s[i], arena.counts[i] = np.inf, f2_of(keys[i]), 0
    fronts, rank, previous = np.uint64(0), np.uint64(0), LAST_KEY
    for first in range(0, count, WIDTH):
        # Sixteen keys at once skip the sets of 16 fronts that already dominate them.
        f2, skipped = load(f2s, first), repeat(0)
        for last in range(np.uint64(WIDTH - 1), fronts, np.uint64(WIDTH)):
            skipped += where(f2 < least_f2[last], 0, WIDTH)
        store(ranks, first, to_integer(skipped))
        for i in range(np.uint64(first), np.uint64(min(first + WIDTH, count))):
            if keys[i] != previous:
                rank, previous = _join_front(least_f2, np.uint64(ranks[i]), f2s[i]), keys[i]
            elif _is_copy(genes, arena, np.int64(i)):
                ranks[i] = HIGHEST
                continue
            ranks[i], fronts = rank, max(fronts, rank + ONE)
            arena.counts[rank] += 1
    return int(np.int64(fronts))


@helper
def _join_front(least_f2: Singles, start: np.uint64, f2: np.float32) -> np.uint64:
    """Lower to `f2` the first of `least_f2`, from `start` on, that is above it. Returns which."""
    while least_f2[start + np.uint64(WIDTH - 1)] <= f2:
        start += np.uint64(WIDTH)
    least = load(least_f2, start)
    # All lanes are written, because loading them just after writing one would stall.
    store(least_f2, start, where(shifted(least) > f2, least, min(least, f2)))
    return start + np.uint64(WIDTH - count_lanes(least > f2))


@helper
def _list_fronts(arena: Arena, count: int, size: int) -> int:
    """List each key at its place, and return how many fronts `size` survivors reach into."""
    for i in range(count):
        arena.spare_keys[arena.places[i]] = arena.keys[i]
    needed = 1
    while arena.counts[needed - 1] < size:
        needed += 1
    return needed


@helper
def _is_copy(genes: Genes, arena: Arena, i: int) -> bool:
    """Whether someone earlier in the arena has the same genes, and so the same key."""
    table, stride, other = genes.table, genes.table.shape[1], i - 1
    while other >= max(i - _LOOK_BACK, 0) and arena.keys[other] == arena.keys[i]:
        a, b, j = arena.rows[i] * stride, arena.rows[other] * stride, 0
        while j < stride and not any_lane(magnitude(load(table, a + j) - load(table, b + j)) > 0):
            j += WIDTH
        if j == stride:
            return True
        other -= 1
    return False
