"""Bayesian averaging of a regression over every subset of its predictors.

Within a subset the coefficients have Zellner's g-prior, which shrinks their least-squares values by
g / (1 + g); g itself is averaged over. The subset's size has a beta-binomial prior.
"""

import numpy as np

from moeaelp.arrays import Floats

# Before any eye is seen, each predictor counts as kept this many times and dropped this many.
KEPT, DROPPED = 3.0, 1.0
# g / eyes is the ratio of signal to noise; the prior on its logarithm peaks at a half.
SIGNAL_TO_NOISE = np.logspace(-1.5, 2, 8)
SIGNAL_PRIOR = SIGNAL_TO_NOISE / (1 + 4 * SIGNAL_TO_NOISE) ** 1.5
_MOST_NUMBERS = 400_000  # in the subsets' inverse matrices; all subsets of 11 predictors fit


def average_over_subsets(
    predictors: Floats, slopes: Floats, residual: float, freedom: int
) -> tuple[Floats, float]:
    """The posterior mean of the slopes, given their estimates with all `predictors` in.

    With it comes the log marginal likelihood, less that of an outcome whose sum of squares is 1.
    `predictors` is centred, `residual` is the estimates' residual sum of squares, and `freedom` is
    the number of rows less the intercepts. Predictors are decided one at a time, starting from the
    full model. The sum is exact up to 11 predictors; past that, the subsets carried forward are
    drawn by their weight so far, as in sequential Monte Carlo.
    """
    scale = np.linalg.norm(predictors, axis=0)
    explained = float(np.sum((predictors @ slopes) ** 2))
    if not explained or residual <= 1e-12 * explained:
        return slopes, np.inf if explained else -freedom / 2 * np.log(residual or 1e-300)
    root = np.linalg.inv(np.linalg.qr(predictors / scale, mode="r"))
    count, total = len(slopes), explained + residual

    # One row for each subset. `inverse` keeps only the columns of undecided predictors.
    inverse, beta = (root @ root.T)[None], (slopes * scale)[None]
    unexplained, dropped = np.array([residual / total]), np.zeros(1)
    evidence, shrinkage = _evidence(unexplained, count - dropped, freedom)
    log_weight = evidence
    for j in range(count):
        if len(beta) > (most := _MOST_NUMBERS // (2 * count * count) + 16):
            chosen, log_weight = _resample(log_weight, most)
            inverse, beta, unexplained, dropped, evidence, shrinkage = (
                part[chosen] for part in (inverse, beta, unexplained, dropped, evidence, shrinkage)
            )
        column, rest = inverse[:, :, 0], inverse[:, :, 1:]
        pull = column / column[:, j, None]
        looser = unexplained + beta[:, j] ** 2 / column[:, j] / total
        without, shrinkage_without = _evidence(looser, count - dropped - 1, freedom)
        log_weight = np.concatenate(
            [
                log_weight + np.log(KEPT + j - dropped),
                log_weight + np.log(DROPPED + dropped) + without - evidence,
            ]
        )
        inverse = np.concatenate([rest, rest - pull[:, :, None] * rest[:, j, None, :]])
        beta = np.concatenate([beta, beta - pull * beta[:, j, None]])
        unexplained = np.concatenate([unexplained, looser])
        dropped = np.concatenate([dropped, dropped + 1])
        evidence = np.concatenate([evidence, without])
        shrinkage = np.concatenate([shrinkage, shrinkage_without])
    weight = np.exp(log_weight - log_weight.max())
    log_total = log_weight.max() + np.log(weight.sum()) - freedom / 2 * np.log(total)
    log_total -= np.log(KEPT + DROPPED + np.arange(count)).sum() + np.log(SIGNAL_PRIOR.sum())
    return (weight * shrinkage) @ beta / weight.sum() / scale, float(log_total)


def _evidence(unexplained: Floats, size: Floats, freedom: int) -> tuple[Floats, Floats]:
    """The log Bayes factor against no predictors (Liang and others, 2008), and mean shrinkage."""
    g = freedom * SIGNAL_TO_NOISE
    logs = (freedom - size[:, None]) / 2 * np.log1p(g)
    logs -= freedom / 2 * np.log1p(g * unexplained[:, None])
    top = logs.max(axis=1)
    terms = SIGNAL_PRIOR * np.exp(logs - top[:, None])
    total = terms.sum(axis=1)
    return top + np.log(total), terms @ (g / (1 + g)) / total


def _resample(log_weight: Floats, most: int) -> tuple[np.ndarray, Floats]:
    """Keeps the heavy subsets as they are and a sample of the rest (Fearnhead and Clifford, 2003).

    The sample is systematic from a fixed start, so that the same data give the same answer.
    """
    order = np.argsort(-log_weight, kind="stable")
    weight = np.exp(log_weight[order] - log_weight[order[0]]) + 1e-300
    shares = np.cumsum(weight[::-1])[::-1][:most] / (most - np.arange(most))
    heavy = min(int(np.sum(weight[:most] > shares)), most - 1)
    marks = (np.arange(most - heavy) + 0.5) * shares[heavy]
    light = heavy + np.searchsorted(np.cumsum(weight[heavy:]), marks)
    kept = np.concatenate([np.arange(heavy), light])
    weight = np.concatenate([weight[:heavy], np.full(len(light), shares[heavy])])
    return order[kept], np.log(weight) + log_weight[order[0]]
