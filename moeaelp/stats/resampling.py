"""The bootstrap over patients, for sums and medians of many rows at once.

A resample is kept as the number of times each patient was drawn. Every sum of every resample is
then one matrix product, and a median is a short walk through values that are sorted only once.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moeaelp.arrays import Floats, Ints
from moeaelp.jit import cached
from moeaelp.stats.patients import Patients

Counts = NDArray[np.uint8]

BLOCK_COUNTS = 2**23  # counts multiplied at once: 32 MB in single precision
KEPT_COUNTS = 2**27  # up to 128 MB of counts are kept; more are drawn again for each use
INTERVAL = (0.025, 0.975)


class Bootstrap:
    """A fixed set of resamples of whole patients: every call sees the same ones."""

    def __init__(self, patients: Patients, resamples: int, seed: int) -> None:
        self.patients = patients
        self.resamples = resamples
        self._seed = seed
        self._kept = list(self._draw()) if resamples * patients.count <= KEPT_COUNTS else None

    def counts(self) -> Iterator[Counts]:
        """How often each patient is drawn, in blocks of shape (resamples, patients)."""
        return self._draw() if self._kept is None else iter(self._kept)

    def sums(self, values: NDArray[Any]) -> Floats:
        """The sum of each row of (rows, eyes) in each resample: (rows, resamples)."""
        return self.patient_sums(self.patients.totals(values))

    def patient_sums(self, totals: Floats) -> Floats:
        """The sum of each row of (rows, patients) in each resample: (rows, resamples).

        Sums are in single precision, which halves the time. They are exact for counts, and else
        good to six digits, far more than resampling gives. Centre values before squaring them.
        """
        single = totals.astype(np.float32)
        return np.hstack([_weigh(single, counts) for counts in self.counts()], dtype=np.float64)

    def medians(self, values: Floats) -> Floats:
        """The exact median of each row of (rows, eyes) in each resample: (rows, resamples).

        A resample's median lies about sqrt(eyes) places from the middle of the sorted row.
        """
        order = np.argsort(values, axis=1)
        ordered = np.take_along_axis(values, order, axis=1)
        owners = self.patients.of_eye[order]
        middle = self.patients.eyes // 2
        # One row for the eyes below each middle, and a last one for all eyes.
        tallies = np.array(
            [
                np.bincount(row, minlength=self.patients.count)
                for row in (*owners[:, :middle], self.patients.of_eye)
            ],
            dtype=np.float32,
        )
        blocks = []
        for counts in self.counts():
            drawn = _weigh(tallies, counts).astype(np.int64)
            blocks.append(_walk_to_medians(ordered, owners, counts, middle, drawn[:-1], drawn[-1]))
        return np.hstack(blocks)

    def _draw(self) -> Iterator[Counts]:
        generator = np.random.PCG64(self._seed)
        patients = self.patients.count
        block = max(1, BLOCK_COUNTS // patients)
        for start in range(0, self.resamples, block):
            shape = (min(block, self.resamples - start), (patients + 1) // 2)
            yield _count_draws(generator.random_raw(shape).view(np.uint32), patients)


def percentile_interval(estimates: Floats, resampled: Floats) -> tuple[Floats, Floats]:
    """The 95 % percentile interval of each row, stretched where needed to hold its estimate."""
    low, high = np.quantile(resampled, INTERVAL, axis=1)
    return np.minimum(low, estimates), np.maximum(high, estimates)


def _weigh(totals: NDArray[np.float32], counts: Counts) -> NDArray[np.float32]:
    return (counts.astype(np.float32) @ totals.T).T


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
    ordered: Floats, owners: Ints, counts: Counts, middle: int, below_middle: Ints, sizes: Ints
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
