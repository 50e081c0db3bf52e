"""Which eyes belong together. The patient, not the eye, is the independent unit."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moeaelp.arrays import Floats, Ints


class Patients:
    """The patient of each eye, from labels of any kind.

    >>> Patients(np.array([7, 3, 7])).totals(np.array([[1.0, 2.0, 4.0]]))
    array([[5., 2.]])
    """

    def __init__(self, labels: NDArray[Any]) -> None:
        _, first_eye, codes = np.unique(labels, return_index=True, return_inverse=True)
        self.eyes = len(labels)
        self.count = len(first_eye)
        # Numbered by first appearance, so that no resample depends on what patients are called.
        self.of_eye: Ints = np.argsort(np.argsort(first_eye))[codes]
        self.sizes: Ints = np.bincount(self.of_eye)

    def totals(self, values: NDArray[Any]) -> Floats:
        """Each patient's sum: (rows, eyes) becomes (rows, patients)."""
        if self.count == self.eyes:
            return np.asarray(values, dtype=np.float64)
        totals = np.empty((len(values), self.count))
        for total, row in zip(totals, values, strict=True):
            total[:] = np.bincount(self.of_eye, row, self.count)
        return totals

    def sum_of_squares(self, values: NDArray[Any]) -> Floats:
        """For each row, the sum of the squares of the patients' totals."""
        if self.sizes.max() > 2:
            totals = self.totals(values)
            return np.einsum("ij,ij->i", totals, totals)
        # (a + b)² = a² + b² + 2ab, which touches only fellow eyes twice.
        first, second = (values.take(eyes, axis=1) for eyes in self._fellows)
        squares = np.einsum("ij,ij->i", values, values, dtype=np.float64)
        return np.maximum(squares + 2 * np.einsum("ij,ij->i", first, second, dtype=np.float64), 0)

    @cached_property
    def _fellows(self) -> Ints:
        """The places of the first and the second eye of each patient who has two."""
        paired = np.flatnonzero(self.sizes[self.of_eye] == 2)
        return paired[np.argsort(self.of_eye[paired], kind="stable")].reshape(-1, 2).T.copy()

    def variance_of_mean(self, values: Floats) -> Floats:
        """The squared standard error of each row's mean, which allows for fellow eyes."""
        centred = values - values.mean(axis=1, keepdims=True)
        return self.sum_of_squares(centred) * self.count / (self.count - 1) / self.eyes**2
