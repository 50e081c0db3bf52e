"""The bootstrap over patients, for sums and medians of many rows at once.

A resample is kept as the number of times each patient was drawn. Every sum of every resample is
then one matrix product, and a median is a short walk through values that are sorted only once.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from moeaelp.arrays import Floats, Ints
from moeaelp.jit import cached
from moeaelp.stats.patients import Patients

Counts = NDArray[np.uint8]

# Past this many, patients are dealt at random into this many bundles, which are drawn in their
# place. Bundles are as independent as patients, and give a standard error to within 2 %.
MOST_UNITS = 2000
BLOCK_COUNTS = 2**22  # counts multiplied at once: 16 MB in single precision


class Bootstrap:
    """A fixed set of resamples of whole patients: every call sees the same ones."""

    def __init__(self, patients: Patients, resamples: int, seed: int) -> None:
        self.patients = self.units = patients
        if patients.count > MOST_UNITS:
            bundle = np.random.default_rng(seed).permutation(patients.count) % MOST_UNITS
            self.units = Patients(bundle[patients.of_eye])
        count = self.units.count
        generator, block = np.random.PCG64(seed), BLOCK_COUNTS // count
        shapes = ((min(block, resamples - i), (count + 1) // 2) for i in range(0, resamples, block))
        # How often each unit is drawn, in blocks of shape (resamples, units).
        self.counts = [_count_draws(generator.random_raw(s).view(np.uint32), count) for s in shapes]
        self._first_in_single = self.counts[0].astype(np.float32)

    def sums(self, values: NDArray[Any]) -> Floats:
        """The sum of each row of (rows, eyes) in each resample: (rows, resamples)."""
        return self.unit_sums(self.units.totals(values))

    def unit_sums(self, totals: NDArray[Any]) -> Floats:
        """The sum of each row of (rows, units) in each resample: (rows, resamples).

        Sums are in single precision, which halves the time. They are exact for counts, and else
        good to six digits, far more than resampling gives. Centre values before squaring them.
        """
        single, blocks = totals.astype(np.float32), [self._first_in_single, *self.counts[1:]]
        parts = [single @ counts.astype(np.float32, copy=False).T for counts in blocks]
        return np.hstack(parts, dtype=np.float64)

    def medians(self, values: Floats) -> Floats:
        """The exact median of each row of (rows, eyes) in each resample: (rows, resamples).

        A resample's median lies about sqrt(eyes) places from the middle of the sorted row.
        """
        order = np.argsort(values, axis=1)
        ordered = np.take_along_axis(values, order, axis=1)
        owners, middle = self.units.of_eye[order].astype(np.int16), self.units.eyes // 2
        # One row for the eyes below each middle, and a last one for all eyes.
        rows = (*owners[:, :middle], self.units.of_eye)
        tallies = np.array([np.bincount(row, minlength=self.units.count) for row in rows])
        drawn = self.unit_sums(tallies).astype(np.int64)
        starts = np.cumsum([len(counts) for counts in self.counts])[:-1]
        blocks = zip(self.counts, map(np.ascontiguousarray, np.hsplit(drawn, starts)), strict=True)
        return np.hstack(
            [
                _walk_to_medians(ordered, owners, counts, middle, d[:-1], d[-1])
                for counts, d in blocks
            ]
        )


@cached
def _count_draws(bits: NDArray[np.uint32], patients: int) -> Counts:
    counts = np.zeros((len(bits), patients), dtype=np.uint8)
    for resample in range(len(bits)):
        for draw in range(patients):
            # Multiply and shift: uniform to within patients / 2**32.
            patient = (np.uint64(bits[resample, draw]) * np.uint64(patients)) >> np.uint64(32)
            counts[resample, patient] += 1
    return counts


@cached
def _walk_to_medians(
    ordered: Floats,
    owners: NDArray[np.int16],
    counts: Counts,
    middle: int,
    below_middle: Ints,
    sizes: Ints,
) -> Floats:
    medians = np.zeros((len(ordered), len(counts)))
    for resample in range(len(counts)):
        count, size = counts[resample], sizes[resample]
        for row in range(len(ordered)):
            owner, place, below = owners[row], middle, below_middle[row, resample]
            for rank in ((size - 1) // 2, size // 2):
                while below > rank:
                    place -= 1
                    below -= count[owner[place]]
                while below + count[owner[place]] <= rank:
                    below += count[owner[place]]
                    place += 1
                medians[row, resample] += ordered[row, place] / 2
    return medians
