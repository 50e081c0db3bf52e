"""What the network and the trees share: z-scored features, and a z-scored position to learn."""

from abc import abstractmethod
from typing import Any, TypeAlias

import numpy as np

from moeaelp.arrays import Eyes, Floats
from moeaelp.methods.design import Design
from moeaelp.methods.fitted import FittedMethod
from moeaelp.methods.method import Fit
from moeaelp.methods.model import Model
from moeaelp.methods.rules import Features, Network, Trees
from moeaelp.targets import Target

# For each training eye: its z-scored features, its z-scored position, and its weight.
Examples: TypeAlias = tuple[Floats, Floats, Floats]


class Learner(FittedMethod):
    def learn(self, eyes: Eyes, target: Target, design: Design, rng: np.random.Generator) -> Fit:
        position = target.position(eyes)
        known = np.isfinite(position)
        # In dioptres a millimetre matters less in a long eye, and is less well known.
        weights = target.typical_slope(eyes)[known] ** 2
        weights /= weights.mean()
        centre = float(np.average(position[known], weights=weights))
        scale = float(np.sqrt(np.average((position[known] - centre) ** 2, weights=weights))) or 1.0
        features = _features(eyes, design, target)
        examples = features.of(eyes)[known], (position[known] - centre) / scale, weights
        scaling = {"features": features, "centre": centre, "scale": scale}
        rule = self.train(examples, int(rng.integers(2**31)), scaling)
        return Fit({self.family: Model(target=target, rule=rule).zeroed(eyes)})

    @abstractmethod
    def train(self, examples: Examples, seed: int, scaling: dict[str, Any]) -> Network | Trees:
        """A rule, given the fields of `Learned` in `scaling`."""


def _features(eyes: Eyes, design: Design, target: Target) -> Features:
    """Lenses enter through the A constant or, without one, their least-squares intercepts."""
    names, lens_constant = design.kept, None
    if target.is_lens_position and "a_constant" in eyes and np.ptp(eyes["a_constant"]) > 0:
        names = tuple(dict.fromkeys((*names, "a_constant")))
    elif design.intercepts > 1 or not names:
        lens_constant = design.rule(design.least_squares).intercept
    raw = Features(names=names, lens_constant=lens_constant, centre=(0,), scale=(1,)).of(eyes)
    scale = np.where(np.ptp(raw, axis=0) > 0, raw.std(axis=0), 1.0)
    return Features(
        names=names, lens_constant=lens_constant, centre=tuple(raw.mean(axis=0)), scale=tuple(scale)
    )
