"""The intervals that equations of format 1 hold: ten refits, each with its held-out errors."""

from typing import Literal

import numpy as np
from pydantic import Field

from moeaelp.arrays import Eyes, Floats
from moeaelp.methods.model import Model
from moeaelp.targets import Saved

_EYES_AT_ONCE = 2048


class Refit(Saved):
    """A model fitted without one fold, and the sizes of its errors there, in order of size."""

    model: Model
    residuals: tuple[float, ...] = Field(min_length=1)


class CvPlusIntervals(Saved):
    """CV+ (Barber, Candès, Ramdas and Tibshirani, 2021), which assumes no shape of the errors."""

    kind: Literal["cv+"] = "cv+"
    coverage: float = Field(gt=0, lt=1)
    refits: tuple[Refit, ...] = Field(min_length=1)

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for refit in self.refits for name in refit.model.needs))

    def bounds(self, model: Model, eyes: Eyes) -> tuple[Floats, Floats]:
        """Low and high for each eye's outcome; NaN if too few eyes were seen."""
        centres = np.column_stack([refit.model.predict(eyes) for refit in self.refits])
        residuals = np.concatenate([refit.residuals for refit in self.refits])
        fold = np.repeat(range(len(self.refits)), [len(r.residuals) for r in self.refits])
        rank = int(np.ceil(self.coverage * (len(residuals) + 1) - 1e-9)) - 1
        bounds = np.full((2, len(centres)), np.nan)
        for start in range(0, len(centres) if rank < len(residuals) else 0, _EYES_AT_ONCE):
            block = slice(start, start + _EYES_AT_ONCE)
            for bound, side in zip(bounds, (-1, 1), strict=True):
                reach = (side * centres[block])[:, fold] + residuals
                bound[block] = side * np.partition(reach, rank, axis=1)[:, rank]
        bounds[:, np.isnan(centres).any(axis=1)] = np.nan
        return bounds[0], bounds[1]
