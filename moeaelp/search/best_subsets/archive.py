"""The best subsets found so far for each size, and the search that improves them."""

import math
from dataclasses import dataclass

import numpy as np

from moeaelp.arrays import Floats
from moeaelp.search.best_subsets.breeding import breed
from moeaelp.search.best_subsets.enumeration import try_all

GENERATIONS = 200
# All subsets of 20 candidates, or all triples of 200, which takes about as long as the search.
MOST_TRIED = 1_500_000
_ELITES = 8
# A candidate is taken as linear in others if they leave less than this share of its variance.
_TOLERANCE = 1e-8


@dataclass(frozen=True)
class Subset:
    """`columns` ascend. `unexplained` is the residual sum of squares as a share of the outcome's.

    A subset is `certified` if every other of its size was tried.
    """

    columns: tuple[int, ...]
    unexplained: float
    certified: bool


def correlations(products: Floats) -> Floats:
    """A Gram matrix scaled to a diagonal of ones. A column of zeros stays as it is."""
    lengths = np.sqrt(np.maximum(np.diag(products), 0))
    lengths[lengths == 0] = np.inf
    return products / np.outer(lengths, lengths)


class Archive:
    """Elite subsets of sizes 0 to `largest`. `products` is the Gram matrix of [X, y], centred."""

    def __init__(self, products: Floats, largest: int, rng: np.random.Generator) -> None:
        self._gram, self._rng = correlations(products), rng
        self.largest = min(largest, len(products) - 1)
        self._elites = np.zeros((self.largest + 1, _ELITES, self.largest), dtype=np.int64)
        self._residuals = np.full((self.largest + 1, _ELITES), np.inf)
        self._residuals[0, 0] = self._gram[-1, -1]
        self.certified_up_to = 0

    def advance(self, generations: int) -> None:
        """A generation makes one child of each size."""
        breed(self._gram, _TOLERANCE, self._elites, self._residuals, generations, self._rng)

    def certify(self, most_tried: int) -> int:
        """Try every subset, up to the size that `most_tried` allows. Returns how many that is."""
        count, size, tried = len(self._gram) - 1, 0, 0
        while size < self.largest and tried + math.comb(count, size + 1) <= most_tried:
            size += 1
            tried += math.comb(count, size)
        if size:
            best, least = self._elites[: size + 1, 0].copy(), self._residuals[: size + 1, 0].copy()
            try_all(self._gram, _TOLERANCE, best, least)
            self._elites[: size + 1, 0], self._residuals[: size + 1, 0] = best, least
        self.certified_up_to = max(size, self.certified_up_to)
        return tried

    @property
    def best(self) -> list[Subset]:
        """One for each size from 0. The list ends early if too few candidates are independent."""
        subsets = []
        for size, residual in enumerate(self._residuals[:, 0].tolist()):
            if residual == np.inf:
                break
            columns = tuple(sorted(self._elites[size, 0, :size].tolist()))
            subsets.append(Subset(columns, max(residual, 0.0), size <= self.certified_up_to))
        return subsets


def best_subsets(
    products: Floats,
    largest: int,
    rng: np.random.Generator,
    generations: int = GENERATIONS,
    most_tried: int = MOST_TRIED,
) -> list[Subset]:
    """The subset of least squared error for each size from 0 to `largest`. See `Archive`.

    >>> x = np.random.default_rng(0).normal(size=(30, 100))
    >>> both = np.column_stack([x, x[:, 7] - x[:, 42]])
    >>> best_subsets(both.T @ both, 2, np.random.default_rng(1))[2].columns
    (7, 42)
    """
    archive = Archive(products, largest, rng)
    archive.certify(most_tried)
    if archive.certified_up_to < archive.largest:
        archive.advance(generations)
    return archive.best
