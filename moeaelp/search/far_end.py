"""Starting points for the front beyond least squares, where the problem is not convex.

With whitened residuals r = e − Qd, the MSE depends on ‖d‖ alone, so a point of this part has the
greatest f1 at its radius ‖d‖. For a pattern of signs s the greatest sᵀr is a + radius·‖g‖, with
a = sᵀe and g = Qᵀs, and it is reached by moving against g. What is left is to find good patterns.
"""

from dataclasses import dataclass

import numpy as np

from moeaelp.arrays import Floats
from moeaelp.search.indicators import non_dominated
from moeaelp.search.kernels.annealing import anneal
from moeaelp.search.kernels.lanes import WIDTH
from moeaelp.search.kernels.state import aligned, random_state
from moeaelp.search.whitening import Whitened

# Flips that each chain tries in a round, unless one run over all eyes already needs more.
_FLIPS = 30_000
_ROUNDS = 3
# With this many eyes the landscape is smooth, and further rounds move the front by under 0.1 %.
_EYES_FOR_ONE_ROUND = 15_000
# The temperature of each sweep of a run, in mean absolute errors.
_HOT = np.pad(np.linspace(0.6, 0, 13) ** 2, (0, 3))
_COOL = np.pad(np.linspace(0.4, 0, 4) ** 2, (0, 2))
# Neighbouring points differ by at most this share of f1.
_SPACING = 0.004
_LEAST_POINTS = 32
# The farthest that a signed front is followed, in RMSEs by which predictions move.
_SIGNED_REACH = 2.0


@dataclass(frozen=True)
class _Patterns:
    """Patterns of signs, each as its a and g. Only those with a large a or ‖g‖ are kept."""

    a: Floats
    g: Floats

    def joined(self, a: Floats, g: Floats) -> "_Patterns":
        a, g = np.concatenate([self.a, a]), np.concatenate([self.g, g])
        kept = non_dominated(-np.column_stack([a, np.linalg.norm(g, axis=1)]))
        return _Patterns(a[kept], g[kept])


def far_end(
    design: Floats, whitened: Whitened, rng: np.random.Generator, effort: int = 1
) -> Floats:
    """Coefficients from least squares to the least SD of |error| that annealing finds.

    `effort` multiplies the number of annealing runs.
    """
    k, eyes = whitened.columns.shape
    residual = whitened.residual
    # The fewer eyes there are for each coefficient, the rougher the landscape.
    flips = _FLIPS * np.clip((4 * k / eyes) ** 4, 1, 30)
    runs = effort * max(1, int(flips / (len(_HOT) * eyes)))

    # An outlier's size can be matched by moving every prediction half way to it.
    radii = np.geomspace(0.03, max(4.0, np.abs(residual).max() / 2), WIDTH)
    found = _Patterns(np.empty(0), np.empty((0, k)))
    for shift in _level_shifts(design):
        start = residual[:, None] + shift[:, None] * radii
        found = found.joined(*_annealed(whitened, start, radii * np.sqrt(eyes), _COOL, 1, rng))
    start, radii = np.tile(residual[:, None], WIDTH), radii * np.sqrt(eyes)
    for _ in range(1 if eyes >= _EYES_FOR_ONE_ROUND else _ROUNDS):
        found = found.joined(*_annealed(whitened, start, radii, _HOT, runs, rng))
        moves = _front(found, residual)
        moves = moves[np.linspace(0, len(moves) - 1, WIDTH).round().astype(int)]
        start, radii = (residual - moves @ whitened.columns).T, np.linalg.norm(moves, axis=1)
    return whitened.centre + _front(found, residual) @ whitened.axes


def signed_line(whitened: Whitened) -> Floats:
    """Coefficients from a mean error of 0 to the least SD of the error, for the tangent problem."""
    eyes = len(whitened.residual)
    a, g = whitened.residual.sum(), whitened.columns.sum(axis=1)
    length = max(float(np.linalg.norm(g)), 1e-9)
    ends = np.array([-a / length, _radius_of_least_sd(a, length, eyes)])
    first, last = ends.clip(-_SIGNED_REACH * np.sqrt(eyes), _SIGNED_REACH * np.sqrt(eyes))
    moves = -np.linspace(first, last, _LEAST_POINTS)[:, None] * g / length
    return whitened.centre + moves @ whitened.axes


def _level_shifts(design: Floats) -> list[Floats]:
    """Patterns of ±1 that the design can fit, from its columns with one or two values.

    Far from least squares the best patterns lie close to these, and annealing seldom gets there.
    """
    is_top = design == design.max(axis=0)
    has_two_values = np.all(is_top | (design == design.min(axis=0)), axis=0)
    return [sign * (2.0 * top - 1) for top in is_top.T[has_two_values] for sign in (1, -1)]


def _annealed(
    whitened: Whitened,
    start: Floats,
    radii: Floats,
    schedule: Floats,
    runs: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """a and g of the patterns that `runs` runs reach from the signs of `start`, (eyes, 16)."""
    columns, residual = whitened.columns, whitened.residual
    patterns = aligned((runs, *start.shape), np.float32)
    patterns[:] = np.copysign(1.0, start)
    anneal(
        np.ascontiguousarray(columns.T, np.float32),
        residual.astype(np.float32),
        radii.astype(np.float32),
        (schedule * np.abs(residual).mean()).astype(np.float32),
        random_state(rng),
        patterns,
        aligned((len(columns), WIDTH), np.float32),
    )
    return np.hstack([residual @ s for s in patterns]), np.vstack(
        [(columns @ s).T for s in patterns]
    )


def _front(found: _Patterns, residual: Floats) -> Floats:
    """The non-dominated moves d among the best for each f1 on a grid."""
    eyes, a = len(residual), found.a
    length = np.maximum(np.linalg.norm(found.g, axis=1), 1e-9)
    # Sums of |r|, from that of least squares to that of the least f2.
    reach = _radius_of_least_sd(a, length, eyes)
    ends = a + length * reach
    first = np.abs(residual).sum()
    last = max(first, ends[np.argmin(np.where(a > 0, eyes * reach**2 - ends**2, np.inf))])
    totals = np.geomspace(first, last, _LEAST_POINTS + int(np.log(last / first) / _SPACING))[1:]
    needed = (totals[:, None] - a) / length
    best, radii = needed.argmin(axis=1), needed.min(axis=1)
    kept = non_dominated(np.column_stack([totals, eyes * radii**2 - totals**2]))
    return (-(radii / length[best])[:, None] * found.g[best])[kept]


def _radius_of_least_sd(a: Floats, length: Floats | float, eyes: int) -> Floats:
    # The floor is for patterns that the design fits exactly, along which f2 does not change.
    return a * length / np.maximum(eyes - length**2, 1e-6)
