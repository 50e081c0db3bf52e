"""Does weighting make the Haigis constants less sensitive to measurement noise?

The test is that of doi 10.1371/journal.pone.0158988. A cohort is made to fit its own constants
exactly, noise is added to every measurement, and the constants are found again by ordinary (OLS)
and by weighted least squares (WLS). Arrays are (runs, eyes): a block of runs is fitted at once.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from moeaelp.arrays import Eyes, Floats, take
from moeaelp.errors import InputError
from moeaelp.optics.haigis_weights import (
    BIOMETERS,
    Precision,
    inverse_variance,
    power_sd,
    variance_terms,
)
from moeaelp.optics.thin import HAIGIS_FACTOR, HAIGIS_OPTICS
from moeaelp.optics.vergence import AQUEOUS, to_cornea

COLUMNS = ("al", "acd", "r_front", "iol_power", "refraction")
CONSTANTS = ("a0", "a1", "a2")
FITS = ("OLS", "WLS")
FEWEST_EYES = 8
LEAST_POWER = 5.0  # D; below it, noise moves the back-calculated position by millimetres
BLOCK = 2**14  # runs × eyes at once, so that the arrays stay in the processor's cache
BLOCKS_PER_TASK = 16


@dataclass(frozen=True)
class WeightingStudy:
    """The outcome of `weighting_study`. Positions and errors are in mm.

    `fits`: fit, a0, a1, a2, a0_se, a1_se, a2_se, weighted_rmse; of the cohort as measured. Its OLS
        row holds the ideal constants that every run tries to recover.
    `variances`: the five terms of each eye's variance, in mm², with the cohort's index.
    `runs`: run, fit, a0, a1, a2, error. The error is the root mean square, over the noise-free
        eyes, of the ideal position less the one that the run's constants predict.
    `excluded`: the cohort's rows that were left out, with a `reason`.
    """

    fits: pd.DataFrame
    variances: pd.DataFrame
    runs: pd.DataFrame
    excluded: pd.DataFrame


def weighting_study(
    cohort: pd.DataFrame,
    *,
    noise: str | Precision = "iolmaster700",
    weights: str | Precision | None = None,
    runs: int = 100_000,
    seed: int = 0,
    jobs: int = 1,
) -> WeightingStudy:
    """Run the test on a clean table of eyes with one lens model, such as `moeaelp.check` gives.

    `noise` is the biometer whose errors are added, and `weights` the one that WLS assumes (by
    default the same). The draws depend on `seed` alone, not on these two or on `jobs`.
    """
    if runs < 1 or jobs == 0 or seed < 0:
        raise InputError("It takes at least one run and one job, and a seed of 0 or more.")
    true_precision = _precision(noise)
    assumed = true_precision if weights is None else _precision(weights)
    reasons = _reasons_to_exclude(cohort)
    used = cohort[reasons == ""]
    if len(used) < FEWEST_EYES:
        raise InputError(f"Only {len(used)} eyes can be used, and it takes {FEWEST_EYES}.")
    eyes = {name: used[name].to_numpy(dtype=float) for name in COLUMNS}
    fits, variances = _fit_as_measured(eyes, assumed)
    ideal = fits[list(CONSTANTS)].to_numpy()[0]
    exact = exact_system(eyes, ideal)

    size = max(1, BLOCK // len(used)) * BLOCKS_PER_TASK
    sizes = np.diff([*range(0, runs, size), runs])
    tasks = zip(sizes, np.random.SeedSequence(seed).spawn(len(sizes)), strict=True)
    constants = np.concatenate(
        Parallel(jobs, prefer="threads")(
            delayed(_fit_noisy_runs)(exact, true_precision, assumed, *task) for task in tasks
        )
    ).reshape(-1, len(CONSTANTS))
    outcomes = pd.DataFrame(constants, columns=CONSTANTS)
    outcomes.insert(0, "run", np.repeat(np.arange(1, runs + 1), len(FITS)))
    outcomes.insert(1, "fit", pd.Categorical.from_codes(np.tile([0, 1], runs), FITS))
    triangle = np.linalg.qr(_design(exact), mode="r") / np.sqrt(len(used))
    outcomes["error"] = np.linalg.norm((constants - ideal) @ triangle.T, axis=1)
    return WeightingStudy(
        fits,
        pd.DataFrame(variances, index=used.index),
        outcomes,
        cohort.assign(reason=reasons)[reasons != ""],
    )


def exact_system(eyes: Eyes, constants: Floats) -> Eyes:
    """The eyes with the ACD that makes the constants predict each position without error."""
    a0, a1, a2 = constants
    return {**eyes, "acd": (back_calculate(eyes) - a0 - a2 * eyes["al"]) / a1}


def add_noise(eyes: Eyes, precision: Precision, runs: int, rng: np.random.Generator) -> Eyes:
    """The eyes as measured afresh in each run, with Gaussian errors."""
    al, acd, k, power, refraction = rng.standard_normal((len(COLUMNS), runs, len(eyes["al"])))
    return {
        "al": eyes["al"] + precision.al * al,
        "acd": eyes["acd"] + precision.acd * acd,
        "r_front": HAIGIS_FACTOR / (HAIGIS_FACTOR / eyes["r_front"] + precision.k * k),
        "iol_power": eyes["iol_power"] + power_sd(eyes["iol_power"]) * power,
        "refraction": eyes["refraction"] + precision.refraction * refraction,
    }


def back_calculate(eyes: Eyes) -> Floats:
    """`HAIGIS_OPTICS.position` in closed form, for arrays of any shape."""
    focus = AQUEOUS / to_cornea(HAIGIS_OPTICS.reduce(eyes), eyes["refraction"])
    beyond = focus - eyes["al"]
    with np.errstate(divide="ignore", invalid="ignore"):
        root = np.sqrt(beyond * (beyond + 4 * AQUEOUS / eyes["iol_power"]))
    return (eyes["al"] + focus - root) / 2


def fit_runs(eyes: Eyes, precision: Precision) -> Floats:
    """The constants of every run, as (runs, fit, constant).

    An eye that noise has left with no real position has no weight in either fit of that run.
    """
    position = back_calculate(eyes)
    ols = _least_squares(eyes, position, np.ones_like(position))
    weights = inverse_variance(eyes, position, {"a1": ols[:, 1:2], "a2": ols[:, 2:]}, precision)
    return np.stack([ols, _least_squares(eyes, position, weights)], axis=1)


def _least_squares(eyes: Eyes, position: Floats, weights: Floats) -> Floats:
    if (undefined := np.isnan(position)).any():
        position, weights = np.where(undefined, 0, position), np.where(undefined, 0, weights)
    total = weights.sum(axis=1)
    mean_acd, mean_al, mean_position = (
        np.vecdot(weights, values) / total for values in (eyes["acd"], eyes["al"], position)
    )
    # Centring leaves two well-conditioned normal equations, solved by Cramer's rule.
    acd, al = eyes["acd"] - mean_acd[:, None], eyes["al"] - mean_al[:, None]
    weighted_acd, weighted_al = weights * acd, weights * al
    acd_acd, acd_al, acd_position = (np.vecdot(weighted_acd, x) for x in (acd, al, position))
    al_al, al_position = (np.vecdot(weighted_al, x) for x in (al, position))
    determinant = acd_acd * al_al - acd_al**2
    a1 = (al_al * acd_position - acd_al * al_position) / determinant
    a2 = (acd_acd * al_position - acd_al * acd_position) / determinant
    return np.column_stack([mean_position - a1 * mean_acd - a2 * mean_al, a1, a2])


def _fit_noisy_runs(
    exact: Eyes, noise: Precision, assumed: Precision, runs: int, seed: np.random.SeedSequence
) -> Floats:
    rng = np.random.Generator(np.random.SFC64(seed))
    size = max(1, BLOCK // len(exact["al"]))
    blocks = np.diff([*range(0, runs, size), runs])
    return np.concatenate([fit_runs(add_noise(exact, noise, n, rng), assumed) for n in blocks])


def _fit_as_measured(eyes: Eyes, precision: Precision) -> tuple[pd.DataFrame, dict[str, Floats]]:
    position, design = back_calculate(eyes), _design(eyes)
    if np.linalg.matrix_rank(design) < len(CONSTANTS):
        raise InputError("Three constants need eyes that differ in both acd and al.")
    (constants,) = fit_runs(take(eyes, np.arange(len(position))[None]), precision)
    ols = dict(zip(CONSTANTS, constants[0], strict=True))
    weighted = inverse_variance(eyes, position, ols, precision)
    rows = []
    for fit, found, weights in zip(
        FITS, constants, (np.ones_like(weighted), weighted), strict=True
    ):
        squares = (position - design @ found) ** 2
        scale = np.sum(weights * squares) / (len(position) - len(CONSTANTS))
        errors = np.sqrt(scale * np.diag(np.linalg.inv((design.T * weights) @ design)))
        rows.append([fit, *found, *errors, np.sqrt(np.mean(weighted * squares))])
    columns = ["fit", *CONSTANTS, *(f"{name}_se" for name in CONSTANTS), "weighted_rmse"]
    terms = variance_terms(eyes, position, ols["a1"], ols["a2"], precision)
    return pd.DataFrame(rows, columns=columns), terms


def _design(eyes: Eyes) -> Floats:
    return np.column_stack([np.ones(len(eyes["al"])), eyes["acd"], eyes["al"]])


def _reasons_to_exclude(cohort: pd.DataFrame) -> np.ndarray:
    if absent := [name for name in COLUMNS if name not in cohort]:
        raise InputError(f"The Haigis constants need the column {' and '.join(absent)}.")
    if "iol_model" in cohort and cohort["iol_model"].nunique() > 1:
        raise InputError("The cohort has several lens models. Give the eyes of one.")
    eyes = {name: cohort[name].to_numpy(dtype=float) for name in COLUMNS}
    reasons = {
        "a measurement is missing": np.isnan(list(eyes.values())).any(axis=0),
        f"the power is within {LEAST_POWER:g} D of zero": np.abs(eyes["iol_power"]) < LEAST_POWER,
        "no lens position explains the refraction": np.isnan(back_calculate(eyes)),
    }
    return np.select(list(reasons.values()), list(reasons), "")


def _precision(biometer: str | Precision) -> Precision:
    if isinstance(biometer, Precision):
        return biometer
    if biometer not in BIOMETERS:
        raise InputError(f"There is no biometer '{biometer}'. Known: {', '.join(BIOMETERS)}.")
    return BIOMETERS[biometer]
