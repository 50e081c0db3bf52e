"""Each method's errors on the eyes that it was not trained on, however those were chosen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from moeaelp.arrays import Eyes, Floats, Ints, take
from moeaelp.execution.gathering import fitted_models, held_out_predictions
from moeaelp.execution.running import Results
from moeaelp.planning.splits import Split
from moeaelp.runs.manifests import CompareManifest
from moeaelp.runs.run import Run
from moeaelp.stats.held_out import Layout, Scheme
from moeaelp.stats.patients import Patients
from moeaelp.targets import Target

# How equations vary with their training set is measured on at most this many of each.
_PROBED_EYES, _PROBED_FITS = 300, 10
SCHEMES: dict[str, Scheme] = {"random": "random", "hold-out": "groups", "external": "once"}


@dataclass(frozen=True)
class HeldOutErrors:
    """`errors` is (predictions, methods), and `eye` is the place in the cohort of each prediction.

    `refits` is (training sets, eyes, methods): see `MeanLosses.of`. `eyes` is the size of the
    cohort that `eyes_needed` scales.
    """

    methods: list[str]
    errors: Floats
    eye: Ints
    layout: Layout
    eyes: int
    refits: Floats | None = None

    @classmethod
    def once(cls, errors: Mapping[str, Floats], patient: NDArray[Any]) -> "HeldOutErrors":
        """One error for each eye, from equations that are judged as they stand."""
        count = len(patient)
        one_split = np.zeros(count, dtype=np.int64)
        layout = Layout(Patients(patient).of_eye, one_split, np.ones(count), "once", 0.0)
        return cls(
            list(errors), np.column_stack([*errors.values()]), np.arange(count), layout, count
        )

    @classmethod
    def over_splits(
        cls,
        errors: Sequence[Mapping[str, Floats]],
        splits: Sequence[Split],
        patient: Ints,
        scheme: Scheme,
    ) -> "HeldOutErrors":
        """The errors of each split's held-out eyes. With "once", the splits are pooled."""
        places = [np.flatnonzero(split.held_out) for split in splits]
        sizes = np.array([len(place) for place in places])
        eye, split = np.concatenate(places), np.repeat(np.arange(len(splits)), sizes)
        weight, share = 1 / sizes[split], 1 - sizes.mean() / len(patient)
        if scheme == "once":
            split, weight = np.zeros_like(split), np.ones(len(eye))
        layout = Layout(Patients(patient).of_eye[eye], split, weight, scheme, share)
        stacked = np.concatenate([np.column_stack([*own.values()]) for own in errors])
        count = len(eye) if scheme == "once" else len(patient)
        return cls(list(errors[0]), stacked, eye, layout, count)

    @classmethod
    def of_study(
        cls,
        results: Results,
        splits: Sequence[Split],
        methods: Sequence[str],
        eyes: Eyes,
        target: Target,
        scheme: Scheme,
    ) -> "HeldOutErrors":
        """Splits that share no held-out eye must have kept their models."""
        observed = target.observed(eyes)
        errors = [
            {
                n: observed[s.held_out] - v
                for n, v in held_out_predictions(results, s, methods).items()
            }
            for s in splits
        ]
        found = cls.over_splits(errors, splits, eyes["patient"], scheme)
        if scheme == "random" or len(splits) == 1:
            return found
        probed = _spread_out(len(observed), _PROBED_EYES)
        probe = take(eyes, probed)
        fits = (fitted_models(results, splits[i]) for i in _spread_out(len(splits), _PROBED_FITS))
        predicted = np.array(
            [np.column_stack([fit[n].predict(probe) for n in methods]) for fit in fits]
        )
        return replace(found, refits=observed[probed, None] - predicted)

    @classmethod
    def of_run(
        cls, run: Run, methods: Sequence[str], splits: Sequence[Split], patient: Ints
    ) -> "HeldOutErrors":
        """From the tables of a comparison that had these splits."""
        rows = run.table("predictions")
        error = (rows["observed"] - rows["predicted"]).to_numpy()
        places = rows.groupby(["split", "method"], observed=True).indices
        errors = [{name: error[places[s.number, name]] for name in methods} for s in splits]
        scheme = SCHEMES[run.facts.as_kind(CompareManifest).scheme]
        found = cls.over_splits(errors, splits, patient, scheme)
        if not len(rows := run.table("refit_errors")):
            return found
        refits = np.column_stack([rows["error"][rows["method"] == name] for name in methods])
        return replace(found, refits=refits.reshape(rows["fit"].nunique(), -1, len(methods)))

    def refit_table(self) -> pd.DataFrame:
        """`refits`, saved so that a resumed batch can set its cells against each other."""
        assert self.refits is not None
        fit, _, method = np.indices(self.refits.shape).reshape(3, -1)
        names = pd.Categorical.from_codes(method, self.methods)
        return pd.DataFrame({"fit": fit + 1, "method": names, "error": self.refits.ravel()})

    def beside(self, other: "HeldOutErrors") -> "HeldOutErrors":
        """These methods and then `other`'s, which were scored on the same eyes and splits."""
        refits = None
        if self.refits is not None and other.refits is not None:
            refits = np.dstack([self.refits, other.refits])
        errors = np.hstack([self.errors, other.errors])
        return replace(self, methods=self.methods + other.methods, errors=errors, refits=refits)


def _spread_out(count: int, most: int) -> Ints:
    return np.linspace(0, count - 1, min(count, most)).astype(np.int64)
