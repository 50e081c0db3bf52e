"""The standard error of a difference in mean loss on held-out eyes. docs/statistics.md states it.

Another cohort would give another difference for two reasons: other eyes would be scored, and other
eyes would train. Each part is estimated as a covariance matrix between the methods, so that the
work grows with the number of methods and not with the number of their pairs.
"""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from moeaelp.arrays import Bools, Floats, Ints
from moeaelp.stats.metrics import centre, divide
from moeaelp.stats.verdicts import Differences

# "once": each eye has one prediction. "random": splits share their held-out eyes.
# "groups": each split holds out a surgeon, a centre or the like.
Scheme = Literal["once", "random", "groups"]

# These factors were set by simulation, and benchmarks/verdicts.py checks them on other cohorts.
_SKEWED_SPLITS = 1.5  # a few poor training sets skew the splits, and their variance is often low
# Each eye also trains the equations that predict the others. This share of that variance counts;
# it is less with random splits, where the variance between training sets holds part of it.
_SHARED_TRAINING = {"random": 1 / 3, "once": 2 / 3, "groups": 2 / 3}
_NEGLIGIBLE = 1e-7  # of the size of a loss: a difference of covariances resolves nothing finer


@dataclass(frozen=True)
class Layout:
    """Who was held out when. The arrays have one entry for each prediction of an eye.

    Every split has the same total `weight`. `train_share` is the share of the cohort that trained
    each equation, or 0 where the equations are judged as they stand.
    """

    patient: Ints
    split: Ints
    weight: Floats
    scheme: Scheme
    train_share: float

    def of_group(self, members: Bools) -> "Layout":
        entries = {name: getattr(self, name)[members] for name in ("patient", "split", "weight")}
        return replace(self, **entries)


@dataclass(frozen=True)
class MeanLosses:
    """Each method's mean loss, with (methods, methods) matrices for the parts of its variance."""

    layout: Layout
    mean: Floats
    size: Floats  # the root mean square of the losses
    of_splits: Floats  # (splits, methods)
    patients: float  # the number of equally weighted ones that would be as precise
    evenness: float  # that number over the one that endless splits would give
    degrees: float
    from_patients: Floats
    from_splits: Floats
    between_fits: Floats  # of the mean loss of equations from different training sets
    within_eyes: Floats  # of one eye's loss under such equations, over the number held out

    @classmethod
    def of(cls, losses: Floats, layout: Layout, refits: Floats | None = None) -> "MeanLosses":
        """`losses` is (predictions, methods).

        Where no eye is held out twice, `refits` shows how equations vary with their training set.
        It is (training sets, eyes, methods), for any eyes.
        """
        patient, split = _numbered(layout.patient), _numbered(layout.split)
        weight = layout.weight / layout.weight.sum()
        patient_sums, split_sums = _sums(patient, losses, weight), _sums(split, losses, weight)
        patient_weight = np.bincount(patient, weight).astype(float)
        split_weight = np.bincount(split, weight).astype(float)
        mean = split_sums.sum(axis=0)
        held_out = len(losses) / len(split_weight)
        between = within = np.zeros((len(mean), len(mean)))
        evenness = 1.0
        if layout.scheme == "random":
            between, within, evenness = _training_variation(losses, patient, split)
        elif refits is not None:
            refits = refits[:, np.isfinite(refits).all(axis=(0, 2))]
            moves = (refits - refits.mean(axis=0)).reshape(-1, len(mean))
            within = moves.T @ moves / max(len(moves) - refits.shape[1], 1)
            held_out = len(losses) * (1 - layout.train_share)
        squares = patient_weight**2
        return cls(
            layout=layout,
            mean=mean,
            size=np.sqrt(np.einsum("ij,ij->j", losses, losses) / len(losses)),
            of_splits=split_sums / split_weight[:, None],
            patients=1 / squares.sum(),
            evenness=evenness,
            degrees=max(squares.sum() ** 2 / (squares @ squares) - 1, 1),
            from_patients=_covariance_of_mean(patient_sums, patient_weight),
            from_splits=_covariance_of_mean(split_sums, split_weight),
            between_fits=between,
            within_eyes=within / held_out,
        )

    def differences(self, a: Ints, b: Ints) -> Differences:
        """The mean loss of each method in `a` minus that of the one in `b`."""

        def of_pairs(matrix: Floats) -> Floats:
            return np.maximum(matrix[a, a] + matrix[b, b] - 2 * matrix[a, b], 0)

        share, splits = self.layout.train_share, len(self.of_splits)
        patients, between = of_pairs(self.from_patients), of_pairs(self.between_fits)
        shared = _SHARED_TRAINING[self.layout.scheme] * share * of_pairs(self.within_eyes)
        training = share * (1 - share) * np.sqrt(between)
        drawing = _SKEWED_SPLITS * between / splits
        if self.layout.scheme == "groups":
            drawing = np.maximum(of_pairs(self.from_splits) - patients, 0)
        variance = (np.sqrt(patients) + training) ** 2 + shared + drawing
        endless = (np.sqrt(patients * self.evenness) + training) ** 2 + shared

        # Satterthwaite's degrees of freedom
        by_splits = drawing + training**2
        doubt = (variance - by_splits) ** 2 / self.degrees + by_splits**2 / max(splits - 1, 1)
        negligible = _NEGLIGIBLE * np.maximum(np.maximum(self.size[a], self.size[b]), 1e-2)

        def resolved(values: Floats) -> Floats:
            return np.where(np.abs(values) < negligible, 0.0, values)

        return Differences(
            estimate=resolved(self.mean[a] - self.mean[b]),
            error=resolved(np.sqrt(variance)),
            degrees=divide(variance**2, doubt, otherwise=self.degrees),
            split_error=resolved(np.sqrt(of_pairs(self.from_splits))),
            cohort_error=resolved(np.sqrt(endless)),
        )


