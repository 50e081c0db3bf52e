"""What is known of the front without any evolutionary search: the arc, and the far end."""

from dataclasses import dataclass

import numpy as np

from moeaelp.arrays import Floats
from moeaelp.search.arc import Arc, arc_of
from moeaelp.search.far_end import far_end, signed_line
from moeaelp.search.indicators import non_dominated
from moeaelp.search.objectives import TrainingArrays
from moeaelp.search.whitening import Whitened, linearise, whiten

# Of the reference front's annealing, as a multiple of a default search's.
_EFFORT = 5


@dataclass(frozen=True)
class Reference:
    """`centre` is least squares. `kind` is the `arc_kind` of a `Front`."""

    sample: TrainingArrays
    centre: Floats
    whitened: Whitened
    arc: Arc
    kind: str

    @classmethod
    def around(cls, sample: TrainingArrays, centre: Floats) -> "Reference":
        tangent = linearise(sample.design, sample.observed, sample.ratio, centre)
        return cls(sample, centre, whiten(*tangent), *arc_of(sample, centre))

    @property
    def rmse(self) -> float:
        return float(np.hypot(self.arc.f1[-1], self.arc.f2[-1]))

    @property
    def is_one_point(self) -> bool:
        sample, rmse = self.sample, self.whitened.rmse
        if sample.ratio is None:
            return rmse == 0 or sample.errors == "signed"
        # The outcome is a difference of terms far larger than itself, so its rounding is too.
        return rmse <= 1e-11 * max(1.0, float(np.abs(sample.observed).max()))

    def points(self, rng: np.random.Generator, effort: int = 1) -> tuple[Floats, Floats]:
        """The coefficients and objectives of the arc and the far end, with f1 ascending."""
        if self.is_one_point:
            return self.centre[None], self.sample.objectives(self.centre[None])
        if self.sample.errors == "absolute":
            beyond = far_end(self.sample.design, self.whitened, rng, effort)
        else:
            beyond = signed_line(self.whitened)
        values = np.vstack([self.arc.values, self.sample.objectives(beyond)])
        kept = non_dominated(values)
        return np.vstack([self.arc.coefficients, beyond])[kept], values[kept]

    def front(self) -> Floats:
        """The objectives against which algorithms are measured. No seed changes them."""
        return self.points(np.random.default_rng(0), _EFFORT)[1]
