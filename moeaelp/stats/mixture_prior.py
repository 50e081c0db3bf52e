"""Linear regression under a prior that is a mixture of normal distributions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from moeaelp.arrays import Floats


@dataclass(frozen=True)
class MixturePrior:
    """One component for each pair of a mean and a covariance.

    `means` is (m, p) and `covariances` (c, p, p). `weights` is (c, m), and need not sum to 1.
    """

    means: Floats
    covariances: Floats
    weights: Floats

    @cached_property
    def _precisions(self) -> tuple[Floats, Floats]:
        inverses = np.asarray(np.linalg.inv(self.covariances))
        return inverses, np.linalg.slogdet(self.covariances)[1]

    def marginal(self, first: int) -> "MixturePrior":
        """The prior of the first few coefficients alone."""
        return MixturePrior(
            self.means[:, :first], self.covariances[:, :first, :first], self.weights
        )

    def posterior(self, gram: Floats, moment: Floats) -> tuple[Floats, Floats]:
        """The coefficients' mean and covariance, given XᵀX and Xᵀy over the noise's variance.

        Each component counts by how well it foresaw the outcomes, which is its marginal likelihood.
        """
        precisions, log_volumes = self._precisions
        joint = gram + precisions
        covariances = np.linalg.inv(joint)
        pulls = moment - self.means @ gram
        moves = pulls @ covariances
        log_evidence = np.vecdot(moves, pulls) + np.vecdot(self.means, moment + pulls)
        log_evidence -= (np.linalg.slogdet(joint)[1] + log_volumes)[:, None]
        shares = self.weights * np.exp((log_evidence - log_evidence.max()) / 2)
        shares /= shares.sum()
        means = (self.means + moves).reshape(shares.size, -1)
        mean = shares.ravel() @ means
        between = ((means - mean).T * shares.ravel()) @ (means - mean)
        return mean, np.tensordot(shares.sum(axis=1), covariances, 1) + between