def _training_variation(losses: Floats, patient: Ints, split: Ints) -> tuple[Floats, Floats, float]:
    """`between_fits`, the variance within an eye, and `evenness`, by a two-way analysis.

    Each patient's losses are compared between the splits that held the patient out. That removes
    the differences between patients, which would swamp those between training sets.
    """
    patients, splits = patient.max() + 1, split.max() + 1
    visit = _numbered(split * patients + patient)  # one patient in one split
    patient_of, split_of = np.empty((2, visit.max() + 1), dtype=np.int64)
    patient_of[visit], split_of[visit] = patient, split
    totals = losses if len(patient_of) == len(losses) else _sums(visit, losses)
    if totals is losses:
        patient_of, split_of = patient, split
    visits, scored = np.bincount(patient_of), np.bincount(patient)
    eyes = scored / visits
    evenness = (eyes @ eyes / eyes.sum() ** 2) / (scored @ scored / len(losses) ** 2)
    repeats = len(losses) - eyes.sum()
    if splits < 2 or repeats < 1:
        nothing = np.zeros((losses.shape[1],) * 2)
        return nothing, nothing, evenness

    usual = _sums(patient_of, totals) / visits[:, None]
    within = (totals.T @ totals - (usual.T * visits) @ usual) / repeats
    held_out = np.bincount(split)
    presence = _matrix(split_of, patient_of, np.ones(len(split_of)))
    excess = centre(((_sums(split, losses) - presence @ usual) / held_out[:, None]).T)
    # A patient's usual loss holds part of each split's effect, so this share of it is left.
    left = repeats / len(losses)
    noise = within * left * np.mean(1 / held_out)
    return (excess @ excess.T / (splits - 1) - noise) / left**2, within, evenness


def _covariance_of_mean(sums: Floats, weight: Floats) -> Floats:
    """From independent units' weighted sums, where the weights add up to 1. It is 0 for one."""
    terms = sums - np.outer(weight, sums.sum(axis=0))
    return terms.T @ terms / max(1 - weight @ weight, 1e-9)


def _numbered(codes: Ints) -> Ints:
    """The same groups, numbered from 0 with no gaps."""
    is_used = np.zeros(codes.max() + 1, dtype=bool)
    is_used[codes] = True
    return (np.cumsum(is_used, dtype=np.int32) - 1)[codes].astype(np.int64)


def _sums(group: Ints, values: Floats, weight: Floats | None = None) -> Floats:
    """The sum of each group's rows."""
    weight = np.ones(len(group)) if weight is None else weight
    return _matrix(group, np.arange(len(group)), weight) @ values


def _matrix(rows: Ints, columns: Ints, values: Floats) -> Any:
    from scipy.sparse import coo_array  # only the commands that score need it

    return coo_array((values, (rows, columns)))
