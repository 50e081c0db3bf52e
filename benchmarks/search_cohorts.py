"""Training arrays for the search's benchmarks and tests."""

import numpy as np

from moeaelp.cohort.simulator import simulate_cohort
from moeaelp.optics.interface import TYPICAL_POSITION
from moeaelp.optics.thin import THIN
from moeaelp.search.problem import TrainingArrays
from moeaelp.targets import PAPER_PREDICTORS

KINDS = ("plain", "collinear", "outliers", "skewed", "tied", "duplicated")


def invented(eyes: int, predictors: int, kind: str = "plain", seed: int = 0) -> TrainingArrays:
    """Correlated predictors in unlike units, the second of them 0 or 1, and awkward outcomes."""
    rng = np.random.default_rng([seed, eyes, predictors])
    scores = rng.normal(size=(eyes, 1)) + rng.normal(size=(eyes, predictors))
    if kind == "collinear":
        scores = scores[:, :1] + 1e-3 * scores
    scores[:, 1:2] = rng.permutation(eyes)[:, None] % 2
    noise = rng.standard_t(6, eyes)
    if kind == "outliers":
        noise[: 1 + eyes // 30] *= 15
    if kind == "skewed":
        noise = rng.lognormal(0, 0.7, eyes)
    observed = 5 + 0.3 * (scores @ rng.normal(size=predictors) / np.sqrt(predictors) + noise)
    if kind in ("tied", "duplicated"):
        observed = np.round(4 * observed) / 4
    columns = (scores + rng.uniform(0, 30, predictors)) * 10 ** rng.uniform(-2, 1, predictors)
    design = np.column_stack([np.ones(eyes), columns])
    if kind == "duplicated":
        design[-(eyes // 5) :], observed[-(eyes // 5) :] = (
            design[: eyes // 5],
            observed[: eyes // 5],
        )
    return TrainingArrays(design, observed)


def simulated(eyes: int, target: str = "elp", seed: int = 0) -> TrainingArrays:
    """Simulated eyes with the main study's ten predictors; `target` is elp or refraction."""
    table = simulate_cohort(eyes, seed)
    if table["sex"].dtype.kind not in "biuf":
        table["sex"] = table["sex"] == table["sex"].iloc[0]
    columns = {name: table[name].to_numpy(float) for name in (*PAPER_PREDICTORS, "iol_power")}
    design = np.column_stack([np.ones(eyes), *(columns[name] for name in PAPER_PREDICTORS)])
    ratio = THIN.ratio(columns, columns["iol_power"], np.full(eyes, TYPICAL_POSITION))
    return TrainingArrays(
        design, table[target].to_numpy(float), ratio if target == "refraction" else None
    )


def arguments(sample: TrainingArrays) -> dict:
    """A sample as the arguments of `least_squares` and `find_front`."""
    start = TYPICAL_POSITION * np.eye(sample.design.shape[1])[0]
    arrays = {"design": sample.design, "observed": sample.observed}
    return arrays | {"ratio": sample.ratio, "start": start}


def correlated(
    eyes: int, candidates: int, true: int = 12, seed: int = 0, signal: float = 4.0
) -> tuple[np.ndarray, np.ndarray]:
    """Candidates, and an outcome of which `true` of them explain `signal` times the noise.

    With an even seed the candidates share six factors, like one device's many readings. With an
    odd seed neighbours correlate at 0.9, like the points of a map.
    """
    rng = np.random.default_rng([seed, eyes, candidates])
    x = rng.normal(size=(eyes, candidates))
    if seed % 2:
        for j in range(1, candidates):
            x[:, j] = 0.9 * x[:, j - 1] + np.sqrt(1 - 0.9**2) * x[:, j]
    else:
        x = rng.normal(size=(eyes, 6)) @ rng.normal(size=(6, candidates)) + 0.6 * x
    x /= x.std(axis=0)
    slopes = rng.choice([-1, 1], true) * rng.uniform(0.5, 1.5, true)
    truth = x[:, rng.choice(candidates, true, replace=False)] @ slopes
    return x, np.sqrt(signal) * truth / (truth.std() or 1) + rng.normal(size=eyes)
