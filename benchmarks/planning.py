"""Whether studies of the size that `plan` and `eyes_needed` give do what was promised.

python benchmarks/planning.py [--studies 2000] [--seed 0]
"""

import argparse
from typing import NamedTuple

import numpy as np
import pandas as pd

import moeaelp
from moeaelp.cohort.simulator import simulate_cohort
from moeaelp.scoring.held_out_errors import HeldOutErrors
from moeaelp.scoring.verdict_tables import judge_pairs
from moeaelp.stats import paired
from moeaelp.stats.patients import Patients
from moeaelp.stats.study_sizes import MAE_PER_SD

SD, FELLOWS = 0.4, 0.6
PREDICTORS = ["al", "aqd", "lt", "cct", "r_front", "wtw", "ata_depth", "age", "r_back", "ata_width"]
TOLERANCE = 0.08


class Setting(NamedTuple):
    metric: str
    difference: float
    correlation: float = 0.85
    power: float = 0.8
    both_eyes: float = 0
    long_tails: bool = False
    pilot: int = 0  # its eyes; with none, `plan` is told the true SD, correlation and kurtosis


SETTINGS = [
    Setting("mae", 0.03),
    Setting("mae", 0.02, 0.95, 0.9),
    Setting("mae", 0.1, 0.7),
    Setting("mae", 0.05, both_eyes=1),
    Setting("sd", 0.03),
    Setting("sd", 0.1, 0.9, 0.9),
    Setting("sd", 0.05, 0.7, both_eyes=0.5),
    Setting("mae", 0.04, long_tails=True),
    Setting("sd", 0.04, long_tails=True),
    Setting("mae", 0.04, pilot=100),
    Setting("mae", 0.04, both_eyes=1, long_tails=True, pilot=100),
    Setting("sd", 0.05, power=0.9, pilot=100),
    Setting("sd", 0.04, long_tails=True, pilot=200),
]


def draw(rng: np.random.Generator, setting: Setting, studies: int, eyes: int) -> tuple:
    """Two formulas' errors, as (2, studies, eyes) with the worse first, and each eye's patient."""
    pairs = int(eyes * setting.both_eyes / 2)
    patient = np.concatenate([np.arange(eyes - pairs), np.arange(pairs)])
    shape = (3, studies, eyes)
    parts = FELLOWS**0.5 * rng.normal(size=shape)[..., patient] + (1 - FELLOWS) ** 0.5 * rng.normal(
        size=shape
    )
    mae_per_sd = MAE_PER_SD
    if setting.long_tails:  # Student's t with 8 degrees of freedom, whose kurtosis is 4.5
        parts *= np.sqrt(6 / rng.chisquare(8, shape[1:]))[:, patient]
        mae_per_sd = 0.7655
    errors = setting.correlation**0.5 * parts[0] + (1 - setting.correlation) ** 0.5 * parts[1:]
    better = SD - setting.difference / (mae_per_sd if setting.metric == "mae" else 1)
    return errors * np.array([SD, better])[:, None, None], patient


def power(rng: np.random.Generator, setting: Setting, studies: int, eyes: int) -> float:
    (a, b), patient = draw(rng, setting, studies, eyes)
    if setting.metric == "mae":
        found = paired.mean_test(np.abs(a) - np.abs(b), Patients(patient))
    else:
        found = paired.sd_test(a, b, Patients(patient))
    return np.mean((found.p < 0.05) & (found.statistic > 0))


def planned_power(rng: np.random.Generator, setting: Setting, studies: int) -> tuple[float, float]:
    """The eyes that `plan` asks for, and the power that they have; for pilots, means over forty."""
    asked = {"metric": setting.metric, "difference": setting.difference, "power": setting.power}
    if setting.pilot:
        errors, patient = draw(rng, setting, 40, setting.pilot)
        pilots = (
            pd.DataFrame({"patient": patient, "a": a, "b": b}) for a, b in errors.swapaxes(0, 1)
        )
        plans = [moeaelp.plan(pilot, prediction_errors="a,b", **asked) for pilot in pilots]
    else:
        known = {"sd": SD, "correlation": setting.correlation, "both_eyes": setting.both_eyes}
        plans = [moeaelp.plan(kurtosis=4.5 if setting.long_tails else 3, **known, **asked)]
    sizes = [run.plan["eyes"].item() for run in plans]
    return np.mean(sizes), np.mean([power(rng, setting, studies // len(sizes), n) for n in sizes])


def fitted_excess(
    rng: np.random.Generator, eyes: np.ndarray, predictors: int, size: int, studies: int
) -> float:
    """The share by which least squares on `size` of the eyes exceeds the RMSE of all of them."""
    table = np.column_stack([np.ones(len(eyes)), eyes[:, :predictors], eyes[:, -1]])
    products = table.T @ table

    def squared_error(rows: np.ndarray) -> float:
        weights = np.append(np.linalg.lstsq(rows[:, :-1], rows[:, -1])[0], -1)
        return weights @ products @ weights

    errors = [squared_error(table[rng.integers(len(table), size=size)]) for _ in range(studies)]
    return np.sqrt(np.mean(errors) / squared_error(table)) - 1


def eyes_needed(rng: np.random.Generator, setting: Setting, pilots: int) -> dict[str, float]:
    """In inconclusive pilots: how often the estimate is near the truth, and its power."""
    truth = planned_power(rng, setting._replace(pilot=0), 1)[0]
    judged = []
    for _ in range(pilots // 50):
        errors, patient = draw(rng, setting, 50, setting.pilot)
        scored = HeldOutErrors.once({str(i): e for i, e in enumerate(np.vstack(errors))}, patient)
        judged.append(judge_pairs(scored, range(50), range(50, 100), margin=0.02, limit=0.5))
    needed = pd.concat(judged)["eyes_needed"].dropna()
    return {
        "difference": setting.difference,
        "pilot": setting.pilot,
        "true need": truth,
        "inconclusive": len(needed) / pilots,
        "median estimate": needed.median(),
        "within 2": needed.between(truth / 2, truth * 2).mean(),
        "power then": np.mean([power(rng, setting, 20, int(n)) for n in needed[:200]]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=2000, help="for each setting")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, studies = np.random.default_rng(options.seed), options.studies

    powers = pd.DataFrame(SETTINGS)
    powers[["eyes", "reached"]] = [planned_power(rng, setting, studies) for setting in SETTINGS]
    print(powers.round(3).to_string(index=False), end="\n\n")

    simulated = simulate_cohort(200_000, seed=1)[[*PREDICTORS, "elp"]].to_numpy(float)
    for predictors, within in ((3, 0.05), (5, 0.02), (10, 0.05), (10, 0.2)):
        size = moeaelp.plan(predictors=predictors, within=within).plan["eyes"].item()
        reached = fitted_excess(rng, simulated, predictors, size, studies)
        print(
            f"{predictors} predictors, within {within:.0%}: {size} eyes, which reach {reached:.1%}"
        )

    cases = ((0.03, 20), (0.03, 40), (0.03, 80), (0.03, 150), (0.05, 30), (0.05, 60))
    rows = [eyes_needed(rng, Setting("mae", d, pilot=eyes), studies) for d, eyes in cases]
    print("\n", pd.DataFrame(rows).round(2).to_string(index=False))
    raise SystemExit(int((powers["reached"] - powers["power"]).abs().max() > TOLERANCE))


if __name__ == "__main__":
    main()
