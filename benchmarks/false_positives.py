"""How often each test finds a difference between two methods that are equally good.

python benchmarks/false_positives.py [--cohorts 2000] [--seed 0]
"""

import argparse

import numpy as np
import pandas as pd

from moeaelp.scoring.eye_scores import score_eyes
from moeaelp.scoring.split_scores import HeldOut, score_splits

LEVEL = 0.05
CEILING = 0.07


def split_p_values(
    rng: np.random.Generator, eyes: int, predictors: int, splits: int = 30
) -> dict[str, float]:
    """One fresh cohort: least squares on two exchangeable sets of predictors, both with signal."""
    sets = rng.normal(size=(2, eyes, predictors))
    observed = sets.sum(axis=(0, 2)) / np.sqrt(predictors) + rng.standard_t(5, eyes)
    designs = np.concatenate([np.ones((2, eyes, 1)), sets], axis=2)
    train_eyes = round(eyes * 55 / 96)
    held_out = []
    for split in range(1, splits + 1):
        train, test = np.split(rng.permutation(eyes), [train_eyes])
        predicted = {
            name: design[test] @ np.linalg.lstsq(design[train], observed[train])[0]
            for name, design in zip("ab", designs, strict=True)
        }
        held_out.append(HeldOut(split, train_eyes, observed[test], predicted))
    tables = score_splits(held_out, reference="b", large_error=2)
    return dict(zip(tables["tests"]["test"], tables["tests"]["p"], strict=True))


def eye_p_values(
    rng: np.random.Generator, patients: int, two_eyed: float, allow_for_patients: bool
) -> dict[str, float]:
    """One fresh cohort: three formulas with heavy-tailed errors, correlated 0.7 in fellow eyes."""
    patient = np.repeat(np.arange(patients), 1 + (rng.random(patients) < two_eyed))
    of_patient = rng.standard_t(6, (4, patients))[:, patient]
    of_eye = rng.standard_t(6, (4, len(patient)))
    shared, a, b, c = np.sqrt(0.7) * of_patient + np.sqrt(0.3) * of_eye
    tests = score_eyes(
        {"patient": patient if allow_for_patients else np.arange(len(patient))},
        0.3 * shared,
        {"a": 0.2 * a, "b": 0.2 * b, "c": 0.2 * c},
        limits=[0.5],
        by=[],
        resamples=999,
        seed=int(rng.integers(2**32)),
    )["tests"].query("method_a in ['a', 'all'] and method_b != 'c'")
    return dict(zip(tests["test"], tests["p"], strict=True))


def rejection_rates(draw_p_values, arguments: tuple, cohorts: int, seed: int) -> pd.Series:
    """The share of cohorts in which each test has p below 0.05."""
    rng = np.random.default_rng(seed)
    return (pd.DataFrame([draw_p_values(rng, *arguments) for _ in range(cohorts)]) < LEVEL).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cohorts", type=int, default=2000, help="for each scenario")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    def rates(draw_p_values, scenarios: dict[str, tuple]) -> pd.DataFrame:
        found = pd.DataFrame(
            {
                name: rejection_rates(draw_p_values, arguments, options.cohorts, options.seed)
                for name, arguments in scenarios.items()
            }
        )
        print((100 * found).round(1).to_string(), end="\n\n", flush=True)
        return found

    print(f"False positives at the 5 % level, in % of {options.cohorts} cohorts\n")
    over_splits = rates(
        split_p_values,
        {
            "96 eyes, 5 predictors": (96, 5),
            "96 eyes, 10 predictors": (96, 10),
            "500 eyes, 5 predictors": (500, 5),
        },
    )
    on_eyes = rates(
        eye_p_values,
        {
            "10 patients, one eye": (10, 0.0, True),
            "10, both eyes": (10, 1.0, True),
            "100, one eye": (100, 0.0, True),
            "50, both eyes": (50, 1.0, True),
            "200, half with both": (200, 0.5, True),
        },
    )
    print("The same tests, taking every eye for a patient\n")
    rates(
        eye_p_values,
        {"50, both eyes": (50, 1.0, False), "200, half with both": (200, 0.5, False)},
    )
    worst = max(over_splits.loc["corrected-t"].max(), on_eyes.max(axis=None))
    print(f"Worst rate apart from the paper's tests: {worst:.1%} (at most {CEILING:.0%})")
    raise SystemExit(int(worst > CEILING))


if __name__ == "__main__":
    main()
